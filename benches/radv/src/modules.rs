//! Gets SPIR-V: from a folder of saved kernels, from a launch, and from GLSL.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use vulp::Device;

use crate::Result;
use crate::pairs::Pair;

/// The SPIR-V of one side of a pair.
pub struct Module {
    pub words: Vec<u32>,
    /// How many elements an invocation takes, where the kernel as it is written takes one.
    pub coarsening: u32,
}

/// The words of a SPIR-V file, once `spirv-val` has passed it. A driver may crash on any other.
pub fn read(path: &Path) -> Result<Vec<u32>> {
    let output = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.2", "--scalar-block-layout"])
        .arg(path)
        .output()
        .map_err(|error| format!("cannot run spirv-val ({error}): install it (Debian: spirv-tools)"))?;
    if !output.status.success() {
        return Err(format!("it is not SPIR-V: {}", String::from_utf8_lossy(&output.stderr).trim_end()).into());
    }
    Ok(bytemuck::pod_collect_to_vec(&fs::read(path)?))
}

/// The SPIR-V files of a folder, by name. It is an error if there are none.
pub fn saved_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("cannot list {}: {error}", folder.display()))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "spv") {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Err(
            format!("{} has no `.spv` file. `VULP_SAVE_KERNELS` has a program save them", folder.display()).into()
        );
    }
    paths.sort();
    Ok(paths)
}

/// What a GPU would run for a large launch of vulp's side. The interpreter launches it, so no other driver is loaded.
pub fn of_vulp(pair: &Pair) -> Result<Module> {
    let folder = tempfile::tempdir()?;
    let interpreter = Device::options().device("interp").save_kernels(folder.path()).open()?;
    (pair.in_vulp)(&interpreter)?;

    let paths = saved_in(folder.path())?;
    let path = paths.iter().max_by_key(|path| coarsening(path)).expect("there is at least one");
    Ok(Module { words: read(path)?, coarsening: coarsening(path) })
}

/// The name of a saved kernel's coarse form ends with its factor, as in `-x4.spv`.
fn coarsening(path: &Path) -> u32 {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.rsplit_once("-x").and_then(|(_, factor)| factor.parse().ok()).unwrap_or(1)
}

/// Compiles the GLSL side.
pub fn of_glsl(pair: &Pair) -> Result<Module> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("in.comp"), pair.glsl)?;
    let output = Command::new("glslangValidator")
        .args(["--target-env", "vulkan1.2", "in.comp", "-o", "out.spv"])
        .current_dir(&folder)
        .output()
        .map_err(|error| format!("cannot run glslangValidator ({error}): install it (Debian: glslang-tools)"))?;
    if !output.status.success() {
        return Err(format!("the GLSL of `{}`: {}", pair.name, String::from_utf8_lossy(&output.stdout)).into());
    }
    Ok(Module { words: read(&folder.path().join("out.spv"))?, coarsening: 1 })
}
