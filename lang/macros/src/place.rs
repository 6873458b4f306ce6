//! Places, references and assignment. A place is what Rust can assign to or borrow: `x`, `a[i]`, `s.field` or `*p`.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, ExprRange, ExprReference, Member, RangeLimits, Result, UnOp};

use crate::borrow::Borrow;
use crate::expression::strip_parens;
use crate::signature::unsupported;
use crate::translator::{Local, Translator, hygienic};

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
    let name = hygienic("whole");
    tracer!(member.span()=> member::<#key, _, _>(#whole, |#name| &raw const #name.#member))
}

/// `&place` or `&mut place`.
pub(crate) fn reference_to(span: Span, mut place: TokenStream, borrow: Borrow) -> TokenStream {
    if borrow == Borrow::Mutable {
        place = tracer!(span=> writable(#place));
    }
    tracer!(span=> reference(#place))
}

impl Translator {
    /// The variable that `path` names, if any. The twin has the original's `self` under another name.
    pub(crate) fn local(&self, path: &ExprPath) -> Option<Local> {
        if path.qself.is_some() {
            return None;
        }
        let name = path.path.get_ident()?;
        let name = if name == "self" { hygienic("self") } else { name.clone() };
        let borrow = self.locals.iter().rfind(|local| local.name == name)?.borrow;
        // The name is the one at the use, whose span tells variables apart that a macro has spelled alike.
        Some(Local { name, borrow })
    }

    pub(crate) fn is_constant(&self, expression: &Expr) -> bool {
        matches!(strip_parens(expression), Expr::Path(path) if self.local(path).is_none())
    }

    /// Like [`Self::may_borrow`], but no constant is taken for a reference.
    pub(crate) fn may_be_borrowed_operand(&self, operand: &Expr) -> bool {
        self.may_borrow(operand) && !self.is_constant(operand)
    }

    /// The value of `expression`, or of what it refers to.
    pub(crate) fn operand(&mut self, expression: &Expr) -> Result<TokenStream> {
        if !self.may_be_borrowed_operand(expression) {
            return self.value(expression);
        }
        let place = self.dereferenced(expression)?;
        Ok(tracer!(expression.span()=> read(#place)))
    }

    /// The place that `expression` refers to if it is a reference, or else the one that it names.
    pub(crate) fn dereferenced(&mut self, expression: &Expr) -> Result<TokenStream> {
        let place = self.place(expression)?;
        Ok(if self.may_borrow(expression) { quote_spanned!(expression.span()=> (#place).pointee()) } else { place })
    }

    pub(crate) fn reference(&mut self, reference: &ExprReference) -> Result<TokenStream> {
        let place = self.dereferenced(&reference.expr)?;
        Ok(reference_to(reference.expr.span(), place, Borrow::new(&reference.mutability)))
    }

    /// The place that `expression` names, without reading it. Any other expression gives its value.
    pub(crate) fn place(&mut self, expression: &Expr) -> Result<TokenStream> {
        match strip_parens(expression) {
            Expr::Path(path) => match self.local(path) {
                Some(Local { name, .. }) => Ok(quote!(#name)),
                None => self.value(expression),
            },
            Expr::Index(index) => {
                let span = expression.span();
                let sequence = self.dereferenced(&index.expr)?;
                match strip_parens(&index.index) {
                    Expr::Range(range) => self.subslice(&sequence, range, span),
                    position => self.value(position).map(|position| tracer!(span=> index(#sequence, #position))),
                }
            }
            Expr::Field(field) => Ok(member_of(&self.dereferenced(&field.base)?, &field.member)),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                if !self.may_borrow(&unary.expr) {
                    return unsupported(expression, "`*` on anything but a reference");
                }
                self.dereferenced(&unary.expr)
            }
            _ => self.value(expression),
        }
    }

    fn subslice(&mut self, sequence: &TokenStream, range: &ExprRange, span: Span) -> Result<TokenStream> {
        let mut bound = |bound: &Option<Box<Expr>>| match bound {
            Some(bound) => self.value(bound).map(|bound| quote!(::core::option::Option::Some(#bound))),
            None => Ok(quote!(::core::option::Option::None)),
        };
        let start = bound(&range.start)?;
        let end = bound(&range.end)?;
        let is_inclusive = matches!(range.limits, RangeLimits::Closed(_));
        Ok(tracer!(span=> subslice(#sequence, #start, #end, #is_inclusive)))
    }

    /// Statements that store `value` in a place, or its parts in a tuple or array of places.
    pub(crate) fn assign(&mut self, target: &Expr, value: TokenStream) -> Result<TokenStream> {
        let mut code = TokenStream::new();
        match strip_parens(target) {
            Expr::Infer(_) => {}
            Expr::Tuple(tuple) => {
                for (index, part) in tuple.elems.iter().enumerate() {
                    code.extend(self.assign(part, tracer!(part.span()=> field::<#index, _>(#value)))?);
                }
            }
            Expr::Array(array) => {
                for (index, part) in array.elems.iter().enumerate() {
                    code.extend(self.assign(part, tracer!(part.span()=> array_item(#value, #index, false)))?);
                }
            }
            Expr::Struct(_) | Expr::Call(_) => return unsupported(target, "assigning to a struct pattern; use `let`"),
            _ => {
                let place = self.place(target)?;
                let write = tracer!(target.span()=> write(#place, #value));
                // With the user's span, the `;` would set off `unused_results`.
                code = quote!(#write;);
            }
        }
        Ok(code)
    }
}
