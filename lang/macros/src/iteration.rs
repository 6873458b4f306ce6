//! `for`. A range that is written in place, with any `rev` and `step_by`, is counted in its own type.
//!
//! Those two need no proof that they are the host's. Rust tries `Iterator`'s methods first, since they take `self` by
//! value, and another trait's of the same kind would be ambiguous.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprForLoop, ExprRange, Ident, RangeLimits, Result};

use crate::borrow::Borrow;
use crate::expression::strip_parens;
use crate::translator::{Translated, Translator};

impl Translator {
    pub(crate) fn for_loop(&mut self, repeat: &ExprForLoop) -> Result<Translated> {
        let span = repeat.for_token.span;
        let (function, arguments) = match strip_parens(&repeat.expr) {
            Expr::Range(ExprRange { start: Some(start), end: Some(end), limits, .. }) => {
                let function = if matches!(limits, RangeLimits::Closed(_)) { "count_inclusive" } else { "count" };
                (function, vec![self.value(start)?, self.value(end)?])
            }
            values => match self.progression(values)? {
                Some(progression) => ("iterate_progression", vec![progression]),
                None => ("iterate", vec![self.value(values)?]),
            },
        };
        let borrow = if function == "iterate" { Borrow::Possible } else { Borrow::None };
        let function = Ident::new(function, span);
        // They are evaluated outside the block that `break` leaves.
        let mut setup = TokenStream::new();
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.save(argument, &mut setup)).collect();

        let item = self.temporary("item");
        let outer = self.locals.len();
        let binding = self.bind(&repeat.pat, quote!(#item), borrow)?;
        let continue_exit = self.push_loop(&repeat.label);
        let body = self.loop_body(&repeat.body, &continue_exit)?;
        let break_exit = self.pop_target().break_exit;
        self.locals.truncate(outer);

        let code = tracer!(span=> #function(#(#arguments,)* |#item| { #binding #body }));
        let block = tracer!(span=> block(|#break_exit| #code));
        Ok(quote!({ #setup #block }).into())
    }

    /// The tracer's `Progression` for `values`, if that is such a range.
    fn progression(&mut self, values: &Expr) -> Result<Option<TokenStream>> {
        match strip_parens(values) {
            Expr::Range(ExprRange { start: Some(start), end: Some(end), limits, .. }) => {
                let start = self.value(start)?;
                let end = self.value(end)?;
                let is_inclusive = matches!(limits, RangeLimits::Closed(_));
                Ok(Some(quote!(::vulp::__private::Progression::new(#start, #end, #is_inclusive))))
            }
            Expr::MethodCall(call) if call.method == "rev" || call.method == "step_by" => {
                let Some(inner) = self.progression(&call.receiver)? else { return Ok(None) };
                let method = &call.method;
                let arguments = self.values(&call.args)?;
                Ok(Some(quote_spanned!(method.span()=> #inner.#method(#(#arguments),*))))
            }
            _ => Ok(None),
        }
    }
}
