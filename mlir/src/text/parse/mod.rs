//! Reads text into MLIR's generic form, by recursive descent. Each file adds methods to the one [`Parser`].

mod attributes;
mod custom;
mod definitions;
mod numbers;
mod operations;
mod pdl_ops;
mod regions;
mod scf;
mod types;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{Attribute, Error, Operation, Result, Span};

use self::regions::Scope;
use super::MAX_TEXT_BYTES;
use super::lexer::{Token, Tokens};

/// How deep regions, types and attributes may nest, all told. It bounds the recursion of the parser and the printer.
const MAX_NESTING: usize = 128;

const ROUND: [&str; 2] = ["(", ")"];
const SQUARE: [&str; 2] = ["[", "]"];
const CURLY: [&str; 2] = ["{", "}"];
const ANGLED: [&str; 2] = ["<", ">"];

/// A whole file.
pub(super) struct Document {
    pub operations: Vec<Operation>,
    /// The span of its first token.
    pub start: Span,
    /// How often each symbol is referred to.
    pub mentions: FxHashMap<Arc<str>, usize>,
    /// The definitions of aliases, if any text that is kept refers to one.
    pub preamble: String,
    /// Its `{-# … #-}` sections.
    pub postamble: String,
}

/// What `#name` or `!name` stands for.
struct Alias {
    value: Attribute,
    /// The length of its text, and how deep it nests, with the aliases in it written out.
    bytes: usize,
    depth: usize,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    scope: Scope<'a>,
    /// The first id that no value has.
    next_id: u32,
    /// How deep the parser now is, against [`MAX_NESTING`].
    depth: usize,
    /// The greatest depth since the current alias's definition began.
    deepest: usize,
    aliases: FxHashMap<&'a str, Alias>,
    /// The aliases that verbatim text refers to, which a location may do before their definitions.
    kept_aliases: Vec<Token<'a>>,
    /// The length of the source, with each alias that has been used so far written out.
    expanded_bytes: usize,
    mentions: FxHashMap<Arc<str>, usize>,
}

/// Reads a file's text. Errors give their location in `file`.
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

    parser.check_scope_complete()?;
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
        Ok(Self {
            tokens,
            scope: Scope::default(),
            next_id: 0,
            depth: 0,
            deepest: 0,
            aliases: FxHashMap::default(),
            kept_aliases: Vec::new(),
            expanded_bytes,
            mentions: FxHashMap::default(),
        })
    }

    /// Reads `#name = …` or `!name = …`, and returns its text.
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

    /// What a use of an alias stands for. It counts against the limits as if it were written out.
    fn alias(&mut self, name: Token<'_>) -> Result<Attribute> {
        let Alias { value, bytes, depth } = self.aliases.get(name.text).ok_or_else(|| self.undefined(name))?;
        let value = value.clone();
        let depth = self.depth + depth;
        self.expanded_bytes += bytes;
        if self.expanded_bytes > MAX_TEXT_BYTES {
            let message = format!("the text is over {} MiB with its aliases written out", MAX_TEXT_BYTES >> 20);
            return Err(self.tokens.error_at(name, message));
        }
        self.check_depth(depth, name)?;
        Ok(value)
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

    /// The source from `start` to the end of the last token, with Unix line ends.
    fn text_since(&self, start: Token<'_>) -> String {
        self.tokens.since(start).replace("\r\n", "\n")
    }

    /// Notes that the text nests this deep at the token `at`, and fails if that is too deep.
    fn check_depth(&mut self, depth: usize, at: Token<'_>) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_NESTING {
            let message = format!("regions, types and attributes nest more than {MAX_NESTING} deep");
            return Err(self.tokens.error_at(at, message));
        }
        Ok(())
    }

    /// Runs `inner` one level deeper.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.check_depth(self.depth, self.tokens.peek())?;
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
