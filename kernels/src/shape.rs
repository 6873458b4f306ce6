//! Checks that buffers have the lengths that their shapes imply.

use vulp::{Buffer, Data, Device, Error, ErrorKind};

use crate::Result;

/// The error for a wrong argument.
pub(crate) fn invalid<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

/// Checks that `len` is the product of `shape`. It is the length of the buffer that `function` calls `name`.
pub(crate) fn check_len(function: &str, name: &str, len: usize, shape: &[usize]) -> Result<()> {
    let product = shape.iter().copied().try_fold(1, usize::checked_mul);
    if product == Some(len) {
        return Ok(());
    }
    let shape: Vec<_> = shape.iter().map(usize::to_string).collect();
    invalid(format!("`{function}` needs {} elements in `{name}`, which has {len}", shape.join(" × ")))
}

/// Checks the buffers of work that is empty, and so launches nothing.
///
/// A slice whose range was wrong is empty too, and a launch would have reported it. So does copying nothing from it.
pub(crate) fn check_empty<T: Data>(gpu: &Device, buffers: &[&Buffer<T>]) -> Result<()> {
    let mut nowhere = gpu.zeros(0)?;
    buffers.iter().try_for_each(|buffer| nowhere.copy_from(0, buffer, ..0))
}

/// How many rows of `columns` make up `len` elements.
pub(crate) fn rows(function: &str, len: usize, columns: usize) -> Result<usize> {
    if !len.is_multiple_of(columns) {
        return invalid(format!("`{function}` cannot cut {len} elements into rows of {columns}"));
    }
    Ok(len.checked_div(columns).unwrap_or(0))
}
