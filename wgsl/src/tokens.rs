//! Cuts WGSL into words and marks, for what must be known before naga reads it.

use std::ops::Range;

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub(crate) fn bytes(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// A number's digits are one too.
    pub(crate) fn is_word(self) -> bool {
        self.text.starts_with(is_in_word)
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}')
}

fn is_in_word(character: char) -> bool {
    character == '_' || !(character.is_ascii_punctuation() || is_blank(character))
}

/// Comments are left out. A mark is one character, or `<<` or `<=`, neither of which opens a template.
pub(crate) fn tokens(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start_matches(is_blank);
    while !rest.is_empty() {
        let until = |end: Option<usize>| end.unwrap_or(rest.len());
        let (length, is_comment) = match rest.as_bytes() {
            [b'/', b'/', ..] => {
                (until(rest.find(|end| matches!(end, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}'))), true)
            }
            [b'/', b'*', ..] => (block_comment(rest.as_bytes()), true),
            [b'<', b'<' | b'=', ..] => (2, false),
            _ => (until(rest.find(|next| !is_in_word(next))).max(1), false),
        };
        tokens.extend((!is_comment).then(|| Token { text: &rest[..length], start: source.len() - rest.len() }));
        rest = rest[length..].trim_start_matches(is_blank);
    }
    tokens
}

/// The length of the comment that starts `text`. They nest.
fn block_comment(text: &[u8]) -> usize {
    let mut depth = 1;
    let mut length = 2;
    while depth > 0 && length < text.len() {
        (depth, length) = match text[length..] {
            [b'/', b'*', ..] => (depth + 1, length + 2),
            [b'*', b'/', ..] => (depth - 1, length + 2),
            _ => (depth, length + 1),
        };
    }
    length
}
