//! Translates the instructions within a block, one at a time.

use llvm_sys::LLVMIntPredicate;
use llvm_sys::LLVMOpcode::{self, *};
use vulp_ir::{FloatPredicate, IntPredicate, OpKind, Type, Value};

use super::{Importer, Local, intrinsics, scalar_type};
use crate::Result;
use crate::llvm::{Detail, Instruction, Operand, Ty};

/// The instructions that are one op each.
const SIMPLE: [(LLVMOpcode, OpKind); 29] = [
    (LLVMAdd, OpKind::AddI),
    (LLVMSub, OpKind::SubI),
    (LLVMMul, OpKind::MulI),
    (LLVMSDiv, OpKind::DivSI),
    (LLVMUDiv, OpKind::DivUI),
    (LLVMSRem, OpKind::RemSI),
    (LLVMURem, OpKind::RemUI),
    (LLVMAnd, OpKind::AndI),
    (LLVMOr, OpKind::OrI),
    (LLVMXor, OpKind::XorI),
    (LLVMShl, OpKind::ShlI),
    (LLVMAShr, OpKind::ShrSI),
    (LLVMLShr, OpKind::ShrUI),
    (LLVMFAdd, OpKind::AddF),
    (LLVMFSub, OpKind::SubF),
    (LLVMFMul, OpKind::MulF),
    (LLVMFDiv, OpKind::DivF),
    (LLVMFRem, OpKind::RemF),
    (LLVMFNeg, OpKind::NegF),
    (LLVMZExt, OpKind::ExtUI),
    (LLVMSExt, OpKind::ExtSI),
    (LLVMTrunc, OpKind::TruncI),
    (LLVMFPExt, OpKind::ExtF),
    (LLVMFPTrunc, OpKind::TruncF),
    (LLVMSIToFP, OpKind::SIToFP),
    (LLVMUIToFP, OpKind::UIToFP),
    (LLVMFPToSI, OpKind::FPToSI),
    (LLVMFPToUI, OpKind::FPToUI),
    (LLVMBitCast, OpKind::Bitcast),
];

/// In LLVM's order, from `LLVMIntEQ`.
const INT_PREDICATES: [IntPredicate; 10] = {
    use IntPredicate::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
};

impl Importer<'_> {
    /// Translates `instruction`, and records what its result has become.
    pub(super) fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        let Instruction { opcode, local, ty, operands, detail } = instruction;
        let is = |wanted: LLVMOpcode| *opcode == wanted as u32;
        if let Detail::Incoming(_) = detail {
            let variable = *self.phis.get(local).ok_or("it starts with a phi")?;
            let value = self.flow.read(variable);
            self.locals.insert(*local, Local::Scalar(value));
            return Ok(());
        }

        let locals = operands.iter().map(|operand| self.local(operand)).collect::<Result<Vec<_>>>()?;
        let result = match (&locals[..], detail, *ty) {
            (_, Detail::Callee(name), Ty::Other) if intrinsics::is_hint(name) => return Ok(()),
            (_, Detail::Callee(name), Ty::Other) => return Err(intrinsics::missing(name)),
            ([local], ..) if is(LLVMFreeze) => local.clone(),
            ([Local::Pointer(base), ..], Detail::Strides(strides), _) => {
                let indices = self.scalars(&operands[1..])?;
                Local::Pointer(base.advanced(&mut self.flow, &indices, strides))
            }
            ([Local::Pointer(address)], ..) if is(LLVMLoad) => {
                Local::Scalar(address.load(&mut self.flow, scalar_type(*ty)?)?)
            }

            // libclc takes the halves of a 64-bit value as the lanes of a vector.
            (&[Local::Scalar(x)], _, Ty::Other) if is(LLVMBitCast) => Local::Lanes(self.flow.bits_of(x)),
            (&[Local::Lanes(x), _], _, Ty::Int(32)) if is(LLVMExtractElement) => {
                let Operand::Constant(_, lane) = operands[1] else {
                    return Err("it picks a lane at run time".to_owned());
                };
                let shifted = self.flow.with_constant(OpKind::ShrUI, x, 32 * lane);
                Local::Scalar(self.flow.resize(shifted, Type::I32, false))
            }

            _ => {
                let operands = self.scalars(operands)?;
                Local::Scalar(self.on_scalars(instruction, &operands)?)
            }
        };
        self.locals.insert(*local, result);
        Ok(())
    }

    fn scalars(&mut self, operands: &[Operand]) -> Result<Vec<Value>> {
        operands.iter().map(|operand| self.scalar(operand)).collect()
    }

    /// The result of an instruction whose operands are all scalars.
    fn on_scalars(&mut self, instruction: &Instruction, operands: &[Value]) -> Result<Value> {
        let b = &mut *self.flow;
        let opcode = instruction.opcode;
        let unknown = || format!("it uses LLVM's opcode {opcode}");
        let simple = SIMPLE.iter().find(|(known, _)| *known as u32 == opcode).map(|&(_, kind)| kind);
        Ok(match (operands, &instruction.detail, simple) {
            (_, Detail::Callee(name), _) => {
                intrinsics::call(b, name, operands).ok_or_else(|| intrinsics::missing(name))?
            }
            (&[x, y], &Detail::Predicate(number), _) if opcode == LLVMFCmp as u32 => {
                let predicate = FloatPredicate::all().nth(number as usize).ok_or_else(unknown)?;
                b.cmpf(predicate, x, y)
            }
            (&[x, y], &Detail::Predicate(number), _) => {
                let index = number.wrapping_sub(LLVMIntPredicate::LLVMIntEQ as u32) as usize;
                let predicate = *INT_PREDICATES.get(index).ok_or_else(unknown)?;
                let [x, y] = [x, y].map(|value| b.resize(value, b.ty(value).as_int(), predicate.is_signed()));
                b.cmpi(predicate, x, y)
            }
            (&[condition, x, y], ..) if opcode == LLVMSelect as u32 => b.select(condition, x, y),
            (&[x], _, Some(kind @ (OpKind::SIToFP | OpKind::UIToFP))) => {
                let x = b.resize(x, b.ty(x).as_int(), kind == OpKind::SIToFP);
                b.convert(kind, x, scalar_type(instruction.ty)?)
            }
            (_, _, Some(kind)) if kind.elementwise().is_some() => b.apply(kind, operands),
            (&[x], _, Some(kind)) => b.convert(kind, x, scalar_type(instruction.ty)?),
            _ => return Err(unknown()),
        })
    }
}
