//! Regions as SPIR-V's structured selections and loops.

use rspirv::dr::Operand;
use rspirv::spirv::{self, LoopControl, SelectionControl, Word};
use vulp_ir::{Op, OpKind, Result, Type, Value};

use super::emitter::Emitter;
use super::module::ids;
use super::steering::OpKey;
use crate::lowering::is_short;

impl Emitter<'_> {
    pub(super) fn jump(&mut self, label: Word) -> Word {
        self.module.statement(spirv::Op::Branch, ids(&[label]));
        self.module.current_block().1
    }

    pub(super) fn select_block(&mut self, condition: Word, then: Word, otherwise: Word, merge: Word) {
        let control = Operand::SelectionControl(SelectionControl::NONE);
        self.module.statement(spirv::Op::SelectionMerge, vec![Operand::IdRef(merge), control]);
        self.module.statement(spirv::Op::BranchConditional, ids(&[condition, then, otherwise]));
    }

    pub(super) fn only_if(&mut self, condition: Word, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let [then, merge] = [(); 2].map(|()| self.module.id());
        self.select_block(condition, then, merge, merge);
        self.module.begin(then);
        body(self)?;
        self.jump(merge);
        self.module.begin(merge);
        Ok(())
    }

    pub(super) fn branch(&mut self, op: &Op, condition: Word) -> Result<Vec<Word>> {
        let [then, otherwise, merge] = [(); 3].map(|()| self.module.id());
        self.select_block(condition, then, otherwise, merge);
        let mut incoming = vec![Vec::new(); op.results.len()];
        for (label, region) in [then, otherwise].into_iter().zip(&op.regions) {
            self.module.begin(label);
            let (yields, from) = (self.ops(region)?, self.jump(merge));
            incoming.iter_mut().zip(yields).for_each(|(pairs, value)| pairs.extend([value, from]));
        }
        self.module.begin(merge);
        let phi =
            |(&result, pairs): (&Value, Vec<Word>)| self.module.value(spirv::Op::Phi, self.kernel.ty(result), &pairs);
        Ok(op.results.iter().zip(incoming).map(phi).collect())
    }

    pub(super) fn repeat(&mut self, op: &Op, operands: &[Word]) -> Result<Vec<Word>> {
        let kernel = self.kernel;
        let mut inside = op.regions.iter().flat_map(|region| kernel.walk(region));
        if inside.any(|op| op.kind == OpKind::Assert) {
            // The top of the loop comes after its bottom.
            self.status_variable();
        }
        let [header, test, body, latch, merge] = [(); 5].map(|()| self.module.id());

        let entry = self.jump(header);
        self.module.begin(header);
        let (header_place, carried) = (self.module.current_block().0, &op.regions[0].arguments);
        let phi =
            |(&value, first): (&Value, Word)| self.module.value(spirv::Op::Phi, kernel.ty(value), &[first, entry]);
        let state: Vec<Word> = carried.iter().zip(operands.iter().copied()).map(phi).collect();
        self.set(carried, &state);
        let control = vec![Operand::IdRef(merge), Operand::IdRef(latch), Operand::LoopControl(LoopControl::NONE)];
        self.module.statement(spirv::Op::LoopMerge, control);
        self.jump(test);

        self.module.begin(test);
        let mut results = self.ops(&op.regions[0])?;
        let more = results.remove(0);
        self.set(&op.regions[1].arguments, &results);
        // After a failure the state is garbage, and the loop might never end. But the others would wait at a barrier.
        let waits = self.steering.contains(&(op as OpKey));
        let proceed = match (!waits && !is_short(kernel, op)).then(|| self.still_sound()).flatten() {
            Some(sound) => self.module.value(spirv::Op::LogicalAnd, Type::I1, &[more, sound]),
            None => more,
        };
        self.module.statement(spirv::Op::BranchConditional, ids(&[proceed, body, merge]));

        self.module.begin(body);
        let next = self.ops(&op.regions[1])?;
        self.jump(latch);
        self.module.begin(latch);
        self.jump(header);
        for (phi, value) in self.module.block(header_place).iter_mut().zip(next) {
            phi.operands.extend(ids(&[value, latch]));
        }

        self.module.begin(merge);
        Ok(results)
    }
}
