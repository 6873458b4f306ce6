//! The buffers that an entry point takes, as the host sees them.

use std::fmt;
use std::sync::Arc;

use naga::common::wgsl::{TryToWgsl, TypeContext};
use naga::{AddressSpace, GlobalVariable, ShaderStage, Span, TypeInner};
use vulp_ir::{Resource, Type};

use crate::layout::{Layout, Layouts, Leaf, Parts};
use crate::{Result, Shader};

/// No struct of Rust's is checked against a record of more scalars than this.
const MAX_RECORD_SCALARS: u64 = 1024;

/// A buffer that a shader takes, and how WGSL lays it out. Types are named as in WGSL.
#[derive(Clone)]
pub struct Binding {
    name: String,
    group_and_number: Option<(u32, u32)>,
    type_name: String,
    /// The size of its type, with the padding at its end.
    padded_bytes: u64,
    pub(crate) layout: Arc<Layout>,
}

pub(crate) fn is_buffer(variable: &GlobalVariable) -> bool {
    matches!(variable.space, AddressSpace::Uniform | AddressSpace::Storage { .. } | AddressSpace::Immediate)
}

fn name_of(leaf: Leaf) -> &'static str {
    leaf.scalar.try_to_wgsl().unwrap_or("u32")
}

impl Binding {
    /// The name of its variable.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its `@group` and its `@binding`. A `var<immediate>` has neither.
    pub fn group_and_number(&self) -> Option<(u32, u32)> {
        self.group_and_number
    }

    /// Each type of scalar that it holds, once.
    pub fn scalar_types(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.layout.leaves.iter().copied().map(name_of).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The offset in bytes and the type of each scalar, in order. They do not end if it has a runtime-sized array.
    pub fn scalars(&self) -> impl Iterator<Item = (u64, &'static str)> {
        let count = if self.layout.runtime_stride().is_some() { u64::MAX } else { self.layout.size.scalars };
        (0..count).map(|index| {
            let (offset, leaf) = self.layout.scalar(index);
            (offset.bytes, name_of(leaf))
        })
    }

    /// How many bytes a buffer needs for exactly `scalars` of them, or `None` if it cannot have that many.
    pub fn bytes_for(&self, scalars: u64) -> Option<u64> {
        let least = self.layout.size;
        let extra = scalars.checked_sub(least.scalars)?;
        let extra_bytes = match self.layout.runtime_stride() {
            _ if extra == 0 => 0,
            Some(stride) if extra.is_multiple_of(stride.scalars) => {
                (extra / stride.scalars).checked_mul(stride.bytes)?
            }
            _ => return None,
        };
        extra_bytes.checked_add(least.bytes)?.checked_next_multiple_of(self.element_bytes())
    }

    /// Whether it is a struct, or an array of them.
    #[doc(hidden)]
    pub fn has_struct(&self) -> bool {
        let mut layout = &self.layout;
        while let Parts::List { item, .. } = &layout.parts {
            layout = item;
        }
        matches!(layout.parts, Parts::Struct(_))
    }

    /// The fewest bytes that its buffer can have.
    #[doc(hidden)]
    pub fn least_bytes(&self) -> u64 {
        self.layout.size.bytes
    }

    /// Whether it can be just `bytes` long, with no part of an element left over. With `may_exceed`, one of a fixed
    /// size can also be longer than its type.
    #[doc(hidden)]
    pub fn can_have_bytes(&self, bytes: u64, may_exceed: bool) -> bool {
        let Some(extra) = bytes.checked_sub(self.least_bytes()) else { return false };
        match self.layout.runtime_stride() {
            Some(stride) => extra.is_multiple_of(stride.bytes) || bytes == self.padded_bytes,
            None => may_exceed || bytes <= self.padded_bytes,
        }
    }

    /// The scalars and the bytes in one element of the array or matrix that it is, then in one element of that, and so
    /// on. A struct counts as its only member, or as the runtime-sized array that it ends with.
    #[doc(hidden)]
    pub fn strides(&self) -> Vec<(u64, u64)> {
        let mut strides = Vec::new();
        let mut layout = &self.layout;
        loop {
            layout = match &layout.parts {
                Parts::List { item, count: Some(_), .. } if matches!(item.parts, Parts::Leaf(_)) => return strides,
                Parts::List { item, stride, .. } => {
                    strides.push((stride.scalars, stride.bytes));
                    item
                }
                Parts::Struct(members) if members.len() == 1 || layout.runtime_stride().is_some() => {
                    &members[members.len() - 1].1
                }
                _ => return strides,
            };
        }
    }

    /// The layout that repeats through it: that of an element if it is an array, or else its own. That is a size in bytes,
    /// and the offset and type of each scalar. A struct that has other members before a runtime-sized array has none.
    #[doc(hidden)]
    pub fn record(&self) -> Option<(u64, Vec<(u64, Type)>)> {
        let mut layout = &self.layout;
        while let Parts::Struct(members) = &layout.parts
            && let [(_, only)] = &members[..]
        {
            layout = only;
        }
        let (count, bytes) = match &layout.parts {
            Parts::List { stride, .. } => (stride.scalars, stride.bytes),
            _ if layout.runtime_stride().is_some() => return None,
            _ => (layout.size.scalars, self.padded_bytes),
        };
        if count > MAX_RECORD_SCALARS {
            return None;
        }

        let scalars = (0..count).map(|index| {
            let (offset, leaf) = layout.scalar(index);
            (offset.bytes, leaf.ty())
        });
        Some((bytes, scalars.collect()))
    }

    fn element_bytes(&self) -> u64 {
        u64::from(self.layout.element().bits() / 8)
    }

    /// What a launch must know of it.
    pub(crate) fn resource(&self) -> Resource {
        Resource {
            declaration: format!("{}: {}", self.name, self.type_name),
            element: self.layout.element(),
            min_length: self.least_bytes().div_ceil(self.element_bytes()),
        }
    }
}

impl fmt::Debug for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binding").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Shader {
    /// The buffers that an entry point uses, by group and then number. With `takes_unused`, the others are among them.
    ///
    /// # Errors
    ///
    /// If it is not a compute shader, or uses a resource that is not a buffer.
    pub fn bindings(&self, entry: usize, takes_unused: bool) -> Result<Vec<Binding>> {
        let module = &self.module;
        let naga::EntryPoint { name, stage, .. } = &module.entry_points[entry];
        if *stage != ShaderStage::Compute {
            let stage = format!("{stage:?}").to_lowercase();
            let message = format!("`{name}` is a {stage} shader, but vulp runs only compute shaders");
            return Err(self.map.error(Span::UNDEFINED, message));
        }

        let uses = self.info.get_entry_point(entry);
        let mut layouts = Layouts::new(module);
        let mut found = Vec::new();
        for (handle, variable) in module.global_variables.iter() {
            let ty = &module.types[variable.ty].inner;
            let is_plain_buffer = is_buffer(variable) && !matches!(ty, TypeInner::BindingArray { .. });
            let is_unused = uses[handle].is_empty();
            let is_wanted = match is_unused {
                true => is_plain_buffer && takes_unused,
                // A texture or the like has no layout, and so is refused below.
                false => is_plain_buffer || variable.binding.is_some(),
            };
            if !is_wanted {
                continue;
            }

            let span = module.global_variables.get_span(handle);
            let binding = Binding {
                name: variable.name.clone().unwrap_or_default(),
                layout: layouts.of(variable.ty).map_err(|why| self.map.error(span, why))?,
                group_and_number: variable.binding.map(|bound| (bound.group, bound.binding)),
                type_name: module.to_ctx().type_to_string(variable.ty),
                padded_bytes: ty.size(module.to_ctx()).into(),
            };
            found.push((binding, is_unused));
        }

        // Entry points may have different variables for one group and number. The one that is used is kept.
        found.sort_by_key(|(binding, is_unused)| {
            (binding.group_and_number.is_none(), binding.group_and_number, *is_unused)
        });
        found.dedup_by_key(|(binding, _)| binding.group_and_number);
        Ok(found.into_iter().map(|(binding, _)| binding).collect())
    }
}
