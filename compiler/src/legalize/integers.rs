//! Integer ops that Vulkan leaves undefined for some operands, or has only for 32 bits, or that a driver gets
//! wrong.

use vulp_ir::{Builder, IntPredicate, OpKind, Type, Value};

use super::Site;

pub(super) fn guard(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    use OpKind::*;
    let kind = site.op.kind;
    Some(match (kind, site.operands) {
        (ShlI | ShrSI | ShrUI, &[x, count]) => {
            let count = b.with_constant(AndI, count, u64::from(site.ty.bits()) - 1);
            b.apply(kind, &[x, count])
        }
        (DivUI | RemUI, &[x, y]) => {
            let divisor = b.with_constant(MaxUI, y, 1);
            b.apply(kind, &[x, divisor])
        }
        (RemSI, _) if !site.target.quirks.soft_remainder => return None,
        (DivSI | RemSI, &[x, y]) => signed_division(b, kind, x, y),
        // Mesa 22 decides wrongly how a sign-extended value compares with a constant.
        (ExtSI, &[x]) if site.target.quirks.unsigned_extension && (b.ty(x), site.ty) == (Type::I32, Type::I64) => {
            let biased = b.with_constant(XorI, x, Type::I32.sign_bit());
            let wide = b.convert(ExtUI, biased, Type::I64);
            b.with_constant(SubI, wide, Type::I32.sign_bit())
        }
        (Ctlz | Cttz | CtPop, &[x]) if site.ty == Type::I64 => count_in_halves(b, kind, x),
        _ => return None,
    })
}

fn signed_division(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let smallest = b.cmpi_constant(IntPredicate::Eq, x, ty.sign_bit());
    let by_minus_one = b.cmpi_constant(IntPredicate::Eq, y, u64::MAX);
    let overflows = b.apply(OpKind::AndI, &[smallest, by_minus_one]);
    let by_zero = b.cmpi_constant(IntPredicate::Eq, y, 0);
    let undefined = b.apply(OpKind::OrI, &[overflows, by_zero]);
    let one = b.constant(ty, 1);
    let divisor = b.select(undefined, one, y);
    let quotient = b.apply(OpKind::DivSI, &[x, divisor]);
    if kind == OpKind::DivSI {
        return quotient;
    }
    // `OpSRem` is undefined for negative operands.
    let product = b.apply(OpKind::MulI, &[quotient, divisor]);
    b.apply(OpKind::SubI, &[x, product])
}

fn count_in_halves(b: &mut Builder, kind: OpKind, x: Value) -> Value {
    let high = b.with_constant(OpKind::ShrUI, x, 32);
    let halves = if kind == OpKind::Ctlz { [high, x] } else { [x, high] }.map(|half| b.resize(half, Type::I32, false));
    let [first, second] = halves.map(|half| b.apply(kind, &[half]));
    let mut count = b.apply(OpKind::AddI, &[first, second]);
    if kind != OpKind::CtPop {
        let continues = b.cmpi_constant(IntPredicate::Eq, halves[0], 0);
        count = b.select(continues, count, first);
    }
    b.resize(count, Type::I64, false)
}
