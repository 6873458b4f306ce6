//! Which probes find each of the faults that tests can [inject](vulp_compiler::InjectedFaults).

use vulp_compiler::Target;

use crate::{PROBES, Probe};

/// The guards for a device that flushes.
const FLUSHING: &[&str] = &["subnormal.f32", "subnormal.f64"];

/// A fault, and how the names start of the probes that find it, and of others whose workarounds would hide it.
const FINDERS: &[(&str, &[&str], &[&str])] = &[
    ("unsigned-remainder", &["rem."], &[]),
    ("unfused-fma", &["fma."], &[]),
    ("reordered-fma", &["chain.fma."], &[]),
    ("truncating-floor", &["floor."], &[]),
    ("dropped-conversion", &["narrow."], FLUSHING),
    ("diverged-lanes", &["rejoin."], &[]),
    ("inexact", &["sqrt.", "div."], &[]),
    ("highest-error", &["sqrt.", "div.", "rough."], &[]),
    ("lowest-error", &["sqrt.", "div.", "rough."], &[]),
    ("single-precision", &["sqrt.f64", "div.f64", "rough."], &[]),
    ("unsigned-rounding", &["sign.trunc.", "sign.ceil."], &[]),
    ("unsigned-product", &["sign.mul."], &[]),
    ("negative-root", &["negative.sqrt."], FLUSHING),
    ("special-sum", &["special.add."], &[]),
    ("special-quotient", &["special.div."], FLUSHING),
    ("special-root", &["special.sqrt."], FLUSHING),
    ("special-fma", &["special.fma."], &["fma."]),
    ("special-rounding", &["special.round."], &[]),
    ("special-abs", &["special.abs."], FLUSHING),
    ("special-comparison", &["special.compare."], &[]),
    ("special-conversion", &["special.convert."], &[]),
    ("special-subgroup", &["special.subgroup."], &[]),
    ("subnormal-quotient", &["subnormal.div."], &[]),
    ("subnormal-root", &["subnormal.sqrt."], FLUSHING),
    ("subnormal-rounding", &["subnormal.round."], FLUSHING),
    ("subnormal-conversion", &["subnormal.convert."], FLUSHING),
    ("flushed-f16", &["subnormal.f16"], &[]),
    ("flushed", FLUSHING, &[]),
];

fn starting_with(starts: &'static [&str]) -> impl Iterator<Item = &'static Probe> {
    PROBES.iter().filter(move |probe| starts.iter().any(|start| probe.name.starts_with(start)))
}

/// The probes that are wrong on a device with the injected fault `name`.
pub fn finders_of(name: &str) -> impl Iterator<Item = &'static Probe> {
    starting_with(FINDERS.iter().find(|(fault, ..)| *fault == name).map_or(&[], |(_, finders, _)| finders))
}

/// `target`, without the workarounds for the faults that are injected into it, even those that are always on.
pub fn without_repairs_of_injected(mut target: Target) -> Target {
    for (fault, finders, hiders) in FINDERS {
        if target.options.injected_faults.contains(fault) {
            for probe in starting_with(finders).chain(starting_with(hiders)) {
                target = probe.bare(&target);
            }
        }
    }
    target
}
