//! Rewrites that are written as patterns in MLIR's `pdl` dialect.
//!
//! [`Rules`] rewrite a [`Module`](crate::mlir::Module) as a [`Pass`](crate::mlir::Pass), or every kernel of a device
//! through [`DeviceOptions::rules`](crate::DeviceOptions::rules).

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use vulp_compiler::passes::InterpreterLinker;
use vulp_ir::Function;
use vulp_mlir::pdl;
pub use vulp_mlir::pdl::{Handle, Program};

use crate::library::Library;
use crate::source::Source;
use crate::{Error, Result};

type Listener = dyn Fn(&Firing) + Send + Sync;

/// PDL patterns, compiled into one matcher, and the native functions that they call.
#[derive(Clone)]
#[must_use]
pub struct Rules(Arc<AssertUnwindSafe<Inner>>);

#[derive(Clone)]
struct Inner {
    rules: pdl::Rules,
    source: Source,
    listener: Option<Arc<Listener>>,
}

/// A pattern that has been applied. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Firing {
    /// The pattern's name, if it has one.
    pub name: Option<String>,
    /// Where the pattern is, as `file:line:column`.
    pub pattern: String,
    /// The name of the op at its root.
    pub op: String,
    /// Where that op is.
    pub place: String,
}

/// What [`Rules::check`] found for one pattern. It displays as a report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// The pattern's name and place.
    pub pattern: String,
    /// What was found.
    pub outcome: Outcome,
}

/// Whether a pattern's two sides agree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// They do, as far as they were tried.
    #[non_exhaustive]
    Agrees {
        /// How many programs that it matches were run.
        programs: usize,
        /// On how many inputs in all.
        inputs: usize,
    },
    /// A counterexample, or the invalid program that the rewrite made.
    Differs(String),
    /// No program that it matches could be made and run.
    Unchecked,
}

impl Rules {
    /// The public constructors are beside `Module`, in `mlir/rules.rs`.
    pub(crate) fn of_ir(ir: &vulp_ir::Module, source: &Source) -> Result<Self> {
        let rules = pdl::Rules::new(ir).map_err(|error| source.error(error))?;
        Ok(Self(Arc::new(AssertUnwindSafe(Inner { rules, source: source.clone(), listener: None }))))
    }

    fn changed(self, change: impl FnOnce(&mut Inner)) -> Self {
        let mut inner = self.0.0.clone();
        change(&mut inner);
        Self(Arc::new(AssertUnwindSafe(inner)))
    }

    /// Registers a test for `pdl.apply_native_constraint`. It takes the place of one of vulp's own of that name.
    pub fn constraint(self, name: &str, holds: impl Fn(&Program, &[Handle]) -> bool + Send + Sync + 'static) -> Self {
        self.constraint_with_results(name, move |program, arguments| holds(program, arguments).then(Vec::new))
    }

    /// The same, for one that gives results. It gives `None` if it does not hold.
    pub fn constraint_with_results(
        self,
        name: &str,
        constraint: impl Fn(&Program, &[Handle]) -> Option<Vec<Handle>> + Send + Sync + 'static,
    ) -> Self {
        self.changed(|inner| _ = inner.rules.constraints.insert(name.to_owned(), Arc::new(constraint)))
    }

    /// Registers a function for `pdl.apply_native_rewrite`, or for `pdl.rewrite %root with "name"`, which passes the
    /// root first. It gives its results, or the reason why it failed.
    pub fn rewrite(
        self,
        name: &str,
        rewrite: impl Fn(&mut Program, &[Handle]) -> Result<Vec<Handle>, String> + Send + Sync + 'static,
    ) -> Self {
        self.changed(|inner| _ = inner.rules.rewrites.insert(name.to_owned(), Arc::new(rewrite)))
    }

    /// Calls `listener` each time that a pattern is applied.
    pub fn on_firing(self, listener: impl Fn(&Firing) + Send + Sync + 'static) -> Self {
        self.changed(|inner| inner.listener = Some(Arc::new(listener)))
    }

    pub(crate) fn check_with(&self, library: &Library) -> Result<Vec<Check>> {
        let verdicts = self.0.rules.check(&InterpreterLinker(library)).map_err(|error| self.0.source.error(error))?;
        let outcome = |verdict| match verdict {
            pdl::Verdict::Agrees { programs, inputs } => Outcome::Agrees { programs, inputs },
            pdl::Verdict::Differs(report) => Outcome::Differs(report),
            pdl::Verdict::Unchecked => Outcome::Unchecked,
        };
        Ok(verdicts.into_iter().map(|(pattern, verdict)| Check { pattern, outcome: outcome(verdict) }).collect())
    }

    fn notify(&self, firing: pdl::Firing<'_>) {
        if let Some(listener) = &self.0.listener {
            let pdl::Firing { name, pattern, op, place } = firing;
            listener(&Firing {
                name: name.map(str::to_owned),
                pattern: pattern.to_string(),
                op: op.to_owned(),
                place: place.to_string(),
            });
        }
    }

    pub(crate) fn apply(&self, module: &vulp_ir::Module) -> Result<vulp_ir::Module> {
        self.0.rules.apply(module, &mut |firing| self.notify(firing)).map_err(|error| self.0.source.error(error))
    }

    pub(crate) fn apply_to(&self, kernel: Function) -> Result<Function> {
        let name = kernel.name.clone();
        self.0.rules.apply_to(kernel, &mut |firing| self.notify(firing)).map_err(|error| Error::compiling(&name, error))
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules").field("name", &self.0.source.name).finish_non_exhaustive()
    }
}

impl fmt::Display for Firing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, pattern, op, place } = self;
        match name {
            Some(name) => write!(f, "{place}: `@{name}` ({pattern}) rewrote `{op}`"),
            None => write!(f, "{place}: the pattern at {pattern} rewrote `{op}`"),
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pattern = &self.pattern;
        match &self.outcome {
            Outcome::Agrees { programs, inputs } => {
                write!(f, "ok: {pattern}, on {inputs} inputs of {programs} programs")
            }
            Outcome::Differs(report) => write!(f, "WRONG: {pattern}: {}", report.trim_end()),
            Outcome::Unchecked => write!(f, "UNCHECKED: {pattern}: vulp could make and run no program that it matches"),
        }
    }
}
