//! Reads `.npy` files.

use std::path::Path;
use std::{fs, io};

use half::f16;
use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TypeChar};

use crate::Failure;
use crate::array::Array;
use crate::number::Stored;

/// Whether an argument names a file, and is not a list of numbers.
pub(crate) fn is_file(argument: &str) -> bool {
    let is_list =
        argument.split(',').all(|item| matches!(item.trim(), "true" | "false") || item.trim().parse::<f64>().is_ok());
    !is_list && (argument.to_lowercase().ends_with(".npy") || Path::new(argument).exists())
}

/// The array, and its type as Rust names it.
pub(crate) fn read(path: &str) -> Result<(String, Array<Stored>), Failure> {
    decode(path).map_err(|error| Failure::Work(format!("cannot read {path}: {error}")))
}

/// The same, as the little-endian bytes of its elements. A NaN keeps its bits, which may be those of another type.
pub(crate) fn read_bytes(path: &str) -> Result<(String, Array<u8>), Failure> {
    decode_bytes(path).map_err(|error| Failure::Work(format!("cannot read {path}: {error}")))
}

fn decode_bytes(path: &str) -> io::Result<(String, Array<u8>)> {
    let bytes = fs::read(path)?;
    let mut data = &bytes[..];
    let header = NpyHeader::from_reader(&mut data)?;
    let (shape, dtype) = (header.shape().to_vec(), header.dtype());
    let unknown = || io::Error::other(format!("it holds {}, not floats or integers", dtype.descr()));
    let DType::Plain(plain) = &dtype else { return Err(unknown()) };
    let (kind, size) = match (plain.type_char(), plain.size_field()) {
        (TypeChar::Float, size @ 1..=8) => ('f', size),
        (TypeChar::Int, size @ 1..=8) => ('i', size),
        (TypeChar::Uint, size @ 1..=8) => ('u', size),
        _ => return Err(unknown()),
    };
    let data = data.get(..shape.iter().copied().fold(size, u64::saturating_mul) as usize);
    let data = data.ok_or_else(|| io::Error::other(format!("it is too short for its shape {shape:?}")))?;
    let mut values = match header.order() {
        Order::Fortran => in_c_order(&data.chunks(size as usize).collect::<Vec<_>>(), &shape).concat(),
        Order::C => data.to_vec(),
    };
    if plain.endianness() == Endianness::Big {
        values.chunks_mut(size as usize).for_each(<[u8]>::reverse);
    }
    Ok((format!("{kind}{}", 8 * size), Array { shape, values }))
}

fn decode(path: &str) -> io::Result<(String, Array<Stored>)> {
    let bytes = fs::read(path)?;
    let file = NpyFile::new(&bytes[..])?;
    let (shape, order, dtype) = (file.shape().to_vec(), file.order(), file.dtype());
    if shape.iter().fold(1_u64, |count, &size| count.saturating_mul(size)) > bytes.len() as u64 {
        return Err(io::Error::other(format!("it is too short for its shape {shape:?}")));
    }
    macro_rules! all {
        ($ty:ident, $widen:ident) => {
            (stringify!($ty), file.into_vec::<$ty>()?.into_iter().map(|x| Stored::$widen(x.into())).collect::<Vec<_>>())
        };
    }
    let kind = if let DType::Plain(plain) = &dtype { Some((plain.type_char(), plain.size_field())) } else { None };
    let (ty, values) = match kind {
        Some((TypeChar::Float, 2)) => all!(f16, Float),
        Some((TypeChar::Float, 4)) => all!(f32, Float),
        Some((TypeChar::Float, 8)) => all!(f64, Float),
        Some((TypeChar::Int, 1)) => all!(i8, Integer),
        Some((TypeChar::Int, 2)) => all!(i16, Integer),
        Some((TypeChar::Int, 4)) => all!(i32, Integer),
        Some((TypeChar::Int, 8)) => all!(i64, Integer),
        Some((TypeChar::Uint, 1)) => all!(u8, Integer),
        Some((TypeChar::Uint, 2)) => all!(u16, Integer),
        Some((TypeChar::Uint, 4)) => all!(u32, Integer),
        Some((TypeChar::Uint, 8)) => all!(u64, Integer),
        Some((TypeChar::Bool, 1)) => all!(bool, Integer),
        _ => return Err(io::Error::other(format!("it holds {}, not floats, integers or bools", dtype.descr()))),
    };
    let values = if order == Order::Fortran { in_c_order(&values, &shape) } else { values };
    Ok((ty.to_owned(), Array { shape, values }))
}

fn in_c_order<T: Copy>(fortran: &[T], shape: &[u64]) -> Vec<T> {
    // The last index varies fastest in C order, and slowest in Fortran's.
    let source = |place| {
        shape.iter().rev().fold((0, place), |(source, rest), size| (source * size + rest % size, rest / size)).0
    };
    (0..fortran.len() as u64).map(|place| fortran[source(place) as usize]).collect()
}
