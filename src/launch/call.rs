//! A kernel with its arguments, and what a launch needs of a kernel from any front end.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use smallvec::SmallVec;
use vulp_compiler::LaunchShape;
use vulp_ir::Premise;
use vulp_lang::__private::{Data, Printer, Traced, printer_of, trace_checked_kernel, trace_kernel};

use super::guess::Guesses;
use crate::backend::Program;
use crate::buffer::RawBuffer;
use crate::device::{KernelId, Loaded, Programmer, Specialization};
use crate::kernel::{Body, Elementwise, Extent, Parameter};
use crate::{Buffer, Definition, Device, Error, Result};

/// A kernel with its arguments, for [`Device::launch`](crate::Device::launch).
///
/// It borrows its buffers as the kernel does, so none can be both read and written under two names.
#[must_use = "nothing runs until it is given to `Device::launch`"]
pub struct Call<'a> {
    callee: Callee,
    pub(crate) buffers: SmallVec<[&'a RawBuffer; 8]>,
    /// The bits of each scalar argument. A tuple or array is its scalars in order.
    pub(crate) scalars: SmallVec<[u64; 20]>,
    /// How often it must run, if its arguments decide that.
    pub(crate) elements: u64,
    pub(crate) adapter: Option<Arc<dyn Adapter>>,
    /// The index and the length of a buffer that stands for a `&T`, and has no single element.
    pub(crate) not_single: Option<(u32, u32)>,
}

/// Launches a call whose kernel does not take its buffers as they are.
pub(crate) trait Adapter: Send + Sync + RefUnwindSafe {
    /// Gives `launcher` each launch that the call takes.
    fn launch(&self, device: &Device, extent: Extent, call: &Call<'_>, launcher: Launcher) -> Result<()>;
}

/// Queues a launch that needs no adapter, or only compiles it.
pub(crate) type Launcher = fn(&Device, Extent, &mut Call<'_>) -> Result<()>;

/// Each is a [`Launchable`]. The first two are held in place, so that calling them allocates nothing.
#[derive(Clone)]
pub(crate) enum Callee {
    Rust(Twin),
    Elementwise(Elementwise),
    Shared(Arc<dyn Launchable>),
}

/// A call that shares its buffers and does not borrow them, so that it can go to another thread.
pub(super) struct OwnedCall {
    call: Call<'static>,
    buffers: Vec<RawBuffer>,
}

impl OwnedCall {
    pub(super) fn new(call: Call<'_>) -> Self {
        let Call { callee, buffers, scalars, elements, adapter, not_single } = call;
        let call = Call { callee, buffers: SmallVec::new(), scalars, elements, adapter, not_single };
        Self { call, buffers: buffers.into_iter().cloned().collect() }
    }

    /// Gives `work` the call as it was.
    pub(super) fn lend<R>(self, work: impl FnOnce(&mut Call<'_>) -> R) -> R {
        let Call { callee, scalars, elements, adapter, not_single, .. } = self.call;
        work(&mut Call { callee, buffers: self.buffers.iter().collect(), scalars, elements, adapter, not_single })
    }
}

/// A kernel of any front end, or of a bundle. A warm launch asks only for its id.
pub(crate) trait Launchable: Send + Sync + RefUnwindSafe {
    fn name(&self) -> &str;

    fn id(&self) -> KernelId;

    /// The sides of each workgroup of a [`Device::launch_groups`].
    fn group_size(&self) -> [u64; 3] {
        [1; 3]
    }

    /// Builds its signature and IR. With `is_line`, they need only be right for one workgroup along y and z.
    fn body(&self, is_line: bool) -> Result<Body>;

    /// The same, but that an integer's overflow is a failure, if its language has that in a debug build.
    fn checked_body(&self, is_line: bool) -> Result<Body> {
        self.body(is_line)
    }

    /// What turns its log into text, if it can print.
    fn printer(&self) -> Option<Printer> {
        None
    }

    /// Readies it to be compiled for `device`. The cache's key is the IR after the rules, so it covers whatever their
    /// closures do.
    fn load(&self, device: &Device, launch: Specialization) -> Result<Loaded> {
        let mut body =
            if device.checks_overflow() { self.checked_body(launch.is_line) } else { self.body(launch.is_line) }?;
        let printer = if body.function.prints { self.printer() } else { None };
        body = body.rewritten(device.rules())?;
        body.function.addressing = launch.addressing;
        let premises = device.premises(&body.function, launch.shape).map_err(|error| body.explain(error))?;
        Ok(Loaded::new(body.signature.clone(), printer, premises, Compiler { body, shape: launch.shape }))
    }
}

/// Compiles a kernel for launches of one shape.
struct Compiler {
    body: Body,
    shape: LaunchShape,
}

impl Programmer for Compiler {
    fn program(&self, device: &Device, premises: &[Premise], coarse: bool) -> Result<Program> {
        let Self { body, shape } = self;
        let shape = LaunchShape { coarse, ..*shape };
        let mut kernel = body.function.clone();
        kernel.premises = premises.into();
        let program = device.prepare(&kernel, shape).map_err(|error| body.explain(error))?;
        device.save_if_asked(body, kernel, shape).map_err(|error| body.explain(error))?;
        Ok(program)
    }
}

/// A `#[kernel]`.
#[derive(Clone)]
pub(crate) struct Twin {
    name: &'static str,
    /// Calling it builds the kernel's IR.
    trace: fn(),
    guesses: Guesses,
}

impl Twin {
    fn body_from(&self, traced: vulp_ir::Result<Traced>) -> Result<Body> {
        let (function, types) = traced.map_err(|error| Error::compiling(self.name, error))?;
        Ok(Body::built(types.iter().map(Parameter::of_rust).collect(), function))
    }
}

impl Launchable for Twin {
    fn name(&self) -> &str {
        self.name
    }

    fn id(&self) -> KernelId {
        KernelId::Address(self.trace as usize, self.guesses.right)
    }

    fn body(&self, _: bool) -> Result<Body> {
        self.body_from(self.guesses.during(|| trace_kernel(self.name, self.trace)))
    }

    fn checked_body(&self, _: bool) -> Result<Body> {
        self.body_from(self.guesses.during(|| trace_checked_kernel(self.name, self.trace)))
    }

    fn printer(&self) -> Option<Printer> {
        Some(self.guesses.during(|| printer_of(self.trace)))
    }
}

impl Launchable for Elementwise {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn id(&self) -> KernelId {
        KernelId::Elementwise(*self)
    }

    fn body(&self, _: bool) -> Result<Body> {
        self.to_body()
    }
}

/// The methods with underscores are for `#[kernel]`, which pairs them with the twin's parameters.
impl<'a> Call<'a> {
    #[inline]
    pub(crate) fn new(callee: Callee) -> Self {
        Self {
            callee,
            buffers: SmallVec::new(),
            scalars: SmallVec::new(),
            elements: 0,
            adapter: None,
            not_single: None,
        }
    }

    /// A copy for its adapter to launch.
    pub(crate) fn without_adapter<'b>(&self) -> Call<'b>
    where
        'a: 'b,
    {
        let buffers = self.buffers.iter().copied().collect();
        Call { buffers, scalars: self.scalars.clone(), elements: self.elements, ..Call::new(self.callee.clone()) }
    }

    #[inline]
    pub(crate) fn kernel(&self) -> &dyn Launchable {
        match &self.callee {
            Callee::Rust(twin) => twin,
            Callee::Elementwise(elementwise) => elementwise,
            Callee::Shared(kernel) => &**kernel,
        }
    }

    /// Adds the argument for a [`guessed_parameter`](super::guessed_parameter) that has the same `guess`.
    #[inline]
    pub(crate) fn push_guessed(&mut self, value: u32, guess: u32) {
        self.scalars.push(value.into());
        if let Callee::Rust(twin) = &mut self.callee {
            twin.guesses.push(value == guess);
        }
    }

    /// Adds the arguments for a [`guessed_list`](super::guessed_list).
    #[inline]
    pub(crate) fn push_guessed_list(&mut self, values: &[u32]) {
        let start = self.scalars.len();
        self.scalars.extend(values.iter().map(|&value| u64::from(value)));
        if let Callee::Rust(twin) = &mut self.callee {
            twin.guesses.push_list(&self.scalars, start);
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn __new(name: &'static str, twin: fn()) -> Self {
        Self::new(Callee::Rust(Twin { name, trace: twin, guesses: Guesses::default() }))
    }

    #[doc(hidden)]
    #[inline]
    pub fn __buffer<T: Data>(&mut self, buffer: &'a Buffer<T>) {
        self.buffers.push(&buffer.raw);
    }

    #[doc(hidden)]
    #[inline]
    pub fn __element<T: Data>(&mut self, buffer: &'a Buffer<T>) {
        if buffer.len() != 1 {
            self.not_single = Some((self.buffers.len() as u32, buffer.len() as u32));
        }
        self.__buffer(buffer);
    }

    #[doc(hidden)]
    #[inline]
    pub fn __value<T: Data>(&mut self, value: T) {
        value.__flatten(&mut |bits| self.scalars.push(bits));
    }
}

impl From<Call<'_>> for Definition {
    fn from(mut call: Call<'_>) -> Self {
        // A definition is for any arguments.
        if let Callee::Rust(twin) = &mut call.callee {
            twin.guesses = Guesses::default();
        }
        Self::new(call.kernel().name(), call.kernel().body(false))
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("kernel", &self.kernel().name()).finish_non_exhaustive()
    }
}
