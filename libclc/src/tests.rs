//! The two halves of a function keep to its domain: specialising changes nothing inside, and guards pass in nothing else.

use vulp_ir::eval::{self, Argument};
use vulp_ir::{Builder, FloatPredicate, Value, expand};

use super::*;
use crate::domains::Domain;

const ROWS: usize = 150;

/// Those that have a domain and a guard, but for `rsqrt`.
fn functions() -> impl Iterator<Item = (OpKind, Type)> {
    let all = OpKind::ALL.iter().filter(|&&op| provides(op)).flat_map(|&op| [(op, Type::F32), (op, Type::F64)]);
    all.filter(|&(op, ty)| stand_ins::for_all_arguments(op, ty, &Target::FAULTLESS).is_none())
}

/// The result's bits, or the message of the assertion that failed.
fn call(function: &Function, arguments: &[u64]) -> Result<u64> {
    let mut arguments = Vec::from_iter(arguments.iter().map(|&bits| Argument::Scalar(bits)));
    eval::call(function, &mut arguments).map(|results| results[0]).map_err(|failure| failure.message)
}

/// The bits of a member of `domain`: one of its ends, one of a usual size, or any at all.
fn member(domain: Domain, ty: Type, rng: &mut fastrand::Rng) -> u64 {
    let (low, high) = rng.choice(domain.intervals(ty)).unwrap();
    let ends = [low, high].map(|end| ty.float_bits(end));
    match rng.u8(..4) {
        0 => ends[rng.usize(..2)],
        1 => rng.u64(ends[0].min(ends[1])..=ends[0].max(ends[1])),
        _ => ty.float_bits(2_f64.powf(rng.f64() * 14.0 - 7.0).copysign(low).clamp(low, high)),
    }
}

fn is_between(b: &mut Builder, x: Value, low: f64, high: f64) -> Value {
    let tests = [b.cmpf_constant(FloatPredicate::OGE, x, low), b.cmpf_constant(FloatPredicate::OLE, x, high)];
    b.apply(OpKind::AndI, &tests)
}

/// The interpreter saturates every conversion, so this asserts that none which is said to be in range needs that.
fn with_conversions_checked(function: &Function) -> Function {
    let checked = expand(function, |b, op, operands, ty| {
        if op.is_in_range() {
            let limit = ty.sign_bit() as f64;
            let fits = is_between(b, operands[0], -limit, limit * 0.999);
            b.assert(fits, "a conversion is out of range");
        }
        Ok(None)
    });
    checked.unwrap()
}

#[test]
fn specialising_changes_no_ordinary_result() {
    let path = locate(None).unwrap().into_iter().next().expect(INSTALL_HINT);
    let mut libclc = Libclc::open(&path, None, 0).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for (op, ty) in functions() {
        let whole = libclc.imported(op, ty, || ()).unwrap();
        let domains = domains::of(op, ty, &Target::FAULTLESS);
        let short = with_conversions_checked(&specialize::specialize(&whole, &domains).unwrap());
        for _ in 0..ROWS {
            let arguments = Vec::from_iter(domains.iter().map(|&domain| member(domain, ty, &mut rng)));
            assert_eq!(call(&short, &arguments), call(&whole, &arguments), "{op:?} of {arguments:x?} in {ty}");
        }
    }
}

/// A body that only asserts that its arguments are in their `domains`.
fn asserting_body(domains: &[Domain], ty: Type) -> Function {
    let mut b = Builder::new("asserting", false);
    for domain in domains {
        let x = b.parameter(ty);
        let mut is_inside = b.constant(Type::I1, 0);
        for (low, high) in domain.intervals(ty) {
            let is_in_interval = is_between(&mut b, x, low, high);
            is_inside = b.apply(OpKind::OrI, &[is_inside, is_in_interval]);
        }
        b.assert(is_inside, "an argument is outside its domain");
    }
    let one = b.float(ty, 1.0);
    b.finish(&[one])
}

/// The bits of the special values, and of the floats on both sides of each end of `domain`.
fn edges(domain: Domain, ty: Type) -> Vec<u64> {
    let specials = [0.0, ty.smallest_normal(), 0.5, 1.0, 23.5, 1e30, f64::INFINITY, f64::NAN];
    let ends = domain.intervals(ty).into_iter().flat_map(|(low, high)| [low, high]);
    let bits = specials.into_iter().chain(ends).map(|x| ty.float_bits(x));
    let neighbours = bits.flat_map(|bits| [bits.wrapping_sub(1) & ty.mask(), bits, bits + 1]);
    let mut edges = Vec::from_iter(neighbours.flat_map(|bits| [bits, bits ^ ty.sign_bit()]));
    edges.sort_unstable();
    edges.dedup();
    edges
}

#[test]
fn guards_pass_on_only_ordinary_arguments() {
    let flushing = Target::FAULTLESS.with(|own| {
        own.quirks.flushes_f32 = true;
        own.quirks.flushes_f64 = true;
    });
    let mut rng = fastrand::Rng::with_seed(2);
    for (op, ty) in functions().chain([(OpKind::Rsqrt, Type::F32), (OpKind::Rsqrt, Type::F64)]) {
        for target in [Target::FAULTLESS, flushing] {
            let domains = domains::of(op, ty, &target);
            let guarded = guards::complete(&asserting_body(&domains, ty), op, ty, &domains, &target).unwrap();
            // The other functions that a guard calls play no part.
            let guarded =
                expand(&guarded, |_, inner, operands, _| Ok(inner.kind.is_inexact().then(|| operands[0]))).unwrap();

            let last_edges = edges(domains[domains.len() - 1], ty);
            for first in edges(domains[0], ty) {
                for last in rng.choose_multiple(last_edges.iter().copied(), if domains.len() == 2 { 20 } else { 1 }) {
                    let arguments = &[first, last][..domains.len()];
                    assert_eq!(call(&guarded, arguments).err(), None, "{op:?} of {arguments:x?} in {ty}");
                }
            }
        }
    }
}
