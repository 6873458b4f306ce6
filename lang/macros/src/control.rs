//! `if`, loops, labelled blocks and jumps. Each part becomes a closure that the tracer calls once.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprBlock, ExprIf, ExprLoop, ExprWhile, Ident, Label, Lifetime, Result, Stmt, Token};

use crate::matching::has_let;
use crate::twin::{JumpTarget, Traced, Twin, hidden, tracer};

/// Gives `code` the unit type, for a construct whose value nothing else decides.
pub(crate) fn diverging(span: Span, code: TokenStream) -> Traced {
    Traced::diverging(span, quote!(let _: ::vulp::__private::Val<()> = #code))
}

impl Twin {
    pub(crate) fn branch(&mut self, branch: &ExprIf) -> Result<Traced> {
        if has_let(&branch.cond) {
            return self.branch_with_let(branch);
        }
        let span = branch.if_token.span;
        let condition = self.value(&branch.cond)?;
        let then = self.block(&branch.then_branch)?;
        let otherwise = match &branch.else_branch {
            Some((_, otherwise)) => self.expression(otherwise)?,
            None => tracer(span, "unit", &[]).into(),
        };
        let arms = [&then.code, &otherwise.code].map(|arm| quote!(|| #arm));
        let code = tracer(span, "branch", &[&condition, &arms[0], &arms[1]]);
        Ok(if then.diverges && otherwise.diverges { diverging(span, code) } else { code.into() })
    }

    /// Translates what `inside` gives with a new jump target in scope, and returns the target.
    pub(crate) fn with_target<T>(
        &mut self,
        label: Option<&Label>,
        is_loop: bool,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, JumpTarget)> {
        let exit = self.temporary("break");
        let next = is_loop.then(|| self.temporary("continue"));
        self.targets.push(JumpTarget { label: label.map(|label| label.name.clone()), exit, next, is_left: false });
        let code = inside(self)?;
        Ok((code, self.targets.pop().expect("the target was pushed above")))
    }

    /// One round of the innermost loop, as a block that `continue` leaves.
    pub(crate) fn round(&mut self, body: &Block) -> Result<TokenStream> {
        let next = self.targets.last().and_then(|target| target.next.clone());
        let code = self.block(body)?.code;
        Ok(tracer(body.span(), "block", &[&quote!(|#next| #code)]))
    }

    pub(crate) fn labelled_block(&mut self, block: &ExprBlock) -> Result<Traced> {
        if block.label.is_none() {
            return self.block(&block.block);
        }
        let (Traced { code, diverges }, JumpTarget { exit, is_left, .. }) =
            self.with_target(block.label.as_ref(), false, |this| this.block(&block.block))?;
        let code = tracer(block.span(), "block", &[&quote!(|#exit| #code)]);
        Ok(if diverges && !is_left { diverging(block.span(), code) } else { code.into() })
    }

    pub(crate) fn endless_loop(&mut self, repeat: &ExprLoop) -> Result<Traced> {
        let span = repeat.loop_token.span;
        let (round, JumpTarget { exit, is_left, .. }) =
            self.with_target(repeat.label.as_ref(), true, |this| this.round(&repeat.body))?;
        let code = tracer(span, "repeat", &[&quote!(|#exit| #round)]);
        Ok(if is_left { code.into() } else { diverging(span, code) })
    }

    pub(crate) fn while_loop(&mut self, repeat: &ExprWhile) -> Result<Traced> {
        let span = repeat.while_token.span;
        if has_let(&repeat.cond) {
            let ExprWhile { label, cond, body, .. } = repeat;
            let condition = cond.clone();
            let body = body.clone();
            let stop = syn::parse_quote_spanned!(span=> { break });
            let if_token = Token![if](span);
            let else_branch = Some((Token![else](span), stop));
            let round = ExprIf { attrs: Vec::new(), if_token, cond: condition, then_branch: body, else_branch };
            let mut repeat: ExprLoop = syn::parse_quote_spanned!(span=> #label loop {});
            repeat.body.stmts.push(Stmt::Expr(Expr::If(round), None));
            return self.endless_loop(&repeat);
        }
        let ((condition, round), JumpTarget { exit, .. }) = self.with_target(repeat.label.as_ref(), true, |this| {
            Ok((this.value(&repeat.cond)?, this.round(&repeat.body)?))
        })?;
        let repeat = tracer(span, "repeat_while", &[&quote!(|| #condition), &quote!(|| #round)]);
        Ok(tracer(span, "block", &[&quote!(|#exit| #repeat)]).into())
    }

    fn target(&mut self, label: Option<&Lifetime>, keyword: Span) -> Result<&mut JumpTarget> {
        let matches = |target: &&mut JumpTarget| match label {
            Some(label) => target.label.as_ref() == Some(label),
            None => target.next.is_some(),
        };
        self.targets
            .iter_mut()
            .rev()
            .find(matches)
            .ok_or_else(|| syn::Error::new(keyword, "there is no such loop to leave"))
    }

    fn jump(&mut self, span: Span, exit: Option<Ident>, value: Option<&Expr>) -> Result<Traced> {
        let exit = exit.ok_or_else(|| syn::Error::new(span, "only a loop can be continued"))?;
        let value = value.map_or_else(|| Ok(tracer(span, "unit", &[])), |value| self.value(value))?;
        Ok(Traced::diverging(span, tracer(span, "leave", &[&quote!(#exit), &value])))
    }

    pub(crate) fn break_out(&mut self, jump: &syn::ExprBreak) -> Result<Traced> {
        let target = self.target(jump.label.as_ref(), jump.break_token.span)?;
        target.is_left = true;
        let exit = target.exit.clone();
        self.jump(jump.break_token.span, Some(exit), jump.expr.as_deref())
    }

    pub(crate) fn continue_loop(&mut self, jump: &syn::ExprContinue) -> Result<Traced> {
        let next = self.target(jump.label.as_ref(), jump.continue_token.span)?.next.clone();
        self.jump(jump.continue_token.span, next, None)
    }

    pub(crate) fn return_early(&mut self, jump: &syn::ExprReturn) -> Result<Traced> {
        self.jump(jump.return_token.span, Some(hidden("return")), jump.expr.as_deref())
    }
}
