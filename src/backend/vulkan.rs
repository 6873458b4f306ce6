//! Compiles kernels for a Vulkan device, and turns launches into dispatches.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vulp_compiler::ir::Function;
use vulp_compiler::spirv::{self, CompiledKernel, Field, Source};
use vulp_compiler::{LaunchShape, Target};
use vulp_runtime::{Buffer, Context, Pipeline};

use crate::cache::Cache;
use crate::library::Library;
use crate::{DeviceInfo, DeviceKind, DeviceOptions, Error, ErrorKind, Result, info};

const GROUP_SIZE: u32 = 256;

/// A longer launch takes several dispatches, so that a position within one always fits 31 bits.
const MAX_DISPATCH: u64 = 1 << 30;

pub(crate) struct Vulkan {
    pub context: Context,
    validate: bool,
    /// Kernels with the same tables share a buffer.
    tables: Mutex<FxHashMap<Vec<u8>, Arc<Buffer>>>,
}

pub(crate) struct Program {
    context: Context,
    pipeline: Pipeline,
    tables: Option<Arc<Buffer>>,
    fields: Vec<Field>,
    group_size: u64,
    /// The most invocations in one dispatch.
    dispatch_size: u64,
}

impl Vulkan {
    pub(super) fn open(options: &DeviceOptions) -> Result<(Self, DeviceInfo)> {
        let validate = options.validate == Some(true);
        let adapters = vulp_runtime::adapters(validate).map_err(Error::runtime)?;
        let adapter = &adapters[info::choose(&info::describe(&adapters), options.device.as_deref())?];
        let switches = vulp_runtime::Options { force_staging: options.staging == Some(true), ..Default::default() };
        let context = adapter.open(switches).map_err(Error::runtime)?;
        let info = DeviceInfo::of(context.info());
        if info.kind == DeviceKind::Software && options.device.is_none() {
            log::warn!("no GPU with a Vulkan driver was found, so kernels run on the CPU, on {}", info.name);
        }
        Ok((Self { context, validate, tables: Mutex::default() }, info))
    }

    pub(super) fn target(&self) -> Target {
        let info = self.context.info();
        Target {
            float64: info.float64,
            int64: info.int64,
            emulates: true,
            // Most GPUs run f64 at 1/32 or 1/64 of their f32 rate.
            slow_float64: info.kind != vulp_runtime::DeviceKind::Software,
            int64_atomics: info.int64_atomics,
            max_group_size: info.max_group_size,
            max_shared_bytes: info.max_shared_bytes,
            preserves_specials_f32: info.preserves_specials_f32,
            preserves_specials_f64: info.preserves_specials_f64,
            rounds_to_nearest_f32: info.rounds_to_nearest_f32,
            rounds_to_nearest_f64: info.rounds_to_nearest_f64,
            group_size: GROUP_SIZE.min(info.max_group_size),
            max_push_constant_bytes: info.max_push_constant_bytes,
            // lavapipe gathers from a uniform buffer faster than from a storage buffer. A GPU serialises such loads.
            uniform_table_bytes: if info.kind == vulp_runtime::DeviceKind::Software {
                info.max_uniform_bytes
            } else {
                0
            },
            ..Target::FAULTLESS
        }
    }

    pub(super) fn prepare(
        &self,
        kernel: &Function,
        shape: LaunchShape,
        target: &Target,
        library: &Library,
        cache: &Cache,
    ) -> Result<Program> {
        let compile = || {
            vulp_compiler::compile(kernel, shape, target, library)
                .map_err(|error| Error::compiling(&kernel.name, error))
        };
        let slot = cache.slot("kernels", (kernel, shape, target, library.identity_for(kernel)?));
        let CompiledKernel { words, layout, faults } = slot.get_or_make(compile)?;
        if self.validate {
            spirv::validate(&words)
                .map_err(|why| Error::new(ErrorKind::Driver, format!("kernel `{}`: {why}", kernel.name)))?;
        }

        let tables = (!layout.tables.is_empty()).then(|| self.tables(layout.tables)).transpose()?;
        let bindings = vulp_runtime::Layout {
            name: kernel.name.clone(),
            uniform: layout.tables_are_uniform.then_some(layout.writes.len() as u32),
            writes: layout.writes.into_iter().chain(tables.iter().map(|_| false)).collect(),
            parameter_bytes: layout.field_bytes,
            parameters_in_buffer: layout.fields_in_buffer,
            faults,
        };
        let group_size = u64::from(layout.group_size);
        Ok(Program {
            context: self.context.clone(),
            pipeline: self.context.pipeline(&words, bindings).map_err(Error::runtime)?,
            tables,
            fields: layout.fields,
            group_size,
            dispatch_size: u64::from(self.context.info().max_groups).min(MAX_DISPATCH / group_size) * group_size,
        })
    }

    fn tables(&self, bytes: Vec<u8>) -> Result<Arc<Buffer>> {
        let mut tables = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(buffer) = tables.get(&bytes) {
            return Ok(buffer.clone());
        }
        let buffer = self.context.allocate(bytes.len() as u64).map_err(Error::runtime)?;
        self.context.write(&buffer, 0, &bytes).map_err(Error::runtime)?;
        Ok(tables.entry(bytes).or_insert(Arc::new(buffer)).clone())
    }
}

impl Program {
    pub(super) fn launch<'a>(
        &self,
        invocations: u64,
        buffers: impl Iterator<Item = (&'a Buffer, u64)>,
        scalars: &[u64],
    ) -> Result<()> {
        let (mut bound, mut lengths) = (SmallVec::<[&Buffer; 12]>::new(), SmallVec::<[u64; 12]>::new());
        for (buffer, length) in buffers {
            bound.push(buffer);
            lengths.push(length);
        }
        bound.extend(self.tables.as_deref());

        let mut first = 0;
        while first < invocations {
            let count = (invocations - first).min(self.dispatch_size);
            let mut parameters = SmallVec::<[u8; 256]>::new();
            for field in &self.fields {
                let bits = match field.source {
                    Source::FirstId => first,
                    Source::Count => count,
                    Source::Zero => 0,
                    Source::Length(buffer) => lengths[buffer as usize],
                    Source::Scalar(scalar) => scalars[scalar as usize],
                };
                parameters.resize(field.offset as usize, 0);
                parameters.extend_from_slice(&bits.to_le_bytes()[..field.bytes as usize]);
            }
            let groups = count.div_ceil(self.group_size) as u32;
            self.context.dispatch(&self.pipeline, &bound, &parameters, groups).map_err(Error::runtime)?;
            first += count;
        }
        Ok(())
    }
}
