//! `as`, and the literals that take their type from it.
//!
//! In `5_000_000_000 as u64`, rustc makes the literal a `u64` and not an `i32`. It passes that hint on through blocks
//! and unary operators, so the twin must do the same.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprCast, Lit, Result, Stmt, Type, UnOp};

use crate::expression::is_literal;
use crate::signature::{strip_parens, unsupported};
use crate::translator::{Translator, literal};

fn tail(block: &mut Block) -> Option<&mut Expr> {
    if let Some(Stmt::Expr(value, None)) = block.stmts.last_mut() { Some(value) } else { None }
}

/// The part of `expression` that rustc passes a cast's hint on to. No arm of an `if` or a `match` gets it.
fn hinted_part(expression: &mut Expr) -> Option<&mut Expr> {
    match expression {
        Expr::Paren(inner) => Some(&mut inner.expr),
        Expr::Group(inner) => Some(&mut inner.expr),
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => Some(&mut unary.expr),
        Expr::Block(inner) => tail(&mut inner.block),
        Expr::Const(inner) => tail(&mut inner.block),
        _ => None,
    }
}

/// If the hint reaches a literal without a suffix, the type that stands for its kind: `u8` or `f32`.
fn unsuffixed_literal_kind(expression: &mut Expr) -> Option<TokenStream> {
    let Expr::Lit(literal) = expression else { return unsuffixed_literal_kind(hinted_part(expression)?) };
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
    constant_part(hinted_part(expression)?)
}

/// Refuses the primitive types that are no scalars of a kernel's. rustc would do so at each cast.
fn refuse_wide(ty: &Type) -> Result<()> {
    match ty.to_token_stream().to_string().as_str() {
        "u128" | "i128" => unsupported(ty, "integers of over 64 bits; keep the two halves in a `u64` each"),
        "char" => unsupported(ty, "characters; use a number"),
        _ => Ok(()),
    }
}

impl Translator {
    pub(crate) fn cast(&mut self, cast: &ExprCast) -> Result<TokenStream> {
        if is_literal(&cast.expr) {
            return Ok(literal(cast.span(), cast));
        }
        let ty = &cast.ty;
        refuse_wide(ty)?;
        let mut operand = (*cast.expr).clone();
        let kind =
            if matches!(strip_parens(ty), Type::Infer(_)) { None } else { unsuffixed_literal_kind(&mut operand) };
        let (Some(kind), Some(constant)) = (kind, constant_part(&mut operand)) else {
            let value = self.value(&cast.expr)?;
            return Ok(quote_spanned!(ty.span()=> (#value).cast_to::<#ty>()));
        };

        // The type is named outside the operand, whose blocks may give its name another meaning.
        let target = self.temporary("target");
        *constant = Expr::Verbatim(tracer!(constant.span()=> literal_for_cast::<#kind, _, _>(#target, #constant)));
        let value = self.value(&operand)?;
        Ok(quote_spanned!(ty.span()=> {
            let #target = ::core::marker::PhantomData::<#ty>;
            (#value).cast_to::<#ty>()
        }))
    }
}
