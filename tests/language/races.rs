//! Races: the one that is refused before a launch, and those that the interpreter finds.

use vulp::prelude::*;
use vulp::{Call, ErrorKind, atomic, group};

use crate::common::{both, interpreter};

/// The line of this file that ends with `// marker`, as an error gives it.
fn line(marker: &str) -> String {
    let place = include_str!("races.rs").lines().position(|line| line.ends_with(&format!("// {marker}")));
    format!("races.rs:{}:", place.unwrap() + 1)
}

#[kernel]
fn one_place(x: &[u32], y: &mut [u32]) {
    y[0] += x[global_id()]; // sum
}

#[kernel]
fn guarded(x: &[u32], y: &mut [u32]) {
    if global_id() >= x.len() {
        return;
    }
    for k in 0..y.len() {
        y[k] += 1; // count
    }
}

#[kernel]
fn harmless(x: &[u32], y: &mut [u32]) {
    y[0] = x[1];
    if global_id() < 1 {
        y[1] += x[global_id()];
    }
    if x[global_id()] == 7 {
        y[2] += 1;
    }
}

#[test]
fn every_invocation_storing_to_one_place_is_refused_before_it_runs() {
    for device in both() {
        let x = device.upload(&[5, 6, 7]).unwrap();
        let mut y = device.zeros(3).unwrap();
        for (outcome, marker) in
            [(device.launch(3, one_place(&x, &mut y)), "sum"), (device.launch(3, guarded(&x, &mut y)), "count")]
        {
            let error = outcome.unwrap_err().to_string();
            assert!(
                [&line(marker), "data race", "vulp::atomic", "reduction"].iter().all(|part| error.contains(part)),
                "{error}"
            );
        }
        assert_eq!(y.to_vec().unwrap(), [0; 3]);
        device.launch(3, harmless(&x, &mut y)).unwrap();
        device.launch(1, one_place(&x, &mut y)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [11, 5, 1]);
    }
}

#[kernel]
fn shift(y: &mut [u32]) {
    let next = y[(global_id() + 1) % y.len()]; // read next
    y[global_id()] = next + 1; // write own
}

#[kernel(group_size = 4)]
fn rotate(waits: bool, y: &mut [u32]) {
    let tile = group::shared(4);
    tile[group::local_id()] = y[global_id()]; // fill
    if waits {
        group::barrier();
    }
    y[global_id()] = tile[(group::local_id() + 1) % 4]; // take
}

#[kernel(group_size = 4)]
fn across_groups(y: &mut [u32]) {
    y[global_id()] = 1; // before
    group::barrier();
    assert!(y[global_id() % 4] == 1); // after
}

#[kernel]
fn peek(y: &mut [u32]) {
    atomic::add(y, 0, 1); // add
    if global_id() == 7 {
        y[1] = y[0]; // peek
    }
}

#[kernel(group_size = 4)]
fn diverge(rounds: usize) {
    for round in 0..rounds {
        if group::local_id() % 2 == round {
            group::barrier(); // diverge
        }
    }
}

fn failure(device: &Device, call: Call<'_>) -> String {
    device.launch(8, call).unwrap();
    let error = device.sync().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelFailed);
    error.to_string()
}

#[test]
fn the_interpreter_gives_both_lines_of_a_race() {
    let device = interpreter();
    let mut y = device.upload(&[0, 1, 2, 3, 4, 5, 6, 7]).unwrap();
    device.launch(8, rotate(true, &mut y)).unwrap();
    assert_eq!(y.to_vec().unwrap(), [1, 2, 3, 0, 5, 6, 7, 4]);
    for (error, [later, earlier], who) in [
        (
            failure(&device, shift(&mut y)),
            ["write own", "read next"],
            "1, index 1: data race: it writes an element that invocation 0 reads",
        ),
        (
            failure(&device, rotate(false, &mut y)),
            ["fill", "take"],
            "1, index 1: data race: it writes an element that invocation 0 reads",
        ),
        (
            failure(&device, across_groups(&mut y)),
            ["after", "before"],
            "4, index 0: data race: it reads an element that invocation 0 writes",
        ),
        (
            failure(&device, peek(&mut y)),
            ["peek", "add"],
            "7, index 0: data race: it reads an element that invocation 0 writes",
        ),
    ] {
        let (start, end) = error.split_once(who).unwrap_or_else(|| panic!("{error}"));
        assert!(start.contains(&line(later)) && end.contains(&line(earlier)), "{error}");
    }
}

#[test]
fn the_interpreter_gives_the_line_of_a_barrier_that_is_not_reached_together() {
    // With two rounds, each invocation does reach it once.
    for rounds in [1, 2] {
        let error = failure(&interpreter(), diverge(rounds));
        assert!(
            error.contains(&line("diverge"))
                && error.ends_with("only some invocations of a workgroup reach this barrier"),
            "{error}"
        );
    }
}
