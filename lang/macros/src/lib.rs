//! The attributes `#[kernel]` and `#[device]`, and `map!`.
//!
//! Each attribute keeps its item as it is, for rustc to check and the host to run, and adds a *twin*: a copy in which
//! each `T` is a `Val<T>`, and each expression a call of the *tracer*, which is `trace` in `vulp-lang`. Running the
//! twin builds IR. A macro knows no types, so these only rewrite syntax, and leave the rest to rustc.
//!
//! | Modules | Make |
//! | --- | --- |
//! | `kernel`, `device`, `methods`, `data`, `remote`, `comparisons`, `parameter`, `map`, `built_in`, `library` | The expansion for each kind of item |
//! | `signature`, `bounds`, `lifetimes`, `selector` | A twin's signature, and the functions that find a method's twin |
//! | `proof` | Code that compiles only if the twin calls what the host calls |
//! | `gate`, `declarations` | One clear error for a type or a function that kernels lack |
//! | `translator`, and the rest | A twin's body |
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

// It comes first, for its macro.
#[macro_use]
mod translator;

mod arguments;
mod assertion;
mod borrow;
mod bounds;
mod built_in;
mod call;
mod cast;
mod closure;
mod coercion;
mod comparisons;
mod control;
mod data;
mod declarations;
mod device;
mod expression;
mod format;
mod gate;
mod iteration;
mod kernel;
mod library;
mod lifetimes;
mod macro_call;
mod map;
mod matching;
mod methods;
mod operators;
mod parameter;
mod pattern;
mod place;
mod print;
mod proof;
mod reassigned;
mod remote;
mod selector;
mod signature;
mod statement;

use proc_macro::TokenStream;
use quote::ToTokens;
use syn::{Error, Item, ItemFn, Result};

/// Makes a function a kernel.
///
/// The function's name then belongs to one that takes a `&Buffer<T>` for each `&[T]` or `&T`, a `&mut Buffer<T>` for
/// each `&mut [T]` or `&mut T`, a `NameOnDevice` for a struct `Name` of such references, and other parameters as they
/// are. It returns the `Call` to give to `Device::launch`.
///
/// | Argument | Means |
/// | --- | --- |
/// | `group_size = N` | Its workgroups have `N` invocations. `N` is a constant `usize`, and may use const parameters. |
/// | `group_shape = [W, H]` | Its workgroups are boxes of the grid, with these two or three sides. They are such constants too. |
/// | `fast_math` | Its float arithmetic may be reordered, fused and approximated, and meets no NaN or infinity. |
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = syn::parse_macro_input!(item as ItemFn);
    function.sig.generics = bounds::for_kernel(&function.sig);
    or_stand_in(kernel::expand(arguments.into(), &function), || kernel::stand_in(&function))
}

/// Lets kernels use a function, struct, enum, trait or `impl`. It stays ordinary Rust on the host.
///
/// A function's name is also taken in the type namespace, so a module or type beside it cannot have the same one. On a
/// struct or enum, write this above `#[derive(PartialEq, PartialOrd)]`, or kernels will not see those.
///
/// `#[device(remote = other::Point)]` makes a struct or enum the *mirror* of another crate's, which has the same fields.
/// Each then converts to the other with `From`.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = syn::parse_macro_input!(item as Item);
    let expanded = match (arguments.clone().into_iter().next(), &item) {
        (Some(_), Item::Struct(_) | Item::Enum(_)) => remote::expand(arguments.into(), &item),
        (Some(argument), _) => Err(Error::new(argument.span().into(), "this attribute takes no arguments")),
        (_, Item::Fn(function)) => device::expand(function),
        (_, Item::Struct(_) | Item::Enum(_)) => data::expand(&item),
        (_, Item::Trait(declaration)) => methods::declaration(declaration),
        (_, Item::Impl(block)) => methods::implementation(block),
        _ => Err(Error::new_spanned(&item, "`#[device]` is for functions, structs, enums, traits and `impl`s")),
    };
    or_stand_in(expanded, || match &item {
        Item::Fn(function) => device::stand_in(function),
        _ => item.to_token_stream(),
    })
}

/// Applies a `#[device]` function or a closure to each element of some buffers, in one launch.
///
/// | Form | Gives |
/// | --- | --- |
/// | `map!(f(&x, 0.25))` | A new buffer, as a `Result<Buffer<_>, Error>` |
/// | `map!(f(&x, 0.25) => &mut y)` | `Result<(), Error>`, and overwrites `y` |
/// | `map!(f(_, &x) => &mut y)` | The same, with `y`'s own element for the `_` |
/// | `map!(\|x, y\| a * x + y, &x, &y)` | The same as `f(&x, &y)` does. It takes `=> &mut y` and `_` too. |
///
/// An argument is a borrowed buffer or slice of one, or else a value, which each element gets. So is each variable that
/// the closure captures, so a new value of it compiles nothing anew.
///
/// # Errors
///
/// If there is no buffer, if their lengths differ, or as `Device::launch`.
#[proc_macro]
pub fn map(input: TokenStream) -> TokenStream {
    or_stand_in(map::expand(input.into()), proc_macro2::TokenStream::new)
}

/// For vulp itself: lets kernels call the functions of an `impl` on `Val<T>`s as the inherent methods of `T`.
///
/// It takes the name and the parameter `T` of a trait to put their selectors in, and then their `Origin`.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn methods(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = syn::parse_macro_input!(item);
    or_stand_in(built_in::selectors(arguments.into(), &item), proc_macro2::TokenStream::new)
}

/// For vulp itself: lets kernels call a trait's functions as `<T as Trait>::f(x)`, where `Val<T>` has them.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn twins(_: TokenStream, item: TokenStream) -> TokenStream {
    built_in::twins(syn::parse_macro_input!(item)).into()
}

/// For vulp itself: makes only the twin of an item whose original another crate has.
///
/// On a struct, an enum or a function, it takes the original's path. On an `impl`, it takes the name of a trait to put
/// the selectors in, and then their `Origin`, with `_` for the way that each takes `self`. A function that is given no
/// path is a helper, which only other twins call. An `impl` of an operator takes nothing.
///
/// `#[library(own)]` keeps its struct or `impl`, as `#[device]` does. A failure inside is shown at the user's call, and
/// the struct gets no `NameOnDevice`.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn library(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = syn::parse_macro_input!(item as Item);
    or_stand_in(library::expand(arguments.into(), &item), proc_macro2::TokenStream::new)
}

/// The expansion, or else its error and a stand-in for the item, which spares the item's users more errors.
fn or_stand_in(
    expanded: Result<proc_macro2::TokenStream>,
    stand_in: impl FnOnce() -> proc_macro2::TokenStream,
) -> TokenStream {
    expanded.unwrap_or_else(|error| [error.into_compile_error(), stand_in()].into_iter().collect()).into()
}
