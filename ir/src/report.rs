//! What a failed assertion tells of the values that it was about.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Span, Type};

/// The most values that one assertion reports.
pub const MAX_REPORTED: usize = 3;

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
