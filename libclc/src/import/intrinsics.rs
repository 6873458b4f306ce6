//! The functions that libclc calls but does not define.

use vulp_ir::{Builder, IntPredicate, OpKind, Type, Value};

/// An intrinsic's name without its prefix and type: `llvm.fma.f64` gives `fma`.
fn intrinsic(callee: &str) -> Option<&str> {
    let name = callee.strip_prefix("llvm.")?;
    Some(name.rsplit_once('.').map_or(name, |(stem, _)| stem))
}

/// Whether a call only informs LLVM's optimiser.
pub(super) fn is_hint(callee: &str) -> bool {
    ["llvm.assume", "llvm.lifetime.", "llvm.experimental.noalias.scope.decl"]
        .iter()
        .any(|hint| callee.starts_with(hint))
}

/// The error for a call that [`call`] does not know.
pub(super) fn missing(callee: &str) -> String {
    format!("it calls `{callee}`, which neither the file nor vulp defines")
}

/// The result of a call, if `callee` is known.
pub(super) fn call(b: &mut Builder, callee: &str, operands: &[Value]) -> Option<Value> {
    use OpKind::*;
    let kind = match (intrinsic(callee).unwrap_or(callee), operands) {
        ("_Z12__clc_mul_hijj", &[x, y]) => return Some(high_product(b, x, y)),
        ("fshl", &[high, low, count]) => return Some(funnel_shift(b, ShlI, high, low, count)),
        ("fshr", &[high, low, count]) => return Some(funnel_shift(b, ShrUI, low, high, count)),
        ("is.fpclass", &[x, classes]) => return Some(classify(b, x, b.constant_bits(classes)?)),
        ("fabs", _) => AbsF,
        ("copysign", _) => CopySign,
        ("sqrt", _) => Sqrt,
        ("fma", _) => Fma,
        ("fmuladd", _) => MulAdd,
        ("floor", _) => Floor,
        ("ceil", _) => Ceil,
        ("trunc", _) => Trunc,
        ("round", _) => Round,
        ("rint" | "nearbyint" | "roundeven", _) => RoundEven,
        ("minimumnum" | "minnum", _) => MinNumF,
        ("maximumnum" | "maxnum", _) => MaxNumF,
        ("abs", _) => AbsI,
        ("smin", _) => MinSI,
        ("smax", _) => MaxSI,
        ("umin", _) => MinUI,
        ("umax", _) => MaxUI,
        ("ctlz", _) => Ctlz,
        ("cttz", _) => Cttz,
        ("ctpop", _) => CtPop,
        _ => return None,
    };
    // A last operand of `abs`, `ctlz` and `cttz` only says whether an edge case may be left undefined.
    let (arity, _) = kind.elementwise()?;
    Some(b.apply(kind, operands.get(..arity)?))
}

/// The top half of the product of two `u32`s.
fn high_product(b: &mut Builder, x: Value, y: Value) -> Value {
    let wide = [x, y].map(|value| b.resize(value, Type::I64, false));
    let product = b.apply(OpKind::MulI, &wide);
    let high = b.with_constant(OpKind::ShrUI, product, 32);
    b.resize(high, Type::I32, false)
}

/// Shifts `main` by `count` with the op `forward`, and fills the gap from `filler`.
pub(super) fn funnel_shift(b: &mut Builder, forward: OpKind, main: Value, filler: Value, count: Value) -> Value {
    let back = if forward == OpKind::ShlI { OpKind::ShrUI } else { OpKind::ShlI };
    // In two steps, since a count of 0 must shift all of `filler` out.
    let rest = b.not(count);
    let filler = b.with_constant(back, filler, 1);
    let parts = [b.apply(forward, &[main, count]), b.apply(back, &[filler, rest])];
    b.apply(OpKind::OrI, &parts)
}

/// Whether x is in one of `classes`, which has a bit each for: signalling and quiet NaN; then −∞, negative normals,
/// subnormals and zero; then the positive ones in the opposite order.
fn classify(b: &mut Builder, x: Value, classes: u64) -> Value {
    let ty = b.ty(x);
    let bits = b.bits_of(x);
    let infinity = ty.float_bits(f64::INFINITY);
    // The lowest bit of the exponent field, which is the least normal number.
    let normal = infinity & infinity.wrapping_neg();
    let quiet = infinity + normal / 2;
    // Each class as a range of magnitudes, with its bits for a negative and a positive number.
    let ranges = [
        (0, 0, 5, 6),
        (1, normal - 1, 4, 7),
        (normal, infinity - 1, 3, 8),
        (infinity, infinity, 2, 9),
        (infinity + 1, quiet - 1, 0, 0),
        (quiet, ty.mask() >> 1, 1, 1),
    ];

    let magnitude = b.with_constant(OpKind::AndI, bits, !ty.sign_bit());
    let mut found = b.constant(Type::I1, 0);
    for (first, last, negative, positive) in ranges {
        let (subject, start) = match (classes >> negative & 1, classes >> positive & 1) {
            (0, 0) => continue,
            (1, 1) => (magnitude, first),
            (1, _) => (bits, first | ty.sign_bit()),
            _ => (bits, first),
        };
        let is_inside = if first == last {
            b.cmpi_constant(IntPredicate::Eq, subject, start)
        } else {
            let distance = b.with_constant(OpKind::SubI, subject, start);
            b.cmpi_constant(IntPredicate::Ule, distance, last - first)
        };
        found = b.apply(OpKind::OrI, &[found, is_inside]);
    }
    found
}
