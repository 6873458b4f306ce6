//! One input of `vulp eval`: a file or a list, which gives its elements a chunk at a time.

use std::ops::Range;

use crate::number::{ElementType, Encoding, Number};
use crate::{Failure, Result, npy};

/// An input before its type is settled.
pub(super) enum Source<'a> {
    List(&'a str),
    File { path: &'a str, file: npy::File },
}

/// An input whose every element is known to fit its type.
pub(super) struct Input {
    pub shape: Vec<u64>,
    elements: Elements,
}

enum Elements {
    /// Those of a list, already converted.
    Bits(Vec<u64>),
    /// Those of a file, each converted to this type when it is read.
    Converted(npy::File, ElementType),
    /// As `bool`s, of which only zero is false.
    Truths(npy::File),
}

impl<'a> Source<'a> {
    pub(super) fn read(argument: &'a str) -> Result<Self> {
        if npy::is_file(argument) {
            Ok(Self::File { path: argument, file: npy::File::read(argument)? })
        } else {
            Ok(Self::List(argument))
        }
    }

    /// Checks that every element fits `ty`.
    pub(super) fn with_type(self, ty: ElementType) -> Result<Input> {
        match self {
            Self::List(list) => Input::of_list(list, |number, item| {
                let problem = format!("is {item:?}, which is not a value of {ty} or a .npy file");
                ty.parse(item).ok_or_else(|| format!("item {number} of {list:?} {problem}"))
            }),
            Self::File { path, file } => {
                if file.dtype.element() != Some(ty)
                    && let Some(index) = (0..file.count()).find(|&index| file.bits(index, ty).is_none())
                {
                    let problem = if ty.is_float() { "is too large for" } else { "is not exactly a value of" };
                    return Err(Failure::Work(format!("element {index} of {path} {problem} {ty}")));
                }
                Ok(Input { shape: file.shape.clone(), elements: Elements::Converted(file, ty) })
            }
        }
    }

    /// A file of any type, or a list of `true`, `false` and numbers. Only zero is false.
    pub(super) fn into_condition(self) -> Result<Input> {
        match self {
            Self::List(list) => Input::of_list(list, |_, item| match (item.parse::<bool>(), item.parse::<f64>()) {
                (Ok(truth), _) => Ok(truth.into()),
                (_, Ok(number)) => Ok((number != 0.0).into()),
                _ => Err(format!("the condition has {item:?}, which is not true, false or a number")),
            }),
            Self::File { file, .. } => Ok(Input { shape: file.shape.clone(), elements: Elements::Truths(file) }),
        }
    }
}

impl Input {
    /// `parse` takes each item with its number, which counts from 1.
    fn of_list(list: &str, parse: impl Fn(usize, &str) -> Result<u64, String>) -> Result<Self> {
        let items = list.split(',').zip(1..).map(|(item, number)| parse(number, item.trim()));
        let bits: Vec<u64> = items.collect::<Result<_, _>>().map_err(Failure::Usage)?;
        Ok(Self { shape: vec![bits.len() as u64], elements: Elements::Bits(bits) })
    }

    /// Whether it is a single number, which goes with every element of the other inputs.
    pub(super) fn is_single(&self) -> bool {
        self.shape.iter().all(|&side| side == 1)
    }

    /// The elements in `range`. `T` must be its type.
    pub(super) fn chunk<T: Number>(&self, range: Range<usize>) -> Vec<T> {
        let element = |index: usize| {
            T::from_raw(match &self.elements {
                Elements::Bits(bits) => bits[index],
                Elements::Converted(file, ty) => file.bits(index, *ty).expect("`with_type` has tried every element"),
                Elements::Truths(file) => (!file.value(index).is_zero()).into(),
            })
        };
        if self.is_single() { vec![element(0); range.len()] } else { range.map(element).collect() }
    }
}
