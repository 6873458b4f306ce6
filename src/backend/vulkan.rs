//! Compiles kernels for a Vulkan device.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use vulp_compiler::spirv::{self, CompiledKernel};
use vulp_compiler::{LaunchShape, Target};
use vulp_ir::Function;
use vulp_runtime::{Buffer, Context};
use xxhash_rust::xxh3::xxh3_64;

use super::blocks::Cutter;
use super::dispatch::{self, Program};
use super::pacer::{Code, Pacer};
use super::{info, pipeline_cache};
use crate::cache::Cache;
use crate::kernel::{Artifact, Interface};
use crate::library::Library;
use crate::{Error, ErrorKind, Result};

/// Compiles `kernel` to SPIR-V, or finds that in `cache`.
pub(crate) fn compile(
    kernel: &Function,
    shape: LaunchShape,
    target: &Target,
    library: &Library,
    cache: &Cache,
) -> Result<CompiledKernel> {
    let slot = cache.slot("kernels", (kernel, shape, target, library.identity_for(kernel)?));
    slot.get_or_make(|| {
        vulp_compiler::compile(kernel, shape, target, library).map_err(|error| Error::compiling(&kernel.name, error))
    })
}

/// An open Vulkan device.
pub(crate) struct Vulkan {
    pub context: Context,
    validate: bool,
    /// A folder for a copy of each module that the driver gets.
    pub copies: OnceLock<PathBuf>,
    /// Kernels with the same tables share a buffer.
    tables: Mutex<FxHashMap<Vec<u8>, Arc<Buffer>>>,
}

impl Vulkan {
    pub(super) fn open(choice: Option<&str>, validate: bool, switches: vulp_runtime::Options) -> Result<Context> {
        let adapters = vulp_runtime::adapters(validate).map_err(Error::runtime)?;
        let adapter = info::pick(&adapters, choice)?;
        adapter.open(switches).map_err(Error::runtime)
    }

    pub(super) fn new(context: Context, validate: bool) -> Self {
        Self { context, validate, copies: OnceLock::new(), tables: Mutex::default() }
    }

    /// Compiles `kernel`, or finds it in `cache`, and loads it.
    pub(super) fn prepare(
        &self,
        kernel: &Function,
        shape: LaunchShape,
        target: &Target,
        library: &Library,
        cache: &Cache,
    ) -> Result<Program> {
        dispatch::check_windows(kernel, self.context.info())?;
        let compiled = compile(kernel, shape, target, library, cache)?;
        self.load(&kernel.name, Artifact::new(kernel, compiled), cache)
    }

    /// Has the driver make a pipeline of `artifact`.
    pub(super) fn load(&self, name: &str, artifact: Artifact, cache: &Cache) -> Result<Program> {
        let Artifact { words, interface } = artifact;
        let Interface { layout, faults, formatters, coarsening, loops, outputs } = interface;
        self.save_copy(name, &words);
        if self.validate {
            spirv::validate(&words).map_err(|why| Error::new(ErrorKind::Driver, format!("kernel `{name}`: {why}")))?;
        }

        let addressing = layout.addressing;

        // The bindings are the buffers, the further windows of those that are oversized, and the tables.
        let mut writes = layout.writes.clone();
        for (index, &is_written) in layout.writes.iter().enumerate() {
            if addressing.is_oversized(index) {
                writes.extend((1..addressing.windows).map(|_| is_written));
            }
        }
        let uniform = layout.tables_are_uniform.then_some(writes.len() as u32);
        let mut tables = None;
        if !layout.tables.is_empty() {
            tables = Some(self.tables(layout.tables)?);
            writes.push(false);
        }

        let device = self.context.info();
        let code = Code {
            words: spirv::unshared_words(&words),
            group_size: layout.group_size,
            has_loops: loops.is_some(),
            can_fail: !faults.is_empty(),
        };
        let bindings = vulp_runtime::Layout {
            name: name.to_owned(),
            uniform,
            writes,
            parameter_bytes: layout.field_bytes,
            parameters_in_buffer: layout.fields_in_buffer,
            explain: dispatch::explainer(name, faults, formatters),
        };
        Ok(Program {
            context: self.context.clone(),
            pipeline: pipeline_cache::pipeline(&self.context, &words, bindings, cache)?,
            tables,
            fields: layout.fields,
            field_words: layout.field_bytes as usize / 4,
            writes: layout.writes,
            outputs,
            addressing,
            is_tiled: layout.group_shape.is_some(),
            cutter: Cutter::new(layout.group_shape.unwrap_or([layout.group_size, 1, 1]), device.max_groups),
            pacer: Pacer::new(code, device),
            loop_inputs: loops.unwrap_or_default(),
            coarsening: coarsening.into(),
        })
    }

    /// Saves a module if that was asked for. This comes before the driver sees it, since the driver may crash.
    fn save_copy(&self, name: &str, words: &[u32]) {
        let Some(folder) = self.copies.get() else { return };
        let bytes = bytemuck::cast_slice(words);
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let path = folder.join(format!("{name}-{:016x}.spv", xxh3_64(bytes)));
        if let Err(error) = fs::write(&path, bytes) {
            log::warn!("cannot write {}: {error}", path.display());
        }
    }

    /// A buffer that holds `bytes`.
    fn tables(&self, bytes: Vec<u8>) -> Result<Arc<Buffer>> {
        let mut tables = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(buffer) = tables.get(&bytes) {
            return Ok(buffer.clone());
        }
        tables.retain(|_, buffer| Arc::strong_count(buffer) > 1);
        let buffer = self.context.allocate(bytes.len() as u64).map_err(Error::runtime)?;
        self.context.write(&buffer, 0, &bytes).map_err(Error::runtime)?;
        Ok(tables.entry(bytes).or_insert(Arc::new(buffer)).clone())
    }
}
