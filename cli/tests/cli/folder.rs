//! A temporary folder for the command to work in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::{line, output};

pub(crate) struct Folder(TempDir);

impl Folder {
    /// It is on the command's own file system, so that it can hold a hard link to that.
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Writes a `.npy` file in C order.
    pub(crate) fn save(&self, name: &str, descr: &str, shape: &[u64], data: impl AsRef<[u8]>) {
        self.save_in_order(name, descr, "False", shape, data.as_ref());
    }

    /// A version 1.0 file, laid out by hand as NumPy's format describes it.
    pub(crate) fn save_in_order(&self, name: &str, descr: &str, fortran: &str, shape: &[u64], data: &[u8]) {
        let sides: String = shape.iter().map(|side| format!("{side}, ")).collect();
        let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({sides}), }}");
        self.write(name, &[b"\x93NUMPY\x01\x00\x76\x00", format!("{header:<117}\n").as_bytes(), data].concat());
    }

    #[track_caller]
    pub(crate) fn assert_saved(&self, name: &str, descr: &str, shape: &[u64], data: impl AsRef<[u8]>) {
        let bytes = self.read(name);
        let mut rest = &bytes[..];
        let header = npyz::NpyHeader::from_reader(&mut rest).unwrap();
        assert_eq!((header.dtype().descr(), header.shape()), (format!("'{descr}'"), shape));
        assert!(rest == data.as_ref(), "{name} starts with {:?}", &rest[..rest.len().min(64)]);
    }

    pub(crate) fn vulp(&self, text: &str) -> Command {
        let mut command = line(text);
        command.current_dir(self.0.path());
        command
    }

    /// Its lines, with spaces between.
    #[track_caller]
    pub(crate) fn output(&self, text: &str) -> String {
        output(&mut self.vulp(text)).lines().collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn tool(&self, text: &str) {
        let mut words = text.split(' ');
        output(Command::new(words.next().unwrap()).args(words).current_dir(self.0.path()));
    }
}

/// The bytes of some numbers, on a little-endian host.
pub(crate) fn bytes<T: bytemuck::Pod>(values: impl IntoIterator<Item = T>) -> Vec<u8> {
    bytemuck::cast_slice(&values.into_iter().collect::<Vec<T>>()).to_vec()
}
