//! The gates for the types of a signature. The tracer's module of this name says how they keep a mistake to one error.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Generics, Type};

use crate::call::is_primitive;
use crate::lifetimes::{has_token, make_static};
use crate::signature::strip_parens;

/// Those of one function.
pub(crate) struct Gates {
    /// The words that may stand for a closure, which no gate would let pass.
    open: Vec<String>,
    /// Where each type was first met. rustc shows identical errors once, so all its gates are there.
    first_spans: HashMap<String, Span>,
}

/// `ty` without the references, slices and arrays around it.
fn innermost(ty: &Type) -> &Type {
    match strip_parens(ty) {
        Type::Reference(reference) => innermost(&reference.elem),
        Type::Slice(slice) => innermost(&slice.elem),
        Type::Array(array) => innermost(&array.elem),
        other => other,
    }
}

/// Whether `token` names a type that kernels may lack.
fn may_be_lacking(token: &TokenTree) -> bool {
    let TokenTree::Ident(name) = token else { return false };
    let name = name.to_string();
    !is_primitive(&name) || name.ends_with("128")
}

impl Gates {
    /// For a function that has the generics `own`, in a trait or `impl` that has `outer`.
    pub(crate) fn new(own: &Generics, outer: &Generics) -> Self {
        let parameters = own.type_params().chain(outer.type_params());
        let mut open = Vec::from_iter(parameters.map(|parameter| parameter.ident.to_string()));
        open.push("impl".to_owned());
        if outer.type_params().next().is_some() {
            open.push("Self".to_owned());
        }
        // All the functions of an `impl` share the error about its type.
        Self { open, first_spans: HashMap::from([("Self".to_owned(), Span::call_site())]) }
    }

    /// The code `value`, behind a gate if its type `ty` needs one.
    pub(crate) fn guard(&mut self, ty: &Type, value: TokenStream) -> TokenStream {
        let is_open = |token: &TokenTree| self.open.contains(&token.to_string());
        let mut inner = innermost(ty).clone();
        if has_token(ty.to_token_stream(), &is_open) || !has_token(inner.to_token_stream(), &may_be_lacking) {
            return value;
        }
        make_static(&mut inner);
        let span = *self.first_spans.entry(inner.to_token_stream().to_string()).or_insert_with(|| inner.span());
        tracer!(span=> declared::<#inner>().usable().0.pass(#value))
    }
}
