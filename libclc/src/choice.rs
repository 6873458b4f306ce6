//! Chooses among the libclcs that were found.
//!
//! A libclc is used whole or not at all, so that a function's bits never depend on which others a program calls.

use std::path::{Path, PathBuf};

use crate::{Libclc, Result};

/// The files that may be libclc.
pub struct Candidates {
    /// Best first.
    pub paths: Vec<PathBuf>,
    /// Whether the user asked for libclc, so that no other library may take its place.
    pub is_required: bool,
}

/// What came of trying the [`Candidates`] in turn.
#[derive(Default)]
pub struct Choice {
    /// The first that can be used. If none can and one is required, the first of all, which fails where it lacks something.
    pub libclc: Option<Libclc>,
    /// Those that cannot be used, each with the reason.
    pub unusable: Vec<(PathBuf, String)>,
}

impl Candidates {
    /// The arguments are as for [`Libclc::open`] and [`Libclc::check`]. It fails only if libclc is required.
    pub fn choose(&self, cache: Option<&Path>, build: u64, before_llvm: impl Fn()) -> Result<Choice> {
        let mut unusable = Vec::new();
        for path in &self.paths {
            let opened = Libclc::open(path, cache, build);
            match opened.and_then(|mut libclc| libclc.check(&before_llvm).map(|()| libclc)) {
                Ok(libclc) => return Ok(Choice { libclc: Some(libclc), unusable }),
                Err(reason) => {
                    log::info!("a libclc is unusable: {reason}");
                    unusable.push((path.clone(), reason));
                }
            }
        }
        let required = self.paths.first().filter(|_| self.is_required);
        let libclc = required.map(|path| Libclc::open(path, cache, build)).transpose()?;
        Ok(Choice { libclc, unusable })
    }
}
