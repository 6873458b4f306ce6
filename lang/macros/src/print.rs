//! `println!` and `print!`. The kernel logs the values, and a closure formats them on the host.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprAssign, ExprLit, Lit, Macro, Result, Token};

use crate::signature::unsupported;
use crate::twin::{Twin, tracer};

impl Twin {
    pub(crate) fn print(&mut self, call: &Macro, ending: &str) -> Result<TokenStream> {
        let span = call.path.span();
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        let text = match arguments.first() {
            Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) => text.clone(),
            Some(other) => return unsupported(other, "a format that is not a plain string"),
            None => syn::LitStr::new("", span),
        };

        // Each logged value, with the name that it has in the closure.
        let mut logged = Vec::new();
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
        for captured in captured_names(&text.value()) {
            if let Some(local) = self.locals.iter().rev().find(|local| *local == captured).cloned()
                && !given.iter().any(|name| name == captured)
            {
                given.push(captured.to_owned());
                logged.push((local.clone(), self.operand(&syn::parse_quote!(#local))?));
            }
        }

        // Pairs within pairs, since a tuple has at most 12 fields.
        let pair = |(names, values), (name, value)| {
            (quote!((#names, #name)), tracer(span, "tuple", &[&quote!((#values, #value))]))
        };
        let (names, values) = logged.into_iter().fold((quote!(()), tracer(span, "unit", &[])), pair);
        let format = quote_spanned!(span=> |#names| ::std::format!(#text, #(#formatted),*) + #ending);
        Ok(tracer(span, "print", &[&values, &format]))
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
        let counts = options.rsplit('$').skip(1);
        let counts = counts.filter_map(|before| before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        names.extend(counts.map(|count| count.trim_start_matches('0')).chain([name.trim()]));
    }
    names
}
