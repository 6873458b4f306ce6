//! Gives signed instructions signed types.
//!
//! In SPIR-V the instruction says whether an integer is signed, and vulp declares them all unsigned. naga goes by the
//! type, and would silently make each of these its unsigned twin.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op, Word};
use rustc_hash::FxHashMap;

use crate::spirv::globals;

/// The module, with a bitcast to a signed type before and after each signed instruction, and each shift by a `u32`.
pub(super) fn with_signed_types(words: &[u32]) -> Vec<u32> {
    let mut module = dr::load_words(words).expect("the compiler emits SPIR-V");
    // naga does not know these decorations, and would log a warning for each.
    let unknown = [Decoration::Restrict, Decoration::NoContraction].map(Operand::Decoration);
    module.annotations.retain(|annotation| !annotation.operands.iter().any(|operand| unknown.contains(operand)));

    let type_of = |instruction: &Instruction| instruction.result_id.zip(instruction.result_type);
    let width_of = |ty: &Instruction| Some((ty.result_id?, ty.operands[0].unwrap_literal_bit32()));
    let wide_constant = |global: &Instruction| match global.operands[..] {
        [Operand::LiteralBit64(bits)] => Some((global.result_id?, bits)),
        _ => None,
    };
    let mut rewriter = Rewriter {
        types: module.all_inst_iter().filter_map(type_of).collect(),
        widths: globals(&module, Op::TypeInt).filter_map(width_of).collect(),
        wide_constants: globals(&module, Op::Constant).filter_map(wide_constant).collect(),
        builder: dr::Builder::new_from_module(module),
    };

    let mut functions = std::mem::take(&mut rewriter.builder.module_mut().functions);
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for instruction in std::mem::take(&mut block.instructions) {
            rewriter.rewrite(instruction, &mut block.instructions);
        }
    }
    rewriter.builder.module_mut().functions = functions;
    rewriter.builder.module().assemble()
}

struct Rewriter {
    builder: dr::Builder,
    /// The type of each value.
    types: FxHashMap<Word, Word>,
    /// The width of each integer type.
    widths: FxHashMap<Word, u32>,
    /// The bits of each 64-bit constant.
    wide_constants: FxHashMap<Word, u64>,
}

/// Whether `instruction` takes or gives integers as signed. Comparisons are left out, since naga reads those rightly.
fn is_signed(instruction: &Instruction) -> bool {
    match instruction.class.opcode {
        Op::SDiv | Op::SRem | Op::ShiftRightArithmetic | Op::SConvert | Op::ConvertSToF | Op::ConvertFToS => true,
        Op::ExtInst => {
            let signed = [Glsl::SAbs, Glsl::SMin, Glsl::SMax].map(|op| Operand::LiteralExtInstInteger(op as u32));
            signed.contains(&instruction.operands[1])
        }
        _ => false,
    }
}

impl Rewriter {
    /// Appends `instruction` to `out`, with the conversions that it needs before and after it.
    fn rewrite(&mut self, mut instruction: Instruction, out: &mut Vec<Instruction>) {
        let is_signed = is_signed(&instruction);
        let opcode = instruction.class.opcode;
        let is_shift = matches!(opcode, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic);

        for (index, operand) in instruction.operands.iter_mut().enumerate() {
            let Operand::IdRef(value) = operand else { continue };
            let is_shift_count = is_shift && index == 1;
            // naga cannot read back a conversion of a 64-bit constant, so this one is made anew.
            if is_shift_count && let Some(&count) = self.wide_constants.get(value) {
                let word = self.builder.type_int(32, 0);
                *value = self.builder.constant_bit32(word, count as u32);
                continue;
            }
            let (op, ty) = match self.types.get(value).and_then(|ty| self.widths.get(ty)) {
                // WGSL shifts by a `u32`.
                Some(64) if is_shift_count => (Op::UConvert, self.builder.type_int(32, 0)),
                Some(&width) if is_signed && !is_shift_count => (Op::Bitcast, self.builder.type_int(width, 1)),
                _ => continue,
            };
            let converted = self.builder.id();
            out.push(Instruction::new(op, Some(ty), Some(converted), vec![Operand::IdRef(*value)]));
            *value = converted;
        }

        let result_width = instruction.result_type.and_then(|ty| self.widths.get(&ty));
        let (true, Some(&width)) = (is_signed, result_width) else { return out.push(instruction) };
        // The instruction gets a new, signed result, and a bitcast takes over the old one.
        let signed_id = self.builder.id();
        let signed_type = self.builder.type_int(width, 1);
        let old_type = instruction.result_type.replace(signed_type);
        let old_id = instruction.result_id.replace(signed_id);
        out.extend([instruction, Instruction::new(Op::Bitcast, old_type, old_id, vec![Operand::IdRef(signed_id)])]);
    }
}
