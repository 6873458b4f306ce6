//! Blocks and `let`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, ExprTuple, Item, Local, Pat, PatTuple, Result, Stmt};

use crate::borrow::Borrow;
use crate::expression::bare;
use crate::pattern::{Fit, is_rest};
use crate::signature::unsupported;
use crate::twin::{Traced, Twin, tracer};

impl Twin {
    pub(crate) fn block(&mut self, block: &Block) -> Result<Traced> {
        let outer = self.locals.len();
        let mut code = TokenStream::new();
        let mut diverges = false;
        let mut value = None;
        for (place, statement) in block.stmts.iter().enumerate() {
            let (traced, has_value) = match statement {
                Stmt::Local(local) => (self.local(local)?, false),
                Stmt::Item(item) => {
                    code.extend(self.item(item)?);
                    continue;
                }
                Stmt::Expr(expression, semicolon) => (self.expression(expression)?, semicolon.is_none()),
                Stmt::Macro(call) => (self.any_macro(&call.mac)?, call.semi_token.is_none()),
            };
            diverges |= traced.diverges;
            if has_value && place + 1 == block.stmts.len() {
                value = Some(traced.code);
            } else {
                code.extend([traced.code, quote!(;)]);
            }
        }
        self.locals.truncate(outer);
        let span = block.brace_token.span.join();
        let value = value.unwrap_or_else(|| if diverges { TokenStream::new() } else { tracer(span, "unit", &[]) });
        // The parentheses keep a leading block from being read as a statement.
        let value = if value.is_empty() { value } else { quote_spanned!(span=> (#value)) };
        Ok(Traced { code: quote_spanned!(span=> { #code #value }), diverges })
    }

    fn item(&mut self, item: &Item) -> Result<TokenStream> {
        match item {
            Item::Use(_) => self.has_imports = true,
            Item::Const(_) | Item::Static(_) | Item::Type(_) => {}
            _ => return unsupported(item, "this item inside a function; move it outside"),
        }
        Ok(item.to_token_stream())
    }

    fn local(&mut self, local: &Local) -> Result<Traced> {
        let Some(init) = &local.init else {
            return self.bind(&local.pat, None, Borrow::None).map(Traced::from);
        };
        if let (Pat::Tuple(patterns), Expr::Tuple(values), None) = (&local.pat, bare(&init.expr), &init.diverge)
            && patterns.elems.len() == values.elems.len()
            && !patterns.elems.iter().any(is_rest)
        {
            return self.each_of(patterns, values).map(Traced::from);
        }
        let Traced { code, diverges } = self.expression(&init.expr)?;
        let borrow = self.borrow(&init.expr);
        let Some((keyword, otherwise)) = &init.diverge else {
            return Ok(Traced { code: self.bind(&local.pat, Some(code), borrow)?, diverges });
        };

        // The `else` is written first, where it cannot see the new variables.
        let otherwise = self.value(otherwise)?;
        let name = self.temporary("otherwise");
        let Fit { bindings, test, .. } = self.bind_if_fits(&local.pat, code, borrow)?;
        let branch = tracer(keyword.span, "branch", &[&test, &quote!(::vulp::__private::unit), &quote!(#name)]);
        Ok(Traced { code: quote!(let #name = || #otherwise; #bindings #branch), diverges })
    }

    /// `let (a, b) = (x, y)` without the tuple, which could not hold a slice.
    fn each_of(&mut self, patterns: &PatTuple, values: &ExprTuple) -> Result<TokenStream> {
        let mut code = TokenStream::new();
        let mut parts = Vec::new();
        for value in &values.elems {
            let name = self.temporary("part");
            let traced = self.value(value)?;
            code.extend(quote!(let #name = #traced;));
            parts.push((quote!(#name), self.borrow(value)));
        }
        for (pattern, (value, borrow)) in patterns.elems.iter().zip(parts) {
            code.extend(self.bind(pattern, Some(value), borrow)?);
        }
        Ok(code)
    }
}
