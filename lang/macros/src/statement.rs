//! Blocks and `let`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, ExprTuple, Item, Local, Pat, PatTuple, Result, Stmt};

use crate::expression::strip_parens;
use crate::pattern::{Refutable, is_rest};
use crate::signature::unsupported;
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

        let Translated { code, diverges } = self.expression(&init.expr)?;
        let borrow = self.borrow(&init.expr);
        let Some((keyword, otherwise)) = &init.diverge else {
            return Ok(Translated { code: self.bind(&local.pat, code, borrow)?, diverges });
        };

        // The `else` is written first, where it cannot see the new variables.
        let otherwise = self.value(otherwise)?;
        let name = self.temporary("otherwise");
        let Refutable { bindings, test, .. } = self.bind_refutable(&local.pat, code, borrow)?;
        let branch = tracer!(keyword.span=> branch(#test, ::vulp::__private::unit, #name));
        Ok(Translated { code: quote!(let #name = || #otherwise; #bindings #branch), diverges })
    }

    /// `let (a, b) = (x, y)` without the tuple, which could not hold a slice.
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
