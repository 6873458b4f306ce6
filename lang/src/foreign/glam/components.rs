//! Takes a vector apart, and puts one together.

#![allow(dead_code, unreachable_pub, reason = "`twin!` gives each what a public function needs")]

use super::GlamVector;
use crate::trace::{Val, Variant, array, read, tuple};
use crate::twin;

/// How many fields a `V` has.
pub(super) fn count<V: GlamVector>() -> usize {
    V::KEYS[0].len()
}

/// The vector that has `field(k)` for each `k`.
pub(super) fn from_fn<V: GlamVector>(mut field: impl FnMut(usize) -> Val<V::Scalar>) -> Val<V> {
    let fields = Vec::from_iter(V::KEYS[0].iter().enumerate().map(|(k, &key)| (key, field(k).id())));
    Variant::at(0).build(&fields, None)
}

/// Its fields, as a `Vector`.
pub fn unpack<V: GlamVector>(_: V) -> V::Components {
    unreachable!("the host has `glam`")
}

twin!(unpack, <V: GlamVector>(vector: Val<V>) -> Val<V::Components> {
    let field = |k| read(vector.part::<V::Scalar>(k));
    match count::<V>() {
        2 => tuple((array([0, 1].map(field)),)).relabel(),
        3 => tuple((array([0, 1, 2].map(field)),)).relabel(),
        _ => tuple((array([0, 1, 2, 3].map(field)),)).relabel(),
    }
});

/// The reverse.
pub fn pack<V: GlamVector>(_: V::Components) -> V {
    unreachable!("the host has `glam`")
}

twin!(pack, <V: GlamVector>(components: Val<V::Components>) -> Val<V> {
    from_fn(|k| read(components.part::<[V::Scalar]>(0).part(k)))
});

/// Each of its first fields, `as` the scalar of a `W`.
pub fn convert<V: GlamVector, W: GlamVector>(_: V) -> W {
    unreachable!("the host has `glam`")
}

twin!(convert, <V: GlamVector, W: GlamVector>(vector: Val<V>) -> Val<W> {
    from_fn(|k| read(vector.part::<V::Scalar>(k)).cast_to())
});

/// Its fields, and then `last`.
pub fn extended<V: GlamVector>(_: V, _last: V::Scalar) -> V::Longer {
    unreachable!("the host has `glam`")
}

twin!(extended, <V: GlamVector>(vector: Val<V>, last: Val<V::Scalar>) -> Val<V::Longer> {
    from_fn(|k| if k < count::<V>() { read(vector.part(k)) } else { last.relabel() })
});
