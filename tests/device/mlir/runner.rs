//! The results of `mlir-runner`.

use std::io::Write;
use std::process::Command;

use tempfile::NamedTempFile;

use super::batch::{Batch, Judge, Row, Shape};
use super::list;
use super::numbers::Ty;

const LIBRARIES: &str = "/usr/lib/llvm-22/lib";

fn tool(name: &str, arguments: &[&str], input: &str) -> String {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    let output = Command::new(name).args(arguments).arg(file.path()).output();
    let output = output.unwrap_or_else(|error| panic!("{name}, from the package mlir-22-tools: {error}"));
    assert!(output.status.success(), "{name}, {}: {:.2000}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn library(name: &str) -> String {
    let mut paths = std::fs::read_dir(LIBRARIES).unwrap().map(|entry| entry.unwrap().path().display().to_string());
    paths
        .find(|path| path.contains(&format!("/libmlir_{name}.so")))
        .unwrap_or_else(|| panic!("no {name} in {LIBRARIES}"))
}

/// Defines `%{name}` as the `to` that has the bits of `%{name}_in`, through the integer types in between.
fn reinterpreted(name: &str, from: Ty, to: Ty) -> String {
    let narrow = Ty::Int(from.bits().min(to.bits()));
    let wide = Ty::Int(64);
    let op = |from: Ty, to: Ty| match (from, to) {
        (Ty::Index(_), _) | (_, Ty::Index(_)) => "index_castui",
        _ if from.bits() == to.bits() => "bitcast",
        _ if to == wide => "extui",
        _ => "trunci",
    };
    let first = op(from, narrow);
    let second = op(narrow, to);
    format!(
        "%{name}_bits = arith.{first} %{name}_in : {from} to {narrow}
        %{name} = arith.{second} %{name}_bits : {narrow} to {to}\n"
    )
}

/// A function that prints, row by row, the result of each case that the runner judges. Its tables are LLVM's, which do
/// not depend on the width of `index`.
fn program(id: usize, batch: &Batch, rows: &[Row]) -> String {
    let mut text = String::new();
    let mut body = String::new();
    let mut load = |name: &str, column: Vec<u64>| {
        let count = column.len();
        let numbers = list(column.into_iter().map(|bits| bits as i64));
        text += &format!(
            "llvm.mlir.global private constant @{name}_{id}(dense<[{numbers}]> : tensor<{count}xi64>)
               : !llvm.array<{count} x i64>\n"
        );
        format!(
            "%{name}_table = llvm.mlir.addressof @{name}_{id} : !llvm.ptr
            %{name}_at = llvm.getelementptr %{name}_table[%row] : (!llvm.ptr, i32) -> !llvm.ptr, i64
            %{name}_in = llvm.load %{name}_at : !llvm.ptr -> i64\n"
        )
    };
    for (place, (&ty, name)) in batch.operands.iter().zip(["a", "b", "c"]).enumerate() {
        body += &(load(name, rows.iter().map(|row| row[place]).collect()) + &reinterpreted(name, Ty::Int(64), ty));
    }
    let mut functions = String::new();
    for (k, case) in batch.cases.iter().enumerate() {
        let Judge::Runner(own) = &case.judge else { continue };
        let name = format!("case{id}_{k}");
        functions += &batch.function(&name, case, own, Shape::SCALAR);
        let call = batch.call(&name, case, "", Shape::SCALAR);
        let bits = reinterpreted(&name, case.result, Ty::Int(64));
        let print = format!("%{name}_in = {call}{bits}func.call @print(%{name}) : (i64) -> ()\n");
        if rows.iter().all(|row| (case.is_judged)(row)) {
            body += &print;
        } else {
            body += &load(&format!("judged{k}"), rows.iter().map(|row| (case.is_judged)(row).into()).collect());
            body += &format!("%judged{k} = arith.trunci %judged{k}_in : i64 to i1\nscf.if %judged{k} {{\n{print}}}\n");
        }
    }
    format!(
        "{text}{functions}func.func @batch{id}() {{
          %first = arith.constant 0 : i32
          %step = arith.constant 1 : i32
          %end = arith.constant {} : i32
          scf.for %row = %first to %end step %step : i32 {{\n{body}}}
          return
        }}\n",
        rows.len()
    )
}

/// The passes that take a batch to LLVM.
pub(super) fn lowering(batch: &Batch) -> String {
    let width = format!("{{index-bitwidth={}}}", batch.index_width().unwrap_or(64));
    let software = "convert-math-to-apfloat,math-extend-to-supported-types,convert-arith-to-apfloat,";
    format!(
        "{}{},arith-expand,convert-scf-to-cf,convert-vector-to-llvm,convert-math-to-llvm,convert-index-to-llvm{width},\
         convert-arith-to-llvm{width},convert-func-to-llvm{width},convert-cf-to-llvm{width},convert-ub-to-llvm{width},\
         reconcile-unrealized-casts",
        if batch.types().any(Ty::is_short_float) { software } else { "" },
        if batch.cases[0].ulp > 0 { "convert-math-to-libm" } else { "convert-math-to-funcs" },
    )
}

/// For each batch and case, the right result for each row that is judged. The batches must have one [`lowering`].
pub(super) fn right_results(batches: &[(&Batch, &[Row])]) -> Vec<Vec<Vec<u64>>> {
    let programs: String = batches.iter().enumerate().map(|(id, (batch, rows))| program(id, batch, rows)).collect();
    let calls: String = (0..batches.len()).map(|id| format!("call @batch{id}() : () -> ()\n")).collect();
    let text = format!(
        "{programs}func.func @main() {{\n{calls}return\n}}
        func.func private @printU64(i64)
        func.func private @printNewline()
        func.func @print(%bits: i64) {{
          call @printU64(%bits) : (i64) -> ()
          call @printNewline() : () -> ()
          return
        }}"
    );
    let pipeline = format!("--pass-pipeline=builtin.module({})", lowering(batches[0].0));
    let libraries = format!("--shared-libs={},{}", library("c_runner_utils"), library("apfloat_wrappers"));
    let printed = tool(
        "mlir-runner-22",
        // Those instructions flush a bf16's subnormals.
        &["-O0", "--mattr=-avx512bf16,-avxneconvert", "--entry-point-result=void", &libraries],
        &tool("mlir-opt-22", &[&pipeline], &text),
    );

    let mut printed = printed.lines().map(|line| line.parse::<u64>().unwrap());
    let results = |(batch, rows): &(&Batch, &[Row])| {
        let mut results = vec![Vec::new(); batch.cases.len()];
        for row in *rows {
            for (case, results) in batch.cases.iter().zip(&mut results).filter(|(case, _)| (case.is_judged)(row)) {
                results.push(if let Judge::Host(right) = &case.judge { right(row) } else { printed.next().unwrap() });
            }
        }
        results
    };
    let all = batches.iter().map(results).collect();
    assert_eq!(printed.next(), None);
    all
}
