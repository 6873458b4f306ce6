//! The arguments of a WGSL shader. Each becomes the bytes of a buffer, and comes back in the form that it was given in.

use std::io::Write;
use std::path::Path;

use vulp::mlir::{Array, Parameter};
use vulp::wgsl::Binding;

use super::argument::Argument;
use super::reading::{Candidate, Misfit, Reading, scalar_types};
use crate::npy::{self, Dtype, count};
use crate::number::{ElementType, Encoding, Exact, little_endian};
use crate::{Failure, Result, output};

/// How an argument was given.
pub(super) struct Form {
    binding: Binding,
    reading: Reading,
    /// `None` for a list.
    dtype: Option<Dtype>,
    shape: Vec<u64>,
}

/// The buffer for `binding`, as an array of its `parameter`'s type. `what` names the argument in errors.
pub(super) fn read(text: &str, binding: Binding, parameter: Parameter<'_>, what: &str) -> Result<(Array, Form)> {
    let mismatch = |problem: String| format!("{what} is `{parameter}`, but {problem}");
    let usage = |problem| Failure::Usage(mismatch(problem));
    let (bytes, form) = match Argument::read(text)? {
        Argument::Zeros { type_name, shape } => read_zeros(text, type_name, shape, binding).map_err(usage)?,
        Argument::File(file) => read_file(text, file, binding).map_err(mismatch).map_err(Failure::Work)?,
        Argument::List(items) => read_list(&items, binding).map_err(usage)?,
    };

    let element = parameter.element();
    let size = element.bits() as usize / 8;
    if !bytes.len().is_multiple_of(size) {
        return Err(usage(format!("{text} has {} bytes, which is no multiple of {size}", bytes.len())));
    }
    let words = bytes.chunks(size).map(little_endian).collect();
    Ok((Array::new(element, &[(bytes.len() / size) as u64], words)?, form))
}

fn read_zeros(text: &str, type_name: &str, shape: Vec<u64>, binding: Binding) -> Result<(Vec<u8>, Form), String> {
    let is_raw = |ty| ty == ElementType::U8 || (ty == ElementType::U32 && binding.has_struct());
    let is_in_binding = |ty| scalar_types(&binding).iter().any(|held| held.is_like(ty));
    let Some(ty) = ElementType::named(type_name).filter(|&ty| is_raw(ty) || is_in_binding(ty)) else {
        let held = binding.scalar_types().join(" or ");
        return Err(format!("{text} holds {type_name}. Give it {held}, or its bytes as u8"));
    };

    let dtype = Dtype::Element(ty);
    let candidate = Candidate::new(&binding, dtype, &shape);
    let reading = match candidate.reading() {
        Ok(reading) => reading,
        // Zeros cannot be misread, and a flat count of them is a size in memory.
        Err(Misfit::Both(ty)) => Reading::Bytes(ty),
        Err(misfit) => return Err(candidate.explain(misfit, text)),
    };
    let bytes = match reading {
        Reading::Scalars => zeroed_scalars(&binding, count(&shape))?,
        Reading::Bytes(ty) => zeroed(ty.bytes_for(count(&shape)))?,
    };
    Ok((bytes, Form { binding, reading, dtype: Some(dtype), shape }))
}

fn read_file(path: &str, file: npy::File, binding: Binding) -> Result<(Vec<u8>, Form), String> {
    let candidate = Candidate::new(&binding, file.dtype, &file.shape);
    let reading = candidate.reading().map_err(|misfit| candidate.explain(misfit, path))?;
    let bytes = match reading {
        Reading::Scalars => lay_out(&binding, file.count() as u64, |index, ty| {
            // A float may be rounded, but an integer may not.
            let bits = match file.value(index) {
                integer @ Exact::Integer(_) => ty.encode_exactly(integer),
                _ => file.bits(index, ty),
            };
            bits.ok_or_else(|| format!("element {index} of {path} is not a value of {ty}"))
        })?,
        Reading::Bytes(_) => (0..file.count()).flat_map(|index| file.bytes(index)).copied().collect(),
    };
    Ok((bytes, Form { binding, reading, dtype: Some(file.dtype), shape: file.shape }))
}

fn read_list(items: &[&str], binding: Binding) -> Result<(Vec<u8>, Form), String> {
    let count = items.len() as u64;
    let bytes = lay_out(&binding, count, |index, ty| {
        let item = items[index].trim();
        ty.parse(item).ok_or_else(|| format!("{item:?} is not a value of {ty} or a .npy file"))
    })?;

    // It is saved with a row for each element, wherever a flat file could be taken for bytes.
    let shape = match binding.strides().first() {
        Some(&(scalars, _)) if !is_packed(&binding, count) && count.is_multiple_of(scalars) => {
            vec![count / scalars, scalars]
        }
        _ => vec![count],
    };
    Ok((bytes, Form { binding, reading: Reading::Scalars, dtype: None, shape }))
}

/// A buffer of `count` scalars. `bits_of` takes the index and type of each.
fn lay_out(
    binding: &Binding,
    count: u64,
    bits_of: impl Fn(usize, ElementType) -> Result<u64, String>,
) -> Result<Vec<u8>, String> {
    let mut bytes = zeroed_scalars(binding, count)?;
    for (index, (offset, ty)) in offsets(binding, count).enumerate() {
        let scalar = bits_of(index, ty)?.to_le_bytes();
        bytes[offset..][..ty.bytes()].copy_from_slice(&scalar[..ty.bytes()]);
    }
    Ok(bytes)
}

/// The offset in bytes and the type of each of the first `count` scalars.
fn offsets(binding: &Binding, count: u64) -> impl Iterator<Item = (usize, ElementType)> {
    // Parsing each scalar's type name would be slow beside the rest.
    let names = binding.scalar_types();
    let types = scalar_types(binding);
    binding.scalars().take(count as usize).filter_map(move |(offset, name)| {
        let index = names.iter().position(|&known| known == name)?;
        Some((offset as usize, types[index]))
    })
}

/// Room for `count` scalars and their padding.
fn zeroed_scalars(binding: &Binding, count: u64) -> Result<Vec<u8>, String> {
    zeroed(binding.bytes_for(count).ok_or_else(|| format!("that cannot have {count} scalars"))?)
}

fn zeroed(length: u64) -> Result<Vec<u8>, String> {
    bytemuck::try_zeroed_vec(length as usize).map_err(|()| "the host has no room for it".to_owned())
}

/// Whether `count` scalars have one type and no padding, so that they are their own bytes.
fn is_packed(binding: &Binding, count: u64) -> bool {
    matches!(scalar_types(binding)[..], [only] if binding.bytes_for(count) == Some(only.bytes_for(count)))
}

impl Form {
    /// Saves `array` at `path`, or without one prints it.
    pub(super) fn write(&self, array: &Array, path: Option<&Path>, out: &mut dyn Write) -> Result<()> {
        let size = array.element().bits() as usize / 8;
        let bytes: Vec<u8> = array.bits().iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect();
        match (self.reading, path) {
            (Reading::Bytes(ty), _) => {
                output::write(ty, &self.shape, bytes.chunks(ty.bytes()).map(little_endian), path, out)
            }
            (Reading::Scalars, Some(path)) => self.save_scalars(&bytes, path, out),
            (Reading::Scalars, None) => {
                self.scalars(&bytes).try_for_each(|(ty, bits)| output::write(ty, &[], [bits], None, out))
            }
        }
    }

    /// The type and bits of each scalar in the buffer.
    fn scalars(&self, bytes: &[u8]) -> impl Iterator<Item = (ElementType, u64)> {
        offsets(&self.binding, count(&self.shape))
            .map(|(offset, ty)| (ty, little_endian(&bytes[offset..][..ty.bytes()])))
    }

    /// A file has one type. This takes the first that holds every scalar exactly, and would be read as scalars again.
    fn save_scalars(&self, bytes: &[u8], path: &Path, out: &mut dyn Write) -> Result<()> {
        let Self { binding, dtype, shape, .. } = self;
        let mut choices = Vec::from_iter(dtype.and_then(Dtype::element));
        if let [only] = scalar_types(binding)[..] {
            choices.push(only);
        }
        choices.extend([ElementType::F64, ElementType::I64, ElementType::U64]);

        let reads_back = |saved| {
            let reading = Candidate::new(binding, Dtype::Element(saved), shape).reading();
            matches!(reading, Ok(Reading::Scalars)) || is_packed(binding, count(shape))
        };
        // Within one type, a NaN keeps its bits.
        let converted = |saved: ElementType| {
            self.scalars(bytes)
                .map(move |(ty, bits)| if ty == saved { Some(bits) } else { saved.encode_exactly(ty.decode(bits)) })
        };
        let Some(saved) =
            choices.into_iter().find(|&saved| reads_back(saved) && converted(saved).all(|bits| bits.is_some()))
        else {
            return Err(Failure::cannot_write(
                path,
                "no one type holds all its scalars exactly. Give the binding's bytes as u8",
            ));
        };

        if let Some(dtype) = dtype
            && dtype.element() != Some(saved)
        {
            log::warn!("{} holds {saved}, since its values cannot be saved as {dtype}", path.display());
        }
        output::write(saved, shape, converted(saved).flatten(), Some(path), out)
    }
}
