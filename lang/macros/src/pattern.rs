//! Patterns. Each becomes statements that declare its variables, and tests that say whether the value fits it.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Index, Member, Pat, PatIdent, PatRange, RangeLimits, Result, Token, Type};

use crate::borrow::Borrow;
use crate::place::{field_of, member_of};
use crate::signature::{slice_element, traced, unsupported};
use crate::twin::{Twin, hidden, is_capitalised, tracer};

#[derive(Clone, Copy)]
struct Mode {
    /// Whether the value may not fit. Only then is a capitalised name taken for a constant.
    is_refutable: bool,
    is_assigned: bool,
    borrow: Borrow,
}

#[derive(Default)]
struct Bindings {
    code: TokenStream,
    tests: Vec<TokenStream>,
    /// For each `a | b`, in how many ways the value fits it.
    choices: Vec<TokenStream>,
}

/// The code for a pattern that may not fit.
pub(crate) struct Fit {
    /// Statements that declare its variables, and whatever the other two use.
    pub bindings: TokenStream,
    pub test: TokenStream,
    /// In how many ways the value fits.
    pub ways: TokenStream,
}

impl Bindings {
    fn test(&self, span: Span) -> TokenStream {
        let tests = &self.tests;
        if tests.is_empty() { tracer(span, "literal", &[&quote!(true)]) } else { quote!((#(#tests)&*)) }
    }

    fn ways(&self, span: Span) -> TokenStream {
        let test = self.test(span);
        let choices = &self.choices;
        quote_spanned!(span=> (#test.cast_to::<::core::primitive::u32>() #(* #choices)*))
    }
}

pub(crate) fn holds_reference(ty: &Type) -> bool {
    Borrow::of(ty).is_possible()
}

/// `value`, where Rust expects a `ty`.
pub(crate) fn coerced(ty: &Type, value: TokenStream) -> TokenStream {
    match slice_element(ty) {
        Some(_) => quote_spanned!(ty.span()=> ::vulp::__private::IntoSlice::into_slice(#value)),
        None => value,
    }
}

/// Whether a name in a refutable pattern is a constant or a variant. If this is wrong, the twin does not compile.
pub(crate) fn is_constant(pattern: &PatIdent) -> bool {
    is_capitalised(&pattern.ident) && pattern.mutability.is_none() && pattern.subpat.is_none()
}

impl Twin {
    /// Statements that declare the variables of `pattern`, and give them `value` if there is one yet.
    pub(crate) fn bind(&mut self, pattern: &Pat, value: Option<TokenStream>, borrow: Borrow) -> Result<TokenStream> {
        let mode = Mode { is_refutable: false, is_assigned: value.is_some(), borrow };
        let mut bindings = Bindings::default();
        let value = value.unwrap_or_else(|| tracer(pattern.span(), "unassigned", &[]));
        self.destructure(pattern, value, mode, &mut bindings).map(|()| bindings.code)
    }

    /// The same, and the test of whether `value` fits.
    pub(crate) fn bind_if_fits(&mut self, pattern: &Pat, value: TokenStream, borrow: Borrow) -> Result<Fit> {
        let mut bindings = Bindings::default();
        self.destructure(pattern, value, Mode { is_refutable: true, is_assigned: true, borrow }, &mut bindings)?;
        let span = pattern.span();
        Ok(Fit { test: bindings.test(span), ways: bindings.ways(span), bindings: bindings.code })
    }

    fn keep(&mut self, value: TokenStream, out: &mut Bindings) -> TokenStream {
        let name = self.temporary("part");
        out.code.extend(quote!(let #name = #value;));
        quote!(#name)
    }

    fn destructure(&mut self, pattern: &Pat, value: TokenStream, mode: Mode, out: &mut Bindings) -> Result<()> {
        let span = pattern.span();
        match pattern {
            Pat::Ident(name) if !(mode.is_refutable && is_constant(name)) => {
                return self.variable(name, value, mode, out);
            }
            Pat::Wild(_) => {
                out.code.extend(quote!(let _ = #value;));
                return Ok(());
            }
            Pat::Paren(inner) => return self.destructure(&inner.pat, value, mode, out),
            Pat::Type(typed) => {
                let name = self.temporary("typed");
                let ty = traced(&typed.ty)?;
                let value = coerced(&typed.ty, value);
                out.code.extend(quote!(let #name: #ty = #value;));
                let borrow = if matches!(*typed.ty, Type::Infer(_)) { mode.borrow } else { Borrow::of(&typed.ty) };
                return self.destructure(&typed.pat, quote!(#name), Mode { borrow, ..mode }, out);
            }
            Pat::Reference(reference) => {
                let pointee = tracer(span, "read", &[&quote_spanned!(span=> (#value).pointee())]);
                return self.destructure(&reference.pat, pointee, mode, out);
            }
            _ => {}
        }

        // The other patterns look through a reference, and then lend their parts.
        let whole = self.keep(value, out);
        let inner = if mode.borrow.is_possible() { self.keep(quote!(#whole.pointee()), out) } else { whole.clone() };
        let parts = match pattern {
            Pat::Lit(_) | Pat::Path(_) | Pat::Ident(_) => {
                let constant = match pattern {
                    Pat::Lit(literal) => self.value(&Expr::Lit(literal.clone()))?,
                    _ => tracer(span, "constant", &[&quote_spanned!(span=> &const { #pattern })]),
                };
                let test = self.keep(tracer(span, "fits", &[&inner, &constant]), out);
                out.tests.push(test);
                return Ok(());
            }
            Pat::Range(range) => return self.range(range, &inner, out),
            Pat::Or(or) => return self.alternatives(&or.cases, &whole, mode, out),
            // Without fields, it may be a variant.
            Pat::Struct(structure) if structure.fields.is_empty() => {
                let host = hidden("host");
                let on_host = quote_spanned!(span=> |#host| match #host { #pattern => true, _ => false });
                let test = self.keep(tracer(span, "fits_name", &[&inner, &on_host]), out);
                out.tests.push(test);
                return Ok(());
            }
            Pat::Struct(structure) => {
                structure.fields.iter().map(|field| (&*field.pat, member_of(&inner, &field.member))).collect()
            }
            Pat::Tuple(tuple) if !tuple.elems.iter().any(is_rest) => {
                let holes = tuple.elems.iter().map(|_| quote!(_));
                out.code.extend(quote_spanned!(span=> let _: ::vulp::__private::Val<(#(#holes,)*)> = #inner;));
                tuple
                    .elems
                    .iter()
                    .enumerate()
                    .map(|(place, part)| (part, field_of(&inner, place, part.span())))
                    .collect()
            }
            Pat::Tuple(tuple) => positional(&tuple.elems, |place| numbered(&inner, &TokenStream::new(), place, span)),
            Pat::TupleStruct(syn::PatTupleStruct { path, elems, .. }) => {
                positional(elems, |place| numbered(&inner, &quote!(#path), place, span))
            }
            Pat::Slice(array) => positional(&array.elems, |(count, from_end)| {
                tracer(span, "array_item", &[&inner, &quote!(#count), &quote!(#from_end)])
            }),
            _ => return unsupported(pattern, "this pattern"),
        };
        if let Pat::Slice(_) = pattern {
            // Even `[]` and `[..]` must be refused on a slice, whose length they would test.
            out.code.extend(quote_spanned!(span=> let _ = || ::vulp::__private::array_item(#inner, 0, false);));
        }
        parts.into_iter().try_for_each(|(part, place): (&Pat, TokenStream)| {
            let value = if mode.borrow.is_possible() { quote!(#whole.lend(#place)) } else { place };
            self.destructure(part, value, mode, out)
        })
    }

    fn variable(&mut self, pattern: &PatIdent, mut value: TokenStream, mode: Mode, out: &mut Bindings) -> Result<()> {
        let span = pattern.span();
        let name = &pattern.ident;
        if let Some(keyword) = &pattern.by_ref {
            return unsupported(keyword, "`ref`; borrow what is matched, as in `let (a, b) = &mut pair`");
        }
        if let Some((_, inner)) = &pattern.subpat {
            if is_rest(inner) {
                return unsupported(pattern, "a name for the rest of an array; index it with a range");
            }
            value = self.keep(value, out);
            self.destructure(inner, value.clone(), mode, out)?;
        }
        if mode.is_assigned && pattern.mutability.is_some() {
            value = tracer(span, "variable", &[&value]);
        }
        self.declare(name, if pattern.mutability.is_none() { mode.borrow } else { Borrow::None });
        out.code.extend(quote_spanned!(span=> let #name: ::vulp::__private::Val<_> = #value;));
        Ok(())
    }

    fn range(&mut self, range: &PatRange, value: &TokenStream, out: &mut Bindings) -> Result<()> {
        let below = if matches!(range.limits, RangeLimits::Closed(_)) { "less_or_equal" } else { "less" };
        for (bound, comparison) in [(&range.start, "greater_or_equal"), (&range.end, below)] {
            if let Some(bound) = bound {
                let bound = self.value(bound)?;
                let test = self.keep(tracer(range.span(), comparison, &[value, &bound]), out);
                out.tests.push(test);
            }
        }
        Ok(())
    }

    fn alternatives(
        &mut self,
        cases: &Punctuated<Pat, Token![|]>,
        value: &TokenStream,
        mode: Mode,
        out: &mut Bindings,
    ) -> Result<()> {
        let outer = self.locals.len();
        let mut tests = Vec::new();
        let mut ways = Vec::new();
        for case in cases {
            let mut own = Bindings::default();
            self.destructure(case, value.clone(), Mode { is_refutable: true, ..mode }, &mut own)?;
            tests.push(own.test(case.span()));
            ways.push(own.ways(case.span()));
            out.code.extend(own.code);
        }
        if self.locals.len() > outer {
            return unsupported(cases, "variables in the alternatives of this pattern; use `match`");
        }
        out.tests.push(quote!((#(#tests)|*)));
        out.choices.push(quote!((#(#ways)+*)));
        Ok(())
    }
}

pub(crate) fn is_rest(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Rest(_))
}

/// Each of `parts` but `..`, with the place that `part` makes of how far it is from an end, and whether that is the last.
fn positional(
    parts: &Punctuated<Pat, Token![,]>,
    part: impl Fn((usize, bool)) -> TokenStream,
) -> Vec<(&Pat, TokenStream)> {
    let rest = parts.iter().position(is_rest).unwrap_or(parts.len());
    let position = |place| if place < rest { (place, false) } else { (parts.len() - 1 - place, true) };
    let named = parts.iter().enumerate().filter(|&(place, _)| place != rest);
    named.map(|(place, pattern)| (pattern, part(position(place)))).collect()
}

/// A field of a tuple, or of the tuple struct at `path`.
fn numbered(whole: &TokenStream, path: &TokenStream, (count, from_end): (usize, bool), span: Span) -> TokenStream {
    if !from_end {
        return member_of(whole, &Member::Unnamed(Index { index: count as u32, span }));
    }
    let name = hidden("field");
    let holes = (0..count).map(|_| quote!(_));
    tracer(span, "member_from_end", &[whole, &quote!(#count), &quote!(|#path(.., #name, #(#holes),*)| #name)])
}
