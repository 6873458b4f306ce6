//! The FMAs with a rounding mode against MPFR, bit for bit.

extern crate vulp_lang as vulp;

mod common;

use common::{Float, fma_cases};
use rug::Float as Exact;
use rug::float::Round;
use vulp_ir::Function;
use vulp_mathlib::rounded_fma::{rounded_fma_f32, rounded_fma_f64};
use vulp_mathlib::routine;

const SAMPLES: usize = 50_000;

/// a·b + c in each mode, in the order of their numbers.
fn expected<F: Float>(a: F, b: F, c: F) -> [F; 6] {
    // Enough to span the least product and the largest addend, so the direction decides only the sign of a zero.
    let precision = (2 * (F::MAX_EXPONENT - F::MIN_EXPONENT)) as u32;
    let sum = |direction| {
        let mut sum = a.exact(precision);
        sum.mul_add_round(&b.exact(53), &c.exact(53), direction);
        sum
    };
    let exact = sum(Round::Nearest);

    // Rounds a count of ulps to an integer, since rug's own conversion to f32 is wrong outside the normal range.
    let ulp = F::ulp_exponent(&exact);
    let round =
        |x: &Exact, to_integer: fn(Exact) -> Exact| F::round_from((to_integer(x.clone() >> ulp) << ulp).to_f64());
    let truncated = round(&exact, Exact::trunc);
    let inward = if exact.is_finite() && truncated.into().is_infinite() { truncated.step(-1) } else { truncated };
    let inexact = exact.is_finite() && exact != inward.into();
    [
        round(&exact, Exact::round_even),
        if exact > 0 { inward } else { round(&sum(Round::Down), Exact::floor) },
        if exact < 0 { inward } else { round(&exact, Exact::ceil) },
        inward,
        round(&exact, Exact::round),
        F::with_bits(inward.bits() | u64::from(inexact)),
    ]
}

fn check<F: Float>(fma: fn(F, F, F, u32) -> F, traced: &Function) {
    let count = std::cell::Cell::new(0);
    fma_cases::for_each(SAMPLES, |a, b, c| {
        // The interpreter is slow. The stride is prime, so it meets every kind of case.
        let interpret = count.replace(count.get() + 1) % 53 == 0;
        for (mode, expected) in (0..).zip(expected(a, b, c)) {
            let got = fma(a, b, c, mode);
            assert!(got.same(expected), "fma({a:e}, {b:e}, {c:e}) in mode {mode} gave {got:e}, not {expected:e}");
            if interpret {
                let got = F::interpret(traced, &[a.bits(), b.bits(), c.bits(), mode.into()]);
                assert!(got.same(expected), "the IR of fma({a:e}, {b:e}, {c:e}) in mode {mode} gave {got:e}");
            }
        }
    });
}

#[test]
fn f64_is_correctly_rounded() {
    check(rounded_fma_f64, &routine!(rounded_fma_f64(_, _, _, _)).unwrap());
}

#[test]
fn f32_is_correctly_rounded_in_32_bit_types() {
    let traced = routine!(rounded_fma_f32(_, _, _, _)).unwrap();
    common::assert_narrow(&traced);
    check(rounded_fma_f32, &traced);
}
