use crate::ir::{Attr, Class, Form, OpKind, Type};

/// The bits that a pure, exactly defined op gives, or `None` for any other op.
///
/// `from` is the type of its last operand and `to` that of its result.
pub fn evaluate(kind: OpKind, attr: &Attr, operands: &[u64], from: Type, to: Type) -> Option<u64> {
    let operand = |index: usize| operands.get(index).copied().unwrap_or(0);
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let bits = match (kind.form(), attr) {
        (_, Attr::Bits(bits)) => *bits,
        (_, Attr::Int(predicate)) if predicate.is_signed() => {
            predicate.holds(from.signed(a).cmp(&from.signed(b))).into()
        }
        (_, Attr::Int(predicate)) => predicate.holds(a.cmp(&b)).into(),
        (_, Attr::Float(predicate)) => predicate.holds(from.float(a).partial_cmp(&from.float(b))).into(),
        (Form::Select, _) => [c, b][usize::from(a != 0)],
        (Form::Convert(_), _) => convert(kind, a, from, to)?,
        (Form::Uniform(_, Class::Float) | Form::Test, _) => float(kind, [a, b, c], from)?,
        (Form::Uniform(..), _) => integer(kind, a, b, from)?,
        _ => return None,
    };
    Some(bits & to.mask())
}

fn integer(kind: OpKind, a: u64, b: u64, ty: Type) -> Option<u64> {
    use OpKind::*;
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let count = b % u64::from(ty.bits());
    Some(match kind {
        AddI => a.wrapping_add(b),
        SubI => a.wrapping_sub(b),
        MulI => a.wrapping_mul(b),
        DivSI => signed_a.checked_div(signed_b).unwrap_or(signed_a) as u64,
        RemSI => signed_a.checked_rem(signed_b).unwrap_or(0) as u64,
        DivUI => a / b.max(1),
        RemUI => a % b.max(1),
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

/// An f32 op is done in f64 and rounded again. That is exact for all but `fma`, as f64 has over twice the precision.
fn float(kind: OpKind, bits: [u64; 3], ty: Type) -> Option<u64> {
    use OpKind::*;
    let [a, b, c] = bits.map(|bits| ty.float(bits));
    let sign = ty.sign_bit();
    let value = match kind {
        NegF => return Some(bits[0] ^ sign),
        AbsF => return Some(bits[0] & !sign),
        CopySign => return Some(bits[0] & !sign | bits[1] & sign),
        IsNan => return Some(a.is_nan().into()),
        IsInf => return Some(a.is_infinite().into()),
        IsFinite => return Some(a.is_finite().into()),
        MinNumF if a == b => return Some(bits[0] | bits[1]),
        MaxNumF if a == b => return Some(bits[0] & bits[1]),
        MinNumF => [b, a][usize::from(a < b || b.is_nan())],
        MaxNumF => [b, a][usize::from(a > b || b.is_nan())],
        AddF => a + b,
        SubF => a - b,
        MulF => a * b,
        DivF => a / b,
        RemF => a % b,
        Sqrt => a.sqrt(),
        Fma | MulAdd if ty == Type::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        Fma | MulAdd => a.mul_add(b, c),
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
    use OpKind::*;
    Some(match (kind, to) {
        (ExtUI | TruncI | Bitcast | IndexCastUI, _) => bits,
        (ExtSI, _) => from.signed(bits) as u64,
        (ExtF | TruncF, _) => to.float_bits(from.float(bits)),
        // Going through f64 would round a 64-bit integer twice.
        (SIToFP, Type::F32) => (from.signed(bits) as f32).to_bits().into(),
        (UIToFP, Type::F32) => (bits as f32).to_bits().into(),
        (SIToFP, _) => (from.signed(bits) as f64).to_bits(),
        (UIToFP, _) => (bits as f64).to_bits(),
        (FPToSI, Type::I32) => from.float(bits) as i32 as u64,
        (FPToUI, Type::I32) => (from.float(bits) as u32).into(),
        (FPToSI, _) => from.float(bits) as i64 as u64,
        (FPToUI, _) => from.float(bits) as u64,
        _ => return None,
    })
}
