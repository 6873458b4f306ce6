//! What an op may assume, and what else its text said.

use std::ops::{BitAnd, BitOr};

use super::Dictionary;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const NNAN: Self = Self(1 << 1);
    pub const NINF: Self = Self(1 << 2);
    pub const NSZ: Self = Self(1 << 3);
    pub const CONTRACT: Self = Self(1 << 5);
    pub const AFN: Self = Self(1 << 6);
    pub const FAST: Self = Self((1 << 7) - 1);
    pub const NSW: Self = Self(1 << 7);
    pub const NUW: Self = Self(1 << 8);
    pub const OVERFLOW: Self = Self(Self::NSW.0 | Self::NUW.0);
    pub const EXACT: Self = Self(1 << 9);
    /// The op is spelled as the `index` dialect has it, `index.add` for `arith.addi`. It means the same.
    pub const INDEX_DIALECT: Self = Self(1 << 10);

    /// As MLIR prints them: `fast` stands for all those after it.
    pub const FAST_MATH_NAMES: &[(&str, Self)] = &[
        ("fast", Self::FAST),
        ("reassoc", Self(1)),
        ("nnan", Self::NNAN),
        ("ninf", Self::NINF),
        ("nsz", Self::NSZ),
        ("arcp", Self(1 << 4)),
        ("contract", Self::CONTRACT),
        ("afn", Self::AFN),
    ];
    pub const OVERFLOW_NAMES: &[(&str, Self)] = &[("nsw", Self::NSW), ("nuw", Self::NUW)];

    pub fn has(self, all: Self) -> bool {
        self & all == all
    }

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
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Notes {
    pub flags: Flags,
    pub attributes: Dictionary,
}

impl From<Flags> for Notes {
    fn from(flags: Flags) -> Self {
        Self { flags, ..Self::default() }
    }
}
