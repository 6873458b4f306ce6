//! The custom forms of `pdl` and `pdl_interp`, whose values are handles. The parser and the printer both follow them.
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

use crate::text::{Base, Kind};

pub(crate) const SEGMENTS: &str = "operandSegmentSizes";

/// The op's name, its result if that is always the same, and its items.
const FORMS: &[(&str, &str, &str)] = &[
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

pub(super) enum Item {
    Text(&'static str),
    Operands { kind: Option<Kind>, is_list: bool },
    Types { is_list: bool },
    Results,
    Attribute(&'static str),
    String(&'static str),
    Symbol(&'static str),
    Integer(&'static str, Type),
    Unit { word: &'static str, name: &'static str },
    Named(&'static str),
    Successors { is_list: bool },
    Attributes { has_keyword: bool },
    Arguments,
    Region,
    Optional(Vec<Item>),
}

pub(super) struct Form {
    name: &'static str,
    result: Option<Kind>,
    pub items: Vec<Item>,
}

/// `value` is one value, and `values` a range of them.
fn kind(word: &str) -> Option<Kind> {
    Some(Kind { base: Base::from_name(word.trim_end_matches('s'))?, is_range: word.ends_with('s') })
}

fn items(words: &mut impl Iterator<Item = &'static str>) -> Vec<Item> {
    let mut all = Vec::new();
    while let Some(word) = words.next().filter(|&word| word != "]]") {
        let is_list = word.ends_with('*');
        let rest = &word[1..];
        all.push(match (word, word.split_once('=')) {
            ("[[", _) => Item::Optional(items(words)),
            ("types" | "type", _) => Item::Types { is_list: word == "types" },
            ("results", _) => Item::Results,
            ("{}" | "attributes", _) => Item::Attributes { has_keyword: word != "{}" },
            ("arguments", _) => Item::Arguments,
            ("region", _) => Item::Region,
            (_, Some(("named", name))) => Item::Named(name),
            (_, Some((word, name))) if word.starts_with('?') => Item::Unit { word: &word[1..], name },
            _ => match word.as_bytes()[0] {
                b'%' => Item::Operands { kind: kind(rest.trim_end_matches('*')), is_list },
                b'^' => Item::Successors { is_list },
                b'$' => Item::Attribute(rest),
                b'"' => Item::String(rest),
                b'@' => Item::Symbol(rest),
                b'#' => {
                    rest.strip_prefix('#').map_or(Item::Integer(rest, Type::I32), |name| Item::Integer(name, Type::I16))
                }
                _ => Item::Text(word),
            },
        });
    }
    all
}

impl Form {
    pub(super) fn of(name: &str) -> Option<Self> {
        let &(name, result, words) = name.starts_with("pdl").then(|| FORMS.iter().find(|form| form.0 == name))??;
        Some(Self { name, result: kind(result), items: items(&mut words.split(' ')) })
    }

    /// Whether an attribute says how many operands each of its items has.
    pub(super) fn has_segments(&self) -> bool {
        ["operation", "pdl.replace", "pdl.rewrite", "record_match"].iter().any(|end| self.name.ends_with(end))
    }

    /// Whether its first successor is written last.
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
    /// How many segments of operands it has.
    pub(super) fn segments(&self) -> usize {
        match self {
            Self::Operands { .. } | Self::Named(_) => 1,
            Self::Optional(items) => items.iter().map(Self::segments).sum(),
            _ => 0,
        }
    }
}
