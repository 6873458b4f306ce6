//! `for`. What it goes over is told by its syntax, since an iterator is not a value in a kernel.
//!
//! The adapters need no proof that they are the host's. Rust tries `Iterator`'s methods first, since they take `self`
//! by value, and another trait's of the same kind would be ambiguous.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprForLoop, ExprMethodCall, ExprRange, Ident, RangeLimits, Result};

use crate::borrow::Borrow;
use crate::expression::strip_parens;
use crate::place::reference_to;
use crate::proof;
use crate::signature::unsupported;
use crate::translator::{Translated, Translator};

/// The twin's code for what a loop goes over, from the cheapest kind to the most general.
enum Source {
    Range {
        start: TokenStream,
        end: TokenStream,
        is_inclusive: bool,
    },
    /// A range with `rev` and `step_by`.
    Progression(TokenStream),
    /// Any iterator.
    Items(TokenStream),
}

impl Source {
    /// Something that has the adapters `rev` and `step_by`.
    fn adaptable(self) -> Self {
        let Self::Range { start, end, is_inclusive } = self else { return self };
        Self::Progression(quote!(::vulp::__private::Progression::new(#start, #end, #is_inclusive)))
    }

    /// As the tracer's `Items`, which has every adapter.
    fn items(self) -> TokenStream {
        match self {
            Self::Range { .. } => self.adaptable().items(),
            Self::Progression(values) => quote!(#values.items()),
            Self::Items(items) => items,
        }
    }
}

/// Whether `expression` is a range, or a chain of calls on a range, an `iter`, an `iter_mut` or an `into_iter`.
fn is_iterator(expression: &Expr) -> bool {
    match strip_parens(expression) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) => {
            ["iter", "iter_mut", "into_iter"].iter().any(|name| call.method == name) || is_iterator(&call.receiver)
        }
        _ => false,
    }
}

impl Translator {
    pub(crate) fn for_loop(&mut self, repeat: &ExprForLoop) -> Result<Translated> {
        let span = repeat.for_token.span;
        let source = self.source(&repeat.expr)?;
        let borrow = if let Source::Items(_) = source { self.item_borrow(&repeat.expr) } else { Borrow::None };
        let (function, arguments) = match source {
            Source::Range { start, end, is_inclusive: true } => ("count_inclusive", vec![start, end]),
            Source::Range { start, end, .. } => ("count", vec![start, end]),
            Source::Progression(values) => ("iterate_progression", vec![values]),
            Source::Items(items) => ("iterate", vec![items]),
        };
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

    /// Which references the items of `values` may be.
    fn item_borrow(&self, values: &Expr) -> Borrow {
        match strip_parens(values) {
            Expr::MethodCall(call) if is_iterator(values) => match call.method.to_string().as_str() {
                "iter" => Borrow::Shared,
                "iter_mut" => Borrow::Mutable,
                "zip" => {
                    let others = call.args.iter().map(|other| self.item_borrow(other));
                    others.fold(self.item_borrow(&call.receiver), Borrow::or)
                }
                _ => self.item_borrow(&call.receiver),
            },
            Expr::Range(_) => Borrow::None,
            _ if self.may_borrow(values) => self.borrow(values),
            // `into_iter` borrows a slice that is not behind a reference.
            _ => Borrow::Shared,
        }
    }

    /// `sequence.iter()` or `sequence.iter_mut()`, as the reference that it goes over.
    fn iterated(&mut self, sequence: &Expr, method: &Ident) -> Result<TokenStream> {
        let place = self.dereferenced(sequence)?;
        let name = self.temporary("sequence");
        let borrow = if method == "iter_mut" { Borrow::Mutable } else { Borrow::Shared };
        let proof = proof::iteration(method, borrow, &name);
        let reference = reference_to(sequence.span(), quote!(#name), borrow);
        Ok(quote!({ let #name = #place; #proof #reference }))
    }

    fn source(&mut self, values: &Expr) -> Result<Source> {
        let items = |code| Source::Items(tracer!(values.span()=> items(#code)));
        let call = match strip_parens(values) {
            Expr::Range(ExprRange { start: Some(start), end: Some(end), limits, .. }) => {
                let is_inclusive = matches!(limits, RangeLimits::Closed(_));
                return Ok(Source::Range { start: self.value(start)?, end: self.value(end)?, is_inclusive });
            }
            Expr::Range(ExprRange { start: Some(start), .. }) => {
                let start = self.value(start)?;
                return Ok(Source::Items(tracer!(values.span()=> items_from(#start))));
            }
            Expr::MethodCall(call) if is_iterator(values) => call,
            _ => return self.value(values).map(items),
        };

        let ExprMethodCall { receiver, method, args, .. } = call;
        let adapt = |source, arguments: Vec<_>| quote_spanned!(method.span()=> #source.#method(#(#arguments),*));
        Ok(match method.to_string().as_str() {
            "iter" | "iter_mut" => items(self.iterated(receiver, method)?),
            "into_iter" => self.source(receiver)?,
            "rev" | "step_by" => match self.source(receiver)?.adaptable() {
                Source::Progression(values) => Source::Progression(adapt(values, self.values(args)?)),
                source => Source::Items(adapt(source.items(), self.values(args)?)),
            },
            "enumerate" | "skip" | "take" | "copied" | "cloned" => {
                let source = self.source(receiver)?.items();
                Source::Items(adapt(source, self.values(args)?))
            }
            "zip" => {
                let source = self.source(receiver)?.items();
                let others = args.iter().map(|other| self.source(other).map(Source::items));
                Source::Items(adapt(source, others.collect::<Result<_>>()?))
            }
            _ => {
                let known = "`enumerate`, `zip`, `rev`, `step_by`, `skip`, `take` and `copied`";
                return unsupported(method, &format!("`{method}` on an iterator; they have {known}"));
            }
        })
    }
}
