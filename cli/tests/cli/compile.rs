//! Bundles, other languages and completions.

use serde_json::{Value, json};
use vulp::bundle::Bundle;

use crate::{assert_fails, line, output};

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let text = "func.func @square(%x: f32) -> f32 {
        %square = arith.mulf %x, %x : f32
        return %square : f32
    }";
    std::fs::write(folder.path().join("in.mlir"), text).unwrap();
    folder
}

#[test]
fn a_bundle_that_is_made_with_no_driver_runs_from_rust() {
    let folder = folder();
    let mut command = line("compile in.mlir --emit bundle --target minimal,faultless -o out.vulp");
    output(command.current_dir(&folder).env("VK_DRIVER_FILES", "none").env("VK_ICD_FILENAMES", "none"));
    let kernel = Bundle::open(folder.path().join("out.vulp")).unwrap().kernel("square").unwrap();
    let gpu = vulp::Device::options().cache_dir(format!("{}/cache", env!("CARGO_TARGET_TMPDIR"))).open().unwrap();
    let x = gpu.upload(&[1.5_f32, -3.0]).unwrap();
    let mut squares = gpu.zeros::<f32>(2).unwrap();
    gpu.launch(2, kernel.call([(&x).into(), (&mut squares).into()]).unwrap()).unwrap();
    assert_eq!(squares.to_vec().unwrap(), [2.25, 9.0]);
}

#[test]
fn each_language_comes_with_its_layout() {
    let folder = folder();
    for (language, input) in
        [("wgsl", "@binding(0)\nvar<storage> parameter0"), ("msl", "[[buffer(0)]]"), ("hlsl", "register(t0)")]
    {
        let text = output(line(&format!("compile in.mlir --emit {language} --layout out.json")).current_dir(&folder));
        assert!(text.starts_with("// square(&[f32], &mut [f32])") && text.contains(input), "{text}");
        let layout: Value = serde_json::from_slice(&std::fs::read(folder.path().join("out.json")).unwrap()).unwrap();
        assert_eq!((&layout["version"], &layout["language"]), (&json!(1), &json!(language)));
        assert_eq!(
            layout["bindings"][1],
            json!({"binding": 1, "holds": "parameter", "number": 1, "element": "f32", "written": true})
        );
        assert!(text.contains(&format!(" {}(", layout["entry_point"].as_str().unwrap())));
    }
}

#[test]
fn flags_that_do_not_go_together_are_wrong_usage() {
    for (flags, part) in [
        ("--emit bundle --target fast", "There are: faultless, gpu"),
        ("--emit bundle --layout out.json", "takes no --layout"),
        ("--emit bundle --device 0", "Choose its variants with --target"),
        ("--target gpu", "--target goes with --emit bundle"),
        ("--emit msl --device 0", "take no --device"),
    ] {
        assert_fails(&mut line(&format!("compile in.mlir {flags}")), 2, part);
    }
}

#[test]
fn bash_completes_a_subcommand_and_a_value() {
    let script = output(&mut line("completions bash"));
    for (words, completion) in [("vulp pro", "probe\n"), ("vulp compile --emit bu", "bundle\n")] {
        let ask = format!(
            "{script}\nCOMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _vulp vulp ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[*]}}"
        );
        assert_eq!(output(std::process::Command::new("bash").args(["-c", &ask])), completion);
    }
}
