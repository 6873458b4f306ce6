//! The `native` library's error and gamma functions, on their paths in pairs of f32.

mod needs_f64 {
    use vulp::Math;
    use vulp_accuracy::{FloatType, Function};
    use vulp_mathlib::native::hard_cases::{ERFC, ERFCINV, ERFINV, LGAMMA, NORMCDF, TGAMMA};

    use crate::common::options;
    use crate::native::{cases, check_against_host};

    /// The host goes through f64, and so must the device at a hard case. Other tests have `erf`.
    #[test]
    fn they_give_the_bits_of_the_host() {
        let device = options().math(Math::Native).__slow_float64(true).open().unwrap();
        let functions: [(&str, &[u32]); 7] = [
            ("erfc", &ERFC),
            ("normcdf", &NORMCDF),
            ("erfinv", &ERFINV),
            ("erfcinv", &ERFCINV),
            ("normcdfinv", &[]),
            ("lgamma", &LGAMMA),
            ("tgamma", &TGAMMA),
        ];
        for (name, hard_cases) in functions {
            let function = Function::named(name)[0];
            let mut cases = cases(function, FloatType::F32);
            cases.extend(hard_cases.iter().map(|&bits| [f64::from(f32::from_bits(bits)); 2]));
            check_against_host(&device, function, FloatType::F32, &cases);
        }
    }
}
