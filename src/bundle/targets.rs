//! The kinds of device that a bundle is compiled for.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A kind of device. It displays as, and parses from, a name such as `loose-gpu`.
///
/// All but the first guard the math functions and the exact operations against a driver that flushes subnormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// A GPU with f64 that passes every probe.
    Faultless,
    /// One whose f32 division and square root may be inexact, as Vulkan allows.
    Gpu,
    /// One that may fail any probe but those of the FMA.
    LooseGpu,
    /// A software driver with an FMA, whose f64 roundings may be wrong.
    Cpu,
    /// The same without an FMA.
    CpuNoFma,
    /// Any device with f64 and 64-bit integers.
    Cautious,
    /// A GPU with an FMA and 64-bit integers, on which f64 is emulated.
    NoFloat64,
    /// The same with those integers emulated too.
    Mobile,
    /// Any device.
    Minimal,
}

/// Every Vulkan device allows this many.
const GROUP_SIZE: u32 = 128;

/// What lavapipe allows.
const UNIFORM_BYTES: u32 = 64 << 10;

impl Target {
    /// Every target, fastest first.
    pub const ALL: &[Self] = &[
        Self::Faultless,
        Self::Gpu,
        Self::LooseGpu,
        Self::Cpu,
        Self::CpuNoFma,
        Self::Cautious,
        Self::NoFloat64,
        Self::Mobile,
        Self::Minimal,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Faultless => "faultless",
            Self::Gpu => "gpu",
            Self::LooseGpu => "loose-gpu",
            Self::Cpu => "cpu",
            Self::CpuNoFma => "cpu-no-fma",
            Self::Cautious => "cautious",
            Self::NoFloat64 => "no-float64",
            Self::Mobile => "mobile",
            Self::Minimal => "minimal",
        }
    }

    pub(super) fn described(self) -> vulp_compiler::Target {
        use vulp_compiler::Target as Described;
        let faultless = Described {
            emulates: true,
            slow_float64: true,
            explains_failures: true,
            group_size: GROUP_SIZE,
            ..Described::FAULTLESS
        };
        let flushing = Described { flushes_f32: true, flushes_f64: true, ..faultless.clone() };
        let cpu = Described {
            slow_float64: false,
            uniform_table_bytes: UNIFORM_BYTES,
            soft_rounding: true,
            ..flushing.clone()
        };
        let cautious = vulp_probes::with_every_workaround(faultless.clone());
        let loose = Described { soft_fma_f32: false, soft_fma_f64: false, ..cautious.clone() };
        let narrow = |target| Described { float64: false, int64: false, int64_atomics: false, ..target };
        match self {
            Self::Faultless => Described { float_atomics: true, ..faultless },
            Self::Gpu => Described { float_atomics: true, wide_sqrt_f32: true, wide_division_f32: true, ..flushing },
            Self::LooseGpu => loose,
            Self::Cpu => Described { float_atomics: true, ..cpu },
            Self::CpuNoFma => Described { soft_fma_f32: true, soft_fma_f64: true, ..cpu },
            Self::Cautious => cautious,
            Self::NoFloat64 => Described { float64: false, ..loose },
            Self::Mobile => narrow(loose),
            Self::Minimal => narrow(cautious),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|target| target.name() == name).ok_or_else(|| {
            let known = Vec::from_iter(Self::ALL.iter().map(|target| target.name())).join(", ");
            Error::invalid(format!("there is no target `{name}`. There are: {known}"))
        })
    }
}
