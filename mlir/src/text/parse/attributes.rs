//! Attributes, dictionaries of them, and locations. One that vulp does not interpret is kept verbatim.

use std::sync::Arc;

use vulp_ir::{Attribute, Dictionary, Result, Span, SpanDetail, Type};

use super::{CURLY, Parser, SQUARE};
use crate::text::enumerations::{AXIS, FLAG_SETS, INDEX_PREDICATE, REDUCTION};
use crate::text::lexer::{Token, string_bytes, symbol, word};

impl Parser<'_> {
    pub(super) fn attribute(&mut self) -> Result<Attribute> {
        self.nested(Self::unnested_attribute)
    }

    fn unnested_attribute(&mut self) -> Result<Attribute> {
        let start = self.tokens.peek();
        Ok(match start.text.as_bytes() {
            b"[" => Attribute::Array(self.list(SQUARE, Self::attribute)?.into()),
            b"{" => Attribute::Dictionary(self.dictionary()?),
            b"unit" => {
                self.tokens.next();
                Attribute::Unit
            }
            b"true" | b"false" => Attribute::Number(Type::I1, self.number(Type::I1)?),
            b"dense" => self.dense(None)?,
            b"array" => self.dense_array()?,
            b"loc" | b"affine_map" | b"affine_set" | b"strided" | b"distinct" | b"sparse" | b"dense_resource" => {
                self.tokens.next();
                self.skip_brackets(start)?;
                if start.text == "distinct" {
                    self.skip_brackets(start)?;
                }
                self.verbatim_since(start)?
            }
            [b'#', ..] => match self.alias_or_dialect_item()? {
                Some(aliased) => aliased,
                None => self.verbatim_since(start)?,
            },
            [b'"', ..] => {
                let bytes = self.tokens.take("a string", string_bytes)?;
                match String::from_utf8(bytes) {
                    Ok(text) if !self.tokens.is_at(":") => Attribute::String(text.into()),
                    _ => self.verbatim_since(start)?,
                }
            }
            [b'@', ..] => self.symbol_reference()?,
            [b'-' | b'0'..=b'9', ..] => self.number_attribute()?,
            [b'(' | b'!' | b'a'..=b'z', ..] => Attribute::Type(self.ty()?),
            _ => return Err(self.tokens.expected("an attribute")),
        })
    }

    /// The text from `start` on as an attribute, with the type that follows it, if one does.
    fn verbatim_since(&mut self, start: Token<'_>) -> Result<Attribute> {
        let text = self.text_since(start);
        let written = Attribute::Verbatim(text.into(), self.optional_type()?);

        // Equal enum cases and sets of flags must be equal attributes, however they were spelled.
        for enumeration in [INDEX_PREDICATE, AXIS, REDUCTION] {
            if let Some(case) = enumeration.decode(&written) {
                return Ok(enumeration.encode(case));
            }
        }
        for set in FLAG_SETS {
            if let Some(flags) = set.decode(&written) {
                return Ok(set.encode(flags));
            }
        }
        Ok(written)
    }

    /// Reads what starts with `#` or `!`. For an alias, it gives what that stands for. A dialect's own attribute or
    /// type is skipped, and gives `None`.
    pub(super) fn alias_or_dialect_item(&mut self) -> Result<Option<Attribute>> {
        let name = self.tokens.next();
        if self.tokens.is_at("<") && self.tokens.is_adjacent() {
            self.skip_brackets(name)?;
        } else if !name.text.contains('.') {
            return self.alias(name).map(Some);
        }
        Ok(None)
    }

    /// Skips a bracket and all up to its match, noting the aliases and symbols between. `owner` comes before them.
    pub(super) fn skip_brackets(&mut self, owner: Token<'_>) -> Result<()> {
        // MLIR checks the aliases in its own attributes, and leaves a dialect's text to the dialect.
        let is_builtin = !owner.text.starts_with(['#', '!']);
        let mut closers = Vec::new();
        loop {
            let token = self.tokens.peek();
            match token.text {
                // Here `<=` and `>=` are comparisons.
                "<" | ">" if owner.text == "affine_set" && self.tokens.rest()[1..].starts_with('=') => {}
                "<" => closers.push(">"),
                "(" => closers.push(")"),
                "[" => closers.push("]"),
                "{" => closers.push("}"),
                _ if closers.is_empty() => return Err(self.tokens.expected("a bracket")),
                text if Some(&text) == closers.last() => _ = closers.pop(),
                ">" | ")" | "]" | "}" | "" | "\"" => {
                    return Err(self.tokens.expected(&format!("`{}`", closers[closers.len() - 1])));
                }
                _ => {}
            }
            self.tokens.next();

            let is_alias = token.text.starts_with(['#', '!']) && !token.text.contains('.') && !self.tokens.is_at("<");
            if is_alias && (is_builtin || self.aliases.contains_key(token.text)) {
                self.kept_aliases.push(token);
            }
            if let Some(name) = symbol(token.text) {
                *self.mentions.entry(name).or_default() += 1;
            }
            if closers.is_empty() {
                return Ok(());
            }
        }
    }

    /// `@a`, or `@a::@b`.
    fn symbol_reference(&mut self) -> Result<Attribute> {
        let start = self.tokens.peek();
        let name = self.mention()?;
        if !self.tokens.rest().starts_with("::") {
            return Ok(Attribute::Symbol(name));
        }
        while self.tokens.rest().starts_with("::") {
            self.tokens.skip(2);
            self.mention()?;
        }
        Ok(Attribute::verbatim(self.text_since(start)))
    }

    /// Reads a symbol, and counts this mention of it.
    fn mention(&mut self) -> Result<Arc<str>> {
        let name = self.tokens.take("a symbol", symbol)?;
        *self.mentions.entry(name.clone()).or_default() += 1;
        Ok(name)
    }

    /// `{a = 1, b}`.
    pub(super) fn dictionary(&mut self) -> Result<Dictionary> {
        let start = self.tokens.peek();
        let entries = self.list(CURLY, |this| {
            let name = this.tokens.take("the name of an attribute", word)?;
            Ok((name, if this.tokens.eat("=") { this.attribute()? } else { Attribute::Unit }))
        })?;
        self.dictionary_of(entries, start)
    }

    /// Fails, at the token `at`, if two entries have one name.
    fn dictionary_of(&self, entries: Vec<(Arc<str>, Attribute)>, at: Token<'_>) -> Result<Dictionary> {
        Dictionary::new(entries)
            .map_err(|name| self.tokens.error_at(at, format!("the attribute `{name:.40}` is given twice")))
    }

    /// Adds the dictionary that comes next, if one does.
    pub(super) fn more_attributes(&mut self, attributes: &mut Dictionary) -> Result<()> {
        let start = self.tokens.peek();
        if start.text == "{" {
            let entries = [attributes.entries(), self.dictionary()?.entries()].concat();
            *attributes = self.dictionary_of(entries, start)?;
        }
        Ok(())
    }

    /// Adds the dictionary after the keyword `attributes`, if that comes next.
    pub(super) fn keyword_attributes(&mut self, attributes: &mut Dictionary) -> Result<()> {
        if !self.tokens.eat("attributes") {
            return Ok(());
        }
        self.tokens.expect_ahead("{")?;
        self.more_attributes(attributes)
    }

    /// The span of `token`, with the `loc(…)` that comes next, if one does.
    pub(super) fn located(&mut self, token: Token<'_>) -> Result<Span> {
        let start = self.tokens.peek();
        let mut span = self.tokens.span(token);
        if self.tokens.eat("loc") {
            self.tokens.expect_ahead("(")?;
            self.skip_brackets(start)?;
            span.detail = Some(Arc::new(SpanDetail::Location(self.text_since(start))));
        }
        Ok(span)
    }
}
