//! The bounds that a twin needs beside the original's: `Data`, and the twins of the standard library's traits.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{GenericParam, Generics, Ident, PathSegment, Signature, Token, Type, TypeParamBound, WherePredicate};

use crate::operators::is_operator;
use crate::signature::last_segment;

type Bounds = Punctuated<TypeParamBound, Token![+]>;

/// The traits of the standard library that say nothing of whether a kernel can hold a type.
const PLAIN_TRAITS: [&str; 9] = ["Copy", "Clone", "Sized", "Send", "Sync", "Default", "Debug", "Display", "Into"];

/// The last segment of the trait that `bound` names.
fn trait_name(bound: &TypeParamBound) -> Option<&PathSegment> {
    if let TypeParamBound::Trait(bound) = bound { Some(last_segment(&bound.path)) } else { None }
}

/// The twin of a trait of the standard library, with its arguments.
pub(crate) fn twin_of(name: &PathSegment) -> Option<TokenStream> {
    let span = name.span();
    let text = name.ident.to_string();
    Some(match text.as_str() {
        _ if is_operator(&text) || text == "From" => tracer!(span=> ops::#name),
        "PartialEq" | "Eq" if name.arguments.is_none() => tracer!(span=> ops::Equal),
        "PartialOrd" | "Ord" if name.arguments.is_none() => tracer!(span=> Scalar),
        _ => return None,
    })
}

/// Adds the twin of each trait among `bounds` that has one.
pub(crate) fn add_twins(bounds: &mut Bounds) {
    let twins: Vec<_> = bounds.iter().filter_map(trait_name).filter_map(twin_of).collect();
    bounds.extend(twins.into_iter().map(|twin| -> TypeParamBound { syn::parse_quote!(#twin) }));
}

/// The bound `Data`.
pub(crate) fn data() -> TypeParamBound {
    syn::parse_quote!(::vulp::__private::Data)
}

/// Whether `types` have `name` in them, other than in `name::Type` or `<name as Trait>::Type`.
fn mentions(types: TokenStream, name: &Ident) -> bool {
    let mut tokens = types.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_owner = match tokens.peek() {
            Some(TokenTree::Punct(next)) => next.as_char() == ':',
            Some(TokenTree::Ident(next)) => next == "as",
            _ => false,
        };
        match token {
            TokenTree::Ident(ident) if ident == *name && !is_owner => return true,
            TokenTree::Group(group) if mentions(group.stream(), name) => return true,
            _ => {}
        }
    }
    false
}

/// `generics` for a twin that has values of `types`.
///
/// A type parameter that `types` do not mention may be a mere marker, and is left alone. Any other gets the twins of
/// its bounds. It gets `Data` too, unless it is bound by a trait of the user's own, which implies that where it is
/// needed.
pub(crate) fn extended(generics: &Generics, types: &TokenStream) -> Generics {
    let mut generics = generics.clone();
    let Generics { params, where_clause, .. } = &mut generics;
    let mut predicates = Vec::new();
    for predicate in where_clause.iter_mut().flat_map(|clause| &mut clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate
            && !matches!(predicate.bounded_ty, Type::Reference(_))
        {
            predicates.push(predicate);
        }
    }

    let is_standard =
        |name: &PathSegment| twin_of(name).is_some() || PLAIN_TRAITS.iter().any(|plain| name.ident == plain);
    for parameter in params {
        let GenericParam::Type(parameter) = parameter else { continue };
        let is_own = |ty: &Type| matches!(ty, Type::Path(ty) if ty.path.is_ident(&parameter.ident));
        if !mentions(types.clone(), &parameter.ident) {
            predicates.retain(|predicate| !is_own(&predicate.bounded_ty));
            continue;
        }
        let where_bounds =
            predicates.iter().filter(|predicate| is_own(&predicate.bounded_ty)).flat_map(|own| &own.bounds);
        if parameter.bounds.iter().chain(where_bounds).filter_map(trait_name).all(is_standard) {
            parameter.bounds.push(data());
        }
        add_twins(&mut parameter.bounds);
    }

    for predicate in predicates {
        add_twins(&mut predicate.bounds);
    }
    generics
}

/// The generics of a function's twin.
pub(crate) fn for_function(signature: &Signature) -> Generics {
    let inputs = signature.inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(typed) => Some(typed.ty.to_token_stream()),
        syn::FnArg::Receiver(_) => None,
    });
    let output = &signature.output;
    extended(&signature.generics, &quote!(#(#inputs,)* #output))
}

/// The type and const parameters, as the arguments that pass them on.
pub(crate) fn arguments(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(ty) => Some(&ty.ident),
        GenericParam::Const(constant) => Some(&constant.ident),
        GenericParam::Lifetime(_) => None,
    });
    names.collect()
}
