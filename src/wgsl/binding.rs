//! A shader's buffers, as its host sees them.

use std::fmt;

/// A buffer that a shader takes, and how WGSL lays it out. Types are named as in WGSL.
#[derive(Clone)]
pub struct Binding(pub(super) vulp_wgsl::Binding);

impl Binding {
    /// The name of its variable.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its `@group` and its `@binding`. A `var<immediate>` has neither.
    pub fn group_and_number(&self) -> Option<(u32, u32)> {
        self.0.place
    }

    /// Whether it is a struct, or an array of them.
    #[doc(hidden)]
    pub fn has_struct(&self) -> bool {
        self.0.has_struct
    }

    /// Each type of scalar that it holds, once.
    pub fn scalar_types(&self) -> Vec<&'static str> {
        self.0.scalar_types()
    }

    /// The offset in bytes and the type of each scalar, in order. They do not end if it has a runtime-sized array.
    pub fn scalars(&self) -> impl Iterator<Item = (u64, &'static str)> {
        self.0.scalars()
    }

    /// How many bytes a buffer needs for exactly `scalars` of them, or `None` if it cannot have that many.
    pub fn bytes_for(&self, scalars: u64) -> Option<u64> {
        self.0.bytes_for(scalars)
    }

    /// The fewest bytes that its buffer can have.
    #[doc(hidden)]
    pub fn least_bytes(&self) -> u64 {
        self.0.least_bytes()
    }

    /// Whether it can be just `bytes` long. With `may_exceed`, one of a fixed size can also be longer than its type.
    #[doc(hidden)]
    pub fn can_have_bytes(&self, bytes: u64, may_exceed: bool) -> bool {
        self.0.can_have_bytes(bytes, may_exceed)
    }

    /// The scalars and the bytes in one element of the array or matrix that it is, then in one element of that.
    #[doc(hidden)]
    pub fn strides(&self) -> Vec<(u64, u64)> {
        self.0.strides()
    }
}

impl fmt::Debug for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binding").field("name", &self.name()).finish_non_exhaustive()
    }
}
