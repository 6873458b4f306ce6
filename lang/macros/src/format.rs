//! A format string and its arguments. The kernel computes the values, and a closure formats them on the host.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprAssign, ExprLit, Ident, Lit, LitStr, Macro, Result};

use crate::expression::strip_parens;
use crate::macro_call::{argument_text, arguments};
use crate::signature::{last_segment, unsupported};
use crate::translator::{Translator, hygienic, unit};

/// Macros that expand to a literal.
const LITERAL_MACROS: [&str; 8] =
    ["argument_text", "column", "concat", "env", "file", "line", "module_path", "stringify"];

/// The arguments of a macro that formats, split between the kernel and the host.
pub(crate) struct Formatting {
    pub text: LitStr,
    /// The twin's code for the values, in pairs within pairs, since a tuple has at most 12 fields.
    pub values: TokenStream,
    /// The code for what each value is called.
    pub names: Vec<TokenStream>,
    /// The closure that makes a `String` of them.
    pub closure: TokenStream,
}

/// A value that the kernel computes for the host to format.
struct Computed {
    /// What the closure calls it.
    variable: Ident,
    /// The code for what the user calls it.
    name: TokenStream,
    code: TokenStream,
}

/// `expression`, if it is a string literal.
pub(crate) fn string_literal(expression: &Expr) -> Option<&LitStr> {
    if let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = strip_parens(expression) { Some(text) } else { None }
}

impl Translator {
    /// The arguments of `call` from the one at `start` are those of `format!`, or none. `ending` follows the text.
    pub(crate) fn formatting(&mut self, call: &Macro, start: usize, ending: &str) -> Result<Formatting> {
        let span = call.path.span();
        let arguments = arguments(call)?;
        let text = match arguments.get(start) {
            None => LitStr::new("", span),
            Some(first) => match string_literal(first) {
                Some(text) => text.clone(),
                None => return unsupported(first, "a format that is not a plain string"),
            },
        };

        let mut computed = Vec::new();
        // The arguments of the closure's `format!`, and the names that those have.
        let mut formatted = Vec::new();
        let mut given = Vec::new();
        for (position, argument) in arguments.iter().enumerate().skip(start + 1) {
            let (key, name, value) = match argument {
                Expr::Assign(ExprAssign { left, right, .. }) => {
                    given.push(left.to_token_stream().to_string());
                    (quote!(#left =), quote!(::core::stringify!(#left)), &**right)
                }
                _ => (TokenStream::new(), argument_text(call, position), argument),
            };
            if self.is_known_to_host(value) {
                formatted.push(quote!(#argument));
                continue;
            }
            let variable = self.temporary("formatted");
            formatted.push(quote!(#key #variable));
            computed.push(Computed { variable, name, code: self.operand(value)? });
        }

        // Variables that only the text names, as in `{x}`.
        for captured in captured_names(&text.value()) {
            let own_name = if captured == "self" { hygienic("self").to_string() } else { captured.to_owned() };
            if let Some(local) = self.locals.iter().rfind(|local| local.name.unraw() == own_name)
                && !given.iter().any(|name| name == captured)
            {
                let local = local.name.clone();
                let key = Ident::new(captured, text.span());
                let variable = self.temporary("formatted");
                given.push(captured.to_owned());
                formatted.push(quote!(#key = #variable));
                computed.push(Computed {
                    variable,
                    name: quote!(#captured),
                    code: self.operand(&syn::parse_quote!(#local))?,
                });
            } else if let Ok(mut name) = syn::parse_str::<Ident>(captured)
                && !given.iter().any(|name| name == captured)
            {
                name.set_span(text.span());
                self.note_free(&name);
            }
        }

        let mut pattern = quote!(());
        let mut values = unit(span);
        let mut names = Vec::new();
        for Computed { variable, name, code } in computed {
            pattern = quote!((#pattern, #variable));
            values = tracer!(span=> tuple((#values, #code)));
            names.push(name);
        }
        let closure = quote!(|#pattern| ::std::format!(#text, #(#formatted),*) + #ending);
        Ok(Formatting { text, values, names, closure })
    }

    /// Whether `expression` is a literal or a constant, which need be no value that kernels can have.
    fn is_known_to_host(&self, expression: &Expr) -> bool {
        match strip_parens(expression) {
            Expr::Lit(_) => true,
            Expr::Macro(call) => LITERAL_MACROS.iter().any(|name| last_segment(&call.mac.path).ident == name),
            Expr::Path(path) => self.local(path).is_none(),
            _ => false,
        }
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
