//! What a probe found, as users see and store it.

use serde::{Deserialize, Serialize};

use crate::{Outcome, Probe, find};

/// What a driver does with an operation when vulp does not help it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProbeStatus {
    /// Every result was right.
    Ok,
    /// Some result was wrong.
    Wrong,
    /// The device lacks the type.
    Unsupported,
}

/// The outcome of one probe.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The operation and its type, such as `fma.f64`.
    pub name: String,
    /// What the driver does without workarounds.
    pub status: ProbeStatus,
    /// The workaround for a wrong result, such as `soft-fma`.
    pub workaround: Option<String>,
    /// Whether the probe was run again with that workaround, and was then right.
    pub repaired: bool,
    /// The first wrong result, if there is one. A stored report may lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<ProbeExample>,
}

/// One case of a probe.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProbeExample {
    /// What was computed, such as `trunc(-0.5)`.
    pub formula: String,
    /// The right result.
    pub expected: String,
    /// The driver's.
    pub got: String,
}

impl Verdict {
    pub(crate) fn new(probe: &Probe, outcome: Outcome) -> Self {
        let plain =
            |status| Self { name: probe.name.to_owned(), status, workaround: None, repaired: false, example: None };
        match outcome {
            Outcome::Unsupported => plain(ProbeStatus::Unsupported),
            Outcome::Right => plain(ProbeStatus::Ok),
            Outcome::Wrong { row, got, is_repaired } => Self {
                workaround: Some(probe.workaround.name.to_owned()),
                repaired: is_repaired,
                example: Some(ProbeExample {
                    formula: probe.formula(&probe.rows()[row]),
                    expected: probe.show(probe.expected()[row]),
                    got: probe.show(got),
                }),
                ..plain(ProbeStatus::Wrong)
            },
        }
    }

    /// What a right driver does, in a few words. `None` for a probe that this release does not have.
    pub fn tests(&self) -> Option<&'static str> {
        find(&self.name).map(|probe| probe.tests)
    }

    /// What vulp does about a wrong result, in a few words.
    pub fn remedy(&self) -> Option<&'static str> {
        self.workaround.as_ref()?;
        find(&self.name).map(|probe| probe.workaround.does)
    }
}
