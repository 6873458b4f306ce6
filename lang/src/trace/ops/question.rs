//! `?`.

use crate::trace::{Exit, Fields, Val, Value, Variant, branch, leave, never, unit};

/// What `?` can follow.
#[diagnostic::on_unimplemented(message = "kernels can use `?` only on an `Option` or a `Result`, not on `{Self}`")]
pub trait Try: Fields + Value {
    type Output;
    /// The index of the variant that goes on.
    const SUCCESS: usize;
}

impl<T: Value> Try for Option<T> {
    type Output = T;
    const SUCCESS: usize = 1;
}

impl<T: Value, E: Value> Try for Result<T, E> {
    type Output = T;
    const SUCCESS: usize = 0;
}

/// The conversions that `?` makes of an error: none, or that of a `#[device] impl From`.
#[diagnostic::on_unimplemented(
    message = "`?` in a kernel cannot convert `{E}` to `{Self}`",
    note = "put `#[device]` on the `impl From`, or use `map_err`"
)]
pub trait FromError<E>: Sized {
    #[track_caller]
    fn __from_error(error: Val<E>) -> Val<Self>;
}

impl<E> FromError<E> for E {
    fn __from_error(error: Val<E>) -> Val<E> {
        error
    }
}

/// What a function returns when `?` meets a `T` that has failed.
pub trait FromFailure<T>: Sized {
    #[track_caller]
    fn from_failure(failed: Val<T>) -> Val<Self>;
}

impl<T, U: Value> FromFailure<Option<T>> for Option<U> {
    fn from_failure(_: Val<Option<T>>) -> Val<Self> {
        never()
    }
}

impl<T: Value, E: Value, U: Value, F: Value + FromError<E>> FromFailure<Result<T, E>> for Result<U, F> {
    fn from_failure(failed: Val<Result<T, E>>) -> Val<Self> {
        let error = F::__from_error(Variant::at(1).part(failed, 0));
        Variant::at(1).build(&[(0, error.id())], None)
    }
}

/// `value?`, in the function that `exit` leaves.
#[track_caller]
pub fn question<T: Try, R: FromFailure<T>>(value: Val<T>, exit: Exit<R>) -> Val<T::Output> {
    let success = Variant::at(T::SUCCESS);
    branch(success.is(value), unit, || {
        leave(exit, R::from_failure(value));
        unit()
    });
    success.part(value, 0)
}
