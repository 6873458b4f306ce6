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
pub use vulp_mlir::pdl::{Check, Firing, Handle, Outcome, Program};

use crate::library::Library;
use crate::source::Source;
use crate::{Error, Result};

/// PDL patterns, compiled into one matcher, and the native functions that they call.
#[derive(Clone)]
#[must_use]
pub struct Rules(Arc<AssertUnwindSafe<Inner>>);

#[derive(Clone)]
struct Inner {
    rules: pdl::Rules,
    /// The text of the patterns, for errors to quote.
    source: Source,
}

impl Rules {
    /// Compiles the patterns of `ir`. The public constructors are beside `Module`, in `mlir/rules.rs`.
    pub(crate) fn of_ir(ir: &vulp_ir::Module, source: &Source) -> Result<Self> {
        let rules = pdl::Rules::new(ir).map_err(|error| source.error(error))?;
        Ok(Self(Arc::new(AssertUnwindSafe(Inner { rules, source: source.clone() }))))
    }

    /// A copy with `change` made to it. Other clones stay as they are.
    fn changed(self, change: impl FnOnce(&mut pdl::Rules)) -> Self {
        let mut inner = self.0.0.clone();
        change(&mut inner.rules);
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
        self.changed(|rules| _ = rules.constraints.insert(name.to_owned(), Arc::new(constraint)))
    }

    /// Registers a function for `pdl.apply_native_rewrite`, or for `pdl.rewrite %root with "name"`, which passes the
    /// root first. It gives its results, or the reason why it failed.
    pub fn rewrite(
        self,
        name: &str,
        rewrite: impl Fn(&mut Program, &[Handle]) -> Result<Vec<Handle>, String> + Send + Sync + 'static,
    ) -> Self {
        self.changed(|rules| _ = rules.rewrites.insert(name.to_owned(), Arc::new(rewrite)))
    }

    /// Calls `listener` each time that a pattern is applied.
    pub fn on_firing(self, listener: impl Fn(&Firing) + Send + Sync + 'static) -> Self {
        self.changed(|rules| rules.listener = Some(Arc::new(listener)))
    }

    /// Does [`check`](Self::check), with inexact ops from `library`.
    pub(crate) fn check_with(&self, library: &Library) -> Result<Vec<Check>> {
        self.0.rules.check(&InterpreterLinker(library)).map_err(|error| self.0.source.error(error))
    }

    /// Rewrites a module until no pattern matches.
    pub(crate) fn apply(&self, module: &vulp_ir::Module) -> Result<vulp_ir::Module> {
        self.0.rules.apply(module).map_err(|error| self.0.source.error(error))
    }

    /// Rewrites a kernel that is ready to compile, and must stay so.
    pub(crate) fn apply_to(&self, kernel: Function) -> Result<Function> {
        let name = kernel.name.clone();
        self.0.rules.apply_to(kernel).map_err(|error| Error::compiling(&name, error))
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules").field("name", &self.0.source.name).finish_non_exhaustive()
    }
}
