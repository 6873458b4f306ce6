//! Checks arguments against a signature.

use std::fmt;

use smallvec::SmallVec;
use vulp_lang::__private::Data;

use crate::buffer::RawBuffer;
use crate::signature::{Parameter, Signature, Size, spelled, types_of};
use crate::{Buffer, Error, Result};

/// An argument of [`Kernel::call`](super::Kernel::call). Make one with `into()`, from a value, a `&Buffer` or a
/// `&mut Buffer`.
pub struct Argument<'a> {
    types: Vec<String>,
    content: Content<'a>,
    shape: Option<Vec<u64>>,
}

enum Content<'a> {
    Value(Vec<u64>),
    Buffer { raw: &'a RawBuffer, is_mutable: bool },
}

impl Argument<'_> {
    /// Says that a buffer holds an array of this shape, in row-major order. That is needed only where its length does
    /// not settle the parameter's `?`s.
    #[must_use]
    pub fn with_shape(self, shape: &[usize]) -> Self {
        Self { shape: Some(shape.iter().map(|&size| size as u64).collect()), ..self }
    }
}

impl<T: Data> From<T> for Argument<'_> {
    fn from(value: T) -> Self {
        let mut parts = Vec::new();
        value.__flatten(&mut |bits| parts.push(bits));
        Self { types: types_of::<T>(), content: Content::Value(parts), shape: None }
    }
}

impl<'a, T: Data> From<&'a Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self { types: types_of::<T>(), content: Content::Buffer { raw: &buffer.raw, is_mutable: false }, shape: None }
    }
}

impl<'a, T: Data> From<&'a mut Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self { types: types_of::<T>(), content: Content::Buffer { raw: &buffer.raw, is_mutable: true }, shape: None }
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ty = spelled(&self.types);
        match self.content {
            Content::Value(_) => write!(f, "`{ty}`"),
            Content::Buffer { raw, is_mutable: false } => write!(f, "`&[{ty}]` of {} elements", raw.len),
            Content::Buffer { raw, is_mutable: true } => write!(f, "`&mut [{ty}]` of {} elements", raw.len),
        }
    }
}

/// Arguments that fit their parameters.
pub(super) struct Checked<'a, 's> {
    pub buffers: SmallVec<[&'a RawBuffer; 8]>,
    /// For each parameter, the bits of its scalars or the sizes of its buffer.
    pub numbers: Vec<Vec<u64>>,
    named: Vec<(&'s Size, u64)>,
}

pub(super) fn product(sizes: impl IntoIterator<Item = u64>) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}

impl<'a, 's> Checked<'a, 's> {
    pub(super) fn new(
        kernel: &impl fmt::Display,
        signature: &'s Signature,
        arguments: &[Argument<'a>],
    ) -> Result<Self> {
        let (expected, given) = (signature.parameters.len(), arguments.len());
        if given != expected {
            return Err(Error::invalid(format!("`{kernel}` takes {expected} arguments, not {given}")));
        }
        let mut checked = Self { buffers: SmallVec::new(), numbers: Vec::new(), named: Vec::new() };
        for (place, (argument, parameter)) in arguments.iter().zip(&signature.parameters).enumerate() {
            if let Content::Buffer { raw, .. } = argument.content {
                raw.check_inside()?;
            }
            let numbers = checked.take(argument, parameter).map_err(|problem| {
                Error::invalid(format!("argument {place} of `{kernel}` is {argument:?}, but {problem}"))
            })?;
            checked.numbers.push(numbers);
        }
        Ok(checked)
    }

    /// `None` if no argument so far has settled it.
    pub(super) fn size(&self, size: &Size) -> Option<u64> {
        match *size {
            Size::Fixed(size) => Some(size),
            Size::Named(_) => self.named.iter().find(|known| known.0 == size).map(|known| known.1),
            Size::Any => None,
        }
    }

    fn take(&mut self, argument: &Argument<'a>, parameter: &'s Parameter) -> Result<Vec<u64>, String> {
        let mismatch = || format!("must be `{parameter}`");
        let types = || parameter.types.iter().zip(&argument.types);
        if parameter.types.len() != argument.types.len() || !types().all(|(wanted, given)| accepts(wanted, given)) {
            return Err(mismatch());
        }
        match (&argument.content, &parameter.shape) {
            (Content::Value(parts), None) => {
                let convert = |((wanted, given), &bits): ((&String, &String), _)| {
                    converted(wanted, given, bits).ok_or_else(|| format!("does not fit `{parameter}`"))
                };
                types().zip(parts).map(convert).collect()
            }
            (Content::Buffer { raw, .. }, Some(_)) if (raw.len as u64) < parameter.min_length => {
                Err(format!("must have at least {}", parameter.min_length))
            }
            (&Content::Buffer { raw, is_mutable }, Some(sizes)) if is_mutable || !parameter.written => {
                let shape = self.shape(sizes, raw.len as u64, argument.shape.as_deref())?;
                self.named
                    .extend(sizes.iter().zip(shape.iter().copied()).filter(|pair| matches!(pair.0, Size::Named(_))));
                self.buffers.push(raw);
                Ok(shape)
            }
            _ => Err(mismatch()),
        }
    }

    fn shape(&self, sizes: &[Size], length: u64, given: Option<&[u64]>) -> Result<Vec<u64>, String> {
        let known: Vec<_> = sizes.iter().map(|size| self.size(size)).collect();
        let rest = length.checked_div(product(known.iter().flatten().copied())).unwrap_or(0);
        let shape = match given {
            Some(shape) => shape.to_vec(),
            None if known.iter().filter(|size| size.is_none()).count() > 1 => {
                return Err("its length does not settle its shape. Give that with `with_shape`".to_owned());
            }
            None => known.iter().map(|size| size.unwrap_or(rest)).collect(),
        };
        // An empty array can have any size along its other dimensions.
        let agrees =
            |(known, &size): (&Option<u64>, &u64)| known.map_or(size <= i32::MAX as u64, |known| known == size);
        if shape.len() == known.len() && known.iter().zip(&shape).all(agrees) && product(shape.clone()) == length {
            return Ok(shape);
        }
        let wanted = Vec::from_iter(known.iter().map(|size| size.map_or("?".to_owned(), |size| size.to_string())));
        let said = given.map(|shape| format!(", and is said to have {shape:?}")).unwrap_or_default();
        Err(format!("must have the shape [{}]{said}", wanted.join(", ")))
    }
}

/// The prefix and width of an integer's name.
fn integer(name: &str) -> Option<(&str, u32)> {
    let (prefix, digits) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
    let bits = digits.parse().ok().filter(|bits| (1..=64).contains(bits))?;
    matches!(prefix, "i" | "u" | "int" | "index").then_some((prefix, bits))
}

fn accepts(wanted: &str, given: &str) -> bool {
    match (integer(wanted), integer(given)) {
        (Some(("index", _)), Some(_)) => true,
        // An odd width is held by the next that Rust has.
        (Some(("int", bits)), Some((_, holder))) => holder == bits.max(8).next_power_of_two(),
        _ => wanted == given,
    }
}

fn converted(wanted: &str, given: &str, bits: u64) -> Option<u64> {
    let (Some((kind, width)), Some((sign, own_width))) = (integer(wanted), integer(given)) else { return Some(bits) };
    let is_negative = sign == "i" && bits >> (own_width - 1) == 1;
    let value = i128::from(bits) - (i128::from(is_negative) << own_width);
    let fits = kind != "index" || (-(1 << (width - 1))..1 << width).contains(&value);
    fits.then_some(value as u64 & u64::MAX >> (64 - width))
}
