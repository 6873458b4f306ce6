//! A type as a list of scalars, and where each of them lies.

use std::ops::Add;
use std::sync::Arc;

use naga::common::wgsl::TypeContext;
use naga::proc::{IndexableLength, TypeResolution};
use naga::{Handle, Module, Scalar, ScalarKind, TypeInner, VectorSize};
use rustc_hash::FxHashMap;
use vulp_ir::Type;

/// WGSL promises 15.
const MAX_NESTING: usize = 64;

pub(crate) fn ir_type(scalar: Scalar) -> Type {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Bool, _) => Type::I1,
        (ScalarKind::Float, 2) => Type::F16,
        (ScalarKind::Float, 4) => Type::F32,
        (ScalarKind::Float | ScalarKind::AbstractFloat, _) => Type::F64,
        (_, bytes) => Type::int(8 * u32::from(bytes)),
    }
}

/// A size or an offset, in each of the ways that memory is laid out.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    /// One for each scalar.
    pub lanes: u64,
    /// The same, but two for a scalar of 64 bits.
    pub words: u64,
    /// By WGSL's rules, with padding.
    pub bytes: u64,
}

impl Extent {
    pub(crate) fn times(self, count: u64) -> Self {
        let [lanes, words, bytes] = [self.lanes, self.words, self.bytes].map(|size| size.saturating_mul(count));
        Self { lanes, words, bytes }
    }
}

impl Add for Extent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { lanes: self.lanes + other.lanes, words: self.words + other.words, bytes: self.bytes + other.bytes }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Leaf {
    pub scalar: Scalar,
    pub is_atomic: bool,
}

impl Leaf {
    pub(crate) fn ty(self) -> Type {
        ir_type(self.scalar)
    }
}

pub(crate) enum Parts {
    Leaf(Leaf),
    /// A vector, a matrix of columns, or an array. One with no `count` is as long as its buffer allows.
    List {
        item: Arc<Shape>,
        stride: Extent,
        count: Option<u64>,
    },
    Struct(Vec<(Extent, Arc<Shape>)>),
}

pub(crate) struct Shape {
    pub parts: Parts,
    /// To the end of its last scalar. An array of no fixed length counts as one whole element.
    pub size: Extent,
    /// Each kind of scalar in it, once.
    pub leaves: Vec<Leaf>,
    pub has_array: bool,
    nesting: usize,
}

impl Shape {
    fn leaf(scalar: Scalar, is_atomic: bool) -> Arc<Self> {
        let leaf = Leaf { scalar, is_atomic };
        let bytes = u64::from(scalar.width);
        let size = Extent { lanes: 1, words: bytes.div_ceil(4), bytes };
        Arc::new(Self { parts: Parts::Leaf(leaf), size, leaves: vec![leaf], has_array: false, nesting: 0 })
    }

    fn list(item: Arc<Self>, bytes: u64, count: Option<u64>, is_array: bool) -> Arc<Self> {
        let stride = Extent { bytes, ..item.size };
        let size = count.map_or(stride, |count| stride.times(count.saturating_sub(1)) + item.size);
        let leaves = item.leaves.clone();
        let nesting = item.nesting + 1;
        Arc::new(Self { parts: Parts::List { item, stride, count }, size, leaves, has_array: is_array, nesting })
    }

    fn vector(scalar: Scalar, size: VectorSize) -> Arc<Self> {
        Self::list(Self::leaf(scalar, false), scalar.width.into(), Some(size as u64), false)
    }

    /// `members` come with their offsets in bytes.
    fn of_members(members: Vec<(u32, Arc<Self>)>) -> Arc<Self> {
        let mut size = Extent::default();
        let mut leaves = Vec::new();
        let mut has_array = false;
        let mut nesting = 0;
        let place = |(offset, member): (u32, Arc<Self>)| {
            let start = Extent { bytes: offset.into(), ..size };
            size = start + member.size;
            leaves.extend(member.leaves.iter().filter(|leaf| !leaves.contains(*leaf)).copied().collect::<Vec<_>>());
            (has_array, nesting) = (has_array || member.has_array, nesting.max(member.nesting + 1));
            (start, member)
        };
        let parts = Parts::Struct(members.into_iter().map(place).collect());
        Arc::new(Self { parts, size, leaves, has_array, nesting })
    }

    /// Where its member or element `index` starts, and its shape.
    pub(crate) fn part(self: &Arc<Self>, index: u64) -> (Extent, &Arc<Self>) {
        match &self.parts {
            Parts::Leaf(_) => (Extent::default(), self),
            Parts::List { item, stride, .. } => (stride.times(index), item),
            Parts::Struct(members) => (members[index as usize].0, &members[index as usize].1),
        }
    }

    /// Where its scalar number `lane` lies. Those past its size are in an array of no fixed length.
    pub(crate) fn scalar(&self, lane: u64) -> (Extent, Leaf) {
        let (start, part) = match &self.parts {
            Parts::Leaf(leaf) => return (Extent::default(), *leaf),
            Parts::List { item, stride, .. } => (stride.times(lane / stride.lanes), item),
            Parts::Struct(members) => {
                let (start, member) = &members[members.partition_point(|(start, _)| start.lanes <= lane) - 1];
                (*start, member)
            }
        };
        let (offset, leaf) = part.scalar(lane - start.lanes);
        (start + offset, leaf)
    }

    /// The stride of the array of no fixed length that it is or ends with.
    pub(crate) fn open_stride(&self) -> Option<Extent> {
        match &self.parts {
            Parts::List { stride, count: None, .. } => Some(*stride),
            Parts::Struct(members) => members.last()?.1.open_stride(),
            _ => None,
        }
    }

    /// What each element of a flat array holds, if the array is to hold this: its one type, or else plain bits.
    pub(crate) fn element(&self) -> Type {
        match self.leaves[0].ty() {
            first if self.leaves.iter().all(|leaf| leaf.ty() == first) => first,
            _ if self.leaves.iter().all(|leaf| leaf.scalar.width == 8) => Type::I64,
            _ => Type::I32,
        }
    }
}

/// The shapes of a module's types. An error says what a type is that has none.
pub(crate) struct Shapes<'a> {
    module: &'a Module,
    known: FxHashMap<Handle<naga::Type>, Arc<Shape>>,
}

impl<'a> Shapes<'a> {
    pub(crate) fn new(module: &'a Module) -> Self {
        Self { module, known: FxHashMap::default() }
    }

    pub(crate) fn resolved(&mut self, ty: &TypeResolution) -> Result<Arc<Shape>, String> {
        match ty {
            TypeResolution::Handle(ty) => self.of(*ty),
            TypeResolution::Value(inner) => self.build(inner, 0),
        }
    }

    pub(crate) fn of(&mut self, ty: Handle<naga::Type>) -> Result<Arc<Shape>, String> {
        self.nested(ty, 0)
    }

    fn nested(&mut self, ty: Handle<naga::Type>, depth: usize) -> Result<Arc<Shape>, String> {
        let known = self.known.get(&ty).cloned();
        if depth + known.as_ref().map_or(0, |shape| shape.nesting) > MAX_NESTING {
            return Err(format!("this type nests more than {MAX_NESTING} deep"));
        }
        let shape = known.map_or_else(|| self.build(&self.module.types[ty].inner, depth), Ok)?;
        self.known.insert(ty, shape.clone());
        Ok(shape)
    }

    fn build(&mut self, inner: &TypeInner, depth: usize) -> Result<Arc<Shape>, String> {
        let kind = match *inner {
            TypeInner::Scalar(scalar) => return Ok(Shape::leaf(scalar, false)),
            TypeInner::Atomic(scalar) => return Ok(Shape::leaf(scalar, true)),
            TypeInner::Vector { size, scalar } => return Ok(Shape::vector(scalar, size)),
            TypeInner::Matrix { columns, rows, scalar } => {
                let stride = (rows as u64).next_power_of_two() * u64::from(scalar.width);
                return Ok(Shape::list(Shape::vector(scalar, rows), stride, Some(columns as u64), false));
            }
            TypeInner::Array { base, size, stride } => {
                let count = match size.resolve(self.module.to_ctx()).map_err(|error| error.to_string())? {
                    IndexableLength::Known(count) => Some(count.into()),
                    IndexableLength::Dynamic => None,
                };
                return Ok(Shape::list(self.nested(base, depth + 1)?, stride.into(), count, true));
            }
            TypeInner::Struct { ref members, .. } => {
                let members = members.iter().map(|member| Ok((member.offset, self.nested(member.ty, depth + 1)?)));
                return members.collect::<Result<_, _>>().map(Shape::of_members);
            }
            TypeInner::Image { .. } => "textures",
            TypeInner::Sampler { .. } => "samplers",
            TypeInner::BindingArray { .. } => "binding arrays",
            TypeInner::CooperativeMatrix { .. } => "cooperative matrices",
            TypeInner::AccelerationStructure { .. } | TypeInner::RayQuery { .. } | TypeInner::HitObject => {
                "ray tracing"
            }
            TypeInner::Pointer { .. } | TypeInner::ValuePointer { .. } => "pointers in memory",
        };
        let name = self.module.to_ctx().type_resolution_to_string(&TypeResolution::Value(inner.clone()));
        Err(format!("vulp has no {kind}, so it cannot compile a `{name}`"))
    }
}
