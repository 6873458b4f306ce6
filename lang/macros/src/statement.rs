//! Blocks and `let`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, ExprTuple, Item, Local, Pat, PatTuple, PatType, Result, Stmt};

use crate::borrow::Borrow;
use crate::expression::strip_parens;
use crate::pattern::is_rest;
use crate::signature::{twin_type, unsupported};
use crate::translator::{Translated, Translator, unit};

impl Translator {
    pub(crate) fn block(&mut self, block: &Block) -> Result<Translated> {
        let outer = self.locals.len();
        let mut code = TokenStream::new();
        let mut diverges = false;
        let mut tail = None;
        for (index, statement) in block.stmts.iter().enumerate() {
            let (translated, has_value) = match statement {
                Stmt::Local(local) => (self.let_statement(local)?, false),
                Stmt::Item(item) => {
                    code.extend(self.item(item)?);
                    continue;
                }
                Stmt::Expr(expression, semicolon) => (self.expression(expression)?, semicolon.is_none()),
                Stmt::Macro(call) => (self.macro_call(&call.mac)?, call.semi_token.is_none()),
            };
            diverges |= translated.diverges;
            if has_value && index + 1 == block.stmts.len() {
                tail = Some(translated.code);
            } else {
                code.extend([translated.code, quote!(;)]);
            }
        }
        self.locals.truncate(outer);

        let span = block.brace_token.span.join();
        if !diverges {
            tail.get_or_insert_with(|| unit(span));
        }
        // The parentheses keep a leading block from being read as a statement.
        let tail = tail.map(|tail| quote_spanned!(span=> (#tail)));
        Ok(Translated { code: quote_spanned!(span=> { #code #tail }), diverges })
    }

    fn item(&mut self, item: &Item) -> Result<TokenStream> {
        match item {
            Item::Use(_) => self.has_imports = true,
            Item::Const(_) | Item::Static(_) | Item::Type(_) => {}
            _ => return unsupported(item, "this item inside a function; move it outside"),
        }
        Ok(item.to_token_stream())
    }

    fn let_statement(&mut self, local: &Local) -> Result<Translated> {
        let Some(init) = &local.init else {
            return Ok(self.declare_unassigned(&local.pat)?.into());
        };
        if let (Pat::Tuple(patterns), Expr::Tuple(values), None) = (&local.pat, strip_parens(&init.expr), &init.diverge)
            && patterns.elems.len() == values.elems.len()
            && !patterns.elems.iter().any(is_rest)
        {
            return Ok(self.bind_each(patterns, values)?.into());
        }

        if let (Pat::Type(typed), None) = (&local.pat, &init.diverge)
            && Borrow::of(&typed.ty).is_certain()
        {
            return self.let_reference(typed, &init.expr);
        }

        if let (Some(function), None) = (self.function_value(&init.expr), &init.diverge) {
            return Ok(self.bind(&local.pat, function, Borrow::Possible)?.into());
        }

        let (Translated { code, diverges }, subject) = self.scrutinee(&init.expr, &[&local.pat])?;
        let Some((keyword, otherwise)) = &init.diverge else {
            return Ok(Translated { code: self.bind_in(&local.pat, code, subject)?, diverges });
        };

        let mut statements = TokenStream::new();
        let value = self.save(code, &mut statements);
        let test = self.test(&local.pat, &value, subject.refutable())?;
        let otherwise = self.value(otherwise)?;
        statements.extend(tracer!(keyword.span=> branch(#test, ::vulp::__private::unit, || #otherwise)));
        let bindings = self.bind_in(&local.pat, value, subject.refutable())?;
        Ok(Translated { code: quote!(#statements; #bindings), diverges })
    }

    /// `let pattern: &T = value`, which coerces the value.
    fn let_reference(&mut self, PatType { pat, ty, .. }: &PatType, value: &Expr) -> Result<Translated> {
        let target = self.temporary("target");
        let twin_type = twin_type(ty)?;
        let Translated { code, diverges } = self.expecting(&target, value)?;
        let bindings = self.bind(pat, code, Borrow::of(ty))?;
        Ok(Translated { code: quote!(let #target: #twin_type = ::vulp::__private::unknown(); #bindings), diverges })
    }

    /// `let (a, b) = (x, y)` without the tuple, so that the syntax tells which are references.
    fn bind_each(&mut self, patterns: &PatTuple, values: &ExprTuple) -> Result<TokenStream> {
        let mut code = TokenStream::new();
        let mut parts = Vec::new();
        for value in &values.elems {
            let part = self.value(value)?;
            parts.push((self.save(part, &mut code), self.borrow(value)));
        }
        for (pattern, (part, borrow)) in patterns.elems.iter().zip(parts) {
            code.extend(self.bind(pattern, part, borrow)?);
        }
        Ok(code)
    }
}
