//! Patterns. Each becomes statements that declare its variables, and tests that say whether the value matches it.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Index, Member, Pat, PatIdent, PatOr, PatRange, PatTupleStruct, RangeLimits, Result, Token, Type};

use crate::borrow::Borrow;
use crate::place::member_of;
use crate::signature::{slice_element, twin_type, unsupported};
use crate::translator::{Local, Translator, hygienic, is_capitalised, literal};

/// What a pattern is used for, and on what.
#[derive(Clone, Copy)]
struct Context {
    /// Whether the value may not match. Only then is a capitalised name taken for a constant.
    is_refutable: bool,
    /// False in a `let` without a value.
    is_assigned: bool,
    borrow: Borrow,
}

/// The code for a pattern, as far as it has been read.
#[derive(Default)]
struct Bindings {
    code: TokenStream,
    /// The value matches if all of these hold.
    tests: Vec<TokenStream>,
    /// For each or-pattern, in how many ways the value matches it.
    ways: Vec<TokenStream>,
}

/// The code for a pattern that may not match.
pub(crate) struct Refutable {
    /// Statements that declare its variables, and whatever the other two use.
    pub bindings: TokenStream,
    pub test: TokenStream,
    /// In how many ways the value matches.
    pub ways: TokenStream,
}

/// `value`, where Rust expects a `ty`.
pub(crate) fn coerced(ty: &Type, value: TokenStream) -> TokenStream {
    match slice_element(ty) {
        Some(_) => tracer!(ty.span()=> IntoSlice::into_slice(#value)),
        None => value,
    }
}

/// Whether a name in a refutable pattern is a constant or a variant. If this is wrong, the twin does not compile.
pub(crate) fn is_constant(pattern: &PatIdent) -> bool {
    is_capitalised(&pattern.ident) && pattern.mutability.is_none() && pattern.subpat.is_none()
}

/// Whether it is `..`.
pub(crate) fn is_rest(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Rest(_))
}

impl Translator {
    /// Statements that declare the variables of an irrefutable `pattern`, and give them the parts of `value`.
    pub(crate) fn bind(&mut self, pattern: &Pat, value: TokenStream, borrow: Borrow) -> Result<TokenStream> {
        let mut out = Bindings::default();
        self.destructure(pattern, value, Context { is_refutable: false, is_assigned: true, borrow }, &mut out)?;
        Ok(out.code)
    }

    /// `let pattern;`.
    pub(crate) fn declare_unassigned(&mut self, pattern: &Pat) -> Result<TokenStream> {
        let context = Context { is_refutable: false, is_assigned: false, borrow: Borrow::None };
        let mut out = Bindings::default();
        self.destructure(pattern, tracer!(pattern.span()=> unassigned()), context, &mut out)?;
        Ok(out.code)
    }

    /// Like [`Self::bind`], with the test of whether `value` matches.
    pub(crate) fn bind_refutable(&mut self, pattern: &Pat, value: TokenStream, borrow: Borrow) -> Result<Refutable> {
        self.refutable(pattern, value, Context { is_refutable: true, is_assigned: true, borrow })
    }

    fn refutable(&mut self, pattern: &Pat, value: TokenStream, context: Context) -> Result<Refutable> {
        let mut out = Bindings::default();
        self.destructure(pattern, value, context, &mut out)?;
        let Bindings { code, tests, ways } = out;

        let span = pattern.span();
        let test = if tests.is_empty() { literal(span, true) } else { quote!((#(#tests)&*)) };
        let ways = quote_spanned!(span=> (#test.cast_to::<::core::primitive::u32>() #(* #ways)*));
        Ok(Refutable { bindings: code, test, ways })
    }

    fn add_test(&mut self, test: TokenStream, out: &mut Bindings) {
        out.tests.push(self.save(test, &mut out.code));
    }

    /// Adds the code that matches `value` against `pattern` to `out`.
    fn destructure(&mut self, pattern: &Pat, value: TokenStream, context: Context, out: &mut Bindings) -> Result<()> {
        match pattern {
            Pat::Ident(name) if !(context.is_refutable && is_constant(name)) => {
                self.variable(name, value, context, out)
            }
            Pat::Wild(_) => {
                out.code.extend(quote!(let _ = #value;));
                Ok(())
            }
            Pat::Paren(inner) => self.destructure(&inner.pat, value, context, out),
            Pat::Type(typed) => {
                let name = self.temporary("typed");
                let ty = twin_type(&typed.ty)?;
                let value = coerced(&typed.ty, value);
                out.code.extend(quote!(let #name: #ty = #value;));
                let borrow = if matches!(*typed.ty, Type::Infer(_)) { context.borrow } else { Borrow::of(&typed.ty) };
                self.destructure(&typed.pat, quote!(#name), Context { borrow, ..context }, out)
            }
            Pat::Reference(reference) => {
                let pointee = tracer!(pattern.span()=> read((#value).pointee()));
                self.destructure(&reference.pat, pointee, context, out)
            }
            _ => self.inspect(pattern, value, context, out),
        }
    }

    /// The same for a pattern that looks into the value. It looks through a reference, and then binds references.
    fn inspect(&mut self, pattern: &Pat, value: TokenStream, context: Context, out: &mut Bindings) -> Result<()> {
        let span = pattern.span();
        let may_borrow = context.borrow.is_possible();
        let whole = self.save(value, &mut out.code);
        let inner = if may_borrow { self.save(quote!(#whole.pointee()), &mut out.code) } else { whole.clone() };

        // The subpatterns, each with the place that it matches.
        let mut parts = Vec::new();
        match pattern {
            Pat::Lit(_) | Pat::Path(_) | Pat::Ident(_) => {
                let constant = match pattern {
                    Pat::Lit(literal) => self.value(&Expr::Lit(literal.clone()))?,
                    _ => tracer!(span=> constant(&const { #pattern })),
                };
                self.add_test(tracer!(span=> matches_constant(#inner, #constant)), out);
            }
            Pat::Range(range) => self.range(range, &inner, out)?,
            Pat::Or(or) => self.alternatives(or, &whole, context, out)?,
            // Without fields, it may be a variant.
            Pat::Struct(structure) if structure.fields.is_empty() => {
                let host = hygienic("host");
                let test = tracer!(span=> matches_name(#inner, |#host| match #host { #pattern => true, _ => false }));
                self.add_test(test, out);
            }
            Pat::Struct(structure) => {
                parts.extend(structure.fields.iter().map(|field| (&*field.pat, member_of(&inner, &field.member))));
            }
            Pat::Tuple(tuple) if !tuple.elems.iter().any(is_rest) => {
                let holes = tuple.elems.iter().map(|_| quote!(_));
                out.code.extend(quote_spanned!(span=> let _: ::vulp::__private::Val<(#(#holes,)*)> = #inner;));
                for (index, part) in tuple.elems.iter().enumerate() {
                    parts.push((part, tracer!(part.span()=> field::<#index, _>(#inner))));
                }
            }
            Pat::Tuple(tuple) => parts = positional(&tuple.elems, |position| position.field(&inner, None, span)),
            Pat::TupleStruct(PatTupleStruct { path, elems, .. }) => {
                parts = positional(elems, |position| position.field(&inner, Some(path), span));
            }
            Pat::Slice(array) => {
                // Even `[]` and `[..]` must be refused on a slice, whose length they would test.
                out.code.extend(quote_spanned!(span=> let _ = || ::vulp::__private::array_item(#inner, 0, false);));
                let item = |Position { count, from_end }| tracer!(span=> array_item(#inner, #count, #from_end));
                parts = positional(&array.elems, item);
            }
            _ => return unsupported(pattern, "this pattern"),
        }

        for (part, place) in parts {
            let value = if may_borrow { quote!(#whole.binding(#place)) } else { place };
            self.destructure(part, value, context, out)?;
        }
        Ok(())
    }

    fn variable(
        &mut self,
        pattern: &PatIdent,
        mut value: TokenStream,
        context: Context,
        out: &mut Bindings,
    ) -> Result<()> {
        let span = pattern.span();
        let name = &pattern.ident;
        if let Some(keyword) = &pattern.by_ref {
            return unsupported(keyword, "`ref`; borrow what is matched, as in `let (a, b) = &mut pair`");
        }
        if let Some((_, inner)) = &pattern.subpat {
            if is_rest(inner) {
                return unsupported(pattern, "a name for the rest of an array; index it with a range");
            }
            value = self.save(value, &mut out.code);
            self.destructure(inner, value.clone(), context, out)?;
        }

        let is_mutable = pattern.mutability.is_some();
        if is_mutable && context.is_assigned {
            value = tracer!(span=> variable(#value));
        }
        // A mutable variable must be `Data`, which no reference is.
        let borrow = if is_mutable { Borrow::None } else { context.borrow };
        self.locals.push(Local { name: name.clone(), borrow });
        out.code.extend(quote_spanned!(span=> let #name: ::vulp::__private::Val<_> = #value;));
        Ok(())
    }

    fn range(&mut self, range: &PatRange, value: &TokenStream, out: &mut Bindings) -> Result<()> {
        let span = range.span();
        if let Some(start) = &range.start {
            let start = self.value(start)?;
            self.add_test(tracer!(span=> greater_or_equal(#value, #start)), out);
        }
        if let Some(end) = &range.end {
            let end = self.value(end)?;
            let test = match range.limits {
                RangeLimits::Closed(_) => tracer!(span=> less_or_equal(#value, #end)),
                RangeLimits::HalfOpen(_) => tracer!(span=> less(#value, #end)),
            };
            self.add_test(test, out);
        }
        Ok(())
    }

    /// An or-pattern. It must bind nothing: `match` has expanded those that do.
    fn alternatives(&mut self, or: &PatOr, value: &TokenStream, context: Context, out: &mut Bindings) -> Result<()> {
        let outer = self.locals.len();
        let mut tests = Vec::new();
        let mut ways = Vec::new();
        for case in &or.cases {
            let own = self.refutable(case, value.clone(), Context { is_refutable: true, ..context })?;
            out.code.extend(own.bindings);
            tests.push(own.test);
            ways.push(own.ways);
        }
        if self.locals.len() > outer {
            return unsupported(&or.cases, "variables in the alternatives of this pattern; use `match`");
        }

        out.tests.push(quote!((#(#tests)|*)));
        out.ways.push(quote!((#(#ways)+*)));
        Ok(())
    }
}

/// Where a subpattern is in a list that may have a `..`.
struct Position {
    /// How many others are before it, or with `from_end` after it.
    count: usize,
    from_end: bool,
}

impl Position {
    /// The place of this field in a tuple, or in the tuple struct at `path`.
    fn field(self, whole: &TokenStream, path: Option<&syn::Path>, span: Span) -> TokenStream {
        let count = self.count;
        if !self.from_end {
            return member_of(whole, &Member::Unnamed(Index { index: count as u32, span }));
        }
        let name = hygienic("field");
        let holes = (0..count).map(|_| quote!(_));
        tracer!(span=> member_from_end(#whole, #count, |#path(.., #name, #(#holes),*)| #name))
    }
}

/// Each of `patterns` but `..`, with the place that `place_at` makes of its position.
fn positional(
    patterns: &Punctuated<Pat, Token![,]>,
    place_at: impl Fn(Position) -> TokenStream,
) -> Vec<(&Pat, TokenStream)> {
    let mut parts = Vec::new();
    let mut from_end = false;
    for (index, pattern) in patterns.iter().enumerate() {
        if is_rest(pattern) && !from_end {
            from_end = true;
        } else {
            let count = if from_end { patterns.len() - 1 - index } else { index };
            parts.push((pattern, place_at(Position { count, from_end })));
        }
    }
    parts
}
