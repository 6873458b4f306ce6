//! Reads text into MLIR's generic form.

mod attributes;
mod custom;
mod definitions;
mod handles;
mod loops;
mod operations;
mod types;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{Attribute, Error, Operation, Result, Span};

use self::operations::Scope;
use super::MAX_TEXT_BYTES;
use super::lexer::{Token, Tokens};

/// How deep regions, types and attributes may nest, all told. It bounds the recursion of the parser and the printer.
const MAX_NESTING: usize = 128;

pub(super) struct Document {
    pub operations: Vec<Operation>,
    pub start: Span,
    /// How often each symbol is referred to.
    pub mentions: FxHashMap<Arc<str>, usize>,
    pub preamble: String,
    pub postamble: String,
}

struct Alias {
    value: Attribute,
    /// The length of its text, and how deep it nests, with the aliases in it written out.
    bytes: usize,
    depth: usize,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    scope: Scope<'a>,
    /// How many values have been numbered.
    values: u32,
    depth: usize,
    deepest: usize,
    aliases: FxHashMap<&'a str, Alias>,
    /// The aliases that verbatim text refers to, which a location may do before their definitions.
    kept_aliases: Vec<Token<'a>>,
    /// The text that the uses of aliases have stood for.
    expanded_bytes: usize,
    mentions: FxHashMap<Arc<str>, usize>,
}

pub(super) fn document(source: &str, file: &str) -> Result<Document> {
    let mut parser = Parser::new(source, file)?;
    let start = parser.tokens.span(parser.tokens.peek());
    let mut operations = Vec::new();
    let mut preamble = String::new();
    let mut postamble = String::new();
    while !parser.tokens.is_at("") {
        if parser.tokens.starts_with('#') || parser.tokens.starts_with('!') {
            preamble += &(parser.alias_definition()? + "\n");
        } else if parser.tokens.is_at("{-#") {
            postamble += &(parser.metadata()? + "\n");
        } else {
            operations.push(parser.operation()?);
        }
    }
    parser.check_no_labels()?;
    parser.check_all_defined()?;
    if let Some(&alias) = parser.kept_aliases.iter().find(|alias| !parser.aliases.contains_key(alias.text)) {
        return Err(parser.undefined(alias));
    }
    if parser.kept_aliases.is_empty() {
        preamble.clear();
    }
    Ok(Document { operations, start, mentions: parser.mentions, preamble, postamble })
}

/// Reads one attribute or type, and nothing after it.
pub(crate) fn attribute(source: &str) -> Result<Attribute> {
    let mut parser = Parser::new(source, source)?;
    let attribute = parser.attribute()?;
    parser.tokens.take("nothing more", |text| text.is_empty().then_some(attribute))
}

impl<'a> Parser<'a> {
    fn new(source: &'a str, file: &str) -> Result<Self> {
        let tokens = Tokens::new(source, file);
        let expanded_bytes = source.len();
        if expanded_bytes > MAX_TEXT_BYTES {
            return Err(tokens.error_at(tokens.peek(), format!("the text is over {} MiB", MAX_TEXT_BYTES >> 20)));
        }
        let (scope, aliases, kept_aliases, mentions) = Default::default();
        Ok(Self { tokens, scope, values: 0, depth: 0, deepest: 0, aliases, kept_aliases, expanded_bytes, mentions })
    }

    /// Returns its text.
    fn alias_definition(&mut self) -> Result<String> {
        let name = self.tokens.next();
        let before = self.expanded_bytes;
        self.tokens.expect("=")?;
        self.deepest = 0;
        let value = if name.text.starts_with('!') { Attribute::Type(self.ty()?) } else { self.attribute()? };
        let text = self.text_since(name);
        let alias = Alias { value, bytes: text.len() + self.expanded_bytes - before, depth: self.deepest };
        match self.aliases.insert(name.text, alias) {
            Some(_) => Err(self.defined_twice(name)),
            None => Ok(text),
        }
    }

    fn alias(&mut self, name: Token<'_>) -> Result<Attribute> {
        let Alias { value, bytes, depth } = self.aliases.get(name.text).ok_or_else(|| self.undefined(name))?;
        let value = value.clone();
        let depth = self.depth + depth;
        self.expanded_bytes += bytes;
        if self.expanded_bytes > MAX_TEXT_BYTES {
            let message = format!("the text is over {} MiB with its aliases written out", MAX_TEXT_BYTES >> 20);
            return Err(self.tokens.error_at(name, message));
        }
        self.reach(depth, name).map(|()| value)
    }

    /// `{-# … #-}`, which holds resources.
    fn metadata(&mut self) -> Result<String> {
        let start = self.tokens.next();
        while !self.tokens.rest().starts_with("#-}") {
            self.tokens.take("`#-}`", |text| (!text.is_empty()).then_some(()))?;
        }
        self.tokens.skip(3);
        Ok(self.text_since(start))
    }

    fn text_since(&self, start: Token<'_>) -> String {
        self.tokens.since(start).replace("\r\n", "\n")
    }

    fn reach(&mut self, depth: usize, at: Token<'_>) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_NESTING {
            return Err(self
                .tokens
                .error_at(at, format!("regions, types and attributes nest more than {MAX_NESTING} deep")));
        }
        Ok(())
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.reach(self.depth, self.tokens.peek())?;
        let value = inner(self);
        self.depth -= 1;
        value
    }

    fn undefined(&self, name: Token<'_>) -> Error {
        self.tokens.error_at(name, format!("`{:.40}` is not defined here", name.text))
    }

    fn defined_twice(&self, name: Token<'_>) -> Error {
        self.tokens.error_at(name, format!("`{:.40}` is defined twice", name.text))
    }

    /// One item or more, with commas between.
    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.tokens.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items between two brackets.
    fn list<T>(&mut self, [open, close]: [&str; 2], item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.tokens.expect(open)?;
        let items = if self.tokens.is_at(close) { Vec::new() } else { self.separated(item)? };
        self.tokens.expect(close)?;
        Ok(items)
    }
}

const ROUND: [&str; 2] = ["(", ")"];
const SQUARE: [&str; 2] = ["[", "]"];
const ANGLED: [&str; 2] = ["<", ">"];
