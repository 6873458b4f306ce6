//! The numbers that a pattern is tried on: edge cases, and random ones.

use fastrand::Rng;
use rustc_hash::FxHashSet;
use vulp_ir::Type;

/// How many inputs each program is run on.
const INPUTS: usize = 600;

/// A scalar's type and bits.
pub(super) type Number = (Type, u64);

/// Whether numbers are all [`small`], or may be [`any`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Magnitude {
    Small,
    Any,
}

/// One input of a program.
pub(super) struct Sample {
    pub arguments: Vec<Number>,
    pub magnitude: Magnitude,
}

/// The values at which arithmetic on `ty` is least like that on real numbers.
fn edges(ty: Type) -> Vec<u64> {
    if !ty.is_float() {
        let sign = ty.sign_bit();
        let word = u64::from(u32::MAX);
        let values =
            [0, 1, u64::MAX, 2, 3, sign, sign - 1, sign + 1, ty.bits().into(), word / 2, word / 2 + 1, word, word + 1];
        return values.map(|bits| bits & ty.mask()).into();
    }
    let largest = ty.format().map_or(f64::MAX.to_bits(), |format| format.largest()) & ty.mask();
    let magnitudes =
        [0.0, 1.0, f64::INFINITY, f64::NAN, 0.5, 2.0, 3.0, ty.smallest_normal(), ty.float(1), ty.float(largest)];
    magnitudes.into_iter().flat_map(|magnitude| [magnitude, -magnitude]).map(|value| ty.float_bits(value)).collect()
}

/// A value on which a few ops in a row are exact, or nearly.
pub(super) fn small(ty: Type, rng: &mut Rng) -> u64 {
    let number = rng.i64(-9..=9);
    if ty.is_float() { ty.float_bits(number as f64 / f64::from(1 << rng.u8(..3))) } else { number as u64 & ty.mask() }
}

/// An edge case, a small value, a moderate float or random bits.
pub(super) fn any(ty: Type, rng: &mut Rng) -> u64 {
    match rng.u8(..4) {
        0 => rng.choice(edges(ty)).unwrap_or(0),
        1 => small(ty, rng),
        2 if ty.is_float() => ty.float_bits((rng.f64() - 0.5) * f64::from(1 << rng.u8(..8))),
        _ => rng.u64(..) & ty.mask(),
    }
}

/// Inputs for parameters of these `types`: every combination of edge cases, up to half the inputs, and then random
/// ones. `constants` are those of the programs.
pub(super) fn samples(types: &[Type], constants: &[Number], rng: &mut Rng) -> Vec<Sample> {
    let edges: Vec<Vec<u64>> = types.iter().map(|&ty| edges_near(ty, constants)).collect();
    let combinations = edges.iter().map(Vec::len).fold(1, usize::saturating_mul);

    let mut samples = Vec::new();
    for mut combination in 0..combinations.min(INPUTS / 2) {
        // Each parameter takes one digit of a mixed-radix number.
        let mut arguments = Vec::new();
        for (&ty, edges) in types.iter().zip(&edges) {
            arguments.push((ty, edges[combination % edges.len()]));
            combination /= edges.len();
        }
        samples.push(Sample { arguments, magnitude: Magnitude::Any });
    }

    let count = if types.is_empty() { 1 } else { INPUTS };
    samples.resize_with(count, || {
        let style = rng.u8(..3);
        let argument = |(&ty, edges): (&Type, &Vec<u64>)| match style {
            0 => (ty, small(ty, rng)),
            1 if rng.bool() => (ty, edges[rng.usize(..edges.len())]),
            _ => (ty, any(ty, rng)),
        };
        let magnitude = if style == 0 { Magnitude::Small } else { Magnitude::Any };
        Sample { arguments: types.iter().zip(&edges).map(argument).collect(), magnitude }
    });
    samples
}

/// The [`edges`] of `ty`, after the `constants` of that type and their neighbours, where a rule is most likely wrong.
fn edges_near(ty: Type, constants: &[Number]) -> Vec<u64> {
    let own = constants.iter().filter(|constant| constant.0 == ty);
    let near = own.flat_map(|&(_, bits)| [bits, bits.wrapping_add(1), bits.wrapping_sub(1)]);
    let mut values: Vec<u64> = near.map(|bits| bits & ty.mask()).chain(edges(ty)).collect();
    let mut seen = FxHashSet::default();
    values.retain(|&bits| seen.insert(bits));
    values
}
