//! Modules, functions, regions and ops.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Element, FloatPredicate, IntPredicate, OpKind, Type};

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

/// A function's place in its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

/// A place in a source file. The default is an unknown place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: Option<Arc<str>>,
    pub line: u32,
    pub column: u32,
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
        Type::MemRef(self.element, Some(self.bits.len() as u32))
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
    Bits(u64),
    Int(IntPredicate),
    Float(FloatPredicate),
    Table(Arc<Table>),
    Message(Arc<str>),
    Callee(FunctionId),
    /// An `scf.for` that compares its counter as unsigned.
    Unsigned,
}

#[derive(Clone, Debug, Hash)]
pub struct Op {
    pub kind: OpKind,
    pub operands: Values,
    pub results: Values,
    pub attr: Attr,
    pub regions: Vec<Region>,
    pub span: Span,
}

/// A straight line of ops. Its terminator is implied by its owner, and only the terminator's operands are kept.
///
/// | Owner | Operands | Regions: arguments → yields |
/// | --- | --- | --- |
/// | `scf.if` | condition | none → results, twice |
/// | `scf.for` | start, end, step, state | counter, state → state |
/// | `scf.while` | state | state → condition, results; then results → state |
#[derive(Clone, Debug, Default, Hash)]
pub struct Region {
    pub arguments: Values,
    pub ops: Vec<OpId>,
    pub yields: Values,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Function {
    pub name: String,
    /// A kernel is launched, not called. It returns nothing, and a buffer that it writes overlaps no other.
    pub is_kernel: bool,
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
        self.walk(&self.body).any(|op| matches!(op.kind, OpKind::Store | OpKind::Call) && op.operands.contains(&memref))
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Module {
    pub functions: Vec<Function>,
}

impl Module {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}

impl From<Function> for Module {
    fn from(function: Function) -> Self {
        Self { functions: vec![function] }
    }
}
