//! Finds the machine's libLLVMs without loading one, which takes tens of milliseconds.

use std::sync::LazyLock;

/// The version that libclc's packages come with first, then newer ones, then older ones.
const VERSIONS: [u32; 12] = [22, 23, 24, 25, 26, 21, 20, 19, 18, 17, 16, 15];

/// The names of the libLLVMs to try, best first. `VULP_LLVM` replaces the usual ones.
pub(crate) fn installed() -> Vec<String> {
    // Looked for once, since a driver that is loaded later may bring another, and the answer is part of a cache key.
    static USUAL: LazyLock<Vec<String>> = LazyLock::new(|| existing(usual_names()));
    match chosen() {
        Some(name) => existing(vec![name]),
        None => USUAL.clone(),
    }
}

/// The one that `VULP_LLVM` names.
pub(super) fn chosen() -> Option<String> {
    std::env::var("VULP_LLVM").ok().filter(|name| !name.is_empty())
}

fn existing(mut names: Vec<String>) -> Vec<String> {
    names.retain(|name| may_exist(name));
    names
}

fn usual_names() -> Vec<String> {
    let versioned = VERSIONS.iter().flat_map(|v| [format!("libLLVM.so.{v}.1"), format!("libLLVM-{v}.so.1")]);
    versioned.chain(["libLLVM.so", "libLLVM.dylib", "LLVM-C.dll"].map(String::from)).collect()
}

/// With `RTLD_NOLOAD`, glibc searches as usual, and leaves an error message only if it finds no file.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn may_exist(name: &str) -> bool {
    // SAFETY: with this flag nothing is loaded, so no initialiser runs.
    let outcome = unsafe { libloading::os::unix::Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    matches!(outcome, Ok(_) | Err(libloading::Error::DlOpenUnknown))
}

/// Other loaders tell only by loading.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn may_exist(_name: &str) -> bool {
    true
}
