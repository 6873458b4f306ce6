//! Functions, regions and ops.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{
    Attribute, Dictionary, Element, Flags, FloatPredicate, Foreign, FunctionId, Header, IntPredicate, Notes, OpKind,
    Report, Rounding, Signature, Type,
};
use crate::Addressing;

/// An SSA value of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub(super) u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpId(pub(super) u32);

impl OpId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A place in a source file. The default is an unknown place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: Option<Arc<str>>,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    /// The `loc(…)` that MLIR text gave it.
    pub location: Option<Arc<String>>,
}

impl Span {
    pub fn is_known(&self) -> bool {
        self.file.is_some()
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}:{}:{}", self.line, self.column),
            None => f.write_str("an unknown place"),
        }
    }
}

/// A constant array. Two with the same contents are the same table.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Table {
    pub element: Element,
    pub bits: Vec<u64>,
}

impl Table {
    pub fn ty(&self) -> Type {
        Type::array(self.element, self.bits.len() as u64, false)
    }

    /// Elements from their little-endian bytes. A partial last element is dropped.
    pub fn from_bytes(element: Element, bytes: &[u8]) -> Self {
        let bits = |chunk: &[u8]| chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Self { element, bits: bytes.chunks_exact(element.bytes()).map(bits).collect() }
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(self.element.bytes()))
    }
}

/// The constant part of an op.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    None,
    /// A scalar, or every element of a vector or tensor.
    Bits(u64),
    /// The elements of a vector or tensor, which are not all alike.
    Elements(Arc<[u64]>),
    /// A constant that vulp cannot compute with.
    Opaque(Box<Attribute>),
    Int(IntPredicate),
    Float(FloatPredicate),
    Table(Arc<Table>),
    Message(Arc<str>),
    /// The message of an assertion that reports values too.
    Report(Arc<Report>),
    Callee(FunctionId),
    /// An `scf.for` that compares its counter as unsigned.
    Unsigned,
    Rounding(Rounding),
    /// An inexact op that the `native` library must compute, whichever library is chosen.
    Native,
    /// The op by which a reduction or an atomic combines two values. `None` keeps the second.
    Combine(Option<OpKind>),
    /// 0 for x, 1 for y, 2 for z.
    Axis(usize),
    /// The cases of a switch, or a position in a vector, in which [`Attr::DYNAMIC`] stands for the next operand.
    Integers(Arc<[u64]>),
    Foreign(Arc<Foreign>),
}

impl Attr {
    pub const DYNAMIC: u64 = 1 << 63;

    /// A constant with these elements.
    pub fn elements(elements: Arc<[u64]>) -> Self {
        match *elements {
            [first, ref rest @ ..] if rest.iter().all(|&bits| bits == first) => Self::Bits(first),
            _ => Self::Elements(elements),
        }
    }

    /// What an assertion says when it fails.
    pub fn cause(&self) -> Option<&Arc<str>> {
        match self {
            Self::Message(cause) => Some(cause),
            Self::Report(report) => Some(&report.cause),
            _ => None,
        }
    }

    /// Its integers, if it is a list of them.
    pub fn integers(&self) -> &[u64] {
        if let Self::Integers(integers) = self { integers } else { &[] }
    }
}

#[derive(Clone, Debug, Hash)]
pub struct Op {
    pub kind: OpKind,
    pub operands: Values,
    pub results: Values,
    pub attr: Attr,
    pub regions: Vec<Region>,
    pub span: Span,
    pub notes: Notes,
}

impl Op {
    /// Its operands, and what its regions yield. What the ops inside those use is left out.
    pub fn uses(&self) -> impl Iterator<Item = &Value> {
        self.operands.iter().chain(self.regions.iter().flat_map(|region| &region.yields))
    }

    /// The memref that it stores to or updates.
    pub fn written_memref(&self) -> Option<Value> {
        match self.kind {
            OpKind::Store | OpKind::AtomicRmw | OpKind::CompareExchange => Some(self.operands[1]),
            OpKind::StoreVector => Some(self.operands[0]),
            _ => None,
        }
    }

    /// Its name in MLIR text.
    pub fn spelled<'a>(&'a self, function: &Function) -> &'a str {
        match &self.attr {
            Attr::Foreign(foreign) => &foreign.operation.name,
            _ if self.notes.flags.has(Flags::INDEX_DIALECT) => {
                // With any other types it is malformed, and an error still needs its name.
                let operands = function.types(&self.operands);
                let results = function.types(&self.results);
                let name = self.kind.index_name(&operands, &results).or(self.kind.index_name(&[], &[Type::Index]));
                name.unwrap_or(self.kind.name())
            }
            _ => self.kind.name(),
        }
    }
}

/// A straight line of ops. Its terminator is implied by its owner, and only the terminator's operands are kept.
///
/// | Owner | Operands | Regions: arguments → yields |
/// | --- | --- | --- |
/// | `scf.if` | condition | none → results, twice |
/// | `scf.index_switch` | index | none → results, for the default and then each case |
/// | `scf.for` | start, end, step, state | counter, state → state |
/// | `scf.while` | state | state → condition, results; then results → state |
#[derive(Clone, Debug, Default, Hash)]
pub struct Region {
    pub arguments: Values,
    pub ops: Vec<OpId>,
    pub yields: Values,
    pub notes: Option<Arc<RegionNotes>>,
}

/// What MLIR text said of a region's arguments and terminator.
#[derive(Debug, Default, Hash)]
pub struct RegionNotes {
    pub arguments: Vec<Span>,
    pub terminator: Span,
    pub attributes: Dictionary,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Function {
    pub name: String,
    /// A kernel is launched, not called. It returns nothing, and a buffer that it writes overlaps no other.
    pub is_kernel: bool,
    /// How many invocations a kernel's workgroups must have, if it depends on that.
    pub group_size: Option<u32>,
    /// Whether a kernel's last buffer is the log of its `println!`s, which the launch must add.
    pub prints: bool,
    /// How a kernel's buffers are bound. Only lowering and the emitter read it.
    pub addressing: Addressing,
    /// Whether the last passes have begun. What they add does not count against the limits on a kernel's size and depth.
    pub is_lowered: bool,
    /// Only a function that was read from text has one.
    pub header: Option<Arc<Header>>,
    pub body: Region,
    pub(super) ops: Vec<Op>,
    pub(super) values: Vec<(Type, Option<OpId>)>,
}

impl Function {
    pub fn op(&self, id: OpId) -> &Op {
        &self.ops[id.index()]
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].0
    }

    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 8]> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// The op that gives `value`, unless it is a region's argument.
    pub fn definition(&self, value: Value) -> Option<&Op> {
        self.definition_id(value).map(|id| self.op(id))
    }

    pub fn definition_id(&self, value: Value) -> Option<OpId> {
        self.values[value.index()].1
    }

    /// The operands of the op that gives `value`, if that op is a `kind`.
    pub fn operands_of(&self, value: Value, kind: OpKind) -> Option<&[Value]> {
        self.definition(value).filter(|op| op.kind == kind).map(|op| &op.operands[..])
    }

    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        match self.definition(value)?.attr {
            Attr::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// Element `lane` of a constant vector or tensor, or a constant scalar.
    pub fn constant_lane(&self, value: Value, lane: usize) -> Option<u64> {
        match &self.definition(value)?.attr {
            Attr::Bits(bits) => Some(*bits),
            Attr::Elements(elements) => elements.get(lane).copied(),
            _ => None,
        }
    }

    /// Whether `value` is a constant whose elements all equal `number`, and in sign too.
    pub fn is_float_constant(&self, value: Value, number: f64) -> bool {
        self.constant_bits(value).is_some_and(|bits| self.ty(value).float(bits).to_bits() == number.to_bits())
    }

    pub fn table(&self, memref: Value) -> Option<&Arc<Table>> {
        match &self.definition(memref)?.attr {
            Attr::Table(table) => Some(table),
            _ => None,
        }
    }

    /// Whether `op` may be moved, repeated or dropped freely.
    pub fn is_speculatable(&self, op: &Op) -> bool {
        op.kind.is_pure() || (op.kind == OpKind::Load && self.table(op.operands[0]).is_some())
    }

    /// An upper bound on [`Value::index`].
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// An upper bound on [`OpId::index`].
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    pub fn ops_in<'a>(&'a self, region: &'a Region) -> impl DoubleEndedIterator<Item = &'a Op> {
        region.ops.iter().map(|&id| self.op(id))
    }

    /// The ops in `region` at any depth, each before those that it holds.
    pub fn walk<'a>(&'a self, region: &'a Region) -> impl Iterator<Item = &'a Op> {
        let mut pending = vec![region.ops.iter()];
        std::iter::from_fn(move || {
            loop {
                let Some(&id) = pending.last_mut()?.next() else {
                    pending.pop();
                    continue;
                };
                let op = self.op(id);
                pending.extend(op.regions.iter().rev().map(|region| region.ops.iter()));
                return Some(op);
            }
        })
    }

    /// Whether anything in the function may store to `memref`.
    pub fn may_write(&self, memref: Value) -> bool {
        self.walk(&self.body).any(|op| op.kind.has_effects() && op.operands.contains(&memref))
    }

    /// The memrefs that it may store to or update.
    pub fn written_memrefs(&self) -> FxHashSet<Value> {
        self.walk(&self.body).filter_map(Op::written_memref).collect()
    }

    /// Which of the buffer parameters `memref` is. `None` for a table or an array.
    pub fn buffer_number(&self, memref: Value) -> Option<u32> {
        let mut buffers = self.body.arguments.iter().filter(|&&parameter| !self.ty(parameter).is_scalar());
        buffers.position(|&buffer| buffer == memref).map(|number| number as u32)
    }

    /// Whether `memref` is an array of the invocation's own.
    pub fn is_private(&self, memref: Value) -> bool {
        self.operands_of(memref, OpKind::Alloca).is_some() && !self.ty(memref).is_shared()
    }

    /// The memrefs that are compared and swapped. Every load from one is atomic.
    pub fn swapped_memrefs(&self) -> FxHashSet<Value> {
        self.walk(&self.body).filter(|op| op.kind == OpKind::CompareExchange).map(|op| op.operands[1]).collect()
    }

    pub fn contains(&self, kind: OpKind) -> bool {
        self.walk(&self.body).any(|op| op.kind == kind)
    }

    pub fn signature(&self) -> Signature {
        let types = |values| self.types(values).to_vec();
        let inferred = || Signature { parameters: types(&self.body.arguments), results: types(&self.body.yields) };
        self.header.as_ref().map_or_else(inferred, |header| header.signature.clone())
    }

    /// Where it is defined.
    pub fn span(&self) -> Span {
        self.header.as_ref().map(|header| header.span.clone()).unwrap_or_default()
    }
}
