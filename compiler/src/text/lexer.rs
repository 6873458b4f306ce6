//! Splits MLIR text into tokens.

use std::sync::Arc;

use crate::ir::Span;
use crate::{Error, Result};

/// A piece of the source. A name keeps its sigil and a string its quotes, so the first character tells the kind.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// Empty at the end of the source.
    pub text: &'a str,
    line: u32,
    column: u32,
}

pub(super) struct Tokens<'a> {
    file: Arc<str>,
    tokens: Vec<Token<'a>>,
    next: usize,
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_$.#".contains(c)
}

fn name_length(text: &str) -> usize {
    text.find(|c| !is_in_name(c)).unwrap_or(text.len())
}

/// The length of the token that `text` starts with, or `None` for a string that is not closed on its line.
fn token_length(text: &str) -> Option<usize> {
    Some(match text.as_bytes() {
        [b'-', b'>', ..] => 2,
        [b'@', b'"', ..] => 1 + token_length(&text[1..])?,
        [b'"', rest @ ..] => {
            let mut escaped = false;
            2 + rest.iter().position(|&byte| {
                let closes = !escaped && byte == b'"';
                escaped = !escaped && byte == b'\\';
                closes
            })?
        }
        [b'@', ..] => 1 + name_length(&text[1..]),
        [b'%' | b'^', ..] => 1 + text[1..].find(|c| !is_in_name(c) && c != '-').unwrap_or(text.len() - 1),
        [b'-', b'0'..=b'9', ..] => 1 + token_length(&text[1..])?,
        [b'0'..=b'9', ..] => {
            let length = name_length(text);
            let signed_exponent = !text.starts_with("0x") && text[..length].ends_with(['e', 'E']);
            match text[length..].strip_prefix(['+', '-']) {
                Some(exponent) if signed_exponent => length + 1 + name_length(exponent),
                _ => length,
            }
        }
        _ => name_length(text).max(text.chars().next()?.len_utf8()),
    })
}

impl<'a> Tokens<'a> {
    pub(super) fn new(source: &'a str, file: &str) -> Result<Self> {
        let mut this = Self { file: file.into(), tokens: Vec::new(), next: 0 };
        let mut end = Token { text: "", line: 1, column: 1 };
        for (number, line) in (1..).zip(source.trim_start_matches('\u{feff}').lines()) {
            let mut rest = line.trim_start();
            let at = |rest: &str| Token { text: "", line: number, column: (line.len() - rest.len()) as u32 + 1 };
            while !rest.is_empty() && !rest.starts_with("//") {
                let length = token_length(rest).ok_or_else(|| this.error_at(at(rest), "this string is not closed"))?;
                this.tokens.push(Token { text: &rest[..length], ..at(rest) });
                rest = rest[length..].trim_start();
            }
            end = at("");
        }
        this.tokens.push(end);
        Ok(this)
    }

    pub(super) fn all(&self) -> &[Token<'a>] {
        &self.tokens
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += usize::from(!token.text.is_empty());
        token
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.peek().text == text && !self.next().text.is_empty()
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Takes the next token if `read` makes sense of it.
    pub(super) fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let value = read(self.peek().text).ok_or_else(|| self.expected(what))?;
        self.next();
        Ok(value)
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        let found = match self.peek().text {
            "" => "the end of the file".to_owned(),
            text => format!("`{text:.40}`"),
        };
        self.error_at(self.peek(), format!("expected {what}, but found {found}"))
    }

    pub(super) fn span(&self, token: Token<'_>) -> Span {
        Span { file: Some(self.file.clone()), line: token.line, column: token.column }
    }

    pub(super) fn error_at(&self, token: Token<'_>, message: impl Into<String>) -> Error {
        Error::invalid(&self.span(token), message)
    }
}

pub(super) fn hex_byte(digits: &[u8]) -> Option<u8> {
    let [high, low] = *digits.first_chunk()?;
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

/// The contents of a string token.
pub(super) fn unquote(token: &str) -> Option<String> {
    let (mut rest, mut bytes) = (token.strip_prefix('"')?.strip_suffix('"')?.as_bytes(), Vec::new());
    while !rest.is_empty() {
        let (byte, length) = match rest {
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte @ (b'"' | b'\\'), ..] => (*byte, 2),
            [b'\\', digits @ ..] => (hex_byte(digits)?, 3),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    String::from_utf8(bytes).ok()
}

/// The name in a symbol token.
pub(super) fn symbol(token: &str) -> Option<String> {
    let name = token.strip_prefix('@').filter(|name| !name.is_empty())?;
    if name.starts_with('"') { unquote(name) } else { Some(name.to_owned()) }
}
