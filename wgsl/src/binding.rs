//! The buffers that an entry point takes.

use std::sync::Arc;

use naga::common::wgsl::{TryToWgsl, TypeContext};
use naga::{AddressSpace, GlobalVariable, ResourceBinding, Scalar, ShaderStage, Span, TypeInner};
use vulp_ir::{Resource, Type};

use crate::shape::{Parts, Shape, Shapes};
use crate::{Result, Shader};

/// No struct of Rust's is checked against a record of more scalars than this.
const MAX_RECORD_LANES: u64 = 1024;

/// A buffer that a shader declares.
#[derive(Clone)]
pub struct Binding {
    pub name: String,
    /// Its group and number. A `var<immediate>` has none.
    pub place: Option<(u32, u32)>,
    pub has_struct: bool,
    type_name: String,
    /// Its size in bytes, with the padding at its end.
    span: u64,
    pub(crate) shape: Arc<Shape>,
}

pub(crate) fn is_buffer(variable: &GlobalVariable) -> bool {
    matches!(variable.space, AddressSpace::Uniform | AddressSpace::Storage { .. } | AddressSpace::Immediate)
}

fn name_of(scalar: Scalar) -> &'static str {
    scalar.try_to_wgsl().unwrap_or("u32")
}

impl Binding {
    /// Each type of scalar that it holds, once.
    pub fn scalar_types(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.shape.leaves.iter().map(|leaf| name_of(leaf.scalar)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The offset in bytes and the type of each scalar. There is no end to them if it has an array of no fixed length.
    pub fn scalars(&self) -> impl Iterator<Item = (u64, &'static str)> {
        let count = self.shape.open_stride().map_or(self.shape.size.lanes, |_| u64::MAX);
        (0..count).map(|lane| self.shape.scalar(lane)).map(|(offset, leaf)| (offset.bytes, name_of(leaf.scalar)))
    }

    /// How long it is with `count` scalars, if it can have that many.
    pub fn bytes_for(&self, count: u64) -> Option<u64> {
        let size = self.shape.size;
        let more = count.checked_sub(self.shape.size.lanes)?;
        let bytes = match self.shape.open_stride() {
            Some(stride) if more.is_multiple_of(stride.lanes) => (more / stride.lanes).checked_mul(stride.bytes)?,
            _ if more == 0 => 0,
            _ => return None,
        };
        bytes.checked_add(size.bytes)?.checked_next_multiple_of(self.element_bytes())
    }

    /// The fewest bytes that it can have.
    pub fn least_bytes(&self) -> u64 {
        self.shape.size.bytes
    }

    /// Whether it can be just `bytes` long, with no part of an element left over. With `may_exceed`, one of a fixed
    /// size can also be longer than its type.
    pub fn can_have_bytes(&self, bytes: u64, may_exceed: bool) -> bool {
        let Some(more) = bytes.checked_sub(self.least_bytes()) else { return false };
        match self.shape.open_stride() {
            Some(stride) => more.is_multiple_of(stride.bytes) || bytes == self.span,
            None => may_exceed || bytes <= self.span,
        }
    }

    /// The scalars and the bytes in one element of the array or matrix that it is, then in one element of that, and so
    /// on. A struct counts as its only member, or as the array of no fixed length that it ends with.
    pub fn strides(&self) -> Vec<(u64, u64)> {
        let mut strides = Vec::new();
        let mut shape = &self.shape;
        loop {
            shape = match &shape.parts {
                Parts::List { item, count: Some(_), .. } if matches!(item.parts, Parts::Leaf(_)) => return strides,
                Parts::List { item, stride, .. } => {
                    strides.push((stride.lanes, stride.bytes));
                    item
                }
                Parts::Struct(members) if members.len() == 1 || shape.open_stride().is_some() => {
                    &members[members.len() - 1].1
                }
                Parts::Struct(_) | Parts::Leaf(_) => return strides,
            };
        }
    }

    /// The layout that repeats through it: that of an element if it is an array, or else its own. That is a size in bytes,
    /// and the offset and type of each scalar. A struct that has other members before an open array has none.
    pub fn record(&self) -> Option<(u64, Vec<(u64, Type)>)> {
        let mut shape = &self.shape;
        while let Parts::Struct(members) = &shape.parts
            && let [(_, only)] = &members[..]
        {
            shape = only;
        }
        let (lanes, bytes) = match &shape.parts {
            Parts::List { stride, .. } => (stride.lanes, stride.bytes),
            _ if shape.open_stride().is_some() => return None,
            _ => (shape.size.lanes, self.span),
        };
        let scalars = (0..lanes).map(|lane| shape.scalar(lane)).map(|(offset, leaf)| (offset.bytes, leaf.ty()));
        (lanes <= MAX_RECORD_LANES).then(|| (bytes, scalars.collect()))
    }

    fn element_bytes(&self) -> u64 {
        u64::from(self.shape.element().bits() / 8)
    }

    pub(crate) fn resource(&self) -> Resource {
        Resource {
            declaration: format!("{}: {}", self.name, self.type_name),
            element: self.shape.element(),
            min_length: self.shape.size.bytes.div_ceil(self.element_bytes()),
        }
    }
}

fn holds_struct(shape: &Shape) -> bool {
    match &shape.parts {
        Parts::Leaf(_) => false,
        Parts::List { item, .. } => holds_struct(item),
        Parts::Struct(_) => true,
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
        let uses = self.info.get_entry_point(entry);
        let mut shapes = Shapes::new(&self.module);
        let naga::EntryPoint { name, stage, .. } = &module.entry_points[entry];
        if *stage != ShaderStage::Compute {
            let stage = format!("{stage:?}").to_lowercase();
            return Err(self
                .map
                .error(Span::UNDEFINED, format!("`{name}` is a {stage} shader, but vulp runs only compute shaders")));
        }

        let mut found = Vec::new();
        for (handle, variable) in module.global_variables.iter() {
            let is_unused = uses[handle].is_empty();
            let is_plain =
                is_buffer(variable) && !matches!(module.types[variable.ty].inner, TypeInner::BindingArray { .. });
            if !(is_plain || variable.binding.is_some()) || (is_unused && !(takes_unused && is_plain)) {
                continue;
            }
            let shape =
                shapes.of(variable.ty).map_err(|why| self.map.error(module.global_variables.get_span(handle), why))?;
            let binding = Binding {
                name: variable.name.clone().unwrap_or_default(),
                place: variable.binding.map(|ResourceBinding { group, binding }| (group, binding)),
                has_struct: holds_struct(&shape),
                type_name: module.to_ctx().type_to_string(variable.ty),
                span: module.types[variable.ty].inner.size(module.to_ctx()).into(),
                shape,
            };
            found.push((binding, is_unused));
        }
        // Entry points may have different variables at one place.
        found.sort_by_key(|(binding, is_unused)| (binding.place.is_none(), binding.place, *is_unused));
        found.dedup_by_key(|(binding, _)| binding.place);
        Ok(found.into_iter().map(|(binding, _)| binding).collect())
    }
}
