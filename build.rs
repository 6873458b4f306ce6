//! Gives this build of vulp an identity, for the keys of what it caches.
//!
//! A version number is not enough: it stays the same from one commit to the next.

use xxhash_rust::xxh3::Xxh3;

/// The code that decides what a kernel compiles to, and what the probes find. A published crate has only `src`, and pins the others' versions.
const SOURCES: [&str; 11] = [
    "src",
    "ir/src",
    "mlir/src",
    "mlir/rules",
    "compiler/src",
    "runtime/src",
    "lang/src",
    "lang/macros/src",
    "mathlib/src",
    "libclc/src",
    "probes/src",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hash = Xxh3::new();
    hash.update(env!("CARGO_PKG_VERSION").as_bytes());
    for folder in SOURCES.into_iter().filter(|folder| std::path::Path::new(folder).is_dir()) {
        println!("cargo::rerun-if-changed={folder}");
        for file in glob::glob(&format!("{folder}/**/*"))? {
            let file = file?;
            if file.is_file() {
                hash.update(&std::fs::read(file)?);
            }
        }
    }
    println!("cargo::rustc-env=VULP_BUILD={:016x}", hash.digest());
    Ok(())
}
