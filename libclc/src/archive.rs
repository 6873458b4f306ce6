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

#[derive(Serialize, Deserialize)]
struct Entry {
    /// From the end of the index.
    offset: u64,
    length: u64,
    /// Of the name and the text.
    hash: u64,
    /// If not, the text says why it could not be.
    imported: bool,
}

trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

pub(crate) struct Archive {
    source: Box<dyn Source>,
    index: BTreeMap<String, Entry>,
    texts_start: u64,
}

fn hash(name: &str, text: &str, imported: bool) -> u64 {
    xxh3_64(format!("{name} {imported} {text}").as_bytes())
}

impl Archive {
    pub(crate) fn is_one(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    pub(crate) fn write(functions: impl Iterator<Item = (String, Result<String>)>) -> Vec<u8> {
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
        source
            .read_exact(header.as_flattened_mut())
            .ok()
            .filter(|()| Self::is_one(header.as_flattened()))
            .ok_or_else(damaged)?;
        let [version, length] = [header[3], header[4]].map(u32::from_le_bytes);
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
        let mut read = || {
            let entry = self.index.get(name)?;
            let mut text = String::new();
            self.source.seek(SeekFrom::Start(self.texts_start.checked_add(entry.offset)?)).ok()?;
            self.source.by_ref().take(entry.length).read_to_string(&mut text).ok()?;
            (hash(name, &text, entry.imported) == entry.hash).then_some(if entry.imported {
                Ok(text)
            } else {
                Err(text)
            })
        };
        read().ok_or_else(|| format!("`{name}` is damaged in the libclc archive"))
    }
}
