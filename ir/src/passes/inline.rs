//! Replaces calls with their callees' bodies.

use std::ptr;

use rustc_hash::FxHashSet;

use crate::{
    Attr, Builder, Copier, Definer, Error, Function, FunctionId, Header, MAX_OPS, Module, Op, OpKind, Result, Rewrite,
    Value, Values, rewrite,
};

/// The longest chain of calls.
const MAX_CALL_DEPTH: usize = 256;

/// The function `entry`, with every call inlined but those to functions that have no single block for a body.
///
/// Fails on recursion, and on a result that is too large.
pub fn inline(module: &Module, entry: FunctionId) -> Result<Function> {
    let mut inliner = Inliner { module, inlines: &|_, callee| has_body(module.function(callee)) };
    inliner.check_sizes([entry])?;
    rewrite(module.function(entry), &mut inliner)
}

/// Inlines in every function, as MLIR's pass does, and drops the private functions that nothing needs any more.
///
/// It leaves a call if the callee has unknown ops or over `threshold` percent of its caller's ops, or if the call or
/// the callee has `no_inline`. A dropped function stays in the list as an empty one, so that ids do not change.
pub fn inline_module(module: &Module, threshold: Option<usize>) -> Result<Module> {
    let can_inline: Vec<bool> = module.functions.iter().map(can_inline).collect();
    let mut is_kept: Vec<bool> = module.functions.iter().map(|function| is_needed(module, function)).collect();
    let mut calls_left = FxHashSet::default();
    for caller in &module.functions {
        for (op, callee) in calls(caller) {
            let size = module.function(callee).op_count();
            let is_large = threshold.is_some_and(|percent| 100 * size > percent.saturating_mul(caller.op_count()));
            if !can_inline[callee.index()] || op.notes.attributes.get("no_inline").is_some() || is_large {
                calls_left.insert(ptr::from_ref(op));
                is_kept[callee.index()] = true;
            }
        }
    }

    let mut inliner = Inliner { module, inlines: &|op, _| !calls_left.contains(&ptr::from_ref(op)) };
    inliner.check_sizes(module.ids().filter(|id| is_kept[id.index()]))?;
    let is_dropped =
        |op: &Op| matches!((op.kind, &op.attr), (OpKind::Define, Attr::Callee(id)) if !is_kept[id.index()]);
    let mut kept_in_order = is_kept.iter();
    module.map(|function| {
        let Some(true) = kept_in_order.next() else { return Ok(Function::default()) };
        let mut inlined = rewrite(function, &mut inliner)?;
        inlined.body.ops.retain(|id| !is_dropped(&inlined.ops[id.index()]));
        Ok(inlined)
    })
}

fn can_inline(function: &Function) -> bool {
    let refuses = function.header.as_ref().is_some_and(|header| header.attributes.get("no_inline").is_some());
    has_body(function) && !refuses && !function.contains(OpKind::Foreign)
}

/// Whether `function` must stay even if no call to it is left.
fn is_needed(module: &Module, function: &Function) -> bool {
    let is_private = |header: &Header| header.definer == Definer::Func && !header.is_public();
    !function.header.as_deref().is_some_and(is_private)
        || !has_body(function)
        || module.mentioned.contains(&function.name[..])
}

fn has_body(function: &Function) -> bool {
    function.header.as_ref().is_none_or(|header| header.blocks.is_none())
}

/// Each call in `function`, and its callee.
fn calls(function: &Function) -> impl Iterator<Item = (&Op, FunctionId)> {
    function.all_ops().filter_map(|op| match op.attr {
        Attr::Callee(callee) if op.kind == OpKind::Call => Some((op, callee)),
        _ => None,
    })
}

struct Inliner<'a> {
    module: &'a Module,
    /// Whether to inline this call, of this callee.
    inlines: &'a dyn Fn(&Op, FunctionId) -> bool,
}

/// How far the search of the call graph has come with a function.
#[derive(Clone, Copy)]
enum Visit {
    New,
    /// It is on the current path, so a call to it is recursion.
    Open,
    /// How many ops it has once inlined, counting the calls too, and its longest chain of calls.
    Sized {
        ops: usize,
        depth: usize,
    },
}

impl Inliner<'_> {
    fn inlined_calls(&self, caller: FunctionId) -> impl Iterator<Item = (&Op, FunctionId)> {
        calls(self.module.function(caller)).filter(|&(op, callee)| (self.inlines)(op, callee))
    }

    /// Finds recursion, and results past the limits, before anything is copied. It searches depth first from `roots`.
    fn check_sizes(&self, roots: impl IntoIterator<Item = FunctionId>) -> Result<()> {
        let module = self.module;
        let mut visits = vec![Visit::New; module.functions.len()];
        let mut added = 0;
        for root in roots {
            let mut path = vec![(root, self.inlined_calls(root))];
            visits[root.index()] = Visit::Open;
            while let Some((id, calls)) = path.last_mut() {
                let Some((op, callee)) = calls.next() else {
                    visits[id.index()] = self.measure(*id, &visits)?;
                    path.pop();
                    continue;
                };
                match visits[callee.index()] {
                    Visit::New => {
                        visits[callee.index()] = Visit::Open;
                        path.push((callee, self.inlined_calls(callee)));
                    }
                    Visit::Open => {
                        let cycle = path.iter().map(|step| step.0).skip_while(|&id| id != callee).chain([callee]);
                        let names: Vec<_> = cycle.map(|id| format!("@{}", module.function(id).name)).collect();
                        let message = format!("a kernel cannot recurse, but these calls do: {}", names.join(" -> "));
                        return Err(Error::invalid(&op.span, message));
                    }
                    Visit::Sized { .. } => {}
                }
            }

            if let Visit::Sized { ops, .. } = visits[root.index()] {
                added += ops - module.function(root).op_count();
            }
            if added > MAX_OPS {
                let message = format!("inlining would add more than {MAX_OPS} operations");
                return Err(Error::invalid(&module.function(root).span(), message));
            }
        }
        Ok(())
    }

    /// The size of a function whose callees have been measured.
    fn measure(&self, id: FunctionId, visits: &[Visit]) -> Result<Visit> {
        let function = self.module.function(id);
        let mut ops = function.op_count();
        let mut depth = 0;
        for (op, callee) in self.inlined_calls(id) {
            if let Visit::Sized { ops: callee_ops, depth: callee_depth } = visits[callee.index()] {
                ops += callee_ops;
                depth = depth.max(callee_depth + 1);
            }
            if ops > MAX_OPS {
                return Err(function.too_large(&op.span));
            }
            if depth > MAX_CALL_DEPTH {
                return Err(Error::invalid(&op.span, format!("calls nest more than {MAX_CALL_DEPTH} deep")));
            }
        }
        Ok(Visit::Sized { ops, depth })
    }
}

impl Rewrite for Inliner<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        match op.attr {
            Attr::Callee(id) if op.kind == OpKind::Call && (self.inlines)(op, id) => {
                let callee = self.module.function(id);
                Copier::new(callee).splice(self, b, &callee.body, operands)
            }
            _ => copier.keep(self, b, op, operands),
        }
    }
}
