//! The f32 functions in f32 alone, for devices whose f64 is slow or emulated.
//!
//! Each `NAME_in_pairs` works to about 38 bits, in pairs of f32. It gives a result, and whether that is sure to be the
//! correctly rounded one. It is not sure where the value is too near a tie, nor outside the usual range. A function may
//! have a `NAME_at_edges` too, which is then asked, and knows such results as e^−∞. Failing both, the f64 function
//! decides. So the bits are the same either way.
//!
//! A sure result is right on all [hardware](crate::hardware), whether or not it flushes subnormals. It is never a NaN,
//! whose bits are left to f64.

// Circular functions, and roots.
mod angles;
mod roots;
pub use self::angles::*;
pub use self::roots::*;

// Exponentials and logarithms.
mod exponential;
pub use self::exponential::*;

// The error and gamma functions.
mod special;
pub use self::special::*;

// What they share.
mod rounding;
use self::rounding::*;
