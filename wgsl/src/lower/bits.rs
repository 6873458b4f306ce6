//! The built-in functions on bits, and those that pack a vector into a word.

use naga::MathFunction as Math;
use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, IntPredicate, Type, Value};

use super::Lanes;
use super::builtins::{saturated, with_float};
use super::geometry::dot;
use super::operators::{lanewise, reduced};

/// The low `width` bits of each of `parts` in one `ty`, with the first lowest.
fn joined(b: &mut Builder, parts: &[Value], width: u32, ty: Type) -> Value {
    let place = |(place, &part): (u32, &Value)| {
        let bits = b.bits_of(part);
        let bits = b.resize(bits, ty, false);
        let bits = b.with_constant(AndI, bits, Type::int(width).mask());
        b.with_constant(ShlI, bits, (place * width).into())
    };
    let placed: Vec<_> = (0..).zip(parts).map(place).collect();
    reduced(b, OrI, &placed)
}

/// The parts of `width` bits that the integer `whole` has, from the lowest up, each extended to its type.
fn split(b: &mut Builder, whole: Value, width: u32, is_signed: bool) -> Vec<Value> {
    let spare = b.ty(whole).bits() - width;
    let part = |start: u32| {
        let topmost = b.with_constant(ShlI, whole, (spare - start).into());
        b.with_constant(if is_signed { ShrSI } else { ShrUI }, topmost, spare.into())
    };
    (0..=spare).step_by(width as usize).map(part).collect()
}

/// The same bits as scalars of the type `to`, which may be of another width.
pub(super) fn reinterpreted(b: &mut Builder, values: &[Value], to: Type) -> Vec<Value> {
    let from = b.ty(values[0]).bits();
    let parts: Vec<_> = if from == to.bits() {
        values.into()
    } else if from < to.bits() {
        values.chunks((to.bits() / from) as usize).map(|parts| joined(b, parts, from, to.as_int())).collect()
    } else {
        let wholes: Vec<_> = values.iter().map(|&value| b.bits_of(value)).collect();
        let parts: Vec<_> = wholes.into_iter().flat_map(|whole| split(b, whole, to.bits(), false)).collect();
        parts.into_iter().map(|part| b.resize(part, to.as_int(), false)).collect()
    };
    parts.into_iter().map(|part| b.convert(Bitcast, part, to)).collect()
}

/// Swaps the halves, then the halves of those, and so on.
fn reversed(b: &mut Builder, x: Value) -> Value {
    (0..b.ty(x).bits().ilog2()).fold(x, |x, step| {
        let width = 1 << step;
        let low_parts = u64::MAX / ((1 << width) + 1);
        let low = b.with_constant(AndI, x, low_parts);
        let high = b.with_constant(ShrUI, x, width);
        let moved = [b.with_constant(ShlI, low, width), b.with_constant(AndI, high, low_parts)];
        b.apply(OrI, &moved)
    })
}

/// `number - x`.
fn below(b: &mut Builder, number: u32, x: Value) -> Value {
    let number = b.constant(b.ty(x), number.into());
    b.apply(SubI, &[number, x])
}

/// For a field that is cut to fit in a `ty`: how many bits lie below it, above it and outside it, and whether it is empty.
fn field(b: &mut Builder, ty: Type, offset: Value, count: Value) -> ([Value; 3], Value) {
    let offset = b.with_constant(MinUI, offset, ty.bits().into());
    let room = below(b, ty.bits(), offset);
    let count = b.apply(MinUI, &[count, room]);
    let sizes = [offset, b.apply(SubI, &[room, count]), below(b, ty.bits(), count)];
    (sizes.map(|size| b.resize(size, ty, false)), b.cmpi_constant(IntPredicate::Eq, count, 0))
}

/// Packs floats as fractions of the largest integer of `width` bits.
fn normalized(b: &mut Builder, floats: &[Value], width: u32, is_signed: bool) -> Vec<Value> {
    let scale = |&x: &Value| {
        let x = saturated(b, x, if is_signed { -1.0 } else { 0.0 });
        let x = with_float(b, MulF, x, (Type::int(width).mask() >> u32::from(is_signed)) as f64);
        let x = with_float(b, AddF, x, 0.5);
        let x = b.apply(Floor, &[x]);
        b.convert(FPToSI, x, Type::I32)
    };
    let parts: Vec<_> = floats.iter().map(scale).collect();
    vec![joined(b, &parts, width, Type::I32)]
}

fn denormalized(b: &mut Builder, word: Value, width: u32, is_signed: bool) -> Vec<Value> {
    let parts = split(b, word, width, is_signed);
    let scale = |part| {
        let x = b.convert(SIToFP, part, Type::F32);
        let x = with_float(b, DivF, x, (Type::int(width).mask() >> u32::from(is_signed)) as f64);
        if is_signed { with_float(b, MaxNumF, x, -1.0) } else { x }
    };
    parts.into_iter().map(scale).collect()
}

/// Packs four integers as bytes, after each of `bounds` is applied to them.
fn bytes(b: &mut Builder, integers: &[Value], bounds: &[(OpKind, i64)]) -> Vec<Value> {
    let clamp = |&x: &Value| bounds.iter().fold(x, |x, &(kind, bound)| b.with_constant(kind, x, bound as u64));
    let parts: Vec<_> = integers.iter().map(clamp).collect();
    vec![joined(b, &parts, 8, Type::I32)]
}

/// Gives `None` for a built-in of another kind.
pub(super) fn built_in(b: &mut Builder, function: Math, is_signed: bool, operands: &[Lanes]) -> Option<Vec<Value>> {
    let first = &operands[0];
    let ty = b.ty(operands[0][0]);
    Some(match function {
        Math::CountTrailingZeros => lanewise(operands, |x| b.apply(Cttz, x)),
        Math::CountLeadingZeros => lanewise(operands, |x| b.apply(Ctlz, x)),
        Math::CountOneBits => lanewise(operands, |x| b.apply(CtPop, x)),
        Math::ReverseBits => lanewise(operands, |x| reversed(b, x[0])),
        Math::FirstTrailingBit => lanewise(operands, |x| {
            let is_zero = b.cmpi_constant(IntPredicate::Eq, x[0], 0);
            let none = b.constant(ty, u64::MAX);
            let zeros = b.apply(Cttz, x);
            b.select(is_zero, none, zeros)
        }),
        Math::FirstLeadingBit => lanewise(operands, |x| {
            let signs =
                if is_signed { b.with_constant(ShrSI, x[0], (ty.bits() - 1).into()) } else { b.constant(ty, 0) };
            let differing = b.apply(XorI, &[x[0], signs]);
            let zeros = b.apply(Ctlz, &[differing]);
            below(b, ty.bits() - 1, zeros)
        }),
        Math::ExtractBits => {
            let ([_, above, outside], is_empty) = field(b, ty, operands[1][0], operands[2][0]);
            lanewise(&operands[..1], |x| {
                let topmost = b.apply(ShlI, &[x[0], above]);
                let zero = b.constant(ty, 0);
                let bits = b.apply(if is_signed { ShrSI } else { ShrUI }, &[topmost, outside]);
                b.select(is_empty, zero, bits)
            })
        }
        Math::InsertBits => {
            let ([offset, _, outside], is_empty) = field(b, ty, operands[2][0], operands[3][0]);
            let ones = b.constant(ty, u64::MAX);
            let mask = b.apply(ShrUI, &[ones, outside]);
            let mask = b.apply(ShlI, &[mask, offset]);
            lanewise(&operands[..2], |x| {
                let placed = b.apply(ShlI, &[x[1], offset]);
                let others = b.not(mask);
                let parts = [b.apply(AndI, &[placed, mask]), b.apply(AndI, &[x[0], others])];
                let bits = b.apply(OrI, &parts);
                b.select(is_empty, x[0], bits)
            })
        }
        Math::Pack4x8snorm | Math::Pack4x8unorm => normalized(b, first, 8, function == Math::Pack4x8snorm),
        Math::Pack2x16snorm | Math::Pack2x16unorm => normalized(b, first, 16, function == Math::Pack2x16snorm),
        Math::Pack2x16float => {
            let halves = lanewise(operands, |x| b.convert(TruncF, x[0], Type::F16));
            reinterpreted(b, &halves, Type::I32)
        }
        Math::Pack4xI8 | Math::Pack4xU8 => bytes(b, first, &[]),
        Math::Pack4xI8Clamp => bytes(b, first, &[(MaxSI, -128), (MinSI, 127)]),
        Math::Pack4xU8Clamp => bytes(b, first, &[(MinUI, 255)]),
        Math::Unpack4x8snorm | Math::Unpack4x8unorm => denormalized(b, first[0], 8, function == Math::Unpack4x8snorm),
        Math::Unpack2x16snorm | Math::Unpack2x16unorm => {
            denormalized(b, first[0], 16, function == Math::Unpack2x16snorm)
        }
        Math::Unpack2x16float => {
            reinterpreted(b, first, Type::F16).into_iter().map(|half| b.convert(ExtF, half, Type::F32)).collect()
        }
        Math::Unpack4xI8 | Math::Unpack4xU8 => split(b, first[0], 8, function == Math::Unpack4xI8),
        Math::Dot4I8Packed | Math::Dot4U8Packed => {
            let [x, y] = [0, 1].map(|place| split(b, operands[place][0], 8, function == Math::Dot4I8Packed));
            vec![dot(b, &x, &y)]
        }
        _ => return None,
    })
}
