//! MLIR's enum attributes, such as a comparison's predicate, and its sets of flags, such as `fastmath<nnan>`.

use vulp_ir::{Attribute, Flags, IntPredicate, OpKind, Type};

/// An attribute whose value is one of a few cases. A case is an index into `keywords`.
pub(super) struct Enumeration {
    /// The name that ops have for the attribute.
    pub attribute: &'static str,
    pub keywords: &'static [&'static str],
    encoding: Encoding,
}

/// How the generic form writes a case.
enum Encoding {
    /// As its index, in an integer of this type.
    Integer(Type),
    /// As this text, its keyword, and `>`.
    Prefixed(&'static str),
}

impl Enumeration {
    pub(super) fn encode(&self, case: usize) -> Attribute {
        match self.encoding {
            Encoding::Integer(ty) => Attribute::Number(ty, case as u64),
            Encoding::Prefixed(prefix) => Attribute::verbatim(format!("{prefix}{}>", self.keywords[case])),
        }
    }

    pub(super) fn decode(&self, attribute: &Attribute) -> Option<usize> {
        match (&self.encoding, attribute) {
            (Encoding::Integer(ty), Attribute::Number(written, case)) if ty == written => {
                usize::try_from(*case).ok().filter(|&case| case < self.keywords.len())
            }
            (Encoding::Prefixed(prefix), Attribute::Verbatim(text, None)) => self.case(inside(text, prefix)?),
            _ => None,
        }
    }

    /// The case that has this keyword.
    pub(super) fn case(&self, word: &str) -> Option<usize> {
        self.keywords.iter().position(|&known| known == word)
    }
}

/// What stands between `prefix` and a closing `>`.
fn inside<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    Some(text.strip_prefix(prefix)?.strip_suffix('>')?.trim())
}

const fn enumeration(attribute: &'static str, encoding: Encoding, keywords: &'static [&'static str]) -> Enumeration {
    Enumeration { attribute, keywords, encoding }
}

pub(super) const INT_PREDICATE: Enumeration =
    enumeration("predicate", Encoding::Integer(Type::I64), &IntPredicate::NAMES);

pub(super) const INDEX_PREDICATE: Enumeration =
    enumeration("pred", Encoding::Prefixed("#index<cmp_predicate "), &IntPredicate::NAMES);

pub(super) const FLOAT_PREDICATE: Enumeration = enumeration(
    "predicate",
    Encoding::Integer(Type::I64),
    &[
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno",
        "true",
    ],
);

pub(super) const ROUNDING: Enumeration = enumeration(
    "roundingmode",
    Encoding::Integer(Type::I32),
    &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"],
);

pub(super) const AXIS: Enumeration = enumeration("dimension", Encoding::Prefixed("#gpu<dim "), &["x", "y", "z"]);

/// The kinds of `memref.atomic_rmw`.
pub(super) const ATOMIC: Enumeration = enumeration(
    "kind",
    Encoding::Integer(Type::I64),
    &[
        "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins", "minu",
        "mulf", "muli", "ori", "xori",
    ],
);

/// The kinds of `vector.reduction`, which subgroup ops share.
pub(super) const REDUCTION: Enumeration = enumeration(
    "kind",
    Encoding::Prefixed("#vector.kind<"),
    &[
        "add", "mul", "minui", "minsi", "minnumf", "maxui", "maxsi", "maxnumf", "and", "or", "xor", "minimumf",
        "maximumf",
    ],
);

/// The op that a keyword of [`ATOMIC`] or [`REDUCTION`] stands for, on `ty`. `assign` has none.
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
    /// The name that ops have for the attribute.
    pub attribute: &'static str,
    pub all: Flags,
    pub words: &'static [(&'static str, Flags)],
}

pub(crate) const FAST_MATH: FlagSet =
    FlagSet { keyword: "fastmath", attribute: "fastmath", all: Flags::FAST, words: Flags::FAST_MATH_NAMES };

pub(crate) const FLAG_SETS: [FlagSet; 2] = [
    FAST_MATH,
    FlagSet { keyword: "overflow", attribute: "overflowFlags", all: Flags::OVERFLOW, words: Flags::OVERFLOW_NAMES },
];

/// The sets whose flags are all among those `allowed`.
pub(super) fn flag_sets(allowed: Flags) -> impl Iterator<Item = &'static FlagSet> {
    FLAG_SETS.iter().filter(move |set| allowed.has(set.all))
}

/// The sets that the op `name` can have. Those of the `index` dialect have none.
pub(crate) fn flag_sets_of(name: &str) -> impl Iterator<Item = &'static FlagSet> + use<> {
    flag_sets(match OpKind::from_name(name) {
        Some(kind) if kind.name() == name => kind.flags(),
        _ => Flags::NONE,
    })
}

/// The attribute that stands for [`Flags::EXACT`].
pub(super) const EXACT: &str = "isExact";

impl FlagSet {
    /// The flags that one word stands for.
    pub(super) fn flag(&self, word: &str) -> Option<Flags> {
        if word == "none" {
            return Some(Flags::NONE);
        }
        Some(self.words.iter().find(|known| known.0 == word)?.1)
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
        if words.is_empty() {
            words.push("none");
        }
        format!("{}<{}>", self.keyword, words.join(","))
    }

    pub(crate) fn encode(&self, flags: Flags) -> Attribute {
        Attribute::verbatim(format!("#arith.{}", self.text(flags)))
    }

    pub(crate) fn decode(&self, attribute: &Attribute) -> Option<Flags> {
        let Attribute::Verbatim(text, None) = attribute else { return None };
        let bracketed = text.strip_prefix("#arith.")?.strip_prefix(self.keyword)?;
        let mut flags = Flags::NONE;
        for word in inside(bracketed, "<")?.split(',') {
            flags = flags | self.flag(word.trim())?;
        }
        Some(flags)
    }
}
