//! Unary, binary and assigning operators.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprUnary, Ident, Result, UnOp};

use crate::expression::{bare, comparison};
use crate::signature::unsupported;
use crate::twin::{Twin, tracer};

const BINARY: [&str; 10] = ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// Whether it is the name of a trait of `std::ops` that has a twin.
pub(crate) fn is_operator(name: &str) -> bool {
    matches!(name, "Neg" | "Not") || BINARY.contains(&name.strip_suffix("Assign").unwrap_or(name))
}

fn trait_of(operator: &BinOp) -> Option<&'static str> {
    Some(match operator {
        BinOp::Add(_) => "Add",
        BinOp::Sub(_) => "Sub",
        BinOp::Mul(_) => "Mul",
        BinOp::Div(_) => "Div",
        BinOp::Rem(_) => "Rem",
        BinOp::BitAnd(_) => "BitAnd",
        BinOp::BitOr(_) => "BitOr",
        BinOp::BitXor(_) => "BitXor",
        BinOp::Shl(_) => "Shl",
        BinOp::Shr(_) => "Shr",
        BinOp::AddAssign(_) => "AddAssign",
        BinOp::SubAssign(_) => "SubAssign",
        BinOp::MulAssign(_) => "MulAssign",
        BinOp::DivAssign(_) => "DivAssign",
        BinOp::RemAssign(_) => "RemAssign",
        BinOp::BitAndAssign(_) => "BitAndAssign",
        BinOp::BitOrAssign(_) => "BitOrAssign",
        BinOp::BitXorAssign(_) => "BitXorAssign",
        BinOp::ShlAssign(_) => "ShlAssign",
        BinOp::ShrAssign(_) => "ShrAssign",
        _ => return None,
    })
}

/// A call to the twin of the trait `name`.
fn apply(span: Span, name: &str, operands: &[&TokenStream]) -> TokenStream {
    let method = Ident::new(&name.to_lowercase().replace("assign", "_assign"), span);
    let name = Ident::new(name, span);
    quote_spanned!(span=> ::vulp::__private::ops::#name::#method(#(#operands),*))
}

/// Whether `expression` is sure to write nothing and to leave nothing.
pub(crate) fn is_plain(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Field(field) => is_plain(&field.base),
        Expr::Index(index) => is_plain(&index.expr) && is_plain(&index.index),
        Expr::Unary(unary) => is_plain(&unary.expr),
        Expr::Cast(cast) => is_plain(&cast.expr),
        Expr::Binary(binary) => {
            !trait_of(&binary.op).is_some_and(|name| name.ends_with("Assign"))
                && is_plain(&binary.left)
                && is_plain(&binary.right)
        }
        _ => false,
    }
}

/// Whether finding this place evaluates nothing.
fn is_fixed(place: &Expr) -> bool {
    match bare(place) {
        Expr::Path(_) => true,
        Expr::Field(field) => is_fixed(&field.base),
        Expr::Unary(unary) => is_fixed(&unary.expr),
        _ => false,
    }
}

impl Twin {
    pub(crate) fn unary(&mut self, unary: &ExprUnary) -> Result<TokenStream> {
        let name = if matches!(unary.op, UnOp::Neg(_)) { "Neg" } else { "Not" };
        self.arithmetic(unary.span(), name, &[&unary.expr])
    }

    fn may_be_borrowed_operand(&self, operand: &Expr) -> bool {
        self.may_borrow(operand) && !self.is_constant(operand)
    }

    /// The operator of the trait `name`. Only those of scalars are sure to mean the same on references as on values.
    fn arithmetic(&mut self, span: Span, name: &str, operands: &[&Expr]) -> Result<TokenStream> {
        if !operands.iter().any(|operand| self.may_be_borrowed_operand(operand)) {
            let values = operands.iter().map(|operand| self.value(operand)).collect::<Result<Vec<_>>>()?;
            return Ok(apply(span, name, &values.iter().collect::<Vec<_>>()));
        }
        let values: Vec<_> = operands.iter().map(|_| self.temporary("operand").into_token_stream()).collect();
        let mut code = TokenStream::new();
        let mut proofs = TokenStream::new();
        for ((operand, value), other) in operands.iter().zip(&values).zip(values.iter().rev()) {
            let traced = if self.may_be_borrowed_operand(operand) {
                let reference = self.temporary("reference");
                let place = self.place(operand)?;
                code.extend(quote!(let #reference = #place;));
                proofs.extend(quote_spanned!(span=> #reference.beside(#other);));
                tracer(operand.span(), "read", &[&quote_spanned!(span=> #reference.pointee())])
            } else {
                self.value(operand)?
            };
            code.extend(quote!(let #value = #traced;));
        }
        let result = apply(span, name, &values.iter().collect::<Vec<_>>());
        Ok(quote!({ #code if false { #proofs } #result }))
    }

    pub(crate) fn binary(&mut self, binary: &ExprBinary) -> Result<TokenStream> {
        let operator = &binary.op;
        let span = binary.op.span();
        match trait_of(operator) {
            Some(name) if name.ends_with("Assign") => return self.update(binary, name),
            Some(name) => return self.arithmetic(span, name, &[&binary.left, &binary.right]),
            None => {}
        }
        let left = self.operand(&binary.left)?;
        let right = self.operand(&binary.right)?;
        let constant = |value: bool| [quote!(||), tracer(span, "literal", &[&quote!(#value)])].into_iter().collect();
        Ok(match (operator, comparison(operator)) {
            (BinOp::And(_), _) => tracer(span, "branch", &[&left, &quote!(|| #right), &constant(false)]),
            (BinOp::Or(_), _) => tracer(span, "branch", &[&left, &constant(true), &quote!(|| #right)]),
            (_, Some(comparison)) => tracer(span, comparison, &[&left, &right]),
            _ => return unsupported(operator, "this operator"),
        })
    }

    /// `left += right`, and the like. Which side Rust evaluates first depends on their types.
    fn update(&mut self, ExprBinary { left, op, right, .. }: &ExprBinary, name: &str) -> Result<TokenStream> {
        let span = op.span();
        let place = self.place(left)?;
        let place_name = self.temporary("place");
        let value_name = self.temporary("value");
        let value = self.value(right)?;
        let mut sides = if is_fixed(left) || (is_plain(left) && is_plain(right)) {
            quote!(let #value_name = #value; let #place_name = #place;)
        } else {
            let sides = quote_spanned!(span=> ::vulp::__private::ops::Sides(|| #place, || #value).evaluate());
            quote!(let (#place_name, #value_name) = #sides;)
        };
        let mut value = quote!(#value_name);
        if self.may_be_borrowed_operand(right) {
            sides.extend(quote_spanned!(span=> if false { #value_name.beside(#place_name); }));
            value = tracer(span, "read", &[&quote!(#value_name.pointee())]);
        }
        let place = tracer(span, "refer", &[&quote!(#place_name)]);
        let update = apply(span, name, &[&place, &value]);
        Ok(quote!({ #sides #update }))
    }
}
