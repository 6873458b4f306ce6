//! What a failed assertion tells of the values that it was about.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Function, OpKind, Span, Type, Value};

/// The most values that one assertion reports.
pub const MAX_REPORTED: usize = 3;

/// The status in which a dispatch reports a failure starts with the failure's code and the invocation's position.
const HEADER_WORDS: usize = 2;
pub const STATUS_WORDS: usize = HEADER_WORDS + 2 * MAX_REPORTED;

/// Where the host finds a value. What it knows already costs the kernel nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Constant(u64),
    /// Of this buffer parameter.
    Length(u32),
    /// This word of the status.
    Word(usize),
    /// This word and the next, which is the high one.
    Pair(usize),
}

impl Origin {
    /// For each of the values that one assertion of `kernel` reports.
    pub fn of(kernel: &Function, values: &[Value]) -> Vec<Self> {
        let mut next_word = HEADER_WORDS;
        let mut origins = Vec::new();
        for &value in values {
            let length = kernel.operands_of(value, OpKind::IndexCastUI).map(|cast| cast[0]);
            let memref = length.and_then(|length| kernel.operands_of(length, OpKind::Dim)).map(|dim| dim[0]);
            let origin = match (memref.and_then(|memref| kernel.buffer_number(memref)), kernel.constant_bits(value)) {
                (Some(buffer), _) => Self::Length(buffer),
                (_, Some(bits)) => Self::Constant(bits),
                _ if kernel.ty(value) == Type::I64 => Self::Pair(next_word),
                _ => Self::Word(next_word),
            };
            next_word += origin.words();
            origins.push(origin);
        }
        origins
    }

    /// How many words the kernel must store.
    pub fn words(self) -> usize {
        match self {
            Self::Constant(_) | Self::Length(_) => 0,
            Self::Word(_) => 1,
            Self::Pair(_) => 2,
        }
    }
}

/// An assertion's message, and a caption for each of its operands after the condition. Those are `i32`s or `i64`s.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Report {
    pub cause: Arc<str>,
    pub captions: Vec<Caption>,
}

/// Names a value, and says how to read its bits once they are extended with zeros.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caption {
    pub name: String,
    pub notation: Notation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Notation {
    Unsigned,
    /// Of this many bits.
    Signed(u32),
    F32,
    F64,
    Bool,
}

impl Caption {
    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, notation) = text.split_once(':')?;
        let notation = match notation {
            "u" => Notation::Unsigned,
            "f32" => Notation::F32,
            "f64" => Notation::F64,
            "bool" => Notation::Bool,
            _ => Notation::Signed(notation.strip_prefix('i')?.parse().ok().filter(|bits| (1..=64).contains(bits))?),
        };
        Some(Self { name: name.to_owned(), notation })
    }

    /// The name and the value, for a message.
    pub fn with(&self, bits: u64) -> String {
        let name = &self.name;
        match self.notation {
            Notation::Unsigned => format!("{name} {bits}"),
            Notation::Signed(width) => format!("{name} {}", Type::int(width).signed(bits)),
            Notation::F32 => format!("{name} {:?}", f32::from_bits(bits as u32)),
            Notation::F64 => format!("{name} {:?}", f64::from_bits(bits)),
            Notation::Bool => format!("{name} {}", bits != 0),
        }
    }
}

impl fmt::Display for Caption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match self.notation {
            Notation::Unsigned => write!(f, "{name}:u"),
            Notation::Signed(width) => write!(f, "{name}:i{width}"),
            Notation::F32 => write!(f, "{name}:f32"),
            Notation::F64 => write!(f, "{name}:f64"),
            Notation::Bool => write!(f, "{name}:bool"),
        }
    }
}

/// How every message about a failed launch starts.
pub fn failed_at(kernel: &str, span: &Span) -> String {
    format!("kernel `{kernel}` failed at {span}")
}

/// The whole message. `grid` is the launch's width, height and depth; an invocation of one line has just its number.
pub fn describe(start: &str, id: u64, grid: [u64; 3], values: &[String], cause: &str) -> String {
    let [width, height, _] = grid.map(|side| side.max(1));
    let invocation = match grid {
        [_, ..=1, ..=1] => id.to_string(),
        [_, _, ..=1] => format!("({}, {})", id % width, id / width),
        _ => format!("({}, {}, {})", id % width, id / width % height, id / width / height),
    };
    let values: String = values.iter().flat_map(|value| [", ", value]).collect();
    format!("{start}: invocation {invocation}{values}: {cause}")
}
