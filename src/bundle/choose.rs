//! Finds the fastest variant that is safe on a device.

use std::fmt::Write;

use vulp_compiler::Target;

use super::format::{Kernel, Manifest, Needs, Variant};
use super::module::FEATURES;
use crate::{Device, Error, ErrorKind, ProbeStatus, Result, Verdict};

/// All that decides whether a variant is safe.
pub(super) struct Driver<'a> {
    name: &'a str,
    /// With the workarounds that the probes and the options ask for.
    pub target: Target,
    max_uniform_bytes: u32,
    verdicts: &'a [Verdict],
}

impl<'a> Driver<'a> {
    pub(super) fn of(device: &'a Device) -> Result<Self> {
        let Some(context) = device.backend().context() else {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "a bundle holds only SPIR-V, which the interpreter cannot run",
            ));
        };
        Ok(Self {
            name: &device.info().name,
            target: device.target()?,
            max_uniform_bytes: context.info().max_uniform_bytes,
            verdicts: &device.probes()?.probes,
        })
    }

    pub(super) fn choose<'k>(&self, kernel: &'k Kernel) -> Result<&'k Variant> {
        let is_cpu = self.target.tuning.is_cpu;
        let safe = kernel.variants.iter().filter(|variant| self.objection(kernel, variant).is_none());
        // Variants are stored fastest first. Take the first that is tuned for this kind of device, or else the first.
        if let Some(variant) = safe.min_by_key(|variant| variant.tuned_for_cpu != is_cpu) {
            return Ok(variant);
        }

        let mut message =
            format!("the bundle has no variant of kernel `{}` that is safe on {}", kernel.name, self.name);
        // Of a target's variants, the last asks least of a device.
        let by_target = kernel.variants.chunk_by(|first, second| first.target == second.target);
        for variant in by_target.filter_map(<[_]>::last) {
            _ = write!(message, "\n  {}: {}", variant.target, self.objection(kernel, variant).unwrap_or_default());
        }
        for omission in &kernel.omitted {
            _ = write!(message, "\n  {}: it was left out, since {}", omission.target, omission.reason);
        }
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// Where nothing tells whether a bundle is open to a fault that was unknown when it was made, it runs as it always has.
    pub(super) fn warn_of_later_probes(&self, manifest: &Manifest) {
        let wrong = self.verdicts.iter().filter(|verdict| verdict.status == ProbeStatus::Wrong);
        let is_unknown = |name: &String| !manifest.probes.contains(name) && !vulp_probes::is_judged_when_unlisted(name);
        for Verdict { name, .. } in wrong.filter(|verdict| is_unknown(&verdict.name)) {
            log::warn!(
                "{} fails the probe {name}, which is newer than this bundle from {}",
                self.name,
                manifest.made_by
            );
        }
    }

    /// Why `variant` is not safe here, if it is not.
    fn objection(&self, kernel: &Kernel, variant: &Variant) -> Option<String> {
        if self.target.options.strict && !variant.strict {
            return Some("it is not strict, and the device was opened as strict".to_owned());
        }
        if let Some(lack) = variant.forms.iter().find_map(|form| self.lack(&kernel.modules[form.module].needs)) {
            return Some(lack);
        }

        let trusted = variant.trusts.iter().map(String::as_str);
        let failed = Vec::from_iter(trusted.filter(|name| !vulp_probes::is_free_of(name, &self.target)));
        if !failed.is_empty() {
            return Some(format!("it has no workaround for {}", failed.join(", ")));
        }

        let mut wrong = self.verdicts.iter().filter(|verdict| verdict.status == ProbeStatus::Wrong);
        if let Some(open) =
            wrong.find(|verdict| vulp_probes::is_open_to(&verdict.name, &variant.trusts, &variant.repairs))
        {
            return Some(format!("it was made with no workaround for {}", open.name));
        }

        let past_repair = self.verdicts.iter().find(|verdict| {
            verdict.status == ProbeStatus::Wrong && !verdict.repaired && variant.repairs.contains(&verdict.name)
        })?;
        Some(format!("its workaround for {} does not hold on this driver", past_repair.name))
    }

    /// The first of `needs` that the device lacks.
    fn lack(&self, needs: &Needs) -> Option<String> {
        for name in &needs.features {
            match FEATURES.iter().find(|feature| feature.name == name) {
                Some(feature) if (feature.is_on)(&self.target) => {}
                Some(_) => return Some(format!("it needs {name}, which the device lacks or was told not to use")),
                None => return Some(format!("it needs {name}, which takes a newer vulp")),
            }
        }
        let limits = [
            (needs.group_size, self.target.limits.max_group_size, "invocations in a workgroup"),
            (needs.shared_bytes, self.target.limits.max_shared_bytes, "bytes of workgroup memory"),
            (needs.uniform_bytes, self.max_uniform_bytes, "bytes in a uniform buffer"),
        ];
        let (needed, allowed, what) = limits.into_iter().find(|(needed, allowed, _)| needed > allowed)?;
        Some(format!("it needs {needed} {what}, but the device allows {allowed}"))
    }
}

#[cfg(test)]
mod tests {
    use vulp_probes::{Outcome, PROBES, enable_workarounds, verdicts};

    use super::*;
    use crate::bundle::{self, Bundle};
    use crate::mlir::Module;

    /// The choice on a GPU that fails these probes, which no driver at hand does.
    fn choice(bundle: &Bundle, device: &Target, wrong: &[&str], is_repaired: bool) -> String {
        choice_in(&bundle.0.manifest.kernels[0], device, wrong, is_repaired)
    }

    fn choice_in(kernel: &Kernel, device: &Target, wrong: &[&str], is_repaired: bool) -> String {
        let outcome =
            |name| if wrong.contains(&name) { Outcome::Wrong { row: 0, got: 0, is_repaired } } else { Outcome::Right };
        let verdicts = verdicts(&Vec::from_iter(PROBES.iter().map(|probe| outcome(probe.name))));
        let mut target = *device;
        enable_workarounds(&verdicts, &mut target);
        let driver = Driver { name: "a GPU", target, max_uniform_bytes: 16 << 10, verdicts: &verdicts };
        driver.choose(kernel).map_or_else(|error| error.to_string(), |chosen| chosen.target.clone())
    }

    #[test]
    fn each_kind_of_gpu_gets_the_first_variant_that_repairs_its_faults() {
        let text = "func.func @f(%x: f32, %y: f64) -> (f32, f32, f64) {
            %quotient = arith.divf %x, %x : f32
            %fused = math.fma %x, %x, %x : f32
            %root = math.sqrt %y : f64
            return %quotient, %fused, %root : f32, f32, f64
        }";
        let kernel = Module::parse(text, "f.mlir").unwrap().main_kernel().unwrap();
        let bundle = Bundle::compile(&Device::options(), bundle::Target::ALL, [kernel.into()]).unwrap();
        let full = Target::FAULTLESS;
        let no_float64 = Target::FAULTLESS.with(|own| own.features.float64 = false);
        let narrow = no_float64.with(|own| own.features.int64 = false);
        for (device, wrong, expected) in [
            (&full, &[][..], "faultless"),
            (&full, &["trunc.f64", "rem.i32"], "faultless"),
            (&full, &["subnormal.f32"], "gpu"),
            (&full, &["div.f32", "sqrt.f32"], "gpu"),
            (&full, &["sqrt.f64"], "loose-gpu"),
            (&full, &["fma.f32"], "cautious"),
            (&full, &["loop.long", "loop.exit", "convert.u32", "extend.i32"], "faultless"),
            (&full, &["zero.f64"], "loose-gpu"),
            (&full, &["derived.f32"], "loose-gpu"),
            (&no_float64, &["div.f32"], "no-float64"),
            (&narrow, &[], "mobile"),
            (&narrow, &["fma.f32"], "minimal"),
        ] {
            assert_eq!(choice(&bundle, device, wrong, true), expected, "{wrong:?}");
        }

        let refusal = choice(&bundle, &full, &["div.f32"], false);
        assert!(refusal.contains("\n  faultless: it has no workaround for div.f32\n"), "{refusal}");
        assert!(refusal.ends_with("\n  minimal: its workaround for div.f32 does not hold on this driver"), "{refusal}");
        let refusal = choice(&bundle, &full.with(|own| own.limits.max_group_size = 64), &[], true);
        assert!(refusal.ends_with("it needs 128 invocations in a workgroup, but the device allows 64"), "{refusal}");
    }

    /// `bundle`, as a release with none of the probes of special operands would have described it.
    fn as_of_old(bundle: &Bundle) -> Kernel {
        let mut kernel: Kernel =
            serde_json::from_value(serde_json::to_value(&bundle.0.manifest.kernels[0]).unwrap()).unwrap();
        let is_old = |name: &String| name.matches('.').count() == 1 || name.starts_with("sign.trunc");
        for variant in &mut kernel.variants {
            variant.trusts.retain(is_old);
            variant.repairs.retain(is_old);
        }
        kernel
    }

    #[test]
    fn a_fault_of_special_operands_rules_out_the_variants_that_are_open_to_it_in_old_bundles_too() {
        let text = "func.func @f(%x: f32, %y: f64) -> (f32, f64) {
            %fused = math.fma %x, %x, %x : f32
            %root = math.sqrt %y : f64
            %quotient = arith.divf %y, %root : f64
            return %fused, %quotient : f32, f64
        }";
        let kernel = Module::parse(text, "f.mlir").unwrap().main_kernel().unwrap();
        let bundle = Bundle::compile(&Device::options(), bundle::Target::ALL, [kernel.into()]).unwrap();
        let old = as_of_old(&bundle);
        for (wrong, if_new, if_old) in [
            ("negative.sqrt.f64", "faultless", "loose-gpu"),
            ("subnormal.sqrt.f64", "loose-gpu", "loose-gpu"),
            ("special.fma.f32", "cautious", "cautious"),
            ("special.div.f64", "loose-gpu", "no-float64"),
            ("rough.div.f64", "loose-gpu", "no-float64"),
            ("special.add.f64", "no-float64", "no-float64"),
            ("special.div.f32", "faultless", "faultless"),
        ] {
            assert_eq!(choice(&bundle, &Target::FAULTLESS, &[wrong], true), if_new, "{wrong}");
            assert_eq!(choice_in(&old, &Target::FAULTLESS, &[wrong], true), if_old, "{wrong}");
        }
        let refusal = choice(&bundle, &Target::FAULTLESS, &["special.add.f32"], true);
        assert!(refusal.ends_with("minimal: it was made with no workaround for special.add.f32"), "{refusal}");

        // An earlier release passes over a variant that trusts a probe which it lacks.
        let cautious = bundle.0.manifest.kernels[0].variants.iter().rfind(|variant| variant.target == "cautious");
        assert_eq!(cautious.unwrap().trusts, [""; 0]);
    }

    #[test]
    fn no_driver_gets_a_variant_that_lacks_a_repair_which_it_needs() {
        let text = "func.func @f(%n: i32) -> (f32, i64) {
            %one = arith.constant 1 : i32
            %product = scf.for %k = %one to %n step %one iter_args(%so_far = %one) -> i32 : i32 {
                %next = arith.muli %so_far, %k : i32
                scf.yield %next : i32
            }
            %float = arith.uitofp %product : i32 to f32
            %wide = arith.extsi %product : i32 to i64
            return %float, %wide : f32, i64
        }";
        let kernel = Module::parse(text, "f.mlir").unwrap().main_kernel().unwrap();
        let bundle = Bundle::compile(&Device::options(), bundle::Target::ALL, [kernel.into()]).unwrap();
        assert_eq!(choice(&bundle, &Target::FAULTLESS, &[], true), "faultless");
        for probe in ["loop.long", "loop.exit", "convert.u32", "extend.i32", "zero.f32", "derived.f32"] {
            assert_eq!(choice(&bundle, &Target::FAULTLESS, &[probe], true), "loose-gpu", "{probe}");
        }
        let software = Target::FAULTLESS.with(|own| own.quirks.bypass_branch_runs = true);
        assert_eq!(choice(&bundle, &software, &[], true), "loose-gpu");
    }
}
