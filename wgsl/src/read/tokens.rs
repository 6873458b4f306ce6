//! Cuts WGSL into words and punctuation, for what must be known before naga reads it.
//!
//! This is coarser than WGSL's own lexer: `1.5e-3` is the five tokens `1`, `.`, `5e`, `-` and `3`.

use std::ops::Range;

/// A word or a punctuation mark.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// The texts of its neighbours, which are empty at the ends of the file.
    pub previous: &'a str,
    pub next: &'a str,
    /// Its offset in bytes.
    pub start: usize,
}

impl Token<'_> {
    pub(super) fn bytes(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Whether it is a name, a keyword or a run of a number's digits.
    pub(super) fn is_word(self) -> bool {
        self.text.starts_with(is_in_word)
    }

    /// Whether it is a member's name, or a name that is being given a type. Neither refers to a declaration.
    pub(super) fn is_member(self) -> bool {
        self.previous == "." || self.next == ":"
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}')
}

fn is_line_break(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_in_word(character: char) -> bool {
    character == '_' || !(character.is_ascii_punctuation() || is_blank(character))
}

/// Comments are left out. A punctuation mark is one character, or `<<` or `<=`, neither of which opens a template.
pub(super) fn tokenize(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::<Token<'_>>::new();
    let mut rest = source.trim_start_matches(is_blank);
    while !rest.is_empty() {
        let length = match rest.as_bytes() {
            [b'/', b'/', ..] => rest.find(is_line_break).unwrap_or(rest.len()),
            [b'/', b'*', ..] => block_comment_length(rest.as_bytes()),
            [b'<', b'<' | b'=', ..] => 2,
            _ => rest.find(|next| !is_in_word(next)).unwrap_or(rest.len()).max(1),
        };
        let text = &rest[..length];
        if !text.starts_with("//") && !text.starts_with("/*") {
            let mut token = Token { text, previous: "", next: "", start: source.len() - rest.len() };
            if let Some(last) = tokens.last_mut() {
                last.next = text;
                token.previous = last.text;
            }
            tokens.push(token);
        }
        rest = rest[length..].trim_start_matches(is_blank);
    }
    tokens
}

/// The length of the comment that starts `text`. Block comments nest.
fn block_comment_length(text: &[u8]) -> usize {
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
