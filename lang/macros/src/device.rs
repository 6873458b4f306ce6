//! `#[device]` on a free function: the function as it is, and a type of the same name whose `trace` is its twin.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Generics, ItemFn, Result};

use crate::bounds;
use crate::gate::Gates;
use crate::signature::{self, TwinSignature, allow_deprecated, original_lints, twin_lints, unsupported};
use crate::translator::{Translator, is_capitalised, noting_call};

pub(crate) fn expand(original: &ItemFn) -> Result<TokenStream> {
    let name = &original.sig.ident;
    let twin = twin(original, &quote!(#name), false)?;
    Ok(beside(original, &twin))
}

/// The twin of `function`, which the host has at `path`.
pub(crate) fn twin(function: &ItemFn, path: &TokenStream, is_library: bool) -> Result<TokenStream> {
    signature::check(function)?;
    let function = &signature::without_lifetimes(function);
    let mut translator = Translator::default();
    translator.gates = (!is_library).then(|| Gates::new(&function.sig.generics, &Generics::default()));
    let body = translator.function(function, &TwinSignature::of(function)?.names)?;
    if let Some(itself) = translator.callees.iter().find(|callee| callee.is_ident(&function.sig.ident)) {
        return unsupported(itself, "recursion; use a loop");
    }
    holder(function, path, noting_call(&function.sig.ident, body, is_library), translator.recursion_check())
}

fn beside(original: &ItemFn, twin: &TokenStream) -> TokenStream {
    let lints = original_lints();
    quote!(#lints #[allow(dead_code)] #original #twin)
}

/// The function, and an empty twin if it can have one.
pub(crate) fn stand_in(function: &ItemFn) -> TokenStream {
    let name = &function.sig.ident;
    let has_body = !crate::lifetimes::has_impl_trait(&function.sig.output) && function.sig.receiver().is_none();
    match holder(&signature::without_lifetimes(function), &quote!(#name), quote!(loop {}), TokenStream::new()) {
        Ok(twin) if has_body => beside(function, &twin),
        _ => quote!(#function),
    }
}

/// The type that holds the twin of the function at `path`, which has this `body`.
///
/// Other twins call it through `__call`, as they do a tuple struct, and pass what the name means to the host. That is
/// another function if one without `#[device]` shadows this one, since that does not shadow the type. The call then
/// fails to compile.
fn holder(
    function: &ItemFn,
    path: &TokenStream,
    body: TokenStream,
    recursion_check: TokenStream,
) -> Result<TokenStream> {
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let generics = &bounds::for_function(&function.sig);
    let bounds = &generics.where_clause;
    let generic_arguments = bounds::arguments(generics);
    let signature = TwinSignature::of(function)?;
    let TwinSignature { names, parameters, result, returned, accepts, .. } = &signature;
    let name_original = signature.name_original(&quote!(#path::<#(#generic_arguments),*>));
    let allowed = function.attrs.iter().filter(|attribute| attribute.path().is_ident("allow"));
    let allow_deprecated = allow_deprecated(&function.attrs);
    let twin_lints = twin_lints();
    // A call of it looks like one of a tuple struct. See the tracer's module `constructor`.
    let as_constructor = is_capitalised(name).then(|| {
        let types = &signature.types;
        quote! {
            impl ::vulp::__private::CapitalisedFunction for #name {
                const HOLDER: Self = Self {};
            }

            impl #name {
                #[doc(hidden)]
                #[track_caller]
                #visibility fn __construct #generics (self, __host: impl ::core::marker::Sized, (#(#names,)*): (#(#types,)*))
                    -> ::vulp::__private::Called<#returned, #accepts, (), impl ::core::marker::Sized>
                #bounds
                {
                    Self::__call::<#(#generic_arguments),*>(__host, #(#names),*)
                }
            }
        }
    });
    Ok(quote! {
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
                    -> ::vulp::__private::Called<#returned, #accepts, (), impl ::core::marker::Sized>
                #bounds
                {
                    let __result = Self::trace::<#(#generic_arguments),*>(#(#names),*);
                    #name_original
                    ::vulp::__private::Called::instead_of(__host, __original, __result)
                }
            }
            #as_constructor
            #name::KERNELS_CANNOT_RECURSE
        };
    })
}
