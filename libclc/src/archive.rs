//! Imported functions in one file, from which each loads without the rest.
//!
//! After [`MAGIC`] come the version and the index's length, as little-endian `u32`s; the index, in postcard's
//! encoding; and each function as MLIR text.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::Result;

const MAGIC: &[u8; 12] = b"vulp libclc\n";
const VERSION: u32 = 1;

/// Where one function's text is.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// From the end of the index.
    offset: u64,
    length: u64,
    /// Of the name, `imported` and the text, to find damage.
    hash: u64,
    /// Whether the function could be imported. If not, the text says why.
    imported: bool,
}

/// A file, or its bytes in memory.
trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

/// An open archive. Only its index has been read.
pub(crate) struct Archive {
    source: Box<dyn Source>,
    index: BTreeMap<String, Entry>,
    texts_start: u64,
}

fn hash(name: &str, text: &str, imported: bool) -> u64 {
    xxh3_64(format!("{name} {imported} {text}").as_bytes())
}

impl Archive {
    /// Whether a file with these first bytes is an archive.
    pub(crate) fn has_magic(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    /// The bytes of an archive of these names, each with its text or with why it could not be imported.
    pub(crate) fn encode(functions: impl IntoIterator<Item = (String, Result<String>)>) -> Vec<u8> {
        let mut index = BTreeMap::new();
        let mut texts = String::new();
        for (name, text) in functions {
            let imported = text.is_ok();
            let text = text.unwrap_or_else(|reason| reason);
            let offset = texts.len() as u64;
            let length = text.len() as u64;
            let hash = hash(&name, &text, imported);
            index.insert(name, Entry { offset, length, hash, imported });
            texts += &text;
        }
        let index = postcard::to_stdvec(&index).expect("a map of plain fields can be encoded");
        [MAGIC, &VERSION.to_le_bytes()[..], &(index.len() as u32).to_le_bytes(), &index, texts.as_bytes()].concat()
    }

    pub(crate) fn open(path: &Path) -> Result<Self> {
        let archive = File::open(path).map_err(|error| error.to_string()).and_then(|file| Self::new(Box::new(file)));
        archive.map_err(|reason| format!("cannot read the libclc archive {}: {reason}", path.display()))
    }

    pub(crate) fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::new(Box::new(Cursor::new(bytes)))
    }

    fn new(mut source: Box<dyn Source>) -> Result<Self> {
        let damaged = || "it is damaged".to_owned();
        let mut header = [[0; 4]; 5];
        source.read_exact(header.as_flattened_mut()).map_err(|_| damaged())?;
        if !Self::has_magic(header.as_flattened()) {
            return Err(damaged());
        }
        let [.., version, length] = header.map(u32::from_le_bytes);
        if version != VERSION {
            return Err(format!("it is in format {version}, and this vulp reads format {VERSION}"));
        }

        let mut index = Vec::new();
        source.by_ref().take(length.into()).read_to_end(&mut index).map_err(|error| error.to_string())?;
        let texts_start = (size_of_val(&header) + index.len()) as u64;
        Ok(Self { source, index: postcard::from_bytes(&index).map_err(|_| damaged())?, texts_start })
    }

    /// Whether the index lists `name` as imported. Its text is not read.
    pub(crate) fn lists(&self, name: &str) -> bool {
        self.index.get(name).is_some_and(|entry| entry.imported)
    }

    /// A function's text, or why it could not be imported. The outer error means that the archive is damaged.
    pub(crate) fn entry(&mut self, name: &str) -> Result<Result<String>> {
        self.read_entry(name).ok_or_else(|| format!("`{name}` is damaged in the libclc archive"))
    }

    fn read_entry(&mut self, name: &str) -> Option<Result<String>> {
        let entry = self.index.get(name)?;
        let start = self.texts_start.checked_add(entry.offset)?;
        self.source.seek(SeekFrom::Start(start)).ok()?;
        let mut text = String::new();
        self.source.by_ref().take(entry.length).read_to_string(&mut text).ok()?;
        if hash(name, &text, entry.imported) != entry.hash {
            return None;
        }
        Some(if entry.imported { Ok(text) } else { Err(text) })
    }
}
