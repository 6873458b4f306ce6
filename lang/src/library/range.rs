//! The methods that ranges have besides those of iterators.

use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

use vulp_macros::library;

use super::intrinsics::bounds;
use crate::trace::Preferred;

#[library(OfRange, Preferred<_>)]
impl<T: PartialOrd> Range<T> {
    fn contains(&self, value: &T) -> bool {
        self.start <= *value && *value < self.end
    }

    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[library(OfInclusive, Preferred<_>)]
impl<T: PartialOrd> RangeInclusive<T> {
    fn contains(&self, value: &T) -> bool {
        let (start, end, is_exhausted) = *bounds(self);
        start <= *value && if is_exhausted { *value < end } else { *value <= end }
    }

    fn is_empty(&self) -> bool {
        let (start, end, is_exhausted) = *bounds(self);
        is_exhausted || !(start <= end)
    }

    fn start(&self) -> &T {
        &bounds(self).0
    }

    fn end(&self) -> &T {
        &bounds(self).1
    }
}

#[library(OfFrom, Preferred<_>)]
impl<T: PartialOrd> RangeFrom<T> {
    fn contains(&self, value: &T) -> bool {
        self.start <= *value
    }
}

#[library(OfTo, Preferred<_>)]
impl<T: PartialOrd> RangeTo<T> {
    fn contains(&self, value: &T) -> bool {
        *value < self.end
    }
}

#[library(OfToInclusive, Preferred<_>)]
impl<T: PartialOrd> RangeToInclusive<T> {
    fn contains(&self, value: &T) -> bool {
        *value <= self.end
    }
}
