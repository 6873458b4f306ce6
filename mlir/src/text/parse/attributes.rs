use std::sync::Arc;

use vulp_ir::{Attribute, Dictionary, Error, Result, Size, Span, Type};

use super::{Parser, SQUARE};
use crate::text::enumerations::{AXIS, FLAG_SETS, INDEX_PREDICATE, REDUCTION};
use crate::text::lexer::{Token, hex_byte, string_bytes, symbol, unquote, word};

/// A number, before its type is known.
#[derive(Clone, Copy)]
struct Literal<'a> {
    start: Token<'a>,
    negative: bool,
    digits: &'a str,
}

impl Literal<'_> {
    fn bits(self, ty: Type) -> Option<u64> {
        let hex = self.digits.strip_prefix("0x");
        if ty.is_float() && hex.is_none() {
            // MLIR too reads it as an f64 first.
            let value: f64 = self.digits.parse().ok().filter(|_| self.digits.contains('.'))?;
            return Some(ty.float_bits(if self.negative { -value } else { value }));
        }
        let magnitude = match (self.digits, hex) {
            ("true" | "false", _) => (ty == Type::I1).then_some(u64::from(self.digits == "true"))?,
            (_, Some(digits)) => u64::from_str_radix(digits, 16).ok()?,
            (digits, None) => digits.parse().ok()?,
        };
        match self.negative {
            true => (!ty.is_float() && magnitude <= ty.sign_bit()).then(|| magnitude.wrapping_neg() & ty.mask()),
            false => (magnitude <= ty.mask()).then_some(magnitude),
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn attribute(&mut self) -> Result<Attribute> {
        self.nested(Self::unnested_attribute)
    }

    fn unnested_attribute(&mut self) -> Result<Attribute> {
        let start = self.tokens.peek();
        Ok(match start.text.as_bytes() {
            b"[" => Attribute::Array(self.list(SQUARE, Self::attribute)?.into()),
            b"{" => Attribute::Dictionary(self.dictionary()?),
            b"unit" => self.tokens.expect("unit").map(|()| Attribute::Unit)?,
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
            [b'#', ..] => match self.dialect_item()? {
                Attribute::Unit if self.tokens.since(start).contains(['.', '<']) => self.verbatim_since(start)?,
                alias => alias,
            },
            [b'"', ..] => {
                let string = String::from_utf8(self.tokens.take("a string", string_bytes)?);
                match string.ok().filter(|_| !self.tokens.is_at(":")) {
                    Some(string) => Attribute::String(string.into()),
                    None => self.verbatim_since(start)?,
                }
            }
            [b'@', ..] => self.symbol_reference()?,
            [b'-' | b'0'..=b'9', ..] => {
                let literal = self.literal()?;
                let text = self.text_since(start);
                let default = if literal.digits.contains('.') { Type::F64 } else { Type::I64 };
                match if self.tokens.eat(":") { self.ty()? } else { default } {
                    ty if ty.is_scalar() && ty.is_computable() => Attribute::Number(ty, self.bits_of(literal, ty)?),
                    ty if ty.shaped().is_some() => return Err(self.misfit(literal, ty)),
                    ty => Attribute::Verbatim(text.into(), Some(ty)),
                }
            }
            [b'(' | b'!' | b'a'..=b'z', ..] => Attribute::Type(self.ty()?),
            _ => return Err(self.tokens.expected("an attribute")),
        })
    }

    fn verbatim_since(&mut self, start: Token<'_>) -> Result<Attribute> {
        let text = self.text_since(start).into();
        let written = Attribute::Verbatim(text, self.tokens.eat(":").then(|| self.ty()).transpose()?);
        // Equal words and sets of flags must be equal attributes, however they were spelled.
        let word =
            [INDEX_PREDICATE, AXIS, REDUCTION].iter().find_map(|words| Some(words.encode(words.decode(&written)?)));
        Ok(word.or_else(|| FLAG_SETS.iter().find_map(|set| Some(set.encode(set.decode(&written)?)))).unwrap_or(written))
    }

    /// Gives what an alias stands for. It skips a dialect's own attribute or type, and gives `Unit`.
    pub(super) fn dialect_item(&mut self) -> Result<Attribute> {
        let name = self.tokens.next();
        if self.tokens.is_at("<") && self.tokens.is_adjacent() {
            self.skip_brackets(name)?;
        } else if !name.text.contains('.') {
            return self.alias(name);
        }
        Ok(Attribute::Unit)
    }

    /// Skips a bracket and all up to its match, noting the aliases and symbols between. `owner` comes before them.
    fn skip_brackets(&mut self, owner: Token<'_>) -> Result<()> {
        // MLIR checks the aliases in its own attributes, and leaves a dialect's text to the dialect.
        let is_builtin = !owner.text.starts_with(['#', '!']);
        let mut closers = Vec::new();
        loop {
            let token = self.tokens.peek();
            match token.text {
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
            symbol(token.text).into_iter().for_each(|name| *self.mentions.entry(name).or_default() += 1);
            if closers.is_empty() {
                return Ok(());
            }
        }
    }

    /// `@a`, or `@a::@b`.
    fn symbol_reference(&mut self) -> Result<Attribute> {
        let start = self.tokens.peek();
        let mut parts = 0;
        loop {
            let name = self.tokens.take("a symbol", symbol)?;
            *self.mentions.entry(name.clone()).or_default() += 1;
            parts += 1;
            if !self.tokens.rest().starts_with("::") {
                return Ok(if parts == 1 {
                    Attribute::Symbol(name)
                } else {
                    Attribute::verbatim(self.text_since(start))
                });
            }
            self.tokens.skip(2);
        }
    }

    /// `{a = 1, b}`.
    pub(super) fn dictionary(&mut self) -> Result<Dictionary> {
        let start = self.tokens.peek();
        let entries = self.list(["{", "}"], |this| {
            let name = this.tokens.take("the name of an attribute", word)?;
            Ok((name, if this.tokens.eat("=") { this.attribute()? } else { Attribute::Unit }))
        })?;
        Dictionary::new(entries).map_err(|name| self.repeated(start, &name))
    }

    fn repeated(&self, at: Token<'_>, name: &str) -> Error {
        self.tokens.error_at(at, format!("the attribute `{name:.40}` is given twice"))
    }

    /// Adds the dictionary that comes next, if one does.
    pub(super) fn more_attributes(&mut self, attributes: &mut Dictionary) -> Result<()> {
        let start = self.tokens.peek();
        if start.text == "{" {
            let entries = [attributes.entries(), self.dictionary()?.entries()].concat();
            *attributes = Dictionary::new(entries).map_err(|name| self.repeated(start, &name))?;
        }
        Ok(())
    }

    /// The same, after the word `attributes`.
    pub(super) fn named_attributes(&mut self, attributes: &mut Dictionary) -> Result<()> {
        match self.tokens.eat("attributes") {
            true if self.tokens.is_at("{") => self.more_attributes(attributes),
            true => Err(self.tokens.expected("`{`")),
            false => Ok(()),
        }
    }

    /// The place of `token`, with the `loc(…)` that comes next, if one does.
    pub(super) fn located(&mut self, token: Token<'_>) -> Result<Span> {
        let start = self.tokens.peek();
        let mut span = self.tokens.span(token);
        if self.tokens.eat("loc") {
            if !self.tokens.is_at("(") {
                return Err(self.tokens.expected("`(`"));
            }
            self.skip_brackets(start)?;
            span.location = Some(Arc::new(self.text_since(start)));
        }
        Ok(span)
    }

    fn literal(&mut self) -> Result<Literal<'a>> {
        let start = self.tokens.peek();
        let negative = self.tokens.eat("-");
        let is_number =
            |text: &&str| text.starts_with(|c: char| c.is_ascii_digit()) || matches!(*text, "true" | "false");
        Ok(Literal { start, negative, digits: self.tokens.take("a number", |text| Some(text).filter(is_number))? })
    }

    fn misfit(&self, literal: Literal<'_>, ty: Type) -> Error {
        let sign = if literal.negative { "-" } else { "" };
        let hint =
            if ty.is_float() && ty.is_scalar() { "; a float has a `.`, or is its bits in hexadecimal" } else { "" };
        self.tokens
            .error_at(literal.start, format!("`{sign}{:.40}` is not a value of type `{ty}`{hint}", literal.digits))
    }

    fn bits_of(&self, literal: Literal<'_>, ty: Type) -> Result<u64> {
        literal.bits(ty).ok_or_else(|| self.misfit(literal, ty))
    }

    pub(super) fn number(&mut self, ty: Type) -> Result<u64> {
        self.literal().and_then(|literal| self.bits_of(literal, ty))
    }

    /// `array<i64: 1, 2>`.
    fn dense_array(&mut self) -> Result<Attribute> {
        let start = self.tokens.next();
        let before = self.tokens.clone();
        let ty = self.tokens.expect("<").and_then(|()| self.ty())?;
        if !(ty.is_scalar() && ty.is_computable()) {
            self.tokens = before;
            return self.skip_brackets(start).map(|()| Attribute::verbatim(self.text_since(start)));
        }
        let elements = if self.tokens.eat(":") { self.separated(|this| this.number(ty))? } else { Vec::new() };
        self.tokens.expect(">").map(|()| Attribute::DenseArray(ty, elements.into()))
    }

    /// `dense<[1, 2]> : vector<2xi32>`. The elements are read once the type after them is known, unless it is `implied`.
    pub(super) fn dense(&mut self, implied: Option<Type>) -> Result<Attribute> {
        let start = self.tokens.next();
        let elements = self.tokens.clone();
        self.skip_brackets(start)?;
        let text = self.text_since(start);
        let ty = implied.map_or_else(|| self.colon_type(), Ok)?;
        let Some(shaped) =
            ty.shaped().filter(|shaped| shaped.shape.is_some() && !shaped.sizes().contains(&Size::Dynamic))
        else {
            return Err(self.tokens.error_at(start, format!("`dense` needs a type of fixed shape, not `{ty}`")));
        };
        if !ty.is_computable() || start.text != "dense" {
            return Ok(Attribute::Verbatim(text.into(), Some(ty)));
        }

        let after = std::mem::replace(&mut self.tokens, elements);
        self.tokens.expect("<")?;
        let mut bits = Vec::new();
        match (self.tokens.peek().text.as_bytes(), shaped.fixed_shape()) {
            (b">", _) if ty.count() == Some(0) => {}
            (b"[", Some(shape)) => self.elements(&shape, ty.lane(), &mut bits)?,
            ([b'"', ..], _) => {
                let what = format!("the bytes of a `{ty}` in hexadecimal");
                bits = self.tokens.take(&what, |text| hexadecimal(text, ty))?;
            }
            _ => bits.push(self.number(ty.lane())?),
        }
        self.tokens.expect(">")?;
        self.tokens = after;
        if bits.iter().all(|&element| element == bits[0]) {
            bits.truncate(usize::from(ty.count() != Some(0)));
        }
        Ok(Attribute::Dense(ty, bits.into()))
    }

    fn elements(&mut self, shape: &[u64], ty: Type, bits: &mut Vec<u64>) -> Result<()> {
        let Some((&size, inner)) = shape.split_first() else { return self.number(ty).map(|number| bits.push(number)) };
        let start = self.tokens.peek();
        let count = self.list(SQUARE, |this| this.elements(inner, ty, bits))?.len();
        if count as u64 != size {
            return Err(self.tokens.error_at(start, format!("its type has {size} elements here, but it has {count}")));
        }
        Ok(())
    }
}

/// The elements of a `ty` from their little-endian bytes, or from those of one. An `i1` takes a bit.
fn hexadecimal(token: &str, ty: Type) -> Option<Vec<u64>> {
    let bytes: Vec<u8> =
        unquote(token)?.strip_prefix("0x")?.as_bytes().chunks(2).map(hex_byte).collect::<Option<_>>()?;
    let size = u64::from(ty.bits().div_ceil(8));
    let count = ty.count().unwrap_or(1);
    let length = bytes.len() as u64;
    if ty.bits() == 1 && length == count.div_ceil(8) {
        return Some((0..count as usize).map(|place| u64::from(bytes[place / 8] >> (place % 8) & 1)).collect());
    }
    let element = |chunk: &[u8]| chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) & ty.mask();
    (length == size || Some(length) == count.checked_mul(size))
        .then(|| bytes.chunks(size as usize).map(element).collect())
}
