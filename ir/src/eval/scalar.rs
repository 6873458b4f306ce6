//! What each op on scalars computes. A number is held as its bits, in a `u64`.

use crate::OpKind::*;
use crate::{Attr, Class, Form, OpKind, Rounding, Type};

/// The bits that a pure, exactly defined op gives, or `None` for any other op.
///
/// `from` is the type of its last operand and `to` that of its result.
pub fn evaluate(kind: OpKind, attr: &Attr, operands: &[u64], from: Type, to: Type) -> Option<u64> {
    let operand = |index: usize| operands.get(index).copied().unwrap_or(0);
    let a = operand(0);
    let b = operand(1);
    let c = operand(2);
    let bits = match (kind.form(), attr) {
        (_, Attr::Bits(bits)) => *bits,
        (_, Attr::Int(predicate)) if predicate.is_signed() => {
            predicate.holds(from.signed(a).cmp(&from.signed(b))).into()
        }
        (_, Attr::Int(predicate)) => predicate.holds(a.cmp(&b)).into(),
        (_, Attr::Float(predicate)) => predicate.holds(from.float(a).partial_cmp(&from.float(b))).into(),
        (Form::Convert(_), &Attr::Rounding(rounding)) => to.format()?.round(from.float(a), rounding),
        // The math library has `fma` in the other directions.
        (_, &Attr::Rounding(rounding)) if rounding != Rounding::NearestEven => return None,
        (Form::Convert(_), _) => convert(kind, a, from, to)?,
        (Form::Uniform(_, Class::Float) | Form::Test, _) => float(kind, [a, b, c], from)?,
        (Form::Uniform(..), _) => integer(kind, a, b, from)?,
        _ => match kind {
            SizeOf => to.bits().into(),
            LowWord | ToWord | FromWord => a,
            HighWord => a >> 32,
            FromWords => a | b << 32,
            MulHigh => (a * b) >> 32,
            Select if a != 0 => b,
            Select => c,
            _ => return None,
        },
    };
    Some(bits & to.mask())
}

/// Whether MLIR leaves the result undefined. [`evaluate`], which takes the same arguments, gives one all the same.
pub fn is_undefined(kind: OpKind, operands: &[u64], from: Type, to: Type) -> bool {
    match (kind, operands) {
        (DivUI | RemUI | CeilDivUI, &[_, b]) => b == 0,
        (DivSI | RemSI | CeilDivSI | FloorDivSI, &[a, b]) => {
            b == 0 || (kind != RemSI && a == to.sign_bit() && b == to.mask())
        }
        (ShlI | ShrSI | ShrUI, &[_, count]) => count >= to.bits().into(),
        (IPowI, &[base, exponent]) => base == 0 && to.signed(exponent) < 0,
        (FPToSI | FPToUI, &[bits]) => {
            let smallest = if kind == FPToSI { -(to.sign_bit() as f64) } else { 0.0 };
            let range = smallest..smallest + 2.0 * to.sign_bit() as f64;
            !range.contains(&from.float(bits).trunc())
        }
        _ => false,
    }
}

/// The caller clears the bits of the result that are above the width of `ty`.
fn integer(kind: OpKind, a: u64, b: u64, ty: Type) -> Option<u64> {
    let signed_a = ty.signed(a);
    let signed_b = ty.signed(b);
    let count = b % u64::from(ty.bits());
    Some(match kind {
        AddI => a.wrapping_add(b),
        SubI => a.wrapping_sub(b),
        MulI => a.wrapping_mul(b),
        DivSI => signed_a.checked_div(signed_b).unwrap_or(signed_a) as u64,
        RemSI => signed_a.checked_rem(signed_b).unwrap_or(0) as u64,
        DivUI => a / b.max(1),
        RemUI => a % b.max(1),
        CeilDivUI => a.div_ceil(b.max(1)),
        // In 128 bits nothing overflows, and the floor of `-a / b` is minus the ceiling of `a / b`.
        FloorDivSI => floor_divide(signed_a.into(), signed_b.into()) as u64,
        CeilDivSI => -floor_divide(-i128::from(signed_a), signed_b.into()) as u64,
        IPowI if signed_b < 0 && signed_a.unsigned_abs() != 1 => 0,
        IPowI => wrapping_power(a, b),
        AndI => a & b,
        OrI => a | b,
        XorI => a ^ b,
        ShlI => a << count,
        ShrSI => (signed_a >> count) as u64,
        ShrUI => a >> count,
        MinSI => signed_a.min(signed_b) as u64,
        MaxSI => signed_a.max(signed_b) as u64,
        MinUI => a.min(b),
        MaxUI => a.max(b),
        AbsI => signed_a.unsigned_abs(),
        Ctlz => (a.leading_zeros() - (64 - ty.bits())).into(),
        Cttz => a.trailing_zeros().min(ty.bits()).into(),
        CtPop => a.count_ones().into(),
        _ => return None,
    })
}

/// By repeated squaring. `u64::wrapping_pow` takes an exponent of only 32 bits.
fn wrapping_power(base: u64, exponent: u64) -> u64 {
    let mut power = 1_u64;
    for bit in (0..64).rev() {
        power = power.wrapping_mul(power);
        if exponent >> bit & 1 == 1 {
            power = power.wrapping_mul(base);
        }
    }
    power
}

/// The quotient, rounded down. A divisor of zero counts as 1.
pub(crate) fn floor_divide(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { (a * b.signum()).div_euclid(b.abs()) }
}

/// Makes the last bit of `rounded` odd if `lost` is not zero. Rounding that to fewer bits is like rounding only once.
fn round_to_odd(rounded: f64, lost: f64) -> f64 {
    match rounded.to_bits() & 1 {
        0 if lost > 0.0 => rounded.next_up(),
        0 if lost < 0.0 => rounded.next_down(),
        _ => rounded,
    }
}

/// A narrower op is done in f64 and rounded again. That is exact for all but `fma`, as f64 has over twice the
/// precision.
fn float(kind: OpKind, bits: [u64; 3], ty: Type) -> Option<u64> {
    let [a, b, c] = bits.map(|bits| ty.float(bits));
    let sign = ty.sign_bit();
    // Not every 8-bit float has both signs of every value.
    let is_symmetric = !matches!(ty, Type::F8(_));
    let value = match kind {
        NegF if !is_symmetric => -a,
        AbsF if !is_symmetric => a.abs(),
        CopySign if !is_symmetric => a.copysign(b),
        NegF => return Some(bits[0] ^ sign),
        AbsF => return Some(bits[0] & !sign),
        CopySign => return Some(bits[0] & !sign | bits[1] & sign),
        IsNan => return Some(a.is_nan().into()),
        IsInf => return Some(a.is_infinite().into()),
        IsFinite => return Some(a.is_finite().into()),
        IsNormal => return Some((a.is_finite() && a.abs() >= ty.smallest_normal()).into()),
        ClampF => {
            let capped = float(MinimumF, [bits[0], bits[2], 0], ty)?;
            return float(MaximumF, [capped, bits[1], 0], ty);
        }
        MinimumF | MaximumF if a.is_nan() || b.is_nan() => f64::NAN,
        // Equal operands differ at most in the sign of a zero.
        MinNumF | MinimumF if a == b => return Some(bits[0] | bits[1]),
        MaxNumF | MaximumF if a == b => return Some(bits[0] & bits[1]),
        MinNumF | MinimumF if a < b || b.is_nan() => a,
        MaxNumF | MaximumF if a > b || b.is_nan() => a,
        MinNumF | MinimumF | MaxNumF | MaximumF => b,
        AddF => a + b,
        SubF => a - b,
        MulF => a * b,
        DivF | DivEstimate => a / b,
        RemF => a % b,
        Sqrt | SqrtEstimate => a.sqrt(),
        // It rounds twice, as a device does under `strict`.
        RsqrtEstimate => 1.0 / ty.float(ty.float_bits(a.sqrt())),
        Fma | MulAdd | ProductError if ty == Type::F64 => a.mul_add(b, c),
        Fma | MulAdd | ProductError => {
            // The product is exact, and so is this account of what the sum loses.
            let product = a * b;
            let sum = product + c;
            let from_c = sum - product;
            round_to_odd(sum, (product - (sum - from_c)) + (c - from_c))
        }
        Floor => a.floor(),
        Ceil => a.ceil(),
        Trunc => a.trunc(),
        Round => a.round(),
        RoundEven => a.round_ties_even(),
        _ => return None,
    };
    Some(ty.float_bits(value))
}

fn convert(kind: OpKind, bits: u64, from: Type, to: Type) -> Option<u64> {
    let from_integer = |value: i128| {
        let nearest = value as f64;
        let lost = (value - nearest as i128) as f64;
        to.float_bits(if to == Type::F64 { nearest } else { round_to_odd(nearest, lost) })
    };
    let saturated = |smallest: i128, largest: u64| (from.float(bits) as i128).clamp(smallest, largest.into()) as u64;
    Some(match kind {
        ExtUI | TruncI | Bitcast | IndexCastUI => bits,
        ExtSI | IndexCast => from.signed(bits) as u64,
        ExtF | TruncF => to.float_bits(from.float(bits)),
        SIToFP => from_integer(from.signed(bits).into()),
        UIToFP => from_integer(bits.into()),
        FPToSI => saturated(-i128::from(to.sign_bit()), to.mask() >> 1),
        FPToUI => saturated(0, to.mask()),
        _ => return None,
    })
}

/// The bits that a subgroup's reduction by `kind` starts from.
pub fn identity(kind: OpKind, ty: Type) -> u64 {
    match kind {
        MulI => 1,
        AndI | MinUI => ty.mask(),
        MinSI => ty.mask() >> 1,
        MaxSI => ty.sign_bit(),
        MulF => ty.float_bits(1.0),
        MinNumF | MaxNumF => ty.float_bits(f64::NAN),
        MinimumF => ty.float_bits(f64::INFINITY),
        MaximumF => ty.float_bits(f64::NEG_INFINITY),
        _ => 0,
    }
}
