//! 64-bit values as two words, which is how a device without 64-bit types holds them.

use rspirv::dr::Operand::{IdRef, LiteralBit32};
use rspirv::spirv::{Op as Core, Word};
use vulp_ir::{OpKind, Type};

use super::module::{Module, ids};

impl Module {
    /// Emits an op of [that form](vulp_ir::Form::Words).
    pub(super) fn on_words(&mut self, kind: OpKind, operands: &[Word]) -> Word {
        let pair = self.words(2);
        let is_pair = self.is_in_words(Type::I64);
        match kind {
            OpKind::FromWords => {
                let joined = self.instruction(Core::CompositeConstruct, pair, ids(operands));
                if is_pair { joined } else { self.value(Core::Bitcast, Type::I64, &[joined]) }
            }
            OpKind::MulHigh => self.both_results(Core::UMulExtended, operands)[1],
            _ => {
                let whole = if is_pair { operands[0] } else { self.instruction(Core::Bitcast, pair, ids(operands)) };
                self.part(whole, (kind == OpKind::HighWord).into())
            }
        }
    }

    /// The sum of an `i64` that is held in words and an `i32`.
    pub(super) fn add_word(&mut self, wide: Word, word: Word) -> Word {
        let [low, high] = [0, 1].map(|place| self.part(wide, place));
        let [low, carry] = self.both_results(Core::IAddCarry, &[low, word]);
        let high = self.value(Core::IAdd, Type::I32, &[high, carry]);
        self.on_words(OpKind::FromWords, &[low, high])
    }

    pub(super) fn both_results(&mut self, op: Core, operands: &[Word]) -> [Word; 2] {
        let ty = self.two_results();
        let both = self.instruction(op, ty, ids(operands));
        [0, 1].map(|place| self.part(both, place))
    }

    fn part(&mut self, whole: Word, place: u32) -> Word {
        let word = self.ty(Type::I32);
        self.instruction(Core::CompositeExtract, word, vec![IdRef(whole), LiteralBit32(place)])
    }
}
