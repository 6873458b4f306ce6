//! The arguments of a call, and the fields of a struct literal.
//!
//! rustc takes a closure's parameter types from the callee's bounds, so it must meet the call before the closure's
//! body. The twin therefore wraps the call in a closure of its own, defines its arguments, and only then runs it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Result};

use crate::call::as_closure;
use crate::expression::strip_parens;
use crate::format::string_literal;
use crate::translator::{Translator, hygienic, located, never_run};

/// The code for some arguments.
#[derive(Default)]
pub(crate) struct Arguments {
    /// Statements that evaluate them in order.
    pub setup: TokenStream,
    /// What to give the twin for each.
    pub passed: Vec<TokenStream>,
    /// For each, a `Val` of the type that the callee takes.
    pub types: Vec<TokenStream>,
    /// Code on the host's types that infers their coercions.
    coercions: TokenStream,
    /// Statements that give closures their bodies.
    definitions: TokenStream,
}

impl Arguments {
    /// For those that are already in variables, and need no coercion.
    pub(crate) fn plain(names: &[TokenStream]) -> Self {
        Self { passed: names.to_vec(), types: names.to_vec(), ..Self::default() }
    }

    /// Each as the host has it, for code that never runs.
    pub(crate) fn on_host(&self) -> Vec<TokenStream> {
        self.types.iter().map(|ty| tracer!(ty.span()=> typed(#ty))).collect()
    }

    /// Evaluates them, runs the statements `call`, which use them, and gives `result`.
    pub(crate) fn around(&self, call: &TokenStream, result: &TokenStream) -> TokenStream {
        let Self { setup, coercions, definitions, .. } = self;
        let coercions = (!coercions.is_empty()).then(|| never_run(coercions));
        if definitions.is_empty() {
            return quote!({ #setup #call #coercions #result });
        }
        let deferred = hygienic("deferred");
        quote!({ #setup let #deferred = || { #call #coercions #result }; #definitions #deferred() })
    }
}

/// Whether `argument` is the string literal of an `expect`, which is the only string that a kernel can pass.
fn is_message(argument: &Expr, method: Option<&Ident>) -> bool {
    string_literal(argument).is_some() && method.is_some_and(|method| method == "expect" || method == "expect_err")
}

impl Translator {
    /// `method` is the callee, if that is a method.
    pub(crate) fn arguments<'a>(
        &mut self,
        expressions: impl IntoIterator<Item = &'a Expr>,
        method: Option<&Ident>,
    ) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        for expression in expressions {
            let span = expression.span();
            let name = located(self.temporary("argument"), span);
            // A callable may be lent, as in `&mut |x| …`.
            let (callable, lend) = match strip_parens(expression) {
                Expr::Reference(reference) if reference.mutability.is_some() => {
                    (strip_parens(&reference.expr), Some(quote!(refer_mut)))
                }
                Expr::Reference(reference) => (strip_parens(&reference.expr), Some(quote!(refer))),
                whole => (whole, None),
            };
            let closure = match callable {
                Expr::Closure(closure) => Some(closure.clone()),
                Expr::Path(path) if self.local(path).is_none() => as_closure(path, method),
                _ => None,
            };
            let value = match &closure {
                Some(closure) => {
                    let (creation, definition) = self.closure_parts(closure, &name)?;
                    arguments.definitions.extend(definition);
                    creation
                }
                None if is_message(expression, method) => tracer!(span=> text(#expression)),
                None => self.value_or_function(expression)?,
            };
            arguments.setup.extend(quote!(let #name: ::vulp::__private::Val<_> = #value;));

            if let (Some(_), Some(lend)) = (&closure, lend) {
                let reference = self.save(tracer!(span=> #lend(#name)), &mut arguments.setup);
                arguments.passed.push(reference.clone());
                arguments.types.push(reference);
                continue;
            }
            if closure.is_some() || !self.borrow(expression).is_possible() {
                arguments.passed.push(name.to_token_stream());
                arguments.types.push(name.to_token_stream());
                continue;
            }
            let target = self.temporary("target");
            arguments.setup.extend(quote!(let #target = ::vulp::__private::unknown();));
            arguments.passed.push(tracer!(span=> coerce(#target, #name)));
            arguments.types.push(target.to_token_stream());
            arguments.coercions.extend(tracer!(span=> expect(#target, ::vulp::__private::typed(#name));));
        }
        Ok(arguments)
    }
}
