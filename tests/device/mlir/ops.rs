//! Each op on each type. The interpreter must agree with the op's judge, and the driver, the folder and every shape
//! with the interpreter.

use std::collections::{BTreeMap, BTreeSet};

use vulp::Device;
use vulp_ir::{OpKind, Type};

use super::batch::{Batch, Case, Row, Shape};
use super::numbers::Ty::{self, Index, Int};
use super::numbers::{BF16, F16, F32, F64, FLOATS};
use super::{cases, optimized, runner};
use crate::common::{gpu, interpreter};

/// The static tensor's shape is that of this many rows.
const FEW_ROWS: usize = 16;

const SHAPES: [Shape; 4] = [
    Shape("vector<2x", &[2, 2]),
    Shape("vector<2x2x", &[2, 2]),
    Shape("tensor<4x4x", &[4]),
    Shape("tensor<?x2x?x", &[2, 2]),
];

#[track_caller]
fn assert_none(failures: impl IntoIterator<Item = String>) {
    let failures: Vec<_> = failures.into_iter().collect();
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

fn against_interpreter(batch: &Batch, device: &Device, rows: &[Row], shape: Shape, right: &[Vec<u64>]) -> Vec<String> {
    let is_driver = device.info() == gpu().info();
    let compare = |((case, got), right): ((&Case, Vec<u64>), &Vec<u64>)| {
        let outcomes = rows.iter().zip(got).zip(right).map(|((row, got), &right)| (row, got, right));
        let outcomes = outcomes.filter(|outcome| outcome.1 != outcome.2);
        let failure = batch.mismatch(case, if is_driver { case.ulp } else { 0 }, outcomes)?;
        Some(format!("{}, {}: {failure}", device.info().name, shape.0))
    };
    batch.cases.iter().zip(batch.run(device, rows, shape)).zip(right).filter_map(compare).collect()
}

/// With `is_total`, nothing but constants may be left.
fn folding(batch: &Batch, rows: &[Row], right: &[Vec<u64>], is_total: bool) -> Vec<String> {
    let mut constants = String::new();
    for (place, row) in rows.iter().enumerate() {
        for ((ty, &bits), name) in batch.operands.iter().zip(row).zip('a'..) {
            constants += &format!("%{name}_{place} = arith.constant {} : {ty}\n", ty.literal(bits));
        }
    }
    let pairs = (0..batch.cases.len()).flat_map(|k| (0..rows.len()).map(move |place| (k, place)));
    let pairs: Vec<_> = pairs.filter(|&(k, place)| !is_total || (batch.cases[k].is_judged)(&rows[place])).collect();
    let calls: Vec<_> = pairs.iter().map(|&(k, place)| (k, format!("_{place}"))).collect();
    let folded =
        optimized(&batch.module("", &constants, &calls, Shape::SCALAR), "inline{default-pipeline=cse},canonicalize");
    let text = folded.to_string();
    let left = text.lines().find(|line| is_total && line.contains(" = ") && !line.contains(".constant "));
    let compare = |(&(k, place), got): (&(usize, usize), vulp::mlir::Array)| {
        let case = &batch.cases[k];
        let row = &rows[place];
        batch.mismatch(case, 0, [(row, got.bits()[0] & case.result.mask(), right[k][place])].into_iter())
    };
    let wrong = pairs.iter().zip(batch.launch(&interpreter(), &folded, &mut [])).filter_map(compare);
    wrong
        .chain(left.map(|line| format!("{batch} leaves {line}")))
        .map(|failure| format!("folding: {failure}"))
        .collect()
}

/// Whether the ops are elementwise, and so also take vectors and tensors, and always fold.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Elementwise,
    Scalar,
}

/// Every 8-bit float goes through the same f32 functions, which are slow to compile. Two stand for the others unless a
/// sweep is asked for.
fn is_worth_compiling(batch: &Batch) -> bool {
    let ty = batch.operands[0];
    let stands_for_others = ["f8E4M3FN", "f8E5M2"].contains(&&ty.to_string()[..]);
    batch.cases[0].ulp == 0 || ty.bits() > 8 || stands_for_others || std::env::var_os("VULP_TEST_SAMPLES").is_some()
}

fn check(batches: &[Batch], kind: Kind) {
    let interpreter = interpreter();
    let mut failures = Vec::new();
    let rows: Vec<_> = batches.iter().map(Batch::rows).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (batch, rows) in batches.iter().zip(&rows) {
        groups.entry(runner::lowering(batch)).or_default().push((batch, &rows[..]));
    }
    for group in groups.values() {
        for (&(batch, rows), right) in group.iter().zip(runner::right_results(group)) {
            let interpreted = batch.run(&interpreter, rows, Shape::SCALAR);
            for ((case, got), right) in batch.cases.iter().zip(&interpreted).zip(right) {
                assert!(!right.is_empty(), "nothing judges `{}` on {batch}", case.text);
                let judged = rows.iter().zip(got).filter(|(row, _)| (case.is_judged)(row));
                let outcomes = judged.zip(right).map(|((row, &got), right)| (row, got, right));
                failures.extend(batch.mismatch(case, case.ulp, outcomes).map(|failure| format!("judge: {failure}")));
            }
            if is_worth_compiling(batch) {
                failures.extend(against_interpreter(batch, gpu(), rows, Shape::SCALAR, &interpreted));
            }

            let few: Vec<_> = rows.iter().cycle().take(FEW_ROWS).cloned().collect();
            let right = batch.run(&interpreter, &few, Shape::SCALAR);
            failures.extend(folding(batch, &few, &right, kind == Kind::Elementwise && batch.index_width().is_none()));
            for shape in SHAPES.into_iter().filter(|_| kind == Kind::Elementwise) {
                failures.extend(against_interpreter(batch, &interpreter, &few, shape, &right));
            }
        }
    }
    assert_none(failures);
}

const ALL_INTEGERS: [Ty; 9] = [Int(1), Int(3), Int(8), Int(16), Int(32), Int(48), Int(64), Index(32), Index(64)];

macro_rules! families {
    ($($test:ident: $kind:ident, $batches:path, $types:expr;)*) => {
        $(#[test]
        fn $test() {
            check(&$types.into_iter().flat_map($batches).collect::<Vec<_>>(), Kind::$kind);
        })*

        pub(super) fn all_batches() -> Vec<Batch> {
            std::iter::empty()$(.chain($types.into_iter().flat_map($batches)))*.collect()
        }
    };
}

families! {
    integer_ops: Elementwise, cases::integers, ALL_INTEGERS;
    the_index_dialect: Scalar, cases::index_dialect, [Index(32), Index(64)];
    exact_ops_on_f32_and_f64: Elementwise, cases::exact_floats, [F32, F64];
    exact_ops_on_short_floats: Elementwise, cases::exact_floats, FLOATS[2..].to_vec();
    floats_to_integer_powers: Elementwise, cases::integer_powers, FLOATS;
    conversions_of_integers: Elementwise, cases::conversions, ALL_INTEGERS;
    conversions_of_floats: Elementwise, cases::conversions, FLOATS;
    the_vector_dialect: Scalar, cases::vectors, [Int(1), Int(8), Int(32), Int(64), F32, F64];
    dynamic_positions_in_vectors: Scalar, cases::dynamic_positions, [Int(3)];
    branches_and_loops: Scalar, cases::control_flow, [Int(8), Int(32), Int(48), Int(64), Index(32), Index(64)];
}

#[test]
fn every_op_has_a_case() {
    let batches = all_batches().into_iter().chain(needs_f64::all_batches());
    let cases = batches.flat_map(|batch| batch.cases).map(|case| case.text + "\n");
    let text: String = cases.chain([include_str!("kernels.mlir").to_owned()]).collect();
    let words: BTreeSet<_> = text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).collect();
    // These two stand for text that cannot run.
    let kinds = OpKind::ALL.iter().filter(|kind| !matches!(kind, OpKind::Foreign | OpKind::Define));
    let in_index = |kind: &OpKind| [Type::Index, Type::I1].map(|result| kind.index_name(&[], &[result]));
    let mut names: Vec<_> = kinds.flat_map(|kind| in_index(kind).into_iter().flatten().chain([kind.name()])).collect();
    names.sort_unstable();
    let count = |dialect: &str| names.iter().filter(|name| name.starts_with(dialect)).count();
    assert_eq!((count("math."), count("index.")), (46, 26));
    assert_none(names.iter().filter(|name| !words.contains(**name)).map(|name| format!("`{name}` has no case")));
}

/// With f64 emulated, a kernel with dozens of inexact functions takes minutes to compile.
mod needs_f64 {
    use super::*;

    families! {
        inexact_ops_on_f32_and_f64: Elementwise, cases::inexact_floats, [F32, F64];
        inexact_ops_on_short_floats: Elementwise, cases::inexact_floats, FLOATS[2..].to_vec();
    }

    /// A driver is handed scalars whatever the shape, so a few types stand for the rest.
    #[test]
    fn the_driver_takes_vectors_and_tensors() {
        let batches =
            [cases::integers(Int(8)), cases::exact_floats(F16), cases::conversions(BF16), cases::inexact_floats(F32)];
        assert_none(batches.iter().flatten().flat_map(|batch| {
            let rows = &batch.rows()[..FEW_ROWS];
            let right = batch.run(&interpreter(), rows, Shape::SCALAR);
            [0, 2, 3]
                .into_iter()
                .flat_map(|k| against_interpreter(batch, gpu(), rows, SHAPES[k], &right))
                .collect::<Vec<_>>()
        }));
    }
}
