//! libclc, LLVM's OpenCL library, as a math library for vulp.
//!
//! Its bitcode is read once, through a libLLVM that is opened at run time, and kept as an archive of vulp's own IR.
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

extern crate vulp_lang as vulp;

mod archive;
mod choice;
mod guards;
mod import;
mod llvm;
mod locate;
mod subnormals;
mod unfused;

use std::fs::{self, File};
use std::hash::Hash;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Type};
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
    identity: u128,
    is_bitcode: bool,
    /// The libLLVMs that can be asked to read it, if it is bitcode.
    libraries: Vec<String>,
    /// Where its archive is kept, if it is bitcode.
    cached: Option<PathBuf>,
    archive: Option<Archive>,
}

/// The name under which libclc has `op`, mangled as OpenCL does.
fn symbol(op: OpKind, ty: Type) -> Option<String> {
    let name = op.c_name().filter(|_| provides(op))?;
    let (arity, _) = op.elementwise()?;
    Some(format!("_Z{}{name}{}", name.len(), if ty == Type::F64 { "d" } else { "f" }.repeat(arity)))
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
    /// Only hashes the file. `build` identifies this build of vulp, so that an archive is not shared with another.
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
        } else if Archive::is_one(&start) {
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
    ///
    /// `before_llvm` runs before libLLVM is loaded, if it must be.
    pub fn check(&mut self, before_llvm: impl Fn()) -> Result<()> {
        if let Some(Ok(Err(reason))) = self.archive.as_mut().map(|archive| archive.entry(REFUSAL)) {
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

    /// The body of `op`, with its faults repaired and fitted to `target`.
    ///
    /// `before_llvm` is as for [`check`](Self::check).
    pub fn routine(&mut self, op: OpKind, ty: Type, target: &Target, before_llvm: impl FnOnce()) -> Result<Function> {
        let symbol = symbol(op, ty).ok_or_else(|| format!("libclc has no `{}`", op.name()))?;
        let entry = self.text(&symbol, before_llvm)?;
        let failed = |reason: String| self.cannot_take(&symbol, &reason);
        let module = text::parse(&entry, &symbol).map_err(|error| failed(error.to_string()))?;
        let function = module.functions.into_iter().next().ok_or_else(|| failed("its entry is empty".to_owned()))?;
        let function =
            if ty == Type::F64 && target.quirks.soft_fma_f64 { unfused::relax(function, target) } else { Ok(function) };
        function
            .and_then(|function| guards::repair(function, op, ty, target))
            .map_err(|error| failed(error.to_string()))
    }

    /// A function as MLIR text.
    fn text(&mut self, symbol: &str, before_llvm: impl FnOnce()) -> Result<String> {
        let entry = match self.archive.as_mut().map(|archive| archive.entry(symbol)) {
            Some(Ok(entry)) => entry,
            _ => self.import(before_llvm)?.entry(symbol)?,
        };
        entry.map_err(|reason| self.cannot_take(symbol, &reason))
    }

    fn cannot_take(&self, symbol: &str, reason: &str) -> String {
        format!("cannot take `{symbol}` from {}: {reason}", self.path.display())
    }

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
        let functions = llvm::read(&self.libraries, &bitcode, &symbols).map_err(|refusal| {
            if refusal.is_final {
                self.cache(&Archive::write([(REFUSAL.to_owned(), Err(refusal.reason.clone()))].into_iter()));
            }
            unreadable(&self.path, refusal.reason)
        })?;
        let translate = |function: Result<llvm::Function>| Ok(text::print(&import::translate(&function?)?.into()));
        let bytes = Archive::write(symbols.into_iter().zip(functions.into_iter().map(translate)));
        self.cache(&bytes);
        Ok(self.archive.insert(Archive::from_bytes(bytes)?))
    }

    fn cache(&self, archive: &[u8]) {
        if let Some(Err(error)) = self.cached.as_ref().map(|cached| store(cached, archive)) {
            log::warn!("cannot cache the imported libclc: {error}");
        }
    }
}

fn unreadable(path: &Path, reason: impl std::fmt::Display) -> String {
    format!("cannot read {}: {reason}", path.display())
}

/// Returns the file's first bytes. It goes through a small buffer, since fresh memory for megabytes costs more than
/// hashing them.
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
fn store(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}
