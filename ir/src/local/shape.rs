//! How a value of a source language is made of scalars.

use std::slice;

use crate::{SHORT_ARRAY, Type};

/// The scalars of a value, and how they are grouped.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One number.
    Scalar(Type),
    /// A tuple or a struct.
    Aggregate(Vec<Shape>),
    /// This many elements of one shape.
    Array(Box<Shape>, usize),
}

impl Shape {
    /// Its fields or elements, in order. A scalar has none.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let (parts, repeats) = match self {
            Self::Scalar(_) => (&[][..], 0),
            Self::Aggregate(fields) => (&fields[..], 1),
            Self::Array(item, count) => (slice::from_ref(&**item), *count),
        };
        std::iter::repeat_n(parts, repeats).flatten()
    }

    /// How many scalars it has. The count saturates.
    pub fn scalar_count(&self) -> u64 {
        match self {
            Self::Scalar(_) => 1,
            Self::Aggregate(fields) => fields.iter().map(Self::scalar_count).fold(0, u64::saturating_add),
            Self::Array(item, count) => item.scalar_count().saturating_mul(*count as u64),
        }
    }

    /// Whether it is an array that is moved by a loop, and not scalar by scalar.
    pub fn is_long_array(&self) -> bool {
        matches!(self, Self::Array(..)) && self.scalar_count() > SHORT_ARRAY
    }
}
