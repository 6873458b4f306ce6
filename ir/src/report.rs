//! How a failed assertion reports the values that it was about.
//!
//! A kernel writes a failure to the *status*: a few 32-bit words that the host reads back. They hold the failure's
//! code, the invocation's position, and then those of the reported values that the host does not know already.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::{RefUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Function, Span, Type, Value};

/// The most values that one assertion reports.
pub const MAX_REPORTED: usize = 15;

/// The words of the status before the reported values: the code and the position.
const HEADER_WORDS: usize = 2;

/// The size of the status, in 32-bit words.
pub const STATUS_WORDS: usize = HEADER_WORDS + 2 * MAX_REPORTED;

/// Where the host finds a reported value. What it knows already costs the kernel nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// It has these bits.
    Constant(u64),
    /// It is the length of the buffer with this [number](Function::buffer_number).
    Length(u32),
    /// It is this word of the status.
    Word(usize),
    /// It is this word of the status and the next, which is the high one.
    Pair(usize),
}

impl Origin {
    /// The origin of each of the `values` that one assertion of `kernel` reports.
    pub fn of(kernel: &Function, values: &[Value]) -> Vec<Self> {
        let mut next_word = HEADER_WORDS;
        let mut origins = Vec::new();
        for &value in values {
            let origin = match (kernel.measured_buffer(value), kernel.constant_bits(value)) {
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

    /// How many words of the status the kernel must store for it.
    pub fn words(self) -> usize {
        match self {
            Self::Constant(_) | Self::Length(_) => 0,
            Self::Word(_) => 1,
            Self::Pair(_) => 2,
        }
    }
}

/// The attribute of an assertion that reports values. They are its operands after the condition: `i32`s or `i64`s.
#[derive(PartialEq, Eq, Hash)]
pub struct Report {
    /// The assertion's message.
    pub cause: Arc<str>,
    /// One for each value.
    pub captions: Vec<Caption>,
    /// Which of the kernel's [`Formatters`] makes the message from the values, if one does. The cause is then its format
    /// string, which stands in for it where it is not at hand.
    pub formatter: Option<u32>,
}

/// Makes a message from the bits of the values that an assertion reports.
pub type Formatter = Arc<dyn Fn(&[u64]) -> String + Send + Sync + RefUnwindSafe>;

/// A kernel's formatters. They are host code, so compiled code, the cache and text hold only their numbers.
#[derive(Clone, Default)]
pub struct Formatters(pub Arc<[Formatter]>);

impl Formatters {
    /// The message that the formatter with this `number` makes. `None` if there is no such one, or if it panics.
    pub fn message(&self, number: Option<u32>, bits: &[u64]) -> Option<String> {
        let formatter = self.0.get(number? as usize)?;
        catch_unwind(|| formatter(bits)).ok()
    }
}

/// A kernel compiles to the same code whatever they do.
impl Hash for Formatters {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// How a message shows a reported value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caption {
    /// What the message calls it.
    pub name: String,
    /// How to read its bits.
    pub notation: Notation,
}

/// How to read the bits of a reported value, which are extended with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Notation {
    /// As an unsigned integer.
    Unsigned,
    /// As a signed integer of this many bits.
    Signed(u32),
    /// As an f32.
    F32,
    /// As an f64.
    F64,
    /// As `true` or `false`.
    Bool,
    /// In hexadecimal, since it is not known whether the integer has a sign.
    Hexadecimal,
}

impl Notation {
    /// For a scalar of type `ty`, once it is [reportable](crate::Builder::reportable).
    pub fn of(ty: Type, signed: bool) -> Self {
        match ty {
            Type::I1 => Self::Bool,
            Type::F64 => Self::F64,
            _ if ty.is_float() => Self::F32,
            _ if signed => Self::Signed(ty.bits()),
            _ => Self::Unsigned,
        }
    }
}

/// Stands for a space in the text of a caption, since spaces separate captions. No Rust expression has it.
const SPACE: &str = "~";

impl Caption {
    /// Reads what `Display` writes, such as `index:u` or `count:i32`.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, notation) = text.rsplit_once(':')?;
        let notation = match notation {
            "u" => Notation::Unsigned,
            "f32" => Notation::F32,
            "f64" => Notation::F64,
            "bool" => Notation::Bool,
            "x" => Notation::Hexadecimal,
            _ => match notation.strip_prefix('i')?.parse() {
                Ok(bits @ 1..=64) => Notation::Signed(bits),
                _ => return None,
            },
        };
        Some(Self { name: name.replace(SPACE, " "), notation })
    }

    /// The name and the value with these bits, as a message shows them: `index 7`.
    pub fn with(&self, bits: u64) -> String {
        let name = &self.name;
        match self.notation {
            Notation::Unsigned => format!("{name} {bits}"),
            Notation::Signed(width) => format!("{name} {}", Type::int(width).signed(bits)),
            Notation::F32 => format!("{name} {:?}", f32::from_bits(bits as u32)),
            Notation::F64 => format!("{name} {:?}", f64::from_bits(bits)),
            Notation::Bool => format!("{name} {}", bits != 0),
            Notation::Hexadecimal => format!("{name} {bits:#x}"),
        }
    }
}

impl fmt::Display for Caption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.replace(char::is_whitespace, SPACE);
        match self.notation {
            Notation::Unsigned => write!(f, "{name}:u"),
            Notation::Signed(width) => write!(f, "{name}:i{width}"),
            Notation::F32 => write!(f, "{name}:f32"),
            Notation::F64 => write!(f, "{name}:f64"),
            Notation::Bool => write!(f, "{name}:bool"),
            Notation::Hexadecimal => write!(f, "{name}:x"),
        }
    }
}

/// How every message about a failed launch starts.
pub fn failed_at(kernel: &str, span: &Span) -> String {
    format!("kernel `{kernel}` failed at {}", span.backtrace())
}

/// The whole message about a failed launch. `prefix` is from [`failed_at`], and `values` from [`Caption::with`].
///
/// `grid` is the launch's width, height and depth, in which invocation `id` is shown by its coordinates.
pub fn describe(prefix: &str, id: u64, grid: [u64; 3], values: &[String], cause: &str) -> String {
    let [width, height, _] = grid.map(|side| side.max(1));
    let invocation = match grid {
        [_, ..=1, ..=1] => id.to_string(),
        [_, _, ..=1] => format!("({}, {})", id % width, id / width),
        _ => format!("({}, {}, {})", id % width, id / width % height, id / width / height),
    };
    let values: String = values.iter().flat_map(|value| [", ", value]).collect();
    format!("{prefix}: invocation {invocation}{values}: {cause}")
}
