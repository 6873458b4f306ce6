//! Clones of iterators, which are copies. That is wrong for one that owns a value whose `Clone` is written by hand.
//!
//! A node has no Rust type. So each type that may have such a `Clone` notes its form when a trace uses it, and an iterator
//! that owns something of that form is not cloned.

use std::any::type_name;
use std::cell::RefCell;
use std::marker::PhantomData;

use super::node::Form;
use super::tracer::at_caller;
use super::{Val, read};

thread_local! {
    /// The names and forms of those types. It is no part of the tracer, which may be in use when a form is asked for.
    static NOTED: RefCell<Vec<(&'static str, Form)>> = RefCell::default();
}

/// Tells which traits a `T` is known to have. Rust prefers an inherent constant wherever its bounds hold.
pub struct Known<T>(PhantomData<T>);

impl<T: Clone> Known<T> {
    pub const IS_CLONE: bool = true;
}

impl<T: Copy> Known<T> {
    pub const IS_COPY: bool = true;
}

/// Those constants where they do not.
pub trait NotKnown {
    const IS_CLONE: bool = false;
    const IS_COPY: bool = false;
}

impl<T> NotKnown for Known<T> {}

/// Gives back `form`, which is that of a `T`. It is noted if the type `may_have_own_clone`.
pub fn noting_clone<T>(form: Form, may_have_own_clone: bool) -> Form {
    let name = type_name::<T>();
    NOTED.with_borrow_mut(|noted| {
        if may_have_own_clone && noted.iter().all(|own| own.0 != name) {
            noted.push((name, form.clone()));
        }
    });
    form
}

/// Forgets the types of earlier traces.
pub(super) fn forget_clones() {
    NOTED.take();
}

/// A clone of the iterator at `place`.
#[track_caller]
pub fn cloned_iterator<I>(place: Val<I>) -> Val<I> {
    let copy = read(place);
    at_caller(|tracer| {
        let state = tracer.node(copy.id());
        let noted = NOTED.with_borrow(Vec::clone);
        if let Some((name, _)) = noted.iter().find(|(_, form)| state.owns(&tracer.flow, form)) {
            let advice = "let it borrow that, or put `#[device]` above a `#[derive(Clone)]`";
            tracer.refuse(format!("kernels cannot run the `Clone` of `{name}`, which this iterator may own; {advice}"));
        }
    });
    copy
}
