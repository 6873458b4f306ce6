//! The types `!pdl.…`, which the syntax of PDL's ops depends on.

use std::fmt;

use vulp_ir::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Attribute,
    Operation,
    Type,
    Value,
}

impl Base {
    const NAMES: [(&str, Self); 4] =
        [("attribute", Self::Attribute), ("operation", Self::Operation), ("type", Self::Type), ("value", Self::Value)];

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|known| known.0 == name).map(|known| known.1)
    }
}

/// One of the types `!pdl.…`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    pub base: Base,
    pub is_range: bool,
}

impl Kind {
    pub(crate) const ATTRIBUTE: Self = Self { base: Base::Attribute, is_range: false };
    pub(crate) const OPERATION: Self = Self { base: Base::Operation, is_range: false };
    pub(crate) const TYPE: Self = Self { base: Base::Type, is_range: false };
    pub(crate) const VALUE: Self = Self { base: Base::Value, is_range: false };

    pub(crate) fn range(self) -> Self {
        Self { is_range: true, ..self }
    }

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
