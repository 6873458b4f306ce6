//! Turns a [`Flow`](super::Flow)'s variables into SSA values and its jumps into flags.
//!
//! A jump sets its label's flag. Whatever follows a statement that may jump runs under a test of those flags, and so
//! does the next round of a loop. No code is copied, so a point that all invocations reach together stays one point.

use std::collections::BTreeMap;
use std::vec::IntoIter;

use rustc_hash::FxHashSet;

use super::{Labels, Sequence, Statement};
use crate::passes::dce;
use crate::{Attr, Builder, Copier, Function, Keep, OpKind, Region, Result, Type, Value, Values, Variable};

pub(super) fn run(source: &Function, types: &[Type], body: Sequence, results: &[Variable]) -> Result<Function> {
    let mut b = Builder::like(source);
    let mut copier = Copier::new(source);
    copier.bind(&source.body.arguments, &b.body.arguments);
    // Only the constants are left in the body of `source`.
    for op in source.ops_in(&source.body) {
        copier.visit(&mut Keep, &mut b, op)?;
    }
    let mut returns = FxHashSet::default();
    // Only a barrier needs to know who has returned.
    if source.is_kernel && source.ops.iter().any(|op| op.kind == OpKind::Barrier) {
        find_returns(source, &body, &mut returns);
    }
    let mut lowering = Lowering { copier, types, returns, current: vec![None; types.len()], overwritten: Vec::new() };
    lowering.sequence(&mut b, body.statements.into_iter())?;
    let results = lowering.read_all(&mut b, results);
    // Regions yield every variable that they write, needed or not.
    dce(&b.finish(&results))
}

/// Adds the label of each block after which the function does nothing more, given that `tail` is the last that it runs.
fn find_returns(source: &Function, tail: &Sequence, returns: &mut FxHashSet<Variable>) {
    let does_nothing = |statement: &Statement| match statement {
        Statement::Read(..) | Statement::Write(..) => true,
        Statement::Jump(label) => returns.contains(&label.0),
        Statement::Ops(ops) => ops.iter().all(|&id| !source.op(id).kind.has_effects()),
        _ => false,
    };
    match tail.statements.iter().rfind(|statement| !does_nothing(statement)) {
        Some(Statement::Block(label, body)) => {
            returns.insert(label.0);
            find_returns(source, body, returns);
        }
        Some(Statement::If(_, then, otherwise)) => {
            find_returns(source, then, returns);
            find_returns(source, otherwise, returns);
        }
        _ => {}
    }
}

struct Lowering<'a> {
    copier: Copier<'a>,
    types: &'a [Type],
    /// The labels to which a jump ends the kernel.
    returns: FxHashSet<Variable>,
    current: Vec<Option<Value>>,
    /// What each write replaced, so that a region's writes can be undone when it ends.
    overwritten: Vec<(Variable, Option<Value>)>,
}

type Writes = BTreeMap<Variable, Value>;

impl Lowering<'_> {
    fn read(&self, b: &mut Builder, variable: Variable) -> Value {
        self.current[variable.0].unwrap_or_else(|| b.constant(self.types[variable.0], 0))
    }

    fn read_all(&self, b: &mut Builder, variables: &[Variable]) -> Values {
        variables.iter().map(|&variable| self.read(b, variable)).collect()
    }

    fn write(&mut self, variable: Variable, value: Value) {
        self.overwritten.push((variable, self.current[variable.0].replace(value)));
    }

    fn write_all(&mut self, variables: &[Variable], values: &[Value]) {
        variables.iter().zip(values).for_each(|(&variable, &value)| self.write(variable, value));
    }

    fn write_flag(&mut self, b: &mut Builder, variable: Variable, set: bool) {
        self.write(variable, b.constant(Type::I1, set.into()));
    }

    /// Undoes the writes made since `mark`, and returns the values that they left.
    fn undo(&mut self, mark: usize) -> Writes {
        let mut writes = Writes::new();
        for (variable, old) in self.overwritten.drain(mark..).rev() {
            if let Some(new) = std::mem::replace(&mut self.current[variable.0], old) {
                writes.entry(variable).or_insert(new);
            }
        }
        writes
    }

    fn sequence(&mut self, b: &mut Builder, mut statements: IntoIter<Statement>) -> Result<()> {
        while let Some(statement) = statements.next() {
            let escapes = statement.escapes();
            if escapes.is_empty() || statements.len() == 0 {
                self.statement(b, statement)?;
                continue;
            }
            return match statement {
                // `if c { jump }; rest` needs no flag: the rest is the other arm.
                Statement::If(condition, mut then, mut otherwise) if then.always_jumps || otherwise.always_jumps => {
                    if then.always_jumps { &mut otherwise } else { &mut then }.statements.extend(statements);
                    self.statement(b, Statement::If(condition, then, otherwise))
                }
                statement => {
                    self.statement(b, statement)?;
                    self.unless_jumped(b, &escapes, statements)
                }
            };
        }
        Ok(())
    }

    fn unless_jumped(&mut self, b: &mut Builder, labels: &Labels, statements: IntoIter<Statement>) -> Result<()> {
        let flags: Values = labels.iter().map(|label| self.read(b, label.0)).collect();
        match flags.into_iter().reduce(|either, flag| b.apply(OpKind::OrI, &[either, flag])) {
            Some(jumped) => self.branch(b, jumped, Vec::new().into_iter(), statements),
            None => self.sequence(b, statements),
        }
    }

    fn statement(&mut self, b: &mut Builder, statement: Statement) -> Result<()> {
        match statement {
            Statement::Ops(ops) => {
                let source = self.copier.source;
                ops.into_iter().try_for_each(|id| self.copier.visit(&mut Keep, b, source.op(id)))?;
            }
            Statement::Read(variable, value) => self.copier.bind(&[value], &[self.read(b, variable)]),
            Statement::Write(variable, value) => self.write(variable, self.copier.get(value)),
            Statement::Jump(label) => {
                if self.returns.contains(&label.0) {
                    b.push(OpKind::Returned, &[], Attr::None, &[], Vec::new());
                }
                self.write_flag(b, label.0, true);
            }
            Statement::Block(label, body) => {
                self.write_flag(b, label.0, false);
                self.sequence(b, body.statements.into_iter())?;
            }
            Statement::If(condition, then, otherwise) => self.branch(
                b,
                self.copier.get(condition),
                then.statements.into_iter(),
                otherwise.statements.into_iter(),
            )?,
            Statement::While { head, proceed, body, span } => {
                b.span = span;
                self.while_loop(b, head, proceed, body)?
            }
            Statement::For { start, end, signed, counter, body, span } => {
                b.span = span;
                self.for_loop(b, [start, end].map(|bound| self.copier.get(bound)), signed, counter, body)?
            }
        }
        Ok(())
    }

    fn arm(&mut self, b: &mut Builder, statements: IntoIter<Statement>) -> Result<(Region, Writes)> {
        let mark = self.overwritten.len();
        let region = b.region(&[], |b, _| self.sequence(b, statements).map(|()| Values::new()))?;
        Ok((region, self.undo(mark)))
    }

    fn branch(
        &mut self,
        b: &mut Builder,
        condition: Value,
        then: IntoIter<Statement>,
        otherwise: IntoIter<Statement>,
    ) -> Result<()> {
        let arms = [self.arm(b, then)?, self.arm(b, otherwise)?];
        let written = sorted(arms.iter().flat_map(|(_, writes)| writes.keys().copied()).collect());
        let [then, otherwise] = arms.map(|(region, writes)| {
            let last = |variable| writes.get(variable).copied().unwrap_or_else(|| self.read(b, *variable));
            Region { yields: written.iter().map(last).collect(), ..region }
        });
        let results = b.branch(condition, then, otherwise);
        self.write_all(&written, &results);
        Ok(())
    }

    /// A loop's region. Its arguments are `leading`, if any, and then `state`, which it also yields after what `fill`
    /// returns.
    fn loop_region(
        &mut self,
        b: &mut Builder,
        leading: Option<Type>,
        state: &[Variable],
        fill: impl FnOnce(&mut Self, &mut Builder, &[Value]) -> Result<Option<Value>>,
    ) -> Result<Region> {
        let types: Vec<Type> = leading.into_iter().chain(state.iter().map(|variable| self.types[variable.0])).collect();
        let mark = self.overwritten.len();
        let region = b.region(&types, |b, arguments| {
            let (leading, carried) = arguments.split_at(arguments.len() - state.len());
            self.write_all(state, carried);
            let first = fill(self, b, leading)?;
            Ok(first.into_iter().chain(self.read_all(b, state)).collect())
        });
        self.undo(mark);
        region
    }

    fn while_loop(&mut self, b: &mut Builder, head: Sequence, proceed: Variable, body: Sequence) -> Result<()> {
        let state = written_in(&[&head, &body]);
        let span = b.span.clone();
        let initial = self.read_all(b, &state);
        let before = self.loop_region(b, None, &state, |this, b, _| {
            this.write_flag(b, proceed, false);
            this.unless_jumped(b, &body.escapes, head.statements.into_iter())?;
            Ok(Some(this.read(b, proceed)))
        })?;
        let after = self
            .loop_region(b, None, &state, |this, b, _| this.sequence(b, body.statements.into_iter()).map(|()| None))?;
        b.span = span;
        let results = b.push(OpKind::While, &initial, Attr::None, &b.types(&initial), vec![before, after]);
        self.write_all(&state, &results);
        Ok(())
    }

    fn for_loop(
        &mut self,
        b: &mut Builder,
        bounds: [Value; 2],
        signed: bool,
        counter: Value,
        body: Sequence,
    ) -> Result<()> {
        let state = written_in(&[&body]);
        let ty = b.ty(bounds[0]);
        let span = b.span.clone();
        let initial = self.read_all(b, &state);
        let region = self.loop_region(b, Some(ty), &state, |this, b, position| {
            this.copier.bind(&[counter], position);
            this.sequence(b, body.statements.into_iter()).map(|()| None)
        })?;
        b.span = span;
        let operands = [&bounds[..], &[b.constant(ty, 1)], &initial].concat();
        let attr = if signed { Attr::None } else { Attr::Unsigned };
        let results = b.push(OpKind::For, &operands, attr, &b.types(&initial), vec![region]);
        self.write_all(&state, &results);
        Ok(())
    }
}

fn written_in(sequences: &[&Sequence]) -> Vec<Variable> {
    let mut pending = sequences.to_vec();
    let mut written = Vec::new();
    while let Some(sequence) = pending.pop() {
        for statement in &sequence.statements {
            match statement {
                Statement::Write(variable, _) => written.push(*variable),
                Statement::Jump(label) => written.push(label.0),
                Statement::Block(_, body) | Statement::For { body, .. } => pending.push(body),
                Statement::If(_, first, second) | Statement::While { head: first, body: second, .. } => {
                    pending.extend([first, second])
                }
                Statement::Ops(_) | Statement::Read(..) => {}
            }
        }
    }
    sorted(written)
}

fn sorted(mut variables: Vec<Variable>) -> Vec<Variable> {
    variables.sort();
    variables.dedup();
    variables
}
