//! libclc, LLVM's OpenCL library, as a math library for vulp.
//!
//! Its bitcode is read once, through a libLLVM that is opened at run time, and kept as an archive of vulp's own IR.
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

extern crate vulp_lang as vulp;

mod archive;
mod guards;
mod import;
mod llvm;
mod locate;
mod subnormals;
mod unfused;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use vulp_compiler::ir::{Function, OpKind, Type};
use vulp_compiler::{Target, text};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::archive::Archive;
pub use crate::locate::{INSTALL_HINT, locate};

/// Errors are messages for the user.
type Result<T> = std::result::Result<T, String>;

/// One libclc file: bitcode, or an archive made from it.
pub struct Libclc {
    path: PathBuf,
    identity: u128,
    /// Where its archive is kept, if it is bitcode.
    cached: Option<PathBuf>,
    archive: Option<Archive>,
}

/// The name under which libclc has `op`, mangled as OpenCL does.
fn symbol(op: OpKind, ty: Type) -> Option<String> {
    let (name, (arity, _)) = (op.c_name().filter(|_| provides(op))?, op.elementwise()?);
    Some(format!("_Z{}{name}{}", name.len(), if ty == Type::F64 { "d" } else { "f" }.repeat(arity)))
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
        let bytes = read(path)?;
        let identity = xxh3_128_with_seed(&bytes, build);
        let archive = Archive::is_one(&bytes).then(|| Archive::open(path)).transpose()?;
        let cached =
            cache.filter(|_| archive.is_none()).map(|cache| cache.join(format!("libclc-{identity:032x}.vulp")));
        let archive = archive.or_else(|| Archive::open(cached.as_deref()?).ok());
        Ok(Self { path: path.to_owned(), identity, cached, archive })
    }

    /// A hash of the file.
    pub fn identity(&self) -> u128 {
        self.identity
    }

    /// The body of `op`, with its faults repaired and fitted to `target`.
    ///
    /// `before_llvm` runs before libLLVM is loaded, if it must be.
    pub fn routine(&mut self, op: OpKind, ty: Type, target: &Target, before_llvm: impl FnOnce()) -> Result<Function> {
        let symbol = symbol(op, ty).ok_or_else(|| format!("libclc has no `{}`", op.name()))?;
        let entry = match self.archive.as_mut().map(|archive| archive.entry(&symbol)) {
            Some(Ok(entry)) => entry,
            _ => {
                before_llvm();
                self.import()?.entry(&symbol)?
            }
        };
        let failed = |reason: String| format!("cannot take `{symbol}` from {}: {reason}", self.path.display());
        let module = text::parse(&entry.map_err(failed)?, &symbol).map_err(|error| failed(error.to_string()))?;
        let function = module.functions.into_iter().next().ok_or_else(|| failed("its entry is empty".to_owned()))?;
        let function =
            if ty == Type::F64 && target.soft_fma_f64 { unfused::relax(function, target) } else { Ok(function) };
        function
            .and_then(|function| guards::repair(function, op, ty, target))
            .map_err(|error| failed(error.to_string()))
    }

    fn import(&mut self) -> Result<&mut Archive> {
        let bitcode = read(&self.path)?;
        if Archive::is_one(&bitcode) {
            return Err(format!("the libclc archive {} is damaged; copy it again", self.path.display()));
        }
        let symbols: Vec<String> =
            OpKind::ALL.iter().flat_map(|&op| [symbol(op, Type::F32), symbol(op, Type::F64)]).flatten().collect();
        let functions =
            llvm::read(&bitcode, &symbols).map_err(|why| format!("cannot read {}: {why}", self.path.display()))?;
        let translate = |function: Result<llvm::Function>| Ok(text::print(&import::translate(&function?)?.into()));
        let bytes = Archive::write(symbols.into_iter().zip(functions.into_iter().map(translate)));
        if let Some(Err(error)) = self.cached.as_ref().map(|cached| store(cached, &bytes)) {
            log::warn!("cannot cache the imported libclc: {error}");
        }
        Ok(self.archive.insert(Archive::from_bytes(bytes)?))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// Another process sees the whole file or none.
fn store(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}
