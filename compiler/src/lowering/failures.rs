//! Turns assertions into plain data flow, since a shader cannot stop.
//!
//! An invocation carries a *status*: the code of its first failure or 0, and then the words of that failure's values. An
//! assertion only updates it and does not branch, which keeps a check cheap and leaves control flow as it was. Once the code
//! is set, the invocation stores nothing that others can see, and leaves its loops. At its end it reports the failure.

use rustc_hash::FxHashSet;
use vulp_ir::{
    Attr, Builder, Copier, Function, IntPredicate, Op, OpKind, Origin, Region, Result, Rewrite, Type, Value, Values,
};

use super::OpKey;
use super::counted_loops::is_short;
use super::steering::steering_ops;
use crate::Target;

/// Every loop must be an `scf.while`.
pub(crate) fn lower_failures(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    if !kernel.contains(OpKind::Assert) {
        return Ok(None);
    }
    let explains = target.options.explains_failures;
    let mut lowerer = Lowerer { kernel, explains, steering: steering_ops(kernel), status: Values::new() };
    let mut b = Builder::like(kernel);
    let parameters = b.body.arguments.clone();
    let results = Copier::new(kernel).splice(&mut lowerer, &mut b, &kernel.body, &parameters)?;

    let has_failed = b.cmpi_constant(IntPredicate::Ne, lowerer.status[0], 0);
    let report = b.region(&[], |b, _| Ok(b.push(OpKind::Fail, &lowerer.status, Attr::None, &[], Vec::new())))?;
    b.branch(has_failed, report, Region::default());
    Ok(Some(b.finish(&results)))
}

struct Lowerer<'a> {
    kernel: &'a Function,
    /// Whether a failure's values are reported.
    explains: bool,
    steering: FxHashSet<OpKey>,
    /// The status at the op being copied, as far as any assertion so far may have set it. The rest is zeros.
    status: Values,
}

impl Rewrite for Lowerer<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        match (op.kind, op.written_memref()) {
            (OpKind::Assert, _) => {
                self.assert(b, op, operands);
                Ok(Values::new())
            }
            (OpKind::If, _) => self.branch(copier, b, op, operands[0]),
            (OpKind::While, _) => self.repeat(copier, b, op, operands),
            // What a failed invocation keeps to itself does no harm.
            (_, Some(memref)) if !self.kernel.is_private(memref) => self.write(copier, b, op, operands),
            _ => copier.keep(self, b, op, operands),
        }
    }
}

impl Lowerer<'_> {
    /// Whether the invocation has not failed, or `None` if it cannot have.
    fn is_sound(&self, b: &mut Builder) -> Option<Value> {
        self.status.first().map(|&code| b.cmpi_constant(IntPredicate::Eq, code, 0))
    }

    /// The first `width` words of the status.
    fn widened(&mut self, b: &mut Builder, width: usize) -> Values {
        while self.status.len() < width {
            self.status.push(b.constant(Type::I32, 0));
        }
        self.status[..width].into()
    }

    /// Takes the first `width` words of the status from the end of `values`, and returns the others.
    fn receive(&mut self, b: &mut Builder, values: &[Value], width: usize) -> Values {
        let (others, status) = values.split_at(values.len() - width);
        self.widened(b, width);
        self.status[..width].copy_from_slice(status);
        others.into()
    }

    fn origins(&self, assertion: &Op) -> Vec<Origin> {
        if self.explains { Origin::of(self.kernel, &assertion.operands[1..]) } else { Vec::new() }
    }

    /// How many words of the status the assertions inside `op` may set.
    fn width_in(&self, op: &Op) -> usize {
        let inside = op.regions.iter().flat_map(|region| self.kernel.walk(region));
        let width = |assertion| 1 + self.origins(assertion).into_iter().map(Origin::words).sum::<usize>();
        inside.filter(|inner| inner.kind == OpKind::Assert).map(width).max().unwrap_or(0)
    }

    fn assert(&mut self, b: &mut Builder, op: &Op, operands: &[Value]) {
        let (&holds, values) = operands.split_first().expect("an assertion has a condition");
        let own_code = match &op.attr {
            Attr::Report(report) if !self.explains => {
                b.single(OpKind::FailureCode, &[], Attr::Message(report.cause.clone()), Type::I32)
            }
            attr => b.single(OpKind::FailureCode, values, attr.clone(), Type::I32),
        };
        let zero = b.constant(Type::I32, 0);
        let mut own = vec![b.select(holds, zero, own_code)];
        for (&value, origin) in values.iter().zip(self.origins(op)) {
            match origin {
                Origin::Constant(_) | Origin::Length(_) => {}
                Origin::Word(_) => own.push(value),
                Origin::Pair(_) => own.extend(
                    [OpKind::LowWord, OpKind::HighWord].map(|half| b.single(half, &[value], Attr::None, Type::I32)),
                ),
            }
        }
        // Every check overwrites the status until one fails. A word that no earlier failure needs is free.
        let is_sound = self.is_sound(b);
        for (place, word) in own.into_iter().enumerate() {
            match (is_sound, self.status.get_mut(place)) {
                (Some(is_sound), Some(earlier)) => *earlier = b.select(is_sound, word, *earlier),
                _ => self.status.push(word),
            }
        }
    }

    /// Skips a store or an atomic after a failure. An exchange then seems to succeed, so that its loop ends.
    fn write(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Some(is_sound) = self.is_sound(b) else { return copier.keep(self, b, op, operands) };
        let done = b.region(&[], |b, _| copier.keep(self, b, op, operands))?;
        let yields = match op.kind {
            OpKind::AtomicRmw => operands[..1].into(),
            OpKind::CompareExchange => operands[3..].into(),
            _ => Values::new(),
        };
        Ok(b.branch(is_sound, done, Region { yields, ..Region::default() }))
    }

    /// Each arm yields the status too.
    fn branch(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, condition: Value) -> Result<Values> {
        let width = self.width_in(op);
        let before = self.status.clone();
        let mut arms = Vec::new();
        for arm in &op.regions {
            arms.push(b.region(&[], |b, _| {
                let mut yields = copier.splice(self, b, arm, &[])?;
                yields.extend(self.widened(b, width));
                Ok(yields)
            })?);
            self.status.clone_from(&before);
        }
        copier.locate(b, op);
        let results = b.push(OpKind::If, &[condition], Attr::None, &b.types(&arms[0].yields), arms);
        Ok(self.receive(b, &results, width))
    }

    /// The status joins the loop's state.
    fn repeat(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        // After a failure the state is garbage, and the loop might never end. But the others would wait at a barrier.
        let leaves_early = !self.steering.contains(&(op as OpKey)) && !is_short(self.kernel, op);
        let width = self.width_in(op);
        let initial = [operands, &self.widened(b, width)].concat();

        let test = b.region(&b.types(&initial), |b, state| {
            let state = self.receive(b, state, width);
            let mut outcome = copier.splice(self, b, &op.regions[0], &state)?;
            if leaves_early && let Some(is_sound) = self.is_sound(b) {
                outcome[0] = b.apply(OpKind::AndI, &[outcome[0], is_sound]);
            }
            outcome.extend(self.widened(b, width));
            Ok(outcome)
        })?;
        let types = b.types(&test.yields[1..]);
        let body = b.region(&types, |b, passed| {
            let passed = self.receive(b, passed, width);
            let mut next = copier.splice(self, b, &op.regions[1], &passed)?;
            next.extend(self.widened(b, width));
            Ok(next)
        })?;
        copier.locate(b, op);
        let results = b.push(OpKind::While, &initial, Attr::None, &types, vec![test, body]);
        Ok(self.receive(b, &results, width))
    }
}
