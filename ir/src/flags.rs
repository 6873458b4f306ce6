//! An op's flags, which say what it may assume, and the attributes from its text that vulp only carries along.

use std::ops::{BitAnd, BitOr};

use crate::Dictionary;

/// A set of MLIR's `fastmath`, `overflow` and `exact` flags.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

impl Flags {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// No operand or result is NaN.
    pub const NNAN: Self = Self(1 << 1);
    /// No operand or result is infinite.
    pub const NINF: Self = Self(1 << 2);
    /// The sign of a zero does not matter.
    pub const NSZ: Self = Self(1 << 3);
    /// A quotient may be a product with the reciprocal.
    pub const ARCP: Self = Self(1 << 4);
    /// The op may be fused with another, as a product and a sum into an FMA.
    pub const CONTRACT: Self = Self(1 << 5);
    /// The function may be approximated.
    pub const AFN: Self = Self(1 << 6);
    /// All seven fast-math flags.
    pub const FAST: Self = Self((1 << 7) - 1);
    /// The op does not wrap, read as signed.
    pub const NSW: Self = Self(1 << 7);
    /// The op does not wrap, read as unsigned.
    pub const NUW: Self = Self(1 << 8);
    /// Both overflow flags.
    pub const OVERFLOW: Self = Self(Self::NSW.0 | Self::NUW.0);
    /// A division leaves no remainder, or a shift drops only zeros.
    pub const EXACT: Self = Self(1 << 9);
    /// The op is spelled as the `index` dialect has it, `index.add` for `arith.addi`. It means the same.
    pub const INDEX_DIALECT: Self = Self(1 << 10);
    /// The pass [`fast_math`](crate::passes::fast_math) is to skip the op. That pass removes the flag, so no text has it.
    pub const EXEMPT: Self = Self(1 << 11);

    /// The fast-math flags by name, in the order that MLIR prints them. `fast` stands for all those after it.
    pub const FAST_MATH_NAMES: &[(&str, Self)] = &[
        ("fast", Self::FAST),
        ("reassoc", Self(1)),
        ("nnan", Self::NNAN),
        ("ninf", Self::NINF),
        ("nsz", Self::NSZ),
        ("arcp", Self::ARCP),
        ("contract", Self::CONTRACT),
        ("afn", Self::AFN),
    ];
    /// The overflow flags by name.
    pub const OVERFLOW_NAMES: &[(&str, Self)] = &[("nsw", Self::NSW), ("nuw", Self::NUW)];

    /// Whether every flag of `all` is set.
    pub fn has(self, all: Self) -> bool {
        self & all == all
    }

    /// These flags, less `others`.
    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Flags {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// The parts of an op that it can lose and still be right. A copy keeps them; ops that replace it start without.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Notes {
    /// What the op may assume, and how it is spelled.
    pub flags: Flags,
    /// The attributes in its text that are not part of its meaning.
    pub attributes: Dictionary,
}

impl From<Flags> for Notes {
    fn from(flags: Flags) -> Self {
        Self { flags, ..Self::default() }
    }
}
