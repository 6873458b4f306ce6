//! Unary, binary and assigning operators.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprUnary, Ident, Result, UnOp};

use crate::expression::strip_parens;
use crate::signature::unsupported;
use crate::translator::{Translator, literal};

/// syn names each of these operators after its trait of `std::ops`.
macro_rules! binary_operators {
    ($($name:ident)*) => {
        /// Whether it is the name of a trait of `std::ops` that has a twin.
        pub(crate) fn is_operator(name: &str) -> bool {
            matches!(name, "Neg" | "Not" $(| stringify!($name))*)
        }

        /// The trait that an operator calls, unless that is a comparison, `&&` or `||`.
        fn trait_of(operator: &BinOp) -> Option<&'static str> {
            match operator {
                $(BinOp::$name(_) => Some(stringify!($name)),)*
                _ => None,
            }
        }
    };
}

binary_operators! {
    Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr
    AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign
}

/// The tracer's function for an operator that compares.
pub(crate) fn comparison(operator: &BinOp) -> Option<&'static str> {
    Some(match operator {
        BinOp::Eq(_) => "equal",
        BinOp::Ne(_) => "not_equal",
        BinOp::Lt(_) => "less",
        BinOp::Le(_) => "less_or_equal",
        BinOp::Gt(_) => "greater",
        BinOp::Ge(_) => "greater_or_equal",
        _ => return None,
    })
}

/// A call to the twin of the trait `name`.
fn apply(span: Span, name: &str, operands: &[TokenStream]) -> TokenStream {
    let method = Ident::new(&name.to_lowercase().replace("assign", "_assign"), span);
    if !name.ends_with("Assign") {
        return tracer!(span=> ops::#method(#(#operands),*));
    }
    let name = Ident::new(name, span);
    tracer!(span=> ops::#name::#method(#(#operands),*))
}

/// Whether `expression` is sure to write nothing and to make no jump.
pub(crate) fn has_no_effects(expression: &Expr) -> bool {
    match strip_parens(expression) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Field(field) => has_no_effects(&field.base),
        Expr::Index(index) => has_no_effects(&index.expr) && has_no_effects(&index.index),
        Expr::Unary(unary) => has_no_effects(&unary.expr),
        Expr::Cast(cast) => has_no_effects(&cast.expr),
        Expr::Binary(binary) => {
            !trait_of(&binary.op).is_some_and(|name| name.ends_with("Assign"))
                && has_no_effects(&binary.left)
                && has_no_effects(&binary.right)
        }
        _ => false,
    }
}

impl Translator {
    pub(crate) fn unary(&mut self, unary: &ExprUnary) -> Result<TokenStream> {
        let name = if matches!(unary.op, UnOp::Neg(_)) { "Neg" } else { "Not" };
        self.arithmetic(unary.span(), name, &[&unary.expr])
    }

    /// The operator of the trait `name`.
    fn arithmetic(&mut self, span: Span, name: &str, operands: &[&Expr]) -> Result<TokenStream> {
        let mut values = self.values(operands.iter().copied())?;
        if let [left, right] = operands
            && matches!(strip_parens(left), Expr::Path(_) | Expr::Reference(_))
            && self.borrow(left).is_possible()
            && self.borrow(right).is_possible()
        {
            let left = &values[0];
            values[0] = quote::quote_spanned!(span=> (#left).loaded());
        }
        Ok(apply(span, name, &values))
    }

    pub(crate) fn binary(&mut self, binary: &ExprBinary) -> Result<TokenStream> {
        let ExprBinary { left, op, right, .. } = binary;
        let span = op.span();
        match trait_of(op) {
            Some(name) if name.ends_with("Assign") => return self.compound_assignment(binary, name),
            Some(name) => return self.arithmetic(span, name, &[left, right]),
            None => {}
        }

        let evaluate = if comparison(op).is_some() { Self::operand } else { Self::value };
        let left = evaluate(self, left)?;
        let right = evaluate(self, right)?;
        Ok(match op {
            BinOp::And(_) => {
                let no = literal(span, false);
                tracer!(span=> branch(#left, || #right, || #no))
            }
            BinOp::Or(_) => {
                let yes = literal(span, true);
                tracer!(span=> branch(#left, || #yes, || #right))
            }
            _ => {
                let Some(function) = comparison(op) else { return unsupported(op, "this operator") };
                let function = Ident::new(function, span);
                tracer!(span=> #function(#left, #right))
            }
        })
    }

    /// Whether `place` is the same whenever it is found. An index is not, nor what a `mut` reference refers to.
    fn is_fixed(&self, place: &Expr) -> bool {
        let mut root = strip_parens(place);
        let is_variable = matches!(root, Expr::Path(_));
        loop {
            root = match root {
                Expr::Field(field) => strip_parens(&field.base),
                Expr::Unary(unary) => strip_parens(&unary.expr),
                Expr::Path(path) => return is_variable || self.local(path).is_none_or(|local| !local.is_mutable),
                _ => return false,
            };
        }
    }

    /// `left += right`, and the like, for the trait `name`.
    fn compound_assignment(
        &mut self,
        ExprBinary { left, op, right, .. }: &ExprBinary,
        name: &str,
    ) -> Result<TokenStream> {
        let span = op.span();
        let left_code = self.mutable_place(left)?;
        let right_code = self.value(right)?;
        let place = self.temporary("place");
        let value = self.temporary("value");

        // Which side Rust evaluates first depends on their types. Where that could show, `Operands` chooses.
        let code = if self.is_fixed(left) || (has_no_effects(left) && has_no_effects(right)) {
            quote!(let #value = #right_code; let #place = #left_code;)
        } else {
            let operands = tracer!(span=> ops::Operands(|| #left_code, || #right_code).evaluate());
            quote!(let (#place, #value) = #operands;)
        };

        let mut update = apply(span, name, &[tracer!(span=> refer_mut(#place)), quote!(#value)]);
        // Only a variable is sure to be one place.
        if !matches!(strip_parens(left), Expr::Path(_)) {
            update = tracer!(span=> for_each_option(#place, |#place| #update));
        }
        Ok(quote!({ #code #update }))
    }
}
