//! Each form of the software FMA, on subnormals and all other operands.

use vulp::Float;
use vulp_compiler::Target;
use vulp_ir::{OpKind, Type, elementwise_kernel};

use crate::common::assert_same;
use crate::probes::run_kernel;
use crate::{samples, subnormals};

/// Runs the code for a GPU that has every fault, and that differs as `change` says.
fn check<T: Float>(ty: Type, change: fn(&mut Target)) {
    let tiny = subnormals::pairs::<T>(samples::count() / 4);
    let tiny = tiny.into_iter().flat_map(|[a, b]| [vec![a, b, a], vec![a, b.recip(), -a], vec![b, b, a]]);
    let rows = Vec::from_iter(samples::rows::<T>(3).into_iter().step_by(5).chain(tiny));
    let bits = |column: &Vec<T>| Vec::from_iter(column.iter().map(|x| ty.float_bits(x.to_f64())));
    let columns = Vec::from_iter(samples::columns(&rows).iter().map(bits));

    let target = vulp_probes::with_every_workaround(Target::FAULTLESS).with(change);
    let got = run_kernel(&elementwise_kernel(OpKind::Fma, ty).unwrap(), ty.stored(), &columns, &target);
    let got = Vec::from_iter(got.into_iter().map(|bits| T::from_f64(ty.float(bits))));
    let right = Vec::from_iter(rows.iter().map(|row| row[0].mul_add(row[1], row[2])));
    assert_same(&got, &right, |k| format!("fma{:?}", rows[k]));
}

/// A GPU's code asks for modes that SwiftShader lacks too.
mod needs_f64 {
    use super::*;

    #[test]
    fn rolled_in_f32() {
        check::<f32>(Type::F32, |gpu| gpu.features.float64 = false);
    }

    #[test]
    fn rolled_in_f64() {
        check::<f64>(Type::F64, |_| ());
    }

    #[test]
    fn with_the_help_of_f64() {
        check::<f32>(Type::F32, |gpu| {
            gpu.tuning.slow_float64 = true;
            gpu.quirks.special_conversions = false;
        });
        check::<f32>(Type::F32, |gpu| gpu.tuning.slow_float64 = false);
    }
}
