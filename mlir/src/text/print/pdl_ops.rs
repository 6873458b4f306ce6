//! Prints an op of `pdl` or `pdl_interp` by its [`PdlSyntax`].
//!
//! Such an op may not have been verified. So its words are gathered first, each taking the part of the op that it
//! shows, and they are printed only if nothing is left over.

use vulp_ir::{Attribute, Dictionary, Name, Operation, Type, list};

use super::attributes::{attribute, optional, quoted, untyped, word};
use super::{Printer, RegionStyle, labels, signature};
use crate::generic::{OPERAND_SEGMENTS, as_string, types_of};
use crate::text::Kind;
use crate::text::pdl_syntax::{Item, PdlSyntax};

enum Word {
    Text(String),
    /// The attributes that no other word shows, after this text.
    Attributes(&'static str),
    Region,
}

/// The words of a list of items.
#[derive(Default)]
struct Phrase {
    words: Vec<Word>,
    /// Whether any of them shows a part of the op.
    has_content: bool,
    /// Whether the op lacks a part that one of the items needs.
    is_incomplete: bool,
}

/// What is still to be printed of an op.
struct Rest<'a> {
    operation: &'a Operation,
    attributes: Dictionary,
    operands: &'a [Name],
    /// The types of the operands that have been shown without them.
    operand_types: Vec<Type>,
    /// The sizes of its operand segments, last first, if it has them.
    segments: Option<Vec<u64>>,
    successors: Vec<usize>,
    results: Vec<Type>,
}

impl<'a> Rest<'a> {
    /// Takes the next operand segment. If the op has none, it takes `most` operands, or all that are left.
    fn take_operands(&mut self, most: usize) -> Option<&'a [Name]> {
        let count = match &mut self.segments {
            Some(segments) => segments.pop()? as usize,
            None => self.operands.len().min(most),
        };
        if count > most { None } else { self.operands.split_off(..count) }
    }

    /// Takes an attribute, and returns what `show` makes of it. The text of one that is missing is empty.
    fn take_attribute(&mut self, name: &str, show: &dyn Fn(&Attribute) -> Option<String>) -> Option<String> {
        match self.attributes.take(name) {
            Some(value) => show(&value),
            None => Some(String::new()),
        }
    }
}

impl Printer {
    /// Prints nothing and gives `None` if the syntax cannot express the op.
    pub(super) fn pdl_op(&mut self, operation: &Operation, syntax: &PdlSyntax) -> Option<()> {
        let types = signature(operation);
        let mut rest = Rest {
            operation,
            attributes: operation.attributes.clone(),
            operands: &operation.operands,
            operand_types: Vec::new(),
            segments: None,
            successors: operation.successors.clone(),
            results: types.results.clone(),
        };
        if syntax.has_segments() {
            let Attribute::DenseArray(_, sizes) = rest.attributes.take(OPERAND_SEGMENTS)? else { return None };
            rest.segments = Some(sizes.iter().rev().copied().collect());
        }
        if syntax.is_switch() && !rest.successors.is_empty() {
            rest.successors.rotate_left(1);
        }
        if types.results == syntax.implied_result(&types.parameters, &rest.attributes).as_slice() {
            rest.results.clear();
        } else if types.results.is_empty() {
            // The parser would give it the result that is implied.
            return None;
        }
        let Phrase { words, is_incomplete, .. } = self.phrase(&syntax.items, &mut rest)?;

        let all_shown = rest.operands.is_empty() && rest.successors.is_empty() && rest.results.is_empty();
        let types_follow = rest.operand_types.is_empty()
            || rest.operand_types == PdlSyntax::implied_operand(&types.results).as_slice();
        let has_region = words.iter().any(|word| matches!(word, Word::Region));
        let regions_fit = match &operation.regions[..] {
            [blocks] => has_region || (blocks.is_empty() && operation.name == "pdl.rewrite"),
            others => others.is_empty(),
        };
        // A dictionary would read as the `{"a" = %x}` of an operation.
        let is_ambiguous =
            syntax.items.iter().any(|item| matches!(item, Item::NamedOperands(_))) && !rest.attributes.is_empty();
        if is_incomplete || is_ambiguous || !(all_shown && types_follow && regions_fit) {
            return None;
        }

        self.text += &operation.name;
        for word in words {
            match word {
                Word::Text(text) => self.spaced(&text),
                Word::Attributes(prefix) => self.text += &optional(prefix, &rest.attributes),
                Word::Region => {
                    self.text += " ";
                    self.unverified_region(&operation.regions[0], RegionStyle::Declared);
                }
            }
        }
        Some(())
    }

    /// Prints `word`, after a space unless it belongs against what comes before.
    fn spaced(&mut self, word: &str) {
        let attaches = matches!(word, "" | "," | ")" | "]" | ">")
            || self.text.ends_with(['(', '[', '<'])
            || (word == "(" && !self.text.ends_with("->") && !self.text.ends_with(" with"));
        if !attaches {
            self.text += " ";
        }
        self.text += word;
    }

    /// `None` if one of the items cannot show its part of the op.
    fn phrase(&self, items: &[Item], rest: &mut Rest<'_>) -> Option<Phrase> {
        let mut phrase = Phrase::default();
        for item in items {
            match *item {
                Item::Text(text) => phrase.words.push(Word::Text(text.to_owned())),
                Item::Attributes { has_keyword } => {
                    phrase.words.push(Word::Attributes(if has_keyword { " attributes " } else { " " }))
                }
                Item::Optional(ref items) => {
                    // It is shown whole, or not at all.
                    let inner = self.phrase(items, rest)?;
                    if inner.has_content && inner.is_incomplete {
                        return None;
                    }
                    if inner.has_content {
                        phrase.words.extend(inner.words);
                        phrase.has_content = true;
                    }
                }
                Item::Region if rest.operation.regions.first().is_none_or(Vec::is_empty) => phrase.is_incomplete = true,
                Item::Region => {
                    phrase.words.push(Word::Region);
                    phrase.has_content = true;
                }
                _ => {
                    let text = self.item_text(item, items, rest)?;
                    let may_be_empty = matches!(
                        item,
                        Item::Unit { .. }
                            | Item::NamedOperands(_)
                            | Item::Arguments
                            | Item::Operands { is_list: true, .. }
                    );
                    phrase.has_content |= !text.is_empty();
                    phrase.is_incomplete |= text.is_empty() && !may_be_empty;
                    phrase.words.push(Word::Text(text));
                }
            }
        }
        Some(phrase)
    }

    /// Takes the part of the op that `item`, one of `items`, stands for. Its text is empty if the op lacks it.
    fn item_text(&self, item: &Item, items: &[Item], rest: &mut Rest<'_>) -> Option<String> {
        match *item {
            Item::Operands { kind, is_list } => {
                let operands = rest.take_operands(if is_list { usize::MAX } else { 1 })?;
                match kind {
                    Some(kind) if !all_are(operands, kind) => return None,
                    Some(_) => {}
                    None => rest.operand_types.extend(types_of(operands)),
                }
                Some(self.names(operands))
            }
            Item::Types { is_list } => {
                let mut types = std::mem::take(&mut rest.operand_types);
                if !is_list {
                    types.dedup();
                }
                (is_list || types.len() == 1).then(|| list(types))
            }
            Item::Results => Some(list(std::mem::take(&mut rest.results))),
            Item::Attribute(name) => rest.take_attribute(name, &|value| Some(attribute(value))),
            Item::String(name) => rest.take_attribute(name, &|value| Some(quoted(&as_string(value)?))),
            Item::Symbol(name) => rest.take_attribute(name, &|value| Some(format!("@{}", word(&as_string(value)?)))),
            Item::Integer(name, ty) => {
                rest.take_attribute(name, &|value| (value.ty() == Some(ty)).then(|| untyped(value)))
            }
            Item::Unit { word, name } => rest.take_attribute(name, &|_| Some(word.to_owned())),
            Item::NamedOperands(name) => {
                let Attribute::Array(keys) = rest.attributes.take(name)? else { return None };
                let operands = rest.take_operands(usize::MAX)?;
                if keys.len() != operands.len() || !all_are(operands, Kind::ATTRIBUTE) {
                    return None;
                }
                let entries = keys
                    .iter()
                    .zip(operands)
                    .map(|(key, operand)| format!("{} = {}", attribute(key), self.name(operand)));
                Some(if keys.is_empty() { String::new() } else { format!("{{{}}}", list(entries)) })
            }
            Item::Successors { is_list } => {
                // A list leaves one for each other item that shows a successor.
                let others = items.iter().filter(|item| matches!(item, Item::Successors { .. })).count() - 1;
                let left = rest.successors.len();
                let count = if is_list { left.saturating_sub(others) } else { left.min(1) };
                Some(labels(rest.successors.drain(..count).as_slice()))
            }
            Item::Arguments => {
                rest.attributes.take("function_type");
                Some(self.arguments(rest.operation.regions.first()?.first()?))
            }
            _ => unreachable!("`phrase` shows the other items"),
        }
    }
}

fn all_are(operands: &[Name], kind: Kind) -> bool {
    operands.iter().all(|operand| operand.ty == kind.ty())
}
