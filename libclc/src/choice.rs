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
    /// Tries each in turn, which imports it unless the answer is cached. It fails only if libclc is required.
    ///
    /// The arguments are as for [`Libclc::open`] and [`Libclc::routine`].
    pub fn choose(&self, cache: Option<&Path>, build: u64, before_llvm: impl Fn()) -> Result<Choice> {
        let open_and_check = |path| -> Result<Libclc> {
            let mut libclc = Libclc::open(path, cache, build)?;
            libclc.check(&before_llvm)?;
            Ok(libclc)
        };
        let mut unusable = Vec::new();
        for path in &self.paths {
            match open_and_check(path) {
                Ok(libclc) => return Ok(Choice { libclc: Some(libclc), unusable }),
                Err(reason) => {
                    log::info!("a libclc is unusable: {reason}");
                    unusable.push((path.clone(), reason));
                }
            }
        }

        let libclc = match self.paths.first() {
            Some(path) if self.is_required => Some(Libclc::open(path, cache, build)?),
            _ => None,
        };
        Ok(Choice { libclc, unusable })
    }
}
