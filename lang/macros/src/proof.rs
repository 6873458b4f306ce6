//! Code that is never run, and that compiles only if a name means to the host what the twin took it for.
//!
//! The tracer's module of the same name explains each check.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, ExprMethodCall, ExprPath, Ident, Macro, Path};

use crate::arguments::Arguments;
use crate::signature::last_segment;
use crate::translator::{Translator, hygienic, never_run};

/// The methods of slices that the tracer has selectors for.
const SLICE_METHODS: &str = "len is_empty iter iter_mut windows chunks chunks_mut chunks_exact chunks_exact_mut \
    rchunks rchunks_mut get get_mut first first_mut last last_mut split_at split_at_mut split_at_checked split_at_mut_checked \
    split_first split_first_mut split_last split_last_mut first_chunk first_chunk_mut last_chunk last_chunk_mut \
    split_first_chunk split_first_chunk_mut split_last_chunk split_last_chunk_mut \
    swap fill fill_with copy_from_slice clone_from_slice swap_with_slice copy_within reverse rotate_left rotate_right \
    contains starts_with ends_with partition_point binary_search binary_search_by binary_search_by_key \
    is_sorted is_sorted_by is_sorted_by_key sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key";

pub(crate) fn is_of_slices(method: &Ident) -> bool {
    SLICE_METHODS.split_whitespace().any(|name| method == name)
}

/// The mark on each function of a `#[device]` trait.
pub(crate) fn mark() -> Attribute {
    let note = "not deprecated: `#[device]` uses this mark to check what kernels call";
    syn::parse_quote!(#[cfg_attr(not(doc), deprecated(since = "TBD", note = #note))])
}

/// The host's call of `callee`, which must be to a marked function if the twin's is.
fn host_call(span: Span, callee: &TokenStream, called: &Ident, arguments: &Arguments) -> TokenStream {
    let arguments = arguments.on_host();
    let reason = "the host calls a function here that has no `#[device]`, and a kernel would call a trait's of the same \
                  name; put `#[device]` on the `impl`, or write `<_ as Trait>::name(…)`";
    quote_spanned! {span=>
        #[deny(unfulfilled_lint_expectations)]
        #[expect(deprecated_in_future, reason = #reason)]
        let () = {
            ::vulp::__private::mark_of(&#called).meet_expectation();
            ::vulp::__private::accept(&#called, #callee(#(#arguments),*))
        };
    }
}

/// For a call of `function`, whose selector was given `host`.
pub(crate) fn associated_function(
    function: &ExprPath,
    host: &Ident,
    called: &Ident,
    arguments: &Arguments,
) -> TokenStream {
    let span = function.span();
    let callee = tracer!(span=> same_function(#host, #function));
    never_run(&host_call(span, &callee, called, arguments))
}

/// Shows that no method of an array or of a reference comes before a slice's `method`.
fn slice_decoys(method: &Ident, values: &Ident, called: &Ident) -> TokenStream {
    let receivers = hygienic("receivers");
    quote_spanned!(method.span()=> {
        use __decoys::CheckThatTheArraysMethodHasDevice as _;
        let mut #receivers = ::vulp::__private::slice_decoys(&*#values.owner, &#called);
        ::vulp::__private::same_method((*#receivers.0).#method());
        ::vulp::__private::same_method((*#receivers.1).#method());
    })
}

/// For the methods that the prelude's traits give to any type. It is empty for other methods.
fn prelude_method(method: &Ident, values: &Ident, called: &Ident) -> TokenStream {
    let span = method.span();
    let (owner, arguments) = match method.to_string().as_str() {
        "clone" => (quote_spanned!(span=> ::core::clone::Clone), quote!()),
        "into" => (quote_spanned!(span=> ::core::convert::Into), quote!()),
        "partial_cmp" => (quote_spanned!(span=> ::core::cmp::PartialOrd), quote!(&())),
        "cmp" => (quote_spanned!(span=> ::core::cmp::Ord), quote!(&())),
        "min" | "max" => (quote_spanned!(span=> ::core::cmp::Ord), quote!(())),
        "clamp" => (quote_spanned!(span=> ::core::cmp::Ord), quote!((), ())),
        _ => return TokenStream::new(),
    };
    let result = if method == "into" { quote!(()) } else { quote!(_) };
    let reason = format!("the host calls another `{method}` here, which has no `#[device]`; put that on its `impl`");
    quote_spanned! {span=>
        #[deny(unused_imports, reason = #reason)]
        use #owner as _;
        use ::vulp::__private::Concrete as _;
        let _: #result = ::vulp::__private::witness(&#called, (*#values.owner).__witness()).#method(#arguments);
    }
}

/// Shows that no method of a reference comes first, where the receiver `outer` is a reference to one.
///
/// The standard library gives references some methods that only pass the call on, and those are let be.
pub(crate) fn outer_references(method: &Ident, outer: &Ident) -> Option<TokenStream> {
    let is_passed_on =
        "clone into try_into cmp partial_cmp eq ne lt le gt ge as_ref".split(' ').any(|name| method == name);
    (!is_passed_on).then(|| {
        never_run(&quote_spanned! {method.span()=>
            use __decoys::CheckThatTheOtherCandidateHasDevice as _;
            ::vulp::__private::same_method((*#outer.outer_decoy()).#method());
        })
    })
}

/// The receiver of the first decoy for `method`.
fn first_decoy(method: &Ident, values: &Ident) -> TokenStream {
    let span = method.span();
    let decoy = quote_spanned!(span=> #values.first_decoy);
    if !["clone", "cmp", "partial_cmp"].iter().any(|name| method == name) {
        return decoy;
    }
    tracer!(span=> first_decoy((*#values.owner).__witness(), &*#decoy))
}

impl Translator {
    /// For a method call. The twin has the search for it in `lookup`, and what the selector returned in `called`.
    pub(crate) fn prove_method(
        &mut self,
        call: &ExprMethodCall,
        lookup: &Ident,
        called: &Ident,
        arguments: &Arguments,
    ) -> TokenStream {
        let ExprMethodCall { method, turbofish, .. } = call;
        let span = method.span();
        if !self.methods.contains(method) {
            self.methods.push(method.clone());
        }
        let values = hygienic("values");
        let slices = is_of_slices(method).then(|| slice_decoys(method, &values, called));
        let prelude = prelude_method(method, &values, called);
        let first_decoy = first_decoy(method, &values);
        let callee = quote_spanned!(span=> (*#values.receiver).#method #turbofish);
        let call = host_call(span, &callee, called, arguments);
        never_run(&quote_spanned! {span=>
                let mut #values = #called.proof_values(#lookup);
                {
                    use __decoys::CheckThatTheOtherCandidateHasDevice as _;
                    ::vulp::__private::same_method((*#first_decoy).#method());
                    ::vulp::__private::same_method((*#values.second_decoy).#method());
                }
                #slices
                #prelude
                let _ = #values.number.div_euclid(#values.number);
                #call
        })
    }

    /// The traits of decoys that this function's proofs call, with one for each method that it calls.
    ///
    /// Where a decoy makes a call ambiguous, rustc lists its trait as a candidate, so the name gives the cause.
    pub(crate) fn decoy_traits(&self) -> Option<TokenStream> {
        let names = &self.methods;
        if names.is_empty() {
            return None;
        }
        let found = quote!(::vulp::__private::Decoy);
        let of_slices = names.iter().filter(|name| is_of_slices(name));
        Some(quote! {
            mod __decoys {
                pub trait CheckThatTheOtherCandidateHasDevice<M>: ::core::marker::Sized {
                    #(fn #names(self) -> #found { #found })*
                }

                impl<T: ::vulp::__private::HasDecoy<M>, M> CheckThatTheOtherCandidateHasDevice<M> for T {}

                pub trait CheckThatTheArraysMethodHasDevice: ::core::marker::Sized {
                    #(fn #of_slices(self) -> #found { #found })*
                }

                impl<T: ::vulp::__private::HasSliceDecoy> CheckThatTheArraysMethodHasDevice for T {}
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

/// For `#[derive(PartialEq)]` and its like.
pub(crate) fn standard_derive(path: &Path) -> TokenStream {
    let name = &last_segment(path).ident;
    standard_name(path, &quote_spanned!(path.span()=> use #name as _;))
}

/// For the function `name` of an `impl` of a standard trait, which is at `path`. `name` has its generic arguments.
pub(crate) fn standard_trait(path: &Path, name: &TokenStream) -> TokenStream {
    let span = path.span();
    let last = last_segment(path);
    let module = match last.ident.to_string().as_str() {
        "From" => quote!(convert),
        "PartialEq" | "PartialOrd" | "Ord" => quote!(cmp),
        "Sum" => quote!(iter),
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
