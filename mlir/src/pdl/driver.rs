//! Applies rules from a work list until none matches, as MLIR's greedy rewrite driver does.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;
use vulp_ir::{Error, Module, OpKind, Result, Span, list};

use super::matcher::best_match;
use super::program::Event;
use super::{Handle, Program, Rules, natives, rewrite};
use crate::text;

/// The most rewrites in a row that may each work on what the one before made, besides one for each op of the program.
const MAX_GENERATIONS: usize = 10_000;

/// An op that has taken over this many users of others waits for the ops before it. Otherwise, along a chain of
/// replacements, an ever longer list of users would move at each link.
const MAX_INHERITED: usize = 64;

/// A pattern that has been applied. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Firing {
    /// The pattern's name, if it has one.
    pub name: Option<String>,
    /// Where the pattern is, as `file:line:column`.
    pub pattern: String,
    /// The name of the op at its root.
    pub op: String,
    /// Where that op is.
    pub place: String,
}

impl fmt::Display for Firing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, pattern, op, place } = self;
        match name {
            Some(name) => write!(f, "{place}: `@{name}` ({pattern}) rewrote `{op}`"),
            None => write!(f, "{place}: the pattern at {pattern} rewrote `{op}`"),
        }
    }
}

impl Rules {
    /// Applies them until none matches.
    pub fn apply(&self, module: &Module) -> Result<Module> {
        natives::check_registered(self)?;
        let mut driver = Driver {
            rules: self,
            program: Program::new(text::export(module)),
            depth: self.matcher.traversals.iter().map(|traversal| traversal.depth).max().unwrap_or(0),
            pending: Vec::new(),
            waiting: BTreeSet::new(),
            is_queued: Vec::new(),
            generations: Vec::new(),
            history: Vec::new(),
            blame: FxHashMap::default(),
        };
        driver.run()?;

        let Driver { program, history, blame, .. } = driver;
        text::reimport(program.finish(), module).map_err(|error| {
            let suspects = blame.get(&error.span).map_or(&history[..], std::slice::from_ref);
            let message = format!("after {}, the program is invalid: {}", self.titles(suspects), error.message);
            Error { message, ..error }
        })
    }

    /// Applies one pattern once, at the last op that it matches. `None` if it matches none.
    pub(super) fn apply_once(&self, pattern: usize, module: &Module) -> Result<Option<Module>> {
        let mut program = Program::new(text::export(module));
        for op in (0..program.op_count()).rev() {
            let Some(found) = best_match(self, &program, op, Some(pattern))? else { continue };
            if let Err(reason) = rewrite::run(self, &mut program, op, found) {
                return Err(Error::invalid(&Span::default(), format!("it cannot be applied to this: {reason}")));
            }
            return match text::reimport(program.finish(), module) {
                Ok(rewritten) => Ok(Some(rewritten)),
                Err(error) => {
                    Err(Error { message: format!("its rewrite of this is invalid: {}", error.message), ..error })
                }
            };
        }
        Ok(None)
    }

    /// How an error names these patterns: each once, and at most ten.
    fn titles(&self, patterns: &[usize]) -> String {
        let distinct = BTreeSet::from_iter(patterns.iter().copied());
        list(distinct.into_iter().take(10).map(|pattern| self.matcher.patterns[pattern].title()))
    }
}

struct Driver<'a> {
    rules: &'a Rules,
    program: Program,
    /// How many ops below its root any pattern looks.
    depth: usize,
    /// The work list. It is taken from the end, so that as in MLIR a user comes before what it uses.
    pending: Vec<usize>,
    /// The ops that [`MAX_INHERITED`] puts off. They are taken from the start, once no other op is pending.
    waiting: BTreeSet<usize>,
    /// Whether each op is pending or waiting.
    is_queued: Vec<bool>,
    /// How many rewrites in a row led to each op.
    generations: Vec<usize>,
    /// The patterns that have fired, in order.
    history: Vec<usize>,
    /// The last pattern to make or change an op at each span.
    blame: FxHashMap<Span, usize>,
}

impl Driver<'_> {
    fn run(&mut self) -> Result<()> {
        // The work list follows what a rewrite touches. A constraint or a second root may look further, so the whole
        // program is gone over until nothing fires.
        loop {
            let fired_before = self.history.len();
            for op in 0..self.program.op_count() {
                self.enqueue(op);
            }
            while let Some(op) = self.dequeue() {
                self.visit(op)?;
            }
            if self.history.len() == fired_before {
                return Ok(());
            }
        }
    }

    fn dequeue(&mut self) -> Option<usize> {
        while let Some(op) = self.pending.pop_if(|&mut op| self.program.inherited_uses(op) > MAX_INHERITED) {
            self.waiting.insert(op);
        }
        let op = self.pending.pop().or_else(|| self.waiting.pop_first())?;
        self.is_queued[op] = false;
        Some(op)
    }

    fn enqueue(&mut self, op: usize) {
        self.is_queued.resize(self.program.op_count(), false);
        if !self.program.is_erased(op) && !self.is_queued[op] {
            self.is_queued[op] = true;
            self.pending.push(op);
        }
    }

    /// Enqueues `op`, and the users that a pattern could reach it from.
    fn enqueue_with_users(&mut self, op: usize) {
        let mut level = vec![op];
        for distance in 0..=self.depth {
            level.retain(|&op| !self.program.is_erased(op) && self.is_queued.get(op) != Some(&true));
            for op in std::mem::take(&mut level) {
                self.enqueue(op);
                if distance < self.depth {
                    level.extend(self.program.users(&Handle::of_op(op)));
                }
            }
        }
    }

    /// Enqueues the ops that gave the operands of an erased one, if those are now unused, or used only once.
    fn enqueue_operands(&mut self, erased: usize) {
        for operand in self.program.operands(&Handle::of_op(erased)) {
            if self.program.use_count(&operand) <= 1
                && let Some(op) = self.program.defining_op(&operand).and_then(|op| op.as_op())
            {
                self.enqueue(op);
            }
        }
    }

    /// Erases `op` if it is dead, or else applies the best pattern that matches it.
    fn visit(&mut self, op: usize) -> Result<()> {
        let rules = self.rules;
        let root = Handle::of_op(op);
        if self.program.is_erased(op) || self.program.parent(op).is_none() {
            return Ok(());
        }
        let name = self.program.name(&root).unwrap_or_default();

        // An op that nothing needs would count as a use of its operands.
        let is_removable = |kind: OpKind| kind.is_pure() || kind == OpKind::Load;
        if self.program.use_count(&root) == 0 && OpKind::from_name(name).is_some_and(is_removable) {
            _ = self.program.erase(&root);
            self.program.events.clear();
            self.enqueue_operands(op);
            return Ok(());
        }

        let Some(found) = best_match(rules, &self.program, op, None)? else { return Ok(()) };
        let index = found.pattern;
        let pattern = &rules.matcher.patterns[index];
        let span = self.program.span(op).clone();
        self.history.push(index);
        let generation = self.generations.get(op).unwrap_or(&0) + 1;
        if generation > MAX_GENERATIONS + self.program.original_count {
            let recent = rules.titles(&self.history[self.history.len() - MAX_GENERATIONS / 10..]);
            let message = format!(
                "the rules never settle: after over {MAX_GENERATIONS} rewrites of this op, these still fire: {recent}"
            );
            return Err(Error::invalid(&span, message));
        }
        if let Some(listener) = &rules.listener {
            listener(&Firing {
                name: pattern.name.as_deref().map(str::to_owned),
                pattern: pattern.span.to_string(),
                op: name.to_owned(),
                place: span.to_string(),
            });
        }

        let failed = |reason| Error::invalid(&span, format!("{} cannot be applied here: {reason}", pattern.title()));
        rewrite::run(rules, &mut self.program, op, found).map_err(failed)?;
        self.generations.resize(self.program.op_count(), 0);
        self.generations[op] = generation;
        self.enqueue(op);
        self.follow_events(index, generation).map_err(failed)
    }

    /// Enqueues what the rewrite of `pattern` has touched. The error is the reason why that rewrite is invalid.
    fn follow_events(&mut self, pattern: usize, generation: usize) -> Result<(), String> {
        for event in std::mem::take(&mut self.program.events) {
            let (Event::Created(op) | Event::Changed(op) | Event::Erased(op)) = event;
            match event {
                Event::Created(_) => {
                    self.generations[op] = generation;
                    self.enqueue(op);
                }
                Event::Changed(_) => self.enqueue_with_users(op),
                Event::Erased(_) => {
                    let erased = Handle::of_op(op);
                    if self.program.use_count(&erased) > 0 {
                        let name = self.program.name(&erased).unwrap_or_default();
                        return Err(format!("it erases a `{name}` whose result is still used"));
                    }
                    self.enqueue_operands(op);
                }
            }

            // A wrong terminator is reported at the op that holds it.
            for op in std::iter::once(op).chain(self.program.parent(op)) {
                self.blame.insert(self.program.span(op).clone(), pattern);
            }
        }
        Ok(())
    }
}
