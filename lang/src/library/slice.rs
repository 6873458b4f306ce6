//! The methods of slices.

use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, Windows};

use vulp_macros::library;

use super::intrinsics::{check_same_length, exchange, iterator, length};
use crate::trace::OfSlice;

#[library(SliceMethods, OfSlice<_>)]
impl<T> [T] {
    fn len(&self) -> usize {
        length(self)
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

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

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        check_same_length(source.len(), self.len());
        for (element, value) in self.iter_mut().zip(source) {
            *element = *value;
        }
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

    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        iterator((self, size))
    }

    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        iterator((self, size))
    }
}
