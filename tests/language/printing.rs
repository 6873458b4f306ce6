//! `println!` in a kernel.

use std::process::Command;

use vulp::prelude::*;

use crate::common::{gpu, interpreter, options};

const SCALE: f32 = 0.5;

#[device]
#[allow(clippy::print_literal)]
fn show(i: usize, x: f64) {
    let width = i + 6;
    print!("{i}: {x:>width$.2} {{x}} {0:e} {SCALE} {name:#x} ", x as f32, name = i as i8 - 1);
    println!("{} {:?}", "and", (i == 1, [u64::MAX - i as u64, 2]));
}

#[kernel]
fn show_all(x: &[f64]) {
    show(global_id(), x[global_id()]);
    assert!(x[global_id()] < 9.0);
}

const INPUTS: [f64; 3] = [0.1, -1e-3, 10.0];
const CHILD: &str = "VULP_TEST_PRINTS";

/// The test runs again in a process of its own, whose output can be read.
#[test]
fn a_kernel_prints_what_the_host_would_in_the_order_of_its_invocations_even_if_it_fails() {
    if std::env::var_os(CHILD).is_some() {
        println!("<<");
        INPUTS.iter().enumerate().for_each(|(i, &x)| show(i, x));
        for device in [options().open().unwrap(), interpreter()] {
            println!("<<");
            let error = device.launch(3, show_all(&device.upload(&INPUTS).unwrap())).unwrap_err();
            assert!(error.to_string().contains("invocation 2"), "{error}");
        }
        println!("<<");
        return gpu().launch(400_000, chatter()).unwrap();
    }
    let arguments = ["printing::a_kernel_prints", "--nocapture"];
    let output = Command::new(std::env::current_exe().unwrap()).args(arguments).env(CHILD, "1").output().unwrap();
    let [printed, complaints] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{complaints}");
    let parts: Vec<_> = printed.split("<<\n").collect();
    assert!(
        parts[1].starts_with("0:   0.10 {x} 1e-1 0.5 0xff and (false, [18446744073709551615, 2])\n1: "),
        "{}",
        parts[1]
    );
    assert_eq!(parts[2..4], [parts[1]; 2]);
    // A record without values takes three of the log's 2^20 words.
    assert_eq!(parts[4].matches('~').count(), (1 << 20) / 3);
    assert!(complaints.contains("kernel `chatter` printed more than a launch can hold"), "{complaints}");
}

#[kernel]
fn chatter() {
    print!("~");
}

#[test]
fn a_kernel_that_prints_cannot_be_recorded() {
    let error = gpu().record(|recorder| recorder.launch(1, chatter())).unwrap_err();
    assert_eq!(error.to_string(), "kernel `chatter` prints, so it cannot be recorded");
}
