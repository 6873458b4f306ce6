//! Assertions and panics, and the way to the other macros that kernels have.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, Macro, Result, Token};

use crate::expression::comparison;
use crate::proof;
use crate::signature::unsupported;
use crate::twin::{Traced, Twin, hidden, tracer};

impl Twin {
    pub(crate) fn macro_call(&mut self, call: &Macro) -> Result<Traced> {
        let name = call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
        let standard = |arguments| proof::standard_macro(&call.path, &arguments);
        let (traced, proof) = match name.as_str() {
            "println" => (self.print(call, "\n")?.into(), standard(quote!())),
            "print" => (self.print(call, "")?.into(), standard(quote!(""))),
            "panic" | "unreachable" => (self.assertion(call, &name, 0)?, proof::never_returns(call)),
            "assert" | "debug_assert" => (self.assertion(call, &name, 1)?, standard(quote!(true))),
            "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => {
                (self.assertion(call, &name, 2)?, standard(quote!((), ())))
            }
            _ => {
                let what = format!("`{name}!`; their only macros are assertions, panics and `println!`");
                return unsupported(&call.path, &what);
            }
        };
        Ok(traced.after(&proof))
    }

    fn assertion(&mut self, call: &Macro, full_name: &str, operand_count: usize) -> Result<Traced> {
        let name = full_name.trim_start_matches("debug_");
        let span = call.path.span();
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        let arguments: Vec<&Expr> = arguments.iter().collect();
        let Some((operands, message)) = arguments.split_at_checked(operand_count) else {
            return unsupported(call, "an assertion without a condition");
        };
        let (condition, default_message) = self.condition(name, operands, span)?;
        if name != full_name {
            // Kernels are release builds. The condition is never run, but it still helps to infer types.
            let unit = tracer(span, "unit", &[]);
            let condition = match condition {
                Condition::Comparison(left, right, function) => tracer(span, function, &[&left, &right]),
                Condition::Other(condition) => condition,
            };
            return Ok(
                quote!({ let _ = || -> ::vulp::__private::Val<::core::primitive::bool> { #condition }; #unit }).into()
            );
        }

        let message = match message {
            [] => default_message,
            [Expr::Lit(ExprLit { lit: Lit::Str(text), .. })] if !text.value().contains('{') => quote!(#text),
            [first, ..] => return unsupported(first, "formatted messages; use a plain string"),
        };
        let check = match condition {
            Condition::Comparison(left, right, function) => {
                // Through a closure, so that the comparison has the assertion's place.
                let [a, b] = ["left", "right"].map(|name| hidden(name).into_token_stream());
                let compare = tracer(span, function, &[&a, &b]);
                tracer(span, "check_comparison", &[&left, &right, &quote!(|#a, #b| #compare), &message])
            }
            Condition::Other(condition) => tracer(span, "check", &[&condition, &message]),
        };
        Ok(if operands.is_empty() { Traced::diverging(span, check) } else { check.into() })
    }

    /// What must hold, and the message if it does not.
    fn condition(&mut self, name: &str, operands: &[&Expr], span: Span) -> Result<(Condition, TokenStream)> {
        let failed = |text: TokenStream| quote!(::core::concat!("assertion failed: ", ::core::stringify!(#text)));
        let mut compared = |left, right, function| -> Result<_> {
            Ok(Condition::Comparison(self.operand(left)?, self.operand(right)?, function))
        };
        Ok(match *operands {
            [condition] => {
                let traced = if let Expr::Binary(binary) = condition
                    && let Some(function) = comparison(&binary.op)
                {
                    compared(&binary.left, &binary.right, function)?
                } else {
                    Condition::Other(self.value(condition)?)
                };
                (traced, failed(quote!(#condition)))
            }
            [left, right] => {
                let (function, operator) =
                    if name == "assert_eq" { ("equal", quote!(==)) } else { ("not_equal", quote!(!=)) };
                (compared(left, right, function)?, failed(quote!(#left #operator #right)))
            }
            _ => {
                let message = if name == "panic" { "explicit panic" } else { "entered unreachable code" };
                (Condition::Other(tracer(span, "literal", &[&quote!(false)])), quote!(#message))
            }
        })
    }
}

enum Condition {
    /// Both sides, which a failure reports, and the tracer's function that compares them.
    Comparison(TokenStream, TokenStream, &'static str),
    Other(TokenStream),
}
