//! The iterators of slices and arrays.

use std::array;
use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks, RChunksMut, Windows};

use vulp_ir::OpKind;

use super::items::{Items, Kind, Length};
use super::{IntoIterate, iterators, new_iterator, part};
use crate::trace::{
    Form, Reference, Val, Value, deref, index_unchecked, literal, read, refer, subslice_unchecked, tuple,
};

/// The slice that is the first part of `state`.
fn slice_of<I, T: 'static>(state: Val<I>) -> Val<[T]> {
    deref::<&'static [T]>(part(state, 0))
}

/// A reference to each element. `R` is its type.
fn elements<R: Reference<Pointee: Value + Sized> + 'static>(slice: Val<[R::Pointee]>) -> Items<R> {
    Items::indexed(Length::narrow(slice.len()), Kind::Pure, move |k| refer(index_unchecked(slice, k)).relabel())
}

/// A reference to each run of `size` elements, and unless it `is_exact` to the rest.
fn chunks<T: Value, R: 'static>(slice: Val<[T]>, size: Val<usize>, is_exact: bool) -> Items<R> {
    let whole = Length::narrow(slice.len());
    let (all, step) = whole.in_steps(size);
    let length = if is_exact { Length::narrow(whole.count / size.max(literal(1))) } else { all };
    Items::indexed(length, Kind::Pure, move |k| {
        let start = whole.compute(k, OpKind::MulI, if is_exact { size } else { step });
        let size = if is_exact { size } else { step.min(whole.compute(whole.count, OpKind::SubI, start)) };
        refer(subslice_unchecked(slice, start, size)).relabel()
    })
}

/// The same from the end of the slice, so that the rest is at its start.
fn chunks_from_end<T: Value, R: 'static>(slice: Val<[T]>, size: Val<usize>) -> Items<R> {
    let whole = Length::narrow(slice.len());
    let (length, step) = whole.in_steps(size);
    Items::indexed(length, Kind::Pure, move |k| {
        let end = whole.compute(whole.count, OpKind::SubI, whole.compute(k, OpKind::MulI, step));
        let size = step.min(end);
        refer(subslice_unchecked(slice, whole.compute(end, OpKind::SubI, size), size)).relabel()
    })
}

fn slice_form<T: Value>() -> Form {
    <&'static [T]>::__form()
}

iterators! {
    impl[T: Value] Iter<'static, T> {
        parts: [slice_form::<T>()], dummy: [].iter(),
        |state| elements(slice_of(state))
    }

    impl[T: Value] IterMut<'static, T> {
        parts: [slice_form::<T>()], dummy: [].iter_mut(),
        |state| elements(slice_of(state))
    }

    impl[T: Value, const N: usize] array::IntoIter<T, N> {
        parts: [<[T; N]>::__form()], dummy: <[T; N]>::__dummy().into_iter(),
        |state| Items::indexed(Length::narrow(literal(N)), Kind::Pure, move |k| {
            read(index_unchecked(part::<_, [T; N]>(state, 0).relabel(), k))
        })
    }

    impl[T: Value] Windows<'static, T> {
        parts: [slice_form::<T>(), usize::__form()], dummy: [].windows(1),
        |state| {
            let slice: Val<[T]> = slice_of(state);
            let size: Val<usize> = read(part(state, 1));
            let count = (slice.len() + literal(1)).saturating_sub(size.max(literal(1)));
            Items::indexed(Length::narrow(count), Kind::Pure, move |k| refer(subslice_unchecked(slice, k, size)))
        }
    }

    impl[T: Value] Chunks<'static, T> {
        parts: [slice_form::<T>(), usize::__form()], dummy: [].chunks(1),
        |state| chunks::<T, _>(slice_of(state), read(part(state, 1)), false)
    }

    impl[T: Value] ChunksMut<'static, T> {
        parts: [slice_form::<T>(), usize::__form()], dummy: [].chunks_mut(1),
        |state| chunks::<T, _>(slice_of(state), read(part(state, 1)), false)
    }

    impl[T: Value] RChunks<'static, T> {
        parts: [slice_form::<T>(), usize::__form()], dummy: [].rchunks(1),
        |state| chunks_from_end::<T, _>(slice_of(state), read(part(state, 1)))
    }

    impl[T: Value] RChunksMut<'static, T> {
        parts: [slice_form::<T>(), usize::__form()], dummy: [].rchunks_mut(1),
        |state| chunks_from_end::<T, _>(slice_of(state), read(part(state, 1)))
    }

    impl[T: Value] ChunksExact<'static, T> {
        parts: [slice_form::<T>(), usize::__form()], dummy: [].chunks_exact(1),
        |state| chunks::<T, _>(slice_of(state), read(part(state, 1)), true)
    }

    impl[T: Value] ChunksExactMut<'static, T> {
        parts: [slice_form::<T>(), usize::__form()], dummy: [].chunks_exact_mut(1),
        |state| chunks::<T, _>(slice_of(state), read(part(state, 1)), true)
    }
}

/// Each of these is the one part of its iterator's state.
macro_rules! sources {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Value, $($generics)*> IntoIterate for $ty {
            fn __into_iter(values: Val<Self>) -> Val<Self::IntoIter> {
                new_iterator(tuple((values,)))
            }
        }
    )*};
}

sources! {
    [] &'static [T];
    [] &'static mut [T];
    [const N: usize] [T; N];
    [const N: usize] &'static [T; N];
    [const N: usize] &'static mut [T; N];
}
