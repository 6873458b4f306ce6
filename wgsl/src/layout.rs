//! A WGSL type as a list of scalars, and the offset of each.
//!
//! A value in a kernel is just that list. A buffer has WGSL's layout, with padding, and other memory has none, so each
//! size and offset is kept in all the units that those need.

use std::ops::Add;
use std::sync::Arc;

use naga::common::wgsl::TypeContext;
use naga::proc::{IndexableLength, TypeResolution};
use naga::{Handle, Module, Scalar, ScalarKind, TypeInner, VectorSize};
use rustc_hash::FxHashMap;
use vulp_ir::Type;

/// The deepest that a type may nest. WGSL promises 15.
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
    pub scalars: u64,
    /// One for each scalar, but two for a scalar of 64 bits.
    pub words: u64,
    /// By WGSL's rules, with padding.
    pub bytes: u64,
}

impl Extent {
    fn times(self, count: u64) -> Self {
        let [scalars, words, bytes] = [self.scalars, self.words, self.bytes].map(|size| size.saturating_mul(count));
        Self { scalars, words, bytes }
    }
}

impl Add for Extent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { scalars: self.scalars + other.scalars, words: self.words + other.words, bytes: self.bytes + other.bytes }
    }
}

/// A scalar or an atomic.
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

/// What a type is made of.
pub(crate) enum Parts {
    Leaf(Leaf),
    /// A vector, a matrix of columns, or an array. A runtime-sized array has no `count`.
    List {
        item: Arc<Layout>,
        stride: Extent,
        count: Option<u64>,
    },
    /// Each member, after its offset.
    Struct(Vec<(Extent, Arc<Layout>)>),
}

/// A type that can be stored.
pub(crate) struct Layout {
    pub parts: Parts,
    /// To the end of its last scalar. A runtime-sized array counts as one whole element.
    pub size: Extent,
    /// Each kind of scalar in it, once.
    pub leaves: Vec<Leaf>,
    /// Whether it is or holds an array. Vectors and matrices do not count.
    pub has_array: bool,
    nesting: usize,
}

impl Layout {
    fn leaf(leaf: Leaf) -> Self {
        let bytes = u64::from(leaf.scalar.width);
        let size = Extent { scalars: 1, words: bytes.div_ceil(4), bytes };
        Self { parts: Parts::Leaf(leaf), size, leaves: vec![leaf], has_array: false, nesting: 0 }
    }

    fn list(item: Arc<Self>, stride_bytes: u64, count: Option<u64>) -> Self {
        let stride = Extent { bytes: stride_bytes, ..item.size };
        let size = match count {
            Some(count) => stride.times(count.saturating_sub(1)) + item.size,
            None => stride,
        };
        let leaves = item.leaves.clone();
        let nesting = item.nesting + 1;
        Self { parts: Parts::List { item, stride, count }, size, leaves, has_array: false, nesting }
    }

    fn vector(scalar: Scalar, size: VectorSize) -> Self {
        let component = Self::leaf(Leaf { scalar, is_atomic: false });
        Self::list(component.into(), scalar.width.into(), Some(size as u64))
    }

    /// `members` come with their offsets in bytes.
    fn of_members(members: Vec<(u32, Arc<Self>)>) -> Self {
        let mut parts = Vec::new();
        let mut size = Extent::default();
        let mut leaves = Vec::new();
        let mut has_array = false;
        let mut nesting = 0;
        for (offset, member) in members {
            let start = Extent { bytes: offset.into(), ..size };
            size = start + member.size;
            for &leaf in &member.leaves {
                if !leaves.contains(&leaf) {
                    leaves.push(leaf);
                }
            }
            has_array |= member.has_array;
            nesting = nesting.max(member.nesting + 1);
            parts.push((start, member));
        }
        Self { parts: Parts::Struct(parts), size, leaves, has_array, nesting }
    }

    /// The offset and the layout of its member or element `index`. So the offset of element 1 is a list's stride.
    pub(crate) fn part(self: &Arc<Self>, index: u64) -> (Extent, &Arc<Self>) {
        match &self.parts {
            Parts::Leaf(_) => (Extent::default(), self),
            Parts::List { item, stride, .. } => (stride.times(index), item),
            Parts::Struct(members) => {
                let (start, member) = &members[index as usize];
                (*start, member)
            }
        }
    }

    /// The offset and the kind of its scalar number `index`. Those past its size are in a runtime-sized array.
    pub(crate) fn scalar(self: &Arc<Self>, index: u64) -> (Extent, Leaf) {
        let (start, part) = self.part(match &self.parts {
            Parts::Leaf(leaf) => return (Extent::default(), *leaf),
            Parts::List { stride, .. } => index / stride.scalars,
            Parts::Struct(members) => members.partition_point(|(start, _)| start.scalars <= index) as u64 - 1,
        });
        let (offset, leaf) = part.scalar(index - start.scalars);
        (start + offset, leaf)
    }

    /// The stride of the runtime-sized array that it is or ends with.
    pub(crate) fn runtime_stride(&self) -> Option<Extent> {
        match &self.parts {
            Parts::List { stride, count: None, .. } => Some(*stride),
            Parts::Struct(members) => members.last()?.1.runtime_stride(),
            _ => None,
        }
    }

    /// The type of the elements of a flat array that holds it: that of its scalars if they agree, or else plain bits.
    pub(crate) fn element(&self) -> Type {
        let first = self.leaves[0].ty();
        if self.leaves.iter().all(|leaf| leaf.ty() == first) {
            first
        } else if self.leaves.iter().all(|leaf| leaf.scalar.width == 8) {
            Type::I64
        } else {
            Type::I32
        }
    }
}

/// The layouts of a module's types, each built once. For a type that has none, the error is a message that says why.
pub(crate) struct Layouts<'a> {
    module: &'a Module,
    known: FxHashMap<Handle<naga::Type>, Arc<Layout>>,
}

impl<'a> Layouts<'a> {
    pub(crate) fn new(module: &'a Module) -> Self {
        Self { module, known: FxHashMap::default() }
    }

    /// For the type of an expression, which the module may not list.
    pub(crate) fn resolved(&mut self, ty: &TypeResolution) -> Result<Arc<Layout>, String> {
        match ty {
            TypeResolution::Handle(ty) => self.of(*ty),
            TypeResolution::Value(inner) => self.build(inner, 0),
        }
    }

    pub(crate) fn of(&mut self, ty: Handle<naga::Type>) -> Result<Arc<Layout>, String> {
        self.nested(ty, 0)
    }

    /// For a type that is inside `depth` others.
    fn nested(&mut self, ty: Handle<naga::Type>, depth: usize) -> Result<Arc<Layout>, String> {
        let known = self.known.get(&ty);
        if depth + known.map_or(0, |layout| layout.nesting) > MAX_NESTING {
            return Err(format!("this type nests more than {MAX_NESTING} deep"));
        }
        if let Some(layout) = known {
            return Ok(layout.clone());
        }
        let layout = self.build(&self.module.types[ty].inner, depth)?;
        self.known.insert(ty, layout.clone());
        Ok(layout)
    }

    fn build(&mut self, inner: &TypeInner, depth: usize) -> Result<Arc<Layout>, String> {
        let context = self.module.to_ctx();
        let lacking = |kind| {
            let name = context.type_resolution_to_string(&TypeResolution::Value(inner.clone()));
            Err(format!("vulp has no {kind}, so it cannot compile a `{name}`"))
        };
        Ok(Arc::new(match *inner {
            TypeInner::Scalar(scalar) => Layout::leaf(Leaf { scalar, is_atomic: false }),
            TypeInner::Atomic(scalar) => Layout::leaf(Leaf { scalar, is_atomic: true }),
            TypeInner::Vector { size, scalar } => Layout::vector(scalar, size),
            TypeInner::Matrix { columns, rows, scalar } => {
                let stride = (rows as u64).next_power_of_two() * u64::from(scalar.width);
                Layout::list(Layout::vector(scalar, rows).into(), stride, Some(columns as u64))
            }
            TypeInner::Array { base, size, stride } => {
                let count = match size.resolve(context).map_err(|error| error.to_string())? {
                    IndexableLength::Known(count) => Some(count.into()),
                    IndexableLength::Dynamic => None,
                };
                let item = self.nested(base, depth + 1)?;
                Layout { has_array: true, ..Layout::list(item, stride.into(), count) }
            }
            TypeInner::Struct { ref members, .. } => {
                let mut layouts = Vec::new();
                for member in members {
                    layouts.push((member.offset, self.nested(member.ty, depth + 1)?));
                }
                Layout::of_members(layouts)
            }
            TypeInner::Image { .. } => return lacking("textures"),
            TypeInner::Sampler { .. } => return lacking("samplers"),
            TypeInner::BindingArray { .. } => return lacking("binding arrays"),
            TypeInner::CooperativeMatrix { .. } => return lacking("cooperative matrices"),
            TypeInner::AccelerationStructure { .. } | TypeInner::RayQuery { .. } | TypeInner::HitObject => {
                return lacking("ray tracing");
            }
            TypeInner::Pointer { .. } | TypeInner::ValuePointer { .. } => return lacking("pointers in memory"),
        }))
    }
}
