//! Decides how an array stands for a WGSL binding: as its scalars, or as its bytes.
//!
//! WGSL pads: each element of an `array<vec3f>` has three scalars in 16 bytes. So the array's last axis decides. Where
//! it cannot, and the two readings would differ, the array is refused.

use vulp::wgsl::Binding;

use crate::npy::{Dtype, count};
use crate::number::ElementType;

/// What an array's numbers are to a binding.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    /// Each number is one scalar, and is converted to that scalar's type. The padding is left out.
    Scalars,
    /// The array, of this type, is the buffer as it lies in memory.
    Bytes(ElementType),
}

/// Why an array has no one reading.
pub(super) enum Misfit {
    /// Both fit, and the type is that of the reading as bytes.
    Both(ElementType),
    /// The words of a struct with floats, in rows that have no padding.
    UnpaddedWords,
    Neither,
}

/// Each type of scalar that `binding` holds, once.
pub(super) fn scalar_types(binding: &Binding) -> Vec<ElementType> {
    let named = |name| ElementType::named(name).expect("the command has every type that a WGSL buffer can hold");
    binding.scalar_types().into_iter().map(named).collect()
}

/// The type and shape of an array that is offered for a binding.
pub(super) struct Candidate<'a> {
    binding: &'a Binding,
    /// The binding's [`scalar_types`].
    held_types: Vec<ElementType>,
    /// How many scalars and bytes an element of the binding has, then an element of that, and so on.
    strides: Vec<(u64, u64)>,
    dtype: Dtype,
    shape: &'a [u64],
    count: u64,
    last_axis: u64,
    /// Whether it is one row or one column.
    is_flat: bool,
}

impl<'a> Candidate<'a> {
    pub(super) fn new(binding: &'a Binding, dtype: Dtype, shape: &'a [u64]) -> Self {
        Self {
            binding,
            held_types: scalar_types(binding),
            strides: binding.strides(),
            dtype,
            shape,
            count: count(shape),
            last_axis: shape.last().copied().unwrap_or(1),
            is_flat: shape.iter().filter(|&&side| side != 1).count() <= 1,
        }
    }

    /// Goes by the array's type first, then by its axes, and last by its length.
    pub(super) fn reading(&self) -> Result<Reading, Misfit> {
        match self.dtype.element() {
            Some(ElementType::U8) => return Ok(Reading::Bytes(ElementType::U8)),
            Some(ElementType::U32) if self.binding.has_struct() => return self.as_words(),
            _ => {}
        }
        if let Some(reading) = self.as_dense().or_else(|| self.by_last_axis()).or_else(|| self.by_last_axes()) {
            return Ok(reading);
        }

        let has_rows = !self.strides.is_empty();
        if has_rows && !self.is_flat {
            return Err(Misfit::Neither);
        }
        match (self.fits_as_scalars(), self.type_as_bytes()) {
            // The binding is a single element, and the one axis has its number of scalars.
            (true, Some(_)) if !has_rows && self.is_flat => Ok(Reading::Scalars),
            (true, Some(ty)) => Err(Misfit::Both(ty)),
            (true, None) => Ok(Reading::Scalars),
            (false, Some(ty)) if self.may_have_padding(ty) => Ok(Reading::Bytes(ty)),
            (false, _) => Err(Misfit::Neither),
        }
    }

    fn fits_as_scalars(&self) -> bool {
        self.binding.bytes_for(self.count).is_some()
    }

    /// The array's type, if it could be the binding's bytes: the binding holds that type, and can have that length.
    fn type_as_bytes(&self) -> Option<ElementType> {
        let ty = self.dtype.element()?;
        let alike = self.held_types.iter().filter(|held| held.is_like(ty)).count();
        // A buffer may be longer than a binding of a fixed size. With several types, that is more likely a list of numbers.
        let may_exceed = alike == self.held_types.len();
        (alike > 0 && self.binding.can_have_bytes(ty.bytes_for(self.count), may_exceed)).then_some(ty)
    }

    /// With one type and no padding, the readings agree. So any rows will do that do not cut across the elements.
    fn as_dense(&self) -> Option<Reading> {
        let first = self.held_types[0];
        let has_one_type = self.held_types.iter().all(|held| held.is_like(first));
        let is_padded = self.binding.bytes_for(self.count)? != first.bytes_for(self.count);
        let is_aligned = |&(scalars, _): &(u64, u64)| {
            self.last_axis.is_multiple_of(scalars) || scalars.is_multiple_of(self.last_axis)
        };
        let has_whole_rows = self.is_flat || self.strides.is_empty() || self.strides.iter().any(is_aligned);
        if !has_one_type || is_padded || !has_whole_rows {
            return None;
        }

        let needs_converting = self.held_types.iter().any(|&held| self.dtype != Dtype::Element(held));
        Some(if needs_converting { Reading::Scalars } else { Reading::Bytes(first) })
    }

    /// The reading under which a row is one element of the binding, or one element of that.
    fn by_last_axis(&self) -> Option<Reading> {
        self.strides.iter().find_map(|&stride| self.as_element(self.last_axis, stride))
    }

    /// An element may take several axes, as a struct of two vectors does in (n, 2, 3) or (n, 2, 4).
    fn by_last_axes(&self) -> Option<Reading> {
        let stride = *self.strides.first()?;
        (1..self.shape.len()).find_map(|axis| {
            let length = count(&self.shape[axis..]);
            match self.as_element(length, stride)? {
                Reading::Bytes(ty) if !self.may_have_padding(ty) => None,
                reading => Some(reading),
            }
        })
    }

    /// The reading under which `length` numbers are one element that has this many scalars and bytes.
    fn as_element(&self, length: u64, (scalars, bytes): (u64, u64)) -> Option<Reading> {
        if length == scalars && self.fits_as_scalars() {
            return Some(Reading::Scalars);
        }
        let ty = self.type_as_bytes()?;
        (ty.bytes_for(length) == bytes).then_some(Reading::Bytes(ty))
    }

    /// Whether the array can include whatever padding the binding has. It cannot if its rows have an odd length, as rows
    /// of three do, or if it is longer than the binding and no multiple of 16 bytes.
    fn may_have_padding(&self, ty: ElementType) -> bool {
        let bytes = ty.bytes_for(self.count);
        let has_odd_rows = !self.is_flat && !self.last_axis.is_multiple_of(2);
        let has_odd_excess = !self.binding.can_have_bytes(bytes, false) && !bytes.is_multiple_of(16);
        let mut scalars = self.binding.scalars().zip(0..self.count);
        let is_padded = scalars.any(|((offset, _), index)| offset != ty.bytes_for(index));
        !(is_padded && (has_odd_rows || has_odd_excess))
    }

    /// `u32`s for a struct are its words, unless they plainly lack its padding.
    fn as_words(&self) -> Result<Reading, Misfit> {
        let word = ElementType::U32;
        let has_short_rows = !self.is_flat
            && self.strides.iter().any(|&(scalars, _)| scalars == self.last_axis)
            && self.strides.iter().all(|&(_, bytes)| bytes != word.bytes_for(self.last_axis));
        let is_too_short = word.bytes_for(self.count) < self.binding.least_bytes();
        let lacks_padding = (has_short_rows || is_too_short) && self.fits_as_scalars();
        if !lacks_padding {
            Ok(Reading::Bytes(word))
        } else if self.held_types.iter().any(|held| held.is_float()) {
            Err(Misfit::UnpaddedWords)
        } else {
            Ok(Reading::Scalars)
        }
    }

    /// What is wrong with the array, which is called `name`, and what to do about it.
    pub(super) fn explain(&self, misfit: Misfit, name: &str) -> String {
        let Self { dtype, shape, .. } = self;
        let problem = match misfit {
            Misfit::Both(_) => "could be its scalars or its bytes".to_owned(),
            Misfit::Neither if self.count == 0 => return format!("{name} is empty"),
            Misfit::Neither => {
                format!("holds {dtype} in the shape {shape:?}, which is neither its scalars nor its bytes")
            }
            Misfit::UnpaddedWords => {
                return format!(
                    "{name} has u32s with no padding. Give the scalars as floats, or the words with their padding"
                );
            }
        };
        let shapes = self.clear_shapes();
        let raw = if self.binding.has_struct() { "u8 or u32" } else { "u8" };
        format!("{name} {problem}. Give it {shapes}, or give the scalars in another type, or the bytes as {raw}")
    }

    /// Describes the shapes that have only one reading.
    fn clear_shapes(&self) -> String {
        let Some(&(scalars, bytes)) = self.strides.first() else {
            return format!("one axis with its {} scalars", self.binding.scalars().count());
        };
        let mut text = format!("a last axis of {scalars} for an element's scalars");
        for held in &self.held_types {
            let padded = bytes / held.bytes() as u64;
            if padded != scalars {
                text += &format!(", or of {padded} in {held} for its padding too");
            }
        }
        text
    }
}
