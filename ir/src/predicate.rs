//! What `arith.cmpi` and `arith.cmpf` test.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

impl IntPredicate {
    pub const ALL: [Self; 10] =
        [Self::Eq, Self::Ne, Self::Slt, Self::Sle, Self::Sgt, Self::Sge, Self::Ult, Self::Ule, Self::Ugt, Self::Uge];

    pub const NAMES: [&'static str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }

    /// The one that holds where this does not.
    pub fn negated(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same test, of the operands in the other order.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Slt | Self::Ult => order.is_lt(),
            Self::Sle | Self::Ule => order.is_le(),
            Self::Sgt | Self::Ugt => order.is_gt(),
            Self::Sge | Self::Uge => order.is_ge(),
        }
    }
}

/// The set of outcomes for which a float comparison is true, one bit each, numbered as in LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatPredicate(u8);

impl FloatPredicate {
    pub const FALSE: Self = Self(0);
    pub const OEQ: Self = Self(1);
    pub const OGT: Self = Self(2);
    pub const OGE: Self = Self(3);
    pub const OLT: Self = Self(4);
    pub const OLE: Self = Self(5);
    pub const ONE: Self = Self(6);
    pub const ORD: Self = Self(7);
    pub const UNO: Self = Self(8);
    pub const UNE: Self = Self(14);

    const NAMES: [&'static str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
        "true",
    ];

    /// Every predicate, in LLVM's order.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..16).map(Self)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[usize::from(self.0)]
    }

    /// The same test, but false for NaN.
    pub fn ordered(self) -> Self {
        Self(self.0 & Self::ORD.0)
    }

    /// `order` is `None` if either operand is NaN.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        let outcome = match order {
            Some(Ordering::Equal) => Self::OEQ,
            Some(Ordering::Greater) => Self::OGT,
            Some(Ordering::Less) => Self::OLT,
            None => Self::UNO,
        };
        self.0 & outcome.0 != 0
    }
}
