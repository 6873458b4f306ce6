//! What a value of a pattern refers to.

use std::fmt;
use std::str::FromStr;

use vulp_ir::{Attribute, Name, Type, list};

use crate::text::{self, Base, Kind};

/// An op, a value, a type, an attribute or a range of them, as a native constraint or rewrite gets and gives it.
///
/// A type or an attribute displays as MLIR text. An attribute also parses from it, as in `"2.5 : f32".parse()`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Handle(pub(super) Item);

/// What a [`Handle`] holds. An op or a value is its index in the [`Program`](super::Program).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Operation(usize),
    Value(usize),
    Type(Type),
    Attribute(Attribute),
    Range(Vec<Handle>),
}

impl Handle {
    /// The type that MLIR spells `text`, if there is one.
    pub fn parse_type(text: &str) -> Option<Self> {
        let Attribute::Type(ty) = text::parse_attribute(text).ok()? else { return None };
        Some(Self::of_type(ty))
    }

    /// The members of a range, or any other handle alone.
    pub fn members(&self) -> &[Self] {
        if let Item::Range(members) = &self.0 { members } else { std::slice::from_ref(self) }
    }

    pub(super) fn of_op(op: usize) -> Self {
        Self(Item::Operation(op))
    }

    pub(super) fn of_value(value: &Name) -> Self {
        Self(Item::Value(value.id as usize))
    }

    pub(super) fn of_type(ty: Type) -> Self {
        Self(Item::Type(ty))
    }

    pub(super) fn of_attribute(attribute: Attribute) -> Self {
        Self(Item::Attribute(attribute))
    }

    /// Whether a variable of this `kind` can hold it.
    pub(super) fn is_a(&self, kind: Kind) -> bool {
        let base = |handle: &Self| match handle.0 {
            Item::Operation(_) => Some(Base::Operation),
            Item::Value(_) => Some(Base::Value),
            Item::Type(_) => Some(Base::Type),
            Item::Attribute(_) => Some(Base::Attribute),
            Item::Range(_) => None,
        };
        let is_range = base(self).is_none();
        is_range == kind.is_range && self.members().iter().all(|member| base(member) == Some(kind.base))
    }

    /// An attribute itself, a type as an attribute, and a range as an array of those.
    pub(super) fn as_attribute(&self) -> Option<Attribute> {
        match &self.0 {
            Item::Attribute(attribute) => Some(attribute.clone()),
            Item::Type(ty) => Some(Attribute::Type(*ty)),
            Item::Range(members) => members.iter().map(Self::as_attribute).collect::<Option<_>>().map(Attribute::Array),
            Item::Operation(_) | Item::Value(_) => None,
        }
    }

    pub(super) fn as_op(&self) -> Option<usize> {
        if let Item::Operation(op) = self.0 { Some(op) } else { None }
    }

    pub(super) fn as_value(&self) -> Option<usize> {
        if let Item::Value(value) = self.0 { Some(value) } else { None }
    }

    pub(super) fn as_type(&self) -> Option<Type> {
        if let Item::Type(ty) = self.0 { Some(ty) } else { None }
    }
}

/// A range of the handles.
impl FromIterator<Handle> for Handle {
    fn from_iter<I: IntoIterator<Item = Handle>>(members: I) -> Self {
        Self(Item::Range(members.into_iter().collect()))
    }
}

impl FromStr for Handle {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text::parse_attribute(text).map(Self::of_attribute).map_err(|error| error.to_string())
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Item::Operation(_) => f.write_str("an op"),
            Item::Value(_) => f.write_str("a value"),
            Item::Type(ty) => ty.fmt(f),
            Item::Attribute(attribute) => f.write_str(&text::print_attribute(attribute)),
            Item::Range(members) => write!(f, "[{}]", list(members)),
        }
    }
}
