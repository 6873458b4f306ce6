//! A module as text that `spirv-as` reads.

use rspirv::binary::Disassemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use vulp_ir::Type;

use super::module::globals;

/// The text of a module that vulp has emitted.
pub fn disassemble(words: &[u32]) -> String {
    let module = dr::load_words(words).expect("vulp's own modules are well formed");
    // rspirv writes `inf` and `NaN`, which `spirv-as` does not read, and takes an f16's bits for an f32's. So each
    // float constant gets a new literal as the last word of its line.
    let floats: FxHashMap<String, String> =
        globals(&module, Op::Constant).filter_map(|constant| float_constant(&module, constant)).collect();

    let mut text = String::new();
    for line in module.disassemble().lines() {
        let literal = line.split(' ').next().and_then(|id| floats.get(id));
        text += &match (literal, line.rsplit_once(' ')) {
            (Some(literal), Some((start, _))) => format!("{start} {literal}\n"),
            _ => format!("{line}\n"),
        };
    }
    text
}

/// The text of a constant's id and of its value, if it is a float.
fn float_constant(module: &dr::Module, constant: &Instruction) -> Option<(String, String)> {
    let declared_type = globals(module, Op::TypeFloat).find(|ty| ty.result_id == constant.result_type)?;
    let ty = match first_literal(declared_type)? {
        16 => Type::F16,
        32 => Type::F32,
        64 => Type::F64,
        _ => return None,
    };
    Some((format!("%{}", constant.result_id?), float_literal(ty, first_literal(constant)?)))
}

fn first_literal(instruction: &Instruction) -> Option<u64> {
    match *instruction.operands.first()? {
        Operand::LiteralBit32(bits) => Some(bits.into()),
        Operand::LiteralBit64(bits) => Some(bits),
        _ => None,
    }
}

/// Decimal for a normal number or a zero, and otherwise hexadecimal.
fn float_literal(ty: Type, bits: u64) -> String {
    let value = ty.float(bits);
    let fraction_bits = -ty.epsilon().log2() as i32;
    let min_exponent = ty.smallest_normal().log2() as i32;
    let sign = if bits & ty.sign_bit() == 0 { "" } else { "-" };
    let fraction = bits & ((1 << fraction_bits) - 1);
    if !value.is_finite() {
        // `spirv-as` reads an exponent one past the greatest as an infinity or a NaN.
        format!("{sign}0x1.{:013x}p+{}", fraction << (52 - fraction_bits), 2 - min_exponent)
    } else if value != 0.0 && value.abs() < ty.smallest_normal() {
        format!("{sign}{fraction:#x}p{}", min_exponent - fraction_bits)
    } else if ty == Type::F32 {
        format!("{:?}", value as f32)
    } else {
        format!("{value:?}")
    }
}
