//! The `native` library's circular functions and roots, on their paths in pairs of f32.

mod needs_f64 {
    use vulp::Math;
    use vulp_accuracy::{FloatType, Function};

    use crate::common::options;
    use crate::native::{cases, check_against_host};

    /// The host goes through f64. `worst_errors` has the functions that take an estimate, and `float64_speed` the rest.
    #[test]
    fn those_with_no_estimate_give_the_bits_of_the_host() {
        let device = options().math(Math::Native).__slow_float64(true).open().unwrap();
        for function in ["sinpi", "cospi", "cbrt"].map(|name| Function::named(name)[0]) {
            check_against_host(&device, function, FloatType::F32, &cases(function, FloatType::F32));
        }
    }
}

mod no_driver {
    use vulp_compiler::{LaunchShape, Target, lower};
    use vulp_ir::{Attr, OpKind, Type, elementwise_kernel, expand};

    use crate::common::Mathlib;

    /// The loads and the FMAs in f32 of a kernel that adds up these functions of one value.
    fn loads_and_fmas(functions: &[OpKind]) -> [usize; 2] {
        let kernel = expand(&elementwise_kernel(OpKind::NegF, Type::F32).unwrap(), |b, op, operands, ty| {
            if op.kind != OpKind::NegF {
                return Ok(None);
            }
            let terms = Vec::from_iter(functions.iter().map(|&kind| b.single(kind, operands, Attr::Native, ty)));
            Ok(terms.into_iter().reduce(|sum, term| b.apply(OpKind::AddF, &[sum, term])))
        });
        let target = Target::FAULTLESS.with(|own| own.tuning.slow_float64 = true);
        let lowered = lower(&kernel.unwrap(), LaunchShape::default(), &target, &Mathlib).unwrap();
        let gives_f32 = |op: &&vulp_ir::Op| op.results.iter().any(|&result| lowered.ty(result) == Type::F32);
        [OpKind::Load, OpKind::Fma].map(|kind| lowered.all_ops().filter(gives_f32).filter(|op| op.kind == kind).count())
    }

    #[test]
    fn a_sine_and_a_cosine_of_one_value_share_its_reduction_and_their_row_of_the_table() {
        let [sine_loads, sine_fmas] = loads_and_fmas(&[OpKind::Sin]);
        let [loads, fmas] = loads_and_fmas(&[OpKind::Sin, OpKind::Cos]);
        assert!(sine_loads > 1, "the row's loads are not counted");
        assert_eq!(loads, sine_loads);
        // The reduction has four, and the two series one each.
        assert!(fmas <= 2 * sine_fmas - 6, "{fmas} FMAs for both, and {sine_fmas} for the sine");
    }
}
