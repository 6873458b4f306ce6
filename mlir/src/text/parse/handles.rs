//! Reads an op of `pdl` or `pdl_interp` by its [`Form`].

use vulp_ir::{Attribute, Block, Operation, Result, Signature, Type};

use super::Parser;
use super::operations::{Argument, Use, Written};
use crate::text::Kind;
use crate::text::handles::{Form, Item, SEGMENTS};
use crate::text::lexer::{symbol, unquote};

#[derive(Default)]
struct Parts<'a> {
    uses: Vec<Use<'a>>,
    /// Those of the first of `uses`. The rest are still to be given.
    types: Vec<Type>,
    segments: Vec<u64>,
    results: Vec<Type>,
    arguments: Vec<Argument<'a>>,
}

impl<'a> Parser<'a> {
    pub(super) fn handles(&mut self, form: &Form, operation: &mut Operation) -> Result<Written<'a>> {
        let mut parts = Parts::default();
        self.items(&form.items, operation, &mut parts)?;
        let Parts { uses, mut types, segments, mut results, .. } = parts;
        if form.has_segments() {
            operation.attributes.set(SEGMENTS, Attribute::DenseArray(Type::I32, segments.into()));
        }
        if form.is_switch() {
            operation.successors.rotate_right(1);
        }
        if operation.name == "pdl.rewrite" {
            operation.regions.resize(1, Vec::new());
        }
        if results.is_empty() {
            results.extend(form.implied_result(&types, &operation.attributes));
        }
        if types.len() < uses.len() {
            types.extend(Form::implied_operand(&results));
        }
        Ok((uses, Signature { parameters: types, results }))
    }

    fn announces(&self, item: &Item) -> bool {
        match item {
            Item::Text(text) => self.tokens.is_at(text),
            Item::Operands { .. } => self.tokens.starts_with('%'),
            Item::String(_) => self.tokens.starts_with('"'),
            Item::Symbol(_) => self.tokens.starts_with('@'),
            Item::Integer(..) => self.tokens.peek().text.starts_with(|c: char| c.is_ascii_digit()),
            _ => self.tokens.is_at("{"),
        }
    }

    fn items(&mut self, items: &[Item], operation: &mut Operation, parts: &mut Parts<'a>) -> Result<()> {
        for item in items {
            let attributes = &mut operation.attributes;
            let before = parts.uses.len();
            match *item {
                Item::Optional(ref inner) if self.announces(&inner[0]) => self.items(inner, operation, parts)?,
                Item::Optional(_) => parts.segments.extend(vec![0; item.segments()]),
                Item::Text(text) => self.tokens.expect(text)?,
                Item::Operands { kind, is_list } => {
                    parts.uses.extend(if is_list { self.operands()? } else { vec![self.operand()?] });
                    kind.into_iter().for_each(|kind| parts.types.resize(parts.uses.len(), kind.ty()));
                }
                Item::Types { is_list: false } => parts.types.resize(parts.uses.len(), self.ty()?),
                Item::Types { .. } => {
                    let start = self.tokens.peek();
                    parts.types.extend(if self.tokens.is_at(")") { Vec::new() } else { self.separated(Self::ty)? });
                    if parts.types.len() != parts.uses.len() {
                        return Err(self.tokens.error_at(start, "there must be one type for each operand"));
                    }
                }
                Item::Results => parts.results = self.separated(Self::ty)?,
                Item::Attribute(name) => attributes.set(name, self.attribute()?),
                Item::String(name) => {
                    attributes.set(name, Attribute::String(self.tokens.take("a string", unquote)?.into()))
                }
                Item::Symbol(name) => attributes.set(name, Attribute::String(self.tokens.take("a symbol", symbol)?)),
                Item::Integer(name, ty) => attributes.set(name, Attribute::Number(ty, self.number(ty)?)),
                Item::Unit { word, name } if self.tokens.eat(word) => attributes.set(name, Attribute::Unit),
                Item::Unit { .. } => {}
                Item::Named(name) => {
                    let entry = |this: &mut Self| {
                        let name = this.tokens.take("the name of an attribute, in quotes", unquote)?;
                        parts.uses.push(this.tokens.expect("=").and_then(|()| this.operand())?);
                        Ok(Attribute::String(name.into()))
                    };
                    let names = if self.tokens.is_at("{") { self.list(["{", "}"], entry)? } else { Vec::new() };
                    parts.types.resize(parts.uses.len(), Kind::ATTRIBUTE.ty());
                    attributes.set(name, Attribute::Array(names.into()));
                }
                Item::Successors { is_list: true } if self.tokens.is_at(")") => {}
                Item::Successors { is_list: true } => operation.successors.extend(self.separated(Self::successor)?),
                Item::Successors { .. } => operation.successors.push(self.successor()?),
                Item::Attributes { has_keyword: true } => self.named_attributes(attributes)?,
                Item::Attributes { .. } => self.more_attributes(attributes)?,
                Item::Arguments => {
                    if self.tokens.starts_with('%') {
                        parts.arguments = self.separated(|this| this.argument(None))?;
                    }
                    if attributes.get("sym_name").is_some() {
                        let parameters = parts.arguments.iter().map(|argument| argument.ty).collect();
                        attributes.set(
                            "function_type",
                            Attribute::Type(Signature { parameters, results: Vec::new() }.into()),
                        );
                    }
                }
                Item::Region => {
                    self.scope.is_pattern |= operation.name == "pdl.pattern";
                    let mut blocks = self.region(std::mem::take(&mut parts.arguments))?;
                    blocks.resize(blocks.len().max(1), Block::default());
                    operation.regions.push(blocks);
                }
            }
            if matches!(item, Item::Operands { .. } | Item::Named(_)) {
                parts.segments.push((parts.uses.len() - before) as u64);
            }
        }
        Ok(())
    }
}
