//! Lets a front end build IR from mutable variables, and jumps to the end of an enclosing block.
//!
//! `break`, `continue`, `return` and the edges of a control-flow graph are all such jumps. A [`Flow`] records them in a
//! tree of statements. [`Flow::finish`] turns that into SSA with regions, so no pass ever sees a variable or a jump.

mod early_exits;
mod structurize;

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{Builder, Function, IntPredicate, MAX_DEPTH, OpId, OpKind, Result, Span, Type, Value};

/// A mutable scalar of a [`Flow`]. It reads as zero until it is written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(usize);

/// The end of a block of a [`Flow`], as the target of jumps.
#[derive(Clone, Copy, PartialEq)]
pub struct Label {
    /// True from a jump until that end is reached.
    flag: Variable,
}

/// A point in the building of a [`Flow`], which tells what was made before it from what was made after.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Mark {
    ops: usize,
    variables: usize,
}

impl Mark {
    /// Whether `variable` was made after this.
    pub fn precedes_variable(self, variable: Variable) -> bool {
        variable.0 >= self.variables
    }

    /// Whether an op that was made after this gives `value`.
    pub fn precedes_value(self, function: &Function, value: Value) -> bool {
        function.definition_id(value).is_some_and(|id| id.index() >= self.ops)
    }
}

enum Statement {
    /// Ops without regions.
    Ops(Vec<OpId>),
    /// Defines the value as what the variable holds here.
    Read(Variable, Value),
    Write(Variable, Value),
    Jump(Label),
    Block(Label, Sequence),
    If(Value, Sequence, Sequence),
    While(WhileLoop),
    For(ForLoop),
}

/// Runs `head`, then `body` if that set `proceed`, and again.
struct WhileLoop {
    head: Sequence,
    proceed: Variable,
    body: Sequence,
    span: Span,
}

/// Counts up by one. Nothing jumps out of `body`.
struct ForLoop {
    start: Value,
    end: Value,
    signed: bool,
    counter: Value,
    body: Sequence,
    span: Span,
}

type Labels = SmallVec<[Label; 4]>;

/// Statements that run in order.
#[derive(Default)]
struct Sequence {
    statements: Vec<Statement>,
    /// The enclosing blocks that it may jump out to.
    escapes: Labels,
    /// Whether its end is never reached.
    always_jumps: bool,
    /// How deep its regions must nest. What follows any number of early exits takes one level.
    height: usize,
}

impl Statement {
    /// The enclosing blocks that it may jump out to, in order and without repeats.
    fn escapes(&self) -> Labels {
        let mut labels: Labels = match self {
            Self::Jump(label) => [*label][..].into(),
            Self::Block(label, body) => body.escapes.iter().copied().filter(|other| other != label).collect(),
            Self::If(_, first, second) | Self::While(WhileLoop { head: first, body: second, .. }) => {
                first.escapes.iter().chain(&second.escapes).copied().collect()
            }
            _ => Labels::new(),
        };
        labels.sort_by_key(|label| label.flag);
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

    /// How deep its regions must nest.
    fn height(&self) -> usize {
        match self {
            Self::Block(_, body) => body.height,
            Self::For(ForLoop { body, .. }) => 1 + body.height,
            Self::If(_, first, second) | Self::While(WhileLoop { head: first, body: second, .. }) => {
                1 + first.height.max(second.height)
            }
            _ => 0,
        }
    }
}

impl Sequence {
    /// Appends `statement`, unless it cannot be reached.
    fn push(&mut self, statement: Statement) {
        if self.always_jumps {
            return;
        }
        let follows_exit = !self.escapes.is_empty();
        self.height = self.height.max(statement.height() + usize::from(follows_exit));
        for label in statement.escapes() {
            if !self.escapes.contains(&label) {
                self.escapes.push(label);
            }
        }
        self.always_jumps = statement.always_jumps();
        self.statements.push(statement);
    }

    /// Takes `ops` out, at any depth.
    fn remove(&mut self, ops: &FxHashSet<OpId>) {
        for statement in &mut self.statements {
            match statement {
                Statement::Ops(own) => own.retain(|id| !ops.contains(id)),
                Statement::Block(_, body) | Statement::For(ForLoop { body, .. }) => body.remove(ops),
                Statement::If(_, first, second) | Statement::While(WhileLoop { head: first, body: second, .. }) => {
                    first.remove(ops);
                    second.remove(ops);
                }
                Statement::Read(..) | Statement::Write(..) | Statement::Jump(_) => {}
            }
        }
    }
}

/// Builds a function from statements. It dereferences to a [`Builder`], for ops without regions.
///
/// Each construct is built by calling [`open`](Self::open) before each of its parts, and then its `close_…` method.
/// A value may be used only inside the part that defines it; variables carry values further.
///
/// ```
/// # use vulp_ir::{Flow, Type};
/// // if condition { result = x }
/// let mut flow = Flow::new("pick", false);
/// let condition = flow.parameter(Type::I1);
/// let x = flow.parameter(Type::F32);
/// let result = flow.variable(Type::F32);
/// flow.open(); // then
/// flow.write(result, x);
/// flow.open(); // else
/// flow.close_if(condition);
/// let function = flow.finish(&[result])?;
/// # Ok::<(), vulp_ir::Error>(())
/// ```
pub struct Flow {
    builder: Builder,
    /// The type of each variable.
    variables: Vec<Type>,
    /// The body, and then each part that has been opened and not yet closed.
    open: Vec<Sequence>,
    /// The ops that have been moved to the top of the function.
    hoisted: FxHashSet<OpId>,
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
    /// Starts a function with no parameters. See [`Function::is_kernel`].
    pub fn new(name: &str, is_kernel: bool) -> Self {
        let builder = Builder::new(name, is_kernel);
        Self { builder, variables: Vec::new(), open: vec![Sequence::default()], hoisted: FxHashSet::default() }
    }

    /// This point in the building.
    pub fn mark(&self) -> Mark {
        Mark { ops: self.op_count(), variables: self.variables.len() }
    }

    /// Moves the op that gives an array, a table or a view of one to the top of the function, where all parts see it.
    pub fn hoist(&mut self, memref: Value) {
        let Some(id) = self.definition_id(memref) else { return };
        if let Some(&viewed) = self.op(id).operands.first() {
            self.hoist(viewed);
        }
        if self.hoisted.insert(id) {
            self.builder.put_at_top(id);
        }
    }

    /// Fails once the function, with `extra` more ops, is too large or too deeply nested to be worth building on.
    pub fn check_limits_with(&self, extra: usize) -> Result<()> {
        // A loop opens four parts here and becomes one region.
        if self.open.len() > 4 * MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.check_size_with(self.variables.len() + extra)
    }

    /// A new variable, which can be used anywhere in the function.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.variables.push(ty);
        Variable(self.variables.len() - 1)
    }

    /// A new label, for the jumps inside a block and then for its [`close_block`](Self::close_block).
    pub fn label(&mut self) -> Label {
        Label { flag: self.variable(Type::I1) }
    }

    /// Moves the builder's new ops to the current part, and returns that part.
    fn flush(&mut self) -> &mut Sequence {
        let ops = self.builder.take_ops();
        let current = self.open.last_mut().expect("the body stays open");
        if !ops.is_empty() {
            current.push(Statement::Ops(ops));
        }
        current
    }

    /// What `variable` holds at this point.
    pub fn read(&mut self, variable: Variable) -> Value {
        let value = self.builder.argument(self.variables[variable.0]);
        self.flush().push(Statement::Read(variable, value));
        value
    }

    /// Assigns to `variable`.
    pub fn write(&mut self, variable: Variable, value: Value) {
        self.flush().push(Statement::Write(variable, value));
    }

    /// Leaves the enclosing block that has this label. Whatever follows in the current part is dropped.
    pub fn jump(&mut self, label: Label) {
        self.flush().push(Statement::Jump(label));
    }

    /// Starts a part of a block, a branch or a loop.
    pub fn open(&mut self) {
        self.flush();
        self.open.push(Sequence::default());
    }

    fn close(&mut self) -> Sequence {
        self.flush();
        self.open.pop().expect("each part is opened before it is closed")
    }

    /// Drops the part that is open, with all that it holds.
    pub fn discard(&mut self) {
        self.close();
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
        self.flush().push(Statement::While(WhileLoop { head, proceed, body, span }));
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
            return self.flush().push(Statement::For(ForLoop { start, end, signed, counter, body, span }));
        }

        // `scf.for` cannot stop early, or count in a short type, so this becomes a `while`.
        let next = self.variable(ty);
        let proceed = self.variable(Type::I1);
        self.write(next, start);

        self.open();
        let position = self.read(next);
        let less = if signed { IntPredicate::Slt } else { IntPredicate::Ult };
        let has_more = self.cmpi(less, position, end);
        self.write(proceed, has_more);

        self.open();
        self.flush().push(Statement::Read(next, counter));
        let following = self.with_constant(OpKind::AddI, counter, 1);
        self.write(next, following);
        for statement in body.statements {
            self.flush().push(statement);
        }
        self.close_while(proceed);
    }

    /// The function in SSA form, returning the last values of `results`.
    pub fn finish(mut self, results: &[Variable]) -> Result<Function> {
        let mut body = self.close();
        if !self.hoisted.is_empty() {
            body.remove(&self.hoisted);
        }
        structurize::run(&self.builder.finish(&[]), &self.variables, body, results)
    }
}
