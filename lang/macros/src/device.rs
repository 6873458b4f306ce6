//! `#[device]` on a free function: the function as it is, and a type of the same name whose `trace` is its twin.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ItemFn, Result};

use crate::bounds;
use crate::signature::{self, TwinSignature, allow_deprecated, original_lints, twin_lints, unsupported};
use crate::translator::{Translator, noting_call};

pub(crate) fn expand(function: &ItemFn) -> Result<TokenStream> {
    signature::check(function)?;
    let mut translator = Translator::default();
    let body = translator.function(function, &TwinSignature::of(function)?.names)?;
    if let Some(itself) = translator.callees.iter().find(|callee| callee.is_ident(&function.sig.ident)) {
        return unsupported(itself, "recursion; use a loop");
    }
    with_twin(function, noting_call(&function.sig.ident, body), translator.recursion_check())
}

/// The function, and an empty twin if it can have one.
pub(crate) fn stand_in(function: &ItemFn) -> TokenStream {
    match with_twin(function, quote!(loop {}), TokenStream::new()) {
        Ok(code) if function.sig.receiver().is_none() => code,
        _ => quote!(#function),
    }
}

/// The function, and the type that holds its twin, which has this `body`.
///
/// Other twins call it through `__call`, as they do a tuple struct, and pass what the name means to the host. That is
/// another function if one without `#[device]` shadows this one, since that does not shadow the type. The call then
/// fails to compile.
fn with_twin(function: &ItemFn, body: TokenStream, recursion_check: TokenStream) -> Result<TokenStream> {
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let generics = &bounds::for_function(&function.sig);
    let bounds = &generics.where_clause;
    let generic_arguments = bounds::arguments(generics);
    let TwinSignature { names, parameters, result, returned } = TwinSignature::of(function)?;
    let allowed = function.attrs.iter().filter(|attribute| attribute.path().is_ident("allow"));
    let allow_deprecated = allow_deprecated(&function.attrs);
    let original_lints = original_lints();
    let twin_lints = twin_lints();
    Ok(quote! {
        #original_lints
        #[allow(dead_code)]
        #function

        #[doc(hidden)]
        #twin_lints
        #visibility struct #name {}

        #twin_lints
        #(#allowed)*
        #allow_deprecated
        const _: () = {
            impl #name {
                #[doc(hidden)]
                #visibility const KERNELS_CANNOT_RECURSE: () = { #recursion_check };

                #[doc(hidden)]
                #[track_caller]
                #visibility fn trace #generics (#parameters) -> #result #bounds {
                    #body
                }

                #[doc(hidden)]
                #[track_caller]
                #visibility fn __call #generics (__host: impl ::core::marker::Sized, #parameters)
                    -> ::vulp::__private::Called<#returned, (), (), impl ::core::marker::Sized>
                #bounds
                {
                    let __result = Self::trace::<#(#generic_arguments),*>(#(#names),*);
                    ::vulp::__private::Called::instead_of(__host, #name::<#(#generic_arguments),*>, __result)
                }
            }
            #name::KERNELS_CANNOT_RECURSE
        };
    })
}
