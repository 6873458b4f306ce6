//! What several passes share, mostly for looking into regions and for building them.

use vulp_ir::{Attr, Builder, Copier, Function, IntPredicate, Op, Region, Result, Type, Value, Values, expand};

/// An op's address, which tells it from the others of its function. A rewrite is not given its `OpId`.
pub(crate) type OpKey = *const Op;

/// Each use of a value by `op` or by an op inside it.
pub(crate) fn nested_uses<'a>(f: &'a Function, op: &'a Op) -> impl Iterator<Item = &'a Value> {
    op.uses().chain(f.walk_inside(op).flat_map(Op::uses))
}

/// Every region of a function, with its body last.
pub(crate) fn all_regions(f: &Function) -> impl Iterator<Item = &Region> {
    f.all_ops().flat_map(|op| &op.regions).chain([&f.body])
}

/// How many regions nest inside `region`.
pub(crate) fn depth(f: &Function, region: &Region) -> usize {
    f.ops_in(region).flat_map(|op| &op.regions).map(|inner| 1 + depth(f, inner)).max().unwrap_or(0)
}

/// How an `scf.for` compares its counter with its end.
pub(crate) fn counter_predicate(op: &Op) -> IntPredicate {
    if op.attr == Attr::Unsigned { IntPredicate::Ult } else { IntPredicate::Slt }
}

/// A region with no ops.
pub(crate) fn yielding(yields: Values) -> Region {
    Region { yields, ..Region::default() }
}

/// A zero of each type.
pub(crate) fn zeros(b: &mut Builder, types: &[Type]) -> Values {
    types.iter().map(|&ty| b.constant(ty, 0)).collect()
}

/// A value for where any would do. A float zero would have to be hidden from the driver.
pub(crate) fn stand_in(b: &mut Builder, ty: Type) -> Value {
    if ty.is_float() { b.float(ty, 1.0) } else { b.constant(ty, 0) }
}

/// A branch that gives what `then` does if `condition` holds, and otherwise zeros.
pub(crate) fn or_zeros(
    b: &mut Builder,
    condition: Value,
    then: impl FnOnce(&mut Builder) -> Result<Values>,
) -> Result<Values> {
    let then = b.region(&[], |b, _| then(b))?;
    let otherwise = yielding(zeros(b, &b.types(&then.yields)));
    Ok(b.branch(condition, then, otherwise))
}

/// Builds a new region for each of those of `op`, which is in `source`. `fill` gets the old region and the new one's
/// arguments, and returns what that yields.
pub(crate) fn map_regions(
    b: &mut Builder,
    source: &Function,
    op: &Op,
    mut fill: impl FnMut(&mut Builder, &Region, &[Value]) -> Result<Values>,
) -> Result<Vec<Region>> {
    let mut regions = Vec::new();
    for region in &op.regions {
        regions.push(b.region(&source.types(&region.arguments), |b, arguments| fill(b, region, arguments))?);
    }
    Ok(regions)
}

/// Like [`expand`], for the ops that `is_chosen` picks. `None` if there are none, which saves a copy.
pub(crate) fn expand_chosen(
    kernel: &Function,
    is_chosen: impl Fn(&Op) -> bool,
    mut replace: impl FnMut(&mut Builder, &Op, &[Value], Type) -> Result<Value>,
) -> Result<Option<Function>> {
    if !kernel.all_ops().any(&is_chosen) {
        return Ok(None);
    }
    let expanded = expand(
        kernel,
        |b, op, operands, ty| if is_chosen(op) { replace(b, op, operands, ty).map(Some) } else { Ok(None) },
    )?;
    Ok(Some(expanded))
}

/// A pass that reorders or regroups the ops of each region. A [`Rewrite`](vulp_ir::Rewrite) sees only one op at a time.
pub(crate) trait Scheduler<'a> {
    fn copier(&mut self) -> &mut Copier<'a>;

    /// Copies the ops of `region` into the builder's current one, in the pass's own order.
    fn schedule(&mut self, b: &mut Builder, region: &Region) -> Result<()>;

    /// Copies the whole function into `b`, which has its parameters.
    fn copy_body(&mut self, mut b: Builder) -> Result<Function> {
        let source = self.copier().source;
        let parameters = b.body.arguments.clone();
        let results = self.copy_region(&mut b, &source.body, &parameters)?;
        Ok(b.finish(&results))
    }

    /// Copies a region's ops, and returns what they yield.
    fn copy_region(&mut self, b: &mut Builder, region: &Region, arguments: &[Value]) -> Result<Values> {
        self.copier().bind(&region.arguments, arguments);
        self.schedule(b, region)?;
        Ok(self.copier().get_all(&region.yields))
    }

    /// Copies one op, and schedules each of its regions.
    fn copy_op(&mut self, b: &mut Builder, op: &Op) -> Result<()> {
        let source = self.copier().source;
        let regions = map_regions(b, source, op, |b, region, arguments| self.copy_region(b, region, arguments))?;
        let copier = self.copier();
        let results = copier.with_regions(b, op, &copier.get_all(&op.operands), regions);
        copier.bind(&op.results, &results);
        Ok(())
    }
}
