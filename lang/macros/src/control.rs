//! `if`, loops, labelled blocks and jumps. Each part becomes a closure that the tracer calls once.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Block, Expr, ExprBlock, ExprForLoop, ExprIf, ExprLoop, ExprWhile, Ident, Label, Lifetime, RangeLimits, Result,
};

use crate::expression::bare;
use crate::signature::unsupported;
use crate::twin::{JumpTarget, Traced, Twin, hidden, tracer};

/// Gives `code` the unit type, for a construct whose value nothing else decides.
fn diverging(span: Span, code: TokenStream) -> Traced {
    Traced::diverging(span, quote!(let _: ::vulp::__private::Val<()> = #code))
}

impl Twin {
    pub(crate) fn branch(&mut self, branch: &ExprIf) -> Result<Traced> {
        let span = branch.if_token.span;
        let (condition, then) = (self.value(&branch.cond)?, self.block(&branch.then_branch)?);
        let otherwise = match &branch.else_branch {
            Some((_, otherwise)) => self.expression(otherwise)?,
            None => tracer(span, "unit", &[]).into(),
        };
        let arms = [&then.code, &otherwise.code].map(|arm| quote!(|| #arm));
        let code = tracer(span, "branch", &[&condition, &arms[0], &arms[1]]);
        Ok(if then.diverges && otherwise.diverges { diverging(span, code) } else { code.into() })
    }

    /// Translates what `inside` gives with a new jump target in scope, and returns the target.
    fn with_target<T>(
        &mut self,
        label: Option<&Label>,
        is_loop: bool,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, JumpTarget)> {
        let (exit, next) = (self.temporary("break"), is_loop.then(|| self.temporary("continue")));
        self.targets.push(JumpTarget { label: label.map(|label| label.name.clone()), exit, next, is_left: false });
        let code = inside(self)?;
        Ok((code, self.targets.pop().expect("the target was pushed above")))
    }

    /// One round of the innermost loop, as a block that `continue` leaves.
    fn round(&mut self, body: &Block) -> Result<TokenStream> {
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
        let ((condition, round), JumpTarget { exit, .. }) = self.with_target(repeat.label.as_ref(), true, |this| {
            Ok((this.value(&repeat.cond)?, this.round(&repeat.body)?))
        })?;
        let repeat = tracer(span, "repeat_while", &[&quote!(|| #condition), &quote!(|| #round)]);
        Ok(tracer(span, "block", &[&quote!(|#exit| #repeat)]).into())
    }

    pub(crate) fn for_loop(&mut self, repeat: &ExprForLoop) -> Result<Traced> {
        let span = repeat.for_token.span;
        let (function, values) = self.range(&repeat.expr)?;
        let names: Vec<_> = values.iter().map(|_| self.temporary("range").into_token_stream()).collect();
        let (counter, outer) = (self.temporary("counter"), self.locals.len());
        let binding = self.bind(&repeat.pat, Some(quote!(#counter)))?;
        let (round, JumpTarget { exit, .. }) =
            self.with_target(repeat.label.as_ref(), true, |this| this.round(&repeat.body))?;
        self.locals.truncate(outer);

        let body = quote!(|#counter| { #binding #round });
        let count = tracer(span, function, &names.iter().chain([&body]).collect::<Vec<_>>());
        let block = tracer(span, "block", &[&quote!(|#exit| #count)]);
        Ok(quote!({ #(let #names = #values;)* #block }).into())
    }

    /// The tracer's function for a `for` over `values`, and its arguments before the body.
    fn range(&mut self, values: &Expr) -> Result<(&'static str, Vec<TokenStream>)> {
        match bare(values) {
            Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) => {
                let function = if matches!(limits, RangeLimits::Closed(_)) { "count_inclusive" } else { "count" };
                Ok((function, vec![self.value(start)?, self.value(end)?]))
            }
            Expr::MethodCall(call) if call.method == "rev" || call.method == "step_by" => {
                let (method, span) = (&call.method, call.method.span());
                let progression = match self.range(&call.receiver)? {
                    ("progress", values) => quote!(#(#values)*),
                    (function, bounds) => {
                        let is_inclusive = function == "count_inclusive";
                        quote_spanned!(span=> ::vulp::__private::Progression::new(#(#bounds,)* #is_inclusive))
                    }
                };
                let arguments = self.values(&call.args)?;
                Ok(("progress", vec![quote_spanned!(span=> #progression.#method(#(#arguments),*))]))
            }
            _ => unsupported(values, "`for` over anything but `a..b` or `a..=b`, with `rev` and `step_by`"),
        }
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
