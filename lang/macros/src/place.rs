//! Places, references and assignment.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, ExprRange, Ident, Member, RangeLimits, Result, UnOp};

use crate::expression::bare;
use crate::signature::unsupported;
use crate::twin::{Twin, hidden, tracer};

/// Stands for a field in the tracer's `Member`: its number, or the FNV-1a hash of its name.
pub(crate) fn member_key(member: &Member) -> Literal {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    Literal::u64_unsuffixed(match member {
        Member::Named(name) => name.unraw().to_string().bytes().fold(0xcbf2_9ce4_8422_2325, mix),
        Member::Unnamed(number) => number.index.into(),
    })
}

/// The place of a struct's or tuple's field.
pub(crate) fn member_of(whole: &TokenStream, member: &Member) -> TokenStream {
    let key = member_key(member);
    let name = hidden("whole");
    quote_spanned!(member.span()=> ::vulp::__private::member::<#key, _, _>(#whole, |#name| &raw const #name.#member))
}

/// The place of a field, in what must be a tuple.
pub(crate) fn field_of(whole: &TokenStream, place: usize, span: Span) -> TokenStream {
    quote_spanned!(span=> ::vulp::__private::field::<#place, _>(#whole))
}

/// `&place` or `&mut place`.
pub(crate) fn reference_to(span: Span, place: TokenStream, is_mutable: bool) -> TokenStream {
    tracer(span, "reference", &[&if is_mutable { tracer(span, "writable", &[&place]) } else { place }])
}

impl Twin {
    /// The twin's name for a variable. A twin's own `self` is not the receiver.
    pub(crate) fn local_name(&self, path: &ExprPath) -> Option<Ident> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        Some(if name == "self" { hidden("self") } else { name.clone() }).filter(|name| self.locals.contains(name))
    }

    pub(crate) fn is_constant(&self, expression: &Expr) -> bool {
        matches!(bare(expression), Expr::Path(path) if self.local_name(path).is_none())
    }

    /// The value of `expression`, or of what it refers to.
    pub(crate) fn operand(&mut self, expression: &Expr) -> Result<TokenStream> {
        if self.is_constant(expression) || !self.may_borrow(expression) {
            return self.value(expression);
        }
        Ok(tracer(expression.span(), "read", &[&self.dereferenced(expression)?]))
    }

    /// The place that `expression` names, or else the one that it refers to.
    pub(crate) fn dereferenced(&mut self, expression: &Expr) -> Result<TokenStream> {
        let place = self.place(expression)?;
        Ok(if self.may_borrow(expression) { quote_spanned!(expression.span()=> (#place).pointee()) } else { place })
    }

    pub(crate) fn reference(&mut self, expression: &Expr, is_mutable: bool) -> Result<TokenStream> {
        Ok(reference_to(expression.span(), self.dereferenced(expression)?, is_mutable))
    }

    /// The place that `expression` names, without reading it.
    pub(crate) fn place(&mut self, expression: &Expr) -> Result<TokenStream> {
        let span = expression.span();
        Ok(match bare(expression) {
            Expr::Path(path) => match self.local_name(path) {
                Some(name) => quote!(#name),
                None => self.value(expression)?,
            },
            Expr::Index(index) => match (self.dereferenced(&index.expr)?, bare(&index.index)) {
                (sequence, Expr::Range(range)) => self.subslice(&sequence, range, span)?,
                (sequence, position) => tracer(span, "index", &[&sequence, &self.value(position)?]),
            },
            Expr::Field(field) => member_of(&self.dereferenced(&field.base)?, &field.member),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                if !self.may_borrow(&unary.expr) {
                    return unsupported(expression, "`*` on anything but a reference");
                }
                self.dereferenced(&unary.expr)?
            }
            _ => self.value(expression)?,
        })
    }

    fn subslice(&mut self, sequence: &TokenStream, range: &ExprRange, span: Span) -> Result<TokenStream> {
        let mut bound = |bound: Option<&Expr>| match bound {
            Some(bound) => self.value(bound).map(|bound| quote!(::core::option::Option::Some(#bound))),
            None => Ok(quote!(::core::option::Option::None)),
        };
        let start = bound(range.start.as_deref())?;
        let end = bound(range.end.as_deref())?;
        let is_inclusive = matches!(range.limits, RangeLimits::Closed(_));
        Ok(tracer(span, "subslice", &[sequence, &start, &end, &quote!(#is_inclusive)]))
    }

    /// Statements that store `value` in a place, or its parts in a tuple or array of places.
    pub(crate) fn assign(&mut self, target: &Expr, value: TokenStream) -> Result<TokenStream> {
        let (parts, is_tuple) = match bare(target) {
            Expr::Infer(_) => return Ok(TokenStream::new()),
            Expr::Tuple(tuple) => (&tuple.elems, true),
            Expr::Array(array) => (&array.elems, false),
            Expr::Struct(_) | Expr::Call(_) => return unsupported(target, "assigning to a struct pattern; use `let`"),
            _ => {
                let write = tracer(target.span(), "write", &[&self.place(target)?, &value]);
                return Ok(quote!(#write;));
            }
        };
        let part = |(place, part): (usize, &Expr)| {
            let span = part.span();
            let item = tracer(span, "array_item", &[&value, &quote!(#place), &quote!(false)]);
            self.assign(part, if is_tuple { field_of(&value, place, span) } else { item })
        };
        parts.iter().enumerate().map(part).collect()
    }
}
