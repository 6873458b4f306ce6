//! Prints an op by its [`Syntax`].

use vulp_ir::{Attr, Attribute, Dictionary, Flags, Operation, Type, list};

use super::attributes::{attribute, optional, untyped};
use super::{Printer, signature};
use crate::text::enumerations::{EXACT, FLAG_SETS, ROUNDING};
use crate::text::handles::SEGMENTS;
use crate::text::syntax::{Piece, Syntax};

/// An op's properties, and its other attributes. MLIR reads a property among the latter too, but not the reverse.
pub(super) fn split_properties(operation: &Operation) -> (Dictionary, Dictionary) {
    let mut properties = operation.properties.clone();
    let mut attributes = operation.attributes.clone();
    let names = |piece: &Piece| match *piece {
        Piece::Keyword(words) => vec![words.attribute],
        Piece::Rounding => vec![ROUNDING.attribute],
        Piece::Flags(allowed) => {
            let sets = FLAG_SETS.iter().filter(|set| allowed.has(set.all)).map(|set| set.attribute);
            sets.chain(allowed.has(Flags::EXACT).then_some(EXACT)).collect()
        }
        Piece::Attribute(name) | Piece::Index(name) => vec![name],
        Piece::Constant => vec!["value"],
        Piece::UpperBound => vec!["upper_bound"],
        Piece::Position => vec!["static_position"],
        Piece::Symbols => vec![SEGMENTS],
        _ => Vec::new(),
    };
    let names: Vec<&str> = match (operation.name.as_str(), Syntax::of(&operation.name)) {
        (_, Some(syntax)) => syntax.pieces.iter().flat_map(names).collect(),
        ("func.func", _) => vec!["arg_attrs", "function_type", "res_attrs", "sym_name", "sym_visibility"],
        ("scf.index_switch", _) => vec!["cases"],
        _ => Vec::new(),
    };
    names.into_iter().for_each(|name| attributes.take(name).into_iter().for_each(|value| properties.set(name, value)));
    (properties, attributes)
}

impl Printer {
    /// `None` if the syntax cannot express the op.
    pub(super) fn custom(&self, operation: &Operation, syntax: &Syntax) -> Option<String> {
        let [t, u, v] = syntax.written(&signature(operation))?;
        let mut operands = operation.operands.iter();
        let mut attributes = operation.attributes.clone();
        let index = |value: Attribute| matches!(value, Attribute::Number(Type::Index, _)).then(|| untyped(&value));
        let mut words = Vec::new();
        for &piece in &syntax.pieces {
            words.push(match piece {
                Piece::Text(text) => text.to_owned(),
                Piece::Operand => self.name(operands.next()?).to_owned(),
                Piece::Operands => self.names(std::mem::take(&mut operands).as_slice()),
                Piece::TypedOperands => match std::mem::take(&mut operands).as_slice() {
                    [] => String::new(),
                    rest => format!("{} : {}", self.names(rest), list(rest.iter().map(|operand| operand.ty))),
                },
                Piece::Keyword(words) => words.words[words.decode(&attributes.take(words.attribute)?)?].to_owned(),
                Piece::Rounding => match attributes.take(ROUNDING.attribute) {
                    Some(mode) => ROUNDING.words[ROUNDING.decode(&mode)?].to_owned(),
                    None => String::new(),
                },
                Piece::Flags(allowed) => flags(allowed, &mut attributes)?,
                Piece::Attributes => String::new(),
                Piece::Attribute(name) => attribute(&attributes.take(name)?),
                Piece::Constant => attribute(&attributes.take("value").filter(|value| value.ty() == Some(t))?),
                Piece::Index(name) => index(attributes.take(name)?)?,
                Piece::UpperBound => match attributes.take("upper_bound") {
                    Some(bound) => format!("upper_bound {}", index(bound)?),
                    None => String::new(),
                },
                Piece::Position => {
                    let Attribute::DenseArray(_, position) = attributes.take("static_position")? else { return None };
                    let item = |&at: &u64| match at {
                        Attr::DYNAMIC => Some(self.name(operands.next()?).to_owned()),
                        _ => Some((at as i64).to_string()),
                    };
                    format!("[{}]", list(position.iter().map(item).collect::<Option<Vec<_>>>()?))
                }
                Piece::Symbols => {
                    let without = Attribute::DenseArray(Type::I32, [operation.operands.len() as u64, 0].into());
                    (attributes.take(SEGMENTS)? == without).then(String::new)?
                }
                Piece::SelectTypes if u != Type::I1 => format!("{u}, {t}"),
                Piece::T | Piece::SelectTypes => t.to_string(),
                Piece::U => u.to_string(),
                Piece::V => v.to_string(),
            });
        }
        words[syntax.pieces.iter().position(|piece| matches!(piece, Piece::Attributes))?] = optional("", &attributes);

        let mut line =
            if operation.name == "func.return" && self.is_verified { "return" } else { &operation.name }.to_owned();
        for (word, piece) in words.iter().zip(&syntax.pieces).filter(|(word, _)| !word.is_empty()) {
            let attaches = match piece {
                Piece::Text("," | ")" | "]" | ">") | Piece::Position => true,
                Piece::Text("(" | "[") => !line.ends_with(':') && !line.ends_with(" to"),
                _ => line.ends_with(['(', '[', '<']),
            };
            line += if attaches { "" } else { " " };
            line += word;
        }
        operands.next().is_none().then_some(line)
    }
}

fn flags(allowed: Flags, attributes: &mut Dictionary) -> Option<String> {
    if allowed.has(Flags::EXACT) && attributes.take(EXACT).is_some() {
        return Some("exact".to_owned());
    }
    let found = FLAG_SETS
        .iter()
        .filter(|set| allowed.has(set.all))
        .find_map(|set| Some((set, attributes.take(set.attribute)?)));
    found.map_or(Some(String::new()), |(set, value)| Some(set.text(set.decode(&value)?)))
}
