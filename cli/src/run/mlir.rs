//! The arguments and results of an MLIR function.
//!
//! MLIR's types are not NumPy's. Its integers have no sign, and it has `index`, odd widths and small floats. So an array
//! may be given in a related type, and comes back in the nearest that NumPy has.

use std::io::Write;
use std::path::Path;

use vulp::mlir::{Array, NumberType, Parameter};

use super::argument::Argument;
use crate::npy::count;
use crate::number::{ElementType, Encoding, is_index, little_endian};
use crate::{Failure, Result, output};

/// The array for `parameter`, and the type that it was given in if that is unsigned. `what` names it in errors.
pub(super) fn read(text: &str, parameter: Parameter<'_>, what: &str) -> Result<(Array, Option<ElementType>)> {
    let ty = parameter.element();
    let mismatch = |problem: String| format!("{what} is a `{parameter}`, but {problem}");

    let (array, given) = match Argument::read(text)? {
        Argument::Zeros { type_name, shape } => {
            if !accepts(ty, type_name) {
                return Err(Failure::Usage(mismatch(format!("`{text}` holds {type_name}"))));
            }
            let Ok(zeros) = bytemuck::try_zeroed_vec(count(&shape) as usize) else {
                return Err(Failure::Work(format!("the host has no room for `{text}`")));
            };
            (Array::new(ty, &shape, zeros)?, ElementType::named(type_name))
        }
        Argument::File(file) => {
            let type_name = file.dtype.to_string();
            if !accepts(ty, &type_name) {
                return Err(Failure::Work(mismatch(format!("{text} holds {type_name}"))));
            }
            let is_same_type = type_name == ty.to_string();
            let convert = |index| {
                // Converting would change a NaN's bits.
                let bits =
                    if is_same_type { Some(little_endian(file.bytes(index))) } else { ty.encode(file.value(index)) };
                bits.ok_or_else(|| Failure::Work(mismatch(format!("element {index} of {text} does not fit that"))))
            };
            let bits = (0..file.count()).map(convert).collect::<Result<_>>()?;
            (Array::new(ty, &file.shape, bits)?, file.dtype.element())
        }
        Argument::List(items) => {
            let parse = |item: &str| {
                let invalid = || mismatch(format!("{item:?} is not a value of {ty} or a .npy file"));
                ty.parse(item.trim()).ok_or_else(invalid).map_err(Failure::Usage)
            };
            let length = items.len() as u64;
            let bits = items.into_iter().map(parse).collect::<Result<_>>()?;
            let static_shape: Option<Vec<u64>> = parameter.shape().iter().copied().collect();
            let shape = static_shape.filter(|shape| count(shape) == length).unwrap_or(vec![length]);
            (Array::new(ty, &shape, bits)?, None)
        }
    };

    // A narrower type might not hold what the kernel stores, and an `index` is always signed.
    let unsigned = given.filter(|given| given.is_unsigned() && given.width() >= ty.width() && !is_index(ty));
    Ok((array, unsigned))
}

/// Whether an array of the type `given` may stand for `ty`. For a type that NumPy lacks, any of its kind may.
fn accepts(ty: NumberType, given: &str) -> bool {
    let wanted = ty.to_string();
    match wanted.as_str() {
        _ if wanted == given => true,
        // No parameter has that type, and f64 is the nearest.
        "f64" => given == "longdouble",
        "f16" | "f32" => false,
        "i1" => given == "bool",
        "i8" | "i16" | "i32" | "i64" => given.strip_prefix('u') == wanted.strip_prefix('i'),
        _ if ty.is_float() => matches!(given, "f16" | "f32" | "f64" | "longdouble"),
        _ => matches!(given.strip_prefix(['i', 'u']), Some("8" | "16" | "32" | "64")),
    }
}

/// Saves `array` at `path`, or without one prints it. Unless it was given as an `unsigned` type, an integer is signed.
/// A type that NumPy lacks becomes the next that holds it.
pub(super) fn write(
    array: &Array,
    unsigned: Option<ElementType>,
    wide_index: bool,
    path: Option<&Path>,
    out: &mut dyn Write,
) -> Result<()> {
    let ty = array.element();
    let bits = array.bits().iter().copied();
    if let Some(same) = unsigned.or(ElementType::named(&ty.to_string()))
        && same != ElementType::Bf16
    {
        return output::write(same, array.shape(), bits, path, out);
    }
    if ty.is_float() {
        let widened = bits.map(|bits| (ty.to_f64(bits) as f32).to_bits().into());
        return output::write(ElementType::F32, array.shape(), widened, path, out);
    }

    let wider = match ty.width() {
        1 => ElementType::Bool,
        2..=8 => ElementType::I8,
        9..=16 => ElementType::I16,
        17..=32 => ElementType::I32,
        _ if is_index(ty) && !wide_index => ElementType::I32,
        _ => ElementType::I64,
    };
    output::write(wider, array.shape(), bits.map(|bits| ty.to_i64(bits) as u64), path, out)
}
