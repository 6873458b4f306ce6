//! Interval arithmetic on floats. The bounds hold on any device: whether or not it fuses or flushes, and for any
//! quotient that Vulkan allows.

use std::cmp::Ordering::{Equal, Greater, Less};

use vulp_ir::OpKind::{self, *};
use vulp_ir::{FloatPredicate, Type};

/// The relative error that each step is allowed: 8 ulp of an f32.
const SLACK: f64 = 1.0 / (1 << 20) as f64;

/// The floats from `low` to `high`, which are finite. −0 counts as less than +0.
#[derive(Clone, Copy)]
pub(super) struct Floats {
    pub low: f64,
    pub high: f64,
}

impl Floats {
    /// The least interval that has these `values`. `None` if there are none, or one is not finite.
    pub(super) fn around(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        let bounds = Self { low: *values.first()?, high: *values.last()? };
        (bounds.low.is_finite() && bounds.high.is_finite()).then_some(bounds)
    }

    /// Whether all its members have one sign, so that their bits make an interval too.
    pub(super) fn has_one_sign(self) -> bool {
        self.low.is_sign_negative() == self.high.is_sign_negative()
    }

    /// Whether it has no zero and no subnormal `ty`.
    pub(super) fn is_normal(self, ty: Type) -> bool {
        self.low >= ty.smallest_normal() || self.high <= -ty.smallest_normal()
    }

    /// What an instruction may take its members for.
    fn as_read(self, ty: Type) -> Self {
        let low = if self.is_normal(ty) { self.low } else { self.low.min(0.0) };
        let high = if self.is_normal(ty) { self.high } else { self.high.max(0.0) };
        // `min` and `max` may pick either zero.
        Self { low: if low == 0.0 { -0.0 } else { low }, high: if high == 0.0 { 0.0 } else { high } }
    }

    /// What a device may give for exact results in it. `None` if one may overflow.
    pub(super) fn rounded(self, ty: Type) -> Option<Self> {
        let low = self.low - self.low.abs() * SLACK - ty.smallest_normal();
        let high = self.high + self.high.abs() * SLACK + ty.smallest_normal();
        Self::around([low, high].map(|end| ty.float(ty.float_bits(end))))
    }

    /// The results of a function that is monotonic in each operand.
    fn corners(self, other: Self, f: fn(f64, f64) -> f64) -> Option<Self> {
        Self::around([
            f(self.low, other.low),
            f(self.low, other.high),
            f(self.high, other.low),
            f(self.high, other.high),
        ])
    }

    fn sizes(self) -> Option<Self> {
        let nearest_zero = if self.has_one_sign() { self.low.abs() } else { 0.0 };
        Self::around([nearest_zero, self.low.abs(), self.high.abs()])
    }

    /// What `predicate` gives for every pair from the two, if that is always the same.
    pub(super) fn compare(self, predicate: FloatPredicate, other: Self, ty: Type) -> Option<bool> {
        let x = self.as_read(ty);
        let y = other.as_read(ty);
        let orders = [(Less, x.low < y.high), (Equal, x.low <= y.high && y.low <= x.high), (Greater, x.high > y.low)];
        let mut outcomes = orders.into_iter().filter(|order| order.1).map(|(order, _)| predicate.holds(Some(order)));
        let first = outcomes.next()?;
        outcomes.all(|outcome| outcome == first).then_some(first)
    }

    /// The part of it for which `predicate` can have this `outcome`, against a normal `bound`.
    pub(super) fn such_that(self, predicate: FloatPredicate, bound: f64, outcome: bool) -> Self {
        let allows = |order| predicate.holds(Some(order)) == outcome;
        let bound = bound.clamp(self.low, self.high);
        Self { low: if allows(Less) { self.low } else { bound }, high: if allows(Greater) { self.high } else { bound } }
    }
}

/// The bounds of a `ty` that `kind` makes from `operands`, if any are known. `is_square` if the first two are one value.
pub(super) fn result(kind: OpKind, operands: &[Floats], is_square: bool, ty: Type) -> Option<Floats> {
    let operands = Vec::from_iter(operands.iter().map(|operand| operand.as_read(ty)));
    let product = |x: Floats, y: Floats| {
        let [x, y] = if is_square { [x.sizes()?; 2] } else { [x, y] };
        x.corners(y, |x, y| x * y)?.rounded(ty)
    };
    match (kind, &operands[..]) {
        (NegF, &[x]) => Floats::around([-x.low, -x.high]),
        (AbsF, &[x]) => x.sizes(),
        (MinNumF, &[x, y]) => Some(x.corners(y, f64::min)?.as_read(ty)),
        (MaxNumF, &[x, y]) => Some(x.corners(y, f64::max)?.as_read(ty)),
        (Floor | Ceil | Trunc | Round | RoundEven, &[x]) => Floats::around([x.low.floor(), x.high.ceil()])?.rounded(ty),
        (AddF, &[x, y]) => x.corners(y, |x, y| x + y)?.rounded(ty),
        (SubF, &[x, y]) => x.corners(y, |x, y| x - y)?.rounded(ty),
        (MulF, &[x, y]) => product(x, y),
        (Fma | MulAdd, &[x, y, addend]) => product(x, y)?.corners(addend, |x, y| x + y)?.rounded(ty),
        (DivF, &[x, y]) if y.is_normal(ty) && y.sizes()?.high <= 1.0 / ty.smallest_normal() => {
            x.corners(y, |x, y| x / y)?.rounded(ty)
        }
        (Sqrt, &[x]) => Floats::around([x.low.sqrt(), x.high.sqrt()])?.rounded(ty),
        _ => None,
    }
}
