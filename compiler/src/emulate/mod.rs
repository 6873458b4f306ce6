//! f64 and 64-bit integers on a device that lacks them, and f64 at less than its precision.

mod precision;
mod roll;
mod soft;
mod words;

pub(crate) use precision::reduce_precision;
pub(crate) use roll::roll;
pub(crate) use soft::soften;
pub(crate) use words::split_words;
