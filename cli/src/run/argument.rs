//! The three ways to give an array on the command line.

use crate::{Failure, Result, npy};

/// The most elements that a buffer can have.
const MAX_ELEMENTS: u64 = i32::MAX as u64;

/// An argument before it is converted to its parameter's type.
pub(super) enum Argument<'a> {
    /// Such as `zeros:f32:4x8`.
    Zeros {
        type_name: &'a str,
        shape: Vec<u64>,
    },
    File(npy::File),
    /// The text between the commas.
    List(Vec<&'a str>),
}

impl<'a> Argument<'a> {
    pub(super) fn read(text: &'a str) -> Result<Self> {
        if let Some(rest) = text.strip_prefix("zeros:") {
            let (type_name, sizes) = rest.split_once(':').unwrap_or((rest, ""));
            match parse_shape(sizes) {
                Some(shape) if npy::count(&shape) <= MAX_ELEMENTS => Ok(Self::Zeros { type_name, shape }),
                _ => Err(Failure::Usage(format!(
                    "`{text}` needs a shape such as 4x8, of at most {MAX_ELEMENTS} elements"
                ))),
            }
        } else if npy::is_file(text) {
            npy::File::read(text).map(Self::File)
        } else {
            Ok(Self::List(text.split(',').collect()))
        }
    }
}

/// Parses `4x8`. No text at all is a scalar's shape.
fn parse_shape(sizes: &str) -> Option<Vec<u64>> {
    if sizes.is_empty() { Some(Vec::new()) } else { sizes.split('x').map(|size| size.parse().ok()).collect() }
}
