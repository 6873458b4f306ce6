//! Arrays of numbers, from `.npy` files and lists, and back to files and text.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use npyz::{DType, NpyFile, Order, TypeChar, WriterBuilder};

use crate::Failure;
use crate::number::{ElementType, Number, Output, Stored};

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
                    let problem = || {
                        format!(
                            "item {} of {list:?} is {item:?}, which is not a value of {ty} or a .npy file",
                            place + 1
                        )
                    };
                    T::parse(item.trim()).ok_or_else(|| Failure::Usage(problem()))
                };
                let values: Vec<T> = list.split(',').enumerate().map(parse).collect::<Result<_, _>>()?;
                Ok(Array { shape: vec![values.len() as u64], values })
            }
            Self::File { path, array, .. } => {
                let convert = |(place, &stored): (usize, &Stored)| {
                    T::convert(stored).ok_or_else(|| {
                        Failure::Work(format!("element {place} of {path} is not exactly a value of {ty}"))
                    })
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
        Some((TypeChar::Float, 2)) => (ElementType::F16, all(file, |x: half::f16| Stored::Float(x.into()))?),
        Some((TypeChar::Float, 4)) => (ElementType::F32, all(file, |x: f32| Stored::Float(x.into()))?),
        Some((TypeChar::Float, 8)) => (ElementType::F64, all(file, Stored::Float)?),
        Some((TypeChar::Int, 1)) => (ElementType::I8, all(file, |x: i8| Stored::Integer(x.into()))?),
        Some((TypeChar::Int, 2)) => (ElementType::I16, all(file, |x: i16| Stored::Integer(x.into()))?),
        Some((TypeChar::Int, 4)) => (ElementType::I32, all(file, |x: i32| Stored::Integer(x.into()))?),
        Some((TypeChar::Int, 8)) => (ElementType::I64, all(file, Stored::Integer)?),
        _ => return Err(io::Error::other(format!("it holds {}, not floats or signed integers", dtype.descr()))),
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
    pub(crate) fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        self.values.iter().try_for_each(|value| writeln!(out, "{}", value.text()))
    }

    pub(crate) fn save(&self, path: &Path) -> Result<(), Failure> {
        let save = || {
            let mut file = BufWriter::new(fs::File::create(path)?);
            let mut writer =
                npyz::WriteOptions::new().default_dtype().shape(&self.shape).writer(&mut file).begin_nd()?;
            writer.extend(self.values.iter().map(|value| value.saved()))?;
            writer.finish().and_then(|()| file.flush())
        };
        save().map_err(|error| Failure::Work(format!("cannot write {}: {error}", path.display())))
    }
}
