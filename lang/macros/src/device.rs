//! `#[device]` on a free function: the function as it is, and a type of the same name whose `trace` is its twin.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ItemFn, Result};

use crate::bounds;
use crate::signature::{TwinSignature, allow_deprecated, original_lints, twin_lints, unsupported};
use crate::twin::Twin;

pub(crate) fn expand(function: &ItemFn) -> Result<TokenStream> {
    let mut twin = Twin::default();
    let body = twin.function(function, &TwinSignature::of(function)?.names)?;
    if let Some(itself) = twin.callees.iter().find(|callee| callee.is_ident(&function.sig.ident)) {
        return unsupported(itself, "recursion; use a loop");
    }
    with_twin(function, body, twin.recursion_check())
}

pub(crate) fn stand_in(function: &ItemFn) -> TokenStream {
    let twin =
        with_twin(function, quote!(loop {}), TokenStream::new()).ok().filter(|_| function.sig.receiver().is_none());
    twin.unwrap_or_else(|| quote!(#function))
}

/// Twins call `__call`, as they do for a tuple struct. It is given what the name means to the host, which is another
/// function where one without `#[device]` shadows this one and leaves the type in view.
fn with_twin(function: &ItemFn, body: TokenStream, recursion_check: TokenStream) -> Result<TokenStream> {
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let generics = &bounds::for_function(&function.sig);
    let (bounds, generic_arguments) = (&generics.where_clause, bounds::arguments(generics));
    let TwinSignature { names, parameters, result, returned } = TwinSignature::of(function)?;
    let allowed = function.attrs.iter().filter(|attribute| attribute.path().is_ident("allow"));
    let allowed = allowed.cloned().chain(allow_deprecated(&function.attrs));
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
        const _: () = {
            impl #name {
                #[doc(hidden)]
                #visibility const KERNELS_CANNOT_RECURSE: () = { #recursion_check };

                #[doc(hidden)]
                #visibility fn trace #generics (#parameters) -> #result #bounds {
                    #body
                }

                #[doc(hidden)]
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
