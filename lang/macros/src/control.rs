//! `if`, `loop`, `while`, labelled blocks and jumps. Each part becomes a closure that the tracer calls.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{
    BinOp, Block, Error, Expr, ExprBlock, ExprIf, ExprLoop, ExprWhile, Ident, Label, Lifetime, Result, Stmt, Token,
};

use crate::expression::strip_parens;
use crate::translator::{JumpTarget, Translated, Translator, hygienic, unit};

/// The `a`, `b` and `c` of `a && b && c`.
fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match strip_parens(condition) {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
            [conjuncts(&both.left), conjuncts(&both.right)].concat()
        }
        condition => vec![condition],
    }
}

fn has_let(condition: &Expr) -> bool {
    conjuncts(condition).iter().any(|part| matches!(part, Expr::Let(_)))
}

/// `while let … { body }` as `loop { if let … { body } else { break } }`.
fn desugar_while_let(ExprWhile { while_token, label, cond, body, .. }: &ExprWhile) -> ExprLoop {
    let span = while_token.span;
    let step = ExprIf {
        attrs: Vec::new(),
        if_token: Token![if](span),
        cond: cond.clone(),
        then_branch: body.clone(),
        else_branch: Some((Token![else](span), syn::parse_quote_spanned!(span=> { break }))),
    };
    let mut repeat: ExprLoop = syn::parse_quote_spanned!(span=> #label loop {});
    repeat.body.stmts.push(Stmt::Expr(Expr::If(step), None));
    repeat
}

impl Translator {
    pub(crate) fn if_expression(&mut self, branch: &ExprIf) -> Result<Translated> {
        if has_let(&branch.cond) {
            return self.if_let(branch);
        }
        let span = branch.if_token.span;
        let condition = self.value(&branch.cond)?;
        let then = self.block(&branch.then_branch)?;
        let otherwise = self.else_arm(branch)?;
        let arms = [then.code, otherwise.code];
        let code = tracer!(span=> branch(#condition, #(|| #arms),*));
        Ok(Translated::control_flow(span, code, then.diverges && otherwise.diverges))
    }

    fn else_arm(&mut self, branch: &ExprIf) -> Result<Translated> {
        match &branch.else_branch {
            Some((_, otherwise)) => self.expression(otherwise),
            None => Ok(unit(branch.if_token.span).into()),
        }
    }

    /// A block that is left with the first arm's value if every condition holds, and otherwise runs the `else`.
    fn if_let(&mut self, branch: &ExprIf) -> Result<Translated> {
        let span = branch.if_token.span;
        let exit = self.temporary("matched");
        let outer = self.locals.len();
        let then = self.if_all_hold(&conjuncts(&branch.cond), &branch.then_branch, &exit)?;
        self.locals.truncate(outer);
        let otherwise = self.else_arm(branch)?;

        let first = then.code;
        let second = otherwise.code;
        let code = tracer!(span=> block(|#exit| { #first; (#second) }));
        Ok(Translated::control_flow(span, code, then.diverges && otherwise.diverges))
    }

    /// Nests a branch for each of `conditions`. The innermost jumps to `exit` with the value of `then`.
    fn if_all_hold(&mut self, conditions: &[&Expr], then: &Block, exit: &Ident) -> Result<Translated> {
        let [condition, rest @ ..] = conditions else {
            let span = then.brace_token.span.join();
            let Translated { code, diverges } = self.block(then)?;
            let leave = tracer!(span=> leave(#exit, #code));
            let unit = unit(span);
            return Ok(Translated { code: quote!({ #leave; #unit }), diverges });
        };
        let mut setup = TokenStream::new();
        let (test, bindings) = if let Expr::Let(binding) = condition {
            let (value, subject) = self.scrutinee(&binding.expr, &[&binding.pat])?;
            let value = self.save(value.code, &mut setup);
            (
                self.test(&binding.pat, &value, subject.refutable())?,
                self.bind_in(&binding.pat, value, subject.refutable())?,
            )
        } else {
            (self.value(condition)?, TokenStream::new())
        };

        let Translated { code, diverges } = self.if_all_hold(rest, then, exit)?;
        let branch = tracer!(condition.span()=> branch(#test, || { #bindings #code }, ::vulp::__private::unit));
        Ok(Translated { code: quote!({ #setup #branch }), diverges })
    }

    /// Brings a target for `break` into scope, until [`Self::pop_target`].
    pub(crate) fn push_target(&mut self, label: &Option<Label>) {
        let label = label.as_ref().map(|label| label.name.clone());
        let break_exit = self.temporary("break");
        self.enclosing.targets.push(JumpTarget { label, break_exit, continue_exit: None, has_break: false });
    }

    /// The same for a loop, which is a target for `continue` too. Returns the exit for that.
    pub(crate) fn push_loop(&mut self, label: &Option<Label>) -> Ident {
        self.push_target(label);
        let exit = self.temporary("continue");
        self.enclosing.targets.last_mut().expect("it was pushed above").continue_exit = Some(exit.clone());
        exit
    }

    pub(crate) fn pop_target(&mut self) -> JumpTarget {
        self.enclosing.targets.pop().expect("each pop follows a push")
    }

    /// A loop's body, as a block that `continue` leaves through `exit`.
    pub(crate) fn loop_body(&mut self, body: &Block, exit: &Ident) -> Result<TokenStream> {
        let code = self.block(body)?.code;
        Ok(tracer!(body.brace_token.span.join()=> block(|#exit| #code)))
    }

    pub(crate) fn labelled_block(&mut self, block: &ExprBlock) -> Result<Translated> {
        if block.label.is_none() {
            return self.block(&block.block);
        }
        let span = block.span();
        self.push_target(&block.label);
        let Translated { code, diverges } = self.block(&block.block)?;
        let JumpTarget { break_exit, has_break, .. } = self.pop_target();
        let code = tracer!(span=> block(|#break_exit| #code));
        Ok(Translated::control_flow(span, code, diverges && !has_break))
    }

    pub(crate) fn endless_loop(&mut self, repeat: &ExprLoop) -> Result<Translated> {
        let span = repeat.loop_token.span;
        let continue_exit = self.push_loop(&repeat.label);
        let body = self.loop_body(&repeat.body, &continue_exit)?;
        let JumpTarget { break_exit, has_break, .. } = self.pop_target();
        let code = tracer!(span=> repeat(|#break_exit| #body));
        Ok(Translated::control_flow(span, code, !has_break))
    }

    pub(crate) fn while_loop(&mut self, repeat: &ExprWhile) -> Result<Translated> {
        if has_let(&repeat.cond) {
            return self.endless_loop(&desugar_while_let(repeat));
        }
        let span = repeat.while_token.span;
        let continue_exit = self.push_loop(&repeat.label);
        let condition = self.value(&repeat.cond)?;
        let body = self.loop_body(&repeat.body, &continue_exit)?;
        let break_exit = self.pop_target().break_exit;
        let code = tracer!(span=> while_loop(|| #condition, || #body));
        Ok(tracer!(span=> block(|#break_exit| #code)).into())
    }

    /// The target that has `label`, or with none the innermost loop.
    fn find_target(&mut self, label: &Option<Lifetime>, keyword: Span) -> Result<&mut JumpTarget> {
        let is_meant = |target: &&mut JumpTarget| match label {
            Some(_) => target.label == *label,
            None => target.continue_exit.is_some(),
        };
        self.enclosing
            .targets
            .iter_mut()
            .rfind(is_meant)
            .ok_or_else(|| Error::new(keyword, "there is no such loop to leave"))
    }

    fn jump(&mut self, span: Span, exit: Ident, value: &Option<Box<Expr>>) -> Result<Translated> {
        let value = match value {
            Some(value) => self.value(value)?,
            None => unit(span),
        };
        Ok(Translated::diverging(span, tracer!(span=> leave(#exit, #value))))
    }

    pub(crate) fn break_expression(&mut self, jump: &syn::ExprBreak) -> Result<Translated> {
        let span = jump.break_token.span;
        let target = self.find_target(&jump.label, span)?;
        target.has_break = true;
        let exit = target.break_exit.clone();
        self.jump(span, exit, &jump.expr)
    }

    pub(crate) fn continue_expression(&mut self, jump: &syn::ExprContinue) -> Result<Translated> {
        let span = jump.continue_token.span;
        match self.find_target(&jump.label, span)?.continue_exit.clone() {
            Some(exit) => self.jump(span, exit, &None),
            None => Err(Error::new(span, "only a loop can be continued")),
        }
    }

    pub(crate) fn return_expression(&mut self, jump: &syn::ExprReturn) -> Result<Translated> {
        let span = jump.return_token.span;
        self.enclosing.has_exit = true;
        let value = match &jump.expr {
            Some(value) => self.returned(value)?.code,
            None => unit(span),
        };
        let exit = hygienic("return");
        Ok(Translated::diverging(span, tracer!(span=> leave(#exit, #value))))
    }
}
