//! What a launch takes for a kernel's parameter whose type may be a struct of references.

use vulp_lang::__private::{Declared, Val, parameter};

use crate::{Call, Data};

/// The type of such a parameter. `#[device]` implements it for a struct that has a lifetime.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` as a parameter",
    note = "it takes data, references to data and to slices of it, and `#[device]` structs of those"
)]
pub trait Parameter {
    /// What a launch is given.
    type Argument<'a>;
    /// The same type as `Self`, with each lifetime `'static`.
    type Traced;

    /// Adds `argument` to `call`.
    fn bind<'a>(call: &mut Call<'a>, argument: Self::Argument<'a>);

    /// Declares the kernel's next parameters in the same order, and gives the twin's value.
    fn trace() -> Val<Self::Traced>;

    /// `bind`, for code that does not name the type. A wrong one then has a single error.
    fn bind_declared<'a>(_: Declared<Self>, call: &mut Call<'a>, argument: Self::Argument<'a>)
    where
        Self: Sized,
    {
        Self::bind(call, argument);
    }

    /// The same for `trace`.
    fn trace_declared(_: Declared<Self>) -> Val<Self::Traced>
    where
        Self: Sized,
    {
        Self::trace()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Parameter for T {
    type Argument<'a> = T;
    type Traced = T;

    #[inline]
    fn bind(call: &mut Call<'_>, argument: T) {
        call.__value(argument);
    }

    fn trace() -> Val<T> {
        parameter()
    }
}
