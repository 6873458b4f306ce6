//! libclc, LLVM's OpenCL library, as a math library for vulp.
//!
//! [`locate()`] finds the files, and [`Candidates::choose`] takes the first that has every function. Its bitcode is
//! read once: `llvm` copies the functions out through a libLLVM that is opened at run time, `import` translates them
//! to vulp's IR, and `archive` keeps that in the cache. [`Libclc::routine`] then loads one function, and fits it to a
//! device. None of that is archived, so an archive does not go stale when it changes.
//!
//! | Module | Job |
//! | --- | --- |
//! | `domains` | Says which arguments are ordinary |
//! | `stand_ins` | Has the few functions that replace libclc's |
//! | `specialize` | Drops the code that no ordinary argument needs |
//! | `unfused`, `estimates` | Loosen the FMAs, quotients and roots that need not be exact |
//! | `guards` | Sees to all other arguments, behind one test |
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

extern crate vulp_lang as vulp;

mod archive;
mod choice;
mod domains;
mod estimates;
mod guards;
mod import;
mod llvm;
mod locate;
mod specialize;
mod stand_ins;
#[cfg(test)]
mod tests;
mod unfused;

use std::fmt::Display;
use std::fs::{self, File};
use std::hash::Hash;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Type};
use vulp_mathlib::unfuse;
use vulp_mlir::text;
use xxhash_rust::xxh3::Xxh3;

use crate::archive::Archive;
pub use crate::choice::{Candidates, Choice};
pub use crate::locate::{INSTALL_HINT, locate};

/// Errors are messages for the user.
type Result<T> = std::result::Result<T, String>;

/// The only entry in the cached archive of bitcode that every libLLVM refused. It says why.
const REFUSAL: &str = "refusal";

/// One libclc file: bitcode, or an archive made from it.
pub struct Libclc {
    path: PathBuf,
    /// A hash of the file and of this build of vulp.
    identity: u128,
    is_bitcode: bool,
    /// The libLLVMs that can be asked to read it, if it is bitcode.
    libraries: Vec<String>,
    /// Where its archive is kept, if it is bitcode.
    cached: Option<PathBuf>,
    /// `None` for bitcode that is yet to be imported.
    archive: Option<Archive>,
}

/// The name under which libclc has `op`, mangled as OpenCL does.
fn symbol(op: OpKind, ty: Type) -> Option<String> {
    let name = op.c_name().filter(|_| provides(op))?;
    let (arity, _) = op.elementwise()?;
    let parameter = if ty == Type::F64 { "d" } else { "f" };
    Some(format!("_Z{}{name}{}", name.len(), parameter.repeat(arity)))
}

/// Every function that vulp takes from libclc.
fn symbols() -> Vec<String> {
    OpKind::ALL.iter().flat_map(|&op| [symbol(op, Type::F32), symbol(op, Type::F64)]).flatten().collect()
}

/// Whether vulp takes `op` from libclc.
///
/// libclc's `tgamma` is over 100 ulp off. Its `rsqrt` is `1 / sqrt(x)`, which its build for Vulkan leaves out.
pub fn provides(op: OpKind) -> bool {
    use OpKind::*;
    matches!(op, Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh)
        || matches!(op, Exp | Exp2 | ExpM1 | Log | Log2 | Log10 | Log1p | Pow | Hypot | Cbrt | Erf | Erfc | Lgamma)
}

impl Libclc {
    /// Hashes the file and opens its archive, if there is one yet. It imports nothing.
    ///
    /// Archives are kept in the folder `cache`. `build` identifies this build of vulp, which shares none with another.
    pub fn open(path: &Path, cache: Option<&Path>, build: u64) -> Result<Self> {
        let mut hasher = Xxh3::with_seed(build);
        let start = hash_file(path, &mut hasher).map_err(|error| unreadable(path, error))?;
        let identity = hasher.digest128();
        let is_bitcode = locate::is_bitcode(&start);

        let mut libclc =
            Self { path: path.to_owned(), identity, is_bitcode, libraries: Vec::new(), cached: None, archive: None };
        if is_bitcode {
            // They are part of the key, so that the cache never gives what importing afresh would not.
            libclc.libraries = llvm::installed();
            libclc.libraries.hash(&mut hasher);
            libclc.cached = cache.map(|cache| cache.join(format!("libclc-{:032x}.vulp", hasher.digest128())));
            libclc.archive = libclc.cached.as_deref().and_then(|cached| Archive::open(cached).ok());
        } else if Archive::has_magic(&start) {
            libclc.archive = Some(Archive::open(path)?);
        } else {
            return Err(unreadable(path, "it is neither LLVM bitcode nor an archive of vulp's"));
        }
        Ok(libclc)
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A hash of the file.
    pub fn identity(&self) -> u128 {
        self.identity
    }

    /// Succeeds if every function that vulp takes from libclc can be had. That imports them, unless the answer is cached.
    fn check(&mut self, before_llvm: impl Fn()) -> Result<()> {
        if let Some(Err(reason)) = self.archived(REFUSAL) {
            return Err(unreadable(&self.path, reason));
        }
        for symbol in symbols() {
            // Damage to a cached text is mended when it is met, so only an archive with no bitcode is read through.
            let is_cached = self.is_bitcode && self.archive.as_ref().is_some_and(|archive| archive.lists(&symbol));
            if !is_cached {
                self.text(&symbol, &before_llvm)?;
            }
        }
        Ok(())
    }

    /// The body of `op`, with its faults repaired and fitted to `target`. It also has `rsqrt`.
    ///
    /// `before_llvm` runs before libLLVM is loaded, if it must be.
    pub fn routine(&mut self, op: OpKind, ty: Type, target: &Target, before_llvm: impl FnOnce()) -> Result<Function> {
        let fitted = if let Some(own) = stand_ins::for_all_arguments(op, ty, target) {
            own
        } else if let Some(own) = stand_ins::for_ordinary_arguments(op, ty, target) {
            own.and_then(|own| fit(own, op, ty, target))
        } else {
            let imported = self.imported(op, ty, before_llvm)?;
            stand_ins::with_short_path(imported, op, ty, target).and_then(|body| fit(body, op, ty, target))
        };
        fitted.map_err(|error| self.cannot_take(op.name(), error))
    }

    /// libclc's own `op`, as it was imported. `before_llvm` is as for [`routine`](Self::routine).
    pub fn imported(&mut self, op: OpKind, ty: Type, before_llvm: impl FnOnce()) -> Result<Function> {
        let symbol = symbol(op, ty).ok_or_else(|| format!("libclc has no `{}`", op.name()))?;
        let entry = self.text(&symbol, before_llvm)?;
        let module = text::parse(&entry, &symbol).map_err(|error| self.cannot_take(&symbol, error))?;
        module.functions.into_iter().next().ok_or_else(|| self.cannot_take(&symbol, "its entry is empty"))
    }

    /// A function's text, or why it could not be imported. `None` if there is no archive, or that entry is damaged.
    fn archived(&mut self, symbol: &str) -> Option<Result<String>> {
        self.archive.as_mut()?.entry(symbol).ok()
    }

    /// A function as MLIR text, from the archive or else by importing the bitcode.
    fn text(&mut self, symbol: &str, before_llvm: impl FnOnce()) -> Result<String> {
        let entry = match self.archived(symbol) {
            Some(entry) => entry,
            None => self.import(before_llvm)?.entry(symbol)?,
        };
        entry.map_err(|reason| self.cannot_take(symbol, reason))
    }

    fn cannot_take(&self, symbol: &str, reason: impl Display) -> String {
        format!("cannot take `{symbol}` from {}: {reason}", self.path.display())
    }

    /// Imports every function from the bitcode, and caches the archive.
    fn import(&mut self, before_llvm: impl FnOnce()) -> Result<&mut Archive> {
        if !self.is_bitcode {
            return Err(format!("the libclc archive {} is damaged; copy it again", self.path.display()));
        }
        if self.libraries.is_empty() {
            return Err(unreadable(&self.path, llvm::not_found()));
        }

        let bitcode = fs::read(&self.path).map_err(|error| unreadable(&self.path, error))?;
        let symbols = symbols();
        before_llvm();
        let functions = match llvm::read(&self.libraries, &bitcode, &symbols) {
            Ok(functions) => functions,
            Err(refusal) => {
                if refusal.is_final {
                    self.cache(&Archive::encode([(REFUSAL.to_owned(), Err(refusal.reason.clone()))]));
                }
                return Err(unreadable(&self.path, refusal.reason));
            }
        };

        let texts = functions.into_iter().map(|function| {
            let translated = import::translate(&function?)?;
            Ok(text::print(&translated.into()))
        });
        let bytes = Archive::encode(symbols.into_iter().zip(texts));
        self.cache(&bytes);
        Ok(self.archive.insert(Archive::from_bytes(bytes)?))
    }

    fn cache(&self, archive: &[u8]) {
        let Some(cached) = &self.cached else { return };
        if let Err(error) = write_atomically(cached, archive) {
            log::warn!("cannot cache the imported libclc: {error}");
        }
    }
}

/// The whole of `op` for `target`, from a `body` that is right at least for ordinary arguments.
fn fit(body: Function, op: OpKind, ty: Type, target: &Target) -> vulp_ir::Result<Function> {
    let without_soft_fma = |body| {
        if ty == Type::F64 && target.quirks.soft_fma_f64 { unfused::relax(body, target) } else { unfuse(body, target) }
    };

    // Only flushing or a loose quotient makes these wrong. Their guards are long, and a CPU may run both arms of a branch.
    if matches!(op, OpKind::Hypot | OpKind::Atan2) && target.tuning.is_cpu && !target.flushes(ty) {
        return without_soft_fma(body);
    }
    let domains = domains::of(op, ty, target);
    let body = without_soft_fma(specialize::specialize(&body, &domains)?)?;
    let whole = guards::complete(&body, op, ty, &domains, target)?;
    estimates::use_estimates(&whole, op, target)
}

fn unreadable(path: &Path, reason: impl Display) -> String {
    format!("cannot read {}: {reason}", path.display())
}

/// Adds a file to `hasher`, and returns its first bytes. It goes through a small buffer, since fresh memory for
/// megabytes costs more than hashing them.
fn hash_file(path: &Path, hasher: &mut Xxh3) -> io::Result<Vec<u8>> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let start = file.fill_buf()?.iter().take(16).copied().collect();
    while let chunk @ [_, ..] = file.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        file.consume(length);
    }
    Ok(start)
}

/// Another process sees the whole file or none.
fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
