//! Turns assertions into plain data flow, since a shader cannot stop.
//!
//! An invocation carries a *status*: the code of its first failure or 0, and then the words of that failure's values.
//! An assertion only updates it and does not branch, which keeps a check cheap and leaves control flow as it was. Once
//! the code is set, the invocation stores nothing that others can see, and leaves its loops. At its end it reports the
//! failure. Only its part of clearing a shared array is still done, since the others count on those zeros.
//!
//! A formatted message may have many values, which would take registers from then on. So its assertion reports at once,
//! in a branch, and leaves only its code in the status.

use rustc_hash::FxHashSet;
use vulp_ir::OpKind::*;
use vulp_ir::{
    Attr, Builder, Copier, Function, IntPredicate, Op, Origin, Region, Result, Rewrite, Type, Value, Values,
};

use super::barrier_control::barrier_controllers;
use super::counted_loops::has_few_trips;
use crate::Target;
use crate::passes::starts_clearing;
use crate::regions::OpKey;
use crate::regions::{map_regions, yielding};

/// `kernel` must have an assertion, and every loop in it must be an `scf.while`.
pub(crate) fn lower_failures(kernel: &Function, target: &Target) -> Result<Function> {
    let mut lowerer = Lowerer {
        kernel,
        reports_values: target.options.explains_failures,
        barrier_controllers: barrier_controllers(kernel),
        status: Status::default(),
        is_clearing: false,
    };
    let mut b = Builder::like(kernel);
    let parameters = b.body.arguments.clone();
    let results = Copier::new(kernel).splice(&mut lowerer, &mut b, &kernel.body, &parameters)?;

    let is_ok = lowerer.status.is_ok(&mut b).expect("the kernel has an assertion");
    let has_failed = b.not(is_ok);
    report_if(&mut b, has_failed, |_| lowerer.status.words.to_vec())?;
    Ok(b.finish(&results))
}

/// Writes a failure's `words` to the dispatch's status, which keeps only the first that it gets.
fn report_if(b: &mut Builder, condition: Value, words: impl FnOnce(&mut Builder) -> Vec<Value>) -> Result<()> {
    let report = b.region(&[], |b, _| {
        let words = words(b);
        Ok(b.push(Fail, &words, Attr::None, &[], Vec::new()))
    })?;
    b.branch(condition, report, Region::default());
    Ok(())
}

/// A failure's `code`, and then the words of those of its `values` that the host does not know.
fn words_of(b: &mut Builder, code: Value, values: &[Value], origins: &[Origin]) -> Vec<Value> {
    let mut words = vec![code];
    for (&value, origin) in values.iter().zip(origins) {
        match origin {
            Origin::Constant(_) | Origin::Length(_) => {}
            Origin::Word(_) => words.push(value),
            Origin::Pair(_) => {
                words.extend([LowWord, HighWord].map(|half| b.single(half, &[value], Attr::None, Type::I32)));
            }
        }
    }
    words
}

/// An invocation's status at one op.
#[derive(Clone, Default)]
struct Status {
    /// As many as any assertion so far may have set, which is none if it cannot have failed. The rest are zeros.
    words: Values,
    /// Whether it has not failed. After a check this flag alone says so, which saves each a select.
    /// `None` if the code says so, by being 0, as it does on the way into and out of a region.
    is_ok: Option<Value>,
}

impl Status {
    /// Whether the invocation has not failed, or `None` if it cannot have.
    fn is_ok(&mut self, b: &mut Builder) -> Option<Value> {
        let &code = self.words.first()?;
        Some(*self.is_ok.get_or_insert_with(|| b.cmpi_constant(IntPredicate::Eq, code, 0)))
    }

    /// Takes in a check, whose failure would have these `words`. Every check overwrites them until one fails.
    fn check(&mut self, b: &mut Builder, holds: Value, words: Vec<Value>) {
        let was_ok = self.is_ok(b);
        for (index, word) in words.into_iter().enumerate() {
            match (was_ok, self.words.get_mut(index)) {
                (Some(was_ok), Some(earlier)) => *earlier = b.select(was_ok, word, *earlier),
                // No earlier failure can have set it.
                _ => self.words.push(word),
            }
        }
        self.is_ok = Some(was_ok.map_or(holds, |was_ok| b.apply(AndI, &[was_ok, holds])));
    }

    /// `values` and then the first `width` words, to pass into or out of a region.
    fn after(&self, b: &mut Builder, mut values: Values, width: usize) -> Values {
        if width == 0 {
            return values;
        }
        let zero = b.constant(Type::I32, 0);
        let mut words = self.words.clone();
        words.resize(width, zero);
        if let Some(is_ok) = self.is_ok.filter(|&is_ok| b.comparison(is_ok) != Some((IntPredicate::Eq, words[0], zero)))
        {
            words[0] = b.select(is_ok, zero, words[0]);
        }
        values.extend(words);
        values
    }

    /// The reverse: takes those words from the end of `values`, and returns the others.
    fn take(&mut self, values: &[Value], width: usize) -> Values {
        let (others, words) = values.split_at(values.len() - width);
        if width > 0 {
            self.words = words.iter().chain(self.words.iter().skip(width)).copied().collect();
            self.is_ok = None;
        }
        others.into()
    }
}

struct Lowerer<'a> {
    kernel: &'a Function,
    /// Whether the status has a failure's values, and not only its code.
    reports_values: bool,
    barrier_controllers: FxHashSet<OpKey>,
    /// At the op being copied.
    status: Status,
    /// Whether that op is a part of clearing a shared array.
    is_clearing: bool,
}

impl Rewrite for Lowerer<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        match (op.kind, op.written_memref()) {
            (Assert, _) => {
                self.assert(b, op, operands)?;
                Ok(Values::new())
            }
            (If, _) => self.copy_branch(copier, b, op, operands[0]),
            (While, _) => self.copy_loop(copier, b, op, operands),
            (Barrier, _) => {
                self.is_clearing = starts_clearing(op);
                copier.keep(self, b, op, operands)
            }
            // What a failed invocation keeps to itself does no harm.
            (_, Some(memref)) if !self.kernel.is_private(memref) && !self.is_clearing => {
                self.copy_write(copier, b, op, operands)
            }
            _ => copier.keep(self, b, op, operands),
        }
    }
}

impl Lowerer<'_> {
    /// Where the host will find each value that an assertion reports.
    fn origins(&self, assertion: &Op) -> Vec<Origin> {
        if self.reports_values { Origin::of(self.kernel, &assertion.operands[1..]) } else { Vec::new() }
    }

    fn value_words(&self, assertion: &Op) -> usize {
        self.origins(assertion).into_iter().map(Origin::words).sum()
    }

    fn reports_at_once(&self, assertion: &Op) -> bool {
        assertion.attr.formatter().is_some() && self.value_words(assertion) > 0
    }

    /// How many words of the status the assertions inside `op` may set.
    fn width_in(&self, op: &Op) -> usize {
        let assertions = self.kernel.walk_inside(op).filter(|inner| inner.kind == Assert);
        let width = |assertion| if self.reports_at_once(assertion) { 1 } else { 1 + self.value_words(assertion) };
        assertions.map(width).max().unwrap_or(0)
    }

    /// Updates the status for an assertion.
    fn assert(&mut self, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<()> {
        let holds = operands[0];
        let values = &operands[1..];
        let code = match &op.attr {
            Attr::Report(report) if !self.reports_values => {
                b.single(FailureCode, &[], Attr::Message(report.cause.clone()), Type::I32)
            }
            attr => b.single(FailureCode, values, attr.clone(), Type::I32),
        };

        let origins = self.origins(op);
        let words = if self.reports_at_once(op) {
            let fails = b.not(holds);
            let fails_first = self.status.is_ok(b).map_or(fails, |was_ok| b.apply(AndI, &[was_ok, fails]));
            report_if(b, fails_first, |b| words_of(b, code, values, &origins))?;
            vec![code]
        } else {
            words_of(b, code, values, &origins)
        };
        self.status.check(b, holds, words);
        Ok(())
    }

    /// Copies a store or an atomic so that it is skipped after a failure. A compare-and-swap then seems to succeed, so
    /// that its loop ends.
    fn copy_write(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Some(is_ok) = self.status.is_ok(b) else { return copier.keep(self, b, op, operands) };
        let write = b.region(&[], |b, _| copier.keep(self, b, op, operands))?;
        let stand_ins = match op.kind {
            AtomicRmw => &operands[..1],
            CompareExchange => &operands[3..],
            _ => &[],
        };
        Ok(b.branch(is_ok, write, yielding(stand_ins.into())))
    }

    /// Copies a branch so that each arm yields the status too.
    fn copy_branch(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, condition: Value) -> Result<Values> {
        let width = self.width_in(op);
        let before = self.status.clone();
        let arms = map_regions(b, self.kernel, op, |b, arm, _| {
            let yields = copier.splice(self, b, arm, &[])?;
            let yields = self.status.after(b, yields, width);
            self.status.clone_from(&before);
            Ok(yields)
        })?;

        copier.locate(b, op);
        let results = b.push(If, &[condition], Attr::None, &b.types(&arms[0].yields), arms);
        Ok(self.status.take(&results, width))
    }

    /// Copies a loop so that the status is a part of its state.
    fn copy_loop(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        // After a failure the state is garbage and the loop might never end, so the invocation leaves it. But it must
        // not leave the others waiting at a barrier or for their zeros, and a short loop ends anyway.
        let is_needed = self.is_clearing || self.barrier_controllers.contains(&(op as OpKey));
        let leaves_early = !is_needed && !has_few_trips(self.kernel, op);
        let width = self.width_in(op);
        let initial = self.status.after(b, operands.into(), width);
        let before = self.status.clone();

        let test = b.region(&b.types(&initial), |b, state| {
            let state = self.status.take(state, width);
            let mut outcome = copier.splice(self, b, &op.regions[0], &state)?;
            if leaves_early && let Some(is_ok) = self.status.is_ok(b) {
                outcome[0] = b.apply(AndI, &[outcome[0], is_ok]);
            }
            Ok(self.status.after(b, outcome, width))
        })?;
        let types = b.types(&test.yields[1..]);
        let body = b.region(&types, |b, passed| {
            self.status.clone_from(&before);
            let passed = self.status.take(passed, width);
            // Only an invocation that has not failed makes another trip, so its first check there needs no select.
            if leaves_early {
                self.status = Status::default();
            }
            let next = copier.splice(self, b, &op.regions[1], &passed)?;
            Ok(self.status.after(b, next, width))
        })?;

        copier.locate(b, op);
        let results = b.push(While, &initial, Attr::None, &types, vec![test, body]);
        self.status = before;
        Ok(self.status.take(&results, width))
    }
}
