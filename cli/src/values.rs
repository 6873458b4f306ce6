//! `run`'s arguments and results, in whichever types the MLIR has.

use std::io::Write;
use std::path::Path;

use half::f16;
use vulp::mlir::{self, NumberType, Parameter};

use crate::array::Array;
use crate::number::{Output, Stored};
use crate::{Failure, npy};

/// The most elements that a buffer can have.
const MAX_ELEMENTS: u64 = i32::MAX as u64;

pub(crate) fn count(shape: &[u64]) -> u64 {
    shape.iter().copied().fold(1, u64::saturating_mul)
}

/// The type and shape of an argument that starts with `zeros:`.
pub(crate) fn zeros_shape(text: &str) -> Option<Result<(&str, Vec<u64>), Failure>> {
    let rest = text.strip_prefix("zeros:")?;
    let (name, sizes) = rest.split_once(':').unwrap_or((rest, ""));
    let shape: Option<Vec<u64>> =
        sizes.split('x').filter(|_| !sizes.is_empty()).map(|size| size.parse().ok()).collect();
    let wrong = || Failure::Usage(format!("`{text}` needs a shape such as 4x8, of at most {MAX_ELEMENTS} elements"));
    Some(shape.filter(|shape| count(shape) <= MAX_ELEMENTS).map(|shape| (name, shape)).ok_or_else(wrong))
}

/// `what` names the argument in errors.
pub(crate) fn read(text: &str, parameter: Parameter<'_>, what: &str) -> Result<mlir::Array, Failure> {
    let ty = parameter.element();
    let wrong = |problem: String| format!("{what} is a `{parameter}`, but {problem}");
    let (shape, bits) = if let Some(zeros) = zeros_shape(text) {
        let (name, shape) = zeros?;
        if !accepts(ty, name) {
            return Err(Failure::Usage(wrong(format!("`{text}` holds {name}"))));
        }
        let zeros = bytemuck::allocation::try_zeroed_vec(count(&shape) as usize);
        (shape, zeros.map_err(|()| Failure::Work(format!("the host has no room for `{text}`")))?)
    } else if npy::is_file(text) {
        let (name, Array { shape, values }) = npy::read(text)?;
        if !accepts(ty, &name) {
            return Err(Failure::Work(wrong(format!("{text} holds {name}"))));
        }
        let convert = |(place, value): (usize, Stored)| {
            let bits = match value {
                Stored::Float(value) => ty.bits_of_f64(value),
                Stored::Integer(value) => ty.bits_of_i128(value),
            };
            bits.ok_or_else(|| Failure::Work(wrong(format!("element {place} of {text} does not fit that"))))
        };
        (shape, values.into_iter().enumerate().map(convert).collect::<Result<_, _>>()?)
    } else {
        let parse = |item: &str| {
            number(item.trim(), ty)
                .ok_or_else(|| Failure::Usage(wrong(format!("{item:?} is not a value of {ty} or a .npy file"))))
        };
        let bits: Vec<u64> = text.split(',').map(parse).collect::<Result<_, _>>()?;
        let own: Option<Vec<u64>> = parameter.shape().iter().copied().collect();
        (own.filter(|own| own.iter().product::<u64>() == bits.len() as u64).unwrap_or(vec![bits.len() as u64]), bits)
    };
    Ok(mlir::Array::new(ty, &shape, bits)?)
}

/// Whether an array of the type `name` may stand for `ty`. For a type that NumPy lacks, any of its kind may.
fn accepts(ty: NumberType, name: &str) -> bool {
    let own = ty.to_string();
    match own.as_str() {
        _ if own == name => true,
        "f16" | "f32" | "f64" => false,
        "i1" => name == "bool",
        "i8" | "i16" | "i32" | "i64" => name.strip_prefix('u') == own.strip_prefix('i'),
        _ if ty.is_float() => ["f16", "f32", "f64"].contains(&name),
        _ => name.strip_prefix(['i', 'u']).is_some_and(|bits| ["8", "16", "32", "64"].contains(&bits)),
    }
}

pub(crate) fn number(text: &str, ty: NumberType) -> Option<u64> {
    match text {
        "true" | "false" if ty.bits() == 1 => Some((text == "true").into()),
        // Through f64 it would round twice.
        _ if ty.is_float() && ty.bits() == 32 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        _ if ty.is_float() => ty.bits_of_f64(text.parse().ok()?),
        _ => ty.bits_of_i128(text.parse().ok()?),
    }
}

/// Saves `array` at `path`, or without one prints it. A type that NumPy lacks becomes the next that holds it.
pub(crate) fn write(
    array: &mlir::Array,
    wide_index: bool,
    path: Option<&Path>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    fn finish<T: Output>(
        array: &mlir::Array,
        path: Option<&Path>,
        out: &mut dyn Write,
        value: impl Fn(u64) -> T,
    ) -> Result<(), Failure> {
        let array = Array { shape: array.shape().into(), values: array.bits().iter().copied().map(value).collect() };
        path.map_or_else(|| Ok(array.print(out)?), |path| array.save(path))
    }
    let ty = array.element();
    match (ty.to_string().as_str(), ty.bits()) {
        ("f64", _) => finish(array, path, out, f64::from_bits),
        ("f16", _) => finish(array, path, out, |bits| f16::from_bits(bits as u16)),
        _ if ty.is_float() => finish(array, path, out, |bits| ty.to_f64(bits) as f32),
        (_, 1) => finish(array, path, out, |bits| bits == 1),
        (_, ..=8) => finish(array, path, out, |bits| ty.to_i64(bits) as i8),
        (_, ..=16) => finish(array, path, out, |bits| ty.to_i64(bits) as i16),
        (name, width) if width <= 32 || (name == "index" && !wide_index) => {
            finish(array, path, out, |bits| ty.to_i64(bits) as i32)
        }
        _ => finish(array, path, out, |bits| ty.to_i64(bits)),
    }
}
