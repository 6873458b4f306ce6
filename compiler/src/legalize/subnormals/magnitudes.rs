//! How near zero each float of a kernel can be without being zero. An op needs no care where that rules a subnormal out.

use vulp_ir::OpKind::*;
use vulp_ir::{Attr, Flags, Function, Op, Region, Type, Value};

use crate::legalize::opaque::hidden_bits;
use crate::link::computed_in;

/// No bound is higher, so that each is a finite f32, and sums of them cannot overflow.
const HIGHEST: i32 = 64;

/// The exponents that matter in f32 or f64.
#[derive(Clone, Copy)]
pub(super) struct Exponents {
    /// The bits of a significand.
    pub precision: i32,
    /// That of the least normal number.
    pub normal: i32,
}

impl Exponents {
    /// Those of the type that a `ty` is computed in.
    pub(super) fn of(ty: Type) -> Self {
        if computed_in(ty) == Type::F64 {
            Self { precision: f64::MANTISSA_DIGITS as i32, normal: f64::MIN_EXP - 1 }
        } else {
            Self { precision: f32::MANTISSA_DIGITS as i32, normal: f32::MIN_EXP - 1 }
        }
    }

    /// That of the least subnormal number.
    pub(super) fn lowest(self) -> i32 {
        self.normal - self.precision + 1
    }

    /// A term this large absorbs any subnormal one, and no sum with it is subnormal. A few binades are to spare, so that
    /// such a sum can still be halved or quartered.
    pub(super) fn absorbing(self) -> i32 {
        self.normal + self.precision + 6
    }

    /// The same in an FMA, whose product has twice the bits.
    pub(super) fn absorbing_when_fused(self) -> i32 {
        self.normal + 2 * self.precision + 2
    }
}

/// A value is zero, NaN, or at least 2^`least` in magnitude.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub least: i32,
    /// Whether it cannot be zero.
    pub is_nonzero: bool,
}

impl Bound {
    pub(super) fn at_least(least: i32) -> Self {
        Self { least: least.min(HIGHEST), is_nonzero: false }
    }

    fn exactly(number: f64) -> Self {
        let is_special = number == 0.0 || !number.is_finite();
        let field = (number.abs().to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32;
        let least = match field {
            _ if is_special => HIGHEST,
            0 => Exponents::of(Type::F64).lowest(),
            _ => field - (f64::MAX_EXP - 1),
        };
        Self { is_nonzero: number != 0.0, ..Self::at_least(least) }
    }

    /// That of a value which is one of the two.
    fn either(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), is_nonzero: self.is_nonzero && other.is_nonzero }
    }

    pub(super) fn product(self, other: Self) -> Self {
        Self::at_least(self.least + other.least)
    }

    /// That of a sum of two terms, which have up to `digits` bits.
    ///
    /// Terms that cancel are within a factor of two, so both are multiples of a unit that the larger bound gives.
    pub(super) fn sum(self, other: Self, digits: i32) -> Self {
        let if_neither_is_zero = self.least.max(other.least) - digits;
        let if_self_is_zero = if self.is_nonzero { HIGHEST } else { other.least };
        let if_other_is_zero = if other.is_nonzero { HIGHEST } else { self.least };
        Self::at_least(if_neither_is_zero.min(if_self_is_zero).min(if_other_is_zero))
    }
}

/// The bound of the result of a sum, a product, an FMA or a change of sign, given those of its operands.
pub(super) fn of_arithmetic(op: &Op, exponents: Exponents, operand: impl Fn(Value) -> Bound) -> Bound {
    let bound = |index: usize| operand(op.operands[index]);
    match op.kind {
        AddF | SubF => bound(0).sum(bound(1), exponents.precision),
        MulF => bound(0).product(bound(1)),
        Fma => bound(0).product(bound(1)).sum(bound(2), 2 * exponents.precision + 1),
        _ => bound(0),
    }
}

/// The bound of each float of a kernel.
pub(super) struct Magnitudes<'a> {
    kernel: &'a Function,
    /// By the values' indices.
    bounds: Vec<Option<Bound>>,
}

impl<'a> Magnitudes<'a> {
    pub(super) fn of(kernel: &'a Function) -> Self {
        let mut magnitudes = Self { kernel, bounds: vec![None; kernel.value_count()] };
        // The first round knows nothing of a loop's state. The second has what the first found for its next trip.
        for _ in 0..2 {
            magnitudes.visit(&kernel.body);
        }
        magnitudes
    }

    pub(super) fn bound(&self, value: Value) -> Bound {
        let ty = self.kernel.ty(value);
        let lowest = if ty == Type::F16 { -24 } else { Exponents::of(ty).lowest() };
        self.bounds[value.index()].filter(|bound| bound.least > lowest).unwrap_or(Bound::at_least(lowest))
    }

    /// Whether `value` may be subnormal in the type that it is computed in.
    pub(super) fn may_be_subnormal(&self, value: Value) -> bool {
        self.bound(value).least < Exponents::of(self.kernel.ty(value)).normal
    }

    /// Whether flushing could make two different numbers equal. It keeps the order of any others.
    pub(super) fn may_tie_when_flushed(&self, x: Value, y: Value) -> bool {
        let is_far_from_zero = |value| self.bound(value).is_nonzero && !self.may_be_subnormal(value);
        let has_subnormal = self.may_be_subnormal(x) || self.may_be_subnormal(y);
        x != y && has_subnormal && !is_far_from_zero(x) && !is_far_from_zero(y)
    }

    fn visit(&mut self, region: &Region) {
        let kernel = self.kernel;
        let is_float = |value: &&Value| kernel.ty(**value).is_float();
        for op in kernel.ops_in(region) {
            for inner in &op.regions {
                for &argument in inner.arguments.iter().filter(is_float) {
                    self.bounds[argument.index()] = self.any_of(&op.sources(argument));
                }
                self.visit(inner);
            }
            for &result in op.results.iter().filter(is_float) {
                self.bounds[result.index()] = self.infer(op, result);
            }
        }
    }

    fn any_of(&self, values: &[Value]) -> Option<Bound> {
        values.iter().map(|&value| self.bound(value)).reduce(Bound::either)
    }

    /// `None` if nothing is known.
    fn infer(&self, op: &Op, result: Value) -> Option<Bound> {
        let kernel = self.kernel;
        let ty = kernel.ty(result);
        // An 8-bit float may round a zero up to its smallest value.
        if matches!(ty, Type::F8(_)) {
            return None;
        }
        let constant = |value| kernel.constant_bits(value).map(|bits| Bound::exactly(ty.float(bits)));
        let is_exact = !ty.is_short() && op.attr == Attr::None && op.notes.flags & Flags::FAST == Flags::NONE;
        match op.kind {
            Constant => constant(result),
            SIToFP | UIToFP | Floor | Ceil | Trunc | Round | RoundEven => Some(Bound::at_least(0)),
            // One less allows for an estimate.
            Sqrt if !ty.is_short() => Some(Bound::at_least(self.bound(op.operands[0]).least.div_euclid(2) - 1)),
            Rsqrt if !ty.is_short() => Some(Bound::at_least(Exponents::of(ty).normal / 2 - 2)),
            AddF | SubF | MulF | Fma if is_exact => Some(of_arithmetic(op, Exponents::of(ty), |x| self.bound(x))),
            DivF if is_exact => {
                let divisor = constant(op.operands[1]).filter(|divisor| divisor.least.abs() < HIGHEST)?;
                Some(Bound::at_least(self.bound(op.operands[0]).least - divisor.least - 2))
            }
            ExtF | AbsF | NegF | CopySign => self.any_of(&op.operands[..1]),
            TruncF if ty == Type::F32 => Some(Bound::at_least(self.bound(op.operands[0]).least)),
            MinNumF | MaxNumF | MinimumF | MaximumF | ClampF => self.any_of(&op.operands),
            Select => self.any_of(&op.operands[1..]),
            If | For | While => self.any_of(&op.sources(result)),
            // A hidden value is still the value that it was made from.
            Bitcast => {
                let bits = hidden_bits(kernel, result)?;
                let source = kernel.operand_of(bits, Bitcast).filter(|&source| kernel.ty(source) == ty);
                constant(bits).or(source.map(|source| self.bound(source)))
            }
            _ => None,
        }
    }
}
