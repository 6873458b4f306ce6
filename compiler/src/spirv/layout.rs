//! Where a kernel finds its buffers, tables and scalars.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vulp_ir::{Addressing, Attr, Element, Function, OpKind, Table, Type, Value};

use crate::Target;

/// What a host must bind and pass to dispatch a kernel.
///
/// The bindings of set 0 are, in order: the buffer parameters; the later windows of each that has several; the tables,
/// if any; the fields, if they are not push constants; and the status, if the kernel can fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub group_size: u32,
    /// The sides of a workgroup, if the kernel is dispatched as a grid of them. Otherwise it takes one line.
    pub group_shape: Option<[u32; 3]>,
    /// Whether the kernel may write each buffer parameter.
    pub writes: Vec<bool>,
    pub addressing: Addressing,
    /// The contents of the buffer that holds the kernel's tables.
    pub tables: Vec<u8>,
    /// Whether that is a uniform buffer. Every other binding is a storage buffer.
    pub tables_are_uniform: bool,
    pub fields: Vec<Field>,
    /// The size of all the fields together.
    pub field_bytes: u32,
    /// Whether they are too large for push constants, and go in a buffer.
    pub fields_in_buffer: bool,
}

/// A scalar that each dispatch passes, little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub source: Source,
    pub offset: u32,
    pub bytes: u32,
}

/// What a [`Field`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// The id of the dispatch's first invocation. A long launch takes several dispatches.
    FirstId,
    /// How many of the dispatch's invocations are to run.
    Count,
    /// The first invocation's coordinate along this axis, in a kernel that is dispatched as a grid.
    FirstCoordinate(usize),
    /// The coordinate of its workgroup.
    FirstGroup(usize),
    /// How many of the dispatch's invocations are to run along this axis.
    DispatchSide(usize),
    /// How many the whole launch has along it.
    Side(usize),
    /// 0, which the driver cannot know when it compiles.
    Zero,
    /// The length of this buffer parameter, counting buffers only.
    Length(u32),
    /// How many bytes of this buffer's binding come before its first element.
    BindingOffset(u32),
    /// A half of the device address at which this buffer's binding would start.
    Address { buffer: u32, high: bool },
    /// This scalar parameter, counting scalars only. A field of four bytes has the low word of a wider one.
    Scalar(u32),
}

/// Vulkan puts the elements of an array in a uniform buffer this far apart.
const UNIFORM_STRIDE: usize = 16;

/// How far apart a table's elements are.
pub(super) fn stride(element: Element, is_uniform: bool) -> usize {
    if is_uniform { UNIFORM_STRIDE } else { element.bytes() }
}

/// A [`Layout`], with the IR behind its parts.
pub(super) struct Resources {
    pub layout: Layout,
    /// The parameters that are buffers.
    pub buffers: Vec<Value>,
    /// The other parameters.
    pub scalars: Vec<Value>,
    /// Each table and its offset.
    pub tables: Vec<(Arc<Table>, u32)>,
    /// The type of each of the layout's fields.
    pub field_types: Vec<Type>,
    pub has_barrier: bool,
}

impl Resources {
    /// Lays out what `kernel` uses.
    pub(super) fn of(kernel: &Function, target: &Target) -> Self {
        let scalars = Vec::from_iter(kernel.scalars());
        let buffers = Vec::from_iter(kernel.buffers());

        let tables = tables_of(kernel);
        let elements: usize = tables.iter().map(|table| table.bits.len()).sum();
        let tables_are_uniform = (1..=target.tuning.uniform_table_bytes as usize / UNIFORM_STRIDE).contains(&elements);
        let mut table_bytes = Vec::new();
        let tables = tables.into_iter().map(|table| append(&mut table_bytes, table, tables_are_uniform)).collect();

        let mut fields = Vec::new();
        let mut field_types = Vec::new();
        let mut field_bytes = 0;
        for (source, ty) in fields_of(kernel, target, &buffers, &scalars) {
            let bytes = ty.bits() / 8;
            fields.push(Field { source, offset: field_bytes, bytes });
            field_types.push(ty);
            field_bytes += bytes;
        }

        let group_shape = kernel.tiling.map(|tiling| tiling.shape);
        let group_size = group_shape.map(|shape| shape.iter().product()).or(kernel.group_size);
        let layout = Layout {
            group_size: group_size.unwrap_or(target.tuning.group_size),
            group_shape,
            writes: buffers.iter().map(|&buffer| kernel.may_write(buffer)).collect(),
            addressing: kernel.addressing,
            tables: table_bytes,
            tables_are_uniform,
            fields,
            field_bytes,
            fields_in_buffer: field_bytes > target.limits.max_push_constant_bytes,
        };
        Self { layout, buffers, scalars, tables, field_types, has_barrier: kernel.contains(OpKind::Barrier) }
    }

    /// Whether `value` is a scalar parameter that is passed in one word, whatever its own type.
    pub(super) fn is_passed_as_word(&self, value: Value) -> bool {
        let mut fields = self.layout.fields.iter().filter(|field| field.bytes == 4);
        fields.any(|field| matches!(field.source, Source::Scalar(number) if self.scalars[number as usize] == value))
    }

    /// The binding at which the later windows of `buffer` start.
    fn later_windows(&self, buffer: usize) -> u32 {
        let addressing = self.layout.addressing;
        let earlier = (0..buffer).filter(|&other| addressing.is_oversized(other)).count() as u32;
        self.buffers.len() as u32 + earlier * addressing.windows.saturating_sub(1)
    }

    /// The binding of one of a buffer's windows. The first has the buffer's own.
    pub(super) fn window_binding(&self, buffer: u32, window: u32) -> u32 {
        if window == 0 { buffer } else { self.later_windows(buffer as usize) + window - 1 }
    }

    pub(super) fn tables_binding(&self) -> u32 {
        self.later_windows(self.buffers.len())
    }

    pub(super) fn fields_binding(&self) -> u32 {
        self.tables_binding() + u32::from(!self.tables.is_empty())
    }

    pub(super) fn status_binding(&self) -> u32 {
        self.fields_binding() + u32::from(self.layout.fields_in_buffer)
    }
}

/// The distinct tables of a kernel, in the order of their first use.
fn tables_of(kernel: &Function) -> Vec<Arc<Table>> {
    let mut tables = Vec::new();
    for op in kernel.all_ops() {
        if let Attr::Table(table) = &op.attr
            && !tables.contains(table)
        {
            tables.push(table.clone());
        }
    }
    tables
}

/// The fields that tell which invocations are to run, and where one that fails is.
fn fields_of_dispatch(kernel: &Function, target: &Target) -> Vec<Source> {
    let Some(tiling) = kernel.tiling else { return vec![Source::Count] };
    let mut sources = Vec::new();
    for axis in (0..3).filter(|&axis| tiling.has_edge[axis]) {
        sources.extend([Source::FirstCoordinate(axis), Source::Side(axis)]);
    }
    if target.options.explains_failures && kernel.contains(OpKind::Fail) {
        sources.extend([0, 1].map(Source::DispatchSide));
    }
    sources
}

/// What each dispatch must pass, and as which type, in order. An unused parameter gets no field.
fn fields_of(kernel: &Function, target: &Target, buffers: &[Value], scalars: &[Value]) -> Vec<(Source, Type)> {
    let mut fields = Vec::from_iter(fields_of_dispatch(kernel, target).into_iter().map(|source| (source, Type::I32)));
    let mut is_used = vec![false; kernel.value_count()];
    let mut is_read_whole = is_used.clone();
    for op in kernel.all_ops() {
        let takes_low_word = op.kind == OpKind::TruncI && kernel.ty(op.results[0]) == Type::I32;
        for value in op.uses() {
            is_used[value.index()] = true;
            is_read_whole[value.index()] |= !takes_low_word;
        }
        let field = match (op.kind, &op.attr) {
            (OpKind::GlobalId | OpKind::GroupId, _) => (Source::FirstId, kernel.ty(op.results[0])),
            (OpKind::Coordinate, &Attr::Axis(axis)) => (Source::FirstCoordinate(axis), kernel.ty(op.results[0])),
            (OpKind::GridSide, &Attr::Axis(axis)) => (Source::Side(axis), kernel.ty(op.results[0])),
            (OpKind::GroupCoordinate, &Attr::Axis(axis)) => (Source::FirstGroup(axis), Type::I32),
            (OpKind::OpaqueZero, _) => (Source::Zero, Type::I32),
            (OpKind::Dim, _) => match kernel.buffer_number(op.operands[0]) {
                Some(buffer) => (Source::Length(buffer), Type::I32),
                None => continue,
            },
            _ => continue,
        };
        if !fields.contains(&field) {
            fields.push(field);
        }
    }

    for (buffer, _) in (0..).zip(buffers).filter(|(_, buffer)| is_used[buffer.index()]) {
        if kernel.addressing.is_addressed(buffer as usize) {
            fields.extend([false, true].map(|high| (Source::Address { buffer, high }, Type::I32)));
        }
        if kernel.addressing.has_offsets {
            fields.push((Source::BindingOffset(buffer), Type::I32));
        }
    }
    for (number, &scalar) in (0..).zip(scalars).filter(|(_, scalar)| is_used[scalar.index()]) {
        // Premises often leave only the low word of a `usize` in use. Code with none may be dispatched by an application,
        // to which a field's size should follow from its type.
        let is_halved = !is_read_whole[scalar.index()] && !kernel.premises.is_empty();
        fields.push((Source::Scalar(number), if is_halved { Type::I32 } else { kernel.ty(scalar).stored().ty() }));
    }

    // Widest first, so that each is aligned without padding.
    fields.sort_by_key(|(_, ty)| std::cmp::Reverse(ty.bits()));
    fields
}

/// Appends the bytes of `table`, and returns it with its offset.
fn append(bytes: &mut Vec<u8>, table: Arc<Table>, is_uniform: bool) -> (Arc<Table>, u32) {
    let stride = stride(table.element, is_uniform);
    // No more padding than WGSL would add, since an exported shader states no offsets.
    let offset = bytes.len().next_multiple_of(stride);
    bytes.resize(offset, 0);
    bytes.extend(table.bits.iter().flat_map(|&bits| u128::from(bits).to_le_bytes().into_iter().take(stride)));
    (table, offset as u32)
}
