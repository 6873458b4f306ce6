//! Reads rewrite rules from MLIR text, and checks them.

use std::path::Path;

use super::Module;
use crate::pdl::{Check, Rules};
use crate::{DeviceOptions, Result};

impl Rules {
    /// Takes the patterns of a module, and of the modules in it.
    ///
    /// # Errors
    ///
    /// If it has none, or one cannot be matched.
    pub fn new(module: &Module) -> Result<Self> {
        Self::of_ir(&module.ir, &module.source)
    }

    /// Reads the patterns in `text`. Errors call it `name`.
    ///
    /// # Errors
    ///
    /// As [`Module::parse`] and [`new`](Self::new).
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        Self::new(&Module::parse(text, name)?)
    }

    /// Reads the patterns in a file.
    ///
    /// # Errors
    ///
    /// As [`Module::open`] and [`new`](Self::new).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&Module::open(path)?)
    }

    /// Runs both sides of each pattern in the interpreter, on edge and random values of every type that it matches.
    /// Inexact ops come from the math library that `options` choose.
    ///
    /// # Errors
    ///
    /// If a native function is not registered, or the math library lacks a function.
    pub fn check(&self, options: &DeviceOptions) -> Result<Vec<Check>> {
        let library = options.clone().with_environment()?.library()?;
        self.check_with(&library)
    }
}
