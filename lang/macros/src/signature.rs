//! Signatures and types.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Error, FnArg, ItemFn, PatType, Result, ReturnType, Type, TypeReference};

pub(crate) fn unsupported<T>(place: impl ToTokens, what: &str) -> Result<T> {
    Err(Error::new_spanned(place, format!("kernels do not support {what}")))
}

/// Refuses what no twin can be made for, whatever its body.
pub(crate) fn check(function: &ItemFn) -> Result<()> {
    let signature = &function.sig;
    if let Some(receiver) = signature.receiver() {
        return unsupported(receiver, "`#[device]` on one method; put it on the `impl` or the trait");
    }
    let qualifiers = signature.to_token_stream().into_iter().take_while(|token| token.to_string() != "fn");
    if let Some(qualifier) = qualifiers.into_iter().find(|token| token.to_string() != "const") {
        return unsupported(&qualifier, &format!("`{qualifier}` functions"));
    }
    refuse_cfg(function.block.to_token_stream().into_iter().chain(signature.inputs.to_token_stream()).collect())
}

/// The twin drops attributes, so it would run code that the original leaves out.
pub(crate) fn refuse_cfg(tokens: TokenStream) -> Result<()> {
    let mut after_hash = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            if after_hash && group.stream().into_iter().next().is_some_and(|name| name.to_string().starts_with("cfg")) {
                return unsupported(group, "`#[cfg]` inside a function or type; put it on the whole item");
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

/// The element type of a kernel's parameter.
pub(crate) fn borrowed_element(reference: &TypeReference) -> Result<&Type> {
    match bare(&reference.elem) {
        Type::Slice(slice) => Ok(&slice.elem),
        _ => unsupported(reference, "this reference as a kernel's parameter; take a slice, or a value"),
    }
}

/// The `T` of a `&[T]`.
pub(crate) fn slice_element(ty: &Type) -> Option<&Type> {
    if let Type::Reference(reference) = bare(ty) { borrowed_element(reference).ok() } else { None }
}

/// What the twin has a `Val` of, for a value of type `ty`.
fn traced_inner(ty: &Type) -> Result<TokenStream> {
    Ok(match bare(ty) {
        Type::Reference(reference) => match (bare(&reference.elem), traced_inner(&reference.elem)?) {
            (Type::Slice(_) | Type::Reference(_), inner) => inner,
            (_, inner) => quote_spanned!(ty.span()=> ::vulp::__private::Ref<#inner>),
        },
        Type::Tuple(tuple) => {
            let fields = tuple.elems.iter().map(traced_inner).collect::<Result<Vec<_>>>()?;
            quote_spanned!(ty.span()=> (#(#fields,)*))
        }
        Type::ImplTrait(_) => return unsupported(ty, "`impl Trait`; name a type parameter, as in `<T: Float>`"),
        Type::TraitObject(_) => return unsupported(ty, "`dyn Trait`; name a type parameter, as in `<T: Float>`"),
        Type::Never(_) => return unsupported(ty, "functions that never return"),
        ty => quote!(#ty),
    })
}

/// The twin's type for a value of type `ty`.
pub(crate) fn traced(ty: &Type) -> Result<TokenStream> {
    traced_inner(ty).map(|inner| quote_spanned!(ty.span()=> ::vulp::__private::Val<#inner>))
}

/// The parameters and the result of `function`'s twin, as they follow its name and generics.
pub(crate) struct TwinSignature {
    pub names: Vec<TokenStream>,
    pub parameters: TokenStream,
    pub result: TokenStream,
    /// What the result is a `Val` of.
    pub returned: TokenStream,
}

impl TwinSignature {
    pub(crate) fn of(function: &ItemFn) -> Result<Self> {
        let name = |place| crate::twin::hidden(&format!("argument{place}")).into_token_stream();
        let names: Vec<_> = (0..parameters(function).count()).map(name).collect();
        let ty = |parameter: &PatType| match slice_element(&parameter.ty) {
            Some(element) => Ok(quote_spanned!(element.span()=> impl ::vulp::__private::IntoSlice<Item = #element>)),
            None => traced(&parameter.ty),
        };
        let types = parameters(function).map(ty).collect::<Result<Vec<_>>>()?;
        let returned = match &function.sig.output {
            ReturnType::Type(_, ty) if matches!(bare(ty), Type::Reference(_)) => {
                return unsupported(ty, "returning a reference; return a value, or an index");
            }
            ReturnType::Type(_, ty) => traced_inner(ty)?,
            ReturnType::Default => quote!(()),
        };
        let result = quote_spanned!(returned.span()=> ::vulp::__private::Val<#returned>);
        Ok(Self { parameters: quote!(#(#names: #types),*), names, result, returned })
    }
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
            unused, unreachable_pub, nonstandard_style, missing_debug_implementations, private_bounds,
            private_interfaces, deprecated_in_future,
            clippy::all, clippy::pedantic, clippy::nursery
        )]
    }
}

/// Whether the user has deprecated an item.
pub(crate) fn is_deprecated(attributes: &[Attribute]) -> bool {
    let is_conditional = |attribute: &Attribute| {
        attribute.path().is_ident("cfg_attr") && attribute.to_token_stream().to_string().contains("deprecated")
    };
    attributes.iter().any(|attribute| attribute.path().is_ident("deprecated") || is_conditional(attribute))
}

/// Lets a twin name its original, if that is deprecated. A crate may forbid the lint, so no other twin allows it.
pub(crate) fn allow_deprecated(original: &[Attribute]) -> Option<Attribute> {
    is_deprecated(original).then(|| syn::parse_quote!(#[allow(deprecated)]))
}
