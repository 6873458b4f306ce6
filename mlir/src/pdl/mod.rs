//! PDL: rewrite patterns that are written in MLIR.
//!
//! `pattern` reads and verifies them. `predicates` turns each into questions about an op, and `matcher` merges those
//! into one tree, which `interp` prints and `driver` runs. They work on MLIR's generic form, in which every op has a
//! name and attributes, and the result is verified as it is imported again.

mod check;
mod driver;
mod handle;
mod instance;
mod interp;
mod matcher;
mod natives;
mod pattern;
mod poison;
mod predicates;
mod program;
mod rewrite;
mod verify;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{Attr, Error, Form, Function, Module, Op, OpKind, Result, Type, Value, list};

pub use self::check::Verdict;
pub use self::driver::Firing;
pub use self::handle::Handle;
pub(crate) use self::interp::convert;
use self::matcher::Matcher;
use self::pattern::Pattern;
pub use self::program::Program;

/// A constraint's results, or `None` if it does not hold.
pub type Constraint = dyn Fn(&Program, &[Handle]) -> Option<Vec<Handle>> + Send + Sync;

pub type Rewrite = dyn Fn(&mut Program, &[Handle]) -> Result<Vec<Handle>, String> + Send + Sync;

/// Patterns, compiled into one matcher, and the native functions that they may call besides vulp's own.
#[derive(Clone)]
pub struct Rules {
    matcher: Arc<Matcher>,
    pub constraints: FxHashMap<String, Arc<Constraint>>,
    pub rewrites: FxHashMap<String, Arc<Rewrite>>,
}

/// Verifies the patterns in the bodies of `module` and of those inside it, and returns them.
pub(crate) fn patterns(module: &Module) -> Result<Vec<Pattern>> {
    let ops = module.functions.iter().flat_map(|function| function.walk(&function.body));
    let foreign =
        ops.filter_map(|op| if let Attr::Foreign(foreign) = &op.attr { Some(&foreign.operation) } else { None });
    foreign.filter_map(|operation| Pattern::read(operation).transpose()).collect()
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
        })
    }

    /// Rules that are a part of vulp.
    pub(crate) fn built_in(name: &str, text: &str) -> Self {
        crate::text::parse(text, name).and_then(|module| Self::new(&module)).expect("vulp's own rules are well formed")
    }

    /// Applies them until none matches.
    pub fn apply(&self, module: &Module, fired: &mut dyn FnMut(Firing<'_>)) -> Result<Module> {
        driver::apply(self, module, fired)
    }

    /// The same, for a kernel that is ready to compile, and must stay so.
    pub fn apply_to(&self, function: Function, fired: &mut dyn FnMut(Firing<'_>)) -> Result<Function> {
        let mut kernel = self.apply(&function.into(), fired)?.functions.swap_remove(0);
        kernel.header = None;
        let misfit = kernel.walk(&kernel.body).find(|op| !can_compile(&kernel, op));
        misfit.map_or(Ok(()), |op| {
            let name = op.spelled(&kernel);
            let types = list(kernel.types(&op.results));
            Err(Error::invalid(
                &op.span,
                format!("the rules made a `{name}` that gives `({types})`, which a kernel cannot have"),
            ))
        })?;
        Ok(kernel)
    }
}
