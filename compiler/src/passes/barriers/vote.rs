//! Lets a workgroup find out whether any of its invocations wants something.
//!
//! Those that do flip a bit of one element of the workgroup's memory, and all then look whether it has changed. Nothing
//! has to be cleared, which matters because an invocation that has failed stores nothing: a vote left standing would
//! never end a loop.

use vulp_ir::{Attr, Builder, Function, IntPredicate, Op, OpKind, Region, Result, Type, Value, Values};

/// The array whose first element takes the votes.
pub(super) struct Ballot {
    array: Value,
    /// What the array is in the kernel as written, if it is one of the kernel's own.
    borrowed: Option<Value>,
}

impl Ballot {
    /// Declares the array. A kernel whose memory `is_full` lends an element instead.
    pub(super) fn new(b: &mut Builder, kernel: &Function, is_full: bool) -> Self {
        let mut arrays = kernel.all_ops().filter(|op| op.kind == OpKind::Alloca).map(|op| op.results[0]);
        let can_lend = |&array: &Value| kernel.ty(array).is_shared() && kernel.ty(array).count() > Some(0);
        let borrowed = if is_full { arrays.find(can_lend) } else { None };

        let ty = match borrowed {
            Some(array) => kernel.ty(array),
            None => Type::array(Type::I32.stored(), 1, true),
        };
        let array = b.single(OpKind::Alloca, &[], Attr::None, ty);
        // A workgroup's memory starts undefined, and each invocation could see something else in it.
        let zero = b.constant(ty.stored().ty(), 0);
        let first = b.constant(Type::Index, 0);
        b.store(zero, array, first);
        barrier(b);
        Self { array, borrowed }
    }

    /// The array that stands for the one that `op` declares, if that is the borrowed one.
    pub(super) fn replacement_for(&self, op: &Op) -> Option<Value> {
        let borrowed = self.borrowed?;
        op.results.contains(&borrowed).then_some(self.array)
    }

    /// Whether `condition` holds anywhere in the workgroup. All of the workgroup must run this together.
    pub(super) fn any(&self, b: &mut Builder, condition: Value) -> Result<Value> {
        let first = b.constant(Type::Index, 0);
        // A borrowed element holds the kernel's own data. Further barriers keep the vote apart from the uses of that.
        if self.borrowed.is_some() {
            barrier(b);
        }
        let before = b.load(self.array, first);
        let bits_before = b.bits_of(before);

        barrier(b);
        let vote = b.region(&[], |b, _| {
            // The sign bit is the one to flip, since a float's other bits may be rounded away.
            let flipped = b.with_constant(OpKind::XorI, bits_before, b.ty(bits_before).sign_bit());
            let flipped = b.convert(OpKind::Bitcast, flipped, b.ty(before));
            b.store(flipped, self.array, first);
            Ok(Values::new())
        })?;
        b.branch(condition, vote, Region::default());
        barrier(b);

        let after = b.load(self.array, first);
        if self.borrowed.is_some() {
            barrier(b);
            b.store(before, self.array, first);
            barrier(b);
        }
        let bits_after = b.bits_of(after);
        Ok(b.cmpi(IntPredicate::Ne, bits_after, bits_before))
    }
}

fn barrier(b: &mut Builder) {
    b.push(OpKind::Barrier, &[], Attr::None, &[], Vec::new());
}
