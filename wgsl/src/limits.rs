//! Refuses text on which naga would overflow the stack, or take time and memory out of all proportion.
//!
//! naga limits the nesting of brackets. It does not limit chains of operators or of `else if`, which it walks by
//! recursion, or constants and structs that double with each declaration, which it walks in full.

use std::thread;

use rustc_hash::FxHashMap;
use vulp_ir::Span;

use crate::text::Text;
use crate::tokens::Token;
use crate::{Error, Result};

/// The longest text that is read.
pub const MAX_TEXT_BYTES: usize = 4 << 20;

const MAX_CHAIN: usize = 1024;
const MAX_DECLARATIONS: usize = 8192;
const MAX_ENTRY_POINTS: usize = 256;

/// The most parts in a constant or struct, and in all the uses of them together.
const MAX_PARTS: usize = 1 << 18;
const MAX_PARTS_IN_ALL: usize = 1 << 22;

/// Enough for these limits in a build without optimisation. Only the pages that are touched take memory.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a thread of its own, since the caller's stack may be small. A panic in naga becomes an error.
pub(crate) fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let failed = |why: &str| Error::at(&Span::default(), format!("cannot read this WGSL: {why}"));
    thread::scope(|scope| {
        let worker = thread::Builder::new().name("vulp-wgsl".to_owned()).stack_size(STACK_BYTES);
        worker.spawn_scoped(scope, work).map_err(|error| failed(&error.to_string()))?.join().map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            failed(message.unwrap_or("the front end failed"))
        })?
    })
}

pub(crate) fn check(tokens: &[Token<'_>], text: &Text) -> Result<()> {
    check_counts(tokens, text)?;
    check_chains(tokens, text)?;
    let mut sizes = Sizes::new(tokens);
    let mut total = 0;
    for (place, token) in tokens.iter().enumerate() {
        let parts = if sizes.declarations.contains_key(token.text) { sizes.of_use(tokens, place) } else { 0 };
        total += parts;
        let problem = match token.text {
            name if parts > MAX_PARTS => format!("`{name}` has more than {MAX_PARTS} parts when it is written out"),
            _ if total > MAX_PARTS_IN_ALL => {
                format!("the uses of constants and structs have more than {MAX_PARTS_IN_ALL} parts in all")
            }
            _ => continue,
        };
        return Err(text.error_over(token.bytes(), problem));
    }
    Ok(())
}

fn check_counts(tokens: &[Token<'_>], text: &Text) -> Result<()> {
    let mut depth = 0;
    let mut declarations = 0;
    let mut entry_points = 0;
    for (place, token) in tokens.iter().enumerate() {
        match token.text {
            "{" => depth += 1,
            "}" => depth -= 1,
            "const" | "alias" | "struct" => declarations += 1,
            "fn" | "var" | "override" if depth == 0 => declarations += 1,
            "compute" if tokens[..place].last().is_some_and(|before| before.text == "@") => entry_points += 1,
            _ => {}
        }
        let problem = if declarations > MAX_DECLARATIONS {
            format!("a shader can have at most {MAX_DECLARATIONS} functions, types, constants and global variables")
        } else if entry_points > MAX_ENTRY_POINTS {
            format!("a shader can have at most {MAX_ENTRY_POINTS} entry points")
        } else {
            continue;
        };
        return Err(text.error_over(token.bytes(), problem));
    }
    Ok(())
}

/// What is known of the inside of one pair of brackets.
#[derive(Default)]
struct Level {
    /// Of the expression or `if` that is being read: its operators or `else`s, and the depth of its deepest bracket.
    links: usize,
    inner: usize,
    /// The depth of the deepest one so far.
    depth: usize,
    /// A comma inside `<…>` does not end an expression.
    templates: usize,
}

fn check_chains(tokens: &[Token<'_>], text: &Text) -> Result<()> {
    let mut level = Level::default();
    let mut outer = Vec::new();
    for (place, token) in tokens.iter().enumerate() {
        let mut ends = false;
        match token.text {
            "(" | "[" | "{" => outer.push(std::mem::take(&mut level)),
            ")" | "]" | "}" => {
                let closed = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.inner = level.inner.max(closed.depth);
                level.links += usize::from(token.text != ")");
                ends = token.text == "}" && tokens.get(place + 1).is_none_or(|next| next.text != "else");
                level.templates *= usize::from(token.text != "}");
            }
            ";" => ends = true,
            "," => ends = level.templates == 0,
            "<" => (level.links, level.templates) = (level.links + 1, level.templates + 1),
            ">" => (level.links, level.templates) = (level.links + 1, level.templates.saturating_sub(1)),
            _ => level.links += usize::from(!token.is_word()),
        }
        level.depth = level.depth.max(level.links + level.inner);
        if level.depth.max(outer.len()) > MAX_CHAIN {
            let message =
                format!("more than {MAX_CHAIN} operators, brackets or branches follow or hold one another here");
            return Err(text.error_over(token.bytes(), message));
        }
        if ends {
            level = Level { depth: level.depth, ..Level::default() };
        }
    }
    Ok(())
}

/// How many parts each constant and type has. It goes by names alone, so constants that share one count as the largest.
struct Sizes<'a> {
    /// The tokens of each declaration, from its keyword on.
    declarations: FxHashMap<&'a str, Vec<&'a [Token<'a>]>>,
    known: FxHashMap<&'a str, usize>,
}

impl<'a> Sizes<'a> {
    fn new(tokens: &'a [Token<'a>]) -> Self {
        let mut declarations = FxHashMap::<_, Vec<_>>::default();
        let mut rest = tokens;
        while let [keyword, name, ..] = rest {
            let end = match keyword.text {
                "struct" => Some("}"),
                "const" | "alias" => Some(";"),
                _ => None,
            };
            let length = end.and_then(|end| rest.iter().position(|token| token.text == end).or(Some(rest.len())));
            length.into_iter().for_each(|length| declarations.entry(name.text).or_default().push(&rest[..length]));
            rest = &rest[length.unwrap_or(1)..];
        }
        Self { declarations, known: FxHashMap::default() }
    }

    fn of_use(&mut self, tokens: &[Token<'a>], place: usize) -> usize {
        let is_member = tokens[..place].last().is_some_and(|before| before.text == ".")
            || tokens.get(place + 1).is_some_and(|after| after.text == ":");
        let name = tokens[place].text;
        if is_member || !self.declarations.contains_key(name) {
            return 1;
        }
        if let Some(&parts) = self.known.get(name) {
            return parts;
        }
        // naga reports a cycle.
        self.known.insert(name, 1);
        let parts = self.declarations[name].clone().into_iter().map(|tokens| self.of_declaration(tokens)).max();
        *self.known.entry(name).insert_entry(parts.unwrap_or(1)).get()
    }

    fn is_aggregate(&self, name: &str) -> bool {
        let is_type = |declaration: &&[Token<'_>]| declaration[0].text != "const";
        name == "array" || self.declarations.get(name).is_some_and(|all| all.first().is_some_and(is_type))
    }

    /// An array or struct is as large as all its parts, and anything else as its largest.
    fn of_declaration(&mut self, tokens: &[Token<'a>]) -> usize {
        // For each open bracket: whether it adds, and the size of its earlier items and of its current one.
        let mut outer = Vec::new();
        let (mut adds, mut earlier, mut current) = (false, 0, 0);
        let mut templates = Vec::new();
        let mut callee = "";
        let mut dimensions = 0;
        for (place, token) in tokens.iter().enumerate().skip(2) {
            match token.text {
                "(" | "{" => {
                    outer.push((adds, earlier, current));
                    (adds, earlier, current) = (token.text == "{" || self.is_aggregate(callee), 0, 0);
                }
                ")" => {
                    let closed = earlier + current;
                    (adds, earlier, current) = outer.pop().unwrap_or_default();
                    current = closed.max(current);
                }
                "," if adds => (earlier, current) = (earlier + current, 0),
                "<" => {
                    templates.push(callee);
                    dimensions += usize::from(callee == "array");
                }
                _ => current = self.of_use(tokens, place).max(current),
            }
            callee = if token.text == ">" { templates.pop().unwrap_or_default() } else { token.text };
            if earlier > MAX_PARTS {
                break;
            }
        }
        (earlier + current + dimensions).min(MAX_PARTS + 1)
    }
}
