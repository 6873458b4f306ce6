//! A kernel apart from its arguments: what every front end gives, and every output starts from.

use std::fmt;

use rustc_hash::FxHashSet;
use vulp_ir::{Function, passes};

use super::{Parameter, Signature};
use crate::pdl::Rules;
use crate::source::Source;
use crate::{Error, Result};

/// A kernel to [compile to SPIR-V](crate::Compiled), to put in a [bundle](crate::bundle) or to export. Make one with
/// `into()`, from an [`mlir::Kernel`](crate::mlir::Kernel) or from a [`Call`](crate::Call).
///
/// Only the types of a call's arguments count, so its buffers may be [placeholders](crate::Buffer::placeholder).
pub struct Definition {
    name: String,
    /// `into()` cannot fail, so an error waits for whatever compiles it.
    body: Result<Body>,
}

/// A kernel's signature and IR.
pub(crate) struct Body {
    pub name: String,
    pub signature: Signature,
    pub function: Function,
    /// Whether it asks for 64-bit ids, and so can be compiled ahead of time for a launch past 2^31 invocations.
    pub has_wide_ids: bool,
    /// The text that it was read from, if any, for errors to underline.
    pub source: Option<Source>,
}

impl Definition {
    pub(crate) fn new(name: &str, body: Result<Body>) -> Self {
        Self { name: name.to_owned(), body }
    }

    /// Gives it another name. A generic kernel needs one for each of its instances.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Its body after `rules`, to be compiled ahead of time.
    pub(crate) fn resolve(self, rules: Option<&Rules>) -> Result<Body> {
        let body = self.body?;
        if body.function.prints {
            let name = body.name;
            return Err(Error::invalid(format!(
                "kernel `{name}` prints, which works only where vulp compiles it at launch"
            )));
        }
        Body { name: self.name, ..body }.rewritten(rules)
    }

    /// The same for several, whose names must differ.
    pub(crate) fn resolve_all(kernels: impl IntoIterator<Item = Self>, rules: Option<&Rules>) -> Result<Vec<Body>> {
        let mut names = FxHashSet::default();
        let mut bodies = Vec::new();
        for kernel in kernels {
            let name = &kernel.name;
            if !names.insert(name.clone()) {
                return Err(Error::invalid(format!(
                    "two kernels are named `{name}`. Rename one with `Definition::named`"
                )));
            }
            bodies.push(kernel.resolve(rules)?);
        }
        Ok(bodies)
    }
}

impl Body {
    /// Of a kernel that was built in this process, and runs over invocations.
    pub(crate) fn built(parameters: Vec<Parameter>, function: Function) -> Self {
        let signature = Signature::over_invocations(parameters, &function);
        Self { name: function.name.clone(), signature, function, has_wide_ids: false, source: None }
    }

    /// Its IR in the form in which rules meet it.
    pub(crate) fn canonical(&self) -> Result<Function> {
        passes::canonical(&self.function).map_err(|error| self.error(error))
    }

    /// Applies `rules` to its IR.
    pub(crate) fn rewritten(mut self, rules: Option<&Rules>) -> Result<Self> {
        if let Some(rules) = rules {
            self.function = rules.apply_to(self.canonical()?).map_err(|error| self.explain(error))?;
        }
        Ok(self)
    }

    pub(crate) fn error(&self, error: vulp_ir::Error) -> Error {
        self.explain(Error::compiling(&self.name, error))
    }

    /// Adds to an error in compiling it the line of its text that is to blame.
    pub(crate) fn explain(&self, error: Error) -> Error {
        match &self.source {
            Some(source) => source.explain(error),
            None => error,
        }
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Definition").field("name", &self.name).finish_non_exhaustive()
    }
}
