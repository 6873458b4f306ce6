//! Which of an entry's tensors must have one shape.

use vulp_ir::{Container, OpKind, Value};

use super::Entry;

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
}
