//! Makes a workgroup's memory start as zeros.

use rustc_hash::FxHashMap;

use crate::{Attr, Builder, Copier, Function, IntPredicate, Op, OpKind, Region, Result, Rewrite, Type, Value, Values};

/// Moves the arrays of a kernel, which are all shared, to its top, and clears them there.
pub fn clear_shared(kernel: Function) -> Result<Function> {
    let Some(size) = kernel.group_size.filter(|_| kernel.contains(OpKind::Alloca)) else { return Ok(kernel) };
    let mut b = Builder::like(&kernel);
    let mut hoisted = Hoisted::default();
    for op in kernel.walk(&kernel.body).filter(|op| op.kind == OpKind::Alloca) {
        b.span = op.span.clone();
        let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
        let local_id = b.with_constant(OpKind::RemUI, id, size.into());
        let local_id = b.resize(local_id, Type::I32, false);
        let array = b.single(OpKind::Alloca, &[], Attr::None, kernel.ty(op.results[0]));
        clear(&mut b, array, local_id, size.into())?;
        hoisted.0.insert(op.results[0], array);
    }
    b.push(OpKind::Barrier, &[], Attr::None, &[], Vec::new());
    let parameters = b.body.arguments.clone();
    Copier::new(&kernel).splice(&mut hoisted, &mut b, &kernel.body, &parameters)?;
    Ok(b.finish(&[]))
}

/// The new array for each old one.
#[derive(Default)]
struct Hoisted(FxHashMap<Value, Value>);

impl Rewrite for Hoisted {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        match op.kind {
            OpKind::Alloca => Ok([self.0[&op.results[0]]][..].into()),
            _ => copier.keep(self, b, op, operands),
        }
    }
}

/// Sets every `step`th element of `array` to zero, from the `i32` `first` on, which is below `step`.
pub fn clear(b: &mut Builder, array: Value, first: Value, step: u64) -> Result<()> {
    let count = b.ty(array).count().unwrap_or(0);
    let zero = b.constant(b.ty(array).stored().ty(), 0);
    let bounds = [0, count / step, 1].map(|bound| b.constant(Type::I32, bound));
    let store = |b: &mut Builder, round: Value| {
        let start = b.with_constant(OpKind::MulI, round, step);
        let position = b.apply(OpKind::AddI, &[start, first]);
        b.store(zero, array, position);
        Ok(Values::new())
    };
    let whole_rounds = b.region(&[Type::I32], |b, round| store(b, round[0]))?;
    b.push(OpKind::For, &bounds, Attr::Unsigned, &[], vec![whole_rounds]);
    if !count.is_multiple_of(step) {
        let has_one_more = b.cmpi_constant(IntPredicate::Ult, first, count % step);
        let last_round = b.region(&[], |b, _| store(b, bounds[1]))?;
        b.branch(has_one_more, last_round, Region::default());
    }
    Ok(())
}
