//! Finds the files that may be libclc. Whether one can be used is for [`Candidates`](crate::Candidates) to find out.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::archive::Archive;

/// What to tell a user who has none.
pub const INSTALL_HINT: &str = "Install it (on Debian: `apt install libclc-22 libllvm22`), or set VULP_LIBCLC to its \
                                `nvptx64--.bc` or `clspv--.bc`";

/// The files that will do, best first. The math in the NVIDIA build has nothing of NVIDIA's in it.
const NAMES: [&str; 5] = ["libclc.vulp", "nvptx64--.bc", "clspv--.bc", "spirv-unknown-vulkan/libclc.bc", "libclc.bc"];

const SYSTEM_FOLDERS: [&str; 4] = ["/usr/share/clc", "/usr/lib/clc", "/usr/lib64/clc", "/usr/local/share/clc"];

fn find_in(folder: &Path) -> Vec<PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).filter(|path| path.is_file()).collect()
}

/// The libclcs at `chosen`, a file or its folder, best first. With none chosen: those beside the executable, and then
/// the system's.
pub fn locate(chosen: Option<&Path>) -> Result<Vec<PathBuf>> {
    let Some(chosen) = chosen else {
        let executable = std::env::current_exe().ok();
        let beside = executable.as_deref().and_then(Path::parent);
        let folders = beside.into_iter().chain(SYSTEM_FOLDERS.map(Path::new));
        return Ok(folders.flat_map(find_in).collect());
    };

    let mut files = if chosen.is_file() { vec![chosen.to_owned()] } else { find_in(chosen) };
    files.retain(|file| has_known_magic(file));
    if files.is_empty() {
        return Err(format!(
            "there is no libclc at {}: VULP_LIBCLC must name its bitcode, or a folder with one of {}",
            chosen.display(),
            NAMES.join(", ")
        ));
    }
    Ok(files)
}

fn has_known_magic(file: &Path) -> bool {
    let mut start = [0; 16];
    let read = File::open(file).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && (is_bitcode(&start) || Archive::has_magic(&start))
}

/// Whether a file with these first bytes is LLVM bitcode.
pub(crate) fn is_bitcode(start: &[u8]) -> bool {
    // The second is bitcode in its wrapper.
    start.starts_with(b"BC\xC0\xDE") || start.starts_with(b"\xDE\xC0\x17\x0B")
}
