//! Splits MLIR text into tokens, on demand.

use std::sync::Arc;

use vulp_ir::{Error, Result, Span};

/// A piece of the source. A name keeps its sigil and a string its quotes, so the first character tells the kind.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// Empty at the end of the source.
    pub text: &'a str,
    pub offset: usize,
    line: u32,
    column: u32,
}

/// A cursor over the source, with one token of lookahead. A clone of it is a point to come back to.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    file: Arc<str>,
    source: &'a str,
    next: Token<'a>,
    /// Where the token before `next` ended.
    last_end: usize,
}

/// How many bytes at the start of `text` pass `accepts`.
fn prefix_length(text: &[u8], accepts: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| accepts(byte)).count()
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$.".contains(&byte)
}

/// Whether `text` is an identifier, which needs no quotes.
pub(super) fn is_bare_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && text.bytes().all(is_in_name)
}

/// The length of the token that `text` starts with. A string that is not closed on its line is just its first quote.
pub fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits_end = |from: usize| from + prefix_length(&bytes[from..], |byte| byte.is_ascii_digit());
    match bytes {
        [b'-', b'>', ..] => 2,
        [b'{', b'-', b'#', ..] => 3,
        [b'@', b'"', ..] => 1 + token_length(&text[1..]),
        [b'"', ..] => string_length(bytes).unwrap_or(1),
        [b'@', rest @ ..] => 1 + prefix_length(rest, is_in_name),
        [b'%' | b'^' | b'#' | b'!', b'0'..=b'9', ..] => digits_end(1),
        [b'%' | b'^' | b'#' | b'!', rest @ ..] => 1 + prefix_length(rest, |byte| is_in_name(byte) || byte == b'-'),
        [b'0', b'x', rest @ ..] if rest.first().is_some_and(u8::is_ascii_hexdigit) => {
            2 + prefix_length(rest, |byte| byte.is_ascii_hexdigit())
        }
        [b'0'..=b'9', ..] if bytes.get(digits_end(0)) == Some(&b'.') => {
            let end = digits_end(digits_end(0) + 1);
            match bytes[end..] {
                [b'e' | b'E', b'0'..=b'9', ..] => digits_end(end + 1),
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_end(end + 2),
                _ => end,
            }
        }
        [b'0'..=b'9', ..] => digits_end(0),
        [first, ..] if is_in_name(*first) => prefix_length(bytes, is_in_name),
        _ => text.chars().next().map_or(0, char::len_utf8),
    }
}

/// The length of the string that `text` starts with, quotes included. `None` if it is not closed on its line.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut is_escaped = false;
    for (index, &byte) in text.iter().enumerate().skip(1) {
        match byte {
            b'\n' => break,
            b'"' if !is_escaped => return Some(index + 1),
            _ => is_escaped = !is_escaped && byte == b'\\',
        }
    }
    None
}

impl<'a> Tokens<'a> {
    pub(super) fn new(source: &'a str, file: &str) -> Self {
        let start = Token { text: "", offset: 0, line: 1, column: 1 };
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        let mut this = Self { file: file.into(), source, next: start, last_end: 0 };
        this.skip(0);
        this
    }

    /// Takes only the first `length` bytes of the next token, as in `4xf32`, and any space and comments after them.
    pub(super) fn skip(&mut self, length: usize) {
        let Token { mut offset, mut line, mut column, .. } = self.next;
        self.last_end = offset + length;
        let mut step = length;
        loop {
            offset += step;
            column += step as u32;
            step = match &self.source.as_bytes()[offset..] {
                [b'\n', ..] => {
                    line += 1;
                    column = 0;
                    1
                }
                [b' ' | b'\t' | b'\r', ..] => 1,
                comment @ [b'/', b'/', ..] => prefix_length(comment, |byte| byte != b'\n' && byte != b'\r'),
                _ => break,
            };
        }

        let rest = &self.source[offset..];
        self.next = Token { text: &rest[..token_length(rest)], offset, line, column };
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.next
    }

    pub(super) fn is_at(&self, text: &str) -> bool {
        self.next.text == text
    }

    pub(super) fn starts_with(&self, sigil: char) -> bool {
        self.next.text.starts_with(sigil)
    }

    /// Whether nothing stands between the last token and the next.
    pub(super) fn is_adjacent(&self) -> bool {
        self.last_end == self.next.offset
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        let token = self.next;
        self.skip(token.text.len());
        token
    }

    /// Takes the next token if it is `text`, and says whether it was.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let is_there = self.is_at(text);
        if is_there {
            self.next();
        }
        is_there
    }

    /// Takes the next token, which must be `text`.
    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        self.expect_ahead(text)?;
        self.next();
        Ok(())
    }

    /// Checks that the next token is `text`, and leaves it there.
    pub(super) fn expect_ahead(&self, text: &str) -> Result<()> {
        if self.is_at(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Takes the next token if `read` makes sense of it. If not, the error says that `what` was expected.
    pub(super) fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let value = read(self.next.text).ok_or_else(|| self.expected(what))?;
        self.next();
        Ok(value)
    }

    /// The source from `start` to the end of the last token.
    pub(super) fn since(&self, start: Token<'_>) -> &'a str {
        &self.source[start.offset..self.last_end]
    }

    /// The source from the next token on.
    pub(super) fn rest(&self) -> &'a str {
        &self.source[self.next.offset..]
    }

    /// The error for a next token that is not `what`.
    pub(super) fn expected(&self, what: &str) -> Error {
        let found = match self.next.text {
            "" => "the end of the file".to_owned(),
            "\"" | "@\"" => return self.error_at(self.next, "this string is not closed"),
            text if text.starts_with(|c: char| c.is_ascii_graphic()) => format!("`{text:.40}`"),
            text => format!("`{}`", text.escape_debug()),
        };
        self.error_at(self.next, format!("expected {what}, but found {found}"))
    }

    pub(super) fn span(&self, token: Token<'_>) -> Span {
        Span { file: Some(self.file.clone()), line: token.line, column: token.column, ..Span::default() }
    }

    pub(super) fn error_at(&self, token: Token<'_>, message: impl Into<String>) -> Error {
        Error::invalid(&self.span(token), message)
    }
}

/// The byte that the first two hexadecimal `digits` spell.
pub(super) fn hex_byte(digits: &[u8]) -> Option<u8> {
    let [high, low] = *digits.first_chunk()?;
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

/// The contents of a string token.
pub(super) fn string_bytes(token: &str) -> Option<Vec<u8>> {
    let mut rest = token.strip_prefix('"')?.strip_suffix('"')?.as_bytes();
    let mut bytes = Vec::new();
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
    Some(bytes)
}

/// The contents of a string token, if they are UTF-8.
pub(super) fn unquote(token: &str) -> Option<String> {
    String::from_utf8(string_bytes(token)?).ok()
}

/// A name that is bare or in quotes.
pub(super) fn word(token: &str) -> Option<Arc<str>> {
    if is_bare_name(token) { Some(token.into()) } else { unquote(token).filter(|word| !word.is_empty()).map(Arc::from) }
}

/// The name in a symbol token.
pub(super) fn symbol(token: &str) -> Option<Arc<str>> {
    word(token.strip_prefix('@')?)
}
