//! vulp's front end for WGSL.
//!
//! `read/` has naga parse and validate the text, and `overrides.rs` gives its `override`s their values. `lower/` then
//! turns an entry point into a kernel. `layout.rs` lays out WGSL's types, for that and for the host's view in `binding.rs`.
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

mod binding;
mod layout;
mod lower;
mod overrides;
mod read;
mod source_map;

use std::collections::BTreeMap;

use naga::valid::ModuleInfo;
use naga::{Module, ShaderStage};

pub use crate::binding::Binding;
pub use crate::read::MAX_TEXT_BYTES;
use crate::read::{Stubs, on_deep_stack};
pub use crate::source_map::Error;
use crate::source_map::SourceMap;

type Result<T, E = Error> = std::result::Result<T, E>;

/// The value of each `override` that is set, by its id if it has one, or else its name.
pub type Overrides = BTreeMap<String, f64>;

/// WGSL that has been read and validated.
pub struct Shader {
    module: Module,
    info: ModuleInfo,
    map: SourceMap,
    stubs: Stubs,
}

impl Shader {
    /// Parses and validates `source`. Errors call it `name`.
    pub fn read(source: &str, name: &str) -> Result<Self> {
        on_deep_stack(|| read::read(source, name))
    }

    /// The name of each entry point, and whether it is a compute shader.
    pub fn entry_points(&self) -> impl Iterator<Item = (&str, bool)> {
        self.module.entry_points.iter().map(|entry| (&entry.name[..], entry.stage == ShaderStage::Compute))
    }

    /// The kernel for one of [`entry_points`](Self::entry_points), which takes the buffers of [`bindings`](Self::bindings).
    pub fn entry(&self, entry: usize, overrides: &Overrides, takes_unused: bool) -> Result<vulp_ir::Shader> {
        let bindings = self.bindings(entry, takes_unused)?;
        let name = &self.module.entry_points[entry].name;
        on_deep_stack(|| {
            let (module, info) = self.specialized(name, overrides)?;
            lower::entry(self, &module, &info, name, &bindings)
        })
    }
}
