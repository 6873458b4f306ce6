//! The attributes `#[kernel]` and `#[device]`.
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

mod assertion;
mod control;
mod device;
mod expression;
mod kernel;
mod print;
mod signature;
mod statement;
mod twin;

use proc_macro::TokenStream;
use syn::{Error, ItemFn, Result};

/// Makes a function a kernel.
///
/// The function's name then belongs to one that takes a `&Buffer<T>` for each `&[T]`, a `&mut Buffer<T>` for each
/// `&mut [T]` and other parameters as they are, and returns the `Call` to give to `Device::launch`.
///
/// | Argument | Means |
/// | --- | --- |
/// | `group_size = N` | Its workgroups have `N` invocations. `N` is a constant `usize`, and may use const parameters. |
/// | `fast_math` | Its float arithmetic may be reordered, fused and approximated, and meets no NaN or infinity. |
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |function| kernel::expand(arguments.into(), function), kernel::stand_in)
}

/// Lets kernels call a function. It stays an ordinary function on the host.
///
/// The function's name is also taken in the type namespace, so a module or type beside it cannot have the same one.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let expand_device = |function: &ItemFn| match arguments.into_iter().next() {
        Some(argument) => Err(Error::new(argument.span().into(), "this attribute takes no arguments")),
        None => device::expand(function),
    };
    expand(item, expand_device, device::stand_in)
}

/// After an error, `stand_in` keeps the function's users from reporting more.
fn expand(
    item: TokenStream,
    expand: impl FnOnce(&ItemFn) -> Result<proc_macro2::TokenStream>,
    stand_in: fn(&ItemFn) -> proc_macro2::TokenStream,
) -> TokenStream {
    let function = syn::parse_macro_input!(item as ItemFn);
    let expanded = signature::check(&function).and_then(|()| expand(&function));
    expanded.unwrap_or_else(|error| [error.into_compile_error(), stand_in(&function)].into_iter().collect()).into()
}
