//! Rust that kernels cannot run is refused at the user's own line. `VULP_BLESS=1` updates the expected text.
//!
//! Each file goes straight to `rustc`, with the `vulp` that was built for this test, so nothing is built twice.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const CASES: &str = "tests/compile_errors";

/// The starts of the internal names that rustc must show: a twin in an `impl` of a trait that has no `#[device]`, and the
/// module of a decoy that makes a call ambiguous.
const UNAVOIDABLE_NAMES: [&str; 2] = ["__twin_of_", "__decoys"];

#[test]
fn unsupported_rust_is_a_compile_error() {
    let library = library();
    let cases = Vec::from_iter(files_in(CASES.as_ref()).filter(|path| path.extension().is_some_and(|end| end == "rs")));
    assert!(!cases.is_empty());
    for case in cases {
        let errors = errors(&case, &library);
        let internal = internal_names(&errors);
        assert!(internal.is_empty(), "{} shows {internal:?}:\n{errors}", case.display());
        let got = stable_part(&errors);
        let expected = case.with_extension("stderr");
        if env::var_os("VULP_BLESS").is_some() {
            fs::write(&expected, &got).unwrap();
        }
        assert!(got == fs::read_to_string(&expected).unwrap(), "{} now gives:\n{got}", case.display());
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The newest build of `vulp` that is beside this test, and no newer than it. Cargo makes one before the test itself.
fn library() -> PathBuf {
    let modified = |path: &Path| path.metadata().unwrap().modified().unwrap();
    let test = env::current_exe().unwrap();
    let is_library = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libvulp-") && name.ends_with(".rlib") && modified(path) <= modified(&test)
    };
    files_in(test.parent().unwrap()).filter(is_library).max_by_key(|path| modified(path)).expect("vulp is built")
}

/// What `rustc` says of a file that must not compile.
fn errors(case: &Path, library: &Path) -> String {
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--emit=metadata", "--color=never", "--diagnostic-width=140", "--verbose"])
        .args(["-Adead_code", "--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .arg(format!("--extern=vulp={}", library.display()))
        .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
        .arg(case)
        .output()
        .unwrap();
    assert!(!output.status.success(), "{} compiles", case.display());
    String::from_utf8(output.stderr).unwrap().replace('\\', "/")
}

/// The names of vulp's own workings in `errors`. Quotes of source, which start with a line's number, do not count.
fn internal_names(errors: &str) -> Vec<&str> {
    let is_quote = |line: &&str| line.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let lines = errors.lines().filter(|line| !is_quote(line));
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_internal =
        |word: &&str| word.starts_with("__") && word.contains(char::is_alphabetic) || word.contains("_in_kernel");
    words.filter(is_internal).filter(|word| !UNAVOIDABLE_NAMES.iter().any(|name| word.starts_with(name))).collect()
}

/// Whether `line` starts a list of the types that have a trait.
fn starts_list(line: &str) -> bool {
    let Some(help) = line.trim_start_matches("= ").strip_prefix("help: ") else { return false };
    help.starts_with("the following other types") || help.contains("` is implemented for ")
}

/// Leaves out what changes with vulp's own source and its features: quotes from it, the margin that their line numbers
/// set, the lists of types that have a trait, and the macros that made those.
fn stable_part(errors: &str) -> String {
    let mut kept = String::new();
    let mut is_in_case = true;
    let mut is_in_list = false;
    for line in errors.lines().map(str::trim) {
        if line.starts_with("error: aborting") {
            break;
        }
        // A list that has places gives its types in notes of their own.
        let is_entry = line.starts_with("= note: `") && line.ends_with('`') && line.matches('`').count() == 2;
        let starts_remark =
            line.is_empty() || ["=", "note", "help", "error"].iter().any(|start| line.starts_with(start));
        is_in_list = starts_list(line) || (is_in_list && (is_entry || !starts_remark));
        if is_in_list || line == "= note: in this macro invocation" || line.starts_with("= note: this error originates")
        {
            continue;
        }
        let place = line.strip_prefix("--> ").or(line.strip_prefix("::: "));
        let quote = line.split_once('|').filter(|(margin, _)| margin.trim().chars().all(|c| c.is_ascii_digit()));
        if let Some(place) = place {
            is_in_case = place.starts_with(CASES);
        } else if quote.is_none() && !line.starts_with("...") {
            is_in_case = true;
        }
        if !is_in_case || (line.starts_with("and ") && line.ends_with(" others")) {
            continue;
        }
        match quote {
            Some((number, text)) => kept += &format!("{:>3} |{text}\n", number.trim()),
            None => kept += &format!("{line}\n"),
        }
    }
    kept
}
