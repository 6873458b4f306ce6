//! `run`'s arguments and results, in whichever types the MLIR has.

use std::io::Write;
use std::path::Path;

use vulp::mlir::{self, NumberType, Parameter};

use crate::npy::{self, Dtype, count};
use crate::number::{ElementType, is_written_finite, little_endian};
use crate::value::Value;
use crate::{Failure, output};

/// The most elements that a buffer can have.
const MAX_ELEMENTS: u64 = i32::MAX as u64;

/// The type and shape of an argument that starts with `zeros:`.
pub(crate) fn zeros_shape(text: &str) -> Option<Result<(&str, Vec<u64>), Failure>> {
    let rest = text.strip_prefix("zeros:")?;
    let (name, sizes) = rest.split_once(':').unwrap_or((rest, ""));
    let shape: Option<Vec<u64>> =
        sizes.split('x').filter(|_| !sizes.is_empty()).map(|size| size.parse().ok()).collect();
    let wrong = || Failure::Usage(format!("`{text}` needs a shape such as 4x8, of at most {MAX_ELEMENTS} elements"));
    Some(shape.filter(|shape| count(shape) <= MAX_ELEMENTS).map(|shape| (name, shape)).ok_or_else(wrong))
}

/// The argument, and the type that it was given in if that is unsigned. MLIR's integers have no sign of their own.
///
/// `what` names the argument in errors.
pub(crate) fn read(
    text: &str,
    parameter: Parameter<'_>,
    what: &str,
) -> Result<(mlir::Array, Option<ElementType>), Failure> {
    let ty = parameter.element();
    let is_index = ty.to_string() == "index";
    let wrong = |problem: String| format!("{what} is a `{parameter}`, but {problem}");
    let (shape, bits, given) = if let Some(zeros) = zeros_shape(text) {
        let (name, shape) = zeros?;
        if !accepts(ty, name) {
            return Err(Failure::Usage(wrong(format!("`{text}` holds {name}"))));
        }
        let zeros = bytemuck::allocation::try_zeroed_vec(count(&shape) as usize);
        let zeros = zeros.map_err(|()| Failure::Work(format!("the host has no room for `{text}`")))?;
        (shape, zeros, ElementType::named(name))
    } else if npy::is_file(text) {
        let file = npy::File::read(text)?;
        let name = file.dtype.to_string();
        if !accepts(ty, &name) {
            return Err(Failure::Work(wrong(format!("{text} holds {name}"))));
        }
        let is_own = name == ty.to_string();
        let convert = |index| {
            // Converting would change a NaN's bits.
            let bits =
                if is_own { Some(little_endian(file.bytes(index))) } else { bits_of(file.value(index), ty, is_index) };
            bits.ok_or_else(|| Failure::Work(wrong(format!("element {index} of {text} does not fit that"))))
        };
        let bits = (0..file.count()).map(convert).collect::<Result<_, _>>()?;
        let given = if let Dtype::Element(given) = file.dtype { Some(given) } else { None };
        (file.shape, bits, given)
    } else {
        let parse = |item: &str| {
            parse(item.trim(), ty, is_index)
                .ok_or_else(|| Failure::Usage(wrong(format!("{item:?} is not a value of {ty} or a .npy file"))))
        };
        let bits: Vec<u64> = text.split(',').map(parse).collect::<Result<_, _>>()?;
        let own: Option<Vec<u64>> = parameter.shape().iter().copied().collect();
        (own.filter(|own| count(own) == bits.len() as u64).unwrap_or(vec![bits.len() as u64]), bits, None)
    };
    let unsigned = given.filter(|given| given.is_unsigned() && 8 * given.bytes() >= ty.bits() as usize && !is_index);
    Ok((mlir::Array::new(ty, &shape, bits)?, unsigned))
}

/// Whether an array of the type `name` may stand for `ty`. For a type that NumPy lacks, any of its kind may.
fn accepts(ty: NumberType, name: &str) -> bool {
    let own = ty.to_string();
    match own.as_str() {
        _ if own == name => true,
        // No parameter has that type, and f64 is the nearest.
        "f64" => name == "longdouble",
        "f16" | "f32" => false,
        "i1" => name == "bool",
        "i8" | "i16" | "i32" | "i64" => name.strip_prefix('u') == own.strip_prefix('i'),
        _ if ty.is_float() => ["f16", "f32", "f64", "longdouble"].contains(&name),
        _ => name.strip_prefix(['i', 'u']).is_some_and(|bits| ["8", "16", "32", "64"].contains(&bits)),
    }
}

/// The bits of `value` as a `ty`, if it fits. An `index` is signed, and other integers take either sign.
fn bits_of(value: Value, ty: NumberType, is_index: bool) -> Option<u64> {
    if ty.is_float() {
        return ty.bits_of_f64(value.for_float_of(ty.bits())).filter(|&bits| value.survives_as(ty.to_f64(bits)));
    }
    ty.bits_of_i128(value.integer().filter(|&value| !is_index || i64::try_from(value).is_ok())?)
}

fn parse(text: &str, ty: NumberType, is_index: bool) -> Option<u64> {
    let value = match text {
        "true" | "false" if ty.bits() == 1 => Value::Integer((text == "true").into()),
        _ if ty.is_float() => {
            // Through f64, an f32 would round twice.
            let value: f64 = if ty.bits() == 32 { text.parse::<f32>().ok()?.into() } else { text.parse().ok()? };
            Value::Float(Some(value).filter(|value| value.is_finite() == is_written_finite(text))?)
        }
        _ => Value::Integer(text.parse().ok()?),
    };
    bits_of(value, ty, is_index)
}

/// Saves `array` at `path`, or without one prints it. Unless it was given as an `unsigned` type, an integer is signed.
/// A type that NumPy lacks becomes the next that holds it.
pub(crate) fn write(
    array: &mlir::Array,
    unsigned: Option<ElementType>,
    wide_index: bool,
    path: Option<&Path>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let ty = array.element();
    let name = ty.to_string();
    let bits = array.bits().iter().copied();
    if let Some(own) = unsigned.or(ElementType::named(&name)).filter(|&own| own != ElementType::Bf16) {
        return output::write(own, array.shape(), bits, path, out);
    }
    if ty.is_float() {
        let widened = bits.map(|bits| (ty.to_f64(bits) as f32).to_bits().into());
        return output::write(ElementType::F32, array.shape(), widened, path, out);
    }
    let holder = match ty.bits() {
        1 => ElementType::Bool,
        2..=8 => ElementType::I8,
        9..=16 => ElementType::I16,
        width if width <= 32 || (name == "index" && !wide_index) => ElementType::I32,
        _ => ElementType::I64,
    };
    output::write(holder, array.shape(), bits.map(|bits| ty.to_i64(bits) as u64), path, out)
}
