//! `println!` and `print!`. The kernel logs the values, and a closure formats them on the host.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, ExprAssign, ExprLit, Lit, Macro, Result};

use crate::macro_call;
use crate::signature::unsupported;
use crate::translator::{Translator, unit};

impl Translator {
    /// `ending` follows the formatted text.
    pub(crate) fn print(&mut self, call: &Macro, ending: &str) -> Result<TokenStream> {
        let span = call.path.span();
        let arguments = macro_call::arguments(call)?;
        let text = match arguments.first() {
            Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) => text.clone(),
            Some(other) => return unsupported(other, "a format that is not a plain string"),
            None => syn::LitStr::new("", span),
        };

        // Each logged value, with the name that it has in the closure.
        let mut logged = Vec::new();
        // The arguments of the closure's `format!`, and the names that those have.
        let mut formatted = Vec::new();
        let mut given = Vec::new();
        for argument in arguments.iter().skip(1) {
            let (key, value) = match argument {
                Expr::Assign(ExprAssign { left, right, .. }) => {
                    given.push(quote!(#left).to_string());
                    (quote!(#left =), &**right)
                }
                _ => (TokenStream::new(), argument),
            };
            if let Expr::Lit(_) = value {
                formatted.push(quote!(#argument));
                continue;
            }
            let name = self.temporary("printed");
            formatted.push(quote!(#key #name));
            logged.push((name, self.operand(value)?));
        }

        // Variables that only the text names, as in `{x}`. They keep their names.
        for captured in captured_names(&text.value()) {
            if let Some(local) = self.locals.iter().rfind(|local| local.name == captured)
                && !given.iter().any(|name| name == captured)
            {
                let name = local.name.clone();
                let value = self.operand(&syn::parse_quote!(#name))?;
                given.push(captured.to_owned());
                logged.push((name, value));
            }
        }

        // Pairs within pairs, since a tuple has at most 12 fields.
        let mut names = quote!(());
        let mut values = unit(span);
        for (name, value) in logged {
            names = quote!((#names, #name));
            values = tracer!(span=> tuple((#values, #value)));
        }
        Ok(tracer!(span=> print(#values, |#names| ::std::format!(#text, #(#formatted),*) + #ending)))
    }
}

/// The `x` and `width` of each `{x:width$}`. Some may be numbers, or empty.
fn captured_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut rest = text;
    while let Some((_, after)) = rest.split_once('{') {
        if let Some(after) = after.strip_prefix('{') {
            rest = after;
            continue;
        }
        let hole;
        (hole, rest) = after.split_once('}').unwrap_or((after, ""));
        let (name, options) = hole.split_once(':').unwrap_or((hole, ""));
        // A width or a precision is the name before a `$`, after any flag `0`.
        for before in options.rsplit('$').skip(1) {
            let count = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
            names.push(count.trim_start_matches('0'));
        }
        names.push(name.trim());
    }
    names
}
