//! Barriers under conditions, whether WGSL's rules on uniformity allow them or not.

use vulp::wgsl::Kernel;

use crate::{both, gpu, interpreter, kernel, options};

/// A shader of 8 invocations a workgroup, with `tile` to share and `y` to write.
fn shader(body: &str) -> Kernel {
    kernel(&format!(
        "@group(0) @binding(0) var<storage, read_write> y: array<u32>;
         var<workgroup> tile: array<u32, 8>;
         @compute @workgroup_size(8)
         fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) own: u32) {{ {body} }}"
    ))
}

#[test]
fn an_invocation_that_has_returned_counts_as_arrived() {
    let shader = shader(
        "if id.x >= arrayLength(&y) { return; }
         tile[own] = y[id.x];
         workgroupBarrier();
         y[id.x] = tile[own ^ 1];",
    );
    for device in both() {
        let mut y = device.upload(&Vec::from_iter(1..=11_u32)).unwrap();
        device.launch(16, shader.call([(&mut y).into()]).unwrap()).unwrap();
        assert_eq!(y.to_vec().unwrap(), [2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 0]);
    }
}

#[test]
fn a_barrier_that_only_some_reach_fails_the_launch() {
    let shader = shader("if own < 3 { workgroupBarrier(); } y[id.x] = 1;");
    for device in [options().open().unwrap(), interpreter()] {
        let mut y = device.zeros::<u32>(8).unwrap();
        device.launch(8, shader.call([(&mut y).into()]).unwrap()).unwrap();
        let error = y.to_vec().unwrap_err().to_string();
        assert!(error.ends_with("only some invocations of a workgroup reach this barrier"), "{error}");
    }
}

#[test]
fn a_uniform_load_needs_no_vote() {
    let barriers = |bound: &str| {
        let shader = shader(&format!(
            "tile[own] = y[id.x];
             let rounds = workgroupUniformLoad(&tile[0]);
             for (var round = 0u; round < {bound}; round++) {{ workgroupBarrier(); y[id.x] += rounds; }}"
        ));
        let mut y = gpu().zeros::<u32>(8).unwrap();
        gpu().inspect(shader.call([(&mut y).into()]).unwrap()).unwrap().spirv.matches("OpControlBarrier").count()
    };
    assert_eq!(barriers("rounds"), barriers("arrayLength(&y)"));
    assert!(barriers("own") > barriers("rounds"));
}
