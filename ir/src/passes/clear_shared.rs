//! Makes a workgroup's memory start as zeros.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::OpKind::*;
use crate::{Attr, Builder, Copier, Function, IntPredicate, Op, Region, Result, Rewrite, Type, Value, Values};

/// Moves the shared arrays of a kernel to its top, and has the workgroup clear them there, but for the transient ones.
pub fn clear_shared(kernel: Function) -> Result<Function> {
    let Some(size) = kernel.group_size else { return Ok(kernel) };
    let is_shared_array = |op: &&Op| op.kind == Alloca && kernel.ty(op.results[0]).is_shared();
    if !kernel.all_ops().any(|op| is_shared_array(&op)) {
        return Ok(kernel);
    }

    let mut b = Builder::like(&kernel);
    let mut hoisted = Hoisted(FxHashMap::default());
    for op in kernel.all_ops().filter(is_shared_array) {
        b.span = op.span.clone();
        let local_id = local_id(&mut b, &kernel);
        let array = b.single(Alloca, &[], Attr::None, kernel.ty(op.results[0]));
        b.annotate(op.notes.clone());
        if !op.is_transient() {
            clear(&mut b, array, local_id, size.into())?;
        }
        hoisted.0.insert(op.results[0], array);
    }
    b.push(Barrier, &[], Attr::None, &[], Vec::new());

    let parameters = b.body.arguments.clone();
    Copier::new(&kernel).splice(&mut hoisted, &mut b, &kernel.body, &parameters)?;
    Ok(b.finish(&[]))
}

/// Which of its workgroup's invocations this is, as an `i32`, in a `kernel` that has a workgroup size.
pub fn local_id(b: &mut Builder, kernel: &Function) -> Value {
    let local_id = match kernel.group_shape {
        Some(shape) => b.local_index(shape, 0),
        None => {
            let id = b.single(GlobalId, &[], Attr::None, Type::I64);
            b.with_constant(RemUI, id, kernel.group_size.unwrap_or(1).into())
        }
    };
    b.resize(local_id, Type::I32, false)
}

/// The new array for each old one.
struct Hoisted(FxHashMap<Value, Value>);

impl Rewrite for Hoisted {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        match op.results.first().and_then(|result| self.0.get(result)) {
            Some(&array) => Ok(Values::from_slice(&[array])),
            None => copier.keep(self, b, op, operands),
        }
    }
}

/// Builds one invocation's share of clearing `array`: every `step`th element, from the `i32` `first` on.
///
/// `first` must be below `step`.
pub fn clear(b: &mut Builder, array: Value, first: Value, step: u64) -> Result<()> {
    let count = b.ty(array).count().unwrap_or(0);
    clear_part(b, array, 0..count, first, step)
}

/// The same, for the elements in `part`. `first` counts from its start.
pub fn clear_part(b: &mut Builder, array: Value, part: Range<u64>, first: Value, step: u64) -> Result<()> {
    let count = part.end - part.start;
    let own = if part.start == 0 { first } else { b.with_constant(AddI, first, part.start) };
    let zero = b.constant(b.ty(array).stored().ty(), 0);
    let bounds = [0, count / step, 1].map(|bound| b.constant(Type::I32, bound));
    let store = |b: &mut Builder, row: Value| {
        let start = b.with_constant(MulI, row, step);
        let position = b.apply(AddI, &[start, own]);
        b.store(zero, array, position);
        Ok(Values::new())
    };

    // The array is taken as rows of `step` elements, of which the last may be short.
    let whole_rows = b.region(&[Type::I32], |b, row| store(b, row[0]))?;
    b.push(For, &bounds, Attr::Unsigned, &[], vec![whole_rows]);
    if !count.is_multiple_of(step) {
        let has_one_more = b.cmpi_constant(IntPredicate::Ult, first, count % step);
        let last_row = b.region(&[], |b, _| store(b, bounds[1]))?;
        b.branch(has_one_more, last_row, Region::default());
    }
    Ok(())
}
