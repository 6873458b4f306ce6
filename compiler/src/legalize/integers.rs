//! Guards the integer ops that Vulkan leaves undefined for some operands, or has only for 32 bits, or that a driver
//! gets wrong.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, IntPredicate, Type, Value};

use crate::Quirks;

/// What replaces an op whose result is a `ty`, if its instruction would not do.
pub(super) fn guard(b: &mut Builder, kind: OpKind, operands: &[Value], ty: Type, quirks: &Quirks) -> Option<Value> {
    Some(match (kind, operands) {
        (ShlI | ShrSI | ShrUI, &[x, count]) => {
            let count = b.with_constant(AndI, count, u64::from(ty.bits()) - 1);
            b.apply(kind, &[x, count])
        }
        (DivUI | RemUI, &[x, y]) => {
            let divisor = b.with_constant(MaxUI, y, 1);
            b.apply(kind, &[x, divisor])
        }
        (RemSI, _) if !quirks.soft_remainder => return None,
        (DivSI | RemSI, &[x, y]) => signed_division(b, kind, x, y),
        // Mesa 22 decides wrongly how a sign-extended value compares with a constant.
        (ExtSI, &[x]) if quirks.unsigned_extension && b.ty(x) == Type::I32 && ty == Type::I64 => {
            let biased = b.with_constant(XorI, x, Type::I32.sign_bit());
            let wide = b.convert(ExtUI, biased, Type::I64);
            b.with_constant(SubI, wide, Type::I32.sign_bit())
        }
        (Ctlz | Cttz | CtPop, &[x]) if ty == Type::I64 => count_in_halves(b, kind, x),
        _ => return None,
    })
}

/// A signed quotient or remainder. A divisor that is zero or would overflow counts as 1.
fn signed_division(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let is_smallest = b.cmpi_constant(IntPredicate::Eq, x, ty.sign_bit());
    let by_minus_one = b.cmpi_constant(IntPredicate::Eq, y, u64::MAX);
    let overflows = b.apply(AndI, &[is_smallest, by_minus_one]);
    let by_zero = b.cmpi_constant(IntPredicate::Eq, y, 0);
    let is_undefined = b.apply(OrI, &[overflows, by_zero]);
    let one = b.constant(ty, 1);
    let divisor = b.select(is_undefined, one, y);

    let quotient = b.apply(DivSI, &[x, divisor]);
    if kind == DivSI {
        return quotient;
    }
    // `OpSRem` is undefined for negative operands.
    let product = b.apply(MulI, &[quotient, divisor]);
    b.apply(SubI, &[x, product])
}

/// Counts the leading zeros, trailing zeros or ones of an `i64`, from the counts in its two words.
fn count_in_halves(b: &mut Builder, kind: OpKind, x: Value) -> Value {
    let high = b.with_constant(ShrUI, x, 32);
    // The word in which the count starts comes first.
    let halves = if kind == Ctlz { [high, x] } else { [x, high] };
    let words = halves.map(|half| b.resize(half, Type::I32, false));
    let [first, second] = words.map(|word| b.apply(kind, &[word]));

    let mut count = b.apply(AddI, &[first, second]);
    if kind != CtPop {
        let continues = b.cmpi_constant(IntPredicate::Eq, words[0], 0);
        count = b.select(continues, count, first);
    }
    b.resize(count, Type::I64, false)
}
