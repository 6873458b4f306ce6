//! `assert!`, `panic!` and their like.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Macro, Result};

use crate::format::{Formatting, string_literal};
use crate::macro_call::{argument_text, arguments};
use crate::operators::comparison;
use crate::signature::unsupported;
use crate::translator::{Translated, Translator, hygienic, literal, unit};

/// What an assertion checks.
enum Condition {
    /// A failure can report both sides. `function` is the tracer's that compares them.
    Comparison {
        left: TokenStream,
        right: TokenStream,
        function: Ident,
    },
    Other(TokenStream),
}

/// What the host's panic says before the user's own message, for the macro `name`.
fn opening(name: &str) -> &'static str {
    match name {
        "unreachable" => "internal error: entered unreachable code: ",
        "todo" => "not yet implemented: ",
        "unimplemented" => "not implemented: ",
        "assert_eq" => "assertion `left == right` failed: ",
        "assert_ne" => "assertion `left != right` failed: ",
        _ => "",
    }
}

/// The code for the text of the macro `name`, if its `message` has nothing to format.
fn plain_text(call: &Macro, name: &str, operands: &[Expr], message: &[Expr]) -> Option<TokenStream> {
    let failed = |text| quote!(::core::concat!("assertion failed: ", #text));
    Some(match (operands, message) {
        ([], []) if name == "panic" => quote!("explicit panic"),
        ([], []) => {
            let text = opening(name).trim_end_matches(": ");
            quote!(#text)
        }
        ([_], []) => failed(argument_text(call, 0)),
        ([_, _], []) => {
            let [left, right] = [0, 1].map(|position| argument_text(call, position));
            let operator = if name == "assert_eq" { " == " } else { " != " };
            failed(quote!(#left, #operator, #right))
        }
        (_, [text]) => {
            let text = string_literal(text)?.value();
            if text.contains(['{', '}']) {
                return None;
            }
            // The error shows the sides of a comparison before this.
            let text = if operands.is_empty() { opening(name).to_owned() + &text } else { text };
            quote!(#text)
        }
        _ => return None,
    })
}

/// The check of `condition`, whose failure says `text`.
fn plain_check(span: Span, condition: Condition, text: &TokenStream) -> TokenStream {
    match condition {
        Condition::Comparison { left, right, function } => {
            // Through a closure, so that the comparison has the assertion's location.
            let [a, b] = ["left", "right"].map(hygienic);
            tracer!(span=> check_comparison(#left, #right, |#a, #b| ::vulp::__private::#function(#a, #b), #text))
        }
        Condition::Other(condition) => tracer!(span=> check(#condition, #text)),
    }
}

impl Translator {
    /// The macro `name`, whose message comes after `operand_count` arguments. With none, it always fails.
    pub(crate) fn assertion(&mut self, call: &Macro, name: &str, operand_count: usize) -> Result<Translated> {
        let span = call.path.span();
        if let Some(name) = name.strip_prefix("debug_") {
            // The twin is compiled in the user's crate, and tests this as it traces.
            let check = self.assertion(call, name, operand_count)?.code;
            let unit = unit(span);
            return Ok(quote!(if ::core::cfg!(debug_assertions) { #check } else { #unit }).into());
        }

        let arguments = arguments(call)?;
        let Some((operands, message)) = arguments.split_at_checked(operand_count) else {
            return unsupported(call, "an assertion without a condition");
        };
        let condition = self.condition(name, operands, span)?;
        let check = match plain_text(call, name, operands, message) {
            Some(text) => plain_check(span, condition, &text),
            None => self.formatted_check(call, name, condition, operand_count)?,
        };
        Ok(if operands.is_empty() { Translated::diverging(span, check) } else { check.into() })
    }

    /// What must hold.
    fn condition(&mut self, name: &str, operands: &[Expr], span: Span) -> Result<Condition> {
        let (left, right, function) = match operands {
            [Expr::Binary(binary)] => match comparison(&binary.op) {
                Some(function) => (&*binary.left, &*binary.right, function),
                None => return Ok(Condition::Other(self.value(&operands[0])?)),
            },
            [operand] => return Ok(Condition::Other(self.value(operand)?)),
            [left, right] => (left, right, if name == "assert_eq" { "equal" } else { "not_equal" }),
            _ => return Ok(Condition::Other(literal(span, false))),
        };
        let left = self.operand(left)?;
        let right = self.operand(right)?;
        Ok(Condition::Comparison { left, right, function: Ident::new(function, span) })
    }

    /// The check of `condition`, whose failure says what the host's would. The format is the argument at `start`.
    fn formatted_check(&mut self, call: &Macro, name: &str, condition: Condition, start: usize) -> Result<TokenStream> {
        let span = call.path.span();
        let mut code = TokenStream::new();
        let mut sides = quote!(::core::option::Option::None);
        let condition = match condition {
            Condition::Comparison { left, right, function } => {
                let left = self.save(left, &mut code);
                let right = self.save(right, &mut code);
                if name != "assert" {
                    sides = quote_spanned!(span=> ::core::option::Option::Some(::vulp::__private::both_sides(#left, #right)));
                }
                tracer!(span=> #function(#left, #right))
            }
            Condition::Other(condition) => condition,
        };
        let holds = self.save(condition, &mut code);

        let Formatting { text, values, names, closure } = self.formatting(call, start, "")?;
        let message = tracer!(span=> message(#holds, &[#(#names),*], || #values, #closure));
        let opening = opening(name);
        let check = tracer!(span=> check_formatted(#holds, #opening, #text, #message, #sides));
        Ok(quote!({ #code #check }))
    }
}
