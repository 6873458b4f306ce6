//! `glam`'s vectors, quaternions and matrices.
//!
//! Twelve types of vector would take long to compile if each had its own twins. So the methods are generic over
//! [`GlamVector`], and each operator is one call.

mod components;
mod methods;
mod operators;
mod types;

use crate::Data;
use crate::trace::Fields;

pub(crate) mod selectors {
    pub use super::methods::{
        AnyVector as _, FloatVector as _, PlainVector as _, Vector2 as _, Vector3 as _, Vector4 as _,
    };
}

/// One of the vectors.
pub trait GlamVector: Data + Fields + Copy {
    /// The type of its fields.
    type Scalar: crate::Number;
    /// vulp's [`Vector`](crate::Vector) of those.
    type Components: Data;
    /// The vectors with one field fewer and one more. Where there is none, it is this one.
    type Shorter: GlamVector;
    type Longer: GlamVector;
}

/// Any but `Vec4`, which sums and compares its fields as the host's SIMD does.
pub trait Plain: GlamVector {}
