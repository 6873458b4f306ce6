//! A kernel apart from its arguments, for what compiles it ahead of time.

use std::fmt;
use std::sync::LazyLock;

use vulp_ir::{Function, passes};

use crate::call::{Callee, Kernel};
use crate::loaded::Demands;
use crate::pdl::Rules;
use crate::signature::{Launch, Parameter, Scalar, Signature};
use crate::{Buffer, Call, Data, Device, Error, Result, mlir};

/// A kernel to put in a [bundle](crate::bundle) or to export. Make one with `into()`, from an [`mlir::Kernel`] or from
/// a [`Call`].
///
/// Only the types of a call's arguments count, so its buffers may be [placeholders](Buffer::placeholder).
pub struct Definition {
    pub(crate) name: String,
    body: Body,
}

enum Body {
    /// With the numbers of buffers and scalars that a call gives it.
    Plain(Box<Kernel>, usize, usize),
    Text(mlir::Instance),
    Bundled,
}

/// A definition's code, and how it is launched.
pub(crate) struct Resolved {
    pub name: String,
    pub function: Function,
    pub signature: Signature,
    kernel: Kernel,
}

impl Definition {
    /// Gives it another name. A generic kernel needs one for each of its instances.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(crate) fn resolve(self, rules: Option<&Rules>) -> Result<Resolved> {
        let Self { name, body } = self;
        let (kernel, mut function, signature) = match body {
            Body::Plain(kernel, buffers, scalars) => {
                let function = kernel.build()?;
                let signature = signature_of(&kernel, &function, buffers, scalars)?;
                (*kernel, function, signature)
            }
            Body::Text(instance) => {
                let kernel = Kernel::Mlir(instance.prepared()?);
                let function = kernel.build()?;
                (kernel, function, instance.signature()?)
            }
            Body::Bundled => return Err(Error::invalid(format!("kernel `{name}` is compiled already, in a bundle"))),
        };
        if let Some(rules) = rules {
            function = rules.apply_to(passes::canonical(&function).map_err(|error| Error::compiling(&name, error))?)?;
        }
        Ok(Resolved { name, function, signature, kernel })
    }
}

impl Resolved {
    pub(crate) fn error(&self, error: vulp_ir::Error) -> Error {
        self.kernel.explain(Error::compiling(&self.name, error))
    }
}

fn signature_of(kernel: &Kernel, function: &Function, buffers: usize, scalars: usize) -> Result<Signature> {
    if function.prints {
        let name = kernel.name();
        return Err(Error::invalid(format!(
            "kernel `{name}` prints, which works only where vulp compiles it at launch"
        )));
    }
    let mut parameters: Vec<Parameter> = match kernel {
        Kernel::Rust { parameters, .. } => parameters.iter().map(|describe| describe()).collect(),
        &Kernel::Elementwise(op, ty) => Parameter::of_operation(op, ty, buffers),
        Kernel::Pointwise(plan) => plan.parameters(),
        Kernel::Mlir(_) => unreachable!("such a kernel has a callee of its own"),
    };
    let memrefs = function.body.arguments.iter().filter(|&&argument| !function.ty(argument).is_scalar());
    for (parameter, &memref) in parameters.iter_mut().filter(|parameter| parameter.is_buffer()).zip(memrefs) {
        parameter.written = function.may_write(memref);
    }
    let values = parameters.iter().enumerate().filter(|(_, parameter)| !parameter.is_buffer());
    let parts =
        values.flat_map(|(number, own)| (0..own.types.len()).map(move |part| Scalar::Parameter { number, part }));
    let own_scalars = function.types(&function.body.arguments).iter().filter(|ty| ty.is_scalar()).count();
    let scalars = parts.chain((0..own_scalars - scalars).map(|axis| Scalar::Side { axis })).collect();
    let Demands { whole_groups, racing_store, .. } = Demands::of(kernel, function);
    let (multiple_of, races_at) = (whole_groups.unwrap_or(1), racing_store.map(|span| span.to_string()));
    Ok(Signature { parameters, scalars, launch: Launch::Invocations { multiple_of, races_at } })
}

impl From<Call<'_>> for Definition {
    fn from(call: Call<'_>) -> Self {
        let (name, body) = match call.callee {
            Callee::Plain(kernel) => {
                (kernel.name().to_owned(), Body::Plain(kernel.into(), call.buffers.len(), call.scalars.len()))
            }
            Callee::Mlir(bound) => (bound.name().to_owned(), Body::Text((*bound).into())),
            Callee::Bundled(bound) => (bound.name().to_owned(), Body::Bundled),
        };
        Self { name, body }
    }
}

/// A function of scalars and vectors alone takes an array for each, and runs once for each element.
impl From<mlir::Kernel> for Definition {
    fn from(kernel: mlir::Kernel) -> Self {
        Self { name: kernel.name().to_owned(), body: Body::Text(kernel.into()) }
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Definition").field("name", &self.name).finish_non_exhaustive()
    }
}

impl<T: Data> Buffer<T> {
    /// An empty buffer that needs no driver, for a call that only stands for its kernel, as in a [`Definition`].
    pub fn placeholder() -> Self {
        static NOWHERE: LazyLock<Device> = LazyLock::new(Device::placeholder);
        Self::allocate(&NOWHERE, 0).expect("no bytes are always to be had")
    }
}
