//! Subgroups: the few invocations that a device runs in step, and that pass values around with no memory or barrier.
//!
//! The device chooses their size, and which of a workgroup's invocations are together. Each function takes in the
//! lanes that are *active*: those that are a part of the launch, and that make this call together. The host is a
//! subgroup of one.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, IntPredicate, Shape, Type};

use crate::trace::{Val, array, build, by_type, equal, literal, read, unassigned, write};
use crate::{Data, Element, Number, twin};

/// An op with no operands, which gives an `i32`.
#[track_caller]
fn query(kind: OpKind) -> Val<usize> {
    build::<u32, 0>([], |b, []| b.single(kind, &[], Attr::None, Type::I32)).cast_to()
}

/// A reduction or a scan over the active lanes.
#[track_caller]
fn combine<T: Element>(kind: OpKind, combiner: OpKind, value: Val<T>) -> Val<T> {
    build([value.id()], |b, value| b.single(kind, &value, Attr::Combine(Some(combiner)), T::IR_TYPE))
}

/// How many lanes a subgroup has, active or not: a power of two, and at most 128.
pub fn size() -> usize {
    1
}

twin!(size, () -> Val<usize> { query(SubgroupSize) });

/// Which lane this is, below [`size()`].
pub fn lane() -> usize {
    0
}

twin!(lane, () -> Val<usize> { query(LaneId) });

/// Which of its workgroup's subgroups this is, below [`count()`].
pub fn id() -> usize {
    0
}

twin!(id, () -> Val<usize> { query(SubgroupId) });

/// How many subgroups a workgroup has.
pub fn count() -> usize {
    1
}

twin!(count, () -> Val<usize> { query(SubgroupCount) });

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident: $float:ident $signed:ident $unsigned:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: Number>(value: T) -> T {
            value
        }

        twin!($name, <T: Number>(value: Val<T>) -> Val<T> {
            combine(SubgroupReduce, by_type::<T>($float, $signed, $unsigned), value)
        });
    )*};
}

reductions! {
    /// The sum of the active lanes' values. Integers wrap, and floats are added in the device's own order.
    sum: AddF AddI AddI;
    /// Their product, likewise.
    product: MulF MulI MulI;
    /// The smallest. It skips a NaN, and puts −0 below +0.
    min: MinNumF MinSI MinUI;
    /// The largest, likewise.
    max: MaxNumF MaxSI MaxUI;
}

/// The [`sum()`] over the active lanes before this one.
pub fn exclusive_sum<T: Number>(value: T) -> T {
    let _ = value;
    T::default()
}

twin!(exclusive_sum, <T: Number>(value: Val<T>) -> Val<T> {
    combine(SubgroupScan, by_type::<T>(AddF, AddI, AddI), value)
});

/// Whether `holds` is true in every active lane.
pub fn all(holds: bool) -> bool {
    holds
}

twin!(all, (holds: Val<bool>) -> Val<bool> { combine(SubgroupReduce, AndI, holds) });

/// Whether it is true in any.
pub fn any(holds: bool) -> bool {
    holds
}

twin!(any, (holds: Val<bool>) -> Val<bool> { combine(SubgroupReduce, OrI, holds) });

/// Whether this is the first active lane.
pub fn elect() -> bool {
    true
}

twin!(elect, () -> Val<bool> {
    let own = lane::trace().cast_to::<u32>();
    equal(own, min::trace(own))
});

/// The active lanes in which `holds` is true. Lane `k` is bit `k % 32` of word `k / 32`.
pub fn ballot(holds: bool) -> [u32; 4] {
    [holds.into(), 0, 0, 0]
}

twin!(ballot, (holds: Val<bool>) -> Val<[u32; 4]> {
    let mut words = [literal(0); 4];
    for (index, word) in (0..).zip(&mut words) {
        *word = build([holds.id()], |b, [holds]| {
            let index = b.constant(Type::I32, index);
            b.single(SubgroupBallot, &[holds, index], Attr::None, Type::I32)
        });
    }
    array(words)
});

const INACTIVE: &str = "the lane to read from is not active";

/// The value that `lane` gives.
///
/// # Panics
///
/// If that lane is not active. In a kernel, the launch fails.
pub fn shuffle<T: Data>(value: T, lane: usize) -> T {
    assert!(lane == 0, "{INACTIVE}");
    value
}

twin!(shuffle, <T: Data>(value: Val<T>, lane: Val<usize>) -> Val<T> {
    let result = unassigned::<T>();
    move_scalars(&T::__shape(), value.relabel(), result.relabel(), checked_lane(lane));
    read(result)
});

/// The value that the lane `lane() ^ mask` gives.
///
/// # Panics
///
/// As [`shuffle()`] does.
pub fn shuffle_xor<T: Data>(value: T, mask: usize) -> T {
    shuffle(value, mask)
}

twin!(shuffle_xor, <T: Data>(value: Val<T>, mask: Val<usize>) -> Val<T> {
    shuffle::trace(value, lane::trace() ^ mask)
});

/// The value that the lane `lane() - distance` gives. The first `distance` lanes keep their own.
///
/// # Panics
///
/// As [`shuffle()`] does.
pub fn shuffle_up<T: Data>(value: T, distance: usize) -> T {
    let _ = distance;
    value
}

twin!(shuffle_up, <T: Data>(value: Val<T>, distance: Val<usize>) -> Val<T> {
    let own = lane::trace();
    shuffle::trace(value, own - step(distance, own))
});

/// The value that the lane `lane() + distance` gives. The last `distance` lanes below [`size()`] keep their own.
///
/// # Panics
///
/// As [`shuffle()`] does.
pub fn shuffle_down<T: Data>(value: T, distance: usize) -> T {
    let _ = distance;
    value
}

twin!(shuffle_down, <T: Data>(value: Val<T>, distance: Val<usize>) -> Val<T> {
    let own = lane::trace();
    shuffle::trace(value, own + step(distance, size::trace() - literal(1) - own))
});

/// `distance` if there is `room` for it, and otherwise 0.
#[track_caller]
fn step(distance: Val<usize>, room: Val<usize>) -> Val<usize> {
    build([distance.id(), room.id()], |b, [distance, room]| {
        let fits = b.cmpi(IntPredicate::Ule, distance, room);
        let zero = b.constant(Type::I64, 0);
        b.select(fits, distance, zero)
    })
}

/// `lane`, after a check that it is active. If it is not, the result is this lane: a failed invocation runs on, and an
/// inactive lane gives poison, which would get past a bounds check.
#[track_caller]
fn checked_lane(lane: Val<usize>) -> Val<u32> {
    let own = lane::trace().cast_to::<u32>();
    build([lane.id(), size::trace().id(), own.id()], |b, [lane, size, own]| {
        let exists = b.cmpi(IntPredicate::Ult, lane, size);
        let number = b.resize(lane, Type::I32, false);
        let is_active = b.is_lane_active(number);
        let is_active = b.apply(AndI, &[exists, is_active]);
        b.assert_about(is_active, INACTIVE, &[("lane", lane, false)]);
        b.select(is_active, number, own)
    })
}

/// A value or a place whose type only a [`Shape`] tells. The tracer does not look at the type of a `Val`.
type Untyped = Val<u8>;

/// Writes to `place` the `value` that `lane` has, scalar by scalar.
#[track_caller]
fn move_scalars(shape: &Shape, value: Untyped, place: Untyped, lane: Val<u32>) {
    if let Shape::Scalar(ty) = *shape {
        let moved = build([value.id(), lane.id()], |b, operands| b.single(SubgroupShuffle, &operands, Attr::None, ty));
        write(place, moved);
        return;
    }
    for (index, part) in shape.parts().enumerate() {
        move_scalars(part, value.part(index), place.part(index), lane);
    }
}
