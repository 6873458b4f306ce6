//! The range that an integer lies in, and what each op makes of its operands' ranges.

use crate::{IntPredicate, OpKind, Type};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub low: i128,
    pub high: i128,
}

pub(super) fn interval(low: i128, high: i128) -> Interval {
    Interval { low, high }
}

impl Interval {
    fn hull(self, other: Self) -> Self {
        interval(self.low.min(other.low), self.high.max(other.high))
    }

    /// Only code that never runs meets two that share nothing, so any answer will do for them.
    fn meet(self, other: Self) -> Self {
        Some(interval(self.low.max(other.low), self.high.min(other.high)))
            .filter(|both| both.low <= both.high)
            .unwrap_or(self)
    }

    /// The results of a function that is monotonic in each operand. It may fail by overflow.
    fn corners(self, other: Self, f: impl Fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let values =
            [f(self.low, other.low)?, f(self.low, other.high)?, f(self.high, other.low)?, f(self.high, other.high)?];
        values.into_iter().map(|value| interval(value, value)).reduce(Self::hull)
    }

    /// The bits that differ between some two of its members.
    pub(super) fn varying_bits(self) -> i128 {
        u128::MAX.checked_shr((self.low ^ self.high).leading_zeros()).unwrap_or(0) as i128
    }
}

/// What is known of an integer, read both ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    pub unsigned: Interval,
    pub signed: Interval,
}

impl Range {
    pub(super) fn full(ty: Type) -> Self {
        let half = i128::from(ty.sign_bit());
        Self { unsigned: interval(0, 2 * half - 1), signed: interval(-half, half - 1) }
    }

    pub(super) fn exactly(ty: Type, bits: u64) -> Self {
        Self::wrapping(ty, interval(bits.into(), bits.into()))
    }

    /// The range of a number in `values`, once it has wrapped round to fit `ty`.
    pub(super) fn wrapping(ty: Type, values: Interval) -> Self {
        let fit = |all: Interval| {
            let low = all.low + (values.low.wrapping_sub(all.low) & i128::from(ty.mask()));
            let high = values.high.checked_sub(values.low).and_then(|width| low.checked_add(width));
            high.filter(|&high| high <= all.high).map_or(all, |high| interval(low, high))
        };
        let full = Self::full(ty);
        Self { unsigned: fit(full.unsigned), signed: fit(full.signed) }
    }

    pub(super) fn join(self, other: Self) -> Self {
        Self { unsigned: self.unsigned.hull(other.unsigned), signed: self.signed.hull(other.signed) }
    }

    pub(super) fn meet(self, other: Self, ty: Type) -> Self {
        let unsigned = self.unsigned.meet(other.unsigned);
        let signed = self.signed.meet(other.signed);
        Self {
            unsigned: unsigned.meet(Self::wrapping(ty, signed).unsigned),
            signed: signed.meet(Self::wrapping(ty, unsigned).signed),
        }
    }

    pub(super) fn view(self, signed: bool) -> Interval {
        if signed { self.signed } else { self.unsigned }
    }

    pub(super) fn constant(self) -> Option<u64> {
        (self.unsigned.low == self.unsigned.high).then_some(self.unsigned.low as u64)
    }

    /// Whether `predicate` holds for every pair from the two ranges.
    pub(super) fn always(self, predicate: IntPredicate, other: Self) -> bool {
        use IntPredicate::*;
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
    pub(super) fn such_that(self, predicate: IntPredicate, other: Self, ty: Type) -> Self {
        use IntPredicate::*;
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
pub(super) fn result(kind: OpKind, x: Range, y: Range, from: Type, to: Type) -> Option<Range> {
    use OpKind::*;
    let u = x.unsigned;
    let v = y.unsigned;
    let s = x.signed;
    let t = y.signed;
    let both_ways = |f: &dyn Fn(Interval, Interval) -> Option<Interval>| {
        let [unsigned, signed] =
            [f(u, v), f(s, t)].map(|values| values.map_or(Range::full(to), |values| Range::wrapping(to, values)));
        Some(unsigned.meet(signed, to))
    };
    let width = i128::from(from.bits());
    let count = if v.high < width { v } else { interval(0, width - 1) };
    // A divisor of zero counts as 1.
    let divisor = interval(v.low.max(1), v.high.max(1));
    let values = match kind {
        AddI => return both_ways(&|x, y| Some(interval(x.low + y.low, x.high + y.high))),
        SubI => return both_ways(&|x, y| Some(interval(x.low - y.high, x.high - y.low))),
        MulI => return both_ways(&|x, y| x.corners(y, i128::checked_mul)),
        ShlI => return both_ways(&|x, _| x.corners(count, |x, count| x.checked_mul(1 << count))),
        TruncI | IndexCast | IndexCastUI if to.bits() <= from.bits() => return both_ways(&|x, _| Some(x)),
        ExtUI | IndexCastUI => u,
        ExtSI | IndexCast => s,
        ShrUI => u.corners(count, |x, count| Some(x >> count))?,
        ShrSI => s.corners(count, |x, count| Some(x >> count))?,
        DivUI => u.corners(divisor, i128::checked_div)?,
        CeilDivUI => u.corners(divisor, |x, y| Some((x + y - 1) / y))?,
        DivSI | CeilDivSI | FloorDivSI => signed_quotients(kind, s, t)?,
        RemUI if divisor.low == divisor.high && u.low / divisor.low == u.high / divisor.low => {
            interval(u.low % divisor.low, u.high % divisor.low)
        }
        RemUI => interval(0, u.high.min(divisor.high - 1)),
        RemSI => {
            let most = t.low.abs().max(t.high.abs()).max(1) - 1;
            interval(s.low.clamp(-most, 0), s.high.clamp(0, most))
        }
        MinUI => u.corners(v, |x, y| Some(x.min(y)))?,
        MaxUI => u.corners(v, |x, y| Some(x.max(y)))?,
        MinSI => s.corners(t, |x, y| Some(x.min(y)))?,
        MaxSI => s.corners(t, |x, y| Some(x.max(y)))?,
        AndI | OrI | XorI => bitwise(kind, u, v),
        AbsI => interval(s.low.max(-s.high).max(0), s.high.max(-s.low)),
        Ctlz | Cttz | CtPop => interval(0, width),
        _ => return None,
    };
    Some(Range::wrapping(to, values))
}

fn signed_quotients(kind: OpKind, x: Interval, y: Interval) -> Option<Interval> {
    let divide = |x: i128, y: i128| {
        let floor = |x: i128| (x * y.signum()).div_euclid(y.abs());
        Some(match kind {
            OpKind::FloorDivSI => floor(x),
            OpKind::CeilDivSI => -floor(-x),
            _ => x / y,
        })
    };
    let sides = [
        (y.low < 0).then(|| interval(y.low, y.high.min(-1))),
        (y.high >= 0).then(|| interval(y.low.max(1), y.high.max(1))),
    ];
    sides.into_iter().flatten().filter_map(|side| x.corners(side, divide)).reduce(Interval::hull)
}

fn bitwise(kind: OpKind, x: Interval, y: Interval) -> Interval {
    let [(least_x, most_x), (least_y, most_y)] = [x, y].map(|z| (z.low & !z.varying_bits(), z.low | z.varying_bits()));
    match kind {
        OpKind::AndI => interval(least_x & least_y, (most_x & most_y).min(x.high).min(y.high)),
        OpKind::OrI => interval((least_x | least_y).max(x.low).max(y.low), most_x | most_y),
        _ => {
            let varying = x.varying_bits() | y.varying_bits();
            interval((x.low ^ y.low) & !varying, (x.low ^ y.low) | varying)
        }
    }
}
