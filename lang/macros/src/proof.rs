//! Code that is never run, and that compiles only if a name means to the host what the twin took it for.
//!
//! The tracer's module of the same name explains each check.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, ExprMethodCall, ExprPath, Ident, Index, Macro, Path};

use crate::borrow::Borrow;
use crate::twin::{Twin, hidden};

const SLICE_METHODS: [&str; 5] = ["len", "is_empty", "swap", "fill", "copy_from_slice"];

/// The mark on each function of a `#[device]` trait.
pub(crate) fn mark() -> Attribute {
    let note = "not deprecated: `#[device]` uses this mark to check what kernels call";
    syn::parse_quote!(#[cfg_attr(not(doc), deprecated(since = "TBD", note = #note))])
}

/// The host's call of `callee`, which must be to a marked function if the twin's is.
fn host_call(span: Span, callee: &TokenStream, called: &Ident, argument_count: usize) -> TokenStream {
    let host = hidden("host_call");
    let positions = (0..argument_count as u32).map(|index| Index { index, span });
    let reason = "the host calls a function here that has no `#[device]`, and a kernel would call a trait's of the same \
                  name; put `#[device]` on the `impl`, or write `<_ as Trait>::name(…)`";
    quote_spanned! {span=>
        let mut #host = ::vulp::__private::host_call(&#called);
        #[deny(unfulfilled_lint_expectations)]
        #[expect(deprecated_in_future, reason = #reason)]
        let () = {
            #host.2.excuse();
            (#host.1)(#callee(#((#host.0).#positions),*))
        };
    }
}

/// For a call of `function`, whose selector was given `host`.
pub(crate) fn associated_function(
    function: &ExprPath,
    host: &Ident,
    called: &Ident,
    argument_count: usize,
) -> TokenStream {
    let span = function.span();
    let callee = quote_spanned!(span=> ::vulp::__private::same_function(#host, #function));
    let call = host_call(span, &callee, called, argument_count);
    quote_spanned!(span=> if false { #call })
}

fn slice_probes(method: &Ident, called: &TokenStream) -> TokenStream {
    let receivers = hidden("probes");
    quote_spanned!(method.span()=> {
        use ::vulp::__private::SliceProbe as _;
        let mut #receivers = ::vulp::__private::slice_probes(&#called);
        let _: [::vulp::__private::NoMethodWithoutDeviceComesFirst; 2] =
            [(*#receivers.0).#method(), (*#receivers.1).#method()];
    })
}

/// For `iter` or `iter_mut`, on the array or slice at `place`.
pub(crate) fn iteration(method: &Ident, place: &Ident) -> TokenStream {
    let span = method.span();
    let other_mode = Borrow::new(method != "iter_mut").mode();
    let probes = slice_probes(method, &quote_spanned!(span=> ::vulp::__private::iterated::<#other_mode, _>(#place)));
    quote_spanned!(span=> if false #probes)
}

/// For a method that the prelude's traits give to any type.
fn prelude_method(method: &Ident, checks: &Ident, called: &Ident) -> TokenStream {
    let span = method.span();
    let owner = match method.to_string().as_str() {
        "clone" => quote_spanned!(span=> ::core::clone::Clone),
        "into" => quote_spanned!(span=> ::core::convert::Into),
        _ => return TokenStream::new(),
    };
    let reason = format!("the host calls another `{method}` here, which has no `#[device]`; put that on its `impl`");
    quote_spanned! {span=>
        #[deny(unused_imports, reason = #reason)]
        use #owner as _;
        use ::vulp::__private::Concrete as _;
        let (): () = ::vulp::__private::witness(&#called, (*#checks.owner).__witness()).#method();
    }
}

impl Twin {
    pub(crate) fn prove_method(&mut self, call: &ExprMethodCall, subject: &Ident, called: &Ident) -> TokenStream {
        let ExprMethodCall { method, turbofish, .. } = call;
        let span = method.span();
        if !self.probed.contains(method) {
            self.probed.push(method.clone());
        }
        let checks = hidden("checks");
        let is_of_slices = SLICE_METHODS.iter().any(|name| method == name);
        let slices = is_of_slices.then(|| slice_probes(method, &quote!(#called)));
        let prelude = prelude_method(method, &checks, called);
        let callee = quote_spanned!(span=> (*#checks.receiver).#method #turbofish);
        let call = host_call(span, &callee, called, call.args.len());
        quote_spanned! {span=>
            if false {
                let mut #checks = ::vulp::__private::checks(#subject, &#called);
                {
                    use __probes::NoMethodWithoutDeviceComesFirst as _;
                    let _: [::vulp::__private::NoMethodWithoutDeviceComesFirst; 2] =
                        [(*#checks.first_probe).#method(), (*#checks.second_probe).#method()];
                }
                #slices
                #prelude
                let _ = #checks.number.div_euclid(#checks.number);
                #call
            }
        }
    }

    /// The trait that this function's probes find, with a method of each name that it calls.
    pub(crate) fn probes(&self) -> Option<TokenStream> {
        let names = Some(&self.probed).filter(|names| !names.is_empty())?;
        let found = quote!(::vulp::__private::NoMethodWithoutDeviceComesFirst);
        Some(quote! {
            mod __probes {
                pub trait NoMethodWithoutDeviceComesFirst<M>: ::core::marker::Sized {
                    #(fn #names(self) -> #found { #found })*
                }

                impl<T: ::vulp::__private::Probed<M>, M> NoMethodWithoutDeviceComesFirst<M> for T {}
            }
        })
    }
}

/// For a macro that must be the standard library's. `mention` uses it by its bare name.
fn standard_name(path: &Path, mention: &TokenStream) -> TokenStream {
    let span = path.span();
    let import = path.get_ident().is_none().then(|| quote_spanned!(span=> use #path;));
    quote_spanned!(span=> { #import { use ::vulp::__private::standard_macros::*; #mention } })
}

/// For a call of the macro at `path`. It takes `arguments`, if it is the standard library's.
pub(crate) fn standard_macro(path: &Path, arguments: &TokenStream) -> TokenStream {
    let name = path.segments.last().map(|last| &last.ident);
    standard_name(path, &quote_spanned!(path.span()=> if false { #name!(#arguments); }))
}

/// For `#[derive(PartialEq)]`.
pub(crate) fn standard_derive(path: &Path) -> TokenStream {
    let name = path.segments.last().map(|last| &last.ident);
    standard_name(path, &quote_spanned!(path.span()=> use #name as _;))
}

/// For the function `name` of an `impl` of an operator, `From` or `PartialEq`, which is at `path`.
pub(crate) fn standard_trait(path: &Path, name: &Ident) -> TokenStream {
    let span = path.span();
    let last = path.segments.last().expect("a path has a segment");
    let module = match last.ident.to_string().as_str() {
        "From" => quote!(convert),
        "PartialEq" => quote!(cmp),
        _ => quote!(ops),
    };
    quote_spanned! {span=>
        ::vulp::__private::same_function(<Self as ::core::#module::#last>::#name, <Self as #path>::#name);
    }
}

/// For `panic!` and `unreachable!`. `core` has another `panic!` than `std`, so any macro will do that never goes on.
pub(crate) fn never_returns(call: &Macro) -> TokenStream {
    quote_spanned!(call.path.span()=> let _ = || -> ::core::convert::Infallible { #call };)
}
