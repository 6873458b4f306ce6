//! Replaces calls with their callees' bodies.

use rustc_hash::FxHashSet;

use crate::{
    Attr, Builder, Copier, Definer, Error, Function, FunctionId, MAX_OPS, Module, Op, OpKind, Result, Rewrite, Value,
    Values, rewrite,
};

/// The longest chain of calls.
const MAX_CALL_DEPTH: usize = 256;

/// The function `entry`, with no calls left but those to functions that have no one block for a body.
pub fn inline(module: &Module, entry: FunctionId) -> Result<Function> {
    let mut inliner = Inliner { module, takes: &|_, callee| has_body(module.function(callee)) };
    inliner.check_sizes(&[entry])?;
    rewrite(module.function(entry), &mut inliner)
}

/// As MLIR's pass: it leaves a callee with unknown ops or `no_inline`, or with over `threshold` percent of its caller's
/// ops, and drops the private functions that nothing needs any more.
pub fn inline_module(module: &Module, threshold: Option<usize>) -> Result<Module> {
    let is_plain = |function: &Function| {
        let refuses = function.header.as_ref().is_some_and(|header| header.attributes.get("no_inline").is_some());
        has_body(function) && !refuses && !function.contains(OpKind::Foreign)
    };
    let plain: Vec<bool> = module.functions.iter().map(is_plain).collect();
    let mut left = FxHashSet::default();
    for function in &module.functions {
        let is_small = |callee| {
            threshold
                .is_none_or(|most| 100 * module.function(callee).op_count() <= most.saturating_mul(function.op_count()))
        };
        let stays = |&(op, callee): &(&Op, FunctionId)| {
            !plain[callee.index()] || op.notes.attributes.get("no_inline").is_some() || !is_small(callee)
        };
        left.extend(calls(function).filter(stays).map(|(op, _)| std::ptr::from_ref(op)));
    }
    let mut inliner = Inliner { module, takes: &|op, _| !left.contains(&std::ptr::from_ref(op)) };

    let is_wanted = |function: &Function| {
        let is_callable = function.header.as_ref().is_some_and(|header| header.definer == Definer::Func);
        !is_callable
            || !has_body(function)
            || function.header.iter().all(|header| header.is_public())
            || module.mentioned.contains(&function.name[..])
    };
    let mut kept: Vec<bool> = module.functions.iter().map(is_wanted).collect();
    let still_called = module.functions.iter().flat_map(calls).filter(|&(op, callee)| !(inliner.takes)(op, callee));
    still_called.for_each(|(_, callee)| kept[callee.index()] = true);
    inliner.check_sizes(&module.ids().filter(|id| kept[id.index()]).collect::<Vec<_>>())?;

    let mut keeps = kept.iter();
    let mut inlined = module.map(|function| {
        if keeps.next() == Some(&true) { rewrite(function, &mut inliner) } else { Ok(Function::default()) }
    })?;
    for function in &mut inlined.functions {
        let is_dropped =
            |op: &Op| matches!((op.kind, &op.attr), (OpKind::Define, Attr::Callee(id)) if !kept[id.index()]);
        function.body.ops = function.body.ops.iter().copied().filter(|&id| !is_dropped(function.op(id))).collect();
    }
    Ok(inlined)
}

fn has_body(function: &Function) -> bool {
    function.header.as_ref().is_none_or(|header| header.blocks.is_none())
}

fn calls(function: &Function) -> impl Iterator<Item = (&Op, FunctionId)> {
    function.walk(&function.body).filter_map(|op| match op.attr {
        Attr::Callee(callee) if op.kind == OpKind::Call => Some((op, callee)),
        _ => None,
    })
}

struct Inliner<'a> {
    module: &'a Module,
    /// Whether to inline this call.
    takes: &'a dyn Fn(&Op, FunctionId) -> bool,
}

#[derive(Clone, Copy)]
enum Visit {
    New,
    Open,
    /// Its ops, counting calls too, and its longest chain of calls.
    Sized(usize, usize),
}

impl Inliner<'_> {
    /// Finds recursion, and results past the limits, before anything is copied.
    fn check_sizes(&self, roots: &[FunctionId]) -> Result<()> {
        let module = self.module;
        let taken = |id: FunctionId| calls(module.function(id)).filter(|&(op, callee)| (self.takes)(op, callee));
        let mut visits = vec![Visit::New; module.functions.len()];
        let mut added = 0;
        for &root in roots {
            let mut path = vec![(root, taken(root))];
            visits[root.index()] = Visit::Open;
            while let Some((id, rest)) = path.last_mut() {
                let Some((op, callee)) = rest.next() else {
                    visits[id.index()] = Self::measure(module.function(*id), taken(*id), &visits)?;
                    path.pop();
                    continue;
                };
                match visits[callee.index()] {
                    Visit::New => {
                        visits[callee.index()] = Visit::Open;
                        path.push((callee, taken(callee)));
                    }
                    Visit::Open => {
                        let cycle = path.iter().map(|step| step.0).skip_while(|&id| id != callee).chain([callee]);
                        let cycle: Vec<_> = cycle.map(|id| format!("@{}", module.function(id).name)).collect();
                        return Err(Error::invalid(
                            &op.span,
                            format!("a kernel cannot recurse, but these calls do: {}", cycle.join(" -> ")),
                        ));
                    }
                    Visit::Sized(..) => {}
                }
            }
            if let Visit::Sized(ops, _) = visits[root.index()] {
                added += ops - module.function(root).op_count();
            }
            if added > MAX_OPS {
                return Err(Error::invalid(
                    &module.function(root).span(),
                    format!("inlining would add more than {MAX_OPS} operations"),
                ));
            }
        }
        Ok(())
    }

    fn measure<'a>(
        function: &Function,
        calls: impl Iterator<Item = (&'a Op, FunctionId)>,
        visits: &[Visit],
    ) -> Result<Visit> {
        let mut ops = function.op_count();
        let mut depth = 0;
        for (op, callee) in calls {
            if let Visit::Sized(more, below) = visits[callee.index()] {
                (ops, depth) = (ops + more, depth.max(below + 1));
            }
            if ops > MAX_OPS {
                let message =
                    format!("`{}` has more than {MAX_OPS} operations once its calls are inlined", function.name);
                return Err(Error::invalid(&op.span, message));
            }
            if depth > MAX_CALL_DEPTH {
                return Err(Error::invalid(&op.span, format!("calls nest more than {MAX_CALL_DEPTH} deep")));
            }
        }
        Ok(Visit::Sized(ops, depth))
    }
}

impl Rewrite for Inliner<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        match op.attr {
            Attr::Callee(id) if op.kind == OpKind::Call && (self.takes)(op, id) => {
                let callee = self.module.function(id);
                Copier::new(callee).splice(self, b, &callee.body, operands)
            }
            _ => copier.keep(self, b, op, operands),
        }
    }
}
