//! Functions, regions and ops.
//!
//! A [`Function`] owns all of its ops and values, in two arenas. A [`Value`] or an [`OpId`] is an index into one of
//! those, so it means nothing in another function, not even in a copy that a pass has made.

use std::sync::Arc;
use std::{fmt, mem};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{
    Addressing, Attribute, Caption, Dictionary, Element, Error, Flags, FloatPredicate, Foreign, Formatters, FunctionId,
    FunctionType, Header, InlinedCall, IntPredicate, MAX_OPS, Notes, OpKind, Premise, Report, Rounding, Tiling, Type,
};

/// The attribute that makes a load atomic.
pub(crate) const ATOMIC: &str = "vulp.atomic";

/// The attribute of a conversion to an integer that need not saturate.
pub(crate) const IN_RANGE: &str = "vulp.in_range";

/// The attribute of a branch that must not become selects.
pub(crate) const KEPT: &str = "vulp.kept";

/// The attribute of a shared array whose contents need not last.
pub(crate) const TRANSIENT: &str = "vulp.transient";

/// An SSA value of one function: the result of an op, or an argument of a region.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub(crate) u32);

impl Value {
    /// Its number, for tables of [`Function::value_count`] entries. Values are numbered in the order they were made.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A list of values, which allocates only if it is long.
pub type Values = SmallVec<[Value; 4]>;

/// Names an op of one function. [`Function::op`] looks it up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OpId(pub(crate) u32);

impl OpId {
    /// Its number, for tables of [`Function::op_count`] entries.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A location in a source file. The default is an unknown one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The file's name, or `None` if the location is unknown.
    pub file: Option<Arc<str>>,
    /// From 1.
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    /// What else its front end knows of it. This is one pointer, since every op and error has a span.
    pub detail: Option<Arc<SpanDetail>>,
}

/// What a front end knows of a location besides its line.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum SpanDetail {
    /// The `loc(…)` that MLIR text gave it.
    Location(String),
    /// The call of the function that it is in, which a Rust kernel has inlined.
    Call(InlinedCall),
}

impl Span {
    /// The `loc(…)` that MLIR text gave it.
    pub fn location(&self) -> Option<&str> {
        if let SpanDetail::Location(text) = self.detail.as_deref()? { Some(text) } else { None }
    }

    /// Whether it names a file, and so a line and a column.
    pub(crate) fn is_known(&self) -> bool {
        self.file.is_some()
    }

    /// Whether it is equal to `other` and shares its file's name and its detail, which is quicker to tell than equality alone.
    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        let identity = |span: &Self| {
            (span.line, span.column, span.file.as_deref().map(str::as_ptr), span.detail.as_ref().map(Arc::as_ptr))
        };
        identity(self) == identity(other)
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
#[derive(PartialEq, Eq, Hash)]
pub struct Table {
    /// The type of each element.
    pub element: Element,
    /// The bits of each element.
    pub bits: Vec<u64>,
}

impl Table {
    /// The type of a memref that holds it.
    pub fn ty(&self) -> Type {
        Type::array(self.element, self.bits.len() as u64, false)
    }

    /// A table of elements from their little-endian bytes. A partial last element is dropped.
    pub fn from_bytes(element: Element, bytes: &[u8]) -> Self {
        Self { element, bits: bytes.chunks_exact(element.bytes()).map(from_le_bytes).collect() }
    }

    /// Its elements, as little-endian bytes.
    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(self.element.bytes()))
    }
}

/// Reads up to eight little-endian bytes.
pub(crate) fn from_le_bytes(bytes: &[u8]) -> u64 {
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(padded)
}

/// The part of an op's meaning that is fixed at compile time, beside its kind.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Attr {
    /// The kind says it all.
    None,
    /// A constant's bits: those of a scalar, or of every element of a vector or tensor.
    Bits(u64),
    /// The elements of a constant vector or tensor, which are not all alike.
    Elements(Arc<[u64]>),
    /// A constant that vulp cannot compute with.
    Opaque(Box<Attribute>),
    /// What an `arith.cmpi` tests.
    Int(IntPredicate),
    /// What an `arith.cmpf` tests.
    Float(FloatPredicate),
    /// What a `memref.get_global` gives.
    Table(Arc<Table>),
    /// The message of an assertion.
    Message(Arc<str>),
    /// The message of an assertion that reports values too.
    Report(Arc<Report>),
    /// The function that a `func.call` calls, or that a `vulp.define` stands for.
    Callee(FunctionId),
    /// An `scf.for` that compares its counter as unsigned.
    Unsigned,
    /// The direction of an op that [takes one](OpKind::takes_rounding).
    Rounding(Rounding),
    /// An inexact op that the `native` library must compute, whichever library is chosen.
    Native,
    /// The op by which a reduction or an atomic combines two values. `None` keeps the second.
    Combine(Option<OpKind>),
    /// The axis of the grid that an op asks about: 0 for x, 1 for y, 2 for z.
    Axis(usize),
    /// The cases of a switch, or a position in a vector, in which [`Attr::DYNAMIC`] stands for the next operand.
    Integers(Arc<[u64]>),
    /// The whole of an op that vulp does not interpret.
    Foreign(Arc<Foreign>),
}

impl Attr {
    /// In a position in a vector, an index that an operand gives at run time.
    pub const DYNAMIC: u64 = 1 << 63;

    /// The attribute of a constant with these elements: [`Bits`](Self::Bits) if they are all alike.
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

    /// The captions of the values that an assertion reports, if it reports any.
    pub fn captions(&self) -> &[Caption] {
        if let Self::Report(report) = self { &report.captions } else { &[] }
    }

    /// The number of the [formatter](Function::formatters) that makes an assertion's message, if it has one.
    pub fn formatter(&self) -> Option<u32> {
        if let Self::Report(report) = self { report.formatter } else { None }
    }

    /// Its integers, if it is a list of them.
    pub fn integers(&self) -> &[u64] {
        if let Self::Integers(integers) = self { integers } else { &[] }
    }
}

/// An operation: one instruction, or a branch or loop with the regions that it holds.
#[derive(Clone, Hash)]
pub struct Op {
    /// Its row of the op table.
    pub kind: OpKind,
    /// The values that it takes, in MLIR's order.
    pub operands: Values,
    /// The values that it defines.
    pub results: Values,
    /// Its constant, predicate, message or the like.
    pub attr: Attr,
    /// The arms of a branch, or the parts of a loop. [`Region`] lists them.
    pub regions: Vec<Region>,
    /// Where in the source it comes from.
    pub span: Span,
    /// Its flags, and its other attributes.
    pub notes: Notes,
}

impl Op {
    /// Its operands, and what its regions yield. What the ops inside those use is left out.
    pub fn uses(&self) -> impl Iterator<Item = &Value> {
        self.operands.iter().chain(self.regions.iter().flat_map(|region| &region.yields))
    }

    /// The arguments of all its regions.
    pub(crate) fn region_arguments(&self) -> impl Iterator<Item = &Value> {
        self.regions.iter().flat_map(|region| &region.arguments)
    }

    /// The memref that it stores to or updates.
    pub fn written_memref(&self) -> Option<Value> {
        match self.kind {
            OpKind::Store | OpKind::AtomicRmw | OpKind::CompareExchange => Some(self.operands[1]),
            OpKind::StoreVector => Some(self.operands[0]),
            _ => None,
        }
    }

    /// The memref that it loads from, stores to or updates.
    pub fn accessed_memref(&self) -> Option<Value> {
        match self.kind {
            OpKind::Load | OpKind::LoadVector => Some(self.operands[0]),
            _ => self.written_memref(),
        }
    }

    /// Whether it declares [a transient array](crate::Builder::make_last_array_transient).
    pub fn is_transient(&self) -> bool {
        self.notes.attributes.get(TRANSIENT).is_some()
    }

    /// Whether it is a load that [asks to be atomic](crate::Builder::load_atomically).
    pub fn is_atomic_load(&self) -> bool {
        self.notes.attributes.get(ATOMIC).is_some()
    }

    /// Whether it is a conversion whose operand is [known to fit](crate::Builder::convert_in_range).
    pub fn is_in_range(&self) -> bool {
        self.notes.attributes.get(IN_RANGE).is_some()
    }

    /// Whether it is a branch that is [to be kept](crate::Builder::keep_branch).
    pub fn is_kept_branch(&self) -> bool {
        self.notes.attributes.get(KEPT).is_some()
    }

    /// Its name in MLIR text. `function` is the one that holds it.
    pub fn spelled<'a>(&'a self, function: &Function) -> &'a str {
        match &self.attr {
            Attr::Foreign(foreign) => &foreign.operation.name,
            _ if self.notes.flags.has(Flags::INDEX_DIALECT) => {
                let name = self.kind.index_name(&function.types(&self.operands), &function.types(&self.results));
                // If its types are wrong for that dialect, the error that says so still needs its name.
                name.or(self.kind.index_name(&[], &[Type::Index])).unwrap_or(self.kind.name())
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
#[derive(Clone, Default, Hash)]
pub struct Region {
    /// The values that its owner passes in. For a function's body, they are the parameters.
    pub arguments: Values,
    /// Its own ops, in the order that they run.
    pub ops: Vec<OpId>,
    /// The terminator's operands. For a function's body, they are what it returns.
    pub yields: Values,
    /// Only a region that was read from text has them.
    pub notes: Option<Arc<RegionNotes>>,
}

/// What MLIR text said of a region's arguments and terminator, so that it can be printed again.
#[derive(Default, Hash)]
pub struct RegionNotes {
    /// The location of each argument.
    pub arguments: Vec<Span>,
    /// The location of the terminator.
    pub terminator: Span,
    /// The terminator's attributes.
    pub attributes: Dictionary,
}

/// A function or a kernel, in SSA form. A [`Builder`](crate::Builder) makes one, and a pass makes a changed copy.
#[derive(Clone, Default, Hash)]
pub struct Function {
    /// Its symbol, without the `@`.
    pub name: String,
    /// A kernel is launched, not called. It returns nothing, and a buffer that it writes overlaps no other.
    pub is_kernel: bool,
    /// How many invocations a kernel's workgroups must have, if it depends on that.
    pub group_size: Option<u32>,
    /// Their width, height and depth, if it depends on those too. The product is the `group_size`.
    pub group_shape: Option<[u32; 3]>,
    /// How a [tiled](Self::is_tiled) kernel is dispatched, once a pass has settled that.
    pub tiling: Option<Tiling>,
    /// Whether a kernel's last buffer is the log of its `println!`s, which the launch must add.
    pub prints: bool,
    /// What makes the messages of a Rust kernel's assertions on the host.
    pub formatters: Formatters,
    /// How a kernel's buffers are bound. Only lowering and the emitter read it.
    pub addressing: Addressing,
    /// What a kernel may take for granted about its launches.
    pub premises: Arc<[Premise]>,
    /// Whether the last passes have begun. What they add does not count against the limits on a kernel's size and
    /// depth.
    pub is_lowered: bool,
    /// How many ops it would have more, had its repeats not been rolled into loops. It takes as long as if it had them.
    pub rolled_ops: usize,
    /// Only a function that was read from text has one.
    pub header: Option<Arc<Header>>,
    /// Its parameters, its outermost ops and what it returns.
    pub body: Region,
    /// Every op that was made for it, whether or not a region holds it now.
    pub(crate) ops: Vec<Op>,
    /// Each value's type, and the op that defines it.
    pub(crate) values: Vec<(Type, Option<OpId>)>,
}

/// Shows only the name. To see the ops, use `vulp_mlir::text::print`.
impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.name)
    }
}

impl Function {
    /// The op that `id` names.
    #[inline]
    pub fn op(&self, id: OpId) -> &Op {
        &self.ops[id.index()]
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].0
    }

    /// The type of each of `values`.
    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 8]> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// The op that gives `value`, unless it is a region's argument.
    #[inline]
    pub fn definition(&self, value: Value) -> Option<&Op> {
        self.definition_id(value).map(|id| self.op(id))
    }

    /// The id of that [definition](Self::definition).
    #[inline]
    pub fn definition_id(&self, value: Value) -> Option<OpId> {
        self.values[value.index()].1
    }

    /// The operands of the op that gives `value`, if that op is a `kind`.
    #[inline]
    pub fn operands_of(&self, value: Value, kind: OpKind) -> Option<&[Value]> {
        self.definition(value).filter(|op| op.kind == kind).map(|op| &op.operands[..])
    }

    /// The first of [those operands](Self::operands_of), such as what a conversion converts.
    pub fn operand_of(&self, value: Value, kind: OpKind) -> Option<Value> {
        Some(self.operands_of(value, kind)?[0])
    }

    /// The predicate and the two operands of the `arith.cmpi` that gives `condition`, if one does.
    pub fn comparison(&self, condition: Value) -> Option<(IntPredicate, Value, Value)> {
        let op = self.definition(condition)?;
        let Attr::Int(predicate) = op.attr else { return None };
        Some((predicate, op.operands[0], op.operands[1]))
    }

    /// The bits of `value`, if it is a constant scalar, or a constant whose elements are all alike.
    #[inline]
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

    /// The contents of `memref`, if it is a constant array.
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

    /// The ops of `region` itself, without those that they hold.
    pub fn ops_in<'a>(&'a self, region: &'a Region) -> impl DoubleEndedIterator<Item = &'a Op> {
        region.ops.iter().map(|&id| self.op(id))
    }

    /// The ops in `region` at any depth, each before those that it holds.
    pub fn walk<'a>(&'a self, region: &'a Region) -> impl Iterator<Item = &'a Op> {
        let mut current = region.ops.iter();
        let mut pending = Vec::new();
        std::iter::from_fn(move || {
            loop {
                let Some(&id) = current.next() else {
                    current = pending.pop()?;
                    continue;
                };
                let op = self.op(id);
                for region in op.regions.iter().rev() {
                    pending.push(mem::replace(&mut current, region.ops.iter()));
                }
                return Some(op);
            }
        })
    }

    /// [Walks](Self::walk) the regions of `op`.
    pub fn walk_inside<'a>(&'a self, op: &'a Op) -> impl Iterator<Item = &'a Op> {
        op.regions.iter().flat_map(|region| self.walk(region))
    }

    /// [Walks](Self::walk) the whole body.
    pub fn all_ops(&self) -> impl Iterator<Item = &Op> {
        self.walk(&self.body)
    }

    /// The memref that `memref` is a [view](OpKind::View) of, or else `memref` itself.
    #[inline]
    pub fn viewed(&self, memref: Value) -> Value {
        self.operand_of(memref, OpKind::View).unwrap_or(memref)
    }

    /// Whether `memref` or a view of it is an operand of any op with effects. That takes in calls and unknown ops,
    /// which may store.
    pub fn may_write(&self, memref: Value) -> bool {
        let is_same = |&operand: &Value| operand == memref || self.viewed(operand) == memref;
        self.all_ops().any(|op| op.kind.has_effects() && op.operands.iter().any(is_same))
    }

    /// The memrefs that its own stores and atomics write to.
    pub fn written_memrefs(&self) -> FxHashSet<Value> {
        self.all_ops().filter_map(Op::written_memref).collect()
    }

    /// Its parameters that are buffers.
    pub fn buffers(&self) -> impl Iterator<Item = Value> {
        self.body.arguments.iter().copied().filter(|&parameter| !self.ty(parameter).is_scalar())
    }

    /// Its other parameters.
    pub fn scalars(&self) -> impl Iterator<Item = Value> {
        self.body.arguments.iter().copied().filter(|&parameter| self.ty(parameter).is_scalar())
    }

    /// The index of `memref` among its [buffers](Self::buffers). `None` for a table or an array.
    pub fn buffer_number(&self, memref: Value) -> Option<u32> {
        self.buffers().position(|buffer| buffer == memref).map(|number| number as u32)
    }

    /// The [number](Self::buffer_number) of the buffer whose length `length` is, as an index.
    pub fn measured_buffer(&self, length: Value) -> Option<u32> {
        let dim = self.operand_of(length, OpKind::IndexCastUI)?;
        self.buffer_number(self.operand_of(dim, OpKind::Dim)?)
    }

    /// Whether `memref` is an array that each invocation has for itself.
    pub fn is_private(&self, memref: Value) -> bool {
        self.operands_of(memref, OpKind::Alloca).is_some() && !self.ty(memref).is_shared()
    }

    /// The memrefs that are compared and swapped. Every load from one is atomic.
    pub fn swapped_memrefs(&self) -> FxHashSet<Value> {
        self.all_ops().filter(|op| op.kind == OpKind::CompareExchange).map(|op| op.operands[1]).collect()
    }

    /// Whether it has an op of this kind, at any depth.
    pub fn contains(&self, kind: OpKind) -> bool {
        self.all_ops().any(|op| op.kind == kind)
    }

    /// The types of its parameters and results.
    pub fn signature(&self) -> FunctionType {
        if let Some(header) = &self.header {
            return header.signature.clone();
        }
        let types = |values| self.types(values).to_vec();
        FunctionType { parameters: types(&self.body.arguments), results: types(&self.body.yields) }
    }

    /// Where it is defined, if it was read from text.
    pub fn span(&self) -> Span {
        self.header.as_ref().map(|header| header.span.clone()).unwrap_or_default()
    }

    /// The error for growing past [`MAX_OPS`] at `span`.
    pub(crate) fn too_large(&self, span: &Span) -> Error {
        Error::invalid(span, format!("`{}` has more than {MAX_OPS} operations once its calls are inlined", self.name))
    }
}
