//! Finds which of an entry's tensors must have one shape: those of dynamic shape that meet in an op.

use vulp_ir::{Container, Function, OpKind, Value};

use super::Entry;

/// A union-find over the values of a function.
struct Classes<'a> {
    function: &'a Function,
    parents: Vec<usize>,
}

impl Classes<'_> {
    /// The number that stands for the class of `value`.
    fn find(&mut self, value: Value) -> usize {
        let parents = &mut self.parents;
        let mut index = value.index();
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    }

    /// Unites the two lists pair by pair, where both are tensors of dynamic shape.
    fn unite(&mut self, left: &[Value], right: &[Value]) {
        let function = self.function;
        let is_dynamic = |value: Value| {
            let ty = function.ty(value);
            ty.as_a(Container::Tensor).is_some() && ty.count().is_none()
        };
        for (&left, &right) in left.iter().zip(right) {
            if is_dynamic(left) && is_dynamic(right) {
                let class = self.find(left);
                self.parents[class] = self.find(right);
            }
        }
    }
}

impl Entry {
    /// Sets the `shape_class` of each parameter and result.
    pub(super) fn find_shape_classes(&mut self) {
        let function = &self.function;
        let mut classes = Classes { function, parents: (0..function.value_count()).collect() };
        for op in function.all_ops() {
            match (op.kind, &op.regions[..]) {
                (OpKind::For, [body]) => {
                    for state in [&op.operands[3..], &body.arguments[1..], &body.yields] {
                        classes.unite(state, &op.results);
                    }
                }
                (OpKind::While, [before, after]) => {
                    classes.unite(&before.arguments, &op.operands);
                    classes.unite(&after.yields, &op.operands);
                    classes.unite(&before.yields[1..], &op.results);
                    classes.unite(&after.arguments, &op.results);
                }
                (_, []) => {
                    for &value in op.operands.iter().chain(&op.results) {
                        classes.unite(&[value], &op.results);
                    }
                }
                (_, arms) => {
                    for arm in arms {
                        classes.unite(&arm.yields, &op.results);
                    }
                }
            }
        }

        let parameters = self.parameters.iter_mut().zip(&function.body.arguments);
        let results = self.results.iter_mut().zip(&function.body.yields);
        for (slot, &value) in parameters.chain(results) {
            slot.shape_class = classes.find(value);
        }
    }
}
