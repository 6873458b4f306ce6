//! `run`'s arguments for a WGSL shader. Each becomes the bytes of a buffer, and comes back in the form that it was given in.

mod reading;

use std::io::Write;
use std::path::Path;

use vulp::mlir::{Array, Parameter};
use vulp::wgsl::Binding;

use self::reading::{Misfit, Reading};
use crate::npy::{self, Dtype, count};
use crate::number::{ElementType, little_endian};
use crate::value::Value;
use crate::values::zeros_shape;
use crate::{Failure, output};

/// How an argument was given.
pub(crate) struct Form {
    binding: Binding,
    reading: Reading,
    /// `None` for a list.
    dtype: Option<Dtype>,
    shape: Vec<u64>,
}

fn scalar_type(name: &str) -> ElementType {
    ElementType::named(name).expect("the command has every type that a WGSL buffer can hold")
}

/// Each type of scalar that `binding` holds, once.
fn scalar_types(binding: &Binding) -> Vec<ElementType> {
    binding.scalar_types().into_iter().map(scalar_type).collect()
}

/// The offset in bytes and the type of each of the first `count` scalars.
fn scalars(binding: &Binding, count: u64) -> impl Iterator<Item = (usize, ElementType)> {
    // Looking a name up is slow beside the rest.
    let types: Vec<_> = binding.scalar_types().into_iter().zip(scalar_types(binding)).collect();
    let typed = move |(offset, name): (u64, &str)| Some((offset as usize, types.iter().find(|own| own.0 == name)?.1));
    binding.scalars().take(count as usize).filter_map(typed)
}

/// `what` names the argument in errors.
pub(crate) fn read(
    text: &str,
    binding: Binding,
    parameter: Parameter<'_>,
    what: &str,
) -> Result<(Array, Form), Failure> {
    let wrong = |problem: String| format!("{what} is `{parameter}`, but {problem}");
    let (bytes, form) = if let Some(zeros) = zeros_shape(text) {
        let (name, shape) = zeros?;
        read_zeros(text, name, shape, binding).map_err(wrong).map_err(Failure::Usage)?
    } else if npy::is_file(text) {
        read_file(text, npy::File::read(text)?, binding).map_err(wrong).map_err(Failure::Work)?
    } else {
        read_list(text, binding).map_err(wrong).map_err(Failure::Usage)?
    };

    let element = parameter.element();
    let size = element.bits() as usize / 8;
    if !bytes.len().is_multiple_of(size) {
        return Err(Failure::Usage(wrong(format!("{text} has {} bytes, which is no multiple of {size}", bytes.len()))));
    }
    let array = Array::new(element, &[(bytes.len() / size) as u64], bytes.chunks(size).map(little_endian).collect())?;
    Ok((array, form))
}

fn zeroed(length: u64) -> Result<Vec<u8>, String> {
    bytemuck::allocation::try_zeroed_vec(length as usize).map_err(|()| "the host has no room for it".to_owned())
}

/// Room for `count` scalars and their padding.
fn zeroed_scalars(binding: &Binding, count: u64) -> Result<Vec<u8>, String> {
    zeroed(binding.bytes_for(count).ok_or_else(|| format!("that cannot have {count} scalars"))?)
}

/// A buffer of `count` scalars. `bits_of` takes the index and type of each.
fn laid_out(
    binding: &Binding,
    count: u64,
    bits_of: impl Fn(usize, ElementType) -> Result<u64, String>,
) -> Result<Vec<u8>, String> {
    let mut bytes = zeroed_scalars(binding, count)?;
    for (index, (offset, ty)) in scalars(binding, count).enumerate() {
        bytes[offset..][..ty.bytes()].copy_from_slice(&bits_of(index, ty)?.to_le_bytes()[..ty.bytes()]);
    }
    Ok(bytes)
}

fn read_zeros(text: &str, name: &str, shape: Vec<u64>, binding: Binding) -> Result<(Vec<u8>, Form), String> {
    let is_raw = |ty| ty == ElementType::U8 || (ty == ElementType::U32 && binding.has_struct());
    let is_own = |ty| scalar_types(&binding).iter().any(|own| own.is_like(ty));
    let Some(ty) = ElementType::named(name).filter(|&ty| is_raw(ty) || is_own(ty)) else {
        return Err(format!(
            "{text} holds {name}. Give it {}, or its bytes as u8",
            binding.scalar_types().join(" or ")
        ));
    };
    let dtype = Dtype::Element(ty);
    let reading = match reading::decide(&binding, dtype, &shape) {
        Ok(reading) => reading,
        // Zeros cannot be misread, and a flat count of them is a size in memory.
        Err(Misfit::Both(ty)) => Reading::Bytes(ty),
        Err(misfit) => return Err(misfit.explain(&binding, text, dtype, &shape)),
    };
    let bytes = match reading {
        Reading::Scalars => zeroed_scalars(&binding, count(&shape)),
        Reading::Bytes(ty) => zeroed(count(&shape) * ty.bytes() as u64),
    }?;
    Ok((bytes, Form { binding, reading, dtype: Some(dtype), shape }))
}

fn read_file(path: &str, file: npy::File, binding: Binding) -> Result<(Vec<u8>, Form), String> {
    let reading = reading::decide(&binding, file.dtype, &file.shape);
    let reading = reading.map_err(|misfit| misfit.explain(&binding, path, file.dtype, &file.shape))?;
    let bytes = match reading {
        Reading::Scalars => laid_out(&binding, file.count() as u64, |index, ty| {
            let value = file.value(index);
            let is_kept = |&bits: &u64| !matches!(value, Value::Integer(_)) || ty.value_of(bits).is_same_as(value);
            file.bits(index, ty)
                .filter(is_kept)
                .ok_or_else(|| format!("element {index} of {path} is not a value of {ty}"))
        })?,
        Reading::Bytes(_) => (0..file.count()).flat_map(|index| file.bytes(index)).copied().collect(),
    };
    Ok((bytes, Form { binding, reading, dtype: Some(file.dtype), shape: file.shape }))
}

fn read_list(list: &str, binding: Binding) -> Result<(Vec<u8>, Form), String> {
    let items: Vec<_> = list.split(',').map(str::trim).collect();
    let count = items.len() as u64;
    let bytes = laid_out(&binding, count, |index, ty| {
        let item = items[index];
        ty.parse(item).ok_or_else(|| format!("{item:?} is not a value of {ty} or a .npy file"))
    })?;
    // It is saved with a row for each element, wherever a flat file could be taken for bytes.
    let is_plain = is_plain(&binding, count);
    let shape = match binding.strides().first() {
        Some(&(scalars, _)) if !is_plain && count.is_multiple_of(scalars) => vec![count / scalars, scalars],
        _ => vec![count],
    };
    Ok((bytes, Form { binding, reading: Reading::Scalars, dtype: None, shape }))
}

/// Whether `count` scalars have one type and no padding, so that they are their own bytes.
fn is_plain(binding: &Binding, count: u64) -> bool {
    matches!(scalar_types(binding)[..], [only] if binding.bytes_for(count) == Some(count * only.bytes() as u64))
}

/// Saves `array` at `path`, or without one prints it.
pub(crate) fn write(array: &Array, form: &Form, path: Option<&Path>, out: &mut dyn Write) -> Result<(), Failure> {
    let size = array.element().bits() as usize / 8;
    let bytes: Vec<u8> = array.bits().iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect();
    if let Reading::Bytes(ty) = form.reading {
        return output::write(ty, &form.shape, bytes.chunks(ty.bytes()).map(little_endian), path, out);
    }
    let scalars = || {
        let read = |(offset, ty): (usize, ElementType)| (ty, little_endian(&bytes[offset..][..ty.bytes()]));
        scalars(&form.binding, count(&form.shape)).map(read)
    };
    let Some(path) = path else {
        return scalars().try_for_each(|(ty, bits)| output::write(ty, &[], [bits].into_iter(), None, out));
    };

    let given = if let Some(Dtype::Element(given)) = form.dtype { Some(given) } else { None };
    let own = Some(scalar_types(&form.binding)).filter(|own| own.len() == 1).map(|own| own[0]);
    let mut types = given.into_iter().chain(own).chain([ElementType::F64, ElementType::I64, ElementType::U64]);
    let reads_back = |saved| {
        let reading = reading::decide(&form.binding, Dtype::Element(saved), &form.shape);
        matches!(reading, Ok(Reading::Scalars)) || is_plain(&form.binding, count(&form.shape))
    };
    let holds_all = |saved| scalars().all(|scalar| exactly(scalar, saved).is_some());
    let Some(saved) = types.find(|&saved| reads_back(saved) && holds_all(saved)) else {
        let problem = "no one type holds all its scalars exactly. Give the binding's bytes as u8";
        return Err(Failure::Work(format!("cannot write {}: {problem}", path.display())));
    };
    if let Some(dtype) = form.dtype.filter(|&dtype| dtype != Dtype::Element(saved)) {
        log::warn!("{} holds {saved}, since its values cannot be saved as {dtype}", path.display());
    }
    output::write(saved, &form.shape, scalars().filter_map(|scalar| exactly(scalar, saved)), Some(path), out)
}

/// The bits of a scalar as a `to`, if that loses nothing.
fn exactly((from, bits): (ElementType, u64), to: ElementType) -> Option<u64> {
    if from == to {
        return Some(bits);
    }
    let value = from.value_of(bits);
    to.bits_of(value).filter(|&converted| to.value_of(converted).is_same_as(value))
}
