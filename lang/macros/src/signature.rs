//! Signatures and types.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, ItemFn, PatType, Result, Type, TypeReference};

pub(crate) fn unsupported<T>(place: impl ToTokens, what: &str) -> Result<T> {
    Err(Error::new_spanned(place, format!("kernels do not support {what}")))
}

/// Refuses what no twin can be made for, whatever its body.
pub(crate) fn check(function: &ItemFn) -> Result<()> {
    let signature = &function.sig;
    if let Some(receiver) = signature.receiver() {
        return unsupported(receiver, "methods; write a free function");
    }
    let qualifiers = signature.to_token_stream().into_iter().take_while(|token| token.to_string() != "fn");
    if let Some(qualifier) = qualifiers.into_iter().find(|token| token.to_string() != "const") {
        return unsupported(&qualifier, &format!("`{qualifier}` functions"));
    }
    refuse_cfg(function.block.to_token_stream().into_iter().chain(signature.inputs.to_token_stream()).collect())
}

/// The twin drops attributes, so it would run code that the original leaves out.
fn refuse_cfg(tokens: TokenStream) -> Result<()> {
    let mut after_hash = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            if after_hash && group.stream().into_iter().next().is_some_and(|name| name.to_string().starts_with("cfg")) {
                return unsupported(group, "`#[cfg]` inside a function; put it on the whole function");
            }
            refuse_cfg(group.stream())?;
        }
        after_hash = matches!(token, TokenTree::Punct(punct) if punct.as_char() == '#');
    }
    Ok(())
}

pub(crate) fn parameters(function: &ItemFn) -> impl Iterator<Item = &PatType> {
    function.sig.inputs.iter().filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None })
}

pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// The element type of a reference to a slice or an array.
pub(crate) fn borrowed_element(reference: &TypeReference) -> Result<&Type> {
    match bare(&reference.elem) {
        Type::Slice(slice) => Ok(&slice.elem),
        Type::Array(array) => Ok(&array.elem),
        _ => unsupported(reference, "references, except to slices and arrays; pass by value, and return a tuple"),
    }
}

/// The twin's type for a value of type `ty`.
pub(crate) fn traced(ty: &Type) -> Result<TokenStream> {
    let inner = match bare(ty) {
        Type::Reference(reference) => borrowed_element(reference).map(|element| quote!([#element]))?,
        Type::ImplTrait(_) => return unsupported(ty, "`impl Trait`; name a type parameter, as in `<T: Float>`"),
        Type::Never(_) => return unsupported(ty, "functions that never return"),
        ty => quote!(#ty),
    };
    Ok(quote_spanned!(ty.span()=> ::vulp::__private::Val<#inner>))
}

/// For the original function. Clippy would suggest iterators and methods that kernels lack.
pub(crate) fn original_lints() -> TokenStream {
    quote! {
        #[allow(
            clippy::needless_range_loop, clippy::explicit_counter_loop, clippy::manual_memcpy, clippy::manual_swap,
            clippy::manual_range_contains, clippy::comparison_chain, clippy::manual_checked_ops, unknown_lints
        )]
    }
}

/// For the twin. Whatever is worth reporting is reported once, in the original. But a literal that overflows
/// only in the twin must stay an error.
pub(crate) fn twin_lints() -> TokenStream {
    quote! {
        #[allow(
            unused, unreachable_pub, nonstandard_style, missing_debug_implementations,
            clippy::all, clippy::pedantic, clippy::nursery
        )]
    }
}
