//! The `vector` dialect, on lists of scalars in row-major order.

use vulp_ir::{Attr, Builder, Flags, IntPredicate, Op, OpKind, Type, Value};

use super::flatten::{Flattener, Lanes};

fn shape(ty: Type) -> Vec<u64> {
    ty.shaped().and_then(|shaped| shaped.fixed_shape()).unwrap_or_default()
}

impl Flattener<'_> {
    pub(super) fn on_vectors(&self, b: &mut Builder, op: &Op) -> Lanes {
        let first = self.get(op.operands[0]);
        match (op.kind, &op.attr) {
            (OpKind::Broadcast, _) => {
                let from = shape(self.source.ty(op.operands[0]));
                let to = shape(self.source.ty(op.results[0]));
                let source = |mut rest: u64| {
                    let mut lane = 0;
                    let mut stride = 1;
                    for (from, to) in from.iter().rev().zip(to.iter().rev()) {
                        (lane, rest, stride) = (lane + rest % to % from * stride, rest / to, stride * from);
                    }
                    first[lane as usize]
                };
                (0..to.iter().product()).map(source).collect()
            }
            (OpKind::Extract, _) => {
                let (mut parts, size) = self.parts(b, op, 0);
                let Some((start, _)) = parts.pop() else { return first };
                let lane = |lane: usize| {
                    parts.iter().fold(first[start + lane], |other, &(start, chosen)| {
                        b.select(chosen, first[start + lane], other)
                    })
                };
                (0..size).map(lane).collect()
            }
            (OpKind::Insert, _) => {
                let (parts, _) = self.parts(b, op, 1);
                let mut whole = self.get(op.operands[1]).to_vec();
                for &(start, chosen) in &parts {
                    for (old, &new) in whole[start..].iter_mut().zip(&*first) {
                        *old = if parts.len() == 1 { new } else { b.select(chosen, new, *old) };
                    }
                }
                whole.into()
            }
            (_, &Attr::Combine(Some(kind))) => {
                let start = op.operands[1..].iter().map(|&start| self.scalar(start));
                let combine = |so_far, next| {
                    let value = b.apply(kind, &[so_far, next]);
                    b.annotate((op.notes.flags & Flags::FAST & kind.flags()).into());
                    value
                };
                start.chain(first.iter().copied()).reduce(combine).into_iter().collect()
            }
            _ => op.operands.iter().map(|&element| self.scalar(element)).collect(),
        }
    }

    /// The parts of operand `vector` that an op's position may name: where each starts, and whether it is the one. Also
    /// their size.
    fn parts(&self, b: &mut Builder, op: &Op, vector: usize) -> (Vec<(usize, Value)>, usize) {
        let sizes = shape(self.source.ty(op.operands[vector]));
        let position = op.attr.integers();
        let mut parts = vec![(0, b.constant(Type::I1, 1))];
        let mut dynamic = op.operands[vector + 1..].iter();
        for (&at, &size) in position.iter().zip(&sizes) {
            let Some(&index) = (at == Attr::DYNAMIC).then(|| dynamic.next()).flatten() else {
                parts.iter_mut().for_each(|part| part.0 = part.0 * size + if at < size { at } else { 0 });
                continue;
            };
            let index = self.scalar(index);
            let inside = b.cmpi_constant(IntPredicate::Ult, index, size);
            let zero = b.constant(b.ty(index), 0);
            let index = b.select(inside, index, zero);
            let pairs = parts.iter().flat_map(|&part| (0..size).map(move |at| (part, at)));
            let narrower = |((start, chosen), at)| {
                let is_here = b.cmpi_constant(IntPredicate::Eq, index, at);
                (start * size + at, b.apply(OpKind::AndI, &[chosen, is_here]))
            };
            parts = pairs.map(narrower).collect();
        }
        let size: u64 = sizes[position.len()..].iter().product();
        (parts.into_iter().map(|(start, chosen)| ((start * size) as usize, chosen)).collect(), size as usize)
    }
}
