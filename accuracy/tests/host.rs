//! `vulp::math` against MPFR, to limits that are tighter than its promise.

use vulp_accuracy::{FloatType, Function, Inputs, Subject, measure};

/// The f64 limit that each function's own documentation states.
const LIMITS: [(f64, &str); 7] = [
    (0.9, "sin cos sinpi cospi"),
    (0.85, "atan atan2 pow erf erfc erfinv erfcinv normcdf normcdfinv"),
    (0.8, "asin acos exp exp2 exp10"),
    (0.7, "tan sinh tanh expm1 lgamma tgamma"),
    (0.6, "cosh asinh acosh atanh log log2 log10 log1p"),
    (0.501, "hypot cbrt rsqrt"),
    (0.5, "frexp_fraction frexp_exponent ldexp nextafter remainder"),
];

fn check(ty: FloatType, limit: impl Fn(Function) -> f64) {
    let count = std::env::var("VULP_TEST_SAMPLES").map_or(10_000, |count| count.parse().unwrap());
    for function in Function::all() {
        let found = measure(Subject::Host, function, ty, Inputs::Samples(count), |_| ()).unwrap();
        assert!(found.is_within_limit() && found.largest <= limit(function), "{found:?}");
        assert!(found.inputs > count as u64);
    }
}

#[test]
fn f64_functions_are_within_their_limits() {
    check(FloatType::F64, |function| {
        LIMITS.iter().find(|row| row.1.split(' ').any(|name| name == function.name())).unwrap().0
    });
}

#[test]
fn f32_functions_are_correctly_rounded() {
    check(FloatType::F32, |_| 0.5);
}
