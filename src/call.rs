use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use vulp_ir::{Function, OpKind, Type, elementwise_kernel};
use vulp_lang::__private::{Data, trace_kernel};

use crate::buffer::RawBuffer;
use crate::mlir::{Bound, Prepared};
use crate::pointwise::Plan;
use crate::signature::Parameter;
use crate::{Buffer, Error, Result};

/// A kernel with its arguments, for [`Device::launch`](crate::Device::launch).
///
/// It borrows its buffers as the kernel does, so none can be both read and written under two names.
#[must_use = "nothing runs until it is given to `Device::launch`"]
pub struct Call<'a> {
    pub(crate) callee: Callee,
    pub(crate) buffers: SmallVec<[&'a RawBuffer; 8]>,
    /// The bits of each scalar argument. A tuple or array is its scalars in order.
    pub(crate) scalars: SmallVec<[u64; 20]>,
}

pub(crate) enum Callee {
    Plain(Kernel),
    /// Which kernel it is depends on the launch's grid.
    Mlir(Box<Bound>),
    Bundled(Box<crate::bundle::Bound>),
}

pub(crate) enum Kernel {
    Rust { name: &'static str, twin: fn(), parameters: SmallVec<[fn() -> Parameter; 8]> },
    Elementwise(OpKind, Type),
    Mlir(Arc<Prepared>),
    Pointwise(Box<Plan>),
}

/// Tells kernels apart within a process, without building their IR.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum KernelId {
    /// Twins share an address only if their code is the same.
    Address(usize),
    Elementwise(OpKind, Type),
    Hash(u128),
}

impl Kernel {
    pub(crate) fn id(&self) -> KernelId {
        match *self {
            Self::Mlir(ref prepared) => KernelId::Hash(prepared.hash),
            Self::Pointwise(ref plan) => KernelId::Hash(plan.hash),
            Self::Rust { twin, .. } => KernelId::Address(twin as usize),
            Self::Elementwise(op, ty) => KernelId::Elementwise(op, ty),
        }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Mlir(prepared) => &prepared.function.name,
            Self::Pointwise(_) => Plan::NAME,
            Self::Rust { name, .. } => name,
            Self::Elementwise(op, _) => op.name(),
        }
    }

    /// Adds what only the kernel knows to an error in compiling it.
    pub(crate) fn explain(&self, error: Error) -> Error {
        if let Self::Mlir(prepared) = self { prepared.explain(error) } else { error }
    }

    pub(crate) fn build(&self) -> Result<Function> {
        match *self {
            Self::Mlir(ref prepared) => Ok(prepared.function.clone()),
            Self::Pointwise(ref plan) => plan.build(),
            Self::Rust { name, twin, .. } => trace_kernel(name, twin).map_err(|error| Error::compiling(name, error)),
            Self::Elementwise(op, ty) => {
                elementwise_kernel(op, ty).ok_or_else(|| Error::invalid(format!("`{}` does not take {ty}", op.name())))
            }
        }
    }
}

/// The methods with underscores are for `#[kernel]`, which pairs them with the twin's parameters.
impl<'a> Call<'a> {
    pub(crate) fn new(kernel: Kernel) -> Self {
        Self { callee: Callee::Plain(kernel), buffers: SmallVec::new(), scalars: SmallVec::new() }
    }

    #[doc(hidden)]
    #[inline]
    pub fn __new(name: &'static str, twin: fn()) -> Self {
        Self::new(Kernel::Rust { name, twin, parameters: SmallVec::new() })
    }

    /// The IR has no signs or short elements, so a [`Definition`](crate::Definition) learns of them here.
    #[inline]
    fn note(&mut self, parameter: fn() -> Parameter) {
        if let Callee::Plain(Kernel::Rust { parameters, .. }) = &mut self.callee {
            parameters.push(parameter);
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn __buffer<T: Data>(mut self, buffer: &'a Buffer<T>) -> Self {
        self.note(Parameter::buffer::<T>);
        self.buffers.push(&buffer.raw);
        self
    }

    #[doc(hidden)]
    #[inline]
    pub fn __value<T: Data>(mut self, value: T) -> Self {
        self.note(Parameter::value::<T>);
        value.__flatten(&mut |bits| self.scalars.push(bits));
        self
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match &self.callee {
            Callee::Plain(kernel) => kernel.name(),
            Callee::Mlir(bound) => bound.name(),
            Callee::Bundled(bound) => bound.name(),
        };
        f.debug_struct("Call").field("kernel", &name).finish_non_exhaustive()
    }
}
