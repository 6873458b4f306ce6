//! The methods of slices, but for those that search and sort.
//!
//! An invocation runs on after a failed assertion, so what follows one clamps its indices.

use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks, RChunksMut, Windows};

use vulp_macros::library;

use super::intrinsics::{at, at_mut, check_same_length, chunk, exchange, is_inside, iterator, length, start_of};
use crate::trace::{OfSlice, Positions, SliceIndex, Value};

#[library(SliceMethods, OfSlice<_>)]
impl<T> [T] {
    fn len(&self) -> usize {
        length(self)
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn iter(&self) -> Iter<'_, T> {
        iterator((self,))
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        iterator((self,))
    }

    fn windows(&self, size: usize) -> Windows<'_, T> {
        assert!(size != 0, "window size must be non-zero");
        iterator((self, size))
    }

    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        iterator((self, size))
    }

    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        iterator((self, size))
    }

    fn rchunks(&self, size: usize) -> RChunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        iterator((self, size))
    }

    fn rchunks_mut(&mut self, size: usize) -> RChunksMut<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        iterator((self, size))
    }

    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        iterator((self, size))
    }

    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        iterator((self, size))
    }
}

#[library(SliceParts, OfSlice<_>)]
impl<T> [T] {
    fn get<I: SliceIndex<T> + Value>(&self, index: I) -> Option<&I::Output> {
        if is_inside(self, index) { Some(at(self, index)) } else { None }
    }

    fn get_mut<I: SliceIndex<T> + Value>(&mut self, index: I) -> Option<&mut I::Output> {
        if is_inside(self, index) { Some(at_mut(self, index)) } else { None }
    }

    fn first(&self) -> Option<&T> {
        self.get(0_usize)
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0_usize)
    }

    fn last(&self) -> Option<&T> {
        if length(self) == 0 { None } else { Some(at(self, length(self) - 1)) }
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        if length(self) == 0 { None } else { Some(at_mut(self, length(self) - 1)) }
    }

    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        assert!(middle <= length(self), "mid > len");
        let middle = middle.min(length(self));
        (at(self, ..middle), at(self, middle..))
    }

    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        assert!(middle <= length(self), "mid > len");
        let middle = middle.min(length(self));
        (at_mut(self, ..middle), at_mut(self, middle..))
    }

    fn split_at_checked(&self, middle: usize) -> Option<(&[T], &[T])> {
        if middle <= length(self) { Some((at(self, ..middle), at(self, middle..))) } else { None }
    }

    fn split_at_mut_checked(&mut self, middle: usize) -> Option<(&mut [T], &mut [T])> {
        if middle <= length(self) { Some((at_mut(self, ..middle), at_mut(self, middle..))) } else { None }
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        if let [first, rest @ ..] = self { Some((first, rest)) } else { None }
    }

    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        if let [first, rest @ ..] = self { Some((first, rest)) } else { None }
    }

    fn split_last(&self) -> Option<(&T, &[T])> {
        if let [rest @ .., last] = self { Some((last, rest)) } else { None }
    }

    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        if let [rest @ .., last] = self { Some((last, rest)) } else { None }
    }

    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        if N <= length(self) { Some(chunk::<[T; N], _>(self, 0)) } else { None }
    }

    fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        if N <= length(self) { Some(chunk::<[T; N], _>(self, 0)) } else { None }
    }

    fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        if N <= length(self) { Some(chunk::<[T; N], _>(self, length(self) - N)) } else { None }
    }

    fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        if N <= length(self) { Some(chunk::<[T; N], _>(self, length(self) - N)) } else { None }
    }

    fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        if N <= length(self) { Some((chunk::<[T; N], _>(self, 0), at(self, N..))) } else { None }
    }

    fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> {
        if N <= length(self) { Some((chunk::<[T; N], _>(self, 0), at_mut(self, N..))) } else { None }
    }

    fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        if N > length(self) {
            return None;
        }
        let start = length(self) - N;
        Some((at(self, ..start), chunk::<[T; N], _>(self, start)))
    }

    fn split_last_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T], &mut [T; N])> {
        if N > length(self) {
            return None;
        }
        let start = length(self) - N;
        Some((at_mut(self, ..start), chunk::<[T; N], _>(self, start)))
    }
}

#[library(SliceUpdates, OfSlice<_>)]
impl<T> [T] {
    fn swap(&mut self, a: usize, b: usize) {
        exchange(&mut self[a], &mut self[b]);
    }

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for element in self {
            *element = value;
        }
    }

    fn fill_with<F: FnMut() -> T>(&mut self, mut value: F) {
        for element in self {
            *element = value();
        }
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        check_same_length(source.len(), self.len());
        for (element, value) in self.iter_mut().zip(source) {
            *element = *value;
        }
    }

    // Only for a `Copy` type, since any other `clone` may do more than copy.
    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        assert!(length(self) == length(source), "destination and source slices have different lengths");
        for (element, value) in self.iter_mut().zip(source) {
            *element = *value;
        }
    }

    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(length(self) == length(other), "destination and source slices have different lengths");
        for (a, b) in self.iter_mut().zip(other) {
            exchange(a, b);
        }
    }

    fn copy_within<R: SliceIndex<T, Output = [T]> + Positions + Value>(&mut self, source: R, destination: usize)
    where
        T: Copy,
    {
        let count = length(&self[source]);
        let start = start_of(source);
        let fits = destination <= length(self) - count;
        assert!(fits, "dest is out of bounds");
        let count = if fits { count } else { 0 };
        for step in 0..count {
            // Where the two overlap, each element is read before it is overwritten.
            let offset = if destination <= start { step } else { count - 1 - step };
            *at_mut(self, destination + offset) = *at(self, start + offset);
        }
    }

    fn reverse(&mut self) {
        let count = length(self);
        for index in 0..count / 2 {
            exchange(at_mut(self, index), at_mut(self, count - 1 - index));
        }
    }

    fn rotate_left(&mut self, count: usize) {
        assert!(count <= length(self), "assertion failed: mid <= self.len()");
        rotate(self, count.min(length(self)));
    }

    fn rotate_right(&mut self, count: usize) {
        assert!(count <= length(self), "assertion failed: k <= self.len()");
        rotate(self, length(self).saturating_sub(count));
    }
}

/// Moves the elements before `middle`, which is at most the length, to the end.
#[library]
fn rotate<T>(slice: &mut [T], middle: usize) {
    at_mut(slice, ..middle).reverse();
    at_mut(slice, middle..).reverse();
    slice.reverse();
}
