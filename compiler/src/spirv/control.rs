//! Regions as SPIR-V's structured selections and loops.

use rspirv::dr::Operand;
use rspirv::spirv::{LoopControl, Op as Core, SelectionControl, Word};
use vulp_ir::{Op, Result};

use super::emitter::Emitter;
use super::module::ids;

impl Emitter<'_> {
    /// Ends the current block with a jump to `label`. Returns that block's own label.
    fn jump(&mut self, label: Word) -> Word {
        self.module.statement(Core::Branch, ids(&[label]));
        self.module.current_label()
    }

    /// Ends the current block with a branch whose arms meet again at `merge`.
    fn begin_selection(
        &mut self,
        condition: Word,
        then: Word,
        otherwise: Word,
        merge: Word,
        control: SelectionControl,
    ) {
        let control = Operand::SelectionControl(control);
        self.module.statement(Core::SelectionMerge, vec![Operand::IdRef(merge), control]);
        self.module.statement(Core::BranchConditional, ids(&[condition, then, otherwise]));
    }

    /// Puts what `body` emits in a branch on `condition`.
    pub(super) fn only_if<T>(&mut self, condition: Word, body: impl FnOnce(&mut Self) -> T) -> T {
        let [then, merge] = self.module.labels();
        self.begin_selection(condition, then, merge, merge, SelectionControl::NONE);
        self.module.begin(then);
        let outcome = body(self);
        self.jump(merge);
        self.module.begin(merge);
        outcome
    }

    /// Emits an `scf.if`, and returns its results.
    pub(super) fn branch(&mut self, op: &Op, condition: Word) -> Result<Vec<Word>> {
        let [then, otherwise, merge] = self.module.labels();
        // An empty `else` gets no block. Arms of equal length would slow SwiftShader's compiler.
        let otherwise = if op.regions[1].ops.is_empty() { merge } else { otherwise };
        let header = self.module.current_label();
        let control = if op.is_kept_branch() { SelectionControl::DONT_FLATTEN } else { SelectionControl::NONE };
        self.begin_selection(condition, then, otherwise, merge, control);

        // The operands of each result's phi: each arm's value, and then the block that it comes from.
        let mut incoming = vec![Vec::new(); op.results.len()];
        for (label, region) in [then, otherwise].into_iter().zip(&op.regions) {
            let mut last_block = header;
            if label != merge {
                self.module.begin(label);
                self.ops(region)?;
                last_block = self.jump(merge);
            }
            for (operands, &value) in incoming.iter_mut().zip(&region.yields) {
                operands.extend([self.id(value), last_block]);
            }
        }

        self.module.begin(merge);
        let phi = |(&result, operands): (_, &Vec<Word>)| self.module.value(Core::Phi, self.kernel.ty(result), operands);
        Ok(op.results.iter().zip(&incoming).map(phi).collect())
    }

    /// Emits an `scf.while`, and returns its results.
    pub(super) fn while_loop(&mut self, op: &Op, initial: &[Word]) -> Result<Vec<Word>> {
        let [header, test, body, latch, merge] = self.module.labels();
        let test_region = &op.regions[0];
        let body_region = &op.regions[1];

        // The state's phis get their values from the latch below, once those are known.
        let entry = self.jump(header);
        let header_index = self.module.begin(header);
        for (&state, &first) in test_region.arguments.iter().zip(initial) {
            let phi = self.module.value(Core::Phi, self.kernel.ty(state), &[first, entry]);
            self.set(&[state], &[phi]);
        }
        let control = vec![Operand::IdRef(merge), Operand::IdRef(latch), Operand::LoopControl(LoopControl::NONE)];
        self.module.statement(Core::LoopMerge, control);
        self.jump(test);

        self.module.begin(test);
        self.ops(test_region)?;
        let goes_on = self.id(test_region.yields[0]);
        let results = Vec::from_iter(test_region.yields[1..].iter().map(|&value| self.id(value)));
        self.set(&body_region.arguments, &results);
        self.module.statement(Core::BranchConditional, ids(&[goes_on, body, merge]));

        self.module.begin(body);
        self.ops(body_region)?;
        self.jump(latch);
        self.module.begin(latch);
        self.jump(header);
        for (phi, &value) in body_region.yields.iter().enumerate() {
            let incoming = ids(&[self.id(value), latch]);
            self.module.block(header_index)[phi].operands.extend(incoming);
        }

        self.module.begin(merge);
        Ok(results)
    }
}
