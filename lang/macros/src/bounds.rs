//! The bounds that a twin needs beside the original's: `Value`, and the twins of the standard library's traits.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{GenericParam, Generics, Ident, PathSegment, Signature, Token, Type, TypeParamBound, WherePredicate};

use crate::lifetimes::{make_path_static, make_static};
use crate::operators::is_operator;
use crate::signature::{last_segment, strip_parens};

type Bounds = Punctuated<TypeParamBound, Token![+]>;

/// The traits of the standard library that say nothing of whether a kernel can hold a type.
const PLAIN_TRAITS: [&str; 8] = ["Copy", "Clone", "Sized", "Send", "Sync", "Default", "Debug", "Display"];
const FUNCTION_TRAITS: [&str; 3] = ["Fn", "FnMut", "FnOnce"];
const ITERATOR_TRAITS: [&str; 4] = ["Iterator", "DoubleEndedIterator", "ExactSizeIterator", "IntoIterator"];

/// What a type parameter must be, unless its own bounds say more.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Demand {
    /// For a twin.
    Value,
    /// For a kernel, and for an `impl` of a `#[device]` trait. The host sees these bounds too.
    Data,
}

/// The last segment of the trait that `bound` names.
fn trait_name(bound: &TypeParamBound) -> Option<&PathSegment> {
    if let TypeParamBound::Trait(bound) = bound { Some(last_segment(&bound.path)) } else { None }
}

fn is_among(name: &PathSegment, names: &[&str]) -> bool {
    names.iter().any(|own| name.ident == own)
}

/// The twin of a trait of the standard library, with its arguments.
pub(crate) fn twin_of(name: &PathSegment) -> Option<TokenStream> {
    let span = name.span();
    let text = name.ident.to_string();
    Some(match text.as_str() {
        _ if is_operator(&text) => tracer!(span=> ops::#name),
        "From" | "Into" | "Index" | "IndexMut" | "Sum" | "Product" => tracer!(span=> ops::#name),
        "PartialEq" | "Eq" if name.arguments.is_none() => tracer!(span=> ops::Equal),
        "PartialOrd" if name.arguments.is_none() => tracer!(span=> ops::Order),
        "Ord" => tracer!(span=> ops::TotalOrder),
        "IntoIterator" => tracer!(span=> IntoIterate),
        _ if is_among(name, &ITERATOR_TRAITS) => tracer!(span=> Iterate),
        _ => return None,
    })
}

/// Adds the twin of each trait among `bounds` that has one.
pub(crate) fn add_twins(bounds: &mut Bounds) {
    let twins = twins(bounds);
    bounds.extend(twins);
}

/// Those twins. A bound that holds for any lifetime is needed only for `'static`.
fn twins(bounds: &Bounds) -> Vec<TypeParamBound> {
    let bound = |twin: TokenStream| {
        let mut path: syn::Path = syn::parse_quote!(#twin);
        make_path_static(&mut path);
        syn::parse_quote!(#path)
    };
    bounds.iter().filter_map(trait_name).filter_map(twin_of).map(bound).collect()
}

/// The bound `Data`.
pub(crate) fn data() -> TypeParamBound {
    syn::parse_quote!(::vulp::__private::Data)
}

/// The bound `Value`.
pub(crate) fn value() -> TypeParamBound {
    syn::parse_quote!(::vulp::__private::Value)
}

/// What a type that has these `traits` must be besides. A trait of the user's own implies `Data` where that is needed,
/// and a closure is no `Value`.
fn demanded(traits: &[&PathSegment], demand: Demand) -> Option<TypeParamBound> {
    if !traits.iter().all(|name| twin_of(name).is_some() || is_among(name, &PLAIN_TRAITS)) {
        return None;
    }
    // Only data can be printed.
    let is_printed = traits.iter().any(|name| is_among(name, &["Debug", "Display"]));
    Some(if demand == Demand::Data || is_printed { data() } else { value() })
}

/// Gives the bounds of an `impl Trait` what a type parameter's would get.
pub(crate) fn complete(bounds: &mut Bounds) {
    let traits: Vec<_> = bounds.iter().filter_map(trait_name).collect();
    let demanded = demanded(&traits, Demand::Value);
    bounds.extend(demanded);
    add_twins(bounds);
    bounds.push(syn::parse_quote!('static));
}

/// The traits that `generics` require of the type parameter `name`.
fn traits_of<'a>(generics: &'a Generics, name: &Ident) -> Vec<&'a PathSegment> {
    let mut bounds = Vec::new();
    for parameter in generics.type_params().filter(|parameter| parameter.ident == *name) {
        bounds.extend(&parameter.bounds);
    }
    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate
            && is_parameter(&predicate.bounded_ty, name)
        {
            bounds.extend(&predicate.bounds);
        }
    }
    bounds.into_iter().filter_map(trait_name).collect()
}

fn is_parameter(ty: &Type, name: &Ident) -> bool {
    matches!(ty, Type::Path(ty) if ty.path.is_ident(name))
}

/// Whether `ty` is an `impl Fn(…)` or its like, or a parameter that `generics` bind by such a trait.
pub(crate) fn is_closure(ty: &Type, generics: &Generics) -> bool {
    let traits = match strip_parens(ty) {
        Type::ImplTrait(opaque) => opaque.bounds.iter().filter_map(trait_name).collect(),
        Type::Path(ty) => ty.path.get_ident().map(|name| traits_of(generics, name)).unwrap_or_default(),
        _ => Vec::new(),
    };
    traits.iter().any(|name| is_among(name, &FUNCTION_TRAITS))
}

/// Whether `types` have `name` in them, other than in `name::Type` or `<name as Trait>::Type`.
pub(crate) fn mentions(types: TokenStream, name: &Ident) -> bool {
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

/// The types that the closures and iterators of `generics` take and give.
fn passed_types(generics: &Generics) -> TokenStream {
    let mut bounds: Vec<_> = generics.type_params().flat_map(|parameter| &parameter.bounds).collect();
    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate {
            bounds.extend(&predicate.bounds);
        }
    }
    let passes = |name: &&PathSegment| is_among(name, &FUNCTION_TRAITS) || is_among(name, &ITERATOR_TRAITS);
    let arguments = bounds.into_iter().filter_map(trait_name).filter(passes).map(|name| &name.arguments);
    quote!(#(#arguments,)*)
}

/// `generics` for a twin that has values of `types`.
///
/// A type parameter that `types` do not mention may be a mere marker, and is left alone. Any other gets the twins of
/// its bounds, and what is [`demanded`].
pub(crate) fn extended(original: &Generics, types: &TokenStream, demand: Demand) -> Generics {
    let passed = passed_types(original);
    let types = quote!(#types, #passed);
    let mut generics = original.clone();
    let mut markers = Vec::new();
    for parameter in generics.type_params_mut() {
        if mentions(types.clone(), &parameter.ident) {
            let may_be_slice =
                |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(own) if own.maybe.is_some());
            let mut demanded = demanded(&traits_of(original, &parameter.ident), demand);
            if demand == Demand::Value && parameter.bounds.iter().any(may_be_slice) {
                demanded = demanded.map(|_| syn::parse_quote!(::vulp::__private::Pointee));
            }
            parameter.bounds.extend(demanded);
            add_twins(&mut parameter.bounds);
        } else {
            markers.push(parameter.ident.clone());
        }
        if demand == Demand::Value {
            parameter.bounds.push(syn::parse_quote!('static));
        }
    }

    let mut added: Vec<WherePredicate> = Vec::new();
    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate
            && !markers.iter().any(|marker| mentions(predicate.bounded_ty.to_token_stream(), marker))
        {
            let mut ty = predicate.bounded_ty.clone();
            make_static(&mut ty);
            added.extend(
                twins(&predicate.bounds).iter().map(|twin| -> WherePredicate { syn::parse_quote!(#ty: #twin) }),
            );
        }
    }
    if !added.is_empty() {
        generics.make_where_clause().predicates.extend(added);
    }
    generics
}

fn for_signature(signature: &Signature, demand: Demand) -> Generics {
    let inputs = signature.inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(typed) => Some(typed.ty.to_token_stream()),
        syn::FnArg::Receiver(_) => None,
    });
    let output = &signature.output;
    extended(&signature.generics, &quote!(#(#inputs,)* #output), demand)
}

/// The generics of a function's twin.
pub(crate) fn for_function(signature: &Signature) -> Generics {
    for_signature(signature, Demand::Value)
}

/// The generics of a kernel.
pub(crate) fn for_kernel(signature: &Signature) -> Generics {
    let mut generics = for_signature(signature, Demand::Data);
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(syn::parse_quote!('static));
    }
    generics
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
