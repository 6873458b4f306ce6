//! Finds what a Vulkan driver computes wrongly, and which workarounds repair it.
//!
//! A verdict comes from what the device computes, never from its name.
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

mod catalog;

use serde::{Deserialize, Serialize};
use vulp_compiler::Target;
use vulp_compiler::eval::evaluate;
use vulp_compiler::ir::{Attr, OpKind, Type};

use crate::catalog::{PROBES, Probe};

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
}

/// Some faults show only in vectorised code, so each probe fills at least this many invocations.
const INVOCATIONS: usize = 256;

/// Runs every probe. `apply` must apply an op to columns of operands on the device, compiled for the target given.
pub fn run<E>(
    device: &Target,
    mut apply: impl FnMut(OpKind, Type, &Target, &[Vec<u64>]) -> Result<Vec<u64>, E>,
) -> Result<Vec<Verdict>, E> {
    let mut judge = |probe: &Probe| {
        let verdict = |status| Verdict { name: probe.name.to_owned(), status, workaround: None, repaired: false };
        if probe.ty == Type::F64 && !device.float64 {
            return Ok(verdict(ProbeStatus::Unsupported));
        }
        let cases = (probe.cases)();
        let cases = cases.iter().cycle().take(cases.len().max(INVOCATIONS));
        let rows: Vec<Vec<u64>> = cases.map(|case| case.iter().map(|&x| probe.ty.float_bits(x)).collect()).collect();
        let columns: Vec<Vec<u64>> = (0..rows[0].len()).map(|k| rows.iter().map(|row| row[k]).collect()).collect();
        let right = || rows.iter().map(|row| evaluate(probe.op, &Attr::None, row, probe.ty, probe.ty));
        let mut is_right =
            |target: &Target| Ok(apply(probe.op, probe.ty, target, &columns)?.into_iter().map(Some).eq(right()));

        if is_right(device)? {
            return Ok(verdict(ProbeStatus::Ok));
        }
        let mut helped = device.clone();
        (probe.enable)(&mut helped);
        if helped == *device || probe.workaround.is_empty() {
            return Ok(verdict(ProbeStatus::Wrong));
        }
        Ok(Verdict {
            workaround: Some(probe.workaround.to_owned()),
            repaired: is_right(&helped)?,
            ..verdict(ProbeStatus::Wrong)
        })
    };
    PROBES.iter().map(&mut judge).collect()
}

/// Switches on the workaround of each probe that was wrong.
pub fn enable_workarounds(verdicts: &[Verdict], target: &mut Target) {
    let was_wrong = |probe: &&Probe| verdicts.iter().any(|v| v.name == probe.name && v.status == ProbeStatus::Wrong);
    PROBES.iter().filter(was_wrong).for_each(|probe| (probe.enable)(target));
}

/// The names of the workarounds that `target` has on.
pub fn workarounds_in(target: &Target) -> Vec<&'static str> {
    let mut names: Vec<_> =
        PROBES.iter().filter(|probe| (probe.is_enabled)(target)).map(|probe| probe.workaround).collect();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A device whose f32 square root is an ulp high now and then, unless `fixed` says otherwise.
    fn probe_loose_device(device: &Target, fixed: fn(&Target) -> bool) -> Vec<Verdict> {
        let apply = |op, ty, target: &Target, columns: &[Vec<u64>]| {
            let result = |row: usize| {
                let operands: Vec<u64> = columns.iter().map(|column| column[row]).collect();
                let loose = op == OpKind::Sqrt && !fixed(target) && row % 100 == 99;
                evaluate(op, &Attr::None, &operands, ty, ty).map(|bits| bits + u64::from(loose)).ok_or(())
            };
            (0..columns[0].len()).map(result).collect()
        };
        run(device, apply).unwrap()
    }

    fn find<'a>(verdicts: &'a [Verdict], name: &str) -> &'a Verdict {
        verdicts.iter().find(|verdict| verdict.name == name).unwrap()
    }

    #[test]
    fn a_fault_switches_on_its_workaround_and_no_other() {
        let verdicts = probe_loose_device(&Target::FAULTLESS, |target| target.wide_sqrt);
        let sqrt = find(&verdicts, "sqrt.f32");
        assert_eq!(
            (sqrt.status, sqrt.workaround.as_deref(), sqrt.repaired),
            (ProbeStatus::Wrong, Some("wide-sqrt"), true)
        );
        assert_eq!(find(&verdicts, "fma.f64").status, ProbeStatus::Ok);

        let mut target = Target::FAULTLESS;
        enable_workarounds(&verdicts, &mut target);
        assert_eq!(target, Target { wide_sqrt: true, ..Target::FAULTLESS });
        assert_eq!(workarounds_in(&target), ["wide-sqrt"]);
    }

    #[test]
    fn a_repair_is_checked_and_not_assumed() {
        assert!(!find(&probe_loose_device(&Target::FAULTLESS, |_| false), "sqrt.f32").repaired);
    }

    #[test]
    fn without_f64_its_probes_are_unsupported_and_nothing_depends_on_it() {
        let verdicts = probe_loose_device(&Target { float64: false, ..Target::FAULTLESS }, |target| target.wide_sqrt);
        assert_eq!(find(&verdicts, "trunc.f64").status, ProbeStatus::Unsupported);
        let sqrt = find(&verdicts, "sqrt.f32");
        assert_eq!((sqrt.status, &sqrt.workaround, sqrt.repaired), (ProbeStatus::Wrong, &None, false));
    }
}
