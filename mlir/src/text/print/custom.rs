//! Prints an op by its [`Syntax`].

use vulp_ir::{Attr, Attribute, Dictionary, Flags, Operation, Type, list};

use super::attributes::{attribute, optional, untyped};
use super::{Printer, signature};
use crate::generic::{OPERAND_SEGMENTS, segment_sizes};
use crate::text::enumerations::{EXACT, ROUNDING, flag_sets};
use crate::text::syntax::{Piece, Syntax};

/// An op's properties, and its other attributes. MLIR reads a property among the latter too, but not the reverse.
pub(super) fn split_properties(operation: &Operation) -> (Dictionary, Dictionary) {
    let mut properties = operation.properties.clone();
    let mut attributes = operation.attributes.clone();
    for name in property_names(&operation.name) {
        if let Some(value) = attributes.take(name) {
            properties.set(name, value);
        }
    }
    (properties, attributes)
}

/// The attributes of the op `name` that MLIR holds as properties. For most ops, they are those that the syntax shows.
fn property_names(name: &str) -> Vec<&'static str> {
    let Some(syntax) = Syntax::of(name) else {
        return match name {
            "func.func" => vec!["arg_attrs", "function_type", "res_attrs", "sym_name", "sym_visibility"],
            "scf.index_switch" => vec!["cases"],
            _ => Vec::new(),
        };
    };
    let mut names = Vec::new();
    for piece in syntax.pieces {
        if let Piece::Flags(allowed) = piece {
            names.extend(flag_sets(allowed).map(|set| set.attribute));
        }
        names.push(match piece {
            Piece::Flags(allowed) if allowed.has(Flags::EXACT) => EXACT,
            Piece::Keyword(enumeration) => enumeration.attribute,
            Piece::Rounding => ROUNDING.attribute,
            Piece::Attribute(name) | Piece::Index(name) => name,
            Piece::Constant => "value",
            Piece::UpperBound => "upper_bound",
            Piece::Position => "static_position",
            Piece::Symbols => OPERAND_SEGMENTS,
            _ => continue,
        });
    }
    names
}

impl Printer {
    /// The op's text, from its name on. `None` if the syntax cannot express it.
    pub(super) fn pieces(&self, operation: &Operation, syntax: &Syntax) -> Option<String> {
        let [t, u, v] = syntax.written(&signature(operation))?;
        let mut operands = operation.operands.iter();
        let mut attributes = operation.attributes.clone();
        let index = |value: Attribute| matches!(value, Attribute::Number(Type::Index, _)).then(|| untyped(&value));

        // The text of each piece. Each takes the operands and attributes that it shows.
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
                Piece::Keyword(enumeration) => {
                    let value = attributes.take(enumeration.attribute)?;
                    enumeration.keywords[enumeration.decode(&value)?].to_owned()
                }
                Piece::Rounding => match attributes.take(ROUNDING.attribute) {
                    Some(mode) => ROUNDING.keywords[ROUNDING.decode(&mode)?].to_owned(),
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
                // Only an allocation without symbols is printed in its custom form.
                Piece::Symbols => match attributes.take(OPERAND_SEGMENTS)? {
                    segments if segments == segment_sizes(&[operation.operands.len(), 0]) => String::new(),
                    _ => return None,
                },
                Piece::SelectTypes if u != Type::I1 => format!("{u}, {t}"),
                Piece::T | Piece::SelectTypes => t.to_string(),
                Piece::U => u.to_string(),
                Piece::V => v.to_string(),
            });
        }
        if operands.next().is_some() {
            return None;
        }
        let dictionary = syntax.pieces.iter().position(|piece| matches!(piece, Piece::Attributes))?;
        words[dictionary] = optional("", &attributes);

        // Only directly in a `func.func` may `return` leave out its dialect. A verified one stands nowhere else.
        let is_return = operation.name == "func.return" && !self.is_unverified;
        let mut line = if is_return { "return" } else { &operation.name }.to_owned();
        for (word, piece) in words.iter().zip(&syntax.pieces).filter(|(word, _)| !word.is_empty()) {
            let attaches = match piece {
                Piece::Text("," | ")" | "]" | ">") | Piece::Position => true,
                Piece::Text("(" | "[") => !line.ends_with(':') && !line.ends_with(" to"),
                _ => line.ends_with(['(', '[', '<']),
            };
            if !attaches {
                line += " ";
            }
            line += word;
        }
        Some(line)
    }
}

/// Takes the attribute for the `allowed` flags, and returns its text, which may be empty. `None` if it is malformed.
fn flags(allowed: Flags, attributes: &mut Dictionary) -> Option<String> {
    if allowed.has(Flags::EXACT) && attributes.take(EXACT).is_some() {
        return Some("exact".to_owned());
    }
    for set in flag_sets(allowed) {
        if let Some(value) = attributes.take(set.attribute) {
            return Some(set.text(set.decode(&value)?));
        }
    }
    Some(String::new())
}
