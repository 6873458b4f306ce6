//! Turns an artifact into a stored module, and back.

use vulp_compiler::spirv::{self, Capability, Fault, Layout, Source};
use vulp_compiler::{GridShape, Target};
use vulp_ir::{Addressing, Caption, Error, Formatters, Function, Op, OpKind, Span, Type};

use super::compile::Data;
use super::format::{Failure, Field, Holds, Module, Needs, Notation, Origin, Reported, Tiling};
use crate::kernel::{Artifact, Interface, LoopInputs, Outputs};

/// Something that a device may lack.
pub(super) struct Feature {
    /// As it is stored.
    pub name: &'static str,
    capabilities: &'static [Capability],
    pub is_on: fn(&Target) -> bool,
}

// A capability does not say in which memory it is used, and Intel's GPUs have these atomics only in buffers.
const BUFFER_INT64_ATOMICS: &str = "buffer_int64_atomics";
const BUFFER_F32_ADD: &str = "buffer_float32_atomic_add";

pub(super) const FEATURES: &[Feature] = &[
    Feature { name: "float64", capabilities: &[Capability::Float64], is_on: |target| target.features.float64 },
    Feature { name: "int64", capabilities: &[Capability::Int64], is_on: |target| target.features.int64 },
    Feature {
        name: "storage_8bit",
        capabilities: &[Capability::StorageBuffer8BitAccess],
        is_on: |target| target.features.storage_8bit,
    },
    Feature {
        name: "storage_16bit",
        capabilities: &[Capability::StorageBuffer16BitAccess],
        is_on: |target| target.features.storage_16bit,
    },
    Feature { name: "int8", capabilities: &[Capability::Int8], is_on: |target| target.features.int8 },
    Feature { name: "int16", capabilities: &[Capability::Int16], is_on: |target| target.features.int16 },
    Feature { name: "float16", capabilities: &[Capability::Float16], is_on: |target| target.features.float16 },
    Feature {
        name: "int64_atomics",
        capabilities: &[Capability::Int64Atomics],
        is_on: |target| target.features.buffer_atomics.int64 && target.features.shared_atomics.int64,
    },
    Feature { name: BUFFER_INT64_ATOMICS, capabilities: &[], is_on: |target| target.features.buffer_atomics.int64 },
    Feature {
        name: "float32_atomic_add",
        capabilities: &[Capability::AtomicFloat32AddEXT],
        is_on: |target| target.features.buffer_atomics.add_f32 && target.features.shared_atomics.add_f32,
    },
    Feature { name: BUFFER_F32_ADD, capabilities: &[], is_on: |target| target.features.buffer_atomics.add_f32 },
    Feature {
        name: "subgroups",
        capabilities: &[
            Capability::GroupNonUniform,
            Capability::GroupNonUniformArithmetic,
            Capability::GroupNonUniformBallot,
            Capability::GroupNonUniformShuffle,
        ],
        // No variant has the workarounds for a faulty subgroup.
        is_on: |target| target.features.subgroups && !target.quirks.single_lanes && !target.quirks.soft_subgroup_sums,
    },
];

/// The features of the module that was made from `lowered`. One that has no stored name is an error, so none is forgotten.
fn features(words: &[u32], lowered: &Function) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for capability in spirv::capabilities(words) {
        let name = match capability {
            Capability::Shader => continue,
            Capability::Int64Atomics if !has_shared_atomic(lowered, Type::I64) => BUFFER_INT64_ATOMICS,
            Capability::AtomicFloat32AddEXT if !has_shared_atomic(lowered, Type::F32) => BUFFER_F32_ADD,
            _ => match FEATURES.iter().find(|feature| feature.capabilities.contains(&capability)) {
                Some(feature) => feature.name,
                None => {
                    return Err(Error::unsupported(&Span::default(), format!("a bundle cannot need {capability:?}")));
                }
            },
        };
        names.push(name.to_owned());
    }
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

/// Whether `kernel` has an atomic on a `ty` in a workgroup's memory.
fn has_shared_atomic(kernel: &Function, ty: Type) -> bool {
    let is_atomic = |op: &&Op| matches!(op.kind, OpKind::AtomicRmw | OpKind::CompareExchange);
    kernel.all_ops().filter(is_atomic).any(|op| kernel.ty(op.results[0]) == ty && kernel.ty(op.operands[1]).is_shared())
}

/// The stored form of `artifact`, which was made from the `lowered` kernel. Its code and tables go to `data`.
pub(super) fn stored(artifact: Artifact, lowered: &Function, data: &mut Data) -> Result<Module, Error> {
    let Artifact { words, interface: Interface { layout, faults, loops, .. } } = artifact;
    let field = |field: spirv::Field| {
        let holds = match field.source {
            Source::FirstId => Holds::FirstInvocation,
            Source::Count => Holds::Invocations,
            Source::FirstCoordinate(axis) => Holds::FirstCoordinate { axis },
            Source::FirstGroup(axis) => Holds::FirstGroup { axis },
            Source::DispatchSide(axis) => Holds::DispatchSide { axis },
            Source::Side(axis) => Holds::Side { axis },
            Source::Zero => Holds::Zero,
            Source::Length(buffer) => Holds::Length { buffer },
            Source::BindingOffset(buffer) => Holds::BindingOffset { buffer },
            Source::Scalar(number) => Holds::Scalar { number },
            Source::Address { .. } => unreachable!("each buffer of a bundle is one binding"),
        };
        Field { offset: field.offset, bytes: field.bytes, holds }
    };
    let value = |(Caption { name, notation }, origin)| Reported {
        name,
        notation: match notation {
            vulp_ir::Notation::Unsigned => Notation::Unsigned,
            vulp_ir::Notation::Signed(bits) => Notation::Signed(bits),
            vulp_ir::Notation::F32 => Notation::F32,
            vulp_ir::Notation::F64 => Notation::F64,
            vulp_ir::Notation::Bool => Notation::Bool,
            vulp_ir::Notation::Hexadecimal => Notation::Hexadecimal,
        },
        from: match origin {
            spirv::Origin::Constant(bits) => Origin::Constant(bits),
            spirv::Origin::Length(buffer) => Origin::Length(buffer),
            spirv::Origin::Word(index) => Origin::Word(index),
            spirv::Origin::Pair(index) => Origin::Pair(index),
        },
    };
    let failure = |Fault { prefix, cause, values, .. }| Failure {
        location: prefix,
        cause,
        values: values.into_iter().map(value).collect(),
    };
    let uniform_bytes = if layout.tables_are_uniform { layout.tables.len() as u32 } else { 0 };
    let shared_bytes = spirv::shared_bytes(lowered) as u32;
    let tiling = lowered.tiling.map(|tiling| Tiling {
        shape: tiling.shape,
        takes_any_shape: lowered.group_shape.is_none() && !tiling.is_folded,
    });
    Ok(Module {
        tiling,
        needs: Needs {
            features: features(&words, lowered)?,
            group_size: layout.group_size,
            shared_bytes,
            uniform_bytes,
        },
        code: data.add(&Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()))),
        tables: data.add(&layout.tables),
        fields: layout.fields.into_iter().map(field).collect(),
        fields_in_buffer: layout.fields_in_buffer,
        writes: layout.writes,
        loops: loops.is_some(),
        loop_inputs: loops,
        failures: faults.into_iter().map(failure).collect(),
    })
}

/// The artifact that `module` stands for in a launch over `grid`, or `None` if its code is not SPIR-V.
///
/// Its coarsening and its outputs are stored apart, and are left to the caller.
pub(super) fn loaded(module: &Module, data: &[u8], device: &Target, grid: GridShape) -> Option<Artifact> {
    let field = |field: &Field| {
        let source = match field.holds {
            Holds::FirstInvocation => Source::FirstId,
            Holds::Invocations => Source::Count,
            Holds::FirstCoordinate { axis } => Source::FirstCoordinate(axis),
            Holds::FirstGroup { axis } => Source::FirstGroup(axis),
            Holds::DispatchSide { axis } => Source::DispatchSide(axis),
            Holds::Side { axis } => Source::Side(axis),
            Holds::Zero => Source::Zero,
            Holds::Length { buffer } => Source::Length(buffer),
            Holds::BindingOffset { buffer } => Source::BindingOffset(buffer),
            Holds::Scalar { number } => Source::Scalar(number),
        };
        spirv::Field { source, offset: field.offset, bytes: field.bytes }
    };
    let value = |value: &Reported| {
        let notation = match value.notation {
            Notation::Unsigned => vulp_ir::Notation::Unsigned,
            Notation::Signed(bits) => vulp_ir::Notation::Signed(bits),
            Notation::F32 => vulp_ir::Notation::F32,
            Notation::F64 => vulp_ir::Notation::F64,
            Notation::Bool => vulp_ir::Notation::Bool,
            Notation::Hexadecimal => vulp_ir::Notation::Hexadecimal,
        };
        let origin = match value.from {
            Origin::Constant(bits) => spirv::Origin::Constant(bits),
            Origin::Length(buffer) => spirv::Origin::Length(buffer),
            Origin::Word(index) => spirv::Origin::Word(index),
            Origin::Pair(index) => spirv::Origin::Pair(index),
        };
        (Caption { name: value.name.clone(), notation }, origin)
    };
    let fault = |Failure { location, cause, values }: &Failure| Fault {
        prefix: location.clone(),
        cause: cause.clone(),
        values: values.iter().map(value).collect(),
        formatter: None,
    };
    let chosen_shape =
        module.tiling.filter(|tiling| tiling.takes_any_shape).map(|_| grid.tile(module.needs.group_size));
    let layout = Layout {
        group_size: chosen_shape.map_or(module.needs.group_size, |shape| shape.iter().product()),
        group_shape: chosen_shape.or(module.tiling.map(|tiling| tiling.shape)),
        writes: module.writes.clone(),
        // Each buffer is one binding. Where one may start before its buffer, a field says by how much.
        addressing: Addressing::default(),
        tables: module.tables.of(data)?.to_vec(),
        tables_are_uniform: module.needs.uniform_bytes > 0,
        fields: module.fields.iter().map(field).collect(),
        field_bytes: module.fields.last().map_or(0, |last| last.offset + last.bytes),
        fields_in_buffer: module.fields_in_buffer,
    };
    let (words, _) = module.code.of(data)?.as_chunks();
    let words = Vec::from_iter(words.iter().copied().map(u32::from_le_bytes));
    // The probes ran with what the device offers. Asking for that changes no instruction, so it needs no variants.
    let mut words = spirv::with_float_controls(&words, device)?;
    if let Some(shape) = chosen_shape {
        words = spirv::with_local_size(&words, shape)?;
    }
    let faults = module.failures.iter().map(fault).collect();
    let scalars = module.fields.iter().filter_map(|field| match field.holds {
        Holds::Scalar { number } => Some((number as usize, 8 * field.bytes)),
        _ => None,
    });
    let loops = module.loops.then(|| module.loop_inputs.clone().unwrap_or_else(|| LoopInputs::all(scalars)));
    let interface = Interface {
        layout,
        faults,
        formatters: Formatters::default(),
        coarsening: 1,
        loops,
        outputs: Outputs::default(),
    };
    Some(Artifact { words, interface })
}
