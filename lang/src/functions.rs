//! Free functions that kernels can call. Each has the twin that `#[device]` would give it, written by hand.

use vulp_ir::{Attr, OpKind, Type};

use crate::Float;
use crate::trace::{Val, build, grid};

/// Gives the function `$name` a twin with this body: the items that `#[device]` would add.
#[doc(hidden)]
#[macro_export]
macro_rules! twin {
    (
        $name:ident,
        $(<$($t:ident: $bound:path),+>)? ($($parameter:ident: $ty:ty),*) -> Val<$result:ty> $body:block
    ) => {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        pub struct $name {}

        impl $name {
            #[doc(hidden)]
            pub const KERNELS_CANNOT_RECURSE: () = ();

            #[doc(hidden)]
            #[track_caller]
            pub fn trace $(<$($t: $bound),+>)? ($($parameter: $ty),*) -> Val<$result> $body

            #[doc(hidden)]
            #[track_caller]
            pub fn __call $(<$($t: $bound),+>)? (
                host: impl Sized,
                $($parameter: $ty),*
            ) -> $crate::__private::Called<$result, (), (), impl Sized> {
                let result = Self::trace $(::<$($t),+>)? ($($parameter),*);
                $crate::__private::Called::instead_of(host, $name $(::<$($t),+>)?, result)
            }
        }
    };
}

/// Which invocation this is: a launch of `n` numbers them from 0 to `n - 1`.
///
/// # Panics
///
/// On the host, where there is no invocation. Pass the id as an argument to a function that must run there too.
pub fn global_id() -> usize {
    panic!("`global_id()` has a value only in a kernel, not on the host")
}

twin!(global_id, () -> Val<usize> {
    build([], |b, []| b.single(OpKind::GlobalId, &[], Attr::None, Type::I64))
});

/// This invocation's `(x, y)` in the grid given to `Device::launch_grid`. In a 3-D grid, `y` counts on through the
/// layers.
///
/// # Panics
///
/// On the host.
pub fn global_id_2d() -> (usize, usize) {
    panic!("`global_id_2d()` has a value only in a kernel, not on the host")
}

twin!(global_id_2d, () -> Val<(usize, usize)> { grid::coordinates(2) });

/// This invocation's `(x, y, z)` in the grid given to `Device::launch_grid`.
///
/// # Panics
///
/// On the host.
pub fn global_id_3d() -> (usize, usize, usize) {
    panic!("`global_id_3d()` has a value only in a kernel, not on the host")
}

twin!(global_id_3d, () -> Val<(usize, usize, usize)> { grid::coordinates(3) });

/// The launch's width, height and depth. A side that the launch did not give is 1.
///
/// # Panics
///
/// On the host.
pub fn grid_size() -> (usize, usize, usize) {
    panic!("`grid_size()` has a value only in a kernel, not on the host")
}

twin!(grid_size, () -> Val<(usize, usize, usize)> { grid::size() });

/// An inexact op that the `native` library must compute. It is for the twins in `vulp::math`.
#[track_caller]
pub fn native<T: Float, const N: usize>(kind: OpKind, operands: [Val<T>; N]) -> Val<T> {
    build(operands.map(Val::id), |b, operands| b.single(kind, &operands, Attr::Native, T::IR_TYPE))
}

/// An op on floats that no method has. It is for the twins of vulp's own math library.
#[track_caller]
pub fn float_op<T: Float, const N: usize>(kind: OpKind, operands: [Val<T>; N]) -> Val<T> {
    build(operands.map(Val::id), |b, operands| b.apply(kind, &operands))
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident $kind:ident $host:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: Float>(x: T) -> T {
            let host: fn(f64) -> f64 = $host;
            T::from_f64(host(x.to_f64()))
        }

        twin!($name, <T: Float>(x: Val<T>) -> Val<T> {
            build([x.id()], |b, x| b.apply(OpKind::$kind, &x))
        });
    )*};
}

functions! {
    /// The error function.
    erf Erf libm::erf;
    /// `1 - erf(x)`, without the cancellation for large `x`.
    erfc Erfc libm::erfc;
    /// The gamma function.
    tgamma Tgamma libm::tgamma;
    /// The natural logarithm of the gamma function's magnitude.
    lgamma Lgamma libm::lgamma;
    /// `1 / sqrt(x)`.
    rsqrt Rsqrt |x| x.sqrt().recip();
}
