//! The function that this thread is building.

use std::cell::RefCell;
use std::panic::Location;

use vulp_ir::passes::{atomic_updates, clear_shared, fast_math, racing_store};
use vulp_ir::{Error, Flow, Function, Result, Span, Type, Value};

use super::node::Node;
use super::{Printer, Val};
use crate::types::{Data, Scalar};

pub(super) struct Tracer {
    pub flow: Flow,
    nodes: Vec<Node>,
    /// The parameters for the sides of the launch's grid, once the kernel has asked for them.
    sides: Option<[Value; 3]>,
    /// Set once the kernel has said, or has come to depend on it.
    pub group_size: Option<u32>,
    fast_math: bool,
    pub printer: Printer,
    /// The buffer that the kernel prints to, which comes after its own.
    pub log: Option<Value>,
    /// Set once a limit is passed. Calls are skipped from then on, so that tracing ends soon.
    error: Option<Error>,
}

/// A node's place in the tracer.
#[derive(Clone, Copy)]
pub(crate) struct NodeId(u32);

thread_local! {
    static TRACER: RefCell<Option<Tracer>> = const { RefCell::new(None) };
}

impl Tracer {
    pub(super) fn add<T: ?Sized>(&mut self, node: Node) -> Val<T> {
        self.nodes.push(node);
        Val::new(NodeId(self.nodes.len() as u32 - 1))
    }

    pub(super) fn node(&self, id: NodeId) -> Node {
        self.nodes[id.0 as usize].clone()
    }

    pub(super) fn scalar(&mut self, id: NodeId) -> Value {
        self.node(id).scalar(&mut self.flow)
    }

    /// The grid's width, height and depth. They are the kernel's last parameters, since the twin declares its own
    /// before its body runs.
    pub(super) fn sides(&mut self) -> [Value; 3] {
        let sides = *self.sides.get_or_insert_with(|| [(); 3].map(|()| self.flow.parameter(Type::I32)));
        sides.map(|side| self.flow.resize(side, Type::I64, false))
    }

    /// Makes the trace fail, at the current place.
    pub(super) fn refuse(&mut self, why: String) {
        self.error.get_or_insert(Error::invalid(&self.flow.span, why));
    }

    pub(super) fn is_within_limits(&mut self) -> bool {
        if self.error.is_none() {
            self.error = self.flow.check_limits_with(self.nodes.len() / NODES_PER_OP).err();
        }
        self.error.is_none()
    }
}

/// Nodes count toward the limit on size too, since a tree of calls could make them without making an op.
const NODES_PER_OP: usize = 8;

pub(super) fn with<R>(action: impl FnOnce(&mut Tracer) -> R) -> R {
    TRACER.with_borrow_mut(|tracer| action(tracer.as_mut().expect("a twin runs only while a function is traced")))
}

/// Like [`with`], and gives new ops the caller's place.
#[track_caller]
pub(super) fn here<R>(action: impl FnOnce(&mut Tracer) -> R) -> R {
    let caller = Location::caller();
    with(|tracer| {
        let span = &mut tracer.flow.span;
        let file = span.file.take().filter(|file| **file == *caller.file()).unwrap_or_else(|| caller.file().into());
        *span = Span { file: Some(file), line: caller.line(), column: caller.column(), location: None };
        action(tracer)
    })
}

/// A scalar that `make` computes from scalar operands.
#[track_caller]
pub(crate) fn build<T: Scalar, const N: usize>(
    operands: [NodeId; N],
    make: impl FnOnce(&mut Flow, [Value; N]) -> Value,
) -> Val<T> {
    here(|tracer| {
        let operands = operands.map(|id| tracer.scalar(id));
        let value = make(&mut tracer.flow, operands);
        tracer.add(Node::Scalar(value))
    })
}

/// For `#[kernel(fast_math)]`.
pub fn set_fast_math() {
    with(|tracer| tracer.fast_math = true);
}

/// Runs `body` under a new tracer, and returns that too.
fn run<R>(flow: Flow, body: impl FnOnce() -> R) -> (R, Tracer) {
    let (nodes, sides, group_size, fast_math, printer, log, error) = Default::default();
    let outer = TRACER.replace(Some(Tracer { flow, nodes, sides, group_size, fast_math, printer, log, error }));
    (body(), TRACER.replace(outer).expect("the tracer was set above"))
}

fn trace(name: &str, is_kernel: bool, body: impl FnOnce() -> Option<NodeId>) -> Result<Function> {
    let (result, mut tracer) = run(Flow::new(name, is_kernel), body);
    let results: Vec<_> = result
        .into_iter()
        .map(|id| {
            let value = tracer.scalar(id);
            let ty = tracer.flow.ty(value);
            let variable = tracer.flow.variable(ty);
            tracer.flow.write(variable, value);
            variable
        })
        .collect();
    let mut function = tracer.error.map_or_else(|| tracer.flow.finish(&results), Err)?;
    (function.group_size, function.prints) = (tracer.group_size, tracer.log.is_some());
    let function = clear_shared(function)?;
    // A kernel in which all store to one place is launched with one invocation, or not at all.
    let may_collide = is_kernel && racing_store(&function).is_none();
    let function = if may_collide { atomic_updates(function)? } else { function };
    if tracer.fast_math { fast_math(&function) } else { Ok(function) }
}

/// What turns the log of a kernel that prints into text.
pub fn printer_of(twin: fn()) -> Printer {
    run(Flow::new("", true), twin).1.printer
}

/// Builds a kernel from its twin, which declares its own parameters.
pub fn trace_kernel(name: &str, twin: fn()) -> Result<Function> {
    trace(name, true, || {
        twin();
        None
    })
}

/// Builds a function that returns what `body` does. It declares its parameters by calling [`parameter`].
pub fn trace_function<T: Scalar>(name: &str, body: impl FnOnce() -> Val<T>) -> Result<Function> {
    trace(name, false, || Some(body().id()))
}

/// Declares the next parameter: one in the IR for each scalar of `T`.
pub fn parameter<T: Data>() -> Val<T> {
    with(|tracer| {
        let node = Node::from_shape(&T::__shape(), &mut |ty| Node::Scalar(tracer.flow.parameter(ty)));
        tracer.add(node)
    })
}
