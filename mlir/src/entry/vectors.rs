//! The `vector` dialect, on lists of scalars in row-major order.
//!
//! Lanes are separate values, and cannot be indexed at run time. So a dynamic position becomes a select for each
//! sub-vector that it may name.

use vulp_ir::{Attr, Builder, Flags, IntPredicate, Op, OpKind, Type, Value};

use super::flatten::{Flattener, Lanes};

/// A sub-vector that a position may name.
#[derive(Clone, Copy)]
struct Candidate {
    /// Its index among the sub-vectors of its size.
    index: usize,
    /// The `i1` that says whether it is the one.
    is_chosen: Value,
}

impl Flattener<'_> {
    /// Copies an op of the `vector` dialect, and returns the lanes of its result.
    pub(super) fn vector_op(&self, b: &mut Builder, op: &Op) -> Lanes {
        match (op.kind, &op.attr) {
            (OpKind::Broadcast, _) => self.broadcast(op),
            (OpKind::Extract, _) => self.extract(b, op),
            (OpKind::Insert, _) => self.insert(b, op),
            (_, &Attr::Combine(Some(kind))) => self.reduce(b, op, kind),
            _ => op.operands.iter().map(|&element| self.scalar(element)).collect(),
        }
    }

    /// The shape of a vector. A scalar's is empty.
    fn shape(&self, value: Value) -> Vec<u64> {
        self.source.ty(value).shaped().and_then(|shaped| shaped.fixed_shape()).unwrap_or_default()
    }

    fn broadcast(&self, op: &Op) -> Lanes {
        let lanes = self.get(op.operands[0]);
        let from = self.shape(op.operands[0]);
        let to = self.shape(op.results[0]);
        let source_lane = |mut rest: u64| {
            let mut lane = 0;
            let mut stride = 1;
            // From the innermost axis out. Along one that is stretched from a size of 1, the coordinate is 0.
            for (from, to) in from.iter().rev().zip(to.iter().rev()) {
                lane += rest % to % from * stride;
                rest /= to;
                stride *= from;
            }
            lanes[lane as usize]
        };
        (0..to.iter().product()).map(source_lane).collect()
    }

    fn extract(&self, b: &mut Builder, op: &Op) -> Lanes {
        let whole = self.get(op.operands[0]);
        let (mut candidates, size) = self.candidates(b, op, &op.operands);
        let Some(last) = candidates.pop() else { return whole };
        let extract_lane = |lane: usize| {
            let mut value = whole[last.index * size + lane];
            for candidate in &candidates {
                value = b.select(candidate.is_chosen, whole[candidate.index * size + lane], value);
            }
            value
        };
        (0..size).map(extract_lane).collect()
    }

    fn insert(&self, b: &mut Builder, op: &Op) -> Lanes {
        let part = self.get(op.operands[0]);
        let mut whole = self.get(op.operands[1]).to_vec();
        let (candidates, size) = self.candidates(b, op, &op.operands[1..]);
        for candidate in &candidates {
            for (old, &new) in whole[candidate.index * size..].iter_mut().zip(&*part) {
                *old = if candidates.len() == 1 { new } else { b.select(candidate.is_chosen, new, *old) };
            }
        }
        whole.into()
    }

    /// Combines the lanes in order by the op `kind`, after the accumulator if there is one.
    fn reduce(&self, b: &mut Builder, op: &Op, kind: OpKind) -> Lanes {
        let lanes = self.get(op.operands[0]);
        let accumulator = op.operands.get(1).map(|&start| self.scalar(start));
        let combine = |so_far, next| {
            let value = b.apply(kind, &[so_far, next]);
            b.annotate((op.notes.flags & Flags::FAST & kind.flags()).into());
            value
        };
        let total = accumulator.into_iter().chain(lanes.iter().copied()).reduce(combine);
        total.into_iter().collect()
    }

    /// The sub-vectors that the position of `op` may name, and how many lanes each has. `operands` are the vector and
    /// then the dynamic indices. An index that is out of range counts as 0.
    fn candidates(&self, b: &mut Builder, op: &Op, operands: &[Value]) -> (Vec<Candidate>, usize) {
        let sizes = self.shape(operands[0]);
        let position = op.attr.integers();
        let mut dynamic = operands[1..].iter();
        let mut candidates = vec![Candidate { index: 0, is_chosen: b.constant(Type::I1, 1) }];
        for (&written, &size) in position.iter().zip(&sizes) {
            let inner_index = |outer: Candidate, index: u64| outer.index * size as usize + index as usize;
            let operand = if written == Attr::DYNAMIC { dynamic.next() } else { None };
            let Some(&operand) = operand else {
                for candidate in &mut candidates {
                    candidate.index = inner_index(*candidate, if written < size { written } else { 0 });
                }
                continue;
            };

            let index = self.scalar(operand);
            let in_range = b.cmpi_constant(IntPredicate::Ult, index, size);
            let zero = b.constant(b.ty(index), 0);
            let index = b.select(in_range, index, zero);
            for outer in std::mem::take(&mut candidates) {
                for case in 0..size {
                    let is_case = b.cmpi_constant(IntPredicate::Eq, index, case);
                    let is_chosen = b.apply(OpKind::AndI, &[outer.is_chosen, is_case]);
                    candidates.push(Candidate { index: inner_index(outer, case), is_chosen });
                }
            }
        }
        let size: u64 = sizes[position.len()..].iter().product();
        (candidates, size as usize)
    }
}
