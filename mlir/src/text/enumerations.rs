//! Attributes that are one of a few words, or a set of them.

use vulp_ir::{Attribute, Flags, IntPredicate, OpKind, Type};

pub(super) struct Enumeration {
    pub attribute: &'static str,
    pub words: &'static [&'static str],
    encoding: Encoding,
}

enum Encoding {
    /// The word's place in the list.
    Place(Type),
    /// This text, the word, and `>`.
    After(&'static str),
}

impl Enumeration {
    pub(super) fn encode(&self, place: usize) -> Attribute {
        match self.encoding {
            Encoding::Place(ty) => Attribute::Number(ty, place as u64),
            Encoding::After(prefix) => Attribute::verbatim(format!("{prefix}{}>", self.words[place])),
        }
    }

    pub(super) fn decode(&self, attribute: &Attribute) -> Option<usize> {
        match (&self.encoding, attribute) {
            (Encoding::Place(ty), Attribute::Number(written, place)) if ty == written => {
                usize::try_from(*place).ok().filter(|&place| place < self.words.len())
            }
            (Encoding::After(prefix), Attribute::Verbatim(text, None)) => self.place(inside(text, prefix)?),
            _ => None,
        }
    }

    pub(super) fn place(&self, word: &str) -> Option<usize> {
        self.words.iter().position(|&known| known == word)
    }
}

fn inside<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    Some(text.strip_prefix(prefix)?.strip_suffix('>')?.trim())
}

const fn enumeration(attribute: &'static str, encoding: Encoding, words: &'static [&'static str]) -> Enumeration {
    Enumeration { attribute, words, encoding }
}

pub(super) const INT_PREDICATE: Enumeration =
    enumeration("predicate", Encoding::Place(Type::I64), &IntPredicate::NAMES);

pub(super) const INDEX_PREDICATE: Enumeration =
    enumeration("pred", Encoding::After("#index<cmp_predicate "), &IntPredicate::NAMES);

pub(super) const FLOAT_PREDICATE: Enumeration = enumeration(
    "predicate",
    Encoding::Place(Type::I64),
    &[
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno",
        "true",
    ],
);

pub(super) const ROUNDING: Enumeration = enumeration(
    "roundingmode",
    Encoding::Place(Type::I32),
    &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"],
);

pub(super) const AXIS: Enumeration = enumeration("dimension", Encoding::After("#gpu<dim "), &["x", "y", "z"]);

pub(super) const ATOMIC: Enumeration = enumeration(
    "kind",
    Encoding::Place(Type::I64),
    &[
        "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins", "minu",
        "mulf", "muli", "ori", "xori",
    ],
);

pub(super) const REDUCTION: Enumeration = enumeration(
    "kind",
    Encoding::After("#vector.kind<"),
    &[
        "add", "mul", "minui", "minsi", "minnumf", "maxui", "maxsi", "maxnumf", "and", "or", "xor", "minimumf",
        "maximumf",
    ],
);

/// The op that a word of [`ATOMIC`] or [`REDUCTION`] stands for, on `ty`.
pub(super) fn combiner(word: &str, ty: Type) -> Option<OpKind> {
    let suffix = match word {
        "add" | "mul" if ty.is_float() => "f",
        "add" | "mul" | "and" | "or" | "xor" | "maxs" | "maxu" | "mins" | "minu" => "i",
        _ => "",
    };
    OpKind::from_name(&format!("arith.{word}{suffix}"))
}

/// Flags that are written together, as in `fastmath<nnan, ninf>`.
pub(crate) struct FlagSet {
    pub keyword: &'static str,
    pub attribute: &'static str,
    pub all: Flags,
    pub words: &'static [(&'static str, Flags)],
}

pub(crate) const FLAG_SETS: [FlagSet; 2] = [
    FlagSet { keyword: "fastmath", attribute: "fastmath", all: Flags::FAST, words: Flags::FAST_MATH_NAMES },
    FlagSet { keyword: "overflow", attribute: "overflowFlags", all: Flags::OVERFLOW, words: Flags::OVERFLOW_NAMES },
];

/// The attribute that stands for [`Flags::EXACT`].
pub(super) const EXACT: &str = "isExact";

impl FlagSet {
    pub(super) fn flag(&self, word: &str) -> Option<Flags> {
        self.words.iter().chain(&[("none", Flags::NONE)]).find(|known| known.0 == word).map(|known| known.1)
    }

    /// The custom form, such as `fastmath<nnan,ninf>`.
    pub(super) fn text(&self, mut flags: Flags) -> String {
        let mut words = Vec::new();
        for &(word, flag) in self.words {
            if flags.has(flag) {
                words.push(word);
                flags = flags.without(flag);
            }
        }
        format!("{}<{}>", self.keyword, if words.is_empty() { "none".to_owned() } else { words.join(",") })
    }

    pub(crate) fn encode(&self, flags: Flags) -> Attribute {
        Attribute::verbatim(format!("#arith.{}", self.text(flags)))
    }

    pub(crate) fn decode(&self, attribute: &Attribute) -> Option<Flags> {
        let Attribute::Verbatim(text, None) = attribute else { return None };
        let mut words = inside(text.strip_prefix("#arith.")?.strip_prefix(self.keyword)?, "<")?.split(',');
        words.try_fold(Flags::NONE, |flags, word| Some(flags | self.flag(word.trim())?))
    }
}
