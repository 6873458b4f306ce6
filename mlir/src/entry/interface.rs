//! The parameters of an entry's kernel, and what a launch puts in each.

use vulp_ir::{Container, Element, Type};

use super::{Entry, Slot};

/// The size of workgroup for a kernel that names none.
const DEFAULT_GROUP: [u64; 3] = [64, 1, 1];

/// All that a kernel depends on besides its text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub wide_index: bool,
    /// For each parameter, whether an array takes the place of its scalar or vector.
    pub mapped: Vec<bool>,
    pub group: [u64; 3],
    pub groups: Groups,
    /// Whether results share a buffer for each [`Element`], since a device binds only so many.
    pub packs_results: bool,
}

/// What is known of the grid of workgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Groups {
    Any,
    /// It has one along y and z.
    Line,
    /// It has one in all.
    One,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferRole {
    Parameter(usize),
    Result(usize),
    Results(Element),
}

/// Each is an `i32`, but for a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarRole {
    Parameter(usize),
    /// The size of this parameter along this axis.
    Size(usize, usize),
    /// How many workgroups there are along this axis.
    Groups(usize),
    /// Where this result starts in the buffer that it shares, and how many elements it has.
    Start(usize),
    Length(usize),
}

impl Variant {
    /// The type that the kernel has for a scalar of the text.
    pub fn scalar(&self, ty: Type) -> Type {
        match ty {
            Type::Index if self.wide_index => Type::I64,
            Type::Index => Type::I32,
            _ => ty,
        }
    }

    pub fn stored(&self, slot: &Slot) -> Element {
        self.scalar(slot.element).stored()
    }

    /// It saturates.
    pub fn group_size(&self) -> u64 {
        self.group.into_iter().fold(1, u64::saturating_mul)
    }
}

impl Entry {
    /// The variant for any grid, and for arguments of the parameters' own types.
    pub fn plain_variant(&self, wide_index: bool) -> Variant {
        let mapped = vec![false; self.parameters.len()];
        let group = self.group_size().unwrap_or(DEFAULT_GROUP);
        Variant { wide_index, mapped, group, groups: Groups::Any, packs_results: false }
    }

    /// Whether an array can take the place of this parameter, so that the function runs once for each element.
    pub fn can_map(&self, parameter: &Slot) -> bool {
        !self.is_kernel && !self.has_tensors && !parameter.ty.is_memref()
    }

    pub fn buffers(&self, variant: &Variant) -> Vec<BufferRole> {
        let is_buffer = |&place: &usize| variant.mapped[place] || self.parameters[place].container.is_some();
        let mut roles: Vec<_> = (0..self.parameters.len()).filter(is_buffer).map(BufferRole::Parameter).collect();
        if variant.packs_results {
            let is_needed = |&element: &Element| self.results.iter().any(|result| variant.stored(result) == element);
            let elements = [Element::I32, Element::I64, Element::F32, Element::F64];
            roles.extend(elements.into_iter().filter(is_needed).map(BufferRole::Results));
        } else {
            roles.extend((0..self.results.len()).map(BufferRole::Result));
        }
        roles
    }

    pub fn scalars(&self, variant: &Variant) -> Vec<ScalarRole> {
        let mut roles = Vec::new();
        for (place, parameter) in self.parameters.iter().enumerate() {
            match parameter.container {
                None if !variant.mapped[place] => roles.push(ScalarRole::Parameter(place)),
                // The size of a plain list is its buffer's length.
                Some(Container::MemRef) if parameter.shape.len() > 1 => {
                    let dynamic = (0..parameter.shape.len()).filter(|&axis| parameter.shape[axis].is_none());
                    roles.extend(dynamic.map(|axis| ScalarRole::Size(place, axis)));
                }
                _ => {}
            }
        }
        roles.extend((0..3).filter(|_| self.is_kernel).map(ScalarRole::Groups));
        let packed = (0..self.results.len()).filter(|_| variant.packs_results);
        roles.extend(packed.flat_map(|place| [ScalarRole::Start(place), ScalarRole::Length(place)]));
        roles
    }
}
