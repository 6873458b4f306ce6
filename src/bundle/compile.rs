//! Compiles a kernel for each target.

use vulp_compiler::{LaunchShape, Target, compile, linked, lower, premises, spirv, watches_subnormals};
use vulp_ir::{Addressing, Function, Premise};
use vulp_probes::{PROBES, Reliance};

use super::format::{self, Blob, Coarse, Form, Kernel, Manifest, Omission, Variant};
use super::module;
use crate::kernel::{Artifact, Body, Interface, Outputs};
use crate::library::Library;
use crate::{Error, ErrorKind, Result};

/// A workgroup's limits are recorded and checked at launch, so compiling has only these.
const MAX_GROUP_SIZE: u32 = 1 << 15;
const MAX_SHARED_BYTES: u32 = 1 << 20;

/// The bytes of a bundle.
pub(super) fn bundle(bodies: &[Body], targets: &[(String, Target)], library: &Library) -> Result<Vec<u8>> {
    if bodies.is_empty() {
        return Err(Error::invalid("a bundle needs at least one kernel"));
    }
    let mut data = Data::default();
    let kernels = bodies.iter().map(|body| kernel(body, targets, library, &mut data)).collect::<Result<_>>()?;
    let manifest = Manifest {
        format: format::FORMAT,
        made_by: concat!("vulp ", env!("CARGO_PKG_VERSION")).to_owned(),
        math: library.math().to_string(),
        probes: PROBES.iter().map(|probe| probe.name.to_owned()).collect(),
        kernels,
    };
    Ok(format::write(&manifest, &data.bytes))
}

/// Holds each distinct blob once.
#[derive(Default)]
pub(super) struct Data {
    bytes: Vec<u8>,
    blobs: Vec<Blob>,
}

impl Data {
    pub(super) fn add(&mut self, bytes: &[u8]) -> Blob {
        if let Some(&blob) = self.blobs.iter().find(|blob| blob.of(&self.bytes) == Some(bytes)) {
            return blob;
        }
        let blob = Blob { start: self.bytes.len(), bytes: bytes.len() };
        self.bytes.extend(bytes);
        self.blobs.push(blob);
        blob
    }
}

/// Compiles a kernel for each target that has what it needs.
fn kernel(body: &Body, targets: &[(String, Target)], library: &Library, data: &mut Data) -> Result<Kernel> {
    let mut kernel = Kernel {
        name: body.name.clone(),
        signature: body.signature.clone(),
        outputs: Outputs::of(&body.function),
        variants: Vec::new(),
        omitted: Vec::new(),
        modules: Vec::new(),
    };
    let mut first_error = None;
    for (name, target) in targets.iter().flat_map(|(name, target)| flavours(body, target).map(move |own| (name, own))) {
        match variant(body, name, &target, library, &mut kernel.modules, data) {
            Ok(variant) => kernel.variants.push(variant),
            Err(error) => {
                if kernel.omitted.last().is_none_or(|last| last.target != *name) {
                    kernel.omitted.push(Omission { target: name.clone(), reason: error.message.clone() });
                }
                let error = body.error(error);
                if error.kind() != ErrorKind::Unsupported {
                    return Err(error);
                }
                first_error.get_or_insert(error);
            }
        }
    }
    match first_error {
        Some(error) if kernel.variants.is_empty() => Err(error),
        _ => Ok(kernel),
    }
}

/// `target` without what is added or checked at launch, as the device has it: float controls and limits.
pub(super) fn portable(target: &Target) -> Target {
    target.with(|own| {
        own.features.preserves_specials_f32 = false;
        own.features.preserves_specials_f64 = false;
        own.features.rounds_to_nearest_f32 = false;
        own.features.rounds_to_nearest_f64 = false;
        own.features.preserves_subnormals_f32 = false;
        own.features.preserves_subnormals_f64 = false;
        own.limits.max_push_constant_bytes = Target::FAULTLESS.limits.max_push_constant_bytes;
        own.limits.max_group_size = MAX_GROUP_SIZE;
        own.limits.max_shared_bytes = MAX_SHARED_BYTES;
    })
}

/// `target`, after the same without flushing if the kernel would pay for that in its arithmetic.
fn flavours(body: &Body, target: &Target) -> impl Iterator<Item = Target> + use<> {
    let keeping = target.with(|own| {
        own.quirks.flushes_f32 = false;
        own.quirks.flushes_f64 = false;
    });
    watches_subnormals(&body.function, target).then_some(keeping).into_iter().chain([*target])
}

/// Compiles a kernel for one target, and adds its code to `modules` and `data`.
fn variant(
    body: &Body,
    name: &str,
    target: &Target,
    library: &Library,
    modules: &mut Vec<format::Module>,
    data: &mut Data,
) -> vulp_ir::Result<Variant> {
    let function = &body.function;
    let grid = body.signature.launch.any_grid();
    let target = &portable(target);
    let mut store = |artifact, lowered: &Function| -> vulp_ir::Result<usize> {
        let module = module::stored(artifact, lowered, data)?;
        if let Some(index) = modules.iter().position(|other| *other == module) {
            return Ok(index);
        }
        modules.push(module);
        Ok(modules.len() - 1)
    };

    // A workaround takes its op out of the code that is emitted, so the code before lowering counts too.
    let mut stages = vec![linked(function, target, library)?];
    let mut forms = Vec::new();
    for (premises, takes_offsets) in launches(premises(function, target, library)?) {
        let mut function = function.clone();
        function.addressing = Addressing { has_offsets: takes_offsets, ..Addressing::default() };
        function.premises = premises[..].into();
        let shape = LaunchShape { grid, ..LaunchShape::default() };
        let lowered = lower(&function, shape, target, library)?;
        let (words, entry) = spirv::emit_main(&lowered, target)?;
        let interface = Interface::new(&function, entry);
        // No other kernel has a coarse form, so it is not compiled again to find that out.
        let has_plain_launch = !takes_offsets && function.group_size.is_none() && lowered.tiling.is_none();
        let may_coarsen = has_plain_launch && interface.faults.is_empty();
        let module = store(Artifact { words, interface }, &lowered)?;

        let mut coarse = None;
        if may_coarsen {
            let compiled = compile(&function, LaunchShape { coarse: true, ..shape }, target, library)?;
            let factor = compiled.coarsening;
            if factor > 1 {
                coarse = Some(Coarse { module: store(Artifact::new(&function, compiled), &lowered)?, factor });
            }
        }
        forms.push(Form { module, covered: Vec::new(), premises, takes_offsets, coarse });
        stages.push(lowered);
    }

    let Reliance { trusts, repairs } = Reliance::of(&stages, target);
    let tuned_for_cpu = target.tuning.is_cpu;
    let strict = target.options.strict;
    Ok(Variant { target: name.to_owned(), tuned_for_cpu, strict, trusts, repairs, forms })
}

/// The launches that get a form each, as their premises and whether their bindings may have offsets.
///
/// The first meets all of a kernel's premises. The next meets the usual ones, and the last may be any.
fn launches(all: Vec<Premise>) -> Vec<(Vec<Premise>, bool)> {
    let usual = Vec::from_iter(all.iter().filter(|premise| premise.is_usual()).cloned());
    let mut launches = vec![(all, false), (usual, false), (Vec::new(), true)];
    launches.dedup();
    launches
}
