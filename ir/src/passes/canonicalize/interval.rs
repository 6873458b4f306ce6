//! Interval arithmetic: the range that an integer lies in, and what each op makes of its operands' ranges.

use crate::IntPredicate::{self, *};
use crate::OpKind::{self, *};
use crate::Type;
use crate::eval::floor_divide;

/// The whole numbers from `low` to `high`, both included.
#[derive(Clone, Copy, PartialEq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

/// The interval with these ends.
pub fn interval(low: i128, high: i128) -> Interval {
    Interval { low, high }
}

impl Interval {
    /// The smallest interval that holds both.
    fn hull(self, other: Self) -> Self {
        interval(self.low.min(other.low), self.high.max(other.high))
    }

    /// The intersection. Only in code that never runs is it empty, so any answer will do then.
    fn meet(self, other: Self) -> Self {
        let both = interval(self.low.max(other.low), self.high.min(other.high));
        if both.low <= both.high { both } else { self }
    }

    /// The results of a function that is monotonic in each operand. `None` if it overflows.
    fn corners(self, other: Self, f: impl Fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let values =
            [f(self.low, other.low)?, f(self.low, other.high)?, f(self.high, other.low)?, f(self.high, other.high)?];
        values.into_iter().map(|value| interval(value, value)).reduce(Self::hull)
    }

    /// The highest bit in which its ends differ, and all those below. Its members agree in every other bit.
    pub fn varying_bits(self) -> i128 {
        u128::MAX.checked_shr((self.low ^ self.high).leading_zeros()).unwrap_or(0) as i128
    }
}

/// What is known of an integer, read as unsigned and as signed. Either may say more than the other.
#[derive(Clone, Copy, PartialEq)]
pub struct Range {
    pub unsigned: Interval,
    pub signed: Interval,
}

impl Range {
    /// Any value of `ty`.
    pub fn full(ty: Type) -> Self {
        let half = i128::from(ty.sign_bit());
        Self { unsigned: interval(0, 2 * half - 1), signed: interval(-half, half - 1) }
    }

    /// Just the value that has the low bits of `bits`.
    pub fn exactly(ty: Type, bits: u64) -> Self {
        Self::wrapping(ty, interval(bits.into(), bits.into()))
    }

    /// The range of a number in `values`, once it has wrapped round to fit `ty`.
    pub fn wrapping(ty: Type, values: Interval) -> Self {
        let fit = |all: Interval| {
            let low = all.low + (values.low.wrapping_sub(all.low) & i128::from(ty.mask()));
            let high = values.high.checked_sub(values.low).and_then(|width| low.checked_add(width));
            match high {
                Some(high) if high <= all.high => interval(low, high),
                // They wrap round part of the way through.
                _ => all,
            }
        };
        let full = Self::full(ty);
        Self { unsigned: fit(full.unsigned), signed: fit(full.signed) }
    }

    /// The range of a value that is in either.
    pub fn join(self, other: Self) -> Self {
        Self { unsigned: self.unsigned.hull(other.unsigned), signed: self.signed.hull(other.signed) }
    }

    /// The range of a value that is in both. Each reading then narrows the other.
    pub fn meet(self, other: Self, ty: Type) -> Self {
        let unsigned = self.unsigned.meet(other.unsigned);
        let signed = self.signed.meet(other.signed);
        Self {
            unsigned: unsigned.meet(Self::wrapping(ty, signed).unsigned),
            signed: signed.meet(Self::wrapping(ty, unsigned).signed),
        }
    }

    /// The signed reading, or the unsigned one.
    pub fn view(self, signed: bool) -> Interval {
        if signed { self.signed } else { self.unsigned }
    }

    /// The bits of its member, if it has just one.
    pub fn constant(self) -> Option<u64> {
        (self.unsigned.low == self.unsigned.high).then_some(self.unsigned.low as u64)
    }

    /// Whether `predicate` holds for every pair from the two ranges.
    pub fn always(self, predicate: IntPredicate, other: Self) -> bool {
        let x = self.view(predicate.is_signed());
        let y = other.view(predicate.is_signed());
        match predicate {
            Eq => self.constant().is_some() && self == other,
            Ne => [Ult, Ugt, Slt, Sgt].into_iter().any(|apart| self.always(apart, other)),
            Slt | Ult => x.high < y.low,
            Sle | Ule => x.high <= y.low,
            _ => other.always(predicate.swapped(), self),
        }
    }

    /// The part of it for which `predicate` can hold against some of `other`.
    pub fn such_that(self, predicate: IntPredicate, other: Self, ty: Type) -> Self {
        let x = self.view(predicate.is_signed());
        let y = other.view(predicate.is_signed());
        let values = match predicate {
            Eq => return self.meet(other, ty),
            Ne if other.constant().is_some() => {
                interval(x.low + i128::from(x.low == y.low), x.high - i128::from(x.high == y.low))
            }
            Ne => x,
            Slt | Ult => interval(x.low, y.high - 1),
            Sle | Ule => interval(x.low, y.high),
            Sgt | Ugt => interval(y.low + 1, x.high),
            Sge | Uge => interval(y.low, x.high),
        };
        if values.low > values.high { self } else { self.meet(Self::wrapping(ty, values), ty) }
    }
}

/// The range of a `to` that `kind` makes from one or two integers of type `from`. `None` if nothing is known.
pub fn result(kind: OpKind, x: Range, y: Range, from: Type, to: Type) -> Option<Range> {
    let Range { unsigned: ux, signed: sx } = x;
    let Range { unsigned: uy, signed: sy } = y;
    // For an op that gives the same bits whichever way its operands are read.
    let both_ways = |f: &dyn Fn(Interval, Interval) -> Option<Interval>| {
        let range = |x, y| f(x, y).map_or(Range::full(to), |values| Range::wrapping(to, values));
        Some(range(ux, uy).meet(range(sx, sy), to))
    };
    let width = i128::from(from.bits());
    // A shift takes its count modulo the width.
    let count = if uy.high < width { uy } else { interval(0, width - 1) };
    // A divisor of zero counts as 1.
    let divisor = interval(uy.low.max(1), uy.high.max(1));

    let values = match kind {
        AddI => return both_ways(&|x, y| Some(interval(x.low + y.low, x.high + y.high))),
        SubI => return both_ways(&|x, y| Some(interval(x.low - y.high, x.high - y.low))),
        MulI => return both_ways(&|x, y| x.corners(y, i128::checked_mul)),
        ShlI => return both_ways(&|x, _| x.corners(count, |x, count| x.checked_mul(1 << count))),
        TruncI | IndexCast | IndexCastUI if to.bits() <= from.bits() => return both_ways(&|x, _| Some(x)),
        ExtUI | IndexCastUI => ux,
        ExtSI | IndexCast => sx,
        ShrUI => ux.corners(count, |x, count| Some(x >> count))?,
        ShrSI => sx.corners(count, |x, count| Some(x >> count))?,
        DivUI => ux.corners(divisor, i128::checked_div)?,
        CeilDivUI => ux.corners(divisor, |x, y| Some((x + y - 1) / y))?,
        DivSI | CeilDivSI | FloorDivSI => signed_quotients(kind, sx, sy)?,
        RemUI if divisor.low == divisor.high && ux.low / divisor.low == ux.high / divisor.low => {
            interval(ux.low % divisor.low, ux.high % divisor.low)
        }
        RemUI => interval(0, ux.high.min(divisor.high - 1)),
        RemSI => {
            let most = sy.low.abs().max(sy.high.abs()).max(1) - 1;
            interval(sx.low.clamp(-most, 0), sx.high.clamp(0, most))
        }
        MinUI => ux.corners(uy, |x, y| Some(x.min(y)))?,
        MaxUI => ux.corners(uy, |x, y| Some(x.max(y)))?,
        MinSI => sx.corners(sy, |x, y| Some(x.min(y)))?,
        MaxSI => sx.corners(sy, |x, y| Some(x.max(y)))?,
        AndI | OrI | XorI => bitwise(kind, ux, uy),
        AbsI => interval(sx.low.max(-sx.high).max(0), sx.high.max(-sx.low)),
        Ctlz | Cttz | CtPop => interval(0, width),
        _ => return None,
    };
    Some(Range::wrapping(to, values))
}

/// A quotient is monotonic only while its divisor keeps one sign, so each sign is taken alone.
fn signed_quotients(kind: OpKind, x: Interval, y: Interval) -> Option<Interval> {
    let divide = |x: i128, y: i128| match kind {
        FloorDivSI => Some(floor_divide(x, y)),
        CeilDivSI => Some(-floor_divide(-x, y)),
        _ => Some(x / y),
    };
    let by_negative = || x.corners(interval(y.low, y.high.min(-1)), divide);
    let by_positive = || x.corners(interval(y.low.max(1), y.high.max(1)), divide);
    if y.low >= 0 {
        by_positive()
    } else if y.high < 0 {
        by_negative()
    } else {
        Some(by_negative()?.hull(by_positive()?))
    }
}

/// The results of `and`, `or` or `xor`, from the bits that are the same in all of an operand's values.
fn bitwise(kind: OpKind, x: Interval, y: Interval) -> Interval {
    let least = |z: Interval| z.low & !z.varying_bits();
    let most = |z: Interval| z.low | z.varying_bits();
    match kind {
        AndI => interval(least(x) & least(y), (most(x) & most(y)).min(x.high).min(y.high)),
        OrI => interval((least(x) | least(y)).max(x.low).max(y.low), most(x) | most(y)),
        _ => {
            let varying = x.varying_bits() | y.varying_bits();
            interval((x.low ^ y.low) & !varying, (x.low ^ y.low) | varying)
        }
    }
}
