//! The ways in which a device can compute with `f64`.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use vulp_compiler::{Precision, Target};

use crate::{Error, Result};

/// How kernels compute with `f64`. Buffers and arguments hold real `f64`s in every mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Float64 {
    /// The device's own instructions. The default where it has them; elsewhere, a kernel with `f64` is an error.
    Hardware,
    /// IEEE 754 arithmetic done exactly in integers, so the bits are those of a CPU. The default otherwise.
    Emulated,
    /// The sum of two `f32`s: about 48 bits, with the range of an `f32`.
    DoubleFloat,
    /// One `f32`.
    F32,
}

impl Float64 {
    pub(crate) fn apply(self, target: &mut Target) {
        match self {
            Self::Hardware => target.options.emulates &= target.features.float64,
            Self::Emulated => target.features.float64 = false,
            Self::DoubleFloat => target.options.precision = Precision::DoubleFloat,
            Self::F32 => target.options.precision = Precision::Single,
        }
        target.options.emulates |= self != Self::Hardware;
    }
}

impl fmt::Display for Float64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hardware => "hardware",
            Self::Emulated => "emulated",
            Self::DoubleFloat => "double-float",
            Self::F32 => "f32",
        })
    }
}

impl FromStr for Float64 {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let modes = [Self::Hardware, Self::Emulated, Self::DoubleFloat, Self::F32];
        modes.into_iter().find(|mode| mode.to_string() == name).ok_or_else(|| {
            Error::invalid(format!("expected `hardware`, `emulated`, `double-float` or `f32`, not `{name}`"))
        })
    }
}
