//! In a twin, every lifetime is `'static`. rustc has checked the original's.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{GenericArgument, GenericParam, Generics, Ident, Lifetime, Path, PathArguments, Type, TypeParamBound};

use crate::bounds;

fn static_lifetime(span: Span) -> Lifetime {
    Lifetime::new("'static", span)
}

/// `item` without the lifetime parameters of its `generics`, and with `'static` wherever it names one.
pub(crate) fn without_parameters<T: Clone + Parse + ToTokens>(item: &T, generics: fn(&mut T) -> &mut Generics) -> T {
    let mut item = item.clone();
    let own = generics(&mut item);
    let names: Vec<Ident> = own.lifetimes().map(|parameter| parameter.lifetime.ident.clone()).collect();
    if names.is_empty() {
        return item;
    }
    let is_kept = |parameter: &GenericParam| !matches!(parameter, GenericParam::Lifetime(_));
    own.params = std::mem::take(&mut own.params).into_iter().filter(is_kept).collect();
    syn::parse2(renamed(item.to_token_stream(), &names)).unwrap_or(item)
}

fn renamed(tokens: TokenStream, names: &[Ident]) -> TokenStream {
    let mut is_after_quote = false;
    let mut result = TokenStream::new();
    for token in tokens {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        result.extend([match token {
            TokenTree::Ident(name) if is_after_quote && names.contains(&name) => {
                static_lifetime(name.span()).ident.into()
            }
            TokenTree::Group(group) => with_stream(&group, renamed(group.stream(), names)),
            token => token,
        }]);
        is_after_quote = is_quote;
    }
    result
}

/// `group`, around other tokens.
pub(crate) fn with_stream(group: &Group, tokens: TokenStream) -> TokenTree {
    let mut new = Group::new(group.delimiter(), tokens);
    new.set_span(group.span());
    new.into()
}

/// Whether any token, at any depth, passes `test`.
pub(crate) fn has_token(tokens: TokenStream, test: &dyn Fn(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => has_token(group.stream(), test),
        _ => test(&token),
    })
}

/// Whether `ty` has an `impl Trait` in it.
pub(crate) fn has_impl_trait(ty: &impl ToTokens) -> bool {
    has_token(ty.to_token_stream(), &|token| matches!(token, TokenTree::Ident(name) if name == "impl"))
}

/// Whether `ty` shows a reference or a lifetime.
pub(crate) fn shows_lifetime(ty: &Type) -> bool {
    has_token(ty.to_token_stream(), &|token| matches!(token, TokenTree::Punct(punct) if "&'".contains(punct.as_char())))
}

/// Makes each lifetime that `ty` shows `'static`, and completes the bounds of each `impl Trait` in it.
pub(crate) fn make_static(ty: &mut Type) {
    match ty {
        Type::Reference(reference) => {
            reference.lifetime = Some(static_lifetime(reference.and_token.span));
            make_static(&mut reference.elem);
        }
        Type::Slice(slice) => make_static(&mut slice.elem),
        Type::Array(array) => make_static(&mut array.elem),
        Type::Paren(inner) => make_static(&mut inner.elem),
        Type::Group(inner) => make_static(&mut inner.elem),
        Type::Tuple(tuple) => tuple.elems.iter_mut().for_each(make_static),
        Type::Path(path) => make_path_static(&mut path.path),
        Type::ImplTrait(opaque) => {
            let is_trait = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(_));
            opaque.bounds = std::mem::take(&mut opaque.bounds).into_iter().filter(is_trait).collect();
            for bound in &mut opaque.bounds {
                if let TypeParamBound::Trait(bound) = bound {
                    make_path_static(&mut bound.path);
                }
            }
            bounds::complete(&mut opaque.bounds);
            *ty = syn::parse_quote_spanned!(opaque.span()=> (#opaque));
        }
        _ => {}
    }
}

/// The same for the arguments of a path. Those of `Fn(…)` are the callee's own, and stay.
pub(crate) fn make_path_static(path: &mut Path) {
    for segment in &mut path.segments {
        let PathArguments::AngleBracketed(list) = &mut segment.arguments else { continue };
        for argument in &mut list.args {
            match argument {
                GenericArgument::Lifetime(lifetime) => *lifetime = static_lifetime(lifetime.span()),
                GenericArgument::Type(ty) => make_static(ty),
                GenericArgument::AssocType(binding) => make_static(&mut binding.ty),
                _ => {}
            }
        }
    }
}

/// `ty` for a twin's signature. A lifetime that it hides, as `Rows` may for `Rows<'_>`, is `'static` too.
pub(crate) fn in_signature(ty: &Type) -> TokenStream {
    let mut ty = ty.clone();
    make_static(&mut ty);
    let is_named = |token: &TokenTree| {
        let name = token.to_string();
        name.starts_with(char::is_uppercase) && name.len() > 1 && name != "Self"
    };
    if has_impl_trait(&ty) || !has_token(ty.to_token_stream(), &is_named) {
        return ty.to_token_stream();
    }
    quote::quote_spanned!(ty.span()=> <fn(&'static ()) -> #ty as ::vulp::__private::Returns>::Output)
}
