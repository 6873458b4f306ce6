//! Decides how an array stands for a WGSL binding: as its scalars, or as its bytes.
//!
//! WGSL pads: each element of an `array<vec3f>` has three scalars in 16 bytes. So the array's last axis decides. Where
//! it cannot, and the two readings would differ, the array is refused.

use vulp::wgsl::Binding;

use super::scalar_types;
use crate::npy::{Dtype, count};
use crate::number::ElementType;

#[derive(Clone, Copy, PartialEq, Eq)]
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

pub(super) fn decide(binding: &Binding, dtype: Dtype, shape: &[u64]) -> Result<Reading, Misfit> {
    let array = Array::new(binding, dtype, shape);
    match dtype {
        Dtype::Element(ElementType::U8) => return Ok(Reading::Bytes(ElementType::U8)),
        Dtype::Element(ElementType::U32) if binding.has_struct() => return array.as_words(),
        _ => {}
    }
    if let Some(reading) = array.as_dense().or_else(|| array.by_last_axis()).or_else(|| array.by_last_axes(shape)) {
        return Ok(reading);
    }
    let has_rows = !binding.strides().is_empty();
    if has_rows && !array.is_flat {
        return Err(Misfit::Neither);
    }
    match (array.fits_as_scalars(), array.type_as_bytes()) {
        // The binding is a single element, and the one axis has its number of scalars.
        (true, Some(_)) if !has_rows && array.is_flat => Ok(Reading::Scalars),
        (true, Some(ty)) => Err(Misfit::Both(ty)),
        (true, None) => Ok(Reading::Scalars),
        (false, Some(ty)) if array.may_have_padding(ty) => Ok(Reading::Bytes(ty)),
        (false, _) => Err(Misfit::Neither),
    }
}

struct Array<'a> {
    binding: &'a Binding,
    own_types: Vec<ElementType>,
    dtype: Dtype,
    count: u64,
    last_axis: u64,
    /// Whether it is one row or one column.
    is_flat: bool,
}

impl<'a> Array<'a> {
    fn new(binding: &'a Binding, dtype: Dtype, shape: &[u64]) -> Self {
        Self {
            binding,
            own_types: scalar_types(binding),
            dtype,
            count: count(shape),
            last_axis: shape.last().copied().unwrap_or(1),
            is_flat: shape.iter().filter(|&&side| side != 1).count() <= 1,
        }
    }

    fn fits_as_scalars(&self) -> bool {
        self.binding.bytes_for(self.count).is_some()
    }

    /// Its type, if the binding has that type and can be as long as it is.
    fn type_as_bytes(&self) -> Option<ElementType> {
        let Dtype::Element(ty) = self.dtype else { return None };
        let bytes = self.count.saturating_mul(ty.bytes() as u64);
        let alike = self.own_types.iter().filter(|own| own.is_like(ty)).count();
        // A buffer may be longer than a binding of a fixed size. With several types, that is more likely a list of numbers.
        let may_exceed = alike == self.own_types.len();
        (alike > 0 && self.binding.can_have_bytes(bytes, may_exceed)).then_some(ty)
    }

    /// With one type and no padding, the readings agree. So any rows will do that do not cut across the elements.
    fn as_dense(&self) -> Option<Reading> {
        let first = self.own_types[0];
        let is_dense = self.own_types.iter().all(|own| own.is_like(first))
            && self.binding.bytes_for(self.count)? == self.count.saturating_mul(first.bytes() as u64);
        let strides = self.binding.strides();
        let is_aligned = |&(scalars, _): &(u64, u64)| {
            self.last_axis.is_multiple_of(scalars) || scalars.is_multiple_of(self.last_axis)
        };
        let has_whole_rows = self.is_flat || strides.is_empty() || strides.iter().any(is_aligned);
        let is_own = self.own_types.iter().all(|&own| self.dtype == Dtype::Element(own));
        (is_dense && has_whole_rows).then_some(if is_own { Reading::Bytes(first) } else { Reading::Scalars })
    }

    fn by_last_axis(&self) -> Option<Reading> {
        self.binding.strides().into_iter().find_map(|(scalars, bytes)| {
            if self.last_axis == scalars && self.fits_as_scalars() {
                return Some(Reading::Scalars);
            }
            self.type_as_bytes()
                .filter(|ty| self.last_axis.saturating_mul(ty.bytes() as u64) == bytes)
                .map(Reading::Bytes)
        })
    }

    /// An element may take several axes, as a struct of two vectors does in (n, 2, 3) or (n, 2, 4).
    fn by_last_axes(&self, shape: &[u64]) -> Option<Reading> {
        let &(scalars, bytes) = self.binding.strides().first()?;
        (1..shape.len()).map(|axis| count(&shape[axis..])).find_map(|in_element| {
            if in_element == scalars && self.fits_as_scalars() {
                return Some(Reading::Scalars);
            }
            let ty = self.type_as_bytes().filter(|&ty| self.may_have_padding(ty))?;
            (in_element.saturating_mul(ty.bytes() as u64) == bytes).then_some(Reading::Bytes(ty))
        })
    }

    /// Whether it can be the bytes of a binding that is padded. Rows of three lack that, as does an odd excess.
    fn may_have_padding(&self, ty: ElementType) -> bool {
        let bytes = self.count.saturating_mul(ty.bytes() as u64);
        let has_odd_rows = !self.is_flat && !self.last_axis.is_multiple_of(2);
        let has_odd_excess = !self.binding.can_have_bytes(bytes, false) && !bytes.is_multiple_of(16);
        let mut scalars = self.binding.scalars().zip(0..self.count);
        let is_padded = scalars.any(|((offset, _), index)| offset != index * ty.bytes() as u64);
        !(is_padded && (has_odd_rows || has_odd_excess))
    }

    /// `u32`s for a struct are its words, unless they plainly lack its padding.
    fn as_words(&self) -> Result<Reading, Misfit> {
        let strides = self.binding.strides();
        let has_short_rows = !self.is_flat
            && strides.iter().any(|&(scalars, _)| scalars == self.last_axis)
            && strides.iter().all(|&(_, bytes)| bytes != self.last_axis.saturating_mul(4));
        let is_too_short = self.count.saturating_mul(4) < self.binding.least_bytes();
        if !((has_short_rows || is_too_short) && self.fits_as_scalars()) {
            Ok(Reading::Bytes(ElementType::U32))
        } else if self.own_types.iter().any(|own| own.is_float()) {
            Err(Misfit::UnpaddedWords)
        } else {
            Ok(Reading::Scalars)
        }
    }
}

impl Misfit {
    /// What is wrong with the array `name`, and what to do about it.
    pub(super) fn explain(self, binding: &Binding, name: &str, dtype: Dtype, shape: &[u64]) -> String {
        let as_bytes = if binding.has_struct() { "u8 or u32" } else { "u8" };
        let own_types = scalar_types(binding);
        let rows = match binding.strides().first() {
            Some(&(scalars, bytes)) => {
                let padded = own_types.iter().map(|own| (own, bytes / own.bytes() as u64));
                let padded = padded.filter(|&(_, axis)| axis != scalars);
                let padded: String =
                    padded.map(|(own, axis)| format!(", or of {axis} in {own} for its padding too")).collect();
                format!("a last axis of {scalars} for an element's scalars{padded}")
            }
            None => format!("one axis with its {} scalars", binding.scalars().count()),
        };
        let problem = match self {
            Self::Both(_) => "could be its scalars or its bytes".to_owned(),
            Self::Neither if count(shape) == 0 => return format!("{name} is empty"),
            Self::UnpaddedWords => {
                return format!(
                    "{name} has u32s with no padding. Give the scalars as floats, or the words with their padding"
                );
            }
            Self::Neither => {
                format!("holds {dtype} in the shape {shape:?}, which is neither its scalars nor its bytes")
            }
        };
        format!("{name} {problem}. Give it {rows}, or give the scalars in another type, or the bytes as {as_bytes}")
    }
}
