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

#[derive(Clone)]
pub(super) struct Tokens<'a> {
    file: Arc<str>,
    source: &'a str,
    next: Token<'a>,
    /// Where the token before `next` ended.
    taken: usize,
}

fn run(text: &[u8], accepts: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| accepts(byte)).count()
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$.".contains(&byte)
}

pub(super) fn is_bare_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && text.bytes().all(is_in_name)
}

/// The length of the token that `text` starts with. A string that is not closed on its line is just its first quote.
pub fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits = |from: usize| from + run(&bytes[from..], |byte| byte.is_ascii_digit());
    match bytes {
        [] => 0,
        [b'-', b'>', ..] => 2,
        [b'{', b'-', b'#', ..] => 3,
        [b'@', b'"', ..] => 1 + token_length(&text[1..]),
        [b'"', rest @ ..] => {
            let mut escaped = false;
            let end = rest.iter().take_while(|&&byte| byte != b'\n').position(|&byte| {
                let closes = !escaped && byte == b'"';
                escaped = !escaped && byte == b'\\';
                closes
            });
            end.map_or(1, |end| end + 2)
        }
        [b'@', rest @ ..] => 1 + run(rest, is_in_name),
        [b'%' | b'^' | b'#' | b'!', b'0'..=b'9', ..] => digits(1),
        [b'%' | b'^' | b'#' | b'!', rest @ ..] => 1 + run(rest, |byte| is_in_name(byte) || byte == b'-'),
        [b'0', b'x', rest @ ..] if rest.first().is_some_and(u8::is_ascii_hexdigit) => {
            2 + run(rest, |byte| byte.is_ascii_hexdigit())
        }
        [b'0'..=b'9', ..] if bytes.get(digits(0)) == Some(&b'.') => {
            let end = digits(digits(0) + 1);
            match bytes[end..] {
                [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1),
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
                _ => end,
            }
        }
        [b'0'..=b'9', ..] => digits(0),
        _ => run(bytes, is_in_name).max(text.chars().next().map_or(0, char::len_utf8)),
    }
}

impl<'a> Tokens<'a> {
    pub(super) fn new(source: &'a str, file: &str) -> Self {
        let start = Token { text: "", offset: 0, line: 1, column: 1 };
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        let mut this = Self { file: file.into(), source, next: start, taken: 0 };
        this.skip(0);
        this
    }

    /// Takes only the first `length` bytes of the next token, as in `4xf32`.
    pub(super) fn skip(&mut self, length: usize) {
        let Token { mut offset, mut line, mut column, .. } = self.next;
        self.taken = offset + length;
        let mut step = length;
        loop {
            (offset, column) = (offset + step, column + step as u32);
            step = match &self.source.as_bytes()[offset..] {
                [b'\n', ..] => {
                    (line, column) = (line + 1, 0);
                    1
                }
                [b' ' | b'\t' | b'\r', ..] => 1,
                comment @ [b'/', b'/', ..] => run(comment, |byte| byte != b'\n' && byte != b'\r'),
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
        self.taken == self.next.offset
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        let token = self.next;
        self.skip(token.text.len());
        token
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.is_at(text) && !self.next().text.is_empty()
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Takes the next token if `read` makes sense of it.
    pub(super) fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let value = read(self.next.text).ok_or_else(|| self.expected(what))?;
        self.next();
        Ok(value)
    }

    /// The source from `start` to the end of the last token.
    pub(super) fn since(&self, start: Token<'_>) -> &'a str {
        &self.source[start.offset..self.taken]
    }

    /// The source from the next token on.
    pub(super) fn rest(&self) -> &'a str {
        &self.source[self.next.offset..]
    }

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
        Span { file: Some(self.file.clone()), line: token.line, column: token.column, location: None }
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
