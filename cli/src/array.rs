//! Arrays of numbers, from `.npy` files and lists, and back to files and text.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ValueEnum;
use npyz::WriterBuilder;

use crate::number::{ElementType, Number, Output, Stored};
use crate::{Failure, npy};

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
        if !npy::is_file(argument) {
            return Ok(Self::List(argument));
        }
        let (dtype, array) = npy::read(argument)?;
        let ty = ElementType::from_str(&dtype, false)
            .map_err(|_| Failure::Work(format!("{argument} holds {dtype}, not floats or signed integers")))?;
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
