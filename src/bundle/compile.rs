//! Compiles a kernel for each target.

use vulp_compiler::spirv::{self, CompiledKernel};
use vulp_compiler::{LaunchShape, Target, linked, lower};
use vulp_ir::{Attr, Function, OpKind, Reach, Value, passes};
use vulp_probes::{PROBES, Probe};

use super::format::{self, Blob, Form, Kernel, Manifest, Omission, Variant};
use super::module;
use crate::definition::Resolved;
use crate::library::Library;
use crate::pdl::Rules;
use crate::{Definition, Error, ErrorKind, Result};

/// A workgroup's limits are recorded and checked at launch, so compiling has only these.
const MAX_GROUP_SIZE: u32 = 1 << 15;
const MAX_SHARED_BYTES: u32 = 1 << 20;

/// The bytes of a bundle.
pub(super) fn bundle(
    definitions: impl Iterator<Item = Definition>,
    targets: &[(String, Target)],
    library: &Library,
    rules: Option<&Rules>,
) -> Result<Vec<u8>> {
    let (mut kernels, mut data) = (Vec::<Kernel>::new(), Data::default());
    for definition in definitions {
        let name = &definition.name;
        if kernels.iter().any(|kernel| kernel.name == *name) {
            return Err(Error::invalid(format!("two kernels are named `{name}`. Rename one with `Definition::named`")));
        }
        kernels.push(kernel(&definition.resolve(rules)?, targets, library, &mut data)?);
    }
    if kernels.is_empty() {
        return Err(Error::invalid("a bundle needs at least one kernel"));
    }
    let manifest = Manifest {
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

fn kernel(resolved: &Resolved, targets: &[(String, Target)], library: &Library, data: &mut Data) -> Result<Kernel> {
    let (name, signature) = (resolved.name.clone(), resolved.signature.clone());
    let mut kernel = Kernel { name, signature, variants: Vec::new(), omitted: Vec::new(), modules: Vec::new() };
    let mut first_error = None;
    for (name, target) in targets {
        match variant(&resolved.function, name, target, library, &mut kernel.modules, data) {
            Ok(variant) => kernel.variants.push(variant),
            Err(error) => {
                kernel.omitted.push(Omission { target: name.clone(), reason: error.message.clone() });
                let error = resolved.error(error);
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

fn variant(
    function: &Function,
    name: &str,
    target: &Target,
    library: &Library,
    modules: &mut Vec<format::Module>,
    data: &mut Data,
) -> vulp_ir::Result<Variant> {
    // Float controls are added at launch, as the device has them.
    let target = &target.with(|own| {
        own.features.preserves_specials_f32 = false;
        own.features.preserves_specials_f64 = false;
        own.features.rounds_to_nearest_f32 = false;
        own.features.rounds_to_nearest_f64 = false;
        own.features.preserves_subnormals_f32 = false;
        own.features.preserves_subnormals_f64 = false;
        own.limits.max_push_constant_bytes = Target::FAULTLESS.limits.max_push_constant_bytes;
        own.limits.max_group_size = MAX_GROUP_SIZE;
        own.limits.max_shared_bytes = MAX_SHARED_BYTES;
    });
    // A workaround takes its op out of the code that is emitted.
    let (mut stages, mut forms) = (vec![linked(function, target, library)?], Vec::new());
    for (covered, takes_leads) in [(indexed_by_id(&passes::canonical(function)?), false), (Vec::new(), true)] {
        let mut function = function.clone();
        function.reach = Reach { shifted: takes_leads, ..Reach::default() };
        let shape = LaunchShape { wide: false, covered: covered.iter().map(|buffer| 1 << buffer).sum(), coarse: false };
        let lowered = lower(&function, shape, target, library)?;
        let (words, mut entries) = spirv::emit(&[("main", &lowered)], target)?;
        let (layout, faults) = entries.remove(0);
        let loops = function.contains(OpKind::For) || function.contains(OpKind::While);
        let compiled = CompiledKernel { words, layout, faults, coarsening: 1 };
        let module = module::stored(compiled, shared_bytes(&lowered, target), loops, data)?;
        let place = modules.iter().position(|other| *other == module).unwrap_or(modules.len());
        modules.extend((place == modules.len()).then_some(module));
        forms.push(Form { module: place, covered, takes_leads });
        stages.push(lowered);
    }

    let (mut trusts, mut repairs) = (Vec::new(), Vec::new());
    for probe in PROBES.iter().filter(|probe| probe.runs_on(target)) {
        let is_repaired = probe.bare(target) != *target;
        if stages.iter().any(|stage| depends_on(stage, probe)) {
            if is_repaired { &mut repairs } else { &mut trusts }.push(probe.name.to_owned());
        }
    }
    let (tuned_for_cpu, strict) = (!target.tuning.slow_float64, target.options.strict);
    Ok(Variant { target: name.to_owned(), tuned_for_cpu, strict, trusts, repairs, forms })
}

/// Whether the fault that `probe` looks for could touch `function`.
fn depends_on(function: &Function, probe: &Probe) -> bool {
    use OpKind::*;
    let is_tested = |kind| match probe.op {
        // Any op may flush a subnormal.
        MulF => true,
        Fma => matches!(kind, Fma | MulAdd),
        // One workaround covers these, whichever is found wrong.
        Trunc | Ceil | RoundEven => matches!(kind, Trunc | Ceil | RoundEven),
        op => kind == op,
    };
    let has_type = |values: &[Value]| function.types(values).contains(&probe.ty);
    function.walk(&function.body).any(|op| is_tested(op.kind) && (has_type(&op.operands) || has_type(&op.results)))
}

/// The buffers whose length a canonical kernel compares with the invocation's id. A wrong guess would cost only time.
fn indexed_by_id(kernel: &Function) -> Vec<usize> {
    let source = |mut value: Value| loop {
        match kernel.definition(value) {
            Some(op) if op.operands.len() == 1 && op.kind != OpKind::Dim => value = op.operands[0],
            op => break op,
        }
    };
    let is_indexed = |buffer: Value| {
        let tests = kernel.walk(&kernel.body).filter(|op| matches!(op.attr, Attr::Int(_)));
        tests.map(|test| [0, 1].map(|side| source(test.operands[side]))).any(|sides| {
            sides.iter().flatten().any(|op| op.kind == OpKind::GlobalId)
                && sides.iter().flatten().any(|op| op.kind == OpKind::Dim && op.operands[0] == buffer)
        })
    };
    let buffers = kernel.body.arguments.iter().filter(|&&parameter| kernel.ty(parameter).is_memref());
    (0..u64::BITS as usize).zip(buffers).filter(|&(_, &buffer)| is_indexed(buffer)).map(|(place, _)| place).collect()
}

/// The least limit on a workgroup's memory that `kernel` is within.
fn shared_bytes(kernel: &Function, target: &Target) -> u32 {
    let (mut low, mut high) = (0, target.limits.max_shared_bytes);
    while low < high {
        let middle = low.midpoint(high);
        let fits = spirv::check_limits(kernel, &target.with(|own| own.limits.max_shared_bytes = middle)).is_ok();
        (low, high) = if fits { (low, middle) } else { (middle + 1, high) };
    }
    low
}
