//! Applies rules from a work list until none matches.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use vulp_ir::{Error, Module, OpKind, Result, Span, list};

use super::handle::{Handle, Item};
use super::matcher::best_match;
use super::program::Event;
use super::{Program, Rules, natives, rewrite};
use crate::text;

/// The most rewrites in a row that may each work on what the one before made, besides one for each op of the program.
const MAX_GENERATIONS: usize = 10_000;

/// An op that has taken over this many users of others waits for the ops before it. Otherwise, along a chain of
/// replacements, an ever longer list of users would move at each link.
const MAX_INHERITED: usize = 64;

/// A pattern that has fired.
pub struct Firing<'a> {
    pub name: Option<&'a str>,
    pub pattern: &'a Span,
    /// The name and the place of the op at its root.
    pub op: &'a str,
    pub place: &'a Span,
}

pub(super) fn apply(rules: &Rules, module: &Module, fired: &mut dyn FnMut(Firing<'_>)) -> Result<Module> {
    natives::check_registered(rules)?;
    let depth = rules.matcher.patterns.iter().map(|(_, predicates)| predicates.depth).max().unwrap_or(0);
    let (pending, waiting, is_pending, generations, history, blame) = Default::default();
    let mut driver = Driver {
        rules,
        program: Program::new(text::export(module)),
        depth,
        pending,
        waiting,
        is_pending,
        generations,
        history,
        blame,
    };
    // The work list follows what a rewrite touches. A constraint or a second root may look further, so the whole
    // program is gone over until nothing fires.
    loop {
        let before = driver.history.len();
        (0..driver.program.op_count()).for_each(|op| driver.enqueue(op));
        while let Some(op) = driver.next() {
            driver.visit(op, fired)?;
        }
        if driver.history.len() == before {
            break;
        }
    }

    let Driver { program, history, blame, .. } = driver;
    text::reimport(program.finish(), module).map_err(|error| {
        let suspects = blame.get(&error.span).map_or(&history[..], std::slice::from_ref);
        Error {
            message: format!("after {}, the program is invalid: {}", titles(rules, suspects), error.message),
            ..error
        }
    })
}

/// Applies one pattern at one place. `None` if it matches nowhere.
pub(super) fn apply_once(rules: &Rules, pattern: usize, module: &Module) -> Result<Option<Module>> {
    let mut program = Program::new(text::export(module));
    for op in (0..program.op_count()).rev() {
        if let Some(found) = best_match(rules, &program, op, Some(pattern))? {
            program.insert_before(op);
            let outcome = rewrite::run(rules, &rules.matcher.patterns[pattern].0, &mut program, found.handles);
            outcome.map_err(|reason| {
                Error::invalid(&Span::default(), format!("it cannot be applied to this: {reason}"))
            })?;
            let invalid =
                |error: Error| Error { message: format!("its rewrite of this is invalid: {}", error.message), ..error };
            return text::reimport(program.finish(), module).map(Some).map_err(invalid);
        }
    }
    Ok(None)
}

fn titles(rules: &Rules, patterns: &[usize]) -> String {
    list(
        patterns
            .iter()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .take(10)
            .map(|&pattern| rules.matcher.patterns[pattern].0.title()),
    )
}

struct Driver<'a> {
    rules: &'a Rules,
    program: Program,
    /// How many ops below its root any pattern looks.
    depth: usize,
    /// Taken from the end, so that as in MLIR a user comes before what it uses.
    pending: Vec<usize>,
    /// Taken from the start, once no other op is pending.
    waiting: BTreeSet<usize>,
    is_pending: Vec<bool>,
    /// How many rewrites in a row led to each op.
    generations: FxHashMap<usize, usize>,
    /// The patterns that have fired, in order.
    history: Vec<usize>,
    /// The last pattern to make or change an op at each place.
    blame: FxHashMap<Span, usize>,
}

fn handle(op: usize) -> Handle {
    Handle(Item::Operation(op))
}

impl Driver<'_> {
    fn next(&mut self) -> Option<usize> {
        while let Some(op) = self.pending.pop_if(|&mut op| self.program.inherited_uses(op) > MAX_INHERITED) {
            self.waiting.insert(op);
        }
        let op = self.pending.pop().or_else(|| self.waiting.pop_first())?;
        self.is_pending[op] = false;
        Some(op)
    }

    fn enqueue(&mut self, op: usize) {
        self.is_pending.resize(self.program.op_count(), false);
        if !self.program.is_erased(op) && !std::mem::replace(&mut self.is_pending[op], true) {
            self.pending.push(op);
        }
    }

    fn enqueue_all(&mut self, ops: impl IntoIterator<Item = Handle>) {
        ops.into_iter().for_each(|op| {
            if let Item::Operation(op) = op.0 {
                self.enqueue(op)
            }
        });
    }

    /// Enqueues `op`, and the users that a pattern could reach it from.
    fn enqueue_above(&mut self, op: usize) {
        let mut level = vec![op];
        for above in 0..=self.depth {
            level.retain(|&op| !self.program.is_erased(op) && self.is_pending.get(op) != Some(&true));
            level.iter().for_each(|&op| self.enqueue(op));
            let users = level.iter().filter(|_| above < self.depth).flat_map(|&op| self.program.users(&handle(op)));
            level =
                users.filter_map(|user| if let Item::Operation(user) = user.0 { Some(user) } else { None }).collect();
        }
    }

    fn visit(&mut self, op: usize, fired: &mut dyn FnMut(Firing<'_>)) -> Result<()> {
        let rules = self.rules;
        let root = handle(op);
        if self.program.is_erased(op) || self.program.parent(op).is_none() {
            return Ok(());
        }
        // An op that nothing needs would count as a use of its operands.
        let is_removable = |kind: OpKind| kind.is_pure() || kind == OpKind::Load;
        if self.program.use_count(&root) == 0
            && self.program.name(&root).and_then(OpKind::from_name).is_some_and(is_removable)
        {
            _ = self.program.erase(&root);
            self.program.events.clear();
            self.enqueue_operands(op);
            return Ok(());
        }
        let Some(found) = best_match(rules, &self.program, op, None)? else { return Ok(()) };
        let pattern = &rules.matcher.patterns[found.pattern].0;
        let span = self.program.span(op).clone();
        self.history.push(found.pattern);
        let generation = self.generations.get(&op).map_or(1, |generation| generation + 1);
        if generation > MAX_GENERATIONS + self.program.original {
            let recent = titles(rules, &self.history[self.history.len() - MAX_GENERATIONS / 10..]);
            return Err(Error::invalid(
                &span,
                format!(
                    "the rules never settle: after over {MAX_GENERATIONS} rewrites of this op, these still fire: {recent}"
                ),
            ));
        }
        fired(Firing {
            name: pattern.name.as_deref(),
            pattern: &pattern.span,
            op: self.program.name(&root).unwrap_or_default(),
            place: &span,
        });

        let failed =
            |reason: String| Error::invalid(&span, format!("{} cannot be applied here: {reason}", pattern.title()));
        self.program.insert_before(op);
        rewrite::run(rules, pattern, &mut self.program, found.handles).map_err(failed)?;
        self.generations.insert(op, generation);
        self.enqueue(op);
        for event in std::mem::take(&mut self.program.events) {
            let touched = match event {
                Event::Erased(erased) if self.program.use_count(&handle(erased)) > 0 => {
                    let name = self.program.name(&handle(erased)).unwrap_or_default();
                    return Err(failed(format!("it erases a `{name}` whose result is still used")));
                }
                Event::Erased(erased) => {
                    self.enqueue_operands(erased);
                    erased
                }
                Event::Created(created) => {
                    self.generations.insert(created, generation);
                    self.enqueue(created);
                    created
                }
                Event::Changed(user) => {
                    self.enqueue_above(user);
                    user
                }
            };
            // A wrong terminator is reported at the op that holds it.
            for op in [Some(touched), self.program.parent(touched)].into_iter().flatten() {
                self.blame.insert(self.program.span(op).clone(), found.pattern);
            }
        }
        Ok(())
    }

    /// The ops that gave the operands of an erased one may now be unused, or used only once.
    fn enqueue_operands(&mut self, op: usize) {
        let operands = self.program.operands(&handle(op));
        let rarely_used = operands.iter().filter(|operand| self.program.use_count(operand) <= 1);
        let definers: Vec<Handle> = rarely_used.filter_map(|operand| self.program.defining_op(operand)).collect();
        self.enqueue_all(definers);
    }
}
