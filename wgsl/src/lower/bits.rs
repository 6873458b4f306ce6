//! The built-in functions on bits, and those that pack a vector into a word.

use naga::ScalarKind::{Sint, Uint};
use naga::{MathFunction as Math, ScalarKind};
use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, IntPredicate, Type, Value};

use super::Scalars;
use super::builtins::{saturate, with_float};
use super::geometry::dot;
use super::operators::{apply_each, componentwise, reduce};

/// The low `width` bits of each of `parts` in one `ty`, with the first lowest.
fn join(b: &mut Builder, parts: &[Value], width: u32, ty: Type) -> Value {
    let mut shifted = Vec::new();
    for (index, &part) in (0..).zip(parts) {
        let bits = b.bits_of(part);
        let bits = b.resize(bits, ty, false);
        let bits = b.with_constant(AndI, bits, Type::int(width).mask());
        shifted.push(b.with_constant(ShlI, bits, (index * width).into()));
    }
    reduce(b, OrI, &shifted)
}

/// The shift that extends an integer of this `sign`.
fn shift_right(sign: ScalarKind) -> OpKind {
    if sign == Sint { ShrSI } else { ShrUI }
}

/// The parts of `width` bits that the integer `whole` has, from the lowest up, each extended to its type.
fn split(b: &mut Builder, whole: Value, width: u32, sign: ScalarKind) -> Vec<Value> {
    let spare = b.ty(whole).bits() - width;
    let part = |start: u32| {
        let topmost = b.with_constant(ShlI, whole, (spare - start).into());
        b.with_constant(shift_right(sign), topmost, spare.into())
    };
    (0..=spare).step_by(width as usize).map(part).collect()
}

/// The same bits as scalars of the type `to`, which may be of another width.
pub(super) fn bitcast(b: &mut Builder, values: &[Value], to: Type) -> Vec<Value> {
    let from = b.ty(values[0]).bits();
    let parts: Vec<_> = if from == to.bits() {
        values.into()
    } else if from < to.bits() {
        values.chunks((to.bits() / from) as usize).map(|parts| join(b, parts, from, to.as_int())).collect()
    } else {
        let wholes: Vec<_> = values.iter().map(|&value| b.bits_of(value)).collect();
        let parts: Vec<_> = wholes.into_iter().flat_map(|whole| split(b, whole, to.bits(), Uint)).collect();
        parts.into_iter().map(|part| b.resize(part, to.as_int(), false)).collect()
    };
    parts.into_iter().map(|part| b.convert(Bitcast, part, to)).collect()
}

/// Swaps neighbouring bits, then neighbouring pairs of bits, and so on up to the halves.
fn reverse(b: &mut Builder, mut x: Value) -> Value {
    for step in 0..b.ty(x).bits().ilog2() {
        let width = 1 << step;
        // This is 0x5555…, then 0x3333…, then 0x0f0f…
        let mask = u64::MAX / ((1 << width) + 1);
        let low = b.with_constant(AndI, x, mask);
        let shifted = b.with_constant(ShrUI, x, width);
        let raised = b.with_constant(ShlI, low, width);
        let lowered = b.with_constant(AndI, shifted, mask);
        x = b.apply(OrI, &[raised, lowered]);
    }
    x
}

/// `number - x`.
fn constant_minus(b: &mut Builder, number: u32, x: Value) -> Value {
    let number = b.constant(b.ty(x), number.into());
    b.apply(SubI, &[number, x])
}

/// A bit field, by how many bits of its integer lie below it, above it, and outside it in all.
struct Field {
    below: Value,
    above: Value,
    outside: Value,
    /// Then the shifts go wrong, since they take their counts modulo the width.
    is_empty: Value,
}

impl Field {
    /// The `count` bits from `offset` on, or as many of them as a `ty` has.
    fn new(b: &mut Builder, ty: Type, offset: Value, count: Value) -> Self {
        let below = b.with_constant(MinUI, offset, ty.bits().into());
        let room = constant_minus(b, ty.bits(), below);
        let count = b.apply(MinUI, &[count, room]);
        let above = b.apply(SubI, &[room, count]);
        let outside = constant_minus(b, ty.bits(), count);

        let [below, above, outside] = [below, above, outside].map(|size| b.resize(size, ty, false));
        Self { below, above, outside, is_empty: b.cmpi_constant(IntPredicate::Eq, count, 0) }
    }
}

/// The integer of `width` bits that stands for 1.0.
fn largest(width: u32, sign: ScalarKind) -> f64 {
    (Type::int(width).mask() >> u32::from(sign == Sint)) as f64
}

/// Packs floats as snorm or unorm integers of `width` bits, which are fractions of the [`largest`].
fn pack_normalized(b: &mut Builder, floats: &[Value], width: u32, sign: ScalarKind) -> Vec<Value> {
    let mut parts = Vec::new();
    for &x in floats {
        let x = saturate(b, x, if sign == Sint { -1.0 } else { 0.0 });
        let x = with_float(b, MulF, x, largest(width, sign));
        let x = with_float(b, AddF, x, 0.5);
        let x = b.apply(Floor, &[x]);
        parts.push(b.convert(FPToSI, x, Type::I32));
    }
    vec![join(b, &parts, width, Type::I32)]
}

/// The reverse of [`pack_normalized`].
fn unpack_normalized(b: &mut Builder, word: Value, width: u32, sign: ScalarKind) -> Vec<Value> {
    let parts = split(b, word, width, sign);
    let scale = |part| {
        let x = b.convert(SIToFP, part, Type::F32);
        let x = with_float(b, DivF, x, largest(width, sign));
        if sign == Sint { with_float(b, MaxNumF, x, -1.0) } else { x }
    };
    parts.into_iter().map(scale).collect()
}

/// Packs four integers as bytes, after each of `bounds` is applied to them.
fn pack_bytes(b: &mut Builder, integers: &[Value], bounds: &[(OpKind, i64)]) -> Vec<Value> {
    let mut parts = integers.to_vec();
    for part in &mut parts {
        for &(kind, bound) in bounds {
            *part = b.with_constant(kind, *part, bound as u64);
        }
    }
    vec![join(b, &parts, 8, Type::I32)]
}

/// `sign` is that of the first operand. Gives `None` for a built-in of another kind.
pub(super) fn built_in(b: &mut Builder, function: Math, sign: ScalarKind, operands: &[Scalars]) -> Option<Vec<Value>> {
    let first = &operands[0];
    let ty = b.ty(first[0]);
    // What a word is packed from, or unpacked to.
    let part_sign = match function {
        Math::Pack4x8snorm | Math::Pack2x16snorm | Math::Unpack4x8snorm | Math::Unpack2x16snorm => Sint,
        Math::Unpack4xI8 | Math::Dot4I8Packed => Sint,
        _ => Uint,
    };

    Some(match function {
        Math::CountTrailingZeros => apply_each(b, Cttz, operands),
        Math::CountLeadingZeros => apply_each(b, Ctlz, operands),
        Math::CountOneBits => apply_each(b, CtPop, operands),
        Math::ReverseBits => componentwise(operands, |x| reverse(b, x[0])),
        Math::FirstTrailingBit => componentwise(operands, |x| {
            let is_zero = b.cmpi_constant(IntPredicate::Eq, x[0], 0);
            let none = b.constant(ty, u64::MAX);
            let zeros = b.apply(Cttz, x);
            b.select(is_zero, none, zeros)
        }),
        // The highest bit that differs from the sign, or −1 if none does.
        Math::FirstLeadingBit => componentwise(operands, |x| {
            let signs =
                if sign == Sint { b.with_constant(ShrSI, x[0], (ty.bits() - 1).into()) } else { b.constant(ty, 0) };
            let differing = b.apply(XorI, &[x[0], signs]);
            let zeros = b.apply(Ctlz, &[differing]);
            constant_minus(b, ty.bits() - 1, zeros)
        }),
        Math::ExtractBits => {
            let field = Field::new(b, ty, operands[1][0], operands[2][0]);
            componentwise(&operands[..1], |x| {
                let topmost = b.apply(ShlI, &[x[0], field.above]);
                let zero = b.constant(ty, 0);
                let bits = b.apply(shift_right(sign), &[topmost, field.outside]);
                b.select(field.is_empty, zero, bits)
            })
        }
        Math::InsertBits => {
            let field = Field::new(b, ty, operands[2][0], operands[3][0]);
            let ones = b.constant(ty, u64::MAX);
            let mask = b.apply(ShrUI, &[ones, field.outside]);
            let mask = b.apply(ShlI, &[mask, field.below]);
            componentwise(&operands[..2], |x| {
                let shifted = b.apply(ShlI, &[x[1], field.below]);
                let others = b.not(mask);
                let new_bits = b.apply(AndI, &[shifted, mask]);
                let old_bits = b.apply(AndI, &[x[0], others]);
                let bits = b.apply(OrI, &[new_bits, old_bits]);
                b.select(field.is_empty, x[0], bits)
            })
        }
        Math::Pack4x8snorm | Math::Pack4x8unorm => pack_normalized(b, first, 8, part_sign),
        Math::Pack2x16snorm | Math::Pack2x16unorm => pack_normalized(b, first, 16, part_sign),
        Math::Pack2x16float => {
            let halves = componentwise(operands, |x| b.convert(TruncF, x[0], Type::F16));
            bitcast(b, &halves, Type::I32)
        }
        Math::Pack4xI8 | Math::Pack4xU8 => pack_bytes(b, first, &[]),
        Math::Pack4xI8Clamp => pack_bytes(b, first, &[(MaxSI, -128), (MinSI, 127)]),
        Math::Pack4xU8Clamp => pack_bytes(b, first, &[(MinUI, 255)]),
        Math::Unpack4x8snorm | Math::Unpack4x8unorm => unpack_normalized(b, first[0], 8, part_sign),
        Math::Unpack2x16snorm | Math::Unpack2x16unorm => unpack_normalized(b, first[0], 16, part_sign),
        Math::Unpack2x16float => {
            bitcast(b, first, Type::F16).into_iter().map(|half| b.convert(ExtF, half, Type::F32)).collect()
        }
        Math::Unpack4xI8 | Math::Unpack4xU8 => split(b, first[0], 8, part_sign),
        Math::Dot4I8Packed | Math::Dot4U8Packed => {
            let x = split(b, first[0], 8, part_sign);
            let y = split(b, operands[1][0], 8, part_sign);
            vec![dot(b, &x, &y)]
        }
        _ => return None,
    })
}
