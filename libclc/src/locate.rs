//! Finds libclc.

use std::path::{Path, PathBuf};

use crate::Result;

/// What to tell a user who has none.
pub const INSTALL_HINT: &str = "Install it (on Debian: `apt install libclc-22 libllvm22`), or set VULP_LIBCLC to its \
                                `nvptx64--.bc` or `clspv--.bc`";

/// The files that will do, best first. The math in the NVIDIA build has nothing of NVIDIA's in it.
const NAMES: [&str; 5] = ["libclc.vulp", "nvptx64--.bc", "clspv--.bc", "spirv-unknown-vulkan/libclc.bc", "libclc.bc"];

const SYSTEM_FOLDERS: [&str; 4] = ["/usr/share/clc", "/usr/lib/clc", "/usr/lib64/clc", "/usr/local/share/clc"];

fn find_in(folder: &Path) -> Option<PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// The libclc at `chosen`, a file or its folder. With none chosen: the one beside the executable, or the system's.
pub fn locate(chosen: Option<&Path>) -> Result<Option<PathBuf>> {
    let Some(chosen) = chosen else {
        let beside = std::env::current_exe().ok().and_then(|executable| find_in(executable.parent()?));
        return Ok(beside.or_else(|| SYSTEM_FOLDERS.iter().find_map(|folder| find_in(folder.as_ref()))));
    };
    let file = if chosen.is_file() { Some(chosen.to_owned()) } else { find_in(chosen) };
    let found = file.filter(|file| has_known_magic(file)).ok_or_else(|| {
        let (chosen, names) = (chosen.display(), NAMES.join(", "));
        format!("there is no libclc at {chosen}: VULP_LIBCLC must name its bitcode, or a folder with one of {names}")
    });
    found.map(Some)
}

fn has_known_magic(file: &Path) -> bool {
    let mut start = [0; 16];
    let read = std::fs::File::open(file).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start));
    // The second is bitcode in its wrapper.
    read.is_ok()
        && (start.starts_with(b"BC\xC0\xDE")
            || start.starts_with(b"\xDE\xC0\x17\x0B")
            || crate::Archive::is_one(&start))
}
