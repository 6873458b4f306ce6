//! `run` and `compile` on WGSL.

use vulp::bundle::Bundle;

use crate::folder::Folder;
use crate::{assert_fails, line, output};

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let text = "
        struct Item { weight: f32, place: vec2u }
        @group(0) @binding(0) var<uniform> item: Item;
        @group(0) @binding(1) var<storage, read_write> out: array<f32>;
        override scale: f32 = 1;

        @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
            out[item.place[id.x]] = scale * item.weight + f32(id.x);
        }";
    std::fs::write(folder.path().join("in.wgsl"), text).unwrap();
    folder
}

#[test]
fn a_list_is_laid_out_as_its_struct_and_comes_back_as_a_list() {
    let folder = folder();
    let mut command = line("run in.wgsl 1.5,2,0 zeros:f32:3 --groups 1 --override scale=4");
    assert_eq!(output(command.current_dir(&folder)), "1.5\n2\n0\n7.0\n0.0\n6.0\n");
}

#[test]
fn arguments_that_do_not_fit_are_refused() {
    let folder = folder();
    for (rest, part) in [
        ("1.5,2 zeros:f32:3 --groups 1", "cannot have 2 scalars"),
        ("1.5,-2,0 zeros:f32:3 --groups 1", "\"-2\" is not a value of u32"),
        ("1.5,2,0 zeros:f64:3 --groups 1", "holds f64"),
        ("1.5,2,0 zeros:f32:3", "--threads or --groups"),
        ("1.5,2,0 zeros:f32:3 --groups 1 --cse", "passes are for MLIR"),
    ] {
        assert_fails(line(&format!("run in.wgsl {rest}")).current_dir(&folder), 2, part);
    }
}

#[test]
fn a_bundle_of_a_shader_keeps_its_overrides_and_least_lengths() {
    let folder = folder();
    output(line("compile in.wgsl --emit bundle --override scale=2 -o out.vulp").current_dir(&folder));
    let kernel = Bundle::open(folder.path().join("out.vulp")).unwrap().kernel("main").unwrap();
    let gpu = vulp::Device::options().cache_dir(format!("{}/cache", env!("CARGO_TARGET_TMPDIR"))).open().unwrap();
    let item = gpu.upload(&[1.5_f32.to_bits(), 0, 1, 9]).unwrap();
    let mut out = gpu.zeros::<f32>(2).unwrap();
    gpu.launch_groups([1, 1, 1], kernel.call([(&item).into(), (&mut out).into()]).unwrap()).unwrap();
    assert_eq!(out.to_vec().unwrap(), [0.0, 3.0]);
    let refusal = kernel.call([(&*item.slice(..3)).into(), (&mut out).into()]).unwrap_err();
    assert!(refusal.to_string().ends_with("must have at least 4"), "{refusal}");
}

#[test]
fn rules_rewrite_a_shader() {
    let folder = Folder::new();
    let shader = "@group(0) @binding(0) var<storage, read_write> x: array<f32>;
        @compute @workgroup_size(1) fn main() { x[0] = sqrt(x[0]); }";
    let rule = r#"pdl.pattern : benefit(1) {
        %type = type
        %x = operand
        %root = operation "math.sqrt"(%x : !pdl.value) -> (%type : !pdl.type)
        rewrite %root { replace %root with (%x : !pdl.value) }
    }"#;
    folder.write("root.wgsl", shader.as_bytes());
    folder.write("rule.mlir", rule.as_bytes());
    assert_eq!(folder.output("run root.wgsl 9 --groups 1"), "3.0");
    assert_eq!(folder.output("run root.wgsl 9 --groups 1 --pdl rule.mlir"), "9.0");
    assert!(folder.output("compile root.wgsl --emit spvasm").contains("Sqrt"));
    assert!(!folder.output("compile root.wgsl --emit spvasm --pdl rule.mlir").contains("Sqrt"));
}
