//! The types `!pdl.…`, which the syntax of PDL's ops depends on.

use std::fmt;

use vulp_ir::Type;

/// What a handle refers to, or each member of a range of handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Attribute,
    Operation,
    Type,
    Value,
}

impl Base {
    const NAMES: [(&str, Self); 4] =
        [("attribute", Self::Attribute), ("operation", Self::Operation), ("type", Self::Type), ("value", Self::Value)];

    pub(super) fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|known| known.0 == name).map(|known| known.1)
    }
}

/// The type of a handle, such as `!pdl.value` or `!pdl.range<type>`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    pub base: Base,
    pub is_range: bool,
}

impl Kind {
    pub(crate) const ATTRIBUTE: Self = Self { base: Base::Attribute, is_range: false };
    pub(crate) const OPERATION: Self = Self { base: Base::Operation, is_range: false };
    pub(crate) const TYPE: Self = Self { base: Base::Type, is_range: false };
    pub(crate) const VALUE: Self = Self { base: Base::Value, is_range: false };

    /// A range of such handles.
    pub(crate) fn range(self) -> Self {
        Self { is_range: true, ..self }
    }

    /// `None` if `ty` is not one of PDL's.
    pub(crate) fn of(ty: Type) -> Option<Self> {
        let Type::Opaque(text) = ty else { return None };
        let name = text.strip_prefix("!pdl.")?;
        let element = name.strip_prefix("range<").and_then(|rest| rest.strip_suffix('>'));
        Some(Self { base: Base::from_name(element.unwrap_or(name))?, is_range: element.is_some() })
    }

    pub(crate) fn ty(self) -> Type {
        Type::opaque(self.to_string())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = Base::NAMES[self.base as usize].0;
        if self.is_range { write!(f, "!pdl.range<{name}>") } else { write!(f, "!pdl.{name}") }
    }
}
