//! Reads `.npy` files. A file is held once, as it is, and each element is converted when it is asked for.
//!
//! `npyz` parses the header. It cannot read the elements, since their type is known only at run time and may be `longdouble`.

mod long_double;

use std::path::Path;
use std::{fmt, fs, io};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::number::{ElementType, Encoding, Exact, little_endian};
use crate::{Failure, Result};

/// Whether an argument names a file, and is not a list of numbers.
pub(crate) fn is_file(argument: &str) -> bool {
    let is_number = |item: &str| matches!(item, "true" | "false") || item.parse::<f64>().is_ok();
    let is_list = argument.split(',').map(str::trim).all(is_number);
    let has_extension = [".npy", ".npz"].iter().any(|extension| argument.to_lowercase().ends_with(extension));
    !is_list && (has_extension || Path::new(argument).exists())
}

/// How many elements a shape has. It saturates.
pub(crate) fn count(shape: &[u64]) -> u64 {
    shape.iter().copied().fold(1, u64::saturating_mul)
}

/// The type of a file's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dtype {
    Element(ElementType),
    /// No device has it, so it is only ever converted.
    LongDouble,
}

impl Dtype {
    fn of(dtype: &DType) -> io::Result<Self> {
        let DType::Plain(plain) = dtype else {
            return Err(io::Error::other(
                "it holds records. Save their fields as the columns of one array, or their bytes with `.view(np.uint8)`",
            ));
        };
        let bits = plain.size_field().saturating_mul(8);
        let element = match plain.type_char() {
            TypeChar::Float if bits == 128 => return Ok(Self::LongDouble),
            TypeChar::Float => ElementType::named(&format!("f{bits}")),
            TypeChar::Int => ElementType::named(&format!("i{bits}")),
            TypeChar::Uint => ElementType::named(&format!("u{bits}")),
            TypeChar::Bool => Some(ElementType::Bool),
            _ => None,
        };
        let unknown = || io::Error::other(format!("it holds {}, not floats, integers or bools", dtype.descr()));
        element.map(Self::Element).ok_or_else(unknown)
    }

    /// `None` for `longdouble`.
    pub(crate) fn element(self) -> Option<ElementType> {
        match self {
            Self::Element(ty) => Some(ty),
            Self::LongDouble => None,
        }
    }

    fn bytes(self) -> usize {
        match self {
            Self::Element(ty) => ty.bytes(),
            Self::LongDouble => long_double::BYTES,
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Element(ty) => ty.fmt(f),
            Self::LongDouble => f.write_str("longdouble"),
        }
    }
}

/// An array from a file. An index counts its elements in C order, whichever order the file has.
pub(crate) struct File {
    pub dtype: Dtype,
    pub shape: Vec<u64>,
    order: Order,
    /// Little-endian.
    data: Vec<u8>,
}

impl File {
    pub(crate) fn read(path: &str) -> Result<Self> {
        fs::read(path).and_then(Self::decode).map_err(|error| Failure::Work(format!("cannot read {path}: {error}")))
    }

    fn decode(mut data: Vec<u8>) -> io::Result<Self> {
        if data.starts_with(b"PK") {
            return Err(io::Error::other(
                "it is a .npz, which is a zip archive of several arrays. Unzip it, or save one array with `np.save`",
            ));
        }
        if !data.starts_with(b"\x93NUMPY") {
            return Err(io::Error::other("it is not a .npy file, such as `np.save` writes"));
        }

        let mut rest = &data[..];
        let header = NpyHeader::from_reader(&mut rest)?;
        let dtype = Dtype::of(&header.dtype())?;
        let shape = header.shape().to_vec();
        let length = count(&shape).saturating_mul(dtype.bytes() as u64);
        if length > rest.len() as u64 {
            return Err(io::Error::other(format!("it is too short for its shape {shape:?}")));
        }

        // Only the elements stay.
        data.drain(..data.len() - rest.len());
        data.truncate(length as usize);
        if matches!(header.dtype(), DType::Plain(plain) if plain.endianness() == Endianness::Big) {
            data.chunks_mut(dtype.bytes()).for_each(<[u8]>::reverse);
        }
        if dtype == Dtype::LongDouble && !long_double::are_x86s(data.as_chunks().0) {
            return Err(io::Error::other(
                "its longdouble is not in x86's 80-bit format. Save it with `.astype(np.float64)`",
            ));
        }
        Ok(Self { dtype, shape, order: header.order(), data })
    }

    pub(crate) fn count(&self) -> usize {
        self.data.len() / self.dtype.bytes()
    }

    /// The little-endian bytes of an element.
    pub(crate) fn bytes(&self, index: usize) -> &[u8] {
        let size = self.dtype.bytes();
        &self.data[self.position(index) * size..][..size]
    }

    pub(crate) fn value(&self, index: usize) -> Exact {
        let bytes = self.bytes(index);
        match self.dtype {
            Dtype::Element(ty) => ty.decode(little_endian(bytes)),
            Dtype::LongDouble => long_double::decode(&bytes.as_chunks().0[0]),
        }
    }

    /// The bits of an element as a `ty`, if it [fits](Encoding::encode). In its own type, a NaN keeps its bits.
    pub(crate) fn bits(&self, index: usize, ty: ElementType) -> Option<u64> {
        if self.dtype == Dtype::Element(ty) {
            Some(little_endian(self.bytes(index)))
        } else {
            ty.encode(self.value(index))
        }
    }

    /// Where the element at `index` is among those in the file.
    fn position(&self, index: usize) -> usize {
        if self.order == Order::C {
            return index;
        }
        // The last axis varies fastest in C order, and slowest in Fortran's.
        let mut position = 0;
        let mut rest = index;
        for &size in self.shape.iter().rev() {
            position = position * size as usize + rest % size as usize;
            rest /= size as usize;
        }
        position
    }
}
