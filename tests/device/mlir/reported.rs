//! Wrong results that have been reported against other compilers for GPUs.

use vulp_accuracy::Function;

use super::batch::{Batch, Case, Row, Shape};
use super::numbers::Ty::{self, Int};
use super::numbers::{BF16, F32, F64};
use crate::accuracy::limit;
use crate::common::both;

/// The op, its type, its operands, the right result, and the function whose limit applies if it need not be exact.
type Report = (&'static str, Ty, &'static [f64], f64, Option<&'static str>);

const REPORTS: [Report; 14] = [
    // Built from exponentials that overflow.
    ("math.tanh", F32, &[45.0], 1.0, None),
    // The square overflows, or cancels for negative arguments.
    ("math.asinh", F32, &[-8e23], -55.732044, Some("asinh")),
    // Built as exp(y log x), which has no negative base.
    ("math.powf", F32, &[-2.0, 3.0], -8.0, Some("pow")),
    // Computed in f32.
    ("math.exp", F64, &[1e-6], 1.0000010000005, Some("exp")),
    // Built as exp(x) − 1.
    ("math.expm1", F32, &[1e-8], 1e-8, Some("expm1")),
    // Only the absolute error of these two is small.
    ("math.erf", F32, &[3e-12], 3.3851374e-12, Some("erf")),
    ("math.sin", F32, &[1e-7], 1e-7, Some("sin")),
    // The sign of zero is lost.
    ("math.ceil", F32, &[-0.25], -0.0, None),
    // Halves round away from zero.
    ("math.roundeven", F32, &[0.5], 0.0, None),
    // The instruction that finds the highest bit gives −1 for zero.
    ("math.ctlz", Int(32), &[0.0], 32.0, None),
    // Lowered to IEEE's remainder, or to x − y·trunc(x / y).
    ("arith.remf", F32, &[25152.0, 39040.0], 25152.0, None),
    // Truncated, not rounded.
    ("arith.mulf", BF16, &[1.5, 1.0078125], 1.515625, None),
    // Vulkan leaves negative operands undefined.
    ("arith.remsi", Int(32), &[-1.0, 768.0], -1.0, None),
    // Negating the smallest integer overflows.
    ("arith.ceildivsi", Int(8), &[-128.0, 7.0], -18.0, None),
];

fn check(batch: &Batch, rows: &[Row], right: u64) {
    for device in both() {
        let case = &batch.cases[0];
        let results = batch.run(&device, rows, Shape::SCALAR);
        let outcomes = rows.iter().zip(&results[0]).map(|(row, &got)| (row, got, right));
        assert_eq!(batch.mismatch(case, case.ulp, outcomes), None, "on {device:?}");
    }
}

#[test]
fn each_has_its_right_result() {
    for (op, ty, operands, right, function) in REPORTS {
        let bits = |&x: &f64| if ty.is_float() { ty.nearest(x) } else { x as i64 as u64 & ty.mask() };
        let ulp = function.map_or(0.0, |name| limit(Function::named(name)[0]));
        let case = Case::new(format!("{op} {} : $A", ["%a", "%a, %b"][operands.len() - 1]), ty).within(ulp as u64);
        check(
            &Batch::new(&vec![ty; operands.len()], [case]),
            &vec![operands.iter().map(bits).collect(); 4],
            bits(&right),
        );
    }
}

/// Drivers fold away a comparison of a value with itself.
#[test]
fn every_payload_is_nan() {
    let kernel = super::parse("func.func @main(%x: f32) -> i1 {\n%r = math.isnan %x : f32\nreturn %r : i1\n}");
    let kernel = kernel.main_kernel().unwrap();
    let nans: Vec<f32> =
        (0x7f80_0001..=0x7fff_ffff).flat_map(|bits| [bits, bits | 1 << 31]).map(f32::from_bits).collect();
    // The interpreter is too slow for them all.
    for (device, stride) in both().into_iter().zip([1, 101]) {
        let nans: Vec<f32> = nans.iter().copied().step_by(stride).collect();
        let x = device.upload(&nans).unwrap();
        let mut verdicts = device.zeros::<bool>(nans.len()).unwrap();
        device.launch(nans.len(), kernel.call([(&x).into(), (&mut verdicts).into()]).unwrap()).unwrap();
        assert_eq!(verdicts.to_vec().unwrap().iter().position(|is_nan| !is_nan), None, "on {device:?}");
    }
}
