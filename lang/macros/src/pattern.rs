//! Patterns. Each becomes a test of whether a value matches it, and statements that declare its variables if it does.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Index, Member, Pat, PatIdent, PatRange, PatTupleStruct, Path, RangeLimits, Result, Token, Type};

use crate::borrow::{Borrow, collapsed};
use crate::place::{member_key, member_of, root};
use crate::signature::{twin_type, unsupported};
use crate::translator::{Local, Translated, Translator, hygienic, is_capitalised, literal};

/// What a pattern is used for, and on what.
#[derive(Clone, Copy)]
pub(crate) struct Subject {
    /// Whether the value may not match. Only then is a capitalised name taken for a constant.
    is_refutable: bool,
    /// False in a `let` without a value.
    is_assigned: bool,
    /// Whether it is a place that has not been read.
    is_place: bool,
    borrow: Borrow,
}

impl Subject {
    fn value(borrow: Borrow) -> Self {
        Self { is_refutable: false, is_assigned: true, is_place: false, borrow }
    }

    pub(crate) fn refutable(self) -> Self {
        Self { is_refutable: true, ..self }
    }

    /// For a field or an element of it.
    fn part(self) -> Self {
        Self { borrow: Borrow::Possible, ..self }
    }

    /// For what it refers to.
    fn pointee(self) -> Self {
        Self { is_place: true, ..self.part() }
    }
}

/// A pattern that looks into its value, taken apart.
struct Opened<'a> {
    /// Statements that declare what the others use.
    setup: TokenStream,
    /// What must hold before the parts are looked at.
    test: Option<TokenStream>,
    /// The subpatterns, each with what it matches.
    parts: Vec<(&'a Pat, TokenStream)>,
}

/// Whether a name in a refutable pattern is a constant or a variant. If this is wrong, the twin does not compile.
pub(crate) fn is_constant(pattern: &PatIdent) -> bool {
    is_capitalised(&pattern.ident) && pattern.mutability.is_none() && pattern.subpat.is_none()
}

/// Whether it is `..`, with or without a name.
pub(crate) fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(name) => name.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

pub(crate) fn children(pattern: &mut Pat) -> Vec<&mut Pat> {
    match pattern {
        Pat::Ident(name) => name.subpat.iter_mut().map(|(_, inner)| &mut **inner).collect(),
        Pat::Paren(inner) => vec![&mut inner.pat],
        Pat::Reference(inner) => vec![&mut inner.pat],
        Pat::Type(inner) => vec![&mut inner.pat],
        Pat::Guard(inner) => vec![&mut inner.pat],
        Pat::Or(or) => or.cases.iter_mut().collect(),
        Pat::Tuple(tuple) => tuple.elems.iter_mut().collect(),
        Pat::TupleStruct(tuple) => tuple.elems.iter_mut().collect(),
        Pat::Slice(array) => array.elems.iter_mut().collect(),
        Pat::Struct(structure) => structure.fields.iter_mut().map(|field| &mut *field.pat).collect(),
        _ => Vec::new(),
    }
}

/// Whether `pattern` has a variable that passes `test`.
fn has_variable(pattern: &mut Pat, test: fn(&PatIdent) -> bool) -> bool {
    matches!(pattern, Pat::Ident(name) if test(name))
        || children(pattern).into_iter().any(|own| has_variable(own, test))
}

/// The tracer's `Variant` for the struct or variant at `path`, of the type of `whole`.
pub(crate) fn variant_of(whole: &TokenStream, path: &Path) -> TokenStream {
    let host = hygienic("host");
    quote_spanned!(path.span()=> #whole.variant(|#host| match #host { #path { .. } => true, _ => false }))
}

/// A closure that is never called, and gives the type of the variable `__field` in `pattern`.
fn field_type(span: Span, pattern: &TokenStream) -> TokenStream {
    let [host, field] = ["host", "field"].map(hygienic);
    quote_spanned!(span=> |#host| { loop {}; match #host { #pattern => #field, _ => loop {} } })
}

impl Translator {
    /// The code for what `patterns` are matched against. That is a place if one has a `ref`, and else a value.
    pub(crate) fn scrutinee(&mut self, expression: &Expr, patterns: &[&Pat]) -> Result<(Translated, Subject)> {
        let any_variable = |test| patterns.iter().any(|&pattern| has_variable(&mut pattern.clone(), test));
        let subject = Subject::value(self.borrow(expression));
        if !any_variable(|name| name.by_ref.is_some()) {
            let mut value = self.expression(expression)?;
            // A pattern would give a variable that has an error its type again, and with that more errors.
            if patterns.iter().any(|pattern| !matches!(pattern, Pat::Ident(_) | Pat::Type(_)))
                && let Some(Local { name, .. }) = root(expression).and_then(|name| self.variable_named(name))
            {
                let code = value.code;
                value.code = quote!(#name.leads_to(#code));
            }
            return Ok((value, subject));
        }
        let is_written = any_variable(|name| name.by_ref.is_some() && name.mutability.is_some());
        let place = if is_written { self.mutable_place(expression)? } else { self.place(expression)? };
        Ok((place.into(), Subject { is_place: true, ..subject }))
    }

    /// Statements that declare the variables of an irrefutable `pattern`, and give them the parts of `value`.
    pub(crate) fn bind(&mut self, pattern: &Pat, value: TokenStream, borrow: Borrow) -> Result<TokenStream> {
        self.bind_in(pattern, value, Subject::value(borrow))
    }

    /// `let pattern;`.
    pub(crate) fn declare_unassigned(&mut self, pattern: &Pat) -> Result<TokenStream> {
        let subject = Subject { is_assigned: false, ..Subject::value(Borrow::Possible) };
        self.bind_in(pattern, tracer!(pattern.span()=> unassigned()), subject)
    }

    /// Statements that declare the variables of `pattern`, which `value` is known to match.
    pub(crate) fn bind_in(&mut self, pattern: &Pat, value: TokenStream, subject: Subject) -> Result<TokenStream> {
        let is_variable: fn(&PatIdent) -> bool =
            if subject.is_refutable { |name| !is_constant(name) } else { |_| true };
        match pattern {
            _ if subject.is_refutable && !has_variable(&mut pattern.clone(), is_variable) => Ok(TokenStream::new()),
            Pat::Ident(name) => self.variable(name, value, subject),
            Pat::Wild(_) | Pat::Rest(_) => Ok(quote!(let _ = #value;)),
            Pat::Paren(inner) => self.bind_in(&inner.pat, value, subject),
            Pat::Type(typed) => {
                let name = self.temporary("typed");
                let ty = twin_type(&typed.ty)?;
                let borrow = if matches!(*typed.ty, Type::Infer(_)) { subject.borrow } else { Borrow::of(&typed.ty) };
                let inner = self.bind_in(&typed.pat, quote!(#name), Subject { borrow, ..subject })?;
                Ok(quote!(let #name: #ty = #value; #inner))
            }
            Pat::Reference(reference) => {
                self.bind_in(&reference.pat, tracer!(pattern.span()=> deref(#value)), subject.pointee())
            }
            Pat::Or(or) if has_variable(&mut pattern.clone(), is_variable) => {
                unsupported(&or.cases, "variables in the alternatives of this pattern; use `match`")
            }
            Pat::Or(_) => Ok(quote!(let _ = #value;)),
            _ => {
                let Opened { mut setup, parts, .. } = self.open(pattern, value, subject)?;
                for (part, value) in parts {
                    setup.extend(self.bind_in(part, value, subject.part())?);
                }
                Ok(setup)
            }
        }
    }

    fn variable(&mut self, pattern: &PatIdent, mut value: TokenStream, subject: Subject) -> Result<TokenStream> {
        let span = pattern.span();
        let name = &pattern.ident;
        let mut code = TokenStream::new();
        if let Some((_, inner)) = &pattern.subpat {
            value = self.save(value, &mut code);
            code.extend(self.bind_in(inner, value.clone(), subject)?);
        }

        let is_mutable = pattern.mutability.is_some() && pattern.by_ref.is_none();
        let mut borrow = subject.borrow;
        if pattern.by_ref.is_some() {
            borrow = Borrow::Certain;
            value = if pattern.mutability.is_some() {
                tracer!(span=> refer_mut(#value))
            } else {
                tracer!(span=> refer(#value))
            };
        } else if subject.is_place {
            value = tracer!(span=> read(#value));
        }
        if is_mutable && subject.is_assigned {
            value = tracer!(span=> variable(#value));
        }
        self.locals.push(Local { name: name.clone(), borrow, is_mutable });
        code.extend(quote_spanned!(span=> let #name: ::vulp::__private::Val<_> = #value;));
        Ok(code)
    }

    /// Whether `value` matches `pattern`.
    pub(crate) fn test(&mut self, pattern: &Pat, value: &TokenStream, subject: Subject) -> Result<TokenStream> {
        let test = self.measure(pattern, value.clone(), subject, false)?;
        Ok(test.unwrap_or_else(|| literal(pattern.span(), true)))
    }

    /// In how many ways it does, which is more than one only if alternatives overlap.
    pub(crate) fn ways(&mut self, pattern: &Pat, value: &TokenStream, subject: Subject) -> Result<TokenStream> {
        let ways = self.measure(pattern, value.clone(), subject, true)?;
        Ok(ways.unwrap_or_else(|| literal(pattern.span(), 1_u32)))
    }

    /// The test, or if it `counts` the ways. `None` if any value matches, and in one way.
    fn measure(
        &mut self,
        pattern: &Pat,
        value: TokenStream,
        subject: Subject,
        counts: bool,
    ) -> Result<Option<TokenStream>> {
        let span = pattern.span();
        match pattern {
            Pat::Ident(name) if !is_constant(name) => match &name.subpat {
                Some((_, inner)) => self.measure(inner, value, subject, counts),
                None => Ok(None),
            },
            Pat::Wild(_) | Pat::Rest(_) => Ok(None),
            Pat::Paren(inner) => self.measure(&inner.pat, value, subject, counts),
            Pat::Type(inner) => self.measure(&inner.pat, value, subject, counts),
            Pat::Reference(inner) => self.measure(&inner.pat, tracer!(span=> deref(#value)), subject.pointee(), counts),
            Pat::Or(or) => {
                let mut setup = TokenStream::new();
                let value = self.save(value, &mut setup);
                let measure = if counts { Self::ways } else { Self::test };
                let cases =
                    or.cases.iter().map(|case| measure(self, case, &value, subject)).collect::<Result<Vec<_>>>()?;
                Ok(Some(if counts { quote!({ #setup (#((#cases))+*) }) } else { quote!({ #setup (#((#cases))|*) }) }))
            }
            _ => {
                let Opened { setup, test, parts } = self.open(pattern, value, subject)?;
                let mut inner = Vec::new();
                for (part, value) in parts {
                    inner.extend(self.measure(part, value, subject.part(), counts)?);
                }
                let join = if counts { quote!(*) } else { quote!(&) };
                let all = inner.iter().map(|test| quote!((#test))).reduce(|left, right| quote!(#left #join #right));
                let code = match test {
                    None if inner.is_empty() => return Ok(None),
                    None => quote!(#all),
                    Some(test) if !inner.is_empty() => tracer!(span=> gated(#test, || #all)),
                    Some(test) if counts => quote_spanned!(span=> (#test).cast_to::<::core::primitive::u32>()),
                    Some(test) => test,
                };
                Ok(Some(quote!({ #setup #code })))
            }
        }
    }

    /// Takes apart a pattern that looks into its value. It looks through references, and then binds references.
    fn open<'a>(&mut self, pattern: &'a Pat, value: TokenStream, subject: Subject) -> Result<Opened<'a>> {
        let span = pattern.span();
        let may_borrow = subject.borrow.is_possible();
        let mut setup = TokenStream::new();
        let whole = self.save(if may_borrow { collapsed(span, &value) } else { value }, &mut setup);
        let inner =
            if may_borrow { self.save(quote_spanned!(span=> #whole.pointee()), &mut setup) } else { whole.clone() };
        let field = hygienic("field");

        let mut test = None;
        let mut parts = Vec::new();
        match pattern {
            Pat::Lit(literal) => {
                let constant = self.value(&Expr::Lit(literal.clone()))?;
                test = Some(tracer!(span=> matches_constant(#inner, #constant)));
            }
            Pat::Path(_) | Pat::Ident(_) => {
                test = Some(quote_spanned!(span=> #inner.matches_path(&const { #pattern })))
            }
            Pat::Range(range) => test = Some(self.range(range, &inner)?),
            Pat::Struct(structure) => {
                let path = &structure.path;
                let variant = self.save(variant_of(&inner, path), &mut setup);
                test = Some(quote_spanned!(span=> #variant.is(#inner)));
                for own in &structure.fields {
                    parts.push((&*own.pat, variant_field(&variant, &inner, path, &own.member)));
                }
            }
            Pat::TupleStruct(PatTupleStruct { path, elems, .. }) => {
                let variant = self.save(variant_of(&inner, path), &mut setup);
                test = Some(quote_spanned!(span=> #variant.is(#inner)));
                parts = positional(elems, |Position { count, from_end }| {
                    if !from_end {
                        return variant_field(
                            &variant,
                            &inner,
                            path,
                            &Member::Unnamed(Index { index: count as u32, span }),
                        );
                    }
                    let holes = (0..count).map(|_| quote!(_));
                    let ty = field_type(span, &quote!(#path(.., #field, #(#holes),*)));
                    quote_spanned!(span=> #variant.field_from_end(#inner, #count, #ty))
                });
            }
            Pat::Tuple(tuple) if !tuple.elems.iter().any(is_rest) => {
                let holes = tuple.elems.iter().map(|_| quote!(_));
                setup.extend(quote_spanned!(span=> let _: ::vulp::__private::Val<(#(#holes,)*)> = #inner;));
                for (index, part) in tuple.elems.iter().enumerate() {
                    parts.push((part, tracer!(part.span()=> field::<#index, _>(#inner))));
                }
            }
            Pat::Tuple(tuple) => {
                parts = positional(&tuple.elems, |Position { count, from_end }| {
                    if !from_end {
                        return member_of(&inner, &Member::Unnamed(Index { index: count as u32, span }));
                    }
                    let holes = (0..count).map(|_| quote!(_));
                    let ty = field_type(span, &quote!((.., #field, #(#holes),*)));
                    tracer!(span=> Variant::at(0).field_from_end(#inner, #count, #ty))
                });
            }
            Pat::Slice(list) => {
                let rest = list.elems.iter().position(is_rest);
                let has_rest = rest.is_some();
                let count = list.elems.len() - usize::from(has_rest);
                if !has_rest {
                    setup.extend(tracer!(span=> infer_length::<#count, _>(#inner);));
                }
                test = Some(tracer!(span=> Listed::has_length(#inner, #count, #has_rest)));
                let item = |Position { count, from_end }| tracer!(span=> Listed::item(#inner, #count, #from_end));
                parts = positional(&list.elems, item);
                if let Some(before) = rest.filter(|&index| matches!(list.elems[index], Pat::Ident(_))) {
                    let after = count - before;
                    parts.push((&list.elems[before], tracer!(span=> HasRest::rest(#inner, #before, #after))));
                }
            }
            _ => return unsupported(pattern, "this pattern"),
        }

        if may_borrow {
            for (_, place) in &mut parts {
                *place = quote_spanned!(span=> #whole.binding(#place));
            }
        }
        Ok(Opened { setup, test, parts })
    }

    /// Whether `value` is in `range`.
    fn range(&mut self, range: &PatRange, value: &TokenStream) -> Result<TokenStream> {
        let span = range.span();
        let mut tests = Vec::new();
        if let Some(start) = &range.start {
            let start = self.value(start)?;
            tests.push(tracer!(span=> greater_or_equal(#value, #start)));
        }
        if let Some(end) = &range.end {
            let end = self.value(end)?;
            tests.push(match range.limits {
                RangeLimits::Closed(_) => tracer!(span=> less_or_equal(#value, #end)),
                RangeLimits::HalfOpen(_) => tracer!(span=> less(#value, #end)),
            });
        }
        Ok(quote!((#(#tests)&*)))
    }
}

/// The place of `member` in `whole`, if that is the `variant` at `path`.
fn variant_field(variant: &TokenStream, whole: &TokenStream, path: &Path, member: &Member) -> TokenStream {
    let span = member.span();
    let key = member_key(member);
    let field = hygienic("field");
    let ty = field_type(span, &quote!(#path { #member: #field, .. }));
    quote_spanned!(span=> #variant.field(#whole, #key, #ty))
}

/// Where a subpattern is in a list that may have a `..`.
struct Position {
    /// How many others are before it, or with `from_end` after it.
    count: usize,
    from_end: bool,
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
