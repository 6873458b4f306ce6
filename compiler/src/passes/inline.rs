//! Replaces every call with its callee's body.

use crate::ir::{Attr, Builder, Copier, Function, FunctionId, MAX_DEPTH, Module, Op, Rewrite, Value, Values, rewrite};
use crate::{Error, Result};

/// The function `entry`, with no calls left.
pub fn inline(module: &Module, entry: FunctionId) -> Result<Function> {
    rewrite(module.function(entry), &mut Inliner { module, active: vec![entry], calls: 0 })
}

struct Inliner<'a> {
    module: &'a Module,
    active: Vec<FunctionId>,
    calls: usize,
}

impl Rewrite for Inliner<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Attr::Callee(id) = op.attr else {
            return copier.keep(self, b, op, operands);
        };
        if let Some(start) = self.active.iter().position(|&active| active == id) {
            let cycle =
                self.active[start..].iter().chain([&id]).map(|&id| format!("@{}", self.module.function(id).name));
            let cycle = cycle.collect::<Vec<_>>().join(" -> ");
            return Err(Error::invalid(&op.span, format!("a kernel cannot recurse, but these calls do: {cycle}")));
        }
        if self.active.len() > MAX_DEPTH {
            return Err(b.too_deep());
        }
        // Calls count as ops, or a tree of calls to empty functions could take for ever.
        self.calls += 1;
        b.check_size_with(self.calls)?;

        let callee = self.module.function(id);
        self.active.push(id);
        let results = Copier::new(callee).splice(self, b, &callee.body, operands);
        self.active.pop();
        results
    }
}
