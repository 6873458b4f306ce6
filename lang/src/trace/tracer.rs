//! The function that this thread is building.
//!
//! Whatever is generic over a closure is compiled again for each closure, in the crate that has the twin. So such
//! functions, here and in `control`, are kept to a few calls of plain ones.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::Location;
use std::rc::Rc;

use vulp_ir::passes::{atomic_updates, clear_shared, fast_math, optimize_arrays, racing_store};
use vulp_ir::{Error, Flow, Function, Result, Type, Value, Variable, id_from_coordinates};

use super::cloning::forget_clones;
use super::message::Messages;
use super::node::{Code, Node, slice_of};
use super::overflow::excuse_loads;
use super::{Printer, Val, unit};
use crate::types::{Data, Scalar, Shape, Storage};

/// The state of one trace.
pub(super) struct Tracer {
    pub flow: Code,
    /// What each [`Val`] stands for.
    nodes: Vec<Node>,
    /// The parameters that the twin has declared.
    pub parameters: Vec<ParameterType>,
    /// The workgroup's size, once the kernel has set it or has come to depend on the default.
    pub group_size: Option<u32>,
    /// Its width, height and depth, if the kernel has set those.
    pub group_shape: Option<[u32; 3]>,
    fast_math: bool,
    /// How many ops there were when each open [exact stretch](crate::exact) began.
    exact_starts: Vec<usize>,
    pub printer: Printer,
    /// The buffer that the kernel prints to, which comes after its own.
    pub log: Option<Value>,
    /// For each type of closure so far, a `Box<dyn Fn() -> ThatType>` that makes the host's stand-in for it.
    pub closures: HashMap<TypeId, Box<dyn Any>>,
    /// How many calls are being traced.
    pub call_depth: usize,
    /// Whether the standard library's code is being traced, whose ops keep the location of the user's call.
    pub is_in_library: bool,
    pub messages: Messages,
    /// Whether an integer's overflow is a failure.
    pub checks_overflow: bool,
    /// Set once a limit is passed. Calls are skipped from then on, so that tracing ends soon.
    error: Option<Error>,
}

/// The Rust type of a parameter, or of its elements. The IR keeps no signs or structs.
pub struct ParameterType {
    /// How the type is made of scalars.
    pub shape: Shape,
    /// Which type it is.
    pub id: TypeId,
    /// Whether the parameter is a buffer of that type.
    pub is_buffer: bool,
}

impl ParameterType {
    pub(super) fn value<T: Data>() -> Self {
        Self { shape: T::__shape(), id: TypeId::of::<T>(), is_buffer: false }
    }
}

/// A node's index in the tracer.
#[derive(Clone, Copy)]
pub struct NodeId(u32);

thread_local! {
    static TRACER: RefCell<Option<Rc<RefCell<Tracer>>>> = const { RefCell::new(None) };
}

impl Tracer {
    pub(super) fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// The same, for a node that stands for a `T`.
    pub(super) fn add<T: ?Sized>(&mut self, node: Node) -> Val<T> {
        Val::new(self.push(node))
    }

    pub(super) fn node(&self, id: NodeId) -> Node {
        self.nodes[id.0 as usize].clone()
    }

    /// The IR value of a scalar. If that is a place, it is read now.
    pub(super) fn scalar(&mut self, id: NodeId) -> Value {
        self.node(id).scalar(&mut self.flow)
    }

    pub(super) fn scalars<const N: usize>(&mut self, ids: [NodeId; N]) -> [Value; N] {
        ids.map(|id| self.scalar(id))
    }

    /// A new variable that holds a scalar.
    pub(super) fn variable_of(&mut self, id: NodeId) -> Variable {
        let value = self.scalar(id);
        let ty = self.flow.ty(value);
        let variable = self.flow.variable(ty);
        self.flow.write(variable, value);
        variable
    }

    /// Sets the location of the ops that follow.
    fn at(&mut self, location: &Location<'_>) -> &mut Self {
        if self.is_in_library {
            return self;
        }
        let span = &mut self.flow.span;
        if span.file.as_deref() != Some(location.file()) {
            span.file = Some(location.file().into());
        }
        span.line = location.line();
        span.column = location.column();
        self
    }

    /// Makes the trace fail, at the current location.
    pub(super) fn refuse(&mut self, why: String) {
        self.error.get_or_insert(Error::invalid(&self.flow.span, why));
    }

    /// Whether the function is still small and shallow enough to go on with.
    pub(super) fn is_within_limits(&mut self) -> bool {
        if self.call_depth > MAX_CALL_DEPTH {
            self.refuse(format!("calls are nested more than {MAX_CALL_DEPTH} deep; a kernel cannot recurse"));
        }
        if self.error.is_none() {
            self.error = self.flow.check_limits_with(self.nodes.len() / NODES_PER_OP).err();
        }
        self.error.is_none()
    }
}

/// A method that calls itself is stopped here.
pub(super) const MAX_CALL_DEPTH: usize = 256;

/// Nodes count toward the limit on size too, since a tree of calls could make them without making an op.
const NODES_PER_OP: usize = 8;

fn current() -> Rc<RefCell<Tracer>> {
    TRACER.with_borrow(Option::clone).expect("a twin runs only while a function is traced")
}

/// Runs `action` on this thread's tracer. It must not call a function that does so too.
pub(super) fn with_tracer<R>(action: impl FnOnce(&mut Tracer) -> R) -> R {
    action(&mut current().borrow_mut())
}

/// Like [`with_tracer`], and gives new ops the caller's location.
#[track_caller]
pub(super) fn at_caller<R>(action: impl FnOnce(&mut Tracer) -> R) -> R {
    action(current().borrow_mut().at(Location::caller()))
}

/// A scalar that `make` computes from scalar operands.
#[track_caller]
pub(crate) fn build<T: Scalar, const N: usize>(
    operands: [NodeId; N],
    make: impl FnOnce(&mut Flow, [Value; N]) -> Value,
) -> Val<T> {
    at_caller(|tracer| {
        let operands = tracer.scalars(operands);
        let value = make(&mut tracer.flow, operands);
        tracer.add(Node::Scalar(value))
    })
}

/// For `#[kernel(fast_math)]`.
pub fn set_fast_math() {
    with_tracer(|tracer| tracer.fast_math = true);
}

/// The twin of [`exact::begin`](crate::exact::begin()).
pub(crate) fn begin_exact() -> Val<()> {
    with_tracer(|tracer| tracer.exact_starts.push(tracer.flow.op_count()));
    unit()
}

/// The twin of [`exact::end`](crate::exact::end()).
pub(crate) fn end_exact() -> Val<()> {
    with_tracer(|tracer| {
        if let Some(start) = tracer.exact_starts.pop()
            && tracer.fast_math
        {
            tracer.flow.exempt_after(start);
        }
    });
    unit()
}

/// The twin of [`exact::end_flush_proof`](crate::exact::end_flush_proof()).
pub(crate) fn end_flush_proof() -> Val<()> {
    with_tracer(|tracer| {
        if let Some(&start) = tracer.exact_starts.last() {
            tracer.flow.let_flush_after(start);
        }
    });
    end_exact()
}

/// A trace in progress, during which a new tracer is this thread's.
struct Trace {
    /// The tracer to go back to.
    outer: Option<Rc<RefCell<Tracer>>>,
}

impl Trace {
    fn begin(flow: Flow) -> Self {
        forget_clones();
        let tracer = Tracer {
            flow: Code::new(flow),
            closures: HashMap::new(),
            call_depth: 0,
            is_in_library: false,
            nodes: Vec::new(),
            parameters: Vec::new(),
            group_size: None,
            group_shape: None,
            fast_math: false,
            exact_starts: Vec::new(),
            printer: Printer::default(),
            log: None,
            messages: Messages::default(),
            checks_overflow: false,
            error: None,
        };
        Self { outer: TRACER.replace(Some(Rc::new(tracer.into()))) }
    }

    fn end(self) -> Tracer {
        TRACER.replace(self.outer).and_then(Rc::into_inner).expect("nothing else holds the tracer").into_inner()
    }

    /// Ends the trace, and makes a function that returns the scalar `result`. With none, it is a kernel.
    fn finish(self, result: Option<NodeId>) -> Result<Function> {
        let mut tracer = self.end();
        if let Some(error) = tracer.error {
            return Err(error);
        }
        debug_assert!(tracer.exact_starts.is_empty(), "an exact stretch was never ended");
        let returned = result.map(|id| tracer.variable_of(id));
        let mut function = tracer.flow.flow.finish(returned.as_slice())?;
        function.group_size = tracer.group_size;
        function.group_shape = tracer.group_shape;
        function.prints = tracer.log.is_some();
        function = tracer.messages.attach(function)?;

        let with_arrays = clear_shared(function)?;
        function = optimize_arrays(with_arrays.clone())?;
        // A kernel with a racing store is launched with one invocation or not at all, so it needs no atomics.
        if result.is_none() && racing_store(&function).is_none() {
            function = atomic_updates(function, &with_arrays)?;
        }
        function = id_from_coordinates(function)?;
        if tracer.fast_math { fast_math(&function) } else { Ok(function) }
    }
}

/// What turns the log of a kernel that prints into text.
pub fn printer_of(twin: fn()) -> Printer {
    let trace = Trace::begin(Flow::new("", true));
    twin();
    trace.end().printer
}

/// A kernel, and the types of its parameters.
pub type Traced = (Function, Vec<ParameterType>);

/// Builds a kernel from its twin, which declares its own parameters.
pub fn trace_kernel(name: &str, twin: impl FnOnce()) -> Result<Traced> {
    let trace = Trace::begin(Flow::new(name, true));
    twin();
    let parameters = with_tracer(|tracer| std::mem::take(&mut tracer.parameters));
    Ok((trace.finish(None)?, parameters))
}

/// The same, with the checks that a debug build makes on integers. It is for the interpreter.
pub fn trace_checked_kernel(name: &str, twin: fn()) -> Result<Traced> {
    let (kernel, parameters) = trace_kernel(name, || {
        with_tracer(|tracer| tracer.checks_overflow = true);
        twin();
    })?;
    Ok((excuse_loads(&kernel)?, parameters))
}

/// Builds a function that returns what `body` does. It declares its parameters by calling [`parameter`].
pub fn trace_function<T: Scalar>(name: &str, body: impl FnOnce() -> Val<T>) -> Result<Function> {
    let trace = Trace::begin(Flow::new(name, false));
    let result = body();
    trace.finish(Some(result.id()))
}

/// Declares the next parameter: one in the IR for each scalar of `T`.
pub fn parameter<T: Data>() -> Val<T> {
    with_tracer(|tracer| {
        tracer.parameters.push(ParameterType::value::<T>());
        let node = Node::from_shape(&T::__shape(), &mut |ty| Node::Scalar(tracer.flow.parameter(ty)));
        let value = node.read(&mut tracer.flow);
        tracer.add(value)
    })
}

/// Declares the next parameter, a buffer. It is the place of its slice.
pub fn buffer_parameter<T: Data>() -> Val<[T]> {
    with_tracer(|tracer| {
        tracer.parameters.push(ParameterType { is_buffer: true, ..ParameterType::value::<T>() });
        let buffer = tracer.flow.parameter(Type::buffer(Storage::of::<T>().word));
        let slice = slice_of::<T>(&mut tracer.flow, buffer);
        tracer.add(slice)
    })
}

/// Declares the next parameter, a buffer of one element. It is the place of that.
#[track_caller]
pub fn element_parameter<T: Data>() -> Val<T> {
    super::index(buffer_parameter(), super::literal(0))
}
