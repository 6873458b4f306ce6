//! A twin's signature and types, and the checks and attributes that every function gets.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Error, FnArg, ItemFn, PatType, Path, PathSegment, Result, ReturnType, Type};

use crate::translator::hygienic;

/// The error that kernels do not support `what`, which points at `tokens`.
pub(crate) fn unsupported<T>(tokens: impl ToTokens, what: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, format!("kernels do not support {what}")))
}

/// Refuses what no twin can be made for, whatever its body.
pub(crate) fn check(function: &ItemFn) -> Result<()> {
    let signature = &function.sig;
    if let Some(receiver) = signature.receiver() {
        return unsupported(receiver, "`#[device]` on one method; put it on the `impl` or the trait");
    }
    for token in signature.to_token_stream() {
        match token.to_string().as_str() {
            "fn" => break,
            "const" => {}
            qualifier => return unsupported(token, &format!("`{qualifier}` functions")),
        }
    }
    refuse_cfg(function.block.to_token_stream())?;
    refuse_cfg(signature.inputs.to_token_stream())
}

/// Refuses `#[cfg]` and `#[cfg_attr]`. The twin drops attributes, so it would run code that the original leaves out.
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

/// All but `self`.
pub(crate) fn parameters(function: &ItemFn) -> impl Iterator<Item = &PatType> {
    function.sig.inputs.iter().filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None })
}

pub(crate) fn last_segment(path: &Path) -> &PathSegment {
    path.segments.last().expect("a path has a segment")
}

/// `ty` without its parentheses, and the invisible ones that `macro_rules!` adds.
pub(crate) fn strip_parens(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => strip_parens(&group.elem),
        Type::Paren(paren) => strip_parens(&paren.elem),
        _ => ty,
    }
}

/// The `T` of a `&[T]`.
pub(crate) fn slice_element(ty: &Type) -> Option<&Type> {
    let Type::Reference(reference) = strip_parens(ty) else { return None };
    if let Type::Slice(slice) = strip_parens(&reference.elem) { Some(&slice.elem) } else { None }
}

/// What the twin has a `Val` of, for a value of type `ty`.
fn held_type(ty: &Type) -> Result<TokenStream> {
    Ok(match strip_parens(ty) {
        Type::Reference(reference) => {
            let pointee = held_type(&reference.elem)?;
            match strip_parens(&reference.elem) {
                // A `Val<[T]>` stands for a reference, and `&&T` is the same as `&T`.
                Type::Slice(_) | Type::Reference(_) => pointee,
                _ => tracer!(ty.span()=> Ref<#pointee>),
            }
        }
        Type::Tuple(tuple) => {
            let fields = tuple.elems.iter().map(held_type).collect::<Result<Vec<_>>>()?;
            quote_spanned!(ty.span()=> (#(#fields,)*))
        }
        Type::ImplTrait(_) => return unsupported(ty, "`impl Trait`; name a type parameter, as in `<T: Float>`"),
        Type::TraitObject(_) => return unsupported(ty, "`dyn Trait`; name a type parameter, as in `<T: Float>`"),
        Type::Never(_) => return unsupported(ty, "functions that never return"),
        ty => quote!(#ty),
    })
}

/// The twin's type for a value of type `ty`.
pub(crate) fn twin_type(ty: &Type) -> Result<TokenStream> {
    let inner = held_type(ty)?;
    Ok(tracer!(ty.span()=> Val<#inner>))
}

/// The parameters and the result of `function`'s twin, as they follow its name and generics.
pub(crate) struct TwinSignature {
    /// The parameters' names.
    pub names: Vec<TokenStream>,
    /// Their declarations.
    pub parameters: TokenStream,
    /// A `Val<…>`.
    pub result: TokenStream,
    /// What the result is a `Val` of.
    pub returned: TokenStream,
}

impl TwinSignature {
    pub(crate) fn of(function: &ItemFn) -> Result<Self> {
        let mut names = Vec::new();
        let mut types = Vec::new();
        for (index, PatType { ty, .. }) in parameters(function).enumerate() {
            names.push(hygienic(&format!("argument{index}")).into_token_stream());
            types.push(match slice_element(ty) {
                Some(element) => quote_spanned!(element.span()=> impl ::vulp::__private::IntoSlice<Item = #element>),
                None => twin_type(ty)?,
            });
        }

        let returned = match &function.sig.output {
            ReturnType::Type(_, ty) if matches!(strip_parens(ty), Type::Reference(_)) => {
                return unsupported(ty, "returning a reference; return a value, or an index");
            }
            ReturnType::Type(_, ty) => held_type(ty)?,
            ReturnType::Default => quote!(()),
        };
        let result = tracer!(returned.span()=> Val<#returned>);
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
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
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
