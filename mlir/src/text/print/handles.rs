//! Prints an op of `pdl` or `pdl_interp` by its [`Form`].

use vulp_ir::{Attribute, Dictionary, Name, Operation, Type, list};

use super::attributes::{attribute, optional, quoted, untyped, word};
use super::{Entry, Printer, signature};
use crate::text::Kind;
use crate::text::handles::{Form, Item, SEGMENTS};

enum Word {
    Text(String),
    Attributes { has_keyword: bool },
    Region,
}

/// What is still to be printed of an op.
struct Rest<'a> {
    operation: &'a Operation,
    attributes: Dictionary,
    operands: &'a [Name],
    /// The operands whose types have not been printed.
    untyped: Vec<Type>,
    segments: Option<Vec<u64>>,
    successors: Vec<usize>,
    results: Vec<Type>,
}

impl<'a> Rest<'a> {
    fn take(&mut self, is_list: bool) -> Option<&'a [Name]> {
        let count = match &mut self.segments {
            Some(segments) => segments.pop()? as usize,
            None if is_list => self.operands.len(),
            None => self.operands.len().min(1),
        };
        self.operands.split_off(..count).filter(|_| is_list || count <= 1)
    }
}

impl Printer {
    /// Prints nothing and gives `None` if the form cannot express the op.
    pub(super) fn handles(&mut self, operation: &Operation, form: &Form) -> Option<()> {
        let mut attributes = operation.attributes.clone();
        let types = signature(operation);
        let segments = match form.has_segments().then(|| attributes.take(SEGMENTS)) {
            Some(Some(Attribute::DenseArray(_, sizes))) => Some(sizes.iter().rev().copied().collect()),
            Some(_) => return None,
            None => None,
        };
        let is_implied = types.results == form.implied_result(&types.parameters, &attributes).as_slice();
        let results = if is_implied { Vec::new() } else { types.results.clone() };
        let mut successors = operation.successors.clone();
        if form.is_switch() && !successors.is_empty() {
            successors.rotate_left(1);
        }
        let mut rest = Rest {
            operation,
            attributes,
            operands: &operation.operands,
            untyped: Vec::new(),
            segments,
            successors,
            results,
        };
        let (words, _) = self.words(&form.items, &mut rest, false)?;

        let has_region = words.iter().any(|word| matches!(word, Word::Region));
        let all_shown = rest.operands.is_empty() && rest.successors.is_empty() && rest.results.is_empty();
        let types_follow = rest.untyped.is_empty() || rest.untyped == Form::implied_operand(&types.results).as_slice();
        // A dictionary would read as the `{"a" = %x}` of an operation.
        let is_ambiguous = form.items.iter().any(|item| matches!(item, Item::Named(_))) && !rest.attributes.is_empty();
        let regions_fit = match &operation.regions[..] {
            [blocks] => has_region || (blocks.is_empty() && operation.name == "pdl.rewrite"),
            others => others.is_empty(),
        };
        if !(all_shown && types_follow && regions_fit && (is_implied || !types.results.is_empty())) || is_ambiguous {
            return None;
        }

        self.text += &operation.name;
        for word in words {
            match word {
                Word::Text(text) => {
                    let attaches = matches!(text.as_str(), "," | ")" | "]" | ">")
                        || self.text.ends_with(['(', '[', '<'])
                        || (text == "(" && !self.text.ends_with("->") && !self.text.ends_with(" with"));
                    self.text += if attaches || text.is_empty() { "" } else { " " };
                    self.text += &text;
                }
                Word::Attributes { has_keyword } => {
                    self.text += &optional(if has_keyword { " attributes " } else { " " }, &rest.attributes)
                }
                Word::Region => {
                    self.text += " ";
                    self.unverified(|this| this.region(&operation.regions[0], Entry::Declared));
                }
            }
        }
        Some(())
    }

    /// Also says whether any of the words stands for a part of the op. Only optional items may lack theirs.
    fn words(&self, items: &[Item], rest: &mut Rest<'_>, is_optional: bool) -> Option<(Vec<Word>, bool)> {
        let mut words = Vec::new();
        let mut has_content = false;
        let mut is_whole = true;
        let string = |value| if let Attribute::String(text) = value { Some(text) } else { None };
        for item in items {
            let mut taken = |name: &str, show: &dyn Fn(Attribute) -> Option<String>| {
                rest.attributes.take(name).map_or(Some(String::new()), show)
            };
            let text = match *item {
                Item::Text(text) => {
                    words.push(Word::Text(text.to_owned()));
                    continue;
                }
                Item::Attributes { has_keyword } => {
                    words.push(Word::Attributes { has_keyword });
                    continue;
                }
                Item::Optional(ref inner) => {
                    let (inner, is_present) = self.words(inner, rest, true)?;
                    words.extend(inner.into_iter().filter(|_| is_present));
                    has_content |= is_present;
                    continue;
                }
                Item::Region => {
                    let is_present = rest.operation.regions.first().is_some_and(|blocks| !blocks.is_empty());
                    words.extend(is_present.then_some(Word::Region));
                    (has_content, is_whole) = (has_content || is_present, is_whole && is_present);
                    continue;
                }
                Item::Operands { kind, is_list } => {
                    let operands = rest.take(is_list)?;
                    match kind {
                        Some(kind) => operands.iter().all(|operand| operand.ty == kind.ty()).then_some(())?,
                        None => rest.untyped.extend(operands.iter().map(|operand| operand.ty)),
                    }
                    self.names(operands)
                }
                Item::Types { is_list } => {
                    let mut types = std::mem::take(&mut rest.untyped);
                    if !is_list {
                        types.dedup();
                    }
                    (is_list || types.len() == 1).then(|| list(types))?
                }
                Item::Results => list(std::mem::take(&mut rest.results)),
                Item::Attribute(name) => taken(name, &|value| Some(attribute(&value)))?,
                Item::String(name) => taken(name, &|value| string(value).map(|text| quoted(&text)))?,
                Item::Symbol(name) => taken(name, &|value| string(value).map(|text| format!("@{}", word(&text))))?,
                Item::Integer(name, ty) => taken(name, &|value| (value.ty() == Some(ty)).then(|| untyped(&value)))?,
                Item::Unit { word, name } => taken(name, &|_| Some(word.to_owned()))?,
                Item::Named(name) => {
                    let (Attribute::Array(names), operands) = (rest.attributes.take(name)?, rest.take(true)?) else {
                        return None;
                    };
                    let fits = names.len() == operands.len()
                        && operands.iter().all(|operand| operand.ty == Kind::ATTRIBUTE.ty());
                    let entries = list(
                        names
                            .iter()
                            .zip(operands)
                            .map(|(name, operand)| format!("{} = {}", attribute(name), self.name(operand))),
                    );
                    fits.then(|| if entries.is_empty() { entries } else { format!("{{{entries}}}") })?
                }
                Item::Successors { is_list } => {
                    let later = items.iter().filter(|item| matches!(item, Item::Successors { .. })).count() - 1;
                    let count = if is_list {
                        rest.successors.len().saturating_sub(later)
                    } else {
                        rest.successors.len().min(1)
                    };
                    list(rest.successors.drain(..count).map(|place| format!("^bb{place}")))
                }
                Item::Arguments => {
                    rest.attributes.take("function_type");
                    list(
                        rest.operation
                            .regions
                            .first()?
                            .first()?
                            .arguments
                            .iter()
                            .map(|argument| self.argument(argument, "")),
                    )
                }
            };
            let may_be_empty = matches!(
                item,
                Item::Unit { .. } | Item::Named(_) | Item::Arguments | Item::Operands { is_list: true, .. }
            );
            (has_content, is_whole) = (has_content || !text.is_empty(), is_whole && (may_be_empty || !text.is_empty()));
            words.push(Word::Text(text));
        }
        (is_whole || (is_optional && !has_content)).then_some((words, has_content))
    }
}
