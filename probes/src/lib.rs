//! Finds what a Vulkan driver computes wrongly, and which workarounds repair it.
//!
//! A probe is a small kernel whose results are exactly defined. It is run without its workaround, and if it is wrong, again
//! with one, to check that repair. So a verdict comes from what the device computes, never from its name. This crate
//! runs nothing itself: [`run`] takes a function that does.
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

mod catalog;
mod expressions;
mod injected;
mod operands;
mod probe;
mod recheck;
mod reliance;
mod verdict;
mod workarounds;

use serde::{Deserialize, Serialize};
use vulp_compiler::Target;

pub use crate::catalog::PROBES;
pub use crate::injected::{finders_of, without_repairs_of_injected};
pub use crate::probe::Probe;
use crate::probe::Stage;
pub use crate::recheck::recheck;
pub use crate::reliance::{Reliance, is_free_of, is_judged_when_unlisted, is_open_to};
pub use crate::verdict::{ProbeExample, ProbeStatus, Verdict};
use crate::workarounds::{Policy, WATCH_SUBNORMALS};

/// What one probe saw. It is all that must be cached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// The device lacks the probe's type.
    Unsupported,
    /// Every result was right.
    Right,
    /// `row` is the first that was wrong, and `got` has the bits of its result.
    Wrong { row: usize, got: u64, is_repaired: bool },
}

/// The probe that has this name.
pub fn find(name: &str) -> Option<&'static Probe> {
    PROBES.iter().find(|probe| probe.name == name)
}

/// Runs every probe. `apply` must give the results on the device of a probe's [program](Probe::program) for the target
/// given.
pub fn run<E>(
    device: &Target,
    mut apply: impl FnMut(&Probe, &Target) -> Result<Vec<u64>, E>,
) -> Result<Vec<Outcome>, E> {
    let mut repaired = *device;
    let mut outcomes = vec![Outcome::Unsupported; PROBES.len()];
    for stage in [Stage::First, Stage::Second, Stage::Third, Stage::Last] {
        let so_far = repaired;
        for (probe, outcome) in PROBES.iter().zip(&mut outcomes) {
            if probe.stage != stage || !probe.runs_on(device) {
                continue;
            }
            *outcome = Outcome::Right;
            // Once a device is known to flush, any op may.
            if probe.workaround.name == WATCH_SUBNORMALS.name && stage == Stage::Last && probe.is_repaired_in(&so_far) {
                continue;
            }
            let got = apply(probe, &probe.setting(device, &so_far))?;
            if let Some(&row) = probe.wrong_rows(&got).first() {
                probe.repair(&mut repaired);
                *outcome = Outcome::Wrong { row, got: got[row], is_repaired: false };
            }
        }
    }

    // One repair may need another, so each is checked with all that the device's kernels will have.
    for (probe, outcome) in PROBES.iter().zip(&mut outcomes) {
        if let Outcome::Wrong { is_repaired, .. } = outcome {
            let got = apply(probe, &repaired)?;
            *is_repaired = probe.shows_repair(&got);
        }
    }
    Ok(outcomes)
}

/// The target for which [`run`] first ran `probe` on a `device` that got these `verdicts`.
pub fn setting_of(probe: &Probe, device: &Target, verdicts: &[Verdict]) -> Target {
    let is_earlier = |verdict: &&Verdict| find(&verdict.name).is_some_and(|other| other.stage < probe.stage);
    let mut repaired = *device;
    enable_workarounds(&Vec::from_iter(verdicts.iter().filter(is_earlier).cloned()), &mut repaired);
    probe.setting(device, &repaired)
}

/// The verdicts for what [`run`] gave.
pub fn verdicts(outcomes: &[Outcome]) -> Vec<Verdict> {
    PROBES.iter().zip(outcomes).map(|(probe, &outcome)| Verdict::new(probe, outcome)).collect()
}

/// Switches on the workaround of each probe that was wrong.
pub fn enable_workarounds(verdicts: &[Verdict], target: &mut Target) {
    for verdict in verdicts {
        if verdict.status == ProbeStatus::Wrong
            && let Some(probe) = find(&verdict.name)
        {
            probe.repair(target);
        }
    }
}

/// `target`, for a driver of which nothing is known.
pub fn with_every_workaround(mut target: Target) -> Target {
    for probe in PROBES.iter().filter(|probe| probe.workaround.policy != Policy::WhenWrongOnly) {
        probe.repair(&mut target);
    }
    // This quirk has no probe.
    target.quirks.bypass_branch_runs = true;
    target
}

/// The names of the workarounds that `target` has on, but for those that every target has.
pub fn workarounds_in(target: &Target) -> Vec<&'static str> {
    let is_on = |probe: &&Probe| match probe.workaround.policy {
        Policy::WhenWrong | Policy::WhenWrongOnly | Policy::Detects => probe.is_repaired_in(target),
        Policy::Always => false,
    };
    let mut names = Vec::new();
    for probe in PROBES.iter().filter(is_on) {
        if !names.contains(&probe.workaround.name) {
            names.push(probe.workaround.name);
        }
    }
    if target.quirks.bypass_branch_runs {
        names.push("bypass-branch-runs");
    }
    if target.options.strict {
        names.push("strict");
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A device whose f32 square root is an ulp high now and then, unless `fixed` says otherwise.
    fn probe_loose_device(device: &Target, fixed: fn(&Target) -> bool) -> Vec<Verdict> {
        let apply = |probe: &Probe, target: &Target| {
            let mut results = probe.expected();
            if probe.name == "sqrt.f32" && !fixed(target) {
                results[99] += 1;
            }
            Ok::<_, ()>(results)
        };
        verdicts(&run(device, apply).unwrap())
    }

    fn named<'a>(verdicts: &'a [Verdict], name: &str) -> &'a Verdict {
        verdicts.iter().find(|verdict| verdict.name == name).unwrap()
    }

    #[test]
    fn a_fault_switches_on_its_workaround_and_no_other() {
        let verdicts = probe_loose_device(&Target::FAULTLESS, |target| target.quirks.wide_sqrt_f32);
        let sqrt = named(&verdicts, "sqrt.f32");
        assert_eq!(
            (sqrt.status, sqrt.workaround.as_deref(), sqrt.repaired),
            (ProbeStatus::Wrong, Some("wide-sqrt"), true)
        );
        assert_eq!(named(&verdicts, "fma.f64").status, ProbeStatus::Ok);

        let mut target = Target::FAULTLESS;
        enable_workarounds(&verdicts, &mut target);
        assert_eq!(target, Target::FAULTLESS.with(|own| own.quirks.wide_sqrt_f32 = true));
        assert_eq!(workarounds_in(&target), ["wide-sqrt"]);
    }

    #[test]
    fn an_fma_that_alone_flushes_makes_a_device_count_as_flushing_and_nothing_more() {
        let apply = |probe: &Probe, target: &Target| {
            let mut results = probe.expected();
            if probe.name == "subnormal.add.f32" && !target.quirks.flushes_f32 {
                results[0] = 0;
            }
            Ok::<_, ()>(results)
        };
        let mut target = Target::FAULTLESS;
        enable_workarounds(&verdicts(&run(&target, apply).unwrap()), &mut target);
        assert_eq!(target, Target::FAULTLESS.with(|own| own.quirks.flushes_f32 = true));
    }

    #[test]
    fn a_repair_is_checked_and_not_assumed() {
        assert!(!named(&probe_loose_device(&Target::FAULTLESS, |_| false), "sqrt.f32").repaired);
    }

    #[test]
    fn without_f64_its_probes_are_unsupported() {
        let verdicts = probe_loose_device(&Target::FAULTLESS.with(|own| own.features.float64 = false), |_| true);
        assert_eq!(named(&verdicts, "trunc.f64").status, ProbeStatus::Unsupported);
    }
}
