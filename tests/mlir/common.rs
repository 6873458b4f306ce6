use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use vulp::mlir::{Array, Module, Pass};
use vulp::{Device, DeviceOptions};

pub(crate) fn options() -> DeviceOptions {
    Device::options().device("interp").cache_dir(PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("cache"))
}

/// What `mlir-opt` prints, or its errors.
pub(crate) fn try_mlir_opt(text: &str, flags: &[&str]) -> Result<String, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let output = Command::new("mlir-opt-22").arg("--allow-unregistered-dialect").arg(file.path()).args(flags).output();
    let output = output.expect("mlir-opt-22, from the package mlir-22-tools, is installed");
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[track_caller]
pub(crate) fn mlir_opt(text: &str, flags: &[&str]) -> String {
    try_mlir_opt(text, flags).unwrap_or_else(|errors| panic!("{errors}"))
}

#[track_caller]
pub(crate) fn generic(text: &str) -> String {
    mlir_opt(text, &["--mlir-print-op-generic"])
}

#[track_caller]
pub(crate) fn parse(text: &str) -> Module {
    Module::parse(text, "case.mlir").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub(crate) fn after(text: &str, pass: impl Into<Pass>) -> String {
    parse(text).optimized(&[pass.into()], &options()).unwrap_or_else(|error| panic!("{error}")).to_string()
}

pub(crate) fn pass(text: &str) -> Pass {
    text.parse().unwrap()
}

/// Checks that vulp prints `text`, in either form, as the same program to `mlir-opt`.
#[track_caller]
pub(crate) fn assert_round_trips(text: &str) {
    let module = parse(text);
    let right = generic(text);
    assert_eq!(generic(&module.to_string()), right);
    assert_eq!(generic(&module.printed().generic(true).to_string()), right);
    assert_eq!(generic(&parse(&right).to_string()), right);
}

/// The files in `folder` whose names end in `suffix`. There must be some.
pub(crate) fn files(folder: impl AsRef<Path>, suffix: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries.filter(|path| path.to_str().unwrap().ends_with(suffix)).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

pub(crate) fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// Each function of `text`, in a form that the names of values and the order of pure ops do not change: every pure op is
/// written out where it is used, and a last line counts those that are not constants.
pub(crate) fn normal_forms(text: &str) -> BTreeMap<String, String> {
    const PURE: [&str; 5] = ["\"arith.", "\"index.", "\"math.", "\"vector.", "\"memref.dim"];
    const COMMUTATIVE: [&str; 7] = [".add", ".mul", ".and", ".or", ".xor", ".min", ".max"];
    let form = |function: &str| {
        let mut meanings = HashMap::<String, String>::new();
        let mut lines = Vec::new();
        let mut count = 0;
        for line in function.lines().map(str::trim) {
            let (defined, op) = line
                .split_once(" = \"")
                .filter(|_| line.starts_with('%'))
                .map_or(("", line.to_owned()), |(name, op)| (name, format!("\"{op}")));
            let mut parts = op.split('%');
            let mut written = parts.next().unwrap().to_owned();
            let mut meaning = |part: &str| {
                let (name, rest) = part.split_at(part.find(|c: char| !c.is_alphanumeric()).unwrap());
                let fresh = format!(
                    "v{}",
                    lines.len() * 100 + meanings.values().filter(|known| known.starts_with('v')).count()
                );
                (meanings.entry(name.to_owned()).or_insert(fresh).clone(), rest.to_owned())
            };
            let (mut operands, tails): (Vec<_>, Vec<_>) = parts.map(&mut meaning).unzip();
            if COMMUTATIVE.iter().any(|name| written.contains(name))
                && tails.first().is_some_and(|tail| tail == ", ")
                && !tails[1].starts_with('#')
            {
                operands.sort();
            }
            written.extend(operands.into_iter().zip(tails).map(|(operand, tail)| operand + &tail));
            let name = defined.trim_start_matches('%').split(':').next().unwrap().to_owned();
            if PURE.iter().any(|dialect| written.starts_with(dialect)) {
                count += usize::from(!written.contains("constant\""));
                meanings.insert(name, format!("[{written}]"));
            } else {
                meanings.insert(name, format!("line{}", lines.len()));
                lines.push(written);
            }
        }
        let name = lines[0].split('"').nth(1).unwrap().to_owned();
        lines.retain(|line| !line.is_empty() && line != "}) : () -> ()");
        (name, format!("{}\n{count} ops", lines.join("\n")))
    };
    generic(text).split("\"func.func\"()").skip(1).map(form).collect()
}

/// Runs the function `name` in the interpreter, on lists of f32.
pub(crate) fn run_f32(module: &Module, name: &str, columns: &[&[f32]]) -> Vec<f32> {
    let array = |column: &&[f32]| {
        Array::new("f32".parse().unwrap(), &[column.len() as u64], column.iter().map(|x| x.to_bits().into()).collect())
            .unwrap()
    };
    let mut arguments: Vec<_> = columns.iter().map(array).collect();
    let results = module.kernel(name).unwrap().run(&options().open().unwrap(), &mut arguments, None).unwrap();
    results[0].bits().iter().map(|&bits| f32::from_bits(bits as u32)).collect()
}
