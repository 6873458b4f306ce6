use std::fmt;

use smallvec::SmallVec;
use vulp_compiler::ir::{Function, OpKind, Type, elementwise_kernel};
use vulp_lang::__private::{Data, trace_kernel};

use crate::buffer::RawBuffer;
use crate::{Buffer, Element, Error, Result};

/// A kernel with its arguments, for [`Device::launch`](crate::Device::launch).
///
/// It borrows its buffers as the kernel does, so none can be both read and written under two names.
#[must_use = "nothing runs until it is given to `Device::launch`"]
pub struct Call<'a> {
    pub(crate) kernel: Kernel,
    pub(crate) buffers: SmallVec<[&'a RawBuffer; 8]>,
    /// The bits of each scalar argument. A tuple or array is its scalars in order.
    pub(crate) scalars: SmallVec<[u64; 16]>,
}

#[derive(Clone, Copy)]
pub(crate) enum Kernel {
    Rust { name: &'static str, twin: fn() },
    Elementwise(OpKind, Type),
}

/// Tells kernels apart within a process, without building their IR.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum KernelId {
    /// Twins share an address only if their code is the same.
    Address(usize),
    Elementwise(OpKind, Type),
}

impl Kernel {
    pub(crate) fn id(self) -> KernelId {
        match self {
            Self::Rust { twin, .. } => KernelId::Address(twin as usize),
            Self::Elementwise(op, ty) => KernelId::Elementwise(op, ty),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Rust { name, .. } => name,
            Self::Elementwise(op, _) => op.name(),
        }
    }

    pub(crate) fn build(self) -> Result<Function> {
        match self {
            Self::Rust { name, twin } => trace_kernel(name, twin).map_err(|error| Error::compiling(name, error)),
            Self::Elementwise(op, ty) => {
                elementwise_kernel(op, ty).ok_or_else(|| Error::invalid(format!("`{}` does not take {ty}", op.name())))
            }
        }
    }
}

/// The methods with underscores are for `#[kernel]`, which pairs them with the twin's parameters.
impl<'a> Call<'a> {
    pub(crate) fn new(kernel: Kernel) -> Self {
        Self { kernel, buffers: SmallVec::new(), scalars: SmallVec::new() }
    }

    #[doc(hidden)]
    #[inline]
    pub fn __new(name: &'static str, twin: fn()) -> Self {
        Self::new(Kernel::Rust { name, twin })
    }

    #[doc(hidden)]
    #[inline]
    pub fn __buffer<T: Element>(mut self, buffer: &'a Buffer<T>) -> Self {
        self.buffers.push(&buffer.raw);
        self
    }

    #[doc(hidden)]
    #[inline]
    pub fn __value<T: Data>(mut self, value: T) -> Self {
        value.flatten(&mut |bits| self.scalars.push(bits));
        self
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("kernel", &self.kernel.name()).finish_non_exhaustive()
    }
}
