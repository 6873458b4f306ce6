//! Arrays of numbers, from `.npy` files and lists, and back to files and text.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ValueEnum;
use npyz::{DType, NpyFile, Order, TypeChar, WriterBuilder};

use crate::Failure;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum ElementType {
    F16,
    Bf16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
}

impl std::fmt::Display for ElementType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

/// A number from a file, of whatever type the file has.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stored {
    Float(f64),
    Integer(i64),
}

/// A type that results can have.
pub(crate) trait Output: vulp::Element + npyz::AutoSerialize {
    /// The shortest text that reads back as the same value.
    fn text(self) -> String;
}

/// A type that inputs can have.
pub(crate) trait Number: Output + std::str::FromStr {
    /// A float is rounded to fit; an integer must be exact.
    fn convert(stored: Stored) -> Option<Self>;
}

macro_rules! numbers {
    (floats: $($float:ty)*; integers: $($integer:ty)*) => {
        $(
            impl Output for $float {
                fn text(self) -> String {
                    if self.is_nan() { "nan".to_owned() } else { format!("{self:?}") }
                }
            }

            impl Number for $float {
                fn convert(stored: Stored) -> Option<Self> {
                    Some(match stored {
                        Stored::Float(value) => value as Self,
                        Stored::Integer(value) => value as Self,
                    })
                }
            }
        )*
        $(
            impl Output for $integer {
                fn text(self) -> String {
                    self.to_string()
                }
            }

            impl Number for $integer {
                fn convert(stored: Stored) -> Option<Self> {
                    match stored {
                        Stored::Float(value) => (value.fract() == 0.0).then(|| (value as i128).try_into().ok())?,
                        Stored::Integer(value) => i128::from(value).try_into().ok(),
                    }
                }
            }
        )*
    };
}

numbers!(floats: f32 f64; integers: i32 i64);

impl Output for bool {
    fn text(self) -> String {
        self.to_string()
    }
}

/// Values in C order.
pub(crate) struct Array<T> {
    pub shape: Vec<u64>,
    pub values: Vec<T>,
}

/// One input of a command, before its type is settled.
pub(crate) enum Input<'a> {
    List(&'a str),
    File { path: &'a str, ty: ElementType, array: Array<Stored> },
}

impl<'a> Input<'a> {
    pub(crate) fn read(argument: &'a str) -> Result<Self, Failure> {
        let is_list = argument.split(',').all(|item| item.trim().parse::<f64>().is_ok());
        if is_list || !(argument.to_lowercase().ends_with(".npy") || Path::new(argument).exists()) {
            return Ok(Self::List(argument));
        }
        let (ty, array) =
            read_npy(argument).map_err(|error| Failure::Work(format!("cannot read {argument}: {error}")))?;
        Ok(Self::File { path: argument, ty, array })
    }

    pub(crate) fn to_array<T: Number>(&self, ty: ElementType) -> Result<Array<T>, Failure> {
        match self {
            Self::List(list) => {
                let parse = |(place, item): (usize, &str)| {
                    let problem = || format!("`{item}`, item {} of `{list}`, is not an {ty} or a .npy file", place + 1);
                    item.trim().parse().map_err(|_| Failure::Usage(problem()))
                };
                let values: Vec<T> = list.split(',').enumerate().map(parse).collect::<Result<_, _>>()?;
                Ok(Array { shape: vec![values.len() as u64], values })
            }
            Self::File { path, array, .. } => {
                let convert = |(place, &stored): (usize, &Stored)| {
                    T::convert(stored)
                        .ok_or_else(|| Failure::Work(format!("element {place} of {path} is not exactly an {ty}")))
                };
                Ok(Array {
                    shape: array.shape.clone(),
                    values: array.values.iter().enumerate().map(convert).collect::<Result<_, _>>()?,
                })
            }
        }
    }
}

fn read_npy(path: &str) -> io::Result<(ElementType, Array<Stored>)> {
    let bytes = fs::read(path)?;
    let file = NpyFile::new(&bytes[..])?;
    let (shape, order, dtype) = (file.shape().to_vec(), file.order(), file.dtype());
    if shape.iter().fold(1_u64, |count, &size| count.saturating_mul(size)) > bytes.len() as u64 {
        return Err(io::Error::other(format!("it is too short for its shape {shape:?}")));
    }
    fn all<T: npyz::Deserialize>(file: NpyFile<&[u8]>, widen: fn(T) -> Stored) -> io::Result<Vec<Stored>> {
        Ok(file.into_vec()?.into_iter().map(widen).collect())
    }
    let kind = if let DType::Plain(plain) = &dtype { Some((plain.type_char(), plain.size_field())) } else { None };
    let (ty, values) = match kind {
        Some((TypeChar::Float, 4)) => (ElementType::F32, all(file, |x: f32| Stored::Float(x.into()))?),
        Some((TypeChar::Float, 8)) => (ElementType::F64, all(file, Stored::Float)?),
        Some((TypeChar::Int, 4)) => (ElementType::I32, all(file, |x: i32| Stored::Integer(x.into()))?),
        Some((TypeChar::Int, 8)) => (ElementType::I64, all(file, Stored::Integer)?),
        _ => return Err(io::Error::other(format!("it holds {}, not float32, float64, int32 or int64", dtype.descr()))),
    };
    let values = if order == Order::Fortran { in_c_order(&values, &shape) } else { values };
    Ok((ty, Array { shape, values }))
}

fn in_c_order(fortran: &[Stored], shape: &[u64]) -> Vec<Stored> {
    // The last index varies fastest in C order, and slowest in Fortran's.
    let source = |place| {
        shape.iter().rev().fold((0, place), |(source, rest), size| (source * size + rest % size, rest / size)).0
    };
    (0..fortran.len() as u64).map(|place| fortran[source(place) as usize]).collect()
}

impl<T: Output> Array<T> {
    pub(crate) fn print(&self, out: &mut impl Write) -> io::Result<()> {
        self.values.iter().try_for_each(|value| writeln!(out, "{}", value.text()))
    }

    pub(crate) fn save(&self, path: &Path) -> Result<(), Failure> {
        let save = || {
            let mut file = BufWriter::new(fs::File::create(path)?);
            let mut writer =
                npyz::WriteOptions::new().default_dtype().shape(&self.shape).writer(&mut file).begin_nd()?;
            writer.extend(self.values.iter().copied())?;
            writer.finish().and_then(|()| file.flush())
        };
        save().map_err(|error| Failure::Work(format!("cannot write {}: {error}", path.display())))
    }
}
