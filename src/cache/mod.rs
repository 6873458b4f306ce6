//! A cache on disk that processes share. Whatever is wrong with it costs only time.

use std::fs;
use std::hash::Hash;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::Result;

/// A hash of the sources that this vulp was built from.
pub(crate) fn build_id() -> u64 {
    u64::from_str_radix(env!("VULP_BUILD"), 16).expect("the build script writes a hash")
}

#[derive(Clone)]
pub(crate) struct Cache {
    folder: Option<PathBuf>,
}

/// Where one value is kept. The file is a checksum, and then the value in postcard's encoding.
pub(crate) struct Slot {
    path: Option<PathBuf>,
    /// Seeds the checksum, so that a file under the wrong name is refused too.
    seed: u64,
}

impl Cache {
    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        Self { folder }
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// `key` must hold everything that the value depends on, other than vulp's own code.
    pub(crate) fn slot(&self, section: &str, key: impl Hash) -> Slot {
        let mut hasher = Xxh3::with_seed(build_id());
        key.hash(&mut hasher);
        let hash = hasher.digest128();
        Slot { path: self.folder().map(|folder| folder.join(section).join(format!("{hash:032x}"))), seed: hash as u64 }
    }
}

impl Slot {
    /// The cached value, or else what `make` gives, which is then cached.
    pub(crate) fn get_or_make<T: Serialize + DeserializeOwned>(&self, make: impl FnOnce() -> Result<T>) -> Result<T> {
        self.load().map_or_else(|| self.replace(make), Ok)
    }

    pub(crate) fn replace<T: Serialize>(&self, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let value = make()?;
        if let Some(path) = &self.path
            && let Err(error) = self.store(path, &value)
        {
            log::warn!("cannot write to the cache at {}: {error}", path.display());
        }
        Ok(value)
    }

    fn load<T: DeserializeOwned>(&self) -> Option<T> {
        let bytes = fs::read(self.path.as_ref()?).ok()?;
        let (checksum, payload) = bytes.split_first_chunk()?;
        (u64::from_le_bytes(*checksum) == xxh3_64_with_seed(payload, self.seed))
            .then(|| postcard::from_bytes(payload).ok())?
    }

    /// Another process sees the whole file or none.
    fn store(&self, path: &Path, value: &impl Serialize) -> Result<(), Box<dyn std::error::Error>> {
        let (folder, payload) = (path.parent().unwrap_or(path), postcard::to_stdvec(value)?);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&[&xxh3_64_with_seed(&payload, self.seed).to_le_bytes(), &payload[..]].concat())?;
        file.persist(path)?;
        Ok(())
    }
}
