//! Refuses text on which naga would overflow the stack, or take time and memory out of all proportion.
//!
//! naga limits the nesting of brackets. It does not limit chains of operators or of `else if`, which it walks by
//! recursion, or constants and structs that double with each declaration, which it walks in full.

use std::{mem, thread};

use rustc_hash::FxHashMap;
use vulp_ir::Span;

use super::tokens::Token;
use crate::source_map::SourceMap;
use crate::{Error, Result};

/// The longest text that is read.
pub const MAX_TEXT_BYTES: usize = 4 << 20;

/// The most operators, brackets and `else`s on one path down the syntax tree.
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
        let builder = thread::Builder::new().name("vulp-wgsl".to_owned()).stack_size(STACK_BYTES);
        let worker = builder.spawn_scoped(scope, work).map_err(|error| failed(&error.to_string()))?;
        worker.join().unwrap_or_else(|panic| {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let literal = panic.downcast_ref().copied();
            Err(failed(formatted.or(literal).unwrap_or("the front end failed")))
        })
    })
}

pub(super) fn check(tokens: &[Token<'_>], map: &SourceMap) -> Result<()> {
    check_counts(tokens, map)?;
    check_chains(tokens, map)?;
    check_sizes(tokens, map)
}

fn check_counts(tokens: &[Token<'_>], map: &SourceMap) -> Result<()> {
    let mut depth = 0;
    let mut declarations = 0;
    let mut entry_points = 0;
    for token in tokens {
        match token.text {
            "{" => depth += 1,
            "}" => depth -= 1,
            "const" | "alias" | "struct" => declarations += 1,
            "fn" | "var" | "override" if depth == 0 => declarations += 1,
            "compute" if token.previous == "@" => entry_points += 1,
            _ => {}
        }
        let problem = if declarations > MAX_DECLARATIONS {
            format!("a shader can have at most {MAX_DECLARATIONS} functions, types, constants and global variables")
        } else if entry_points > MAX_ENTRY_POINTS {
            format!("a shader can have at most {MAX_ENTRY_POINTS} entry points")
        } else {
            continue;
        };
        return Err(map.error_over(token.bytes(), problem));
    }
    Ok(())
}

/// What is known of the inside of one pair of brackets. A chain is an expression, or an `if` with its `else`s.
#[derive(Default)]
struct Level {
    /// The operators or `else`s in the chain that is being read.
    links: usize,
    /// The depth of the deepest bracket in that chain.
    inner_depth: usize,
    /// The depth of the deepest chain so far, which is the sum of those two.
    depth: usize,
    /// How many `<`s are open. A comma inside `<…>` does not end an expression.
    templates: usize,
}

fn check_chains(tokens: &[Token<'_>], map: &SourceMap) -> Result<()> {
    let mut level = Level::default();
    let mut outer = Vec::new();
    for token in tokens {
        let mut ends_chain = false;
        match token.text {
            "(" | "[" | "{" => outer.push(mem::take(&mut level)),
            ")" | "]" | "}" => {
                let closed = mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.inner_depth = level.inner_depth.max(closed.depth);
                if token.text != ")" {
                    level.links += 1;
                }
                if token.text == "}" {
                    level.templates = 0;
                    ends_chain = token.next != "else";
                }
            }
            ";" => ends_chain = true,
            "," => ends_chain = level.templates == 0,
            "<" => {
                level.links += 1;
                level.templates += 1;
            }
            ">" => {
                level.links += 1;
                level.templates = level.templates.saturating_sub(1);
            }
            _ if token.is_word() => {}
            _ => level.links += 1,
        }

        level.depth = level.depth.max(level.links + level.inner_depth);
        if level.depth.max(outer.len()) > MAX_CHAIN {
            let message =
                format!("more than {MAX_CHAIN} operators, brackets or branches follow or hold one another here");
            return Err(map.error_over(token.bytes(), message));
        }
        if ends_chain {
            level = Level { depth: level.depth, ..Level::default() };
        }
    }
    Ok(())
}

fn check_sizes(tokens: &[Token<'_>], map: &SourceMap) -> Result<()> {
    let mut sizes = Sizes::new(tokens);
    let mut total = 0;
    for token in tokens {
        if !sizes.declarations.contains_key(token.text) {
            continue;
        }
        let parts = sizes.of_use(token);
        total += parts;
        let problem = if parts > MAX_PARTS {
            format!("`{}` has more than {MAX_PARTS} parts when it is written out", token.text)
        } else if total > MAX_PARTS_IN_ALL {
            format!("the uses of constants and structs have more than {MAX_PARTS_IN_ALL} parts in all")
        } else {
            continue;
        };
        return Err(map.error_over(token.bytes(), problem));
    }
    Ok(())
}

/// How many parts each constant and type has. It goes by names alone, so constants that share one count as the largest.
struct Sizes<'a> {
    /// The tokens of each declaration, from its keyword on.
    declarations: FxHashMap<&'a str, Vec<&'a [Token<'a>]>>,
    known: FxHashMap<&'a str, usize>,
}

/// The parts so far in one pair of brackets.
#[derive(Default)]
struct Tally {
    /// Whether it holds the items of an array or struct, whose sizes add up.
    is_aggregate: bool,
    earlier_items: usize,
    current_item: usize,
}

impl<'a> Sizes<'a> {
    fn new(tokens: &'a [Token<'a>]) -> Self {
        let mut declarations = FxHashMap::<_, Vec<_>>::default();
        let mut rest = tokens;
        while let [keyword, name, ..] = rest {
            let mut length = 1;
            if matches!(keyword.text, "struct" | "const" | "alias") {
                let end = if keyword.text == "struct" { "}" } else { ";" };
                length = rest.iter().position(|token| token.text == end).unwrap_or(rest.len());
                declarations.entry(name.text).or_default().push(&rest[..length]);
            }
            rest = &rest[length..];
        }
        Self { declarations, known: FxHashMap::default() }
    }

    /// The size of what `token` names, or 1 if it names no constant or type.
    fn of_use(&mut self, token: &Token<'a>) -> usize {
        let name = token.text;
        if token.is_member() || !self.declarations.contains_key(name) {
            return 1;
        }
        if let Some(&parts) = self.known.get(name) {
            return parts;
        }

        // This ends a cycle, which is naga's to report.
        self.known.insert(name, 1);
        let mut parts = 0;
        for declaration in self.declarations[name].clone() {
            parts = parts.max(self.of_declaration(declaration));
        }
        self.known.insert(name, parts);
        parts
    }

    /// Whether a call of `name` may build an array or a struct.
    fn is_aggregate(&self, name: &str) -> bool {
        name == "array" || self.declarations.get(name).is_some_and(|all| all[0][0].text != "const")
    }

    /// An array or struct is as large as all its parts, and anything else as its largest.
    fn of_declaration(&mut self, tokens: &[Token<'a>]) -> usize {
        let mut tally = Tally::default();
        let mut outer = Vec::new();
        // What a `(` would call: the last token, or the name before the template that has just closed.
        let mut callee = "";
        let mut templates = Vec::new();
        let mut dimensions = 0;
        for token in tokens.iter().skip(2) {
            match token.text {
                "(" | "{" => {
                    outer.push(mem::take(&mut tally));
                    tally.is_aggregate = token.text == "{" || self.is_aggregate(callee);
                }
                ")" => {
                    let closed = tally.earlier_items + tally.current_item;
                    tally = outer.pop().unwrap_or_default();
                    tally.current_item = tally.current_item.max(closed);
                }
                "," if tally.is_aggregate => tally.earlier_items += mem::take(&mut tally.current_item),
                "<" => {
                    templates.push(callee);
                    if callee == "array" {
                        dimensions += 1;
                    }
                }
                _ => tally.current_item = tally.current_item.max(self.of_use(token)),
            }
            callee = if token.text == ">" { templates.pop().unwrap_or_default() } else { token.text };
            if tally.earlier_items > MAX_PARTS {
                break;
            }
        }
        (tally.earlier_items + tally.current_item + dimensions).min(MAX_PARTS + 1)
    }
}
