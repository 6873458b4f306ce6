//! Arrays for WGSL's bindings, which have padding and mixed types.

use crate::assert_fails;
use crate::folder::{Folder, bytes};

const POINTS: &str = "
    @group(0) @binding(0) var<storage, read> p: array<vec3f>;
    @group(0) @binding(1) var<storage, read_write> z: array<f32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { z[id.x] = p[id.x].z; }";

const STRUCTS: &str = "
    struct Body { place: vec3f, id: u32 }
    struct Pair { weight: f32, ids: vec2u }
    struct Edge { kind: u32, ends: vec2u }
    struct Scale { by: f32, count: u32 }
    struct Segment { from_: vec3f, to: vec3f }
    struct Triangle { a: vec3f, b: vec3f, c: vec3f }
    struct Cells { count: u32, items: array<vec3u> }
    struct Wrapped { items: array<vec3f> }
    struct Counted { count: u32, items: array<f32> }";

/// A folder whose `in.wgsl` has one binding, `x`, and runs `body` once.
fn shader(ty: &str, body: &str) -> Folder {
    let folder = Folder::new();
    let binding = format!("@group(0) @binding(0) var<storage, read_write> x: {ty};");
    folder
        .write("in.wgsl", format!("{STRUCTS} {binding} @compute @workgroup_size(1) fn main() {{ {body} }}").as_bytes());
    folder
}

const RUN: &str = "run in.wgsl x.npy --groups 1";
const SAVE: &str = "run in.wgsl x.npy --groups 1 -o out";

fn floats(values: impl IntoIterator<Item = u16>) -> Vec<u8> {
    bytes(values.into_iter().map(f32::from))
}

#[test]
fn rows_of_three_are_points_in_any_type_and_order() {
    let folder = Folder::new();
    folder.write("points.wgsl", POINTS.as_bytes());
    folder.save("f32.npy", "<f4", &[4, 3], floats(1..=12));
    folder.save("f64.npy", "<f8", &[4, 3], bytes((1..=12).map(f64::from)));
    folder.save("i64.npy", "<i8", &[2, 2, 3], bytes(1..=12_i64));
    let columns = [1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12].map(u16::to_be_bytes);
    folder.save_in_order("u16.npy", ">u2", "True", &[4, 3], columns.as_flattened());
    for (file, device) in [("f32", ""), ("f32", " --device interp"), ("f64", ""), ("i64", ""), ("u16", "")] {
        let printed = folder.output(&format!("run points.wgsl {file}.npy zeros:f32:4 --groups 1{device}"));
        assert_eq!(printed, "1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0 9.0 10.0 11.0 12.0 3.0 6.0 9.0 12.0");
    }
    folder.output("run points.wgsl i64.npy zeros:f32:4 --groups 1 -o out");
    folder.assert_saved("out/arg0.npy", "<i8", &[2, 2, 3], bytes(1..=12_i64));
    folder.assert_saved("out/arg1.npy", "<f4", &[4], floats([3, 6, 9, 12]));
}

#[test]
fn the_last_axis_decides_and_the_form_comes_back() {
    // Each body zeroes one scalar, and the case has its place in the file.
    let cases: [(&str, &str, &[u64], u16); 18] = [
        ("array<vec3f>", "x[1].y", &[4, 3], 4),
        ("array<vec3f>", "x[1].y", &[3, 4], 5),
        ("array<vec3f>", "x[1].y", &[6], 4),
        ("array<vec3f>", "x[1].y", &[8], 5),
        ("array<vec3f, 4>", "x[1].y", &[12], 4),
        ("Wrapped", "x.items[1].y", &[4, 3], 4),
        ("mat3x3f", "x[1].y", &[3, 3], 4),
        ("array<mat3x3f>", "x[1][1].x", &[4, 9], 12),
        ("array<mat3x3f>", "x[1][1].x", &[4, 3, 3], 12),
        ("array<mat3x3f>", "x[1][1].x", &[3, 12], 16),
        ("array<vec4f>", "x[1].y", &[2, 8], 5),
        ("array<f32>", "x[5]", &[4, 3], 5),
        ("array<Body>", "x[1].id", &[3, 4], 7),
        ("array<Pair>", "x[1].ids.x", &[4, 3], 4),
        ("array<Segment>", "x[1].to.x", &[4, 2, 3], 9),
        ("array<Segment>", "x[1].to.x", &[3, 2, 4], 12),
        ("Scale", "x.count", &[2], 1),
        ("Counted", "x.count", &[3, 1], 0),
    ];
    for (ty, scalar, shape, place) in cases {
        let folder = shader(ty, &format!("{scalar} = 0;"));
        let count = shape.iter().product::<u64>() as u16;
        folder.save("x.npy", "<f4", shape, floats(1..=count));
        folder.output(SAVE);
        folder.assert_saved(
            "out/arg0.npy",
            "<f4",
            shape,
            floats((1..=count).map(|x| if x == place + 1 { 0 } else { x })),
        );
    }
}

#[test]
fn floats_for_a_struct_are_numbers_and_its_words_and_bytes_are_bits() {
    let folder = shader("array<Body>", "x[0].place.x = f32(x[0].id); x[0].id += 1;");
    folder.save("x.npy", "<f4", &[1, 4], floats([1, 2, 3, 7]));
    assert_eq!(folder.output(RUN), "7.0 2.0 3.0 8");
    assert_eq!(folder.output(&format!("{RUN} --device interp")), "7.0 2.0 3.0 8");

    let body = |x: f32, id| bytes([x.to_bits(), 0, 0, id]);
    for (descr, shape) in [("<u4", &[1, 4][..]), ("<u4", &[4]), ("|u1", &[16]), ("|u1", &[4, 4])] {
        folder.save("x.npy", descr, shape, body(0.5, 7));
        folder.output(SAVE);
        folder.assert_saved("out/arg0.npy", descr, shape, body(7.0, 8));
    }

    let folder = shader("array<Edge>", "x[1].kind = x[1].ends.y;");
    folder.save("x.npy", "<u4", &[4, 3], bytes(1..=12_u32));
    assert_eq!(folder.output(RUN), "1 2 3 6 5 6 7 8 9 10 11 12");
}

#[test]
fn an_array_that_fits_both_ways_or_neither_is_refused() {
    let cases: [(_, _, &[u64], _, _); 17] = [
        ("array<vec3f>", "<f4", &[12], floats(1..=12), "could be its scalars or its bytes. Give it a last axis of 3"),
        ("array<vec3f>", "<f4", &[12, 1], floats(1..=12), "could be its scalars or its bytes"),
        ("array<Body>", "<f4", &[8], floats(1..=8), "could be its scalars or its bytes"),
        ("Counted", "<f4", &[3], floats(1..=3), "could be its scalars or its bytes"),
        ("array<vec3f>", "<f4", &[6, 2], floats(1..=12), "in the shape [6, 2], which is neither"),
        ("array<vec3f>", "<f4", &[7], floats(1..=7), "which is neither"),
        ("array<vec3f>", "<f8", &[3, 4], vec![0; 96], "or of 4 in f32 for its padding too"),
        ("array<vec4f>", "<f4", &[4, 3], floats(1..=12), "which is neither"),
        ("Triangle", "<f4", &[4, 3], floats(1..=12), "which is neither"),
        ("array<vec3f, 2>", "<f4", &[9], floats(1..=9), "which is neither"),
        ("array<vec3f>", "<f4", &[0, 3], Vec::new(), "x.npy is empty"),
        ("array<f32>", "<i8", &[1], bytes([16_777_217_i64]), "element 0 of x.npy is not a value of f32"),
        ("Scale", "<f4", &[4], floats(1..=4), "one axis with its 2 scalars"),
        ("array<Pair>", "<u4", &[4, 3], bytes(1..=12_u32), "u32s with no padding"),
        ("array<Scale>", "<f4", &[1, 2], bytes([1_f32, 2.5]), "element 1 of x.npy is not a value of u32"),
        ("array<u32>", "<i4", &[2], bytes([1, -1]), "element 1 of x.npy is not a value of u32"),
        ("array<f32>", "<f8", &[1], bytes([1e39]), "element 0 of x.npy is not a value of f32"),
    ];
    for (ty, descr, shape, data, part) in cases {
        let folder = shader(ty, "_ = &x;");
        folder.save("x.npy", descr, shape, data);
        assert_fails(&mut folder.vulp(RUN), 1, part);
    }
}

#[test]
fn zeros_and_lists_go_by_the_same_rows() {
    let folder = shader("array<vec3f>", "x[arrayLength(&x) - 1].z = 1;");
    let last_of = |count, place| floats((0..count).map(|index| u16::from(index == place)));
    for (zeros, shape, place) in [("4x3", &[4, 3][..], 11), ("3x4", &[3, 4], 10), ("12", &[12], 10)] {
        folder.output(&format!("run in.wgsl zeros:f32:{zeros} --groups 1 -o out"));
        folder.assert_saved("out/arg0.npy", "<f4", shape, last_of(12, place));
    }
    folder.output("run in.wgsl 0,0,0,0,0,0 --groups 1 -o out");
    folder.assert_saved("out/arg0.npy", "<f4", &[2, 3], last_of(6, 5));
    assert_fails(&mut folder.vulp("run in.wgsl 0,0,1e39 --groups 1"), 2, "\"1e39\" is not a value of f32");
}

#[test]
fn a_list_is_saved_in_a_type_that_reads_back_as_scalars() {
    let folder = shader("Cells", "x.items[0].x += 100;");
    folder.output("run in.wgsl 3,1,2,3,4,5,6,7,8,9 --groups 1 -o out");
    assert_eq!(folder.output("run in.wgsl out/arg0.npy --groups 1"), "3 201 2 3 4 5 6 7 8 9");
}

#[test]
fn results_that_the_given_type_cannot_hold_are_saved_in_one_that_can() {
    let folder = shader("array<f32>", "x[0] /= 2;");
    folder.save("x.npy", "<i8", &[2], bytes([1_i64, 2]));
    folder.output(SAVE);
    folder.assert_saved("out/arg0.npy", "<f4", &[2], bytes([0.5_f32, 2.0]));

    let folder = shader("Scale", "x.count = 16777217;");
    folder.save("x.npy", "<f4", &[2], bytes([0.5_f32, 0.0]));
    folder.output(SAVE);
    folder.assert_saved("out/arg0.npy", "<f8", &[2], bytes([0.5_f64, 16_777_217.0]));
}
