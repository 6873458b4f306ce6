//! Blocks, `let` and patterns.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Item, Local, Pat, Result, Stmt};

use crate::signature::{traced, unsupported};
use crate::twin::{Traced, Twin, tracer};

impl Twin {
    pub(crate) fn block(&mut self, block: &Block) -> Result<Traced> {
        let outer = self.locals.len();
        let (mut code, mut diverges, mut value) = (TokenStream::new(), false, None);
        for (place, statement) in block.stmts.iter().enumerate() {
            let (traced, has_value) = match statement {
                Stmt::Local(local) => (self.local(local)?, false),
                Stmt::Item(item) => {
                    code.extend(self.item(item)?);
                    continue;
                }
                Stmt::Expr(expression, semicolon) => (self.expression(expression)?, semicolon.is_none()),
                Stmt::Macro(call) => (self.macro_call(&call.mac)?, call.semi_token.is_none()),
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
            return self.bind(&local.pat, None).map(Traced::from);
        };
        if let Some((keyword, _)) = &init.diverge {
            return unsupported(keyword, "`let … else`");
        }
        let Traced { code, diverges } = self.expression(&init.expr)?;
        Ok(Traced { code: self.bind(&local.pat, Some(code))?, diverges })
    }

    /// Statements that declare the variables of `pattern`, and give them `value` if there is one yet.
    pub(crate) fn bind(&mut self, pattern: &Pat, value: Option<TokenStream>) -> Result<TokenStream> {
        let assigned = value.is_some();
        let value = value.unwrap_or_else(|| tracer(pattern.span(), "unassigned", &[]));
        self.bind_place(pattern, value, assigned)
    }

    fn bind_place(&mut self, pattern: &Pat, value: TokenStream, assigned: bool) -> Result<TokenStream> {
        let span = pattern.span();
        let parts = match pattern {
            Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
                let name = &binding.ident;
                let value =
                    if assigned && binding.mutability.is_some() { tracer(span, "variable", &[&value]) } else { value };
                self.locals.push(name.clone());
                return Ok(quote_spanned!(span=> let #name: ::vulp::__private::Val<_> = #value;));
            }
            Pat::Wild(_) => return Ok(quote!(let _ = #value;)),
            Pat::Paren(inner) => return self.bind_place(&inner.pat, value, assigned),
            Pat::Type(typed) => {
                let (name, ty) = (self.temporary("typed"), traced(&typed.ty)?);
                let rest = self.bind_place(&typed.pat, quote!(#name), assigned)?;
                return Ok(quote!(let #name: #ty = #value; #rest));
            }
            Pat::Tuple(tuple) => &tuple.elems,
            Pat::Slice(array) => &array.elems,
            _ => return unsupported(pattern, "this pattern; use names, `_`, tuples and arrays"),
        };

        let whole = self.temporary("whole");
        let mut code = quote!(let #whole = #value;);
        if let Pat::Tuple(_) = pattern {
            let holes = parts.iter().map(|_| quote!(_));
            code.extend(quote_spanned!(span=> let _: ::vulp::__private::Val<(#(#holes,)*)> = #whole;));
        }
        for (place, part) in parts.iter().enumerate() {
            let value = part_of(&quote!(#whole), place, matches!(pattern, Pat::Tuple(_)), part.span());
            code.extend(self.bind_place(part, value, assigned)?);
        }
        Ok(code)
    }
}

/// The place of a tuple's field or an array's element.
pub(crate) fn part_of(whole: &TokenStream, place: usize, is_tuple: bool, span: proc_macro2::Span) -> TokenStream {
    if is_tuple {
        quote_spanned!(span=> ::vulp::__private::field::<#place, _>(#whole))
    } else {
        tracer(span, "index", &[whole, &tracer(span, "literal", &[&quote!(#place)])])
    }
}
