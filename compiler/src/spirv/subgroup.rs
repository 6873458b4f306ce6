//! What the lanes of a subgroup do together.

use rspirv::dr::Operand::{self, IdRef};
use rspirv::spirv::{BuiltIn, Capability, GroupOperation, Op as Core, Scope, Word};
use vulp_ir::{Attr, Op, OpKind, Type};

use super::emitter::Emitter;
use super::module::ids;

impl Emitter<'_> {
    /// Emits an op of [that form](vulp_ir::Form::Subgroup), whose result is a `ty`.
    pub(super) fn on_subgroup(&mut self, op: &Op, operands: &[Word], ty: Type) -> Option<Word> {
        self.module.require(Capability::GroupNonUniform);
        let scope = Operand::IdScope(self.module.word(Scope::Subgroup as u32));
        let ty = self.module.ty(ty);
        Some(match (op.kind, &op.attr) {
            (OpKind::SubgroupSize, _) => self.built_in(BuiltIn::SubgroupSize),
            (OpKind::LaneId, _) => self.built_in(BuiltIn::SubgroupLocalInvocationId),
            (OpKind::SubgroupId, _) => self.built_in(BuiltIn::SubgroupId),
            (OpKind::SubgroupCount, _) => self.built_in(BuiltIn::NumSubgroups),
            (OpKind::SubgroupShuffle, _) => {
                self.module.require(Capability::GroupNonUniformShuffle);
                self.module.instruction(Core::GroupNonUniformShuffle, ty, [vec![scope], ids(operands)].concat())
            }
            (OpKind::SubgroupBallot, _) => {
                self.module.require(Capability::GroupNonUniformBallot);
                let words = self.module.words(4);
                let last = self.module.word(3);
                let votes =
                    self.module.instruction(Core::GroupNonUniformBallot, words, vec![scope, IdRef(operands[0])]);
                // Extracting past the end of a vector is undefined.
                let word = self.module.value(Core::BitwiseAnd, Type::I32, &[operands[1], last]);
                self.module.value(Core::VectorExtractDynamic, Type::I32, &[votes, word])
            }
            (kind, &Attr::Combine(Some(combiner))) => {
                self.module.require(Capability::GroupNonUniformArithmetic);
                let over =
                    if kind == OpKind::SubgroupScan { GroupOperation::ExclusiveScan } else { GroupOperation::Reduce };
                let operands = vec![scope, Operand::GroupOperation(over), IdRef(operands[0])];
                self.module.instruction(arithmetic(combiner)?, ty, operands)
            }
            _ => return None,
        })
    }
}

/// The instruction that combines a subgroup's values with `kind`.
fn arithmetic(kind: OpKind) -> Option<Core> {
    Some(match kind {
        OpKind::AddI => Core::GroupNonUniformIAdd,
        OpKind::MulI => Core::GroupNonUniformIMul,
        OpKind::AddF => Core::GroupNonUniformFAdd,
        OpKind::MulF => Core::GroupNonUniformFMul,
        OpKind::MinSI => Core::GroupNonUniformSMin,
        OpKind::MaxSI => Core::GroupNonUniformSMax,
        OpKind::MinUI => Core::GroupNonUniformUMin,
        OpKind::MaxUI => Core::GroupNonUniformUMax,
        OpKind::AndI => Core::GroupNonUniformBitwiseAnd,
        OpKind::OrI => Core::GroupNonUniformBitwiseOr,
        OpKind::XorI => Core::GroupNonUniformBitwiseXor,
        _ => return None,
    })
}
