//! Structs and enums.
//!
//! A struct is the aggregate of its fields. An enum without fields is its variant's index, as a `u32`. Any other is the
//! aggregate of that index and then of each variant's fields, which are zeros in all but the one that it is.
//!
//! A twin names a field or a variant in a closure over the host's type. From that, rustc infers the field's type and
//! checks that it is visible. Which variant a path names is found by trying the closure on a dummy of each.

use super::methods::select;
use super::node::{Form, Node};
use super::tracer::{NodeId, with_tracer};
use super::{Val, Value, equal, literal, never};
use crate::types::Scalar;

/// A tuple, or a struct or an enum with `#[device]`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use the fields or variants of `{Self}`",
    label = "it has no `#[device]`",
    note = "put `#[device]` on the struct or enum; if it holds a closure, also bind that by `Fn` in its own generics"
)]
pub trait Fields: Sized {
    /// For each variant, the *key* of each field: its number, or a hash of its name. A struct has one variant.
    const KEYS: &[&[u64]];
    const IS_ENUM: bool = false;

    /// A dummy of the variant at `index`. Only an enum is asked.
    fn __variant(_index: usize) -> Self {
        unreachable!("a struct has no variants")
    }

    /// For each variant, the type that its name has as a function, if it is one.
    fn __constructors() -> Vec<Option<std::any::TypeId>> {
        Vec::new()
    }
}

/// One of the variants of a `T`. If that is a struct, it is the struct.
pub struct Variant<T>(usize, std::marker::PhantomData<Val<T>>);

impl<T> Clone for Variant<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Variant<T> {}

impl<T> Val<T> {
    /// The variant of its type for which `is_it` holds.
    pub fn variant(self, is_it: fn(&T) -> bool) -> Variant<T>
    where
        T: Fields,
    {
        let last = T::KEYS.len() - 1;
        Variant((0..last).find(|&index| is_it(&T::__variant(index))).unwrap_or(last), std::marker::PhantomData)
    }
}

/// Whether an enum has no fields, and so is only its index.
fn is_bare<T: Fields>() -> bool {
    T::KEYS.iter().all(|keys| keys.is_empty())
}

/// The index of the variant that an enum is.
pub fn tag<T: Fields>(value: Val<T>) -> Val<u32> {
    if is_bare::<T>() { value.relabel() } else { value.part(0) }
}

fn position_of(keys: &[u64], key: u64) -> usize {
    keys.iter().position(|&own| own == key).expect("rustc has checked that there is such a field")
}

impl<T: Fields> Variant<T> {
    /// The variant at `index`.
    pub fn at(index: usize) -> Self {
        Self(index, std::marker::PhantomData)
    }

    /// Whether `value` is this variant.
    #[track_caller]
    pub fn is(self, value: Val<T>) -> Val<bool> {
        if T::KEYS.len() == 1 { literal(true) } else { equal(tag(value), literal(self.0 as u32)) }
    }

    /// The place of the field at `position` in this variant of `whole`, which the caller knows to be an `F`.
    pub fn part<F>(self, whole: Val<T>, position: usize) -> Val<F> {
        if T::IS_ENUM { whole.part::<()>(1 + self.0).part(position) } else { whole.part(position) }
    }

    /// The place of the field that has `key`.
    pub fn field<F>(self, whole: Val<T>, key: u64, _name: fn(&T) -> &F) -> Val<F> {
        self.part(whole, position_of(T::KEYS[self.0], key))
    }

    /// The place of the field that is followed by `after` others.
    pub fn field_from_end<F>(self, whole: Val<T>, after: usize, _name: fn(&T) -> &F) -> Val<F> {
        self.part(whole, T::KEYS[self.0].len() - 1 - after)
    }

    /// The value of this variant that has these `fields`, each with its key. The others are those of `base`.
    pub fn build(self, fields: &[(u64, NodeId)], base: Option<Val<T>>) -> Val<T>
    where
        T: Value,
    {
        // A struct's form is asked for too, since that is when `cloning` learns of the type.
        let form = T::__form();
        if T::IS_ENUM && is_bare::<T>() {
            return literal(self.0 as u32).relabel();
        }
        let fields = in_order(T::KEYS[self.0], fields, base.map(Val::id));
        if T::IS_ENUM { variant_node(&form, self.0, fields) } else { fields }.into_val()
    }
}

fn in_order(keys: &[u64], fields: &[(u64, NodeId)], base: Option<NodeId>) -> Node {
    with_tracer(|tracer| {
        let field = |(position, key): (usize, &u64)| match fields.iter().find(|field| field.0 == *key) {
            Some(&(_, value)) => tracer.node(value),
            None => tracer.node(base.expect("rustc has checked that no field is missing")).part(position),
        };
        Node::Aggregate(keys.iter().enumerate().map(field).collect())
    })
}

/// The variant at `index` of an enum of this `form`, with the aggregate `fields`.
pub(super) fn variant_node(form: &Form, index: usize, fields: Node) -> Node {
    let Node::Aggregate(zeros) = form.zeros() else { unreachable!("the enum has fields") };
    let mut parts = zeros.to_vec();
    parts[0] = Node::Constant(vulp_ir::Type::I32, index as u64);
    parts[1 + index] = fields;
    Node::Aggregate(parts.into())
}

/// A tuple or a struct that has the field with this key itself, and not through `Deref`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot take this field from `{Self}`",
    note = "put `#[device]` on the struct, and name a field of its own; kernels do not follow a `Deref`"
)]
pub trait HasField<const KEY: u64> {
    /// Which of the parts it is.
    const POSITION: usize;
}

/// The place `whole.field`.
pub fn member<const KEY: u64, T: HasField<KEY>, F>(whole: Val<T>, _name: fn(&T) -> *const F) -> Val<F> {
    whole.part(T::POSITION)
}

/// Holds only of a type and itself.
pub trait Same<T> {}

impl<T> Same<T> for T {}

/// `value as U`, for an enum whose variants have these `discriminants`.
#[track_caller]
pub fn discriminant<E: Fields, U: Scalar>(value: Val<E>, discriminants: &[i64]) -> Val<U> {
    if (0..).zip(discriminants).all(|(index, &discriminant)| index == discriminant) {
        return tag(value).cast_to();
    }
    let mut result = never();
    for (index, &discriminant) in (0..).zip(discriminants) {
        let discriminant = literal(U::__unflatten(&mut || discriminant as u64));
        result = select(equal(tag(value), literal(index)), discriminant, result);
    }
    result
}

/// `left == right` on an enum without fields, as the host finds it for each pair of variants.
#[track_caller]
pub fn equal_variants<E: Fields + PartialEq>(left: Val<E>, right: Val<E>) -> Val<bool> {
    let variants = Vec::from_iter((0..E::KEYS.len()).map(E::__variant));
    let left = tag(left);
    let right = tag(right);
    let mut result = equal(left, right);
    // A user's own `PartialEq` may not agree with the indices. The result is flipped for each pair where it does not.
    for (j, a) in (0..).zip(&variants) {
        for (k, b) in (0..).zip(&variants) {
            if (j == k) != (a == b) {
                result = result ^ (equal(left, literal(j)) & equal(right, literal(k)));
            }
        }
    }
    result
}

/// How many variants of an enum come before `value`'s in its derived order, which is that of the discriminants.
#[track_caller]
pub fn rank<E: Fields + PartialOrd>(value: Val<E>) -> Val<u32> {
    let variants = Vec::from_iter((0..E::KEYS.len()).map(E::__variant));
    let before = |own: &E| variants.iter().filter(|&other| other < own).count() as i64;
    discriminant(value, &Vec::from_iter(variants.iter().map(before)))
}
