//! `#[device]`: the function as it is, and a type of the same name whose `trace` is its twin.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ItemFn, Result, ReturnType};

use crate::signature::{original_lints, parameters, traced, twin_lints, unsupported};
use crate::twin::{Twin, hidden};

pub(crate) fn expand(function: &ItemFn) -> Result<TokenStream> {
    let mut twin = Twin::default();
    let body = twin.function(function, &argument_names(function))?;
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

fn argument_names(function: &ItemFn) -> Vec<TokenStream> {
    (0..parameters(function).count())
        .map(|place| hidden(&format!("argument{place}")))
        .map(|name| quote!(#name))
        .collect()
}

fn with_twin(function: &ItemFn, body: TokenStream, recursion_check: TokenStream) -> Result<TokenStream> {
    let (visibility, name, generics) = (&function.vis, &function.sig.ident, &function.sig.generics);
    let (names, bounds) = (argument_names(function), &generics.where_clause);
    let types = parameters(function).map(|parameter| traced(&parameter.ty)).collect::<Result<Vec<_>>>()?;
    let result = match &function.sig.output {
        ReturnType::Type(_, ty) => traced(ty)?,
        ReturnType::Default => quote!(::vulp::__private::Val<()>),
    };
    let allowed = function.attrs.iter().filter(|attribute| attribute.path().is_ident("allow"));
    let (original_lints, twin_lints) = (original_lints(), twin_lints());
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
                #visibility fn trace #generics (#(#names: #types),*) -> #result #bounds {
                    #body
                }
            }
            #name::KERNELS_CANNOT_RECURSE
        };
    })
}
