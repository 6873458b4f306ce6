//! The devices that the host imitates.

use std::hint::black_box;

use vulp_mathlib::hardware::{Bias, Hardware, imitate};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Imitation {
    hardware: Hardware,
    /// Whether it takes subnormal operands and results for zero.
    flushes: bool,
}

const fn device(fuses: bool, bias: Bias, flushes: bool) -> Imitation {
    Imitation { hardware: Hardware { fuses, bias }, flushes }
}

/// These differ in every way.
pub(crate) const OPPOSITES: [Imitation; 2] = [device(true, Bias::Low, false), device(false, Bias::High, true)];

/// Two of these fuse and flush, as most GPUs do.
pub(crate) const OTHERS: [Imitation; 4] = [
    device(true, Bias::High, true),
    device(false, Bias::Low, true),
    device(true, Bias::Low, true),
    device(false, Bias::Nearest, false),
];

impl Imitation {
    #[allow(dead_code, reason = "only the tests of division ask")]
    pub(crate) fn fuses(self) -> bool {
        self.hardware.fuses
    }

    /// Does `work` as this device would.
    pub(crate) fn run(self, work: &mut dyn FnMut()) {
        imitate(self.hardware);
        set_flushing(self.flushes);
        // The compiler knows nothing of that mode. It cannot move arithmetic out of a call that it cannot see into.
        black_box(work)();
        set_flushing(false);
    }

    /// Does `work`, of which each of the [`OPPOSITES`] gets a copy in which its hardware is a constant.
    #[inline(always)]
    #[allow(dead_code, reason = "the tests of division do without")]
    pub(crate) fn specialised(self, mut work: impl FnMut()) {
        let is = |other: Self| (self.hardware.fuses, self.hardware.bias) == (other.hardware.fuses, other.hardware.bias);
        if is(OPPOSITES[0]) {
            imitate(OPPOSITES[0].hardware);
            work();
        } else if is(OPPOSITES[1]) {
            imitate(OPPOSITES[1].hardware);
            work();
        } else {
            work();
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
fn set_flushing(flushes: bool) {
    const DEFAULT: u32 = 0x1f80;
    const FLUSH_RESULTS_AND_OPERANDS: u32 = 0x8040;
    let mode = if flushes { DEFAULT | FLUSH_RESULTS_AND_OPERANDS } else { DEFAULT };
    // SAFETY: it sets only valid bits of this thread's MXCSR. Rust assumes the default mode, so only arithmetic whose
    // results are then checked runs in the other.
    unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) };
}

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
fn set_flushing(flushes: bool) {
    // SAFETY: as for x86-64. The other bits of FPCR are zero by default.
    unsafe { std::arch::asm!("msr fpcr, {}", in(reg) u64::from(flushes) << 24, options(nostack)) };
}

#[test]
fn only_some_flush() {
    for device in OPPOSITES {
        let mut half = 1.0;
        device.run(&mut || half = black_box(f32::MIN_POSITIVE) * 0.5);
        assert_eq!(half == 0.0, device.flushes);
    }
}
