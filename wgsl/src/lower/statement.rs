//! Statements. Each `break`, `continue` and `return` becomes a jump to the end of a block.

use naga::{AtomicFunction, Barrier, Block, Expression, Handle, ScalarKind, Span, Statement, SwitchCase, SwitchValue};
use vulp_ir::{IntPredicate, Label, OpKind, Type, Value, Variable};

use super::operators::negated;
use super::place::Place;
use super::{Item, Lanes, Lowering};
use crate::Result;

type Spanned<'a> = (&'a Statement, &'a Span);

pub(super) fn spanned(block: &Block) -> Vec<Spanned<'_>> {
    block.span_iter().collect()
}

/// `statements`, and at any depth those inside each one that it `enters`.
pub(super) fn walk<'a>(
    statements: impl IntoIterator<Item = &'a Statement>,
    enters: fn(&Statement) -> bool,
) -> impl Iterator<Item = &'a Statement> {
    let mut pending: Vec<_> = statements.into_iter().collect();
    std::iter::from_fn(move || {
        let statement = pending.pop()?;
        match statement {
            _ if !enters(statement) => {}
            Statement::Block(block) => pending.extend(block),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => pending.extend(first.iter().chain(second)),
            Statement::Switch { cases, .. } => pending.extend(cases.iter().flat_map(|case| &case.body)),
            _ => {}
        }
        Some(statement)
    })
}

/// Whether there is a `continue` for the loop that holds `statements`.
fn continues(statements: &[Spanned<'_>]) -> bool {
    let mut own =
        walk(statements.iter().map(|statement| statement.0), |inner| !matches!(inner, Statement::Loop { .. }));
    own.any(|statement| matches!(statement, Statement::Continue))
}

/// The condition of an `if` that does nothing but `break`, and which outcome stays in the loop.
fn as_loop_test(statement: &Statement) -> Option<(Handle<Expression>, bool)> {
    let Statement::If { condition, accept, reject } = statement else { return None };
    matches!((&accept[..], &reject[..]), ([], [Statement::Break]) | ([Statement::Break], []))
        .then(|| (*condition, accept.is_empty()))
}

impl Item {
    fn map(self, mut replace: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Value(values) => Self::Value(values.iter().map(|&value| replace(value)).collect()),
            Self::Pointer(mut place) => {
                place.values_mut().into_iter().for_each(|value| *value = replace(*value));
                Self::Pointer(place)
            }
            Self::Kept(_) => unreachable!("its array would be out of reach too, so it is loaded first"),
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn statements(&mut self, statements: &[Spanned<'a>]) -> Result<()> {
        statements.iter().try_for_each(|&statement| self.statement(statement))
    }

    fn block(&mut self, block: &'a Block) -> Result<()> {
        block.span_iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, (statement, &span): Spanned<'a>) -> Result<()> {
        self.locate(span);
        self.spend(1)?;
        match *statement {
            Statement::Emit(ref range) => range.clone().try_for_each(|handle| self.evaluate(handle)),
            Statement::Block(ref block) => self.block(block),
            Statement::If { condition, ref accept, ref reject } => {
                let condition = self.value(condition)?[0];
                for arm in [accept, reject] {
                    self.b.open();
                    self.block(arm)?;
                }
                self.b.close_if(condition);
                Ok(())
            }
            Statement::Switch { selector, ref cases } => self.switch(selector, cases),
            Statement::Loop { ref body, ref continuing, break_if } => {
                self.repeat(&spanned(body), continuing, break_if, span)
            }
            Statement::Break => self.jump(self.frame.on_break),
            Statement::Continue => self.jump(self.frame.on_continue),
            Statement::Return { value } => {
                value.into_iter().try_for_each(|value| self.set_result(value))?;
                self.jump(self.frame.on_return)
            }
            Statement::ControlBarrier(Barrier::SUB_GROUP) => Err(self.error("vulp has no `subgroupBarrier`")),
            Statement::ControlBarrier(_) => {
                self.barrier();
                Ok(())
            }
            Statement::Store { pointer, value } => self.place(pointer).and_then(|place| self.assign(&place, value)),
            Statement::Atomic { pointer, fun, value, result } => {
                let old = self.atomic(pointer, fun, value)?;
                result.into_iter().try_for_each(|result| self.define(result, Item::Value(old.clone())))
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                self.barrier();
                let values = self.place(pointer).and_then(|place| self.load(&place))?;
                self.barrier();
                self.define(result, Item::Value(values))
            }
            Statement::Call { function, ref arguments, result } => {
                let values = self.call(function, arguments)?;
                result.into_iter().try_for_each(|result| self.define(result, Item::Value(values.clone())))
            }
            Statement::SubgroupBallot { result, .. }
            | Statement::SubgroupGather { result, .. }
            | Statement::SubgroupCollectiveOperation { result, .. }
            | Statement::SubgroupBallotFindBit { result, .. } => {
                let values = self.across_subgroup(statement)?;
                self.define(result, Item::Value(values.into()))
            }
            Statement::DebugPrintf { .. } => Err(self.error("vulp has no `debugPrintf`")),
            _ => Err(self.error("vulp cannot compile this statement")),
        }
    }

    pub(super) fn assign(&mut self, place: &Place, value: Handle<Expression>) -> Result<()> {
        match self.frame.function.expressions[value] {
            Expression::ZeroValue(_) => self.clear(place),
            _ => self.value(value).and_then(|values| self.store(place, &values)),
        }
    }

    fn jump(&mut self, label: Option<Label>) -> Result<()> {
        let label = label.ok_or_else(|| self.error("this jump has nowhere to go"))?;
        self.b.jump(label);
        Ok(())
    }

    fn atomic(
        &mut self,
        pointer: Handle<Expression>,
        function: AtomicFunction,
        value: Handle<Expression>,
    ) -> Result<Lanes> {
        use OpKind::*;
        let place = self.place(pointer)?;
        let scalar = self.scalar(value);
        let mut value = self.value(value)?[0];
        let is_float = scalar.kind == ScalarKind::Float;
        let is_signed = scalar.kind == ScalarKind::Sint;
        if function == AtomicFunction::Subtract {
            value = negated(&mut self.b, value);
        }
        let kind = match function {
            AtomicFunction::Add | AtomicFunction::Subtract => Some(if is_float { AddF } else { AddI }),
            AtomicFunction::And => Some(AndI),
            AtomicFunction::InclusiveOr => Some(OrI),
            AtomicFunction::ExclusiveOr => Some(XorI),
            AtomicFunction::Min => Some(if is_signed { MinSI } else { MinUI }),
            AtomicFunction::Max => Some(if is_signed { MaxSI } else { MaxUI }),
            AtomicFunction::Exchange { compare: None } => None,
            AtomicFunction::Exchange { compare: Some(expected) } => {
                let expected = self.value(expected)?[0];
                return self.on_atomic(&place, |this, cell| {
                    let old = cell.compare_exchange(&mut this.b, expected, value);
                    vec![old, this.b.cmpi(IntPredicate::Eq, old, expected)]
                });
            }
        };
        self.on_atomic(&place, |this, cell| vec![cell.update(&mut this.b, kind, value)])
    }

    fn switch(&mut self, selector: Handle<Expression>, cases: &'a [SwitchCase]) -> Result<()> {
        // Only the selectors of one clause fall through, each to the next.
        let clauses: Vec<_> = cases.split_inclusive(|case| !case.fall_through).collect();
        let default = clauses.iter().position(|clause| clause.iter().any(|case| case.value == SwitchValue::Default));
        let selector = self.value(selector)?[0];
        let mut chosen = self.word(default.unwrap_or(0) as u64);
        for (number, case) in
            (0..).zip(&clauses).flat_map(|(number, clause)| clause.iter().map(move |case| (number, case)))
        {
            let bits = match case.value {
                SwitchValue::I32(value) => value as u64,
                SwitchValue::U32(value) => value.into(),
                SwitchValue::Default => continue,
            };
            let matches = self.b.cmpi_constant(IntPredicate::Eq, selector, bits);
            let own = self.word(number);
            chosen = self.b.select(matches, own, chosen);
        }
        let end = self.b.label();
        let outer = self.frame.on_break.replace(end);
        self.b.open();
        self.choose(chosen, 0, &clauses)?;
        self.b.close_block(end);
        self.frame.on_break = outer;
        Ok(())
    }

    /// A balanced tree of branches over `clauses`, which are numbered from `first`.
    fn choose(&mut self, chosen: Value, first: usize, clauses: &[&'a [SwitchCase]]) -> Result<()> {
        if clauses.len() <= 1 {
            return clauses.iter().copied().flatten().try_for_each(|case| self.block(&case.body));
        }
        let (low, high) = clauses.split_at(clauses.len() / 2);
        let is_low = self.b.cmpi_constant(IntPredicate::Ult, chosen, (first + low.len()) as u64);
        for (first, half) in [(first, low), (first + low.len(), high)] {
            self.b.open();
            self.choose(chosen, first, half)?;
        }
        self.b.close_if(is_low);
        Ok(())
    }

    /// The expressions that `statement` gives a value, and that later statements can name.
    fn declared(&self, statement: &Statement) -> Vec<Handle<Expression>> {
        let mut defined: Vec<_> = match *statement {
            Statement::Emit(ref range) => range.clone().collect(),
            Statement::Atomic { result, .. } | Statement::Call { result, .. } => result.into_iter().collect(),
            Statement::WorkGroupUniformLoad { result, .. }
            | Statement::SubgroupBallot { result, .. }
            | Statement::SubgroupGather { result, .. }
            | Statement::SubgroupCollectiveOperation { result, .. }
            | Statement::SubgroupBallotFindBit { result, .. } => vec![result],
            _ => Vec::new(),
        };
        defined.retain(|handle| self.frame.function.named_expressions.contains_key(handle));
        defined
    }

    fn repeat(
        &mut self,
        mut body: &[Spanned<'a>],
        continuing: &'a Block,
        break_if: Option<Handle<Expression>>,
        span: Span,
    ) -> Result<()> {
        let end = self.b.label();
        let proceed = self.b.variable(Type::I1);
        let outer = (self.frame.on_break, self.frame.on_continue);
        self.frame.on_break = Some(end);
        self.b.open();

        // The test of a `for` or `while` becomes the loop's own, which needs no flag and tells the passes a range.
        self.b.open();
        let mut head = body.iter().take_while(|(statement, _)| self.declared(statement).is_empty()).enumerate();
        let test = head.find_map(|(place, (statement, _))| Some((place, as_loop_test(statement)?)));
        let more = match test.filter(|&(place, _)| !continues(&body[..place])) {
            Some((place, (condition, stays))) => {
                self.statements(&body[..place])?;
                body = &body[place + 1..];
                let condition = self.value(condition)?[0];
                if stays { condition } else { self.b.not(condition) }
            }
            None => self.b.constant(Type::I1, 1),
        };
        self.b.write(proceed, more);

        self.b.open();
        if continues(body) { self.round(body) } else { self.statements(body) }?;
        self.block(continuing)?;
        if let Some(condition) = break_if {
            let condition = self.value(condition)?[0];
            self.only_if(condition, |this| this.jump(Some(end)).map(|()| Vec::new()))?;
        }
        self.locate(span);
        self.b.close_while(proceed);
        self.b.close_block(end);
        (self.frame.on_break, self.frame.on_continue) = outer;
        Ok(())
    }

    /// A loop's body, as the block that `continue` leaves. Variables carry its `let`s out, for `continuing`.
    fn round(&mut self, body: &[Spanned<'a>]) -> Result<()> {
        let end = self.b.label();
        let mut carried = Vec::new();
        let mut variables = Vec::<Variable>::new();
        self.frame.on_continue = Some(end);
        self.b.open();
        for &statement in body {
            self.statement(statement)?;
            for handle in self.declared(statement.0) {
                let item = match self.item(handle)? {
                    Item::Kept(_) => Item::Value(self.value(handle)?),
                    item => item,
                };
                let save = |value| {
                    if self.b.constant_bits(value).is_none() {
                        let ty = self.b.ty(value);
                        variables.push(self.b.variable(ty));
                        self.b.write(variables[variables.len() - 1], value);
                    }
                    value
                };
                carried.push((handle, item.map(save)));
            }
        }
        self.b.close_block(end);
        let mut variables = variables.into_iter();
        for (handle, item) in carried {
            let restore = |value| match self.b.constant_bits(value) {
                Some(_) => value,
                None => self.b.read(variables.next().expect("each was saved")),
            };
            self.frame.items.insert(handle, item.map(restore));
        }
        Ok(())
    }
}
