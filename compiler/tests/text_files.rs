//! Text in, expected text out. `VULP_BLESS=1` rewrites the expected files.
//!
//! Each file in `passes/` is named for the passes that it runs. Each part of `errors.mlir` gives one error.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use vulp_compiler::entry::Entry;
use vulp_compiler::ir::{Function, FunctionId, MAX_DEPTH, Module, OpKind, Type, verify};
use vulp_compiler::passes::{atomic_updates, converge_barriers, cse, dce, inline, link, simplify, sink};
use vulp_compiler::{LaunchShape, MathLibrary, Result, Routine, Target, compile, lower, spirv, text};

/// Has only a crude `exp`, which itself needs linking.
struct TinyLibrary;

impl MathLibrary for TinyLibrary {
    fn routine(&self, routine: Routine, _: Type, _: &Target) -> Result<Arc<Function>, String> {
        let exp = r#"func.func @exp(%x: f32) -> f32 {
            %one = arith.constant 1.0 : f32
            %y = "vulp.muladd"(%x, %x, %one) : (f32, f32, f32) -> f32
            return %y : f32
        }"#;
        let function = text::parse(exp, "exp").unwrap().functions.remove(0);
        (routine == Routine::Op(OpKind::Exp))
            .then(|| Arc::new(function))
            .ok_or_else(|| format!("this library has no {routine:?}"))
    }
}

const COVERED: LaunchShape = LaunchShape { wide: false, covered: 0b11, coarse: false };

fn run_pass(pass: &str, module: &Module, id: FunctionId) -> Result<Function> {
    let function = module.function(id);
    match pass {
        "print" => Ok(function.clone()),
        "inline" => inline(module, id),
        "simplify" => dce(&simplify(function)?),
        "cse" => cse(function),
        "dce" => dce(function),
        "sink" => sink(function),
        "barriers" => Ok(converge_barriers(function, &Target::FAULTLESS)?.unwrap_or_else(|| function.clone())),
        "updates" => atomic_updates(function.clone()),
        "link" => link(function, &Target { soft_fma_f32: true, ..Target::FAULTLESS }, &TinyLibrary),
        "lower" => lower(function, COVERED, &Target::FAULTLESS, &TinyLibrary),
        _ => panic!("there is no pass `{pass}`"),
    }
}

fn check(input: &Path, got: &str) {
    let expected = input.with_extension("expected");
    if std::env::var_os("VULP_BLESS").is_some() {
        fs::write(&expected, got).unwrap();
    }
    assert_eq!(got, fs::read_to_string(&expected).unwrap(), "for {}", input.display());
}

fn inputs() -> Vec<std::path::PathBuf> {
    let files = fs::read_dir("tests/passes").unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> = files.filter(|path| path.extension().unwrap() == "mlir").collect();
    assert!(!inputs.is_empty());
    inputs
}

#[test]
fn each_pass_gives_its_expected_text() {
    for input in inputs() {
        let pass = input.file_stem().unwrap().to_str().unwrap();
        let module = text::parse(&fs::read_to_string(&input).unwrap(), pass).unwrap();
        let run = |id| {
            if Some(id) == module.root { module.function(id).clone() } else { run_pass(pass, &module, id).unwrap() }
        };
        let module = Module { functions: module.ids().map(run).collect(), ..module.clone() };
        verify(&module).unwrap();
        let printed = text::print(&module);
        check(&input, &printed);
        assert_eq!(text::print(&text::parse(&printed, pass).unwrap()), printed);
    }
}

#[test]
fn mlir_opt_reads_what_is_printed_as_what_was_written() {
    let normalized = |path: &Path| {
        let output = Command::new("mlir-opt-22").arg("--allow-unregistered-dialect").arg(path).output();
        let output = output.expect("mlir-opt-22, from the package mlir-22-tools, is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    inputs().iter().for_each(|input| _ = normalized(&input.with_extension("expected")));
    assert_eq!(normalized(Path::new("tests/passes/print.mlir")), normalized(Path::new("tests/passes/print.expected")));
}

fn first_kernel(module: &Module) -> Result<Function> {
    let entry = Entry::new(module, FunctionId(0))?;
    entry.kernel(&entry.plain_variant(false))
}

fn compile_text(source: &str, target: &Target) -> Result<spirv::CompiledKernel> {
    compile(&first_kernel(&text::parse(source, "case.mlir")?)?, LaunchShape::default(), target, &TinyLibrary)
}

#[test]
fn each_error_has_its_expected_text() {
    let (input, narrow) =
        (Path::new("tests/errors.mlir"), Target { float64: false, int64: false, ..Target::FAULTLESS });
    let source = fs::read_to_string(input).unwrap();
    let errors = source.split("// -----\n").map(|case| format!("{}\n", compile_text(case, &narrow).unwrap_err()));
    check(input, &errors.collect::<String>());
}

#[test]
fn modules_are_valid_for_every_kind_of_target() {
    let source = fs::read_to_string("tests/passes/print.mlir").unwrap();
    let targets = [
        Target::FAULTLESS,
        Target { max_push_constant_bytes: 4, uniform_table_bytes: 1024, device_math: true, ..Target::FAULTLESS },
        Target { preserves_specials_f32: false, rounds_to_nearest_f64: false, ..Target::FAULTLESS },
    ];
    for target in targets {
        let mut words = compile_text(&source, &target).unwrap().words;
        spirv::validate(&words).unwrap();
        words.pop();
        spirv::validate(&words).unwrap_err();
    }
}

#[test]
fn subnormals_are_preserved_in_each_width_that_the_target_allows() {
    let source = "func.func @f(%x: f32) -> f64 { %y = arith.extf %x : f32 to f64\n return %y : f64 }";
    for widths @ [preserves_subnormals_f32, preserves_subnormals_f64] in [[false; 2], [true, false], [true; 2]] {
        let target = Target { preserves_subnormals_f32, preserves_subnormals_f64, ..Target::FAULTLESS };
        let words = compile_text(source, &target).unwrap().words;
        spirv::validate(&words).unwrap();
        assert_eq!([32, 64].map(|bits| spirv::disassemble(&words).contains(&format!("DenormPreserve {bits}"))), widths);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let nested =
        |depth| format!("func.func @f(%c: i1) {{ {} {} return }}", "scf.if %c { ".repeat(depth), "}".repeat(depth));
    text::parse(&nested(MAX_DEPTH), "deep").unwrap();
    for (depth, limit) in [(MAX_DEPTH + 1, MAX_DEPTH), (100_000, 128)] {
        let error = text::parse(&nested(depth), "deep").unwrap_err();
        assert!(error.message.ends_with(&format!("nest more than {limit} deep")), "{error}");
    }
}

#[test]
fn mutated_text_is_refused_or_compiles_to_a_valid_function() {
    let source = fs::read_to_string("tests/passes/print.mlir").unwrap();
    let words: Vec<&str> = source.split_inclusive([' ', '\n', '(', '<', '[']).collect();
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..3000 {
        let (mut mutant, place) = (words.clone(), rng.usize(..words.len()));
        match rng.u8(..4) {
            0 => mutant.truncate(place),
            1 => _ = mutant.remove(place),
            2 => mutant[place] = ["é", "\"", "%", "@", "-", "0x", "99999999999999999999 "][rng.usize(..7)],
            _ => mutant[place] = words[rng.usize(..words.len())],
        }
        match text::parse(&mutant.concat(), "mutant") {
            Ok(module) => {
                let lowered =
                    first_kernel(&module).and_then(|kernel| lower(&kernel, COVERED, &Target::FAULTLESS, &TinyLibrary));
                lowered.into_iter().for_each(|kernel| verify(&kernel.into()).unwrap());
            }
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1000, "{refused}");
}
