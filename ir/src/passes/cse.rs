//! Computes each expression once.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Attr, Builder, Copier, Function, Notes, Op, OpKind, Region, Result, Rewrite, Scope, Type, Value, Values, rewrite,
};

pub fn cse(function: &Function) -> Result<Function> {
    let mut constant_buffers = FxHashSet::default();
    // Only in a kernel is a buffer known not to be written through another name.
    if function.is_kernel {
        constant_buffers
            .extend(function.body.arguments.iter().filter(|&&parameter| function.ty(parameter).is_memref()));
        let writers = function.walk(&function.body).filter(|op| op.kind.has_effects());
        writers.flat_map(|op| &op.operands).for_each(|operand| _ = constant_buffers.remove(operand));
    }
    let known = FxHashMap::with_capacity_and_hasher(function.op_count(), Default::default());
    rewrite(function, &mut Cse { constant_buffers, epoch: 1, known })
}

#[derive(PartialEq, Eq, Hash)]
struct Expression {
    kind: OpKind,
    operands: Values,
    attr: Attr,
    notes: Notes,
    ty: Option<Type>,
    /// 0 if it does not depend on memory.
    epoch: u32,
    regions: Vec<Part>,
}

/// A piece of a region, with the values inside it numbered from its start.
#[derive(PartialEq, Eq, Hash)]
enum Part {
    Op(OpKind, Attr, Notes),
    Defines(Type),
    Inner(usize),
    Outer(Value),
    End,
}

struct Cse {
    constant_buffers: FxHashSet<Value>,
    /// Changes wherever memory may have.
    epoch: u32,
    known: FxHashMap<Expression, (Values, Scope)>,
}

impl Rewrite for Cse {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let source = copier.source;
        // A loop's first load comes after its last store.
        if (op.kind.has_effects() && op.kind != OpKind::Assert) || matches!(op.kind, OpKind::For | OpKind::While) {
            self.epoch += 1;
        }
        let is_pure = |op: &Op| !op.regions.is_empty() || source.is_speculatable(op);
        let epoch = match op.kind {
            _ if !op.regions.is_empty()
                && (source.is_kernel || !op.regions.iter().all(|region| source.walk(region).all(is_pure))) =>
            {
                None
            }
            OpKind::Load if !is_pure(op) && !self.constant_buffers.contains(&op.operands[0]) => Some(self.epoch),
            _ => (op.kind == OpKind::Load || is_pure(op)).then_some(0),
        };
        let Some(epoch) = epoch else { return copier.keep(self, b, op, operands) };

        let mut expression = Expression {
            kind: op.kind,
            operands: Values::from_slice(operands),
            attr: op.attr.clone(),
            notes: op.notes.clone(),
            ty: op.results.first().map(|&result| source.ty(result)),
            epoch,
            regions: Vec::new(),
        };
        if op.kind.is_commutative() {
            expression.operands.sort();
        }
        let first_inside = b.value_count();
        let regions: Vec<_> = op.regions.iter().map(|region| copier.region(self, b, region)).collect::<Result<_>>()?;
        regions.iter().for_each(|region| describe(b, region, first_inside, &mut expression.regions));

        if let Some((results, _)) = self.known.get(&expression).filter(|known| b.sees(known.1)) {
            return Ok(results.clone());
        }
        let results = copier.with_regions(b, op, operands, regions);
        self.known.insert(expression, (Values::from_slice(&results), b.scope()));
        Ok(results)
    }
}

fn describe(f: &Function, region: &Region, first_inside: usize, parts: &mut Vec<Part>) {
    let used = |value: &Value| value.index().checked_sub(first_inside).map_or(Part::Outer(*value), Part::Inner);
    let defined = |value: &Value| Part::Defines(f.ty(*value));
    parts.extend(region.arguments.iter().map(defined));
    for op in f.ops_in(region) {
        parts.push(Part::Op(op.kind, op.attr.clone(), op.notes.clone()));
        parts.extend(op.operands.iter().map(used).chain(op.results.iter().map(defined)));
        op.regions.iter().for_each(|inner| describe(f, inner, first_inside, parts));
    }
    parts.extend([Part::End].into_iter().chain(region.yields.iter().map(used)).chain([Part::End]));
}
