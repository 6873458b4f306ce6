//! Regions as SPIR-V's structured selections and loops.

use rspirv::dr::Operand;
use rspirv::spirv::{self, LoopControl, SelectionControl, Word};
use vulp_ir::{Op, Result, Value};

use super::emitter::Emitter;
use super::module::ids;

impl Emitter<'_> {
    fn jump(&mut self, label: Word) -> Word {
        self.module.statement(spirv::Op::Branch, ids(&[label]));
        self.module.current_block().1
    }

    fn select_block(&mut self, condition: Word, then: Word, otherwise: Word, merge: Word) {
        let control = Operand::SelectionControl(SelectionControl::NONE);
        self.module.statement(spirv::Op::SelectionMerge, vec![Operand::IdRef(merge), control]);
        self.module.statement(spirv::Op::BranchConditional, ids(&[condition, then, otherwise]));
    }

    pub(super) fn only_if<T>(&mut self, condition: Word, body: impl FnOnce(&mut Self) -> T) -> T {
        let [then, merge] = [(); 2].map(|()| self.module.id());
        self.select_block(condition, then, merge, merge);
        self.module.begin(then);
        let outcome = body(self);
        self.jump(merge);
        self.module.begin(merge);
        outcome
    }

    pub(super) fn branch(&mut self, op: &Op, condition: Word) -> Result<Vec<Word>> {
        let [then, otherwise, merge] = [(); 3].map(|()| self.module.id());
        // An empty `else` gets no block. Arms of equal length would slow SwiftShader's compiler.
        let otherwise = if op.regions[1].ops.is_empty() { merge } else { otherwise };
        let header = self.module.current_block().1;
        self.select_block(condition, then, otherwise, merge);
        let mut incoming = vec![Vec::new(); op.results.len()];
        for (label, region) in [then, otherwise].into_iter().zip(&op.regions) {
            let (yields, from) = if label == merge {
                (self.get(&region.yields), header)
            } else {
                self.module.begin(label);
                (self.ops(region)?, self.jump(merge))
            };
            incoming.iter_mut().zip(yields).for_each(|(pairs, value)| pairs.extend([value, from]));
        }
        self.module.begin(merge);
        let phi =
            |(&result, pairs): (&Value, Vec<Word>)| self.module.value(spirv::Op::Phi, self.kernel.ty(result), &pairs);
        Ok(op.results.iter().zip(incoming).map(phi).collect())
    }

    pub(super) fn repeat(&mut self, op: &Op, operands: &[Word]) -> Result<Vec<Word>> {
        let kernel = self.kernel;
        let [header, test, body, latch, merge] = [(); 5].map(|()| self.module.id());

        let entry = self.jump(header);
        self.module.begin(header);
        let header_place = self.module.current_block().0;
        let carried = &op.regions[0].arguments;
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
        self.module.statement(spirv::Op::BranchConditional, ids(&[more, body, merge]));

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
