//! Checks that buffers have the lengths that their shapes imply.

use vulp::{Buffer, Data, Device, Error, ErrorKind};

use crate::Result;

pub(crate) fn invalid<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

/// `len` is the length of the buffer that `function` calls `name`.
pub(crate) fn check_len(function: &str, name: &str, len: usize, shape: &[usize]) -> Result<()> {
    if shape.iter().try_fold(1_usize, |count, &side| count.checked_mul(side)) == Some(len) {
        return Ok(());
    }
    let shape: Vec<_> = shape.iter().map(usize::to_string).collect();
    invalid(format!("`{function}` needs {} elements in `{name}`, which has {len}", shape.join(" × ")))
}

/// For work that launches nothing. A slice whose range was wrong is empty too, and copying from it reports that.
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
