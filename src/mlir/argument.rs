use std::fmt;

use vulp_ir::Type;
use vulp_lang::__private::Data;

use crate::buffer::RawBuffer;
use crate::{Buffer, Element};

/// An argument of [`Kernel::call`](super::Kernel::call). Make one with `into()`, from a number, a `&Buffer` or a
/// `&mut Buffer`.
pub struct Argument<'a> {
    pub(super) ty: Type,
    pub(super) content: Content<'a>,
    pub(super) shape: Option<Vec<u64>>,
}

pub(super) enum Content<'a> {
    Scalar { bits: u64, is_signed: bool },
    Buffer { raw: &'a RawBuffer, is_mutable: bool },
}

impl Argument<'_> {
    /// Says that a buffer holds an array of this shape, in row-major order. That is needed only where its length does
    /// not settle the parameter's `?`s.
    #[must_use]
    pub fn with_shape(self, shape: &[usize]) -> Self {
        Self { shape: Some(shape.iter().map(|&size| size as u64).collect()), ..self }
    }
}

impl<T: Element> From<T> for Argument<'_> {
    fn from(value: T) -> Self {
        let mut bits = 0;
        Data::__flatten(&value, &mut |own| bits = own);
        Self { ty: T::IR_TYPE, content: Content::Scalar { bits, is_signed: T::IS_SIGNED }, shape: None }
    }
}

impl<'a, T: Element> From<&'a Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self { ty: T::IR_TYPE, content: Content::Buffer { raw: &buffer.raw, is_mutable: false }, shape: None }
    }
}

impl<'a, T: Element> From<&'a mut Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self { ty: T::IR_TYPE, content: Content::Buffer { raw: &buffer.raw, is_mutable: true }, shape: None }
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.content {
            Content::Scalar { .. } => write!(f, "an `{}`", self.ty),
            Content::Buffer { raw, .. } => write!(f, "a buffer of {} `{}`", raw.len, self.ty),
        }
    }
}
