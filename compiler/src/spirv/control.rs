//! Regions as SPIR-V's structured selections and loops.

use rspirv::dr::Operand;
use rspirv::spirv::{self, LoopControl, SelectionControl, Word};
use vulp_ir::{Attr, Op, OpKind, Result, Type, Value};

use super::emitter::Emitter;
use super::layout::Source;
use super::module::ids;
use super::steering::OpKey;

const CUT_SHORT: &str = "the driver ended this loop early (Mesa 22's lavapipe allows an invocation 65,535 iterations \
                         in all). Spread the work over more invocations, or use a newer driver";

/// A loop of no more trips than this need not be left after a failure.
const SHORT_LOOP: u64 = 64;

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
        if inside.any(|op| matches!(op.kind, OpKind::Assert | OpKind::For | OpKind::While)) {
            // The top of the loop comes after its bottom.
            self.status_variable();
        }
        let counted = op.kind == OpKind::For;
        let initial = if counted { [&operands[..1], &operands[3..]].concat() } else { operands.to_vec() };
        let [header, test, body, latch, merge] = [(); 5].map(|()| self.module.id());

        let entry = self.jump(header);
        self.module.begin(header);
        let (header_place, carried) = (self.module.current_block().0, &op.regions[0].arguments);
        let phi =
            |(&value, first): (&Value, Word)| self.module.value(spirv::Op::Phi, kernel.ty(value), &[first, entry]);
        let state: Vec<Word> = carried.iter().zip(initial).map(phi).collect();
        self.set(carried, &state);
        let control = vec![Operand::IdRef(merge), Operand::IdRef(latch), Operand::LoopControl(LoopControl::NONE)];
        self.module.statement(spirv::Op::LoopMerge, control);
        self.jump(test);

        self.module.begin(test);
        let (more, results) = if counted {
            let less = if op.attr == Attr::Unsigned { spirv::Op::ULessThan } else { spirv::Op::SLessThan };
            (self.module.value(less, Type::I1, &[state[0], operands[1]]), state[1..].to_vec())
        } else {
            let mut yields = self.ops(&op.regions[0])?;
            self.set(&op.regions[1].arguments, &yields[1..]);
            (yields.remove(0), yields)
        };
        // The driver would take `more` to be false after the loop. It cannot reason so about this sum.
        let ([one, none], zero) = ([1, 0].map(|word| self.module.word(word)), self.fields[&(Source::Zero, Type::I32)]);
        let wanted = self.module.value(spirv::Op::Select, Type::I32, &[more, one, none]);
        let unfinished = self.module.value(spirv::Op::IAdd, Type::I32, &[wanted, zero]);
        // After a failure the state is garbage, and the loop might never end. But the others would wait at a barrier.
        let waits = self.steering.contains(&(op as OpKey));
        let is_short = counted
            && op.operands[..3].iter().all(|&bound| kernel.constant_bits(bound).is_some_and(|bits| bits <= SHORT_LOOP))
            && kernel.constant_bits(op.operands[2]) != Some(0);
        let proceed = match (!waits && !is_short).then(|| self.still_sound()).flatten() {
            Some(sound) => self.module.value(spirv::Op::LogicalAnd, Type::I1, &[more, sound]),
            None => more,
        };
        self.module.statement(spirv::Op::BranchConditional, ids(&[proceed, body, merge]));

        self.module.begin(body);
        let mut next = self.ops(&op.regions[usize::from(!counted)])?;
        self.jump(latch);
        self.module.begin(latch);
        if counted {
            next.insert(0, self.module.value(spirv::Op::IAdd, kernel.ty(carried[0]), &[state[0], operands[2]]));
        }
        self.jump(header);
        for (phi, value) in self.module.block(header_place).iter_mut().zip(next) {
            phi.operands.extend(ids(&[value, latch]));
        }

        self.module.begin(merge);
        let finished = self.module.value(spirv::Op::IEqual, Type::I1, &[unfinished, none]);
        self.assert(op, finished, CUT_SHORT);
        Ok(results)
    }
}
