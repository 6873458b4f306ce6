//! Code that is never run, and that compiles only if a name means to the host what the twin took it for.
//!
//! The tracer's module of the same name explains each check.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, ExprMethodCall, ExprPath, Ident, Index, Macro, Path};

use crate::borrow::Borrow;
use crate::signature::last_segment;
use crate::translator::{Translator, hygienic};

/// The methods of slices that the tracer has selectors for.
const SLICE_METHODS: [&str; 5] = ["len", "is_empty", "swap", "fill", "copy_from_slice"];

/// The mark on each function of a `#[device]` trait.
pub(crate) fn mark() -> Attribute {
    let note = "not deprecated: `#[device]` uses this mark to check what kernels call";
    syn::parse_quote!(#[cfg_attr(not(doc), deprecated(since = "TBD", note = #note))])
}

/// The host's call of `callee`, which must be to a marked function if the twin's is.
fn host_call(span: Span, callee: &TokenStream, called: &Ident, argument_count: usize) -> TokenStream {
    let host = hygienic("host_call");
    let positions = (0..argument_count as u32).map(|index| Index { index, span });
    let reason = "the host calls a function here that has no `#[device]`, and a kernel would call a trait's of the same \
                  name; put `#[device]` on the `impl`, or write `<_ as Trait>::name(…)`";
    quote_spanned! {span=>
        let mut #host = ::vulp::__private::host_call(&#called);
        #[deny(unfulfilled_lint_expectations)]
        #[expect(deprecated_in_future, reason = #reason)]
        let () = {
            #host.mark.meet_expectation();
            (#host.accept)(#callee(#(#host.arguments.#positions),*))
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
    let callee = tracer!(span=> same_function(#host, #function));
    let call = host_call(span, &callee, called, argument_count);
    quote_spanned!(span=> if false { #call })
}

/// Shows that no method of an array or of a reference comes before a slice's `method`.
fn slice_decoys(method: &Ident, called: TokenStream) -> TokenStream {
    let receivers = hygienic("receivers");
    quote_spanned!(method.span()=> {
        use ::vulp::__private::SliceDecoy as _;
        let mut #receivers = ::vulp::__private::slice_decoys(&#called);
        let _: [::vulp::__private::NoMethodWithoutDeviceComesFirst; 2] =
            [(*#receivers.0).#method(), (*#receivers.1).#method()];
    })
}

/// For `iter` or `iter_mut`, which take `self` as `borrow` says, on the array or slice at `place`.
pub(crate) fn iteration(method: &Ident, borrow: Borrow, place: &Ident) -> TokenStream {
    let span = method.span();
    let other_mode = if borrow == Borrow::Mutable { Borrow::Shared } else { Borrow::Mutable }.mode();
    let decoys = slice_decoys(method, tracer!(span=> iterated::<#other_mode, _>(#place)));
    quote_spanned!(span=> if false #decoys)
}

/// For `clone` and `into`, which the prelude's traits give to any type. It is empty for other methods.
fn prelude_method(method: &Ident, values: &Ident, called: &Ident) -> TokenStream {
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
        let (): () = ::vulp::__private::witness(&#called, (*#values.owner).__witness()).#method();
    }
}

impl Translator {
    /// For a method call. The twin has the search for it in `lookup`, and what the selector returned in `called`.
    pub(crate) fn prove_method(&mut self, call: &ExprMethodCall, lookup: &Ident, called: &Ident) -> TokenStream {
        let ExprMethodCall { method, turbofish, .. } = call;
        let span = method.span();
        if !self.methods.contains(method) {
            self.methods.push(method.clone());
        }
        let values = hygienic("values");
        let is_of_slices = SLICE_METHODS.iter().any(|name| method == name);
        let slices = if is_of_slices { slice_decoys(method, quote!(#called)) } else { TokenStream::new() };
        let prelude = prelude_method(method, &values, called);
        let callee = quote_spanned!(span=> (*#values.receiver).#method #turbofish);
        let call = host_call(span, &callee, called, call.args.len());
        quote_spanned! {span=>
            if false {
                let mut #values = ::vulp::__private::proof_values(#lookup, &#called);
                {
                    use __decoys::NoMethodWithoutDeviceComesFirst as _;
                    let _: [::vulp::__private::NoMethodWithoutDeviceComesFirst; 2] =
                        [(*#values.first_decoy).#method(), (*#values.second_decoy).#method()];
                }
                #slices
                #prelude
                let _ = #values.number.div_euclid(#values.number);
                #call
            }
        }
    }

    /// The trait of decoys that this function's proofs call, with one for each method that it calls.
    pub(crate) fn decoy_trait(&self) -> Option<TokenStream> {
        let names = &self.methods;
        if names.is_empty() {
            return None;
        }
        let found = quote!(::vulp::__private::NoMethodWithoutDeviceComesFirst);
        Some(quote! {
            mod __decoys {
                pub trait NoMethodWithoutDeviceComesFirst<M>: ::core::marker::Sized {
                    #(fn #names(self) -> #found { #found })*
                }

                impl<T: ::vulp::__private::HasDecoy<M>, M> NoMethodWithoutDeviceComesFirst<M> for T {}
            }
        })
    }
}

/// For a macro that must be the standard library's. `mention` uses its bare name, which is otherwise ambiguous.
fn standard_name(path: &Path, mention: &TokenStream) -> TokenStream {
    let span = path.span();
    let import = if path.get_ident().is_some() { quote!() } else { quote_spanned!(span=> use #path;) };
    quote_spanned!(span=> { #import { use ::vulp::__private::standard_macros::*; #mention } })
}

/// For a call of the macro at `path`. It takes `arguments`, if it is the standard library's.
pub(crate) fn standard_macro(path: &Path, arguments: &TokenStream) -> TokenStream {
    let name = &last_segment(path).ident;
    standard_name(path, &quote_spanned!(path.span()=> if false { #name!(#arguments); }))
}

/// For `#[derive(PartialEq)]`.
pub(crate) fn standard_derive(path: &Path) -> TokenStream {
    let name = &last_segment(path).ident;
    standard_name(path, &quote_spanned!(path.span()=> use #name as _;))
}

/// For the function `name` of an `impl` of an operator, `From` or `PartialEq`, which is at `path`.
pub(crate) fn standard_trait(path: &Path, name: &Ident) -> TokenStream {
    let span = path.span();
    let last = last_segment(path);
    let module = match last.ident.to_string().as_str() {
        "From" => quote!(convert),
        "PartialEq" => quote!(cmp),
        _ => quote!(ops),
    };
    tracer!(span=> same_function(<Self as ::core::#module::#last>::#name, <Self as #path>::#name);)
}

/// For `panic!` and its like. `core` has another `panic!` than `std`, so any macro that diverges will do.
pub(crate) fn never_returns(call: &Macro) -> TokenStream {
    // The host cannot format the twin's values.
    let call = Macro { tokens: TokenStream::new(), ..call.clone() };
    quote_spanned!(call.path.span()=> let _ = || -> ::core::convert::Infallible { #call };)
}
