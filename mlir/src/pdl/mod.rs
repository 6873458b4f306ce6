//! PDL: rewrite patterns that are written in MLIR.
//!
//! | Module | Job |
//! | --- | --- |
//! | `pattern` | Reads and verifies a `pdl.pattern` |
//! | `predicates`, `traversal` | Turn a pattern into predicates: questions about an op, with the answers that it needs |
//! | `matcher` | Merges all the patterns' predicates into one tree, and runs that on an op |
//! | `program`, `handle` | The program that is being rewritten, and references into it |
//! | `driver`, `rewrite`, `natives` | Apply patterns until none matches |
//! | `interp` | Writes the tree and the rewrites in the `pdl_interp` dialect |
//! | `check` | Tests a pattern on random programs |
//!
//! They work on MLIR's generic form, in which every op has a name and attributes. The result is verified as it is
//! imported into the IR again.

mod check;
mod driver;
mod handle;
mod interp;
mod matcher;
mod natives;
mod pattern;
mod predicates;
mod program;
mod rewrite;
mod traversal;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{Attr, Error, Form, Function, Module, Op, OpKind, Result, Type, Value, list};

pub use self::check::{Check, Outcome};
pub use self::driver::Firing;
pub use self::handle::Handle;
pub(crate) use self::interp::convert;
use self::matcher::Matcher;
use self::pattern::Pattern;
pub use self::program::Program;

/// A native constraint. It gives its results, or `None` if it does not hold.
type Constraint = dyn Fn(&Program, &[Handle]) -> Option<Vec<Handle>> + Send + Sync;

/// A native rewrite. It gives its results, or the reason why it failed.
type Rewrite = dyn Fn(&mut Program, &[Handle]) -> Result<Vec<Handle>, String> + Send + Sync;

type Listener = dyn Fn(&Firing) + Send + Sync;

/// Patterns, compiled into one matcher, and the native functions that they may call besides vulp's own.
#[derive(Clone)]
pub struct Rules {
    matcher: Arc<Matcher>,
    /// The user's native constraints, by name. One overrides vulp's own of that name.
    pub constraints: FxHashMap<String, Arc<Constraint>>,
    /// The same for native rewrites.
    pub rewrites: FxHashMap<String, Arc<Rewrite>>,
    /// Called each time that a pattern is applied.
    pub listener: Option<Arc<Listener>>,
}

/// Verifies the patterns in the bodies of `module` and of those inside it, and returns them.
pub(crate) fn patterns(module: &Module) -> Result<Vec<Pattern>> {
    let mut patterns = Vec::new();
    for op in module.functions.iter().flat_map(|function| function.all_ops()) {
        if let Attr::Foreign(foreign) = &op.attr {
            patterns.extend(Pattern::read(&foreign.operation)?);
        }
    }
    Ok(patterns)
}

/// Whether `op` is on scalars, and does no arithmetic on `index`.
fn can_compile(kernel: &Function, op: &Op) -> bool {
    use Form::*;
    let is_plain = |&value: &Value| match kernel.ty(value) {
        Type::Index => op.kind == OpKind::IndexCastUI || !op.kind.is_lanewise(),
        ty => (ty.is_scalar() && ty.is_computable()) || (ty.is_memref() && !op.kind.is_lanewise()),
    };
    !matches!(op.kind.form(), Any | Pair(..) | Carry | Count | Axis | Call)
        && op.operands.iter().chain(&op.results).all(is_plain)
}

impl Rules {
    /// Compiles the patterns of `module`, which must have at least one.
    pub fn new(module: &Module) -> Result<Self> {
        let patterns = patterns(module)?;
        if patterns.is_empty() {
            let start = module.root.map(|root| module.function(root).span()).unwrap_or_default();
            return Err(Error::invalid(&start, "there is no `pdl.pattern` in this file"));
        }
        Ok(Self {
            matcher: Arc::new(Matcher::new(patterns)?),
            constraints: FxHashMap::default(),
            rewrites: FxHashMap::default(),
            listener: None,
        })
    }

    /// Rules that are a part of vulp.
    pub(crate) fn built_in(name: &str, text: &str) -> Self {
        let rules = crate::text::parse(text, name).and_then(|module| Self::new(&module));
        rules.expect("vulp's own rules are well formed")
    }

    /// Does [`apply`](Self::apply) to a kernel that is ready to compile, and must stay so.
    pub fn apply_to(&self, function: Function) -> Result<Function> {
        // The rules work on the generic form, which does not hold these.
        let Function { addressing, prints, tiling, .. } = function;
        let formatters = function.formatters.clone();
        let mut kernel = self.apply(&function.into())?.functions.swap_remove(0);
        kernel.addressing = addressing;
        kernel.prints = prints;
        kernel.formatters = formatters;
        kernel.tiling = tiling;
        kernel.header = None;

        if let Some(op) = kernel.all_ops().find(|op| !can_compile(&kernel, op)) {
            let name = op.spelled(&kernel);
            let types = list(kernel.types(&op.results));
            let message = format!("the rules made a `{name}` that gives `({types})`, which a kernel cannot have");
            return Err(Error::invalid(&op.span, message));
        }
        Ok(kernel)
    }
}
