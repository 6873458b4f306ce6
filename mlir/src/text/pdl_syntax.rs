//! The custom syntax of `pdl` and `pdl_interp`, whose values are handles. The parser and the printer both follow it.
//!
//! | Item | Stands for |
//! | --- | --- |
//! | `%operation`, `%operation*` | An operand that is this kind of handle, or a list of them |
//! | `%`, `%*` | The same, with types that a later `types` lists or a later `type` gives for all |
//! | `results` | The types of the results, where they are not implied |
//! | `$name`, `"name`, `@name` | This attribute: any, a string, or a string that is written as a symbol |
//! | `#name`, `##name` | This attribute, an `i32` or an `i16` without its type |
//! | `?word=name` | This unit attribute, written as a word |
//! | `named=name` | `{"a" = %x}`, with the names in this attribute |
//! | `^`, `^*` | A successor, or the rest of them |
//! | `{}`, `attributes` | The other attributes, bare or after that word |
//! | `arguments`, `region` | The region's arguments, and the region |
//! | `[[ … ]]` | An optional part, which its first item announces |

use vulp_ir::{Dictionary, Type};

use super::{Base, Kind};

/// The op's name, its result if that is always the same, and its items.
const OPS: &[(&str, &str, &str)] = &[
    ("pdl.pattern", "", "[[ @sym_name ]] : benefit ( ##benefit ) attributes region"),
    ("pdl.apply_native_constraint", "", "\"name ( %* : types ) [[ : results ]] {}"),
    ("pdl.apply_native_rewrite", "", "\"name [[ ( %* : types ) ]] [[ : results ]] {}"),
    ("pdl.attribute", "attribute", "[[ : %type ]] [[ = $value ]] attributes"),
    ("pdl.erase", "", "%operation {}"),
    ("pdl.operand", "value", "[[ : %type ]] {}"),
    ("pdl.operands", "values", "[[ : %types ]] {}"),
    (
        "pdl.operation",
        "operation",
        "[[ \"opName ]] [[ ( %* : types ) ]] named=attributeValueNames [[ -> ( %* : types ) ]] {}",
    ),
    ("pdl.range", "", "[[ %* : types ]] [[ : results ]] {}"),
    ("pdl.replace", "", "%operation with [[ %operation ]] [[ ( %* : types ) ]] {}"),
    ("pdl.result", "value", "#index of %operation {}"),
    ("pdl.results", "", "[[ #index ]] of %operation [[ -> results ]] {}"),
    ("pdl.rewrite", "", "[[ %operation ]] [[ with \"name [[ ( %* : types ) ]] ]] [[ region ]] attributes"),
    ("pdl.type", "type", "{} [[ : $constantType ]]"),
    ("pdl.types", "types", "{} [[ : $constantTypes ]]"),
    ("pdl_interp.apply_constraint", "", "\"name ( %* : types ) [[ : results ]] {} -> ^*"),
    ("pdl_interp.apply_rewrite", "", "\"name [[ ( %* : types ) ]] [[ : results ]] {}"),
    ("pdl_interp.are_equal", "", "% , % : type {} -> ^*"),
    ("pdl_interp.branch", "", "^ {}"),
    ("pdl_interp.check_attribute", "", "%attribute is $constantValue {} -> ^*"),
    ("pdl_interp.check_operand_count", "", "of %operation is ?at_least=compareAtLeast #count {} -> ^*"),
    ("pdl_interp.check_operation_name", "", "of %operation is \"name {} -> ^*"),
    ("pdl_interp.check_result_count", "", "of %operation is ?at_least=compareAtLeast #count {} -> ^*"),
    ("pdl_interp.check_type", "", "%type is $type {} -> ^*"),
    ("pdl_interp.check_types", "", "%types are $types {} -> ^*"),
    ("pdl_interp.continue", "", "{}"),
    ("pdl_interp.create_attribute", "attribute", "$value attributes"),
    (
        "pdl_interp.create_operation",
        "operation",
        "\"name [[ ( %* : types ) ]] named=inputAttributeNames [[ -> [[ < ?inferred=inferredResultTypes > ]] [[ ( %* : types ) ]] ]] {}",
    ),
    ("pdl_interp.create_range", "", "[[ %* : types ]] [[ : results ]] {}"),
    ("pdl_interp.create_type", "type", "$value {}"),
    ("pdl_interp.create_types", "types", "$value {}"),
    ("pdl_interp.erase", "", "%operation {}"),
    ("pdl_interp.finalize", "", "{}"),
    ("pdl_interp.foreach", "", "arguments in %operations region {} -> ^"),
    ("pdl_interp.func", "", "@sym_name ( arguments ) attributes region"),
    ("pdl_interp.get_attribute", "attribute", "\"name of %operation {}"),
    ("pdl_interp.get_attribute_type", "type", "of %attribute {}"),
    ("pdl_interp.get_defining_op", "operation", "of % : type {}"),
    ("pdl_interp.get_operand", "value", "#index of %operation {}"),
    ("pdl_interp.get_operands", "", "[[ #index ]] of %operation : results {}"),
    ("pdl_interp.get_result", "value", "#index of %operation {}"),
    ("pdl_interp.get_results", "", "[[ #index ]] of %operation : results {}"),
    ("pdl_interp.get_users", "operations", "of % : type {}"),
    ("pdl_interp.get_value_type", "", "of % : results {}"),
    ("pdl_interp.is_not_null", "", "% : type {} -> ^*"),
    (
        "pdl_interp.record_match",
        "",
        "$rewriter [[ ( %* : types ) ]] : benefit ( ##benefit ) , [[ generatedOps ( $generatedOps ) , ]] loc ( [ %operation* ] ) [[ , root ( \"rootKind ) ]] {} -> ^",
    ),
    ("pdl_interp.replace", "", "%operation with ( [[ %* : types ]] ) {}"),
    ("pdl_interp.switch_attribute", "", "%attribute to $caseValues ( ^* ) {} -> ^"),
    ("pdl_interp.switch_operand_count", "", "of %operation to $caseValues ( ^* ) {} -> ^"),
    ("pdl_interp.switch_result_count", "", "of %operation to $caseValues ( ^* ) {} -> ^"),
    ("pdl_interp.switch_operation_name", "", "of %operation to $caseValues ( ^* ) {} -> ^"),
    ("pdl_interp.switch_type", "", "%type to $caseValues ( ^* ) {} -> ^"),
    ("pdl_interp.switch_types", "", "%types to $caseValues ( ^* ) {} -> ^"),
];

/// One part of an op's syntax. The table at the top of this file says how each is written.
pub(super) enum Item {
    Text(&'static str),
    /// Without a `kind`, a later `Types` gives their types.
    Operands {
        kind: Option<Kind>,
        is_list: bool,
    },
    Types {
        is_list: bool,
    },
    Results,
    Attribute(&'static str),
    String(&'static str),
    Symbol(&'static str),
    Integer(&'static str, Type),
    Unit {
        word: &'static str,
        name: &'static str,
    },
    NamedOperands(&'static str),
    Successors {
        is_list: bool,
    },
    Attributes {
        has_keyword: bool,
    },
    Arguments,
    Region,
    Optional(Vec<Item>),
}

/// One row of [`OPS`], parsed.
pub(super) struct PdlSyntax {
    name: &'static str,
    result: Option<Kind>,
    pub items: Vec<Item>,
}

/// `value` is one value, and `values` a range of them.
fn kind(word: &str) -> Option<Kind> {
    Some(Kind { base: Base::from_name(word.trim_end_matches('s'))?, is_range: word.ends_with('s') })
}

/// Parses items, up to the end or to the `]]` that closes an optional part.
fn items(words: &mut dyn Iterator<Item = &'static str>) -> Vec<Item> {
    let mut all = Vec::new();
    while let Some(word) = words.next() {
        all.push(match word {
            "]]" => break,
            "[[" => Item::Optional(items(words)),
            "types" | "type" => Item::Types { is_list: word == "types" },
            "results" => Item::Results,
            "{}" | "attributes" => Item::Attributes { has_keyword: word != "{}" },
            "arguments" => Item::Arguments,
            "region" => Item::Region,
            _ => prefixed_item(word),
        });
    }
    all
}

/// An item whose first character tells its kind. Any other word stands for itself.
fn prefixed_item(word: &'static str) -> Item {
    let is_list = word.ends_with('*');
    let (sigil, rest) = word.split_at(1);
    match (sigil, rest.split_once('=')) {
        ("?", Some((word, name))) => Item::Unit { word, name },
        (_, Some((_, name))) => Item::NamedOperands(name),
        ("%", _) => Item::Operands { kind: kind(rest.trim_end_matches('*')), is_list },
        ("^", _) => Item::Successors { is_list },
        ("$", _) => Item::Attribute(rest),
        ("\"", _) => Item::String(rest),
        ("@", _) => Item::Symbol(rest),
        ("#", _) if rest.starts_with('#') => Item::Integer(&rest[1..], Type::I16),
        ("#", _) => Item::Integer(rest, Type::I32),
        _ => Item::Text(word),
    }
}

impl PdlSyntax {
    /// `None` for an op that is not PDL's.
    pub(super) fn of(name: &str) -> Option<Self> {
        if !name.starts_with("pdl") {
            return None;
        }
        let &(name, result, words) = OPS.iter().find(|op| op.0 == name)?;
        Some(Self { name, result: kind(result), items: items(&mut words.split(' ')) })
    }

    /// Whether the op has operand segments, one for each item that holds operands.
    pub(super) fn has_segments(&self) -> bool {
        ["operation", "pdl.replace", "pdl.rewrite", "record_match"].iter().any(|end| self.name.ends_with(end))
    }

    /// Whether the op's first successor, its default, is written last.
    pub(super) fn is_switch(&self) -> bool {
        self.name.contains("switch")
    }

    /// The result that it has if none is written.
    pub(super) fn implied_result(&self, operands: &[Type], attributes: &Dictionary) -> Option<Type> {
        let kind = match self.name {
            "pdl.range" | "pdl_interp.create_range" => Kind::of(*operands.first()?).map(Kind::range),
            "pdl.results" => attributes.get("index").is_none().then_some(Kind::VALUE.range()),
            _ => self.result,
        };
        kind.map(Kind::ty)
    }

    /// The type of an operand that only its result gives: that of `get_value_type`.
    pub(super) fn implied_operand(results: &[Type]) -> Option<Type> {
        Kind::of(*results.first()?).map(|kind| Kind { base: Base::Value, ..kind }.ty())
    }
}

impl Item {
    /// How many operand segments it has.
    pub(super) fn segments(&self) -> usize {
        match self {
            Self::Operands { .. } | Self::NamedOperands(_) => 1,
            Self::Optional(items) => items.iter().map(Self::segments).sum(),
            _ => 0,
        }
    }
}
