//! Entries from a shading language, whose front end has already made scalars of their values and checked their accesses.

use super::grid::along_axis;
use super::{Entry, Slot, Variant};
use crate::Result;
use crate::ir::{Attr, Container, Form, Function, OpKind, Shaped, Size, Type, expand};

/// A shader's buffer. It takes an array of any shape that is long enough.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Its name and type, as the shader has them.
    pub declaration: String,
    pub element: Type,
    pub min_length: u64,
}

impl Entry {
    /// The parameters of `kernel` are a buffer for each of `resources`, and then three `i32`s that count the workgroups.
    /// Its `gpu` ids and sizes give `i32`s.
    pub fn of_shader(kernel: Function, resources: Vec<Resource>, group: [u64; 3]) -> Self {
        let slot = |(resource, &buffer): (Resource, _)| Slot {
            ty: Shaped::new(Container::MemRef, &[Size::Dynamic], resource.element).into(),
            container: Some(Container::MemRef),
            element: resource.element,
            shape: vec![None],
            is_written: kernel.may_write(buffer),
            resource: Some(resource),
            family: 0,
        };
        Self {
            parameters: resources.into_iter().zip(&kernel.body.arguments).map(slot).collect(),
            results: Vec::new(),
            is_kernel: true,
            has_barrier: kernel.contains(OpKind::Barrier),
            has_tensors: false,
            shader_group: Some(group),
            function: kernel,
        }
    }
}

pub(super) fn kernel(entry: &Entry, variant: &Variant) -> Result<Function> {
    expand(&entry.function, |b, op, _, ty| {
        let (Form::Axis, &Attr::Axis(axis)) = (op.kind.form(), &op.attr) else { return Ok(None) };
        let groups = [0, 1, 2].map(|axis| b.body.arguments[entry.parameters.len() + axis]);
        let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
        let number = along_axis(b, op.kind, axis, variant, id, groups);
        Ok(Some(b.resize(number, ty, false)))
    })
}
