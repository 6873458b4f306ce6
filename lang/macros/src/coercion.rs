//! Where Rust may turn one kind of reference into another. The tracer's module of this name says how the twin follows.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprCall, Ident, Result, Stmt};

use crate::expression::strip_parens;
use crate::translator::{Translated, Translator, never_run};

fn block_tail(block: &mut Block) -> Option<&mut Expr> {
    if let Some(Stmt::Expr(value, None)) = block.stmts.last_mut() { Some(value) } else { None }
}

/// The expressions that give `expression` its value: itself, or the ends of its blocks and arms.
fn leaves(expression: &mut Expr) -> Vec<&mut Expr> {
    let parts: Vec<&mut Expr> = match expression {
        Expr::Paren(inner) => vec![&mut inner.expr],
        Expr::Group(inner) => vec![&mut inner.expr],
        Expr::Block(inner) => block_tail(&mut inner.block).into_iter().collect(),
        Expr::Match(choice) => choice.arms.iter_mut().map(|arm| &mut *arm.body).collect(),
        Expr::If(branch) => {
            let otherwise = branch.else_branch.as_mut().map(|(_, otherwise)| &mut **otherwise);
            block_tail(&mut branch.then_branch).into_iter().chain(otherwise).collect()
        }
        leaf => return vec![leaf],
    };
    parts.into_iter().flat_map(leaves).collect()
}

/// Whether any of those is a closure.
pub(crate) fn ends_in_closure(expression: &Expr) -> bool {
    leaves(&mut expression.clone()).iter().any(|leaf| matches!(leaf, Expr::Closure(_)))
}

/// The target and the source that [`Translator::expecting`] has marked a leaf with, if this is such a mark.
pub(crate) fn marked(call: &ExprCall) -> Option<(TokenStream, TokenStream)> {
    let Expr::Verbatim(names) = &*call.func else { return None };
    let mut names = names.clone().into_iter();
    Some((names.next()?.into(), names.next()?.into()))
}

impl Translator {
    /// Whether an `if` or a `match` is sure to choose among references, whose kinds may differ.
    pub(crate) fn chooses_reference(&self, expression: &Expr) -> bool {
        let is_reference = |leaf: &Expr| self.borrow(leaf).is_certain();
        let ends_in_reference = |block: &Block| match block.stmts.last() {
            Some(Stmt::Expr(value, None)) => is_reference(value) || self.chooses_reference(value),
            _ => false,
        };
        match strip_parens(expression) {
            Expr::Block(inner) => ends_in_reference(&inner.block),
            Expr::Match(choice) => {
                choice.arms.iter().any(|arm| is_reference(&arm.body) || self.chooses_reference(&arm.body))
            }
            Expr::If(branch) => {
                let otherwise = branch.else_branch.as_ref();
                ends_in_reference(&branch.then_branch) || otherwise.is_some_and(|(_, arm)| self.chooses_reference(arm))
            }
            _ => false,
        }
    }

    /// Such an expression, with its arms coerced to the type that Rust finds for them all.
    pub(crate) fn chosen_reference(&mut self, expression: &Expr) -> Result<Translated> {
        let target = self.temporary("target");
        let Translated { code, diverges } = self.expecting(&target, expression)?;
        Ok(Translated { code: quote!({ let #target = ::vulp::__private::unknown(); #code }), diverges })
    }

    /// `expression`, coerced to the type of the `Val` named `target`.
    pub(crate) fn expecting(&mut self, target: &Ident, expression: &Expr) -> Result<Translated> {
        let mut expression = expression.clone();
        let mut sources = Vec::new();
        for leaf in leaves(&mut expression) {
            let source = self.temporary("source");
            let mut mark: ExprCall = syn::parse_quote_spanned!(leaf.span()=> mark());
            *mark.func = Expr::Verbatim(quote!(#target #source));
            mark.args.push(leaf.clone());
            *leaf = Expr::Call(mark);
            sources.push(source);
        }

        let Translated { code, diverges } = self.expression(&expression)?;
        let value = self.temporary("value");
        let declarations = quote!(#(let #sources = ::vulp::__private::unknown();)*);
        if diverges {
            return Ok(Translated { code: quote!({ #declarations #code }), diverges });
        }
        let arms = quote!(match 0 { #(0 => ::vulp::__private::typed(#sources),)* _ => loop {} });
        let inference = never_run(&tracer!(expression.span()=> expect(#target, #arms);));
        Ok(quote!({ #declarations let #value = #code; #inference #value }).into())
    }

    /// A leaf that has been marked so.
    pub(crate) fn coerced_leaf(
        &mut self,
        leaf: &Expr,
        target: &TokenStream,
        source: &TokenStream,
    ) -> Result<Translated> {
        let span = leaf.span();
        let uncoerced = tracer!(span=> alike(#target, #source));
        if let Expr::Closure(closure) = leaf {
            let closure = self.closure_like(closure, target)?;
            return Ok(quote!({ #uncoerced; #closure }).into());
        }
        let Translated { code, diverges } = match self.function_value(leaf) {
            Some(function) => function.into(),
            None => self.expression(leaf)?,
        };
        if diverges {
            return Ok(Translated { code: quote!({ #uncoerced; #code }), diverges });
        }
        Ok(tracer!(span=> coerce(#target, ::vulp::__private::alike(#source, #code))).into())
    }
}
