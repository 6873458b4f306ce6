//! `run`'s arguments for a WGSL shader. Each is the bytes of a buffer, and comes back in the form that it was given in.

use std::io::Write;
use std::path::Path;

use half::f16;
use vulp::mlir::{Array, NumberType, Parameter};
use vulp::wgsl::Binding;

use crate::number::Output;
use crate::values::{count, number, zeros_shape};
use crate::{Failure, array, npy};

/// How an argument was given.
pub(crate) struct Form {
    binding: Binding,
    /// The type and shape of its bytes as an array, with their padding.
    ty: String,
    shape: Vec<u64>,
    /// How many scalars it has, if it was a list of them, which has no padding.
    listed: Option<usize>,
}

fn width(ty: &str) -> usize {
    ty[1..].parse::<usize>().unwrap_or(8) / 8
}

fn signless(ty: &str) -> String {
    ty.replace('u', "i")
}

fn bits_of(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// `what` names the argument in errors.
pub(crate) fn read(
    text: &str,
    binding: Binding,
    parameter: Parameter<'_>,
    what: &str,
) -> Result<(Array, Form), Failure> {
    let (element, own) = (parameter.element(), binding.scalar_types());
    let wrong = |problem: String| format!("{what} is `{parameter}`, but {problem}");
    // Words are the usual way to write a struct, but would be a slip for an array of floats.
    let check = |ty: &str| {
        let is_raw = ty == "u8" || (ty == "u32" && binding.has_struct());
        let fits = is_raw || own.iter().any(|own| signless(own) == signless(ty));
        fits.then_some(())
            .ok_or_else(|| wrong(format!("{text} holds {ty}. Give it {}, or its bytes as u8", own.join(" or "))))
    };
    let (ty, shape, bytes, listed) = if let Some(zeros) = zeros_shape(text) {
        let (ty, shape) = zeros?;
        check(ty).map_err(Failure::Usage)?;
        let bytes = bytemuck::allocation::try_zeroed_vec(count(&shape) as usize * width(ty));
        (ty.to_owned(), shape, bytes.map_err(|()| Failure::Work(format!("the host has no room for `{text}`")))?, None)
    } else if npy::is_file(text) {
        let (ty, array::Array { shape, values }) = npy::read_bytes(text)?;
        check(&ty).map_err(Failure::Work)?;
        (ty, shape, values, None)
    } else {
        let items: Vec<_> = text.split(',').map(str::trim).collect();
        let bytes = laid_out(&items, &binding).map_err(|problem| Failure::Usage(wrong(problem)))?;
        let ty = if let [only] = own[..] { only.to_owned() } else { format!("u{}", element.bits()) };
        let shape = vec![(bytes.len() / width(&ty)) as u64];
        (ty, shape, bytes, Some(items.len()))
    };

    let size = element.bits() as usize / 8;
    if !bytes.len().is_multiple_of(size) {
        return Err(Failure::Usage(wrong(format!("{text} has {} bytes, which is no multiple of {size}", bytes.len()))));
    }
    let array = Array::new(element, &[(bytes.len() / size) as u64], bytes.chunks(size).map(bits_of).collect())?;
    Ok((array, Form { binding, ty, shape, listed }))
}

fn laid_out(items: &[&str], binding: &Binding) -> Result<Vec<u8>, String> {
    let length =
        binding.bytes_for(items.len() as u64).ok_or_else(|| format!("that cannot have {} scalars", items.len()))?;
    let mut bytes =
        bytemuck::allocation::try_zeroed_vec(length as usize).map_err(|()| "the host has no room for it")?;
    for (item, (offset, ty)) in items.iter().zip(binding.scalars()) {
        let bits = signless(ty).parse().ok().and_then(|ty: NumberType| number(item, ty));
        // `number` takes an integer that fits with either sign.
        let has_sign = |bits: &u64| {
            ty.starts_with('f') || item.starts_with('-') == (ty.starts_with('i') && bits >> (8 * width(ty) - 1) == 1)
        };
        let bits = bits.filter(has_sign).ok_or_else(|| format!("{item:?} is not a value of {ty} or a .npy file"))?;
        bytes[offset as usize..][..width(ty)].copy_from_slice(&bits.to_le_bytes()[..width(ty)]);
    }
    Ok(bytes)
}

/// Saves `array` at `path`, or without one prints it.
pub(crate) fn write(array: &Array, form: &Form, path: Option<&Path>, out: &mut dyn Write) -> Result<(), Failure> {
    let size = array.element().bits() as usize / 8;
    let bytes: Vec<u8> = array.bits().iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect();
    match form.listed.filter(|_| path.is_none()) {
        Some(listed) => (form.binding.scalars().take(listed))
            .try_for_each(|(offset, ty)| write_as(ty, &[], &bytes[offset as usize..][..width(ty)], None, out)),
        None => write_as(&form.ty, &form.shape, &bytes, path, out),
    }
}

fn write_as(ty: &str, shape: &[u64], bytes: &[u8], path: Option<&Path>, out: &mut dyn Write) -> Result<(), Failure> {
    fn finish<T: Output>(array: array::Array<T>, path: Option<&Path>, out: &mut dyn Write) -> Result<(), Failure> {
        path.map_or_else(|| Ok(array.print(out)?), |path| array.save(path))
    }
    macro_rules! one_of {
        ($($ty:ident)*) => {
            match ty {
                $(stringify!($ty) => {
                    let values = bytes.as_chunks().0.iter().map(|&bytes| $ty::from_le_bytes(bytes)).collect();
                    finish(array::Array { shape: shape.into(), values }, path, out)
                })*
                _ => Err(Failure::Work(format!("cannot write values of {ty}"))),
            }
        };
    }
    one_of!(f16 f32 f64 i16 i32 i64 u8 u16 u32 u64)
}
