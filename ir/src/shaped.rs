//! The types that have parts: vectors, tensors, memrefs and functions.

use std::fmt;
use std::hash::Hash;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::{Element, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Container {
    Vector,
    Tensor,
    MemRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Fixed(u64),
    /// `?`.
    Dynamic,
    /// `[4]`: a multiple that the hardware decides.
    Scalable(u64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shaped {
    pub container: Container,
    /// `None` if even the rank is unknown.
    pub shape: Option<Vec<Size>>,
    pub element: Type,
    /// The layout, memory space or encoding, as text.
    pub attributes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
}

const WORKGROUP: &str = "#gpu.address_space<workgroup>";

type Interned<T> = LazyLock<Mutex<FxHashSet<&'static T>>>;

/// Each distinct type is kept for the life of the process, so that `Type` is `Copy`.
fn intern<T: Eq + Hash>(known: &Interned<T>, value: T) -> &'static T {
    let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
    known.get(&value).copied().unwrap_or_else(|| {
        let kept = &*Box::leak(Box::new(value));
        known.insert(kept);
        kept
    })
}

impl From<Shaped> for Type {
    fn from(shaped: Shaped) -> Self {
        static KNOWN: Interned<Shaped> = LazyLock::new(Mutex::default);
        Self::Shaped(intern(&KNOWN, shaped))
    }
}

impl From<Signature> for Type {
    fn from(signature: Signature) -> Self {
        static KNOWN: Interned<Signature> = LazyLock::new(Mutex::default);
        Self::Function(intern(&KNOWN, signature))
    }
}

impl Shaped {
    pub fn new(container: Container, shape: &[Size], element: Type) -> Self {
        Self { container, shape: Some(shape.into()), element, attributes: Vec::new() }
    }

    /// Its sizes, or none if it has no rank.
    pub fn sizes(&self) -> &[Size] {
        self.shape.as_deref().unwrap_or_default()
    }

    /// Its sizes, if they are all fixed.
    pub fn fixed_shape(&self) -> Option<Vec<u64>> {
        let fixed = |size: &Size| if let Size::Fixed(size) = size { Some(*size) } else { None };
        self.shape.as_ref()?.iter().map(fixed).collect()
    }

    /// Whether it is in memory that a workgroup shares. 3 is that space's number on NVIDIA and AMD targets.
    pub fn is_shared(&self) -> bool {
        let spaces = [WORKGROUP, "#spirv.storage_class<Workgroup>", "3"];
        self.attributes.last().is_some_and(|space| spaces.contains(&space.as_str()))
    }
}

impl Type {
    pub fn opaque(text: String) -> Self {
        static KNOWN: Interned<String> = LazyLock::new(Mutex::default);
        Self::Opaque(intern(&KNOWN, text))
    }

    /// A kernel's buffer, whose length is known only at launch.
    pub fn buffer(element: Element) -> Self {
        Shaped::new(Container::MemRef, &[Size::Dynamic], element.ty()).into()
    }

    /// A kernel's table, or an array of its own or its workgroup's.
    pub fn array(element: Element, length: u64, is_shared: bool) -> Self {
        let attributes = is_shared.then(|| WORKGROUP.to_owned()).into_iter().collect();
        Shaped { attributes, ..Shaped::new(Container::MemRef, &[Size::Fixed(length)], element.ty()) }.into()
    }

    pub fn as_a(self, container: Container) -> Option<&'static Shaped> {
        self.shaped().filter(|shaped| shaped.container == container)
    }

    pub fn shaped(self) -> Option<&'static Shaped> {
        if let Self::Shaped(shaped) = self { Some(shaped) } else { None }
    }

    pub fn is_memref(self) -> bool {
        self.as_a(Container::MemRef).is_some()
    }

    /// How many elements it has, if that is fixed. It saturates.
    pub fn count(self) -> Option<u64> {
        self.shaped().map_or(Some(1), |shaped| Some(shaped.fixed_shape()?.into_iter().fold(1, u64::saturating_mul)))
    }

    /// Whether there can be a constant of this type.
    pub fn has_constants(self) -> bool {
        let is_sized = |shaped: &Shaped| shaped.shape.as_ref().is_some_and(|shape| !shape.contains(&Size::Dynamic));
        self.is_computable() && self.shaped().is_none_or(is_sized)
    }

    /// `lane`, in the shape of this vector or tensor.
    pub fn like(self, lane: Self) -> Self {
        match self.shaped().filter(|shaped| shaped.container != Container::MemRef) {
            Some(shaped) => Shaped { element: lane, ..shaped.clone() }.into(),
            None => lane,
        }
    }
}

impl fmt::Display for Shaped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}<", ["vector", "tensor", "memref"][self.container as usize])?;
        if self.shape.is_none() {
            f.write_str("*x")?;
        }
        self.sizes().iter().try_for_each(|size| match size {
            Size::Fixed(size) => write!(f, "{size}x"),
            Size::Dynamic => f.write_str("?x"),
            Size::Scalable(size) => write!(f, "[{size}]x"),
        })?;
        self.element.fmt(f)?;
        self.attributes.iter().try_for_each(|attribute| write!(f, ", {attribute}"))?;
        f.write_str(">")
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}) -> ", list(&self.parameters))?;
        match self.results[..] {
            [result] if !matches!(result, Type::Function(_)) => result.fmt(f),
            _ => write!(f, "({})", list(&self.results)),
        }
    }
}

/// The items with commas between.
pub fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
