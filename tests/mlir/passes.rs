//! Each file in `passes/` is run through the passes on its first line, here and by `mlir-opt`. A function's name says
//! what must become of it:
//!
//! - `fires_…`: it changes, into what MLIR makes of it.
//! - `stays_…`: neither changes it.
//! - `unsound_…`: MLIR changes what it computes, and vulp leaves it.

use crate::common::{after, files, mlir_opt, normal_forms, parse, pass, read};

#[test]
fn each_pass_does_what_mlirs_does() {
    let mut wrong = Vec::new();
    for path in files("tests/mlir/passes", ".mlir") {
        let text = read(&path);
        let flag = text.lines().next().unwrap().strip_prefix("// --").unwrap();
        let [before, ours, mlirs] = [text.clone(), after(&text, pass(flag)), mlir_opt(&text, &[&format!("--{flag}")])]
            .map(|text| normal_forms(&text));
        assert_eq!(ours.keys().collect::<Vec<_>>(), mlirs.keys().collect::<Vec<_>>());
        for (name, ours) in &ours {
            let before = &before[name];
            let mlirs = &mlirs[name];
            let is_right = match name.split('_').next().unwrap() {
                "fires" => ours == mlirs && ours != before,
                "stays" => ours == mlirs && ours == before,
                "unsound" => ours != mlirs && ours == before,
                _ => panic!("`{name}` does not say what must become of it"),
            };
            wrong.extend((!is_right).then(|| format!("{}: {name}\nvulp:\n{ours}\nMLIR:\n{mlirs}\n", path.display())));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_pipeline_runs_its_passes_in_order_with_their_options() {
    let text = "func.func @f(%x: f32) -> f32 {
        %t = math.tan %x : f32
        %r = math.rsqrt %t : f32
        return %r : f32
    }";
    let printed = after(text, pass("builtin.module(func.func(math-expand-ops{ops=tan}, math-sincos-fusion), cse)"));
    assert!(printed.contains("math.sincos") && printed.contains("math.rsqrt"), "{printed}");
    assert!(!after(text, pass("math-sincos-fusion, math-expand-ops")).contains("math.sincos"));
    for (wrong, reason) in [
        ("cse=x", "no such option"),
        ("math-expand-ops=ops=sin", "`sin` is not one of"),
        ("dce", "there is no pass `dce`"),
    ] {
        assert!(wrong.parse::<vulp::mlir::Pass>().unwrap_err().to_string().contains(reason), "{wrong}");
    }
}

/// MLIR 22 fuses these, into an invalid program.
#[test]
fn a_sine_is_not_fused_into_a_branch() {
    let text = "func.func @f(%x: f32, %b: i1) -> f32 {
        %s = math.sin %x : f32
        %a = scf.if %b -> f32 {
          %c = math.cos %x : f32
          scf.yield %c : f32
        } else { scf.yield %s : f32 }
        return %a : f32
    }";
    assert_eq!(normal_forms(&after(text, pass("math-sincos-fusion"))), normal_forms(text));
}

/// MLIR 22 cannot read these.
#[test]
fn a_rounding_mode_on_fma_is_kept() {
    let text = "func.func @f(%x: f32) -> f32 {
        %y = math.fma %x, %x, %x upward fastmath<nnan> : f32
        return %y : f32
    }";
    let printed = after(&parse(text).printed().generic(true).to_string(), pass("math-expand-ops"));
    assert!(printed.contains("math.fma %arg0, %arg0, %arg0 upward fastmath<nnan> : f32"), "{printed}");
}
