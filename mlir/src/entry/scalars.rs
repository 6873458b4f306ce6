//! One lane of an elementwise op. Kernels have no casts of `index` and no ops with two results, so those are built from
//! others.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, Flags, IntPredicate, Rounding, Type, Value, Values};

/// Appends one lane of the op `kind`, and returns its results. `ty` is the type of the first.
pub(super) fn build(b: &mut Builder, kind: OpKind, attr: &Attr, flags: Flags, operands: &[Value], ty: Type) -> Values {
    let mut plain = |kind| {
        let attr = if *attr == Attr::Rounding(Rounding::NearestEven) { Attr::None } else { attr.clone() };
        let value = b.single(kind, operands, attr, ty);
        b.annotate(flags.into());
        value
    };
    match kind {
        IndexCast | IndexCastUI => [b.resize(operands[0], ty, kind == IndexCast)][..].into(),
        // They share their argument reduction again once they are linked.
        SinCos => [plain(Sin), plain(Cos)][..].into(),
        AddUIExtended => {
            let sum = plain(AddI);
            [sum, b.cmpi(IntPredicate::Ult, sum, operands[0])][..].into()
        }
        MulSIExtended | MulUIExtended => {
            let low = plain(MulI);
            [low, high_half(b, [operands[0], operands[1]], kind == MulSIExtended)][..].into()
        }
        _ => [plain(kind)][..].into(),
    }
}

/// The high half of a product that is twice as wide as its factors.
fn high_half(b: &mut Builder, factors: [Value; 2], signed: bool) -> Value {
    let ty = b.ty(factors[0]);
    let width = u64::from(ty.bits());
    let wide = if ty.bits() <= 16 { Type::I32 } else { Type::I64 };
    let factors = factors.map(|factor| b.resize(factor, wide, signed));
    let low = b.apply(MulI, &factors);
    let shifted = match width {
        ..=32 => b.with_constant(ShrUI, low, width),
        64 => top_word(b, factors, signed),
        _ => {
            let top = top_word(b, factors, signed);
            let upper = b.with_constant(ShlI, top, 64 - width);
            let lower = b.with_constant(ShrUI, low, width);
            b.apply(OrI, &[upper, lower])
        }
    };
    b.resize(shifted, ty, false)
}

/// The top 64 bits of a 128-bit product, by long multiplication in 32-bit digits.
fn top_word(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> Value {
    let digits =
        |b: &mut Builder, word| [b.with_constant(AndI, word, u32::MAX.into()), b.with_constant(ShrUI, word, 32)];
    let [x_low, x_high] = digits(b, x);
    let [y_low, y_high] = digits(b, y);
    let product_plus = |b: &mut Builder, factors: [Value; 2], carry: Value| {
        let product = b.apply(MulI, &factors);
        b.apply(AddI, &[product, carry])
    };

    let lowest = b.apply(MulI, &[x_low, y_low]);
    let [_, carry] = digits(b, lowest);
    let first = product_plus(b, [x_high, y_low], carry);
    let [first_low, first_high] = digits(b, first);
    let second = product_plus(b, [x_low, y_high], first_low);
    let [_, second_high] = digits(b, second);
    let carries = b.apply(AddI, &[first_high, second_high]);
    let mut top = product_plus(b, [x_high, y_high], carries);

    // Read as unsigned, a negative factor is 2^64 too large.
    if signed {
        for (factor, other) in [(x, y), (y, x)] {
            let sign = b.with_constant(ShrSI, factor, 63);
            let excess = b.apply(AndI, &[sign, other]);
            top = b.apply(SubI, &[top, excess]);
        }
    }
    top
}
