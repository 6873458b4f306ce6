//! The calls that led to an op. A front end that inlines as it goes notes them in each [`Span`], for failures to show.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::successors;
use std::sync::Arc;

use crate::Span;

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
    /// Takes this for a call of `function`. The spans that are made from it by changing its line are inside that call.
    pub fn enter(&mut self, function: &'static str) {
        let mut hasher = DefaultHasher::new();
        (function, &*self).hash(&mut hasher);
        self.call = Some(Arc::new(InlinedCall { digest: hasher.finish(), function, site: self.clone() }));
    }

    /// Goes back to where its innermost call was made.
    pub fn leave(&mut self) {
        if let Some(call) = self.call.take() {
            self.clone_from(&call.site);
        }
    }

    /// The same location, however it was reached.
    pub fn without_calls(&self) -> Self {
        Self { call: None, ..self.clone() }
    }

    /// The same location, with only the innermost calls, which led to `other` too.
    pub fn with_calls_shared_by(&self, other: &Self) -> Self {
        let mut span = self.without_calls();
        if let (Some(own), Some(other)) = (&self.call, &other.call)
            && own.function == other.function
            && own.site.without_calls() == other.site.without_calls()
        {
            let mut inside = own.site.with_calls_shared_by(&other.site);
            inside.enter(own.function);
            span.call = inside.call;
        }
        span
    }

    /// The location, and then each function around it and where that was called, from the innermost out.
    pub(crate) fn backtrace(&self) -> String {
        let calls = successors(self.call.as_ref(), |call| call.site.call.as_ref());
        let calls = String::from_iter(calls.map(|call| format!(" in `{}`, called at {}", call.function, call.site)));
        format!("{self}{calls}")
    }
}
