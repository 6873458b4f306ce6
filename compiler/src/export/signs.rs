//! Gives signed instructions signed types.
//!
//! In SPIR-V the instruction says whether an integer is signed, and vulp declares them all unsigned. naga goes by the
//! type, and would silently make each of these its unsigned twin.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op, Word};
use rustc_hash::FxHashMap;

pub(super) fn with_signed_types(words: &[u32]) -> Vec<u32> {
    let mut module = dr::load_words(words).expect("the compiler emits SPIR-V");
    // naga would log a warning for each.
    let unknown = [Decoration::Restrict, Decoration::NoContraction].map(Operand::Decoration);
    module.annotations.retain(|annotation| !annotation.operands.iter().any(|operand| unknown.contains(operand)));
    let types = module.all_inst_iter().filter_map(|own| own.result_id.zip(own.result_type)).collect();
    let integers = module.types_global_values.iter().filter(|ty| ty.class.opcode == Op::TypeInt);
    let widths = integers.filter_map(|ty| Some((ty.result_id?, ty.operands[0].unwrap_literal_bit32()))).collect();
    let wide_constant = |global: &Instruction| match global.operands[..] {
        [Operand::LiteralBit64(bits)] => Some((global.result_id?, bits)),
        _ => None,
    };
    let wide_constants = module.types_global_values.iter().filter_map(wide_constant).collect();
    let mut rewriter = Rewriter { builder: dr::Builder::new_from_module(module), types, widths, wide_constants };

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
    /// Of each value.
    types: FxHashMap<Word, Word>,
    /// Of each integer type.
    widths: FxHashMap<Word, u32>,
    wide_constants: FxHashMap<Word, u64>,
}

fn is_signed(instruction: &Instruction) -> bool {
    let is_one_of =
        |ops: [Glsl; 3]| ops.iter().any(|&op| instruction.operands[1] == Operand::LiteralExtInstInteger(op as u32));
    match instruction.class.opcode {
        Op::SDiv | Op::SRem | Op::ShiftRightArithmetic | Op::SConvert | Op::ConvertSToF | Op::ConvertFToS => true,
        Op::ExtInst => is_one_of([Glsl::SAbs, Glsl::SMin, Glsl::SMax]),
        _ => false,
    }
}

impl Rewriter {
    fn rewrite(&mut self, mut instruction: Instruction, out: &mut Vec<Instruction>) {
        let is_signed = is_signed(&instruction);
        let opcode = instruction.class.opcode;
        let is_shift = matches!(opcode, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic);
        for (place, operand) in instruction.operands.iter_mut().enumerate() {
            let Operand::IdRef(value) = operand else { continue };
            // naga cannot read back a conversion of a 64-bit constant.
            if let Some(&amount) = self.wide_constants.get(value).filter(|_| is_shift && place == 1) {
                let word = self.builder.type_int(32, 0);
                *value = self.builder.constant_bit32(word, amount as u32);
                continue;
            }
            let (op, ty) = match self.types.get(value).and_then(|ty| self.widths.get(ty)) {
                // WGSL shifts by a `u32`.
                Some(64) if is_shift && place == 1 => (Op::UConvert, self.builder.type_int(32, 0)),
                Some(&width) if is_signed && !(is_shift && place == 1) => {
                    (Op::Bitcast, self.builder.type_int(width, 1))
                }
                _ => continue,
            };
            let converted = self.builder.id();
            out.push(Instruction::new(op, Some(ty), Some(converted), vec![Operand::IdRef(*value)]));
            *value = converted;
        }
        let Some(&width) = instruction.result_type.and_then(|ty| self.widths.get(&ty)).filter(|_| is_signed) else {
            return out.push(instruction);
        };
        let signed = self.builder.id();
        let ty = instruction.result_type.replace(self.builder.type_int(width, 1));
        let id = instruction.result_id.replace(signed);
        out.extend([instruction, Instruction::new(Op::Bitcast, ty, id, vec![Operand::IdRef(signed)])]);
    }
}
