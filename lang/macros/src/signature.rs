//! A twin's signature and types, and the checks and attributes that every function gets.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Attribute, Error, FnArg, ItemFn, PatType, Path, PathSegment, Result, ReturnType, Type};

use crate::lifetimes::{self, has_impl_trait, has_token};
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

/// Refuses the types that no twin can have.
pub(crate) fn check_type(ty: &Type) -> Result<()> {
    let has_keyword = |word: &'static str| {
        has_token(ty.to_token_stream(), &|token| matches!(token, TokenTree::Ident(name) if name == word))
    };
    match strip_parens(ty) {
        Type::Never(_) => unsupported(ty, "functions that never return"),
        _ if has_keyword("dyn") => unsupported(ty, "`dyn Trait`; write `impl Trait`, or name a type parameter"),
        _ if has_keyword("fn") => unsupported(ty, "function pointers; write `impl Fn(…)`, or name a type parameter"),
        _ => Ok(()),
    }
}

/// The twin's type for a variable of type `ty`.
pub(crate) fn twin_type(ty: &Type) -> Result<TokenStream> {
    check_type(ty)?;
    Ok(tracer!(ty.span()=> Val<#ty>))
}

/// `function`, as its twin is made from it.
pub(crate) fn without_lifetimes(function: &ItemFn) -> ItemFn {
    lifetimes::without_parameters(function, |function| &mut function.sig.generics)
}

/// The parameters and the result of `function`'s twin, as they follow its name and generics.
pub(crate) struct TwinSignature {
    /// The parameters' names.
    pub names: Vec<TokenStream>,
    /// Their types, each a `Val<…>`.
    pub types: Vec<TokenStream>,
    /// Their declarations.
    pub parameters: TokenStream,
    /// A `Val<…>`.
    pub result: TokenStream,
    /// What the result is a `Val` of.
    pub returned: TokenStream,
    /// What the tracer's `Accepts` says of that.
    pub accepts: TokenStream,
}

impl TwinSignature {
    pub(crate) fn of(function: &ItemFn) -> Result<Self> {
        let mut names = Vec::new();
        let mut types = Vec::new();
        for (index, PatType { ty, .. }) in parameters(function).enumerate() {
            names.push(hygienic(&format!("argument{index}")).into_token_stream());
            check_type(ty)?;
            let held = lifetimes::in_signature(ty);
            types.push(tracer!(ty.span()=> Val<#held>));
        }

        let mut returned = quote!(());
        if let ReturnType::Type(_, ty) = &function.sig.output {
            check_type(ty)?;
            returned = lifetimes::in_signature(ty);
        }
        let result = tracer!(returned.span()=> Val<#returned>);
        let accepts = if has_impl_trait(&returned) { quote!(::vulp::__private::Unnamed) } else { quote!(()) };
        Ok(Self { parameters: quote!(#(#names: #types),*), names, types, result, returned, accepts })
    }

    /// A statement that names `original`, the host's function, as `__original`. Where it takes an `impl Trait`, only a
    /// call can say which type that is.
    pub(crate) fn name_original(&self, original: &TokenStream) -> TokenStream {
        let names = &self.names;
        let call = quote!(__original(#(::vulp::__private::typed(#names)),*););
        let inference = has_impl_trait(&self.parameters).then(|| crate::translator::never_run(&call));
        quote!(let __original = #original; #inference)
    }
}

/// For the original function. An index often says best which invocation touches what, so Clippy may let it be.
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
