//! The door through which front ends enter the IR: mutable variables, and jumps to the end of an enclosing block.
//!
//! `break`, `continue`, `return` and the edges of a control-flow graph are all such jumps. [`Flow::finish`] removes
//! them, so no pass ever sees one.

mod structurize;

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::{Builder, Function, IntPredicate, MAX_DEPTH, OpId, OpKind, Result, Span, Type, Value};

/// A mutable scalar. It reads as zero until it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(pub(super) usize);

/// The end of a block. Its variable is true from a jump until that end is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(super) Variable);

pub(super) enum Statement {
    Ops(Vec<OpId>),
    Read(Variable, Value),
    Write(Variable, Value),
    Jump(Label),
    Block(Label, Sequence),
    If(Value, Sequence, Sequence),
    /// Runs `head`, then `body` if that set `proceed`, and again.
    While {
        head: Sequence,
        proceed: Variable,
        body: Sequence,
        span: Span,
    },
    /// Counts up by one. Nothing jumps out of `body`.
    For {
        start: Value,
        end: Value,
        signed: bool,
        counter: Value,
        body: Sequence,
        span: Span,
    },
}

pub(super) type Labels = SmallVec<[Label; 4]>;

#[derive(Default)]
pub(super) struct Sequence {
    pub statements: Vec<Statement>,
    /// The enclosing blocks that it may jump out to.
    pub escapes: Labels,
    /// Whether its end is never reached.
    pub always_jumps: bool,
}

impl Statement {
    pub(super) fn escapes(&self) -> Labels {
        let mut labels: Labels = match self {
            Self::Jump(label) => [*label][..].into(),
            Self::Block(label, body) => body.escapes.iter().copied().filter(|other| other != label).collect(),
            Self::If(_, first, second) | Self::While { head: first, body: second, .. } => {
                first.escapes.iter().chain(&second.escapes).copied().collect()
            }
            _ => Labels::new(),
        };
        labels.sort_by_key(|label| label.0);
        labels.dedup();
        labels
    }

    fn always_jumps(&self) -> bool {
        match self {
            Self::Jump(_) => true,
            Self::Block(label, body) => body.always_jumps && !body.escapes.contains(label),
            Self::If(_, then, otherwise) => then.always_jumps && otherwise.always_jumps,
            _ => false,
        }
    }
}

impl Sequence {
    /// Appends `statement`, unless it cannot be reached.
    pub(super) fn push(&mut self, statement: Statement) {
        if self.always_jumps {
            return;
        }
        for label in statement.escapes() {
            if !self.escapes.contains(&label) {
                self.escapes.push(label);
            }
        }
        self.always_jumps = statement.always_jumps();
        self.statements.push(statement);
    }
}

/// Builds a function from statements. It dereferences to a [`Builder`], for ops without regions.
///
/// Each construct is built by calling [`open`](Self::open) before each of its parts, and then its `close_…` method.
/// A value may be used only inside the part that defines it; variables carry values further.
pub struct Flow {
    builder: Builder,
    variables: Vec<Type>,
    open: Vec<Sequence>,
}

impl Deref for Flow {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Flow {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl Flow {
    pub fn new(name: &str, is_kernel: bool) -> Self {
        Self { builder: Builder::new(name, is_kernel), variables: Vec::new(), open: vec![Sequence::default()] }
    }

    /// Fails once the function, with `extra` more ops, is too large or too deeply nested to be worth building on.
    pub fn check_limits_with(&self, extra: usize) -> Result<()> {
        // A loop opens four parts here and becomes one region.
        if self.open.len() > 4 * MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.check_size_with(self.variables.len() + extra)
    }

    pub fn variable(&mut self, ty: Type) -> Variable {
        self.variables.push(ty);
        Variable(self.variables.len() - 1)
    }

    pub fn label(&mut self) -> Label {
        Label(self.variable(Type::I1))
    }

    fn flush(&mut self) -> &mut Sequence {
        let ops = self.builder.take_ops();
        let current = self.open.last_mut().expect("the body stays open");
        if !ops.is_empty() {
            current.push(Statement::Ops(ops));
        }
        current
    }

    pub fn read(&mut self, variable: Variable) -> Value {
        let value = self.builder.argument(self.variables[variable.0]);
        self.flush().push(Statement::Read(variable, value));
        value
    }

    pub fn write(&mut self, variable: Variable, value: Value) {
        self.flush().push(Statement::Write(variable, value));
    }

    pub fn jump(&mut self, label: Label) {
        self.flush().push(Statement::Jump(label));
    }

    pub fn open(&mut self) {
        self.flush();
        self.open.push(Sequence::default());
    }

    fn close(&mut self) -> Sequence {
        self.flush();
        self.open.pop().expect("each part is opened before it is closed")
    }

    /// Ends a block of one part.
    pub fn close_block(&mut self, label: Label) {
        let body = self.close();
        self.flush().push(Statement::Block(label, body));
    }

    /// Ends a branch of two parts: then, and else.
    pub fn close_if(&mut self, condition: Value) {
        let otherwise = self.close();
        let then = self.close();
        self.flush().push(Statement::If(condition, then, otherwise));
    }

    /// Ends a loop of two parts: a head that writes `proceed`, and a body that runs if it is true.
    pub fn close_while(&mut self, proceed: Variable) {
        let body = self.close();
        let head = self.close();
        let span = self.span.clone();
        self.flush().push(Statement::While { head, proceed, body, span });
    }

    /// Opens the one part of a counted loop, and returns the counter.
    pub fn open_for(&mut self, ty: Type) -> Value {
        self.open();
        self.builder.argument(ty)
    }

    /// Ends a loop in which `counter` goes from `start` up to, but not including, `end`.
    pub fn close_for(&mut self, counter: Value, start: Value, end: Value, signed: bool) {
        let body = self.close();
        let span = self.span.clone();
        let ty = self.ty(counter);
        if body.escapes.is_empty() && !ty.is_short() {
            return self.flush().push(Statement::For { start, end, signed, counter, body, span });
        }

        // `scf.for` cannot stop early, or count in a short type.
        let next = self.variable(ty);
        let proceed = self.variable(Type::I1);
        self.write(next, start);
        self.open();
        let position = self.read(next);
        let more = self.cmpi(if signed { IntPredicate::Slt } else { IntPredicate::Ult }, position, end);
        self.write(proceed, more);
        self.open();
        self.flush().push(Statement::Read(next, counter));
        let following = self.with_constant(OpKind::AddI, counter, 1);
        self.write(next, following);
        body.statements.into_iter().for_each(|statement| self.flush().push(statement));
        self.close_while(proceed);
    }

    /// The function in SSA form, returning the last values of `results`.
    pub fn finish(mut self, results: &[Variable]) -> Result<Function> {
        let body = self.close();
        structurize::run(&self.builder.finish(&[]), &self.variables, body, results)
    }
}
