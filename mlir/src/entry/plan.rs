//! What follows from the shapes of an entry's arguments.

use rustc_hash::FxHashMap;
use vulp_ir::{Container, OpKind, Value};

use super::{Entry, Resource, Slot};

pub struct Plan {
    /// As in [`Variant`](super::Variant).
    pub mapped: Vec<bool>,
    /// How often a function that is not a kernel must run.
    pub invocations: u64,
    pub results: Vec<Vec<u64>>,
}

fn count(shape: &[u64]) -> u64 {
    shape.iter().copied().fold(1, u64::saturating_mul)
}

fn fits(shape: &[u64], slot: &Slot) -> bool {
    shape.len() == slot.shape.len()
        && shape.iter().zip(&slot.shape).all(|(&size, wanted)| wanted.is_none_or(|wanted| wanted == size))
}

impl Entry {
    /// Finds which tensors of dynamic shape meet in an op.
    pub(super) fn find_families(&mut self) {
        let f = &self.function;
        let mut parents: Vec<usize> = (0..f.value_count()).collect();
        fn root(parents: &mut [usize], mut value: usize) -> usize {
            while parents[value] != value {
                parents[value] = parents[parents[value]];
                value = parents[value];
            }
            value
        }
        let mut join = |left: &[Value], right: &[Value]| {
            let is_dynamic =
                |value: &Value| f.ty(*value).as_a(Container::Tensor).is_some() && f.ty(*value).count().is_none();
            for (left, right) in left.iter().zip(right).filter(|pair| is_dynamic(pair.0) && is_dynamic(pair.1)) {
                let left = root(&mut parents, left.index());
                parents[left] = root(&mut parents, right.index());
            }
        };
        for op in f.walk(&f.body) {
            match (op.kind, &op.regions[..]) {
                (OpKind::For, [body]) => [&op.operands[3..], &body.arguments[1..], &body.yields]
                    .into_iter()
                    .for_each(|state| join(state, &op.results)),
                (OpKind::While, [before, after]) => {
                    [&before.arguments, &after.yields].into_iter().for_each(|state| join(state, &op.operands));
                    [&before.yields[1..], &after.arguments].into_iter().for_each(|state| join(state, &op.results));
                }
                (_, []) => op.operands.iter().chain(&op.results).for_each(|&value| join(&[value], &op.results)),
                (_, arms) => arms.iter().for_each(|arm| join(&arm.yields, &op.results)),
            }
        }
        let slots =
            self.parameters.iter_mut().zip(&f.body.arguments).chain(self.results.iter_mut().zip(&f.body.yields));
        slots.for_each(|(slot, value)| slot.family = root(&mut parents, value.index()));
    }

    /// `shapes` has each argument's. A scalar's is empty. The error says which does not fit.
    pub fn plan(&self, shapes: &[&[u64]]) -> Result<Plan, String> {
        let (name, mut mapped) = (self.name(), Vec::new());
        // The shape that a family of tensors has, or the arrays that stand for scalars, and the argument that set it.
        let mut decided = FxHashMap::<Option<usize>, (&[u64], usize)>::default();
        for (place, (&shape, slot)) in shapes.iter().zip(&self.parameters).enumerate() {
            if let Some(Resource { min_length, .. }) = slot.resource {
                let length = count(shape);
                if length < min_length {
                    return Err(format!(
                        "argument {place} of `{name}` has {length} elements, but `{slot}` needs at least {min_length}"
                    ));
                }
                mapped.push(false);
                continue;
            }
            let can_map = !self.is_kernel && !self.has_tensors && !slot.ty.is_memref();
            let (outer, own) = shape.split_at(if can_map { shape.len().saturating_sub(slot.shape.len()) } else { 0 });
            if !fits(own, slot) {
                return Err(format!(
                    "argument {place} of `@{name}` must be a `{}`, but has the shape {shape:?}",
                    slot.ty
                ));
            }
            mapped.push(!outer.is_empty());
            let (family, shape) = match slot.container {
                Some(Container::Tensor) => (Some(slot.family), own),
                _ if outer.is_empty() => continue,
                _ => (None, outer),
            };
            let (first, other) = *decided.entry(family).or_insert((shape, place));
            if first != shape {
                return Err(format!(
                    "arguments {other} and {place} of `@{name}` must have one shape, but have {first:?} and {shape:?}"
                ));
            }
        }

        let outer = decided.get(&None).map_or(&[][..], |decided| decided.0);
        let shape = |slot: &Slot| match slot.shape.iter().copied().collect::<Option<Vec<_>>>() {
            Some(own) => [outer, &own].concat(),
            None => decided.get(&Some(slot.family)).map(|decided| decided.0.to_vec()).unwrap_or_default(),
        };
        let results: Vec<Vec<u64>> = self.results.iter().map(shape).collect();
        let tensors = results.iter().zip(&self.results).filter(|(_, slot)| slot.container == Some(Container::Tensor));
        let invocations = tensors.map(|(shape, _)| count(shape)).fold(count(outer), u64::max);
        Ok(Plan { mapped, invocations, results })
    }
}
