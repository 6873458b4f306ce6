//! What [`map!`](crate::map!) expands to: a kernel around the twin of a device function or a closure.
//!
//! The macro nests its arguments in [`Arguments`], and wraps the call in a closure over traced values. Each [`Argument`]
//! adds itself to the launch, and its [`Parameter`] declares the kernel's parameter for it, in the same order.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

use vulp_lang::__private::{Val, buffer_parameter, index, parameter, read, refer, write};

use crate::{Buffer, Call, Data, Device, Error, Result, Slice, SliceMut, global_id};

/// One of the buffers that are mapped over.
pub struct Input<'a> {
    device: &'a Device,
    /// An error for a slice with a wrong range.
    length: Result<usize>,
}

fn input<T: Data>(buffer: &Buffer<T>) -> Input<'_> {
    Input { device: &buffer.raw.device, length: buffer.raw.check_inside().map(|()| buffer.len()) }
}

/// Some arguments, and one more.
pub struct Arguments<Earlier, Last>(pub Earlier, pub Last);

/// What `map!` takes: a buffer, a value, or several of those.
#[diagnostic::on_unimplemented(
    message = "`map!` cannot take a `{Self}`",
    note = "it takes a `&Buffer`, or a value for every element to get",
    note = "borrow a buffer, upload a `Vec` first, and put `#[device]` on a struct or enum of yours"
)]
pub trait Argument {
    /// How the kernel takes it.
    type Parameter: Parameter;

    /// Adds it to `call`, and if it is a buffer, to `buffers`.
    fn bind<'a>(self, call: &mut Call<'a>, buffers: &mut Vec<Input<'a>>)
    where
        Self: 'a;
}

/// An argument's type without its lifetime.
pub trait Parameter: 'static {
    /// What the device function's twin gets for it.
    type Traced;

    /// Declares the kernel's next parameters, and gives this invocation's value.
    fn trace() -> Self::Traced;
}

/// A value that every invocation gets.
pub struct Broadcast<T>(PhantomData<T>);

/// A buffer, of which each invocation gets its own element.
pub struct EachOf<T>(PhantomData<T>);

impl<T: Data> Parameter for Broadcast<T> {
    type Traced = Val<T>;

    fn trace() -> Val<T> {
        parameter()
    }
}

impl<T: Data> Parameter for EachOf<T> {
    type Traced = Val<T>;

    fn trace() -> Val<T> {
        read(index(buffer_parameter(), global_id::trace()))
    }
}

impl<A: Parameter, B: Parameter> Parameter for (A, B) {
    type Traced = (A::Traced, B::Traced);

    fn trace() -> Self::Traced {
        (A::trace(), B::trace())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Argument for T {
    type Parameter = Broadcast<T>;

    fn bind<'a>(self, call: &mut Call<'a>, _: &mut Vec<Input<'a>>)
    where
        Self: 'a,
    {
        call.__value(self);
    }
}

/// A variable that a closure uses. It is borrowed, since it need not be `Copy`.
pub struct Captured<'a, T, P>(&'a T, PhantomData<P>);

/// Finds how the kernel takes `variable`.
pub fn capture<T, P>(variable: &T) -> Captured<'_, T, P> {
    Captured(variable, PhantomData)
}

/// What a closure can capture: data, or a reference to that. The kernel takes it as the [`Parameter`] `P`.
#[diagnostic::on_unimplemented(
    message = "the closure of a `map!` cannot capture a `{Self}`",
    note = "it captures data, and references to data. Give it a buffer as an argument, and name a function by a path, \
            as in `self::f`",
    note = "if it is a struct or enum of yours, put `#[device]` on it"
)]
pub trait Capture<P> {
    /// Adds it to `call`.
    fn bind(&self, call: &mut Call<'_>);
}

/// Keeps a wrong argument or capture to one error, which names its type. They work as the gates in `vulp_lang` do.
pub mod gates {
    use super::{Argument, Capture, Captured};

    /// An argument before its gate.
    pub struct Given<T>(pub T);

    impl<T: Argument> Given<T> {
        /// The gate for an argument.
        pub fn usable(self) -> (T,) {
            (self.0,)
        }
    }

    impl<T: Capture<P>, P> Captured<'_, T, P> {
        /// The gate for a capture.
        pub fn usable(self) -> (Self,) {
            (self,)
        }
    }

    /// What the first falls back on.
    pub trait NoArgument<T>: Sized {
        /// It has the error.
        fn usable<Erroneous>(self) -> Erroneous
        where
            T: Argument,
        {
            unreachable!("a call of this does not compile")
        }
    }

    impl<T> NoArgument<T> for Given<T> {}

    /// What the second does.
    pub trait NoCapture<T, P>: Sized {
        /// It has the error.
        fn usable<Erroneous>(self) -> Erroneous
        where
            T: Capture<P>,
        {
            unreachable!("a call of this does not compile")
        }
    }

    impl<T, P> NoCapture<T, P> for Captured<'_, T, P> {}
}

/// A reference to a value that every invocation gets.
pub struct Borrowed<T>(PhantomData<T>);

impl<T: Data> Parameter for Borrowed<T> {
    type Traced = Val<&'static T>;

    fn trace() -> Self::Traced {
        refer(parameter())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Capture<Broadcast<T>> for T {
    fn bind(&self, call: &mut Call<'_>) {
        self.__flatten(&mut |bits| call.scalars.push(bits));
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Capture<Borrowed<T>> for &T {
    fn bind(&self, call: &mut Call<'_>) {
        <T as Capture<Broadcast<T>>>::bind(self, call);
    }
}

impl<T: Capture<P>, P: Parameter> Argument for Captured<'_, T, P> {
    type Parameter = P;

    fn bind<'a>(self, call: &mut Call<'a>, _: &mut Vec<Input<'a>>)
    where
        Self: 'a,
    {
        Capture::bind(self.0, call);
    }
}

macro_rules! buffers {
    ($($ty:ty),*) => {$(
        impl<T: Data> Argument for &$ty {
            type Parameter = EachOf<T>;

            fn bind<'a>(self, call: &mut Call<'a>, buffers: &mut Vec<Input<'a>>) where Self: 'a {
                buffers.push(input::<T>(self));
                call.__buffer::<T>(self);
            }
        }
    )*};
}

buffers!(Buffer<T>, &Buffer<T>, &mut Buffer<T>, Slice<'_, T>, SliceMut<'_, T>);

impl<A: Argument, B: Argument> Argument for Arguments<A, B> {
    type Parameter = (A::Parameter, B::Parameter);

    fn bind<'a>(self, call: &mut Call<'a>, buffers: &mut Vec<Input<'a>>)
    where
        Self: 'a,
    {
        self.0.bind(call, buffers);
        self.1.bind(call, buffers);
    }
}

thread_local! {
    /// The closure of the map that this thread is launching. A kernel's twin is a plain `fn()`, which cannot hold it.
    static FUNCTION: RefCell<Option<Box<dyn Any>>> = const { RefCell::new(None) };
}

/// The kernel. `F` takes an invocation's arguments and its element of the output, which `_` reads, and returns the result.
/// It captures nothing, so its type says which kernel this is.
fn twin<P: Parameter, R: Data, F: Fn(P::Traced, Val<R>) -> Val<R> + 'static>() {
    let arguments = P::trace();
    let output = index(buffer_parameter(), global_id::trace());
    FUNCTION.with_borrow(|function| {
        let function = function.as_ref().and_then(|function| function.downcast_ref::<F>());
        let function = function.expect("a launch traces its kernel on the same thread");
        write(output, function(arguments, output));
    });
}

/// The device and the one length of `buffers`.
fn extent<'a>(name: &str, buffers: Vec<Input<'a>>) -> Result<(&'a Device, usize)> {
    let Some(&Input { device, .. }) = buffers.first() else {
        return Err(Error::invalid(format!("`{name}` is mapped over no buffer, so there is no length for its result")));
    };
    let lengths = buffers.into_iter().map(|buffer| buffer.length).collect::<Result<Vec<_>>>()?;
    if lengths.iter().any(|&length| length != lengths[0]) {
        return Err(Error::invalid(format!("`{name}` is mapped over buffers of unequal lengths: {lengths:?}")));
    }
    Ok((device, lengths[0]))
}

fn launch<'a, R: Data>(mut call: Call<'a>, output: &'a Buffer<R>, function: impl Any) -> Result<()> {
    FUNCTION.set(Some(Box::new(function)));
    call.__buffer(output);
    output.raw.device.launch(output.len(), call)
}

/// Maps `function` over `arguments`, into a new buffer.
pub fn map<A: Argument, R: Data, F>(name: &'static str, arguments: A, function: F) -> Result<Buffer<R>>
where
    F: Fn(<A::Parameter as Parameter>::Traced, Val<R>) -> Val<R> + 'static,
{
    let mut buffers = Vec::new();
    let mut call = Call::__new(name, twin::<A::Parameter, R, F>);
    arguments.bind(&mut call, &mut buffers);
    let (device, length) = extent(name, buffers)?;

    // A recorded map's result can be read before the first replay has set it.
    let is_recorded = device.backend().queue().is_recording();
    let output = if is_recorded { device.zeros(length) } else { Buffer::allocate(device, length) }?;
    launch(call, &output, function)?;
    Ok(output)
}

/// Maps `function` over `arguments`, into `output`.
pub fn map_into<A: Argument, R: Data, F>(
    name: &'static str,
    arguments: A,
    output: &mut Buffer<R>,
    function: F,
) -> Result<()>
where
    F: Fn(<A::Parameter as Parameter>::Traced, Val<R>) -> Val<R> + 'static,
{
    let mut buffers = Vec::new();
    let mut call = Call::__new(name, twin::<A::Parameter, R, F>);
    arguments.bind(&mut call, &mut buffers);
    buffers.push(input(output));
    output.raw.memory.queue().spoil_if_failed(extent(name, buffers))?;
    launch(call, output, function)
}
