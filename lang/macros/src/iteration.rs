//! `for`. What it goes over is told by its syntax, since an iterator is not a value in a kernel.
//!
//! The adapters need no proof that they are the host's. Rust tries `Iterator`'s methods first, since they take `self` by
//! value, and another trait's of the same kind would be ambiguous.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprForLoop, ExprRange, Ident, RangeLimits, Result};

use crate::borrow::Borrow;
use crate::expression::bare;
use crate::place::reference_to;
use crate::proof;
use crate::signature::unsupported;
use crate::twin::{JumpTarget, Traced, Twin, tracer};

/// The twin's code for what a loop goes over, from the cheapest kind to the most general.
enum Source {
    Range {
        start: TokenStream,
        end: TokenStream,
        is_inclusive: bool,
    },
    /// A range with `rev` and `step_by`.
    Progression(TokenStream),
    Items(TokenStream),
}

impl Source {
    /// Something that has the adapters `rev` and `step_by`.
    fn adaptable(self) -> Self {
        let Self::Range { start, end, is_inclusive } = self else { return self };
        Self::Progression(quote!(::vulp::__private::Progression::new(#start, #end, #is_inclusive)))
    }

    fn items(self) -> TokenStream {
        match self {
            Self::Range { .. } => self.adaptable().items(),
            Self::Progression(values) => quote!(#values.items()),
            Self::Items(items) => items,
        }
    }
}

fn is_iterator(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) => {
            ["iter", "iter_mut", "into_iter"].iter().any(|name| call.method == name) || is_iterator(&call.receiver)
        }
        _ => false,
    }
}

impl Twin {
    pub(crate) fn for_loop(&mut self, repeat: &ExprForLoop) -> Result<Traced> {
        let span = repeat.for_token.span;
        let (function, values) = match self.source(&repeat.expr)? {
            Source::Range { start, end, is_inclusive: true } => ("count_inclusive", vec![start, end]),
            Source::Range { start, end, .. } => ("count", vec![start, end]),
            Source::Progression(values) => ("progress", vec![values]),
            Source::Items(items) => ("iterate", vec![items]),
        };
        let names: Vec<_> = values.iter().map(|_| self.temporary("range").into_token_stream()).collect();
        let item = self.temporary("item");
        let outer = self.locals.len();
        let borrow = if function == "iterate" { self.item_borrow(&repeat.expr) } else { Borrow::None };
        let binding = self.bind(&repeat.pat, Some(quote!(#item)), borrow)?;
        let (round, JumpTarget { exit, .. }) =
            self.with_target(repeat.label.as_ref(), true, |this| this.round(&repeat.body))?;
        self.locals.truncate(outer);

        let body = quote!(|#item| { #binding #round });
        let count = tracer(span, function, &names.iter().chain([&body]).collect::<Vec<_>>());
        let block = tracer(span, "block", &[&quote!(|#exit| #count)]);
        Ok(quote!({ #(let #names = #values;)* #block }).into())
    }

    /// Which references the items of `values` may be.
    fn item_borrow(&self, values: &Expr) -> Borrow {
        match bare(values) {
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
        let proof = proof::iteration(method, &name);
        let reference = reference_to(sequence.span(), quote!(#name), method == "iter_mut");
        Ok(quote!({ let #name = #place; #proof #reference }))
    }

    fn source(&mut self, values: &Expr) -> Result<Source> {
        let items = |code| Source::Items(tracer(values.span(), "items", &[&code]));
        let call = match bare(values) {
            Expr::Range(ExprRange { start: Some(start), end: Some(end), limits, .. }) => {
                let is_inclusive = matches!(limits, RangeLimits::Closed(_));
                return Ok(Source::Range { start: self.value(start)?, end: self.value(end)?, is_inclusive });
            }
            Expr::Range(ExprRange { start: Some(start), .. }) => {
                return Ok(Source::Items(tracer(values.span(), "items_from", &[&self.value(start)?])));
            }
            Expr::MethodCall(call) if is_iterator(values) => call,
            _ => return self.value(values).map(items),
        };
        let method = &call.method;
        let span = call.method.span();
        let receiver = &*call.receiver;
        let adapt =
            |source: TokenStream, arguments: &[TokenStream]| quote_spanned!(span=> #source.#method(#(#arguments),*));
        Ok(match method.to_string().as_str() {
            "iter" | "iter_mut" => items(self.iterated(receiver, method)?),
            "into_iter" => self.source(receiver)?,
            "rev" | "step_by" => match (self.source(receiver)?.adaptable(), self.values(&call.args)?) {
                (Source::Progression(values), arguments) => Source::Progression(adapt(values, &arguments)),
                (source, arguments) => Source::Items(adapt(source.items(), &arguments)),
            },
            "enumerate" | "skip" | "take" | "copied" | "cloned" => {
                Source::Items(adapt(self.source(receiver)?.items(), &self.values(&call.args)?))
            }
            "zip" => {
                let first = self.source(receiver)?.items();
                let others = call.args.iter().map(|other| self.source(other).map(Source::items));
                Source::Items(adapt(first, &others.collect::<Result<Vec<_>>>()?))
            }
            _ => {
                let known = "`enumerate`, `zip`, `rev`, `step_by`, `skip`, `take` and `copied`";
                return unsupported(method, &format!("`{method}` on an iterator; they have {known}"));
            }
        })
    }
}
