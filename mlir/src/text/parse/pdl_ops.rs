//! Reads an op of `pdl` or `pdl_interp` by its [`PdlSyntax`].

use vulp_ir::{Attribute, FunctionType, Operation, Result, Type};

use super::operations::TypedUses;
use super::regions::{BlockArgument, Use};
use super::{CURLY, Parser};
use crate::generic::{OPERAND_SEGMENTS, function_type, segment_sizes, string};
use crate::text::Kind;
use crate::text::lexer::{symbol, unquote};
use crate::text::pdl_syntax::{Item, PdlSyntax};

/// What has been read of an op so far.
#[derive(Default)]
struct Parts<'a> {
    uses: Vec<Use<'a>>,
    /// The types of the first of `uses`. Those of the rest are still to come.
    types: Vec<Type>,
    segments: Vec<usize>,
    results: Vec<Type>,
    arguments: Vec<BlockArgument<'a>>,
}

impl<'a> Parser<'a> {
    pub(super) fn pdl_op(&mut self, syntax: &PdlSyntax, operation: &mut Operation) -> Result<TypedUses<'a>> {
        let mut parts = Parts::default();
        self.items(&syntax.items, operation, &mut parts)?;
        let Parts { uses, mut types, segments, mut results, .. } = parts;

        if syntax.has_segments() {
            operation.attributes.set(OPERAND_SEGMENTS, segment_sizes(&segments));
        }
        if syntax.is_switch() {
            operation.successors.rotate_right(1);
        }
        if operation.name == "pdl.rewrite" {
            operation.regions.resize(1, Vec::new());
        }

        if results.is_empty() {
            results.extend(syntax.implied_result(&types, &operation.attributes));
        }
        if types.len() < uses.len() {
            types.extend(PdlSyntax::implied_operand(&results));
        }
        Ok((uses, FunctionType { parameters: types, results }))
    }

    /// Whether the next token starts `item`, which is the first of an optional part.
    fn is_at_item(&self, item: &Item) -> bool {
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
                Item::Optional(ref inner) if self.is_at_item(&inner[0]) => self.items(inner, operation, parts)?,
                Item::Optional(_) => parts.segments.extend(vec![0; item.segments()]),
                Item::Text(text) => self.tokens.expect(text)?,
                Item::Operands { kind, is_list } => {
                    parts.uses.extend(if is_list { self.operands()? } else { vec![self.operand()?] });
                    if let Some(kind) = kind {
                        parts.types.resize(parts.uses.len(), kind.ty());
                    }
                }
                Item::Types { is_list: false } => parts.types.resize(parts.uses.len(), self.ty()?),
                Item::Types { .. } => {
                    let start = self.tokens.peek();
                    if !self.tokens.is_at(")") {
                        parts.types.extend(self.separated(Self::ty)?);
                    }
                    if parts.types.len() != parts.uses.len() {
                        return Err(self.tokens.error_at(start, "there must be one type for each operand"));
                    }
                }
                Item::Results => parts.results = self.separated(Self::ty)?,
                Item::Attribute(name) => attributes.set(name, self.attribute()?),
                Item::String(name) => attributes.set(name, string(&self.tokens.take("a string", unquote)?)),
                Item::Symbol(name) => attributes.set(name, Attribute::String(self.tokens.take("a symbol", symbol)?)),
                Item::Integer(name, ty) => attributes.set(name, Attribute::Number(ty, self.number(ty)?)),
                Item::Unit { word, name } if self.tokens.eat(word) => attributes.set(name, Attribute::Unit),
                Item::Unit { .. } => {}
                Item::NamedOperands(name) => {
                    let entry = |this: &mut Self| {
                        let name = this.tokens.take("the name of an attribute, in quotes", unquote)?;
                        this.tokens.expect("=")?;
                        parts.uses.push(this.operand()?);
                        Ok(string(&name))
                    };
                    let names = if self.tokens.is_at("{") { self.list(CURLY, entry)? } else { Vec::new() };
                    parts.types.resize(parts.uses.len(), Kind::ATTRIBUTE.ty());
                    attributes.set(name, Attribute::Array(names.into()));
                }
                Item::Successors { is_list: true } if self.tokens.is_at(")") => {}
                Item::Successors { is_list: true } => operation.successors.extend(self.separated(Self::successor)?),
                Item::Successors { .. } => operation.successors.push(self.successor()?),
                Item::Attributes { has_keyword: true } => self.keyword_attributes(attributes)?,
                Item::Attributes { .. } => self.more_attributes(attributes)?,
                Item::Arguments => {
                    if self.tokens.starts_with('%') {
                        parts.arguments = self.separated(Self::block_argument)?;
                    }
                    if attributes.get("sym_name").is_some() {
                        let parameters = parts.arguments.iter().map(|argument| argument.ty).collect();
                        attributes.set("function_type", function_type(parameters, Vec::new()));
                    }
                }
                Item::Region => {
                    self.scope.is_pattern |= operation.name == "pdl.pattern";
                    operation.regions.push(self.nonempty_region(std::mem::take(&mut parts.arguments))?);
                }
            }
            if matches!(item, Item::Operands { .. } | Item::NamedOperands(_)) {
                parts.segments.push(parts.uses.len() - before);
            }
        }
        Ok(())
    }
}
