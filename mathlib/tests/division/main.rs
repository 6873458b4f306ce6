//! Corrected quotients and roots against the CPU's own, bit for bit, on each device that the host can imitate.
//!
//! The sweeps take one case in 8,009, or all with `VULP_TEST_STRIDE=1`. `scripts/every-f32.sh` does that.

#[path = "../common/mod.rs"]
mod common;
#[path = "../every_f32/devices.rs"]
mod devices;
mod quotients;
mod roots;

use self::devices::{Imitation, OPPOSITES, OTHERS};

fn stride() -> usize {
    std::env::var("VULP_TEST_STRIDE").map_or(8009, |stride| stride.parse().unwrap())
}

/// Checks `ours` against `right` on every device. It is told whether that has an FMA.
fn check<Case: Copy + std::fmt::Debug, F: common::Float>(
    cases: impl IntoIterator<Item = Case>,
    ours: impl Fn(Case, bool) -> F,
    right: impl Fn(Case) -> F,
) {
    check_on(&[&OPPOSITES[..], &OTHERS].concat(), cases, ours, right);
}

fn check_on<Case: Copy + std::fmt::Debug, F: common::Float>(
    devices: &[Imitation],
    cases: impl IntoIterator<Item = Case>,
    ours: impl Fn(Case, bool) -> F,
    right: impl Fn(Case) -> F,
) {
    let mut cases = cases.into_iter().peekable();
    assert!(cases.peek().is_some());
    while cases.peek().is_some() {
        let block = Vec::from_iter(cases.by_ref().take(4096));
        let expected = Vec::from_iter(block.iter().map(|&case| right(case)));
        for device in devices {
            let mut got = Vec::new();
            device.run(&mut || got = block.iter().map(|&case| ours(case, device.fuses())).collect());
            if let Some(k) = (0..block.len()).find(|&k| !got[k].same(expected[k])) {
                panic!("{:?} gave {:e}, not {:e}, on {device:?}", block[k], got[k], expected[k]);
            }
        }
    }
}
