//! An invocation's own variables and constants of any shape, as the front ends hold them.
//!
//! A scalar outside any array is a [`Variable`]. One inside has a *column*: a flat array with all its copies. So
//! `[(f32, [u32; 3]); 8]` is a column of 8 floats and one of 24 integers, and any element is one load away.
//!
//! Each column has its scalar's own type, and [`optimize_arrays`](crate::passes::optimize_arrays) decides for each
//! whether it goes into registers. A constant's columns are tables.

mod position;
mod shape;

use std::rc::Rc;
use std::sync::Arc;

use self::position::Position;
pub use self::shape::Shape;
use crate::{Attr, Flow, Mark, OpKind, SHORT_ARRAY, Table, Type, Value, Variable};

/// A local variable or a constant, or a part of one.
#[derive(Clone)]
pub struct Local {
    storage: Rc<Storage>,
    position: Position,
    is_constant: bool,
}

/// Where the scalars of a [`Shape`] are.
enum Storage {
    Variable(Variable, Type),
    /// A memref, and the type of the scalars in it.
    Column(Value, Type),
    /// A constant column whose elements all have these bits.
    Uniform(u64, Type),
    Fields(Vec<Rc<Storage>>),
    Items(Rc<Storage>, usize),
}

impl Storage {
    /// `copies` is how many the arrays around `shape` hold, if there are any.
    fn new(flow: &mut Flow, shape: &Shape, copies: Option<u64>) -> Rc<Self> {
        Rc::new(match (shape, copies) {
            (&Shape::Scalar(ty), None) => Self::Variable(flow.variable(ty), ty),
            (&Shape::Scalar(ty), Some(copies)) => {
                let array = Type::array(ty.stored(), copies, false);
                Self::Column(flow.single(OpKind::Alloca, &[], Attr::None, array), ty)
            }
            (Shape::Aggregate(fields), _) => {
                Self::Fields(fields.iter().map(|field| Self::new(flow, field, copies)).collect())
            }
            (Shape::Array(_, 0), _) => Self::Fields(Vec::new()),
            (Shape::Array(item, count), _) => {
                let copies = copies.unwrap_or(1).saturating_mul(*count as u64);
                Self::Items(Self::new(flow, item, Some(copies)), *count)
            }
        })
    }

    /// `starts` says where in `bits` each copy of `shape` begins.
    fn constant(flow: &mut Flow, shape: &Shape, bits: &[u64], starts: &[usize]) -> Rc<Self> {
        Rc::new(match shape {
            &Shape::Scalar(ty) => {
                let bits = Vec::from_iter(starts.iter().map(|&start| bits[start]));
                if bits.iter().all(|&other| other == bits[0]) {
                    Self::Uniform(bits[0], ty)
                } else {
                    Self::Column(flow.global(Arc::new(Table { element: ty.stored(), bits })), ty)
                }
            }
            Shape::Aggregate(fields) => {
                let mut storages = Vec::new();
                let mut offset = 0;
                for field in fields {
                    storages.push(Self::constant(flow, field, &bits[offset..], starts));
                    offset += field.scalar_count() as usize;
                }
                Self::Fields(storages)
            }
            Shape::Array(_, 0) => Self::Fields(Vec::new()),
            Shape::Array(item, count) => {
                let stride = item.scalar_count() as usize;
                let mut item_starts = Vec::new();
                for start in starts {
                    item_starts.extend((0..*count).map(|index| start + index * stride));
                }
                Self::Items(Self::constant(flow, item, bits, &item_starts), *count)
            }
        })
    }

    fn shape(&self) -> Shape {
        match self {
            Self::Variable(_, ty) | Self::Column(_, ty) | Self::Uniform(_, ty) => Shape::Scalar(*ty),
            Self::Fields(fields) => Shape::Aggregate(fields.iter().map(|field| field.shape()).collect()),
            Self::Items(item, count) => Shape::Array(item.shape().into(), *count),
        }
    }
}

/// The elements of one column that belong to a place. They lie side by side.
struct Run {
    first: Local,
    ty: Type,
    length: u64,
}

impl Local {
    /// A new variable. What its arrays hold is undefined until they are written, and they can be used only inside the
    /// part of `flow` that is open now.
    pub fn new(flow: &mut Flow, shape: &Shape) -> Self {
        Self { storage: Storage::new(flow, shape, None), position: Position::default(), is_constant: false }
    }

    /// A constant, whose scalars have these `bits` in order.
    pub fn constant(flow: &mut Flow, shape: &Shape, bits: &[u64]) -> Self {
        Self { storage: Storage::constant(flow, shape, bits, &[0]), position: Position::default(), is_constant: true }
    }

    /// Whether it is a [constant](Self::constant) or a part of one, and so cannot be stored to.
    pub fn is_constant(&self) -> bool {
        self.is_constant
    }

    /// What it holds. An empty array comes back as an empty tuple.
    pub fn shape(&self) -> Shape {
        self.storage.shape()
    }

    /// Whether it is an array that has elements.
    pub fn is_array(&self) -> bool {
        matches!(*self.storage, Storage::Items(..))
    }

    /// How many fields or elements it has. `None` for a scalar.
    pub fn part_count(&self) -> Option<usize> {
        match &*self.storage {
            Storage::Fields(fields) => Some(fields.len()),
            Storage::Items(_, count) => Some(*count),
            _ => None,
        }
    }

    /// A field or an element.
    pub fn part(&self, index: usize) -> Self {
        match &*self.storage {
            Storage::Fields(fields) => Self { storage: fields[index].clone(), ..*self },
            Storage::Items(item, count) => {
                let position = self.position.times(*count as u64).plus(index as u64);
                Self { storage: item.clone(), position, ..*self }
            }
            _ => unreachable!("a scalar has no parts"),
        }
    }

    /// An array's element. `index` is an `i32`, and must be in bounds even after a failed assertion.
    pub fn item(&self, flow: &mut Flow, index: Value) -> Self {
        let first = self.part(0);
        Self { position: first.position.plus_computed(flow, index), ..first }
    }

    /// The value that says which element of its arrays it is in, unless constants do.
    pub fn computed_index_mut(&mut self) -> Option<&mut Value> {
        self.position.computed.as_mut()
    }

    /// Whether it is the same place as `other`, but for that value.
    pub fn is_like(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.storage, &other.storage) && self.position.is_like(other.position)
    }

    /// Whether it and `other` have any variable or column in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        let others = other.runs();
        self.runs().iter().any(|own| others.iter().any(|run| Rc::ptr_eq(&own.first.storage, &run.first.storage)))
    }

    /// The arrays or tables that hold it.
    pub fn columns(&self) -> Vec<Value> {
        let column = |run: Run| if let Storage::Column(column, _) = *run.first.storage { Some(column) } else { None };
        self.runs().into_iter().filter_map(column).collect()
    }

    /// Whether it is a variable, or a part of one, that was made after `mark`.
    pub fn is_newer_than(&self, flow: &Flow, mark: Mark) -> bool {
        let is_newer = |run: &Run| match *run.first.storage {
            Storage::Variable(variable, _) => mark.precedes_variable(variable),
            Storage::Column(column, _) => mark.precedes_value(flow, column),
            _ => false,
        };
        !self.is_constant && self.runs().iter().any(is_newer)
    }

    /// The place of each of its scalars, in order.
    pub fn scalars(&self) -> Vec<Self> {
        match self.part_count() {
            Some(count) => (0..count).flat_map(|index| self.part(index).scalars()).collect(),
            None => vec![self.clone()],
        }
    }

    /// What this scalar holds.
    pub fn load(&self, flow: &mut Flow) -> Value {
        match *self.storage {
            Storage::Variable(variable, _) => flow.read(variable),
            Storage::Uniform(bits, ty) => flow.constant(ty, bits),
            Storage::Column(column, ty) => {
                let index = self.position.index(flow);
                let stored = flow.load(column, index);
                flow.unpack(stored, ty)
            }
            _ => unreachable!("only a scalar is loaded"),
        }
    }

    /// Stores in this scalar.
    pub fn store(&self, flow: &mut Flow, value: Value) {
        match *self.storage {
            Storage::Variable(variable, _) => flow.write(variable, value),
            Storage::Column(column, _) if !self.is_constant => {
                let stored = flow.pack(value);
                let index = self.position.index(flow);
                flow.store(stored, column, index);
            }
            _ => unreachable!("only a scalar of a variable is stored"),
        }
    }

    /// Stores all that `source` holds, which has the same shape and does not overlap it.
    pub fn copy_from(&self, flow: &mut Flow, source: &Self) {
        for (run, source) in self.runs().iter().zip(source.runs()) {
            run.copy_from(flow, &source.first);
        }
    }

    /// Stores zeros.
    pub fn clear(&self, flow: &mut Flow) {
        for run in self.runs() {
            let zeros = Self { storage: Storage::Uniform(0, run.ty).into(), ..run.first };
            run.copy_from(flow, &zeros);
        }
    }

    /// Between two columns, a short scalar stays in its word, so that the passes see a plain copy.
    fn copy_scalar(&self, flow: &mut Flow, source: &Self) {
        let (&Storage::Column(to, _), &Storage::Column(from, _)) = (&*self.storage, &*source.storage) else {
            let value = source.load(flow);
            return self.store(flow, value);
        };
        let source_index = source.position.index(flow);
        let stored = flow.load(from, source_index);
        let index = self.position.index(flow);
        flow.store(stored, to, index);
    }

    fn runs(&self) -> Vec<Run> {
        match *self.storage {
            Storage::Fields(ref fields) => (0..fields.len()).flat_map(|index| self.part(index).runs()).collect(),
            Storage::Items(_, count) => {
                let repeated = |run: Run| Run { length: run.length.saturating_mul(count as u64), ..run };
                self.part(0).runs().into_iter().map(repeated).collect()
            }
            Storage::Variable(_, ty) | Storage::Column(_, ty) | Storage::Uniform(_, ty) => {
                vec![Run { first: self.clone(), ty, length: 1 }]
            }
        }
    }

    /// Another element of the same column.
    fn at(&self, position: Position) -> Self {
        Self { position, ..self.clone() }
    }
}

impl Run {
    /// Copies as many scalars as it has, from `source` on.
    fn copy_from(&self, flow: &mut Flow, source: &Local) {
        let Self { first, length, .. } = self;
        if *length <= SHORT_ARRAY {
            for distance in 0..*length {
                let from = source.position.plus(distance);
                let to = first.position.plus(distance);
                first.at(to).copy_scalar(flow, &source.at(from));
            }
            return;
        }

        let start = flow.constant(Type::I32, 0);
        let end = flow.constant(Type::I32, *length);
        let distance = flow.open_for(Type::I32);
        let from = source.position.plus_computed(flow, distance);
        let to = first.position.plus_computed(flow, distance);
        first.at(to).copy_scalar(flow, &source.at(from));
        flow.close_for(distance, start, end, false);
    }
}
