//! The `native` library's exponentials and logarithms, on their paths in pairs of f32.

mod needs_f64 {
    use vulp::{Device, Math};
    use vulp_accuracy::{FloatType, Function, Inputs};

    use crate::accuracy::check_limits;
    use crate::common::options;
    use crate::native::{cases, check_against_host};

    fn in_pairs() -> Device {
        options().math(Math::Native).__slow_float64(true).open().unwrap()
    }

    /// The host goes through f64. Other tests have `exp`, `log` and `tanh`.
    #[test]
    fn they_give_the_bits_of_the_host() {
        let device = in_pairs();
        let exponentials = ["exp2", "exp10", "expm1", "sinh", "cosh", "pow"];
        let logarithms = ["log2", "log10", "log1p", "asinh", "acosh", "atanh"];
        for function in exponentials.into_iter().chain(logarithms).map(|name| Function::named(name)[0]) {
            check_against_host(&device, function, FloatType::F32, &cases(function, FloatType::F32));
        }
    }

    /// Many powers are ties of a short float.
    #[test]
    fn a_short_power_is_correctly_rounded() {
        let device = in_pairs();
        for ty in [FloatType::F16, FloatType::Bf16] {
            check_limits(&device, Function::named("pow"), ty, Inputs::Samples(2000));
        }
    }
}
