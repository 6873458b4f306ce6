//! Other projects' test files, in the folder that `VULP_CORPUS` names.

use std::path::PathBuf;

use vulp::mlir::{Compiled, Pass};
use vulp::pdl::Rules;

use crate::common::{after, assert_round_trips, files, mlir_opt, options, parse, pass, read};

fn folder(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("VULP_CORPUS").expect("VULP_CORPUS names the corpus")).join(name)
}

#[test]
#[ignore = "needs VULP_CORPUS"]
fn every_file_round_trips() {
    for path in ["core", "pdl"].into_iter().flat_map(|name| files(folder(name), ".mlir")) {
        println!("{}", path.display());
        assert_round_trips(&read(path));
    }
}

#[test]
#[ignore = "needs VULP_CORPUS"]
fn every_pass_leaves_a_valid_program_and_every_function_compiles() {
    let mut refused = Vec::new();
    for path in files(folder("core"), ".mlir") {
        let module = parse(&read(&path));
        let passes: Vec<Pass> = Pass::names().filter(|&name| name != "inline").map(pass).collect();
        let outputs = passes
            .chunks(1)
            .chain([&passes[..]])
            .map(|passes| module.optimized(passes, &options()).unwrap().to_string());
        mlir_opt(&outputs.collect::<String>(), &[]);

        match module.kernels().and_then(|kernels| Compiled::portable(&options(), &kernels)) {
            Ok(compiled) => vulp_compiler::spirv::validate(compiled.spirv())
                .unwrap_or_else(|why| panic!("{}: {why}", path.display())),
            Err(error) => refused.push(error.to_string()),
        }
    }
    let reasons = ["has no function with a body", "cannot recurse", "must have constant sizes"];
    refused.retain(|error| !reasons.iter().any(|reason| error.contains(reason)));
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
#[ignore = "needs VULP_CORPUS"]
fn patterns_give_what_mlir_gives() {
    for rules in files(folder("pdl-apply"), ".rules.mlir") {
        let [input, expected] =
            ["input", "expected"].map(|part| read(rules.to_str().unwrap().replace(".rules.", &format!(".{part}."))));
        let [got, right] =
            [after(&input, Rules::open(&rules).unwrap()), expected].map(|text| mlir_opt(&text, &["--canonicalize"]));
        assert_eq!(got, right, "{}", rules.display());
    }
}
