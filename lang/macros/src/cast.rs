//! `as`, and the literals that take their type from it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprCast, Lit, Result, Stmt, Type, UnOp};

use crate::expression::is_literal;
use crate::signature::bare;
use crate::twin::{Twin, tracer};

fn tail(block: &mut Block) -> Option<&mut Expr> {
    if let Some(Stmt::Expr(value, None)) = block.stmts.last_mut() { Some(value) } else { None }
}

/// The part of `expression` that rustc tells about a cast of the whole. It tells no arm of an `if` or a `match`.
fn told_of_cast(expression: &mut Expr) -> Option<&mut Expr> {
    match expression {
        Expr::Paren(inner) => Some(&mut inner.expr),
        Expr::Group(inner) => Some(&mut inner.expr),
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => Some(&mut unary.expr),
        Expr::Block(inner) => tail(&mut inner.block),
        Expr::Const(inner) => tail(&mut inner.block),
        _ => None,
    }
}

/// If a cast of `expression` reaches a literal without a suffix, a type of that literal's kind.
fn open_literal_kind(expression: &mut Expr) -> Option<TokenStream> {
    let Expr::Lit(literal) = expression else { return open_literal_kind(told_of_cast(expression)?) };
    match &literal.lit {
        Lit::Int(integer) if integer.suffix().is_empty() => Some(quote!(::core::primitive::u8)),
        Lit::Float(float) if float.suffix().is_empty() => Some(quote!(::core::primitive::f32)),
        _ => None,
    }
}

/// The part around that literal which the host evaluates as a whole.
fn constant_part(expression: &mut Expr) -> Option<&mut Expr> {
    if is_literal(expression) || matches!(expression, Expr::Const(_)) {
        return Some(expression);
    }
    constant_part(told_of_cast(expression)?)
}

impl Twin {
    pub(crate) fn cast(&mut self, cast: &ExprCast) -> Result<TokenStream> {
        if is_literal(&cast.expr) {
            return Ok(tracer(cast.span(), "literal", &[&quote!(#cast)]));
        }
        let ty = &cast.ty;
        let mut operand = (*cast.expr).clone();
        let kind = open_literal_kind(&mut operand).filter(|_| !matches!(bare(ty), Type::Infer(_)));
        let (Some(kind), Some(constant)) = (kind, constant_part(&mut operand)) else {
            let value = self.value(&cast.expr)?;
            return Ok(quote_spanned!(ty.span()=> (#value).cast_to::<#ty>()));
        };

        // The type is named outside the operand, whose blocks may give its name another meaning.
        let target = self.temporary("target");
        let literal =
            quote_spanned!(constant.span()=> ::vulp::__private::literal_for_cast::<#kind, _, _>(#target, #constant));
        *constant = Expr::Verbatim(literal);
        let value = self.value(&operand)?;
        Ok(quote_spanned!(ty.span()=> {
            let #target = ::core::marker::PhantomData::<#ty>;
            (#value).cast_to::<#ty>()
        }))
    }
}
