//! Closures, and functions as values.
//!
//! The twin of a closure has the type of a *stand-in*: a closure over the host's types that is never called, and so
//! meets the same bounds. Its node holds what it captured, and a [`Body`] that is traced anew at each call.

use std::any::{Any, TypeId};
use std::cell::OnceCell;
use std::marker::PhantomData;
use std::rc::Rc;

use super::calls::enter_closure;
use super::node::Node;
use super::tracer::{NodeId, with_tracer};
use super::{Called, Val, Value, constant, never};

/// Traces a call of a closure. It is set just after the closure is made, once rustc knows the closure's parameters.
pub(super) struct Body {
    code: OnceCell<Box<dyn Fn(Frame) -> NodeId>>,
    is_library: bool,
    /// Whether it was written with `move`.
    pub(super) is_move: bool,
}

/// What a closure's body is given. Each method takes a `Val` only for its type.
#[derive(Clone, Copy)]
pub struct Frame {
    captures: NodeId,
    arguments: NodeId,
}

impl Frame {
    /// The place of a variable that was moved into the closure.
    pub fn owned<T: ?Sized>(self, index: usize, _like: Val<T>) -> Val<T> {
        Val::new(self.captures.part(index))
    }

    /// The place of a variable that it borrowed.
    pub fn borrowed<T: ?Sized>(self, index: usize, _like: Val<T>) -> Val<T> {
        Val::new(self.captures.part(index).pointee())
    }

    pub fn argument<T>(self, index: usize, _like: Val<T>) -> Val<T> {
        Val::new(self.arguments.part(index))
    }
}

/// What a closure without `move` captures of `variable`. It `is_reassigned` if the function has `variable = …`.
pub fn borrow_for_closure<T>(variable: Val<T>, is_reassigned: bool) -> NodeId {
    variable.id().captured(is_reassigned)
}

impl NodeId {
    fn captured(self, is_reassigned: bool) -> Self {
        with_tracer(|tracer| {
            let place = tracer.node(self).captured(&mut tracer.flow, is_reassigned);
            tracer.push(place.borrowed())
        })
    }

    /// The place of the closure that this is or refers to.
    fn behind_references(self) -> Self {
        let is_variable = with_tracer(|tracer| !matches!(tracer.node(self), Node::Closure(..) | Node::Blank(_)));
        if !is_variable {
            return self;
        }
        let value = self.read();
        let is_reference = with_tracer(|tracer| matches!(tracer.node(value), Node::Borrowed(_)));
        if is_reference { value.pointee().behind_references() } else { self }
    }
}

/// What a call goes to, for an `FnMut` with the parameters `A` and the result `R`: the closure where it is.
pub trait CalledInPlace<A, R> {
    fn callee(self, types: PhantomData<(A, R)>) -> NodeId;
}

macro_rules! called_in_place {
    ($(($index:tt $ty:ident))*) => {
        impl<Function: FnMut($($ty),*) -> R, R, $($ty),*> CalledInPlace<($($ty,)*), R> for Val<Function> {
            fn callee(self, _: PhantomData<(($($ty,)*), R)>) -> NodeId {
                self.id().behind_references()
            }
        }
    };
}

crate::types::for_each_tuple!(called_in_place);

/// The same for an `FnOnce`: a copy, since it may be `Copy` and be called again. Rust tries this `&self` later.
pub trait CalledOnce {
    fn callee<T>(&self, types: PhantomData<T>) -> NodeId;
}

impl<F> CalledOnce for Val<F> {
    fn callee<T>(&self, _: PhantomData<T>) -> NodeId {
        self.id().read().behind_references()
    }
}

/// A closure that has `captures`, which are values or references. It cannot be called until it is [`define`]d.
pub fn closure<F>(captures: &[NodeId], is_move: bool) -> Val<F> {
    Val::new(new_closure(captures, is_move))
}

fn new_closure(captures: &[NodeId], is_move: bool) -> NodeId {
    let captures = NodeId::aggregate(captures);
    with_tracer(|tracer| {
        let body = Body { code: OnceCell::new(), is_library: tracer.is_in_library, is_move };
        tracer.push(Node::Closure(Rc::new(body), Rc::new(tracer.node(captures))))
    })
}

/// Gives `closure` its type, which is that of `stand_in`, and its `body`.
pub fn define<F: Copy + 'static>(closure: Val<F>, stand_in: F, body: impl Fn(Frame) -> NodeId + 'static) {
    let make: Box<dyn Fn() -> F> = Box::new(move || stand_in);
    set_body(closure.id(), TypeId::of::<F>(), Box::new(make), Box::new(body));
}

fn set_body(closure: NodeId, ty: TypeId, make: Box<dyn Any>, code: Box<dyn Fn(Frame) -> NodeId>) {
    with_tracer(|tracer| {
        tracer.closures.insert(ty, make);
        if let Node::Closure(body, _) = tracer.node(closure) {
            body.code.get_or_init(|| code);
        }
    });
}

/// A closure of the type `F`, for the dummy of something that holds one.
pub fn dummy_closure<F: 'static>() -> F {
    with_tracer(|tracer| {
        let make = tracer.closures.get(&TypeId::of::<F>()).and_then(|make| make.downcast_ref::<Box<dyn Fn() -> F>>());
        make.expect("a closure is made before what holds it")()
    })
}

/// Calls the closure at `place`, or behind the references there. The caller knows that it returns an `R`.
pub fn call<F, R: Value>(place: Val<F>, arguments: &[NodeId], _result: Val<R>) -> Val<R> {
    call_node(place.id().behind_references(), NodeId::aggregate(arguments)).map_or_else(never, Val::new)
}

/// The same for a `callee` that is in no `Val`. `_types` ties its types to those that were found for it.
pub fn call_callee<A, R: Value>(
    callee: NodeId,
    _types: PhantomData<(A, R)>,
    arguments: Val<A>,
    _result: Val<R>,
) -> Val<R> {
    call_node(callee, arguments.id()).map_or_else(never, Val::new)
}

/// `None` for a blank, whose call no invocation reaches.
fn call_node(place: NodeId, arguments: NodeId) -> Option<NodeId> {
    match with_tracer(|tracer| tracer.node(place)) {
        Node::Closure(body, captures) => {
            let code = body.code.get().expect("a closure is defined before it is called");
            let _call = enter_closure(body.is_library);
            Some(code(Frame { captures: (*captures).clone().into_id(), arguments }))
        }
        Node::Blank(_) => None,
        // A variable that keeps the closure whole. The call may change what that owns, so it is given a copy.
        _ => {
            let value = place.read();
            if !with_tracer(|tracer| matches!(tracer.node(value), Node::Closure(..))) {
                return call_node(value, arguments);
            }
            let copy = super::writable(Val::<()>::new(value));
            let result = call_node(copy.id(), arguments);
            super::write(Val::new(place), super::read(copy));
            result
        }
    }
}

/// The value of a lowercase path: a `#[device]` function, or else a constant. `twin` is the path's `__call`.
pub fn named<H, Twin: Named<H, Signature>, Signature>(host: &H, twin: Twin) -> Val<H> {
    twin.value(host)
}

/// What the `__call` of a path to an `H` is. `Signature` only keeps the `impl`s apart.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use `{H}` as a value",
    label = "if this is a function, it needs `#[device]`",
    note = "one that is passed on can have at most 8 parameters"
)]
pub trait Named<H, Signature> {
    fn value(self, host: &H) -> Val<H>;
}

/// The `__call` of a path that is no device function's.
pub struct NoTwin;

impl NoTwin {
    #[allow(non_upper_case_globals, reason = "it stands in for a function")]
    pub const __call: Self = Self;
}

#[diagnostic::do_not_recommend]
impl<H: Value> Named<H, ()> for NoTwin {
    fn value(self, host: &H) -> Val<H> {
        constant(host)
    }
}

macro_rules! functions {
    ($([$($index:literal $ty:ident)*])*) => {$(
        #[diagnostic::do_not_recommend]
        impl<H, Twin, R, A, O, P: Unpin, $($ty),*> Named<H, (fn($($ty),*) -> R, A, O, P)> for Twin
        where
            H: Fn($($ty),*) -> R + Copy + 'static,
            Twin: Fn(H, $(Val<$ty>),*) -> Called<R, A, O, P> + 'static,
        {
            fn value(self, &host: &H) -> Val<H> {
                let function = closure(&[], true);
                define(function, host, move |_frame| self(host, $(Val::new(_frame.arguments.part($index))),*).result().id());
                function
            }
        }
    )*};
}

functions! {
    []
    [0 T0]
    [0 T0 1 T1]
    [0 T0 1 T1 2 T2]
    [0 T0 1 T1 2 T2 3 T3]
    [0 T0 1 T1 2 T2 3 T3 4 T4]
    [0 T0 1 T1 2 T2 3 T3 4 T4 5 T5]
    [0 T0 1 T1 2 T2 3 T3 4 T4 5 T5 6 T6]
    [0 T0 1 T1 2 T2 3 T3 4 T4 5 T5 6 T6 7 T7]
}
