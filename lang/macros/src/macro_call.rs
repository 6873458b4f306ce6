//! The standard library's macros that kernels can call: assertions, panics and `matches!`. `print` has the rest.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, ExprMatch, Ident, Lit, Macro, Pat, Result, Token};

use crate::operators::comparison;
use crate::proof;
use crate::signature::{last_segment, unsupported};
use crate::translator::{Translated, Translator, hygienic, literal, unit};

/// What an assertion checks.
enum Condition {
    /// A failure reports both sides. `function` is the tracer's that compares them.
    Comparison {
        left: TokenStream,
        right: TokenStream,
        function: Ident,
    },
    Other(TokenStream),
}

/// The arguments of a macro that takes expressions.
pub(crate) fn arguments(call: &Macro) -> Result<Vec<Expr>> {
    Ok(call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter().collect())
}

/// What `matches!` expands to.
fn desugar_matches(call: &Macro) -> Result<ExprMatch> {
    call.parse_body_with(|input: ParseStream<'_>| {
        let value: Expr = input.parse()?;
        let _: Token![,] = input.parse()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let keyword: Option<Token![if]> = input.parse()?;
        let guard: Option<Expr> = if keyword.is_some() { Some(input.parse()?) } else { None };
        let _: Option<Token![,]> = input.parse()?;
        syn::parse2(quote_spanned!(call.path.span()=> match (#value) { #pattern #keyword #guard => true, _ => false }))
    })
}

impl Translator {
    pub(crate) fn macro_call(&mut self, call: &Macro) -> Result<Translated> {
        let name = last_segment(&call.path).ident.to_string();
        let standard = |arguments| proof::standard_macro(&call.path, &arguments);
        let (Translated { code, diverges }, proof) = match name.as_str() {
            "matches" => (self.match_expression(&desugar_matches(call)?)?, standard(quote!((), ()))),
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
        Ok(Translated { code: quote!({ #proof; #code }), diverges })
    }

    /// The macro `name`, whose message comes after `operand_count` arguments. With none, it always fails.
    fn assertion(&mut self, call: &Macro, name: &str, operand_count: usize) -> Result<Translated> {
        let span = call.path.span();
        let arguments = arguments(call)?;
        let Some((operands, message)) = arguments.split_at_checked(operand_count) else {
            return unsupported(call, "an assertion without a condition");
        };
        let (condition, default_message) = self.condition(name, operands, span)?;

        if name.starts_with("debug_") {
            // Kernels are release builds. The condition is never run, but it still helps to infer types.
            let condition = match condition {
                Condition::Comparison { left, right, function } => tracer!(span=> #function(#left, #right)),
                Condition::Other(condition) => condition,
            };
            let closure = quote!(|| -> ::vulp::__private::Val<::core::primitive::bool> { #condition });
            let unit = unit(span);
            return Ok(quote!({ let _ = #closure; #unit }).into());
        }

        let message = match message {
            [] => default_message,
            [Expr::Lit(ExprLit { lit: Lit::Str(text), .. })] if !text.value().contains('{') => quote!(#text),
            [first, ..] => return unsupported(first, "formatted messages; use a plain string"),
        };
        let check = match condition {
            Condition::Comparison { left, right, function } => {
                // Through a closure, so that the comparison has the assertion's location.
                let [a, b] = ["left", "right"].map(hygienic);
                tracer!(span=> check_comparison(#left, #right, |#a, #b| ::vulp::__private::#function(#a, #b), #message))
            }
            Condition::Other(condition) => tracer!(span=> check(#condition, #message)),
        };
        Ok(if operands.is_empty() { Translated::diverging(span, check) } else { check.into() })
    }

    /// What must hold, and the message if it does not.
    fn condition(&mut self, name: &str, operands: &[Expr], span: Span) -> Result<(Condition, TokenStream)> {
        let failed = |text| quote!(::core::concat!("assertion failed: ", ::core::stringify!(#text)));
        let mut compare = |left, right, function| -> Result<_> {
            let left = self.operand(left)?;
            let right = self.operand(right)?;
            Ok(Condition::Comparison { left, right, function: Ident::new(function, span) })
        };
        Ok(match operands {
            [operand] => {
                let condition = if let Expr::Binary(binary) = operand
                    && let Some(function) = comparison(&binary.op)
                {
                    compare(&binary.left, &binary.right, function)?
                } else {
                    Condition::Other(self.value(operand)?)
                };
                (condition, failed(quote!(#operand)))
            }
            [left, right] if name.ends_with("eq") => (compare(left, right, "equal")?, failed(quote!(#left == #right))),
            [left, right] => (compare(left, right, "not_equal")?, failed(quote!(#left != #right))),
            _ => {
                let message = if name == "panic" { "explicit panic" } else { "entered unreachable code" };
                (Condition::Other(literal(span, false)), quote!(#message))
            }
        })
    }
}
