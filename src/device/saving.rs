//! Saves each kernel that is launched as a GPU would get it, for [`save_kernels`](crate::DeviceOptions::save_kernels).

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use vulp_compiler::{Atomics, LaunchShape, Target, spirv};
use vulp_ir::{Addressing, Function};
use xxhash_rust::xxh3::xxh3_64;

use crate::backend::{GROUP_SIZE, compile};
use crate::kernel::Body;
use crate::{Device, Error, ErrorKind, Result, targets};

/// A fused expression's name can be longer than a file's may be.
const MAX_NAME_CHARS: usize = 100;

impl Device {
    /// `None` unless the options name a folder.
    pub(super) fn target_to_save_for(&self) -> Option<Target> {
        let options = &self.0.options;
        options.save_kernels.as_ref()?;
        Some(options.overrule(options.likeness.map_or_else(desktop_gpu, |gpu| gpu.target())))
    }

    /// Saves `kernel`, which is `body` with its premises, for a launch of this shape, if the options name a folder.
    pub(crate) fn save_if_asked(&self, body: &Body, mut kernel: Function, shape: LaunchShape) -> Result<()> {
        let (Some(folder), Some(target)) = (&self.0.options.save_kernels, self.target_to_save_for()) else {
            return Ok(());
        };
        // A GPU does not coarsen the kernels that this device does, so its coarse form is saved with the fine one.
        if shape.coarse {
            return Ok(());
        }

        // A GPU binds far larger buffers than a software driver does.
        kernel.addressing = Addressing { has_offsets: kernel.addressing.has_offsets, ..Addressing::default() };
        // Not `Unsupported`, which `tune` would take for a limit of this device.
        let for_gpu = |shape| {
            let compiled = compile(&kernel, shape, &target, &self.0.library, &self.0.cache);
            compiled.map_err(|error| Error::invalid(format!("cannot save a kernel for a GPU: {error}")))
        };
        let fine = for_gpu(shape)?;
        let stem = file_stem(body, &fine.words);
        self.save(folder, &stem, &fine.words)?;

        if fine.coarsening > 1 {
            let coarse = for_gpu(LaunchShape { coarse: true, ..shape })?;
            self.save(folder, &format!("{stem}-x{}", fine.coarsening), &coarse.words)?;
        }
        Ok(())
    }

    fn save(&self, folder: &Path, stem: &str, words: &[u32]) -> Result<()> {
        let path = folder.join(format!("{stem}.spv"));
        let bytes: &[u8] = bytemuck::cast_slice(words);
        if fs::read(&path).is_ok_and(|saved| saved == bytes) {
            return Ok(());
        }
        if self.0.options.validates() {
            spirv::validate(words).map_err(|why| Error::new(ErrorKind::Driver, format!("{stem}.spv: {why}")))?;
        }
        write_whole(folder, &path, bytes)
            .map_err(|error| Error::invalid(format!("cannot save a kernel as {}: {error}", path.display())))
    }
}

/// Another process sees the whole file or none.
fn write_whole(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// The bundles' target `gpu`, with the workgroups that a launch has where it knows the device.
fn desktop_gpu() -> Target {
    let mut target = targets::Target::Gpu.described();
    target.tuning.group_size = GROUP_SIZE;
    // AMD's keep subnormals.
    target.quirks.flushes_f32 = false;
    target.quirks.flushes_f64 = false;
    // AMD's add floats atomically only from RDNA 3 on.
    target.features.set_atomics(Atomics { int64: true, ..Atomics::NONE });
    target.features.preserves_specials_f16 = true;
    target.features.rounds_to_nearest_f16 = true;
    target.features.preserves_subnormals_f16 = true;
    target.features.ties_f64_to_f16 = true;
    target
}

/// The kernel's name, the types in its buffers and a hash of its code, as in `gather-f32.u32-0123456789abcdef`.
fn file_stem(body: &Body, words: &[u32]) -> String {
    let characters = body.name.chars().take(MAX_NAME_CHARS);
    let name = String::from_iter(characters.map(|own| if own.is_alphanumeric() { own } else { '_' }));

    let mut types = Vec::new();
    for (_, buffer) in body.signature.buffers() {
        for ty in buffer.types.iter().map(ToString::to_string) {
            if !types.contains(&ty) {
                types.push(ty);
            }
        }
    }
    format!("{name}-{}-{:016x}", types.join("."), xxh3_64(bytemuck::cast_slice(words)))
}
