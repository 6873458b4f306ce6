//! The macros that kernels have: assertions and panics.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, Macro, Result, Token};

use crate::signature::unsupported;
use crate::twin::{Traced, Twin, tracer};

impl Twin {
    pub(crate) fn macro_call(&mut self, call: &Macro) -> Result<Traced> {
        let full_name = call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
        let (name, span) = (full_name.trim_start_matches("debug_"), call.path.span());
        let operand_count = match name {
            "panic" | "unreachable" => 0,
            "assert" => 1,
            "assert_eq" | "assert_ne" => 2,
            _ => {
                return unsupported(
                    &call.path,
                    &format!("`{full_name}!`; their only macros are assertions and panics"),
                );
            }
        };
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        let arguments: Vec<&Expr> = arguments.iter().collect();
        let Some((operands, message)) = arguments.split_at_checked(operand_count) else {
            return unsupported(call, "an assertion without a condition");
        };
        let (condition, default_message) = self.condition(name, operands, span)?;
        if name != full_name {
            // Kernels are release builds. The condition is never run, but it still helps to infer types.
            let unit = tracer(span, "unit", &[]);
            return Ok(quote!({ let _ = || -> ::vulp::__private::Val<bool> { #condition }; #unit }).into());
        }

        let message = match message {
            [] => default_message,
            [Expr::Lit(ExprLit { lit: Lit::Str(text), .. })] if !text.value().contains('{') => quote!(#text),
            [first, ..] => return unsupported(first, "formatted messages; use a plain string"),
        };
        let check = tracer(span, "check", &[&condition, &message]);
        Ok(if operands.is_empty() { Traced::diverging(span, check) } else { check.into() })
    }

    /// What must hold, and the message if it does not.
    fn condition(&mut self, name: &str, operands: &[&Expr], span: Span) -> Result<(TokenStream, TokenStream)> {
        let failed = |text: TokenStream| quote!(concat!("assertion failed: ", stringify!(#text)));
        Ok(match *operands {
            [condition] => (self.value(condition)?, failed(quote!(#condition))),
            [left, right] => {
                let (function, operator) =
                    if name == "assert_eq" { ("equal", quote!(==)) } else { ("not_equal", quote!(!=)) };
                (
                    tracer(span, function, &[&self.value(left)?, &self.value(right)?]),
                    failed(quote!(#left #operator #right)),
                )
            }
            _ => {
                let message = if name == "panic" { "explicit panic" } else { "entered unreachable code" };
                (tracer(span, "literal", &[&quote!(false)]), quote!(#message))
            }
        })
    }
}
