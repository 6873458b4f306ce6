//! A module as text that `spirv-as` reads.

use rspirv::binary::Disassemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use vulp_ir::Type;

pub fn disassemble(words: &[u32]) -> String {
    let module = rspirv::dr::load_words(words).expect("vulp's own modules are well formed");
    let globals = |opcode| module.types_global_values.iter().filter(move |global| global.class.opcode == opcode);
    let literal = |instruction: &Instruction| match *instruction.operands.first()? {
        Operand::LiteralBit32(bits) => Some(u64::from(bits)),
        Operand::LiteralBit64(bits) => Some(bits),
        _ => None,
    };
    let float = |constant: &Instruction| {
        let width = literal(globals(Op::TypeFloat).find(|ty| ty.result_id == constant.result_type)?)?;
        let ty = [Type::F16, Type::F32, Type::F64].into_iter().find(|ty| u64::from(ty.bits()) == width)?;
        Some((format!("%{}", constant.result_id?), float_literal(ty, literal(constant)?)))
    };
    // rspirv writes `inf` and `NaN`, which `spirv-as` does not read, and takes an f16's bits for an f32's.
    let floats: FxHashMap<String, String> = globals(Op::Constant).filter_map(float).collect();
    let line = |line: &str| match (line.split(' ').next().and_then(|id| floats.get(id)), line.rsplit_once(' ')) {
        (Some(literal), Some((start, _))) => format!("{start} {literal}\n"),
        _ => format!("{line}\n"),
    };
    module.disassemble().lines().map(line).collect()
}

/// Decimal for a normal number or a zero, and otherwise hexadecimal.
fn float_literal(ty: Type, bits: u64) -> String {
    let value = ty.float(bits);
    let fraction_bits = -ty.epsilon().log2() as i32;
    let least = ty.smallest_normal().log2() as i32;
    let sign = if bits & ty.sign_bit() == 0 { "" } else { "-" };
    let fraction = bits & ((1 << fraction_bits) - 1);
    if !value.is_finite() {
        format!("{sign}0x1.{:013x}p+{}", fraction << (52 - fraction_bits), 2 - least)
    } else if value != 0.0 && value.abs() < ty.smallest_normal() {
        format!("{sign}{fraction:#x}p{}", least - fraction_bits)
    } else if ty == Type::F32 {
        format!("{:?}", value as f32)
    } else {
        format!("{value:?}")
    }
}
