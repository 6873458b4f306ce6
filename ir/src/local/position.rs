//! Which of the copies of a part is meant, where arrays hold many.

use crate::{Builder, Flags, OpKind, Type, Value};

/// `computed * scale + offset`. Keeping the constants apart lets a constant index build no op.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    /// An `i32`.
    pub computed: Option<Value>,
    scale: u64,
    offset: u64,
}

impl Position {
    /// Whether they differ only in the value that is computed.
    pub(super) fn is_like(self, other: Self) -> bool {
        self.computed.is_some() == other.computed.is_some() && self.scale == other.scale && self.offset == other.offset
    }

    /// The position of element 0, if the one here is an array of `count`.
    pub(super) fn times(self, count: u64) -> Self {
        Self { scale: self.scale.saturating_mul(count), offset: self.offset.saturating_mul(count), ..self }
    }

    pub(super) fn plus(self, distance: u64) -> Self {
        Self { offset: self.offset.saturating_add(distance), ..self }
    }

    /// Moves on by the `i32` `distance`.
    pub(super) fn plus_computed(self, b: &mut Builder, distance: Value) -> Self {
        if let Some(bits) = b.constant_bits(distance) {
            return self.plus(bits);
        }
        let computed = match self.scaled(b) {
            Some(scaled) => b.apply(OpKind::AddI, &[scaled, distance]),
            None => distance,
        };
        Self { computed: Some(computed), scale: 1, offset: self.offset }
    }

    /// `computed * scale`.
    fn scaled(self, b: &mut Builder) -> Option<Value> {
        let computed = self.computed?;
        Some(if self.scale == 1 { computed } else { without_wrapping(b, OpKind::MulI, computed, self.scale) })
    }

    /// As the index of a load or a store.
    pub(super) fn index(self, b: &mut Builder) -> Value {
        match self.scaled(b) {
            None => b.constant(Type::Index, self.offset),
            Some(scaled) if self.offset == 0 => scaled,
            Some(scaled) => without_wrapping(b, OpKind::AddI, scaled, self.offset),
        }
    }
}

/// A position is always inside its array. Saying so tells promotion which elements an index can name.
fn without_wrapping(b: &mut Builder, kind: OpKind, value: Value, constant: u64) -> Value {
    let result = b.with_constant(kind, value, constant);
    b.annotate(Flags::NUW.into());
    result
}
