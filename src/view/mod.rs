//! Arrays with several axes, over a slice or a buffer.
//!
//! | Module | Has |
//! | --- | --- |
//! | `axes`, `position` | Where a view's elements are, in the kernel language |
//! | `shared`, `mutable` | [`View`] and [`ViewMut`], which kernels and the host index |
//! | `buffer` | [`BufferView`] and [`BufferViewMut`], which launches take for those |
//! | `parameter` | How the one kind becomes the other |
//! | `array` | Copies to and from `ndarray` |
//!
//! Every view starts in row-major order, and is then only narrowed or has its axes reordered. So no two of its indices
//! name one element.

#[cfg(feature = "ndarray")]
mod array;
mod axes;
mod buffer;
mod mutable;
mod parameter;
mod position;
mod shared;

#[cfg(feature = "ndarray")]
pub use self::array::DeviceArray;
pub use self::axes::OneMoreThan;
pub use self::buffer::{BufferView, BufferViewMut};
pub use self::mutable::ViewMut;
pub use self::shared::View;
