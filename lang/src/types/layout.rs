//! How a buffer holds an element: its scalars in order, each in 4 or 8 bytes, with no padding.

use std::rc::Rc;

use vulp_ir::{Element as Word, Type};

use super::{Data, Shape};

/// A buffer of some type, as the IR and the runtime see it: an array of words.
#[derive(Clone, Copy)]
pub struct Storage {
    /// The type that the element's scalars are stored as. If they differ it is `i32`, and a 64-bit one takes two.
    pub word: Word,
    /// The words in an element. One that has no scalars still takes a word.
    pub stride: usize,
}

impl Storage {
    /// For a buffer of `T`.
    pub fn of<T: Data>() -> Self {
        let mut word = None;
        let mut bytes = 0;
        each_scalar(&T::__shape(), &mut |stored| {
            let all_agree = word.is_none_or(|word| word == stored);
            word = Some(if all_agree { stored } else { Word::I32 });
            bytes += stored.bytes();
        });
        let word = word.unwrap_or(Word::I32);
        Self { word, stride: (bytes / word.bytes()).max(1) }
    }

    /// The size of an element.
    pub fn element_bytes(self) -> usize {
        self.stride * self.word.bytes()
    }
}

/// Visits the type that each scalar is stored as, in order.
fn each_scalar(shape: &Shape, visit: &mut dyn FnMut(Word)) {
    match shape {
        Shape::Scalar(ty) => visit(ty.stored()),
        Shape::Aggregate(parts) => parts.iter().for_each(|part| each_scalar(part, visit)),
    }
}

/// Where the parts of a value are, counted in words.
pub(crate) struct Layout {
    pub words: u32,
    /// `None` for a tuple, struct or array.
    pub scalar: Option<Type>,
    /// The offset and layout of each part.
    pub parts: Vec<(u32, Rc<Layout>)>,
}

impl Layout {
    /// For a value of `shape`, in a buffer of `word`s.
    pub(crate) fn new(shape: &Shape, word: Word) -> Rc<Self> {
        let mut layout = Self { words: 0, scalar: None, parts: Vec::new() };
        match shape {
            Shape::Scalar(ty) => {
                layout.words = (ty.stored().bytes() / word.bytes()) as u32;
                layout.scalar = Some(*ty);
            }
            Shape::Aggregate(parts) => {
                for part in parts.iter().map(|part| Self::new(part, word)) {
                    let offset = layout.words;
                    layout.words += part.words;
                    layout.parts.push((offset, part));
                }
            }
        }
        Rc::new(layout)
    }

    /// As [`Storage::stride`].
    pub(crate) fn stride(&self) -> u32 {
        self.words.max(1)
    }
}

/// Whether each of `T`'s scalars takes 8 bytes.
fn wide_scalars<T: Data>() -> Vec<bool> {
    let mut wide = Vec::new();
    each_scalar(&T::__shape(), &mut |stored| wide.push(stored.bytes() == 8));
    wide
}

/// [`Data::__encode`], for a type that is not a scalar.
pub(super) fn encode<T: Data>(values: &[T]) -> Vec<u8> {
    let wide = wide_scalars::<T>();
    let size = Storage::of::<T>().element_bytes();
    let mut bytes = Vec::with_capacity(values.len() * size);
    for value in values {
        let mut wide = wide.iter();
        value.__flatten(&mut |bits| match wide.next() {
            Some(true) => bytes.extend_from_slice(&bits.to_le_bytes()),
            _ => bytes.extend_from_slice(&(bits as u32).to_le_bytes()),
        });
    }
    bytes.resize(values.len() * size, 0);
    bytes
}

/// [`Data::__decode`], for a type that is not a scalar.
pub(super) fn decode<T: Data, E>(
    count: usize,
    read: impl FnOnce(&mut [u8]) -> Result<(), E>,
) -> Option<Result<Vec<T>, E>> {
    let wide = wide_scalars::<T>();
    let words_per_value = Storage::of::<T>().element_bytes() / 4;
    let value = |words: &[u32]| {
        let mut wide = wide.iter();
        let mut words = words.iter().map(|&word| u64::from(word));
        T::__unflatten(&mut || {
            let mut next = || words.next().unwrap_or(0);
            if wide.next() == Some(&true) { next() | next() << 32 } else { next() }
        })
    };
    let decoded = u32::__decode(count * words_per_value, read)?;
    Some(decoded.map(|words| words.chunks_exact(words_per_value).map(value).collect()))
}
