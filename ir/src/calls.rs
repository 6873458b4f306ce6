//! The calls that led to an op. A front end that inlines as it goes notes them in each [`Span`], for failures to show.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::successors;
use std::sync::Arc;

use crate::{Span, SpanDetail};

/// A call that has been inlined. All the ops of its body share it.
#[derive(Debug, PartialEq, Eq)]
pub struct InlinedCall {
    /// A hash of the other fields, so that hashing a kernel does not walk up the calls of each op.
    digest: u64,
    function: &'static str,
    /// Where it was called, with the calls that led there.
    site: Span,
}

impl Hash for InlinedCall {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.digest);
    }
}

impl Span {
    fn call(&self) -> Option<&InlinedCall> {
        if let SpanDetail::Call(call) = self.detail.as_deref()? { Some(call) } else { None }
    }

    /// Takes this for a call of `function`. The spans that are made from it by changing its line are inside that call.
    pub fn enter(&mut self, function: &'static str) {
        let mut hasher = DefaultHasher::new();
        (function, &*self).hash(&mut hasher);
        let call = InlinedCall { digest: hasher.finish(), function, site: self.clone() };
        self.detail = Some(Arc::new(SpanDetail::Call(call)));
    }

    /// The same location, however it was reached.
    pub fn without_calls(&self) -> Self {
        Self { detail: self.detail.clone().filter(|_| self.call().is_none()), ..self.clone() }
    }

    /// The same location, with only the innermost calls, which led to `other` too.
    pub fn with_calls_shared_by(&self, other: &Self) -> Self {
        let mut span = self.without_calls();
        if let (Some(own), Some(other)) = (self.call(), other.call())
            && own.function == other.function
            && own.site.without_calls() == other.site.without_calls()
        {
            let mut inside = own.site.with_calls_shared_by(&other.site);
            inside.enter(own.function);
            span.detail = inside.detail;
        }
        span
    }

    /// The location, and then each function around it and where that was called, from the innermost out.
    pub(crate) fn backtrace(&self) -> String {
        let calls = successors(self.call(), |call| call.site.call());
        let calls = String::from_iter(calls.map(|call| format!(" in `{}`, called at {}", call.function, call.site)));
        format!("{self}{calls}")
    }
}
