//! Cuts from a kernel the arms of branches that some given arguments do not take. The interpreter finds which those are.

use vulp_ir::eval::{self, Argument};
use vulp_ir::passes::dce;
use vulp_ir::{Builder, Copier, Element, Function, Op, OpKind, Rewrite, Type, Value, Values};
use vulp_ir::{rewrite, rewrite_with_parameters};

use crate::Result;

/// The bits that stand for the result of an arm that is cut. No driver can fold arithmetic on them away.
const CUT_RESULT: u64 = 0x4123_4567_4123_4567;

/// What is left of a lowered elementwise `kernel` for these `lanes`, each of which is the bytes of its arguments.
pub(super) fn common_path(kernel: &Function, lanes: &[Vec<Vec<u8>>]) -> Result<Function> {
    let branches = Vec::from_iter(kernel.all_ops().filter(|op| op.kind == OpKind::If));
    let mut parameters = kernel.types(&kernel.body.arguments);
    parameters.push(Type::buffer(Element::I32));
    let marking = rewrite_with_parameters(kernel, &parameters, &mut MarkArms { branches: &branches })?;

    let mut marks = vec![[0_u32; 2]; branches.len()];
    for lane in lanes {
        let mut result = lane[0].clone();
        let mut arguments = Vec::from_iter(lane.iter().map(|bytes| Argument::Read(bytes)));
        arguments.push(Argument::Write(&mut result));
        arguments.push(Argument::Write(bytemuck::cast_slice_mut(&mut marks)));
        eval::launch(&marking, 1, &mut arguments).map_err(|failure| failure.message)?;
    }

    let cut = rewrite(kernel, &mut CutArms { branches: &branches, marks: &marks })?;
    Ok(dce(&cut)?)
}

/// Where `op` is among the `branches`, if it is one.
fn number_of(branches: &[&Op], op: &Op) -> Option<usize> {
    branches.iter().position(|&branch| std::ptr::eq(branch, op))
}

/// Has each branch store a 1 to the last buffer, which has an element for each of its two arms.
struct MarkArms<'a> {
    branches: &'a [&'a Op],
}

impl Rewrite for MarkArms<'_> {
    fn rewrite(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
    ) -> vulp_ir::Result<Values> {
        if let Some(number) = number_of(self.branches, op) {
            let marks = *b.body.arguments.last().expect("it was added");
            let [then, otherwise] = [0, 1].map(|arm| b.constant(Type::I32, 2 * number as u64 + arm));
            let position = b.select(operands[0], then, otherwise);
            let one = b.constant(Type::I32, 1);
            b.store(one, marks, position);
        }
        copier.keep(self, b, op, operands)
    }
}

/// Replaces each branch that went only one way with that arm. Its test still has to run, so it selects one of the results.
struct CutArms<'a> {
    branches: &'a [&'a Op],
    marks: &'a [[u32; 2]],
}

impl Rewrite for CutArms<'_> {
    fn rewrite(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
    ) -> vulp_ir::Result<Values> {
        let taken = match number_of(self.branches, op).map(|number| self.marks[number]) {
            Some([1, 0]) => 0,
            Some([0, 1]) => 1,
            _ => return copier.keep(self, b, op, operands),
        };
        let mut results = copier.splice(self, b, &op.regions[taken], &[])?;
        if let Some(first) = results.first_mut() {
            let ty = b.ty(*first);
            let mut arms = [b.constant(ty, CUT_RESULT); 2];
            arms[taken] = *first;
            *first = b.select(operands[0], arms[0], arms[1]);
        }
        Ok(results)
    }
}
