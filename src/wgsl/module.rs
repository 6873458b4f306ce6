//! WGSL that has been read, and the choice of its kernels.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use vulp_ir::list;
use vulp_mlir::entry::Entry;
use vulp_wgsl::{MAX_TEXT_BYTES, Overrides, Shader};

use super::{Binding, Kernel};
use crate::kernel::{Record, ScalarType};
use crate::source::Source;
use crate::{Error, ErrorKind, Result};

/// WGSL that has been read and validated, and the values of its `override`s.
#[derive(Clone)]
pub struct Module {
    shader: Arc<Shader>,
    source: Source,
    overrides: Overrides,
    /// See [`Self::with_unused_bindings`].
    takes_unused: bool,
}

/// The error, with the source underlined.
fn explain(source: &Source, error: vulp_wgsl::Error) -> Error {
    source.error_over(error.cause, error.length)
}

fn record_of(binding: &Binding) -> Option<Record> {
    let (bytes, scalars) = binding.record()?;
    let scalars = scalars.into_iter().map(|(offset, ty)| (offset, ScalarType::new(ty))).collect();
    Some(Record { bytes, scalars })
}

impl Module {
    /// Reads `text`. Errors call it `name`.
    ///
    /// # Errors
    ///
    /// If it is malformed or past a limit. The error underlines the text at fault.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        Self::new(Source { name: name.into(), text: text.into() })
    }

    /// Reads a file.
    ///
    /// # Errors
    ///
    /// If it cannot be read or is not UTF-8, or as [`parse`](Self::parse).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Source::open(path.as_ref(), MAX_TEXT_BYTES)?)
    }

    fn new(source: Source) -> Result<Self> {
        let shader = Shader::read(&source.text, &source.name).map_err(|error| explain(&source, error))?;
        Ok(Self { shader: Arc::new(shader), source, overrides: Overrides::new(), takes_unused: false })
    }

    /// Gives a value to the `override` that has `name` for its name or its `@id`. A `bool` takes 0 or 1.
    ///
    /// # Errors
    ///
    /// If there is none, or its type cannot hold `value`. A float is rounded.
    pub fn with_override(mut self, name: &str, value: impl Into<f64>) -> Result<Self> {
        self.shader.set_override(&mut self.overrides, name, value.into()).map_err(Error::invalid)?;
        Ok(self)
    }

    /// Whether each kernel takes every buffer that the text declares. By default it takes only those that it uses.
    #[must_use]
    pub fn with_unused_bindings(self, on: bool) -> Self {
        Self { takes_unused: on, ..self }
    }

    /// The entry point `name`. Its parameters are its [`bindings`](Self::bindings).
    ///
    /// # Errors
    ///
    /// If there is none, it is not a compute shader, it lacks the value of an `override`, or it has something that vulp
    /// cannot compile.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let index = self.find(name)?;
        let lowered = self.shader.entry(index, &self.overrides, self.takes_unused);
        let entry = Entry::of_shader(lowered.map_err(|error| explain(&self.source, error))?);
        let records = self.bindings(name)?.iter().map(record_of).collect();
        Ok(Kernel::of_entry(entry, name, &self.source, records))
    }

    /// All its compute shaders.
    ///
    /// # Errors
    ///
    /// If there are none, or as [`kernel`](Self::kernel).
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        self.candidates()?.into_iter().map(|name| self.kernel(name)).collect()
    }

    /// Its only compute shader, or the one named `main`.
    ///
    /// # Errors
    ///
    /// If that does not settle it, or as [`kernel`](Self::kernel).
    pub fn main_kernel(&self) -> Result<Kernel> {
        match self.candidates()?[..] {
            [only] => self.kernel(only),
            ref all if all.contains(&"main") => self.kernel("main"),
            ref all => Err(self.choose_among(all, "has several entry points")),
        }
    }

    /// The buffers that the entry point `name` takes, by group and then number.
    ///
    /// # Errors
    ///
    /// If there is no such compute shader, or it uses a resource that is not a buffer.
    pub fn bindings(&self, name: &str) -> Result<Vec<Binding>> {
        let index = self.find(name)?;
        self.shader.bindings(index, self.takes_unused).map_err(|error| explain(&self.source, error))
    }

    /// The index of the entry point `name`.
    fn find(&self, name: &str) -> Result<usize> {
        match self.shader.entry_points().position(|(other, _)| other == name) {
            Some(index) => Ok(index),
            None => Err(self.choose_among(&self.candidates()?, &format!("has no entry point `{name}`"))),
        }
    }

    /// Its compute shaders. Without any, it is the first other entry point, so that an error can name its stage.
    fn candidates(&self) -> Result<Vec<&str>> {
        let Some((first, _)) = self.shader.entry_points().next() else {
            return Err(Error::new(ErrorKind::Compile, format!("{} has no `@compute` function", self.source.name)));
        };
        let compute = self.shader.entry_points().filter(|&(_, is_compute)| is_compute);
        let names: Vec<_> = compute.map(|(name, _)| name).collect();
        Ok(if names.is_empty() { vec![first] } else { names })
    }

    /// An error that states `problem`, and asks for one of `names`.
    fn choose_among(&self, names: &[&str], problem: &str) -> Error {
        let more = if names.len() > 20 { ", …" } else { "" };
        let names = list(names.iter().take(20));
        Error::invalid(format!("{} {problem}. Name one of: {names}{more}", self.source.name))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("name", &self.source.name).finish_non_exhaustive()
    }
}
