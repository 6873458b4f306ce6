//! The type of a parameter or a result, taken apart, and the types that a kernel cannot hold.

use std::fmt;

use vulp_ir::{Container, Error, Resource, Result, Size, Span, Type};

/// A parameter or a result.
#[derive(Clone, Debug)]
pub struct Slot {
    /// As the text has it.
    pub ty: Type,
    /// `None` for a scalar.
    pub container: Option<Container>,
    /// The type of its scalars.
    pub element: Type,
    /// With the sizes of a memref's vectors last. `None` is a size that the argument decides.
    pub shape: Vec<Option<u64>>,
    /// Whether it is a memref that may be stored to.
    pub is_written: bool,
    /// What a shader declares of it.
    pub resource: Option<Resource>,
    /// Tensors with the same number must have one shape.
    pub shape_class: usize,
}

/// The most elements in a vector, since each becomes a value of its own.
const MAX_LANES: u64 = 1 << 16;

impl Slot {
    /// Fails, at `span`, if a kernel cannot hold a `ty`.
    pub(super) fn of(ty: Type, span: &Span) -> Result<Self> {
        let refuse = |message: String| Err(Error::invalid(span, message));
        let mut shape = Vec::new();
        let mut element = ty;
        while let Some(shaped) = element.shaped() {
            let is_vector = shaped.container == Container::Vector;
            // The only nesting allowed is a memref of vectors.
            let may_stand_here = element == ty || (ty.is_memref() && is_vector);
            if shaped.shape.is_none() || !may_stand_here {
                return refuse(format!("vulp cannot compile a `{ty}`"));
            }
            if is_vector && element.count().is_none_or(|count| count > MAX_LANES) {
                return refuse(format!(
                    "a vector must have a fixed size of at most {MAX_LANES} elements, unlike `{element}`"
                ));
            }
            if !shaped.attributes.iter().all(|attribute| is_memory_space(attribute)) {
                return refuse(format!(
                    "vulp compiles only the default layout and encoding, which `{ty}` does not have"
                ));
            }
            shape.extend(
                shaped.sizes().iter().map(|size| if let Size::Fixed(size) = size { Some(*size) } else { None }),
            );
            element = shaped.element;
        }

        let fixed_count = shape.iter().flatten().map(|&size| size.max(1)).fold(1, u64::saturating_mul);
        if fixed_count > i32::MAX as u64 {
            return refuse(format!("`{ty}` has more than {} elements", i32::MAX));
        }
        if !element.is_computable() {
            return refuse(format!("vulp cannot compute with `{element}`"));
        }
        let container = ty.shaped().map(|shaped| shaped.container);
        Ok(Self { ty, container, element, shape, is_written: false, resource: None, shape_class: 0 })
    }

    /// The axes whose sizes the argument decides.
    pub(super) fn dynamic_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.shape.len()).filter(|&axis| self.shape[axis].is_none())
    }

    /// How many elements of it one invocation has, unless it is a memref.
    pub(super) fn lanes(&self) -> u64 {
        if self.container == Some(Container::Vector) { self.shape.iter().flatten().product() } else { 1 }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.resource {
            Some(resource) => f.write_str(&resource.declaration),
            None => self.ty.fmt(f),
        }
    }
}

fn is_memory_space(attribute: &str) -> bool {
    attribute.parse::<u64>().is_ok()
        || ["#gpu.address_space<", "#spirv.storage_class<"].iter().any(|space| attribute.starts_with(space))
}
