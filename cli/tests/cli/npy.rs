//! `.npy` files, in and out of `eval`.

use std::fs;

use half::f16;

use crate::assert_fails;
use crate::folder::{Folder, bytes};

/// x86's `longdouble`, with litter in its padding as NumPy leaves it.
fn long_double(significand: u64, exponent: i32) -> [u8; 16] {
    (u128::from(significand) | ((exponent + 16383) as u128) << 64 | 0x7F66_3939 << 80).to_le_bytes()
}

const ONE: u64 = 1 << 63;

#[test]
fn files_keep_their_type_and_shape_in_any_order() {
    let folder = Folder::new();
    folder.save("c.npy", "<f4", &[2, 3], bytes([1_f32, 2.0, 3.0, 4.0, 5.0, 6.0]));
    let columns = [10.0, 40.0, 20.0, 50.0, 30.0, 60.0].map(f32::to_be_bytes);
    folder.save_in_order("f.npy", ">f4", "True", &[2, 3], columns.as_flattened());
    assert_eq!(folder.output("eval arith.addf c.npy f.npy"), "11.0 22.0 33.0 44.0 55.0 66.0");
    assert_eq!(folder.output("eval arith.mulf c.npy 0.5 -o out.npy"), "");
    folder.assert_saved("out.npy", "<f4", &[2, 3], bytes([0.5_f32, 1.0, 1.5, 2.0, 2.5, 3.0]));

    folder.save_in_order("cube.npy", "|i1", "True", &[2, 3, 2], &[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]);
    assert_eq!(folder.output("eval math.absi cube.npy"), "0 1 2 3 4 5 6 7 8 9 10 11");

    folder.save("half.npy", "<f2", &[2], bytes([1.5, 4.0].map(|x| f16::from_f32(x).to_bits())));
    folder.output("eval arith.addf half.npy half.npy -o out.npy");
    folder.assert_saved("out.npy", "<f2", &[2], bytes([3.0, 8.0].map(|x| f16::from_f32(x).to_bits())));

    folder.save("i.npy", "<i8", &[], bytes([1_i64 << 40]));
    folder.output("eval log2 i.npy --type f64 -o out.npy");
    folder.assert_saved("out.npy", "<f8", &[], bytes([40_f64]));
    assert_fails(&mut folder.vulp("eval pow c.npy i.npy"), 1, "c.npy holds f32 but i.npy holds i64");

    folder.save("none.npy", "<f8", &[0, 3], []);
    folder.output("eval pow none.npy 2 -o out.npy");
    folder.assert_saved("out.npy", "<f8", &[0, 3], []);
    assert_fails(&mut folder.vulp("eval math.absi none.npy"), 2, "does not take f64");
}

#[test]
fn every_integer_type_and_bool_is_read_in_both_byte_orders() {
    let folder = Folder::new();
    for size in [1, 2, 4, 8] {
        let largest = u64::MAX >> (64 - 8 * size);
        for (kind, value) in [('u', i128::from(largest - 1)), ('i', -i128::from(largest / 2))] {
            let little = &value.to_le_bytes()[..size];
            let big: Vec<u8> = little.iter().rev().copied().collect();
            folder.save("little.npy", &format!("<{kind}{size}"), &[1], little);
            folder.save("big.npy", &format!(">{kind}{size}"), &[1], big);
            assert_eq!(folder.output("eval arith.addi little.npy 1"), (value + 1).to_string());
            folder.output("eval arith.ori big.npy 0 -o out.npy --device interp");
            folder.assert_saved("out.npy", &format!("{}{kind}{size}", if size == 1 { '|' } else { '<' }), &[1], little);
            let as_float = folder.output("eval arith.negf big.npy --type f64 --device interp");
            assert_eq!(as_float, format!("{:?}", -(value as f64)));
        }
    }
    folder.save("mask.npy", "|b1", &[3], [1, 0, 1]);
    folder.output("eval aten.logical_not mask.npy -o out.npy");
    folder.assert_saved("out.npy", "|b1", &[3], [0, 1, 0]);
    assert_eq!(folder.output("eval aten.logical_xor mask.npy true,true,false"), "false true true");
    assert_eq!(folder.output("eval arith.mulf mask.npy 2.5 --type f32"), "2.5 0.0 2.5");
}

#[test]
fn a_signed_op_does_not_take_an_unsigned_number_for_a_negative_one() {
    let folder = Folder::new();
    folder.save("u8.npy", "|u1", &[2], [200, 3]);
    assert_eq!(folder.output("eval math.absi u8.npy"), "200 3");
    assert_eq!(folder.output("eval arith.maxsi u8.npy 100"), "200 100");
    assert_eq!(folder.output("eval math.ipowi u8.npy -1"), "0 0");
    assert_eq!(folder.output("eval arith.divui u8.npy 2"), "100 1");
    assert_fails(&mut folder.vulp("eval arith.divsi u8.npy 2 --type u8"), 2, "takes signed integers");
    folder.save("u64.npy", "<u8", &[1], bytes([u64::MAX]));
    assert_fails(&mut folder.vulp("eval math.absi u64.npy"), 1, "not exactly a value of i64");
}

#[test]
fn a_wide_number_is_rounded_once() {
    let folder = Folder::new();
    let convert = |descr: &str, data: &[u8], ty: &str| {
        folder.save("x.npy", descr, &[], data);
        let identity = if ty.contains('f') { "fabs x.npy" } else { "arith.ori x.npy 0" };
        folder.output(&format!("eval {identity} --type {ty} --device interp"))
    };
    let long = |significand, exponent, ty| convert("<f16", &long_double(significand, exponent), ty);
    // Each is just past a tie, which the nearest f64 is on.
    assert_eq!(long(ONE | 1 << 39 | 1, 0, "f32"), format!("{:?}", 1.0 + f32::EPSILON));
    assert_eq!(long(ONE | 1 << 52 | 1, 0, "f16"), "1.0009766");
    let above = (1_u64 << 62) + (1 << 55);
    assert_eq!(convert("<u8", &bytes([(1_u64 << 62) + (1 << 54) + 1]), "bf16"), format!("{:?}", above as f32));

    assert_eq!(long(ONE | 1 << 10, 0, "f64"), "1.0");
    assert_eq!(long(ONE | 3 << 10, 0, "f64"), format!("{:?}", 1.0 + 2.0 * f64::EPSILON));
    assert_eq!(long(u64::MAX, 0, "f64"), "2.0");
    assert_eq!(long(ONE | 1, -1075, "f64"), "5e-324");
    assert_eq!(long(ONE, -1075, "f64"), "0.0");
    assert_eq!(long(ONE, -9000, "f32"), "0.0");
    assert_eq!(long(ONE, 16384, "f32"), "inf");
    assert_eq!(long(ONE | 1, 16384, "f64"), "nan");
    assert_eq!(long(u64::MAX, 63, "u64"), u64::MAX.to_string());

    let mut negative = long_double(3 << 62, 1);
    negative[9] |= 0x80;
    negative.reverse();
    folder.save("big.npy", ">f16", &[2], [negative, [0; 16]].as_flattened());
    assert_eq!(folder.output("eval arith.addf big.npy 1"), "-2.0 1.0");
}

#[test]
fn what_cannot_be_read_or_does_not_fit_is_named() {
    let folder = Folder::new();
    // 1.5 as binary128.
    let quad = (0x3FFF_8000_u128 << 96).to_le_bytes();
    let cases: [(_, &[u64], &[u8], _, _); 13] = [
        ("<i8", &[], &bytes([1_i64 << 40]), "i32", "element 0 of x.npy is not exactly a value of i32"),
        ("<i2", &[2], &bytes([1_i16, -1]), "u64", "element 1 of x.npy is not exactly a value of u64"),
        ("<f4", &[1], &bytes([0.5_f32]), "i64", "is not exactly"),
        ("<f4", &[1], &bytes([f32::NAN]), "i64", "is not exactly"),
        ("<f16", &[1], &long_double(ONE | 1, 62), "i64", "is not exactly"),
        ("|u1", &[1], &[2], "bool", "is not exactly a value of bool"),
        ("<f8", &[2], &bytes([f64::INFINITY, 1e39]), "f32", "element 1 of x.npy is too large for f32"),
        ("<u2", &[1], &bytes([u16::MAX]), "f16", "too large for f16"),
        ("<f16", &[1], &long_double(ONE, 1024), "f64", "too large for f64"),
        ("<f16", &[1], &quad, "f64", "not in x86's 80-bit format"),
        ("<c8", &[1], &[0; 8], "f64", "it holds '<c8'"),
        ("<f8", &[1_000_000_000_000], &[0; 8], "f64", "too short for its shape"),
        ("<f8", &[1 << 32, 1 << 32], &[0; 8], "f64", "too short for its shape"),
    ];
    for (descr, shape, data, ty, part) in cases {
        folder.save("x.npy", descr, shape, data);
        assert_fails(&mut folder.vulp(&format!("eval aten.eq x.npy 0 --type {ty}")), 1, part);
    }
    folder.write("x.npz", b"PK\x03\x04\x2d\0\0\0");
    folder.write("x.csv", b"1,2,3\n");
    assert_fails(&mut folder.vulp("eval sin x.npz"), 1, "it is a .npz");
    assert_fails(&mut folder.vulp("eval sin absent.npz"), 1, "cannot read absent.npz");
    assert_fails(&mut folder.vulp("eval sin x.csv"), 1, "it is not a .npy file");
}

#[test]
fn the_output_never_replaces_an_input() {
    let folder = Folder::new();
    folder.save("x.npy", "<f8", &[1], bytes([4_f64]));
    let before = folder.read("x.npy");
    fs::hard_link(folder.path("x.npy"), folder.path("hard.npy")).unwrap();
    folder.tool("ln -s x.npy soft.npy");
    for rest in [
        "sqrt x.npy -o x.npy",
        "pow 2 x.npy -o ./x.npy",
        "sqrt soft.npy -o hard.npy",
        "aten.where x.npy 1 2 -o soft.npy",
    ] {
        assert_fails(&mut folder.vulp(&format!("eval {rest}")), 2, "would replace the input");
    }
    assert_eq!(folder.read("x.npy"), before);
}

#[test]
fn an_array_of_several_chunks_is_whole_and_its_failure_is_placed() {
    let folder = Folder::new();
    let count = (1 << 20) + 5;
    folder.save("x.npy", "<i4", &[count as u64], bytes(0..count));
    folder.output("eval arith.muli x.npy 3 -o out.npy");
    folder.assert_saved("out.npy", "<i4", &[count as u64], bytes((0..count).map(|x| 3 * x)));

    folder.save("x.npy", "<i4", &[count as u64], bytes((0..count).map(|x| x - (count - 2))));
    for part in ["invocation 3, dividend 1, divisor 0", "Invocation 0 of that launch had element 1048576"] {
        assert_fails(&mut folder.vulp("eval aten.div.trunc 1 x.npy -o failed.npy"), 1, part);
    }
    assert!(!folder.path("failed.npy").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn eval_holds_little_more_than_its_file() {
    use std::io::{self, Read};
    use std::process::Stdio;

    let folder = Folder::new();
    let peak_bytes = |size: u64| {
        folder.save("x.npy", "<f4", &[size / 4], vec![0; size as usize]);
        let mut child = folder.vulp("eval arith.negf x.npy -o /dev/stdout").stdout(Stdio::piped()).spawn().unwrap();
        // With more left to write than a pipe holds, it is nearly done and still alive.
        let mut results = child.stdout.take().unwrap();
        io::copy(&mut results.by_ref().take(size - (2 << 20)), &mut io::sink()).unwrap();
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        io::copy(&mut results, &mut io::sink()).unwrap();
        assert!(child.wait().unwrap().success());
        let peak = status.lines().find_map(|row| row.strip_prefix("VmHWM:")).unwrap();
        1024 * peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap()
    };
    let [small, large] = [4 << 20, 36 << 20].map(peak_bytes);
    assert!(large < small + 2 * (32 << 20), "{small} bytes, and then {large}");
}
