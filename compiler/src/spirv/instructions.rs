//! The instruction for each op on scalars.

use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op as Core, Word};
use vulp_ir::{Attr, FloatPredicate, IntPredicate, Op, OpKind, Type};

use super::module::Module;
use crate::fast_math::is_fast;

/// Whether drivers have their own version of an inexact op.
pub(crate) fn has_builtin(kind: OpKind, ty: Type) -> bool {
    kind.is_inexact() && ty == Type::F32 && extended(kind).is_some()
}

/// Emits `op`, whose last operand is a `from` and whose result is a `to`. `None` if it has no instruction.
pub(super) fn emit(module: &mut Module, op: &Op, operands: &[Word], from: Type, to: Type) -> Option<Word> {
    use OpKind::*;
    Some(match (op.kind, &op.attr) {
        (_, &Attr::Bits(bits)) => module.constant(to, bits),
        (ToWord | FromWord, _) => module.move_short(operands[0], from, to),
        // These are held in words, in which an instruction would compute something else.
        (kind, _) if kind != Select && [from, to].iter().any(|ty| matches!(ty, Type::I8 | Type::I16)) => return None,
        // Legalisation widens a comparison of `i1`s, but simplifying narrows these two again.
        (_, Attr::Int(IntPredicate::Eq)) if from == Type::I1 => module.value(Core::LogicalEqual, to, operands),
        (_, Attr::Int(IntPredicate::Ne)) if from == Type::I1 => module.value(Core::LogicalNotEqual, to, operands),
        (_, &Attr::Int(predicate)) => module.value(int_comparison(predicate), to, operands),
        (_, &Attr::Float(predicate)) => module.value(float_comparison(predicate)?, to, operands),
        (Select, _) => module.value(Core::Select, to, operands),
        (LowWord | HighWord | FromWords | MulHigh, _) => module.on_words(op.kind, operands),
        (Bitcast, _) if module.ty(from) == module.ty(to) => operands[0],
        (Bitcast, _) => module.value(Core::Bitcast, to, operands),
        (ExtUI | ExtSI, _) if from == Type::I1 => {
            let set = module.constant(to, if op.kind == ExtSI { to.mask() } else { 1 });
            let clear = module.constant(to, 0);
            module.value(Core::Select, to, &[operands[0], set, clear])
        }
        (TruncI, _) if to == Type::I1 => {
            let one = module.constant(from, 1);
            let lowest = module.value(Core::BitwiseAnd, from, &[operands[0], one]);
            module.value(Core::IEqual, to, &[lowest, one])
        }
        (ExtUI | TruncI | IndexCastUI, _) => module.resize(operands[0], from, to),
        // Both instructions give −1 for 0. Like `OpBitCount`, they get only words, which legalisation sees to.
        (Ctlz, _) => {
            let highest = module.extended(Glsl::FindUMsb, to, operands);
            let top = module.word(31);
            module.value(Core::ISub, to, &[top, highest])
        }
        (Cttz, _) => {
            let lowest = module.extended(Glsl::FindILsb, to, operands);
            let width = module.word(32);
            module.extended(Glsl::UMin, to, &[lowest, width])
        }
        (kind, _) => {
            let id = match core(kind, to) {
                Some(instruction) => module.value(instruction, to, operands),
                None => module.extended(extended(kind)?, to, operands),
            };
            // SPIR-V defines this for arithmetic alone. But Vulkan lets a driver rearrange any float operation that
            // lacks it, and Mesa 26 does drop conversions.
            if (from.is_float() || to.is_float()) && !is_fast(op) {
                module.decorate(id, Decoration::NoContraction, None);
            }
            id
        }
    })
}

/// The instruction of SPIR-V's own for an op whose result is a `to`.
fn core(kind: OpKind, to: Type) -> Option<Core> {
    use OpKind::*;
    Some(match kind {
        AndI if to == Type::I1 => Core::LogicalAnd,
        OrI if to == Type::I1 => Core::LogicalOr,
        XorI if to == Type::I1 => Core::LogicalNotEqual,
        AndI => Core::BitwiseAnd,
        OrI => Core::BitwiseOr,
        XorI => Core::BitwiseXor,
        AddI => Core::IAdd,
        SubI => Core::ISub,
        MulI => Core::IMul,
        DivSI => Core::SDiv,
        DivUI => Core::UDiv,
        RemUI => Core::UMod,
        RemSI => Core::SRem,
        ShlI => Core::ShiftLeftLogical,
        ShrSI => Core::ShiftRightArithmetic,
        ShrUI => Core::ShiftRightLogical,
        CtPop => Core::BitCount,
        AddF => Core::FAdd,
        SubF => Core::FSub,
        MulF => Core::FMul,
        DivF | DivEstimate => Core::FDiv,
        NegF => Core::FNegate,
        ExtSI => Core::SConvert,
        ExtF | TruncF => Core::FConvert,
        SIToFP => Core::ConvertSToF,
        UIToFP => Core::ConvertUToF,
        FPToSI => Core::ConvertFToS,
        FPToUI => Core::ConvertFToU,
        _ => return None,
    })
}

/// The instruction for an op in the set `GLSL.std.450`.
fn extended(kind: OpKind) -> Option<Glsl> {
    use OpKind::*;
    Some(match kind {
        MinSI => Glsl::SMin,
        MaxSI => Glsl::SMax,
        MinUI => Glsl::UMin,
        MaxUI => Glsl::UMax,
        AbsI => Glsl::SAbs,
        AbsF => Glsl::FAbs,
        // Legalisation leaves only the fast ones of these two.
        MinNumF => Glsl::FMin,
        MaxNumF => Glsl::FMax,
        Sqrt | SqrtEstimate => Glsl::Sqrt,
        Fma => Glsl::Fma,
        Floor => Glsl::Floor,
        Ceil => Glsl::Ceil,
        Trunc => Glsl::Trunc,
        RoundEven => Glsl::RoundEven,
        Sin => Glsl::Sin,
        Cos => Glsl::Cos,
        Tan => Glsl::Tan,
        Asin => Glsl::Asin,
        Acos => Glsl::Acos,
        Atan => Glsl::Atan,
        Atan2 => Glsl::Atan2,
        Sinh => Glsl::Sinh,
        Cosh => Glsl::Cosh,
        Tanh => Glsl::Tanh,
        Asinh => Glsl::Asinh,
        Acosh => Glsl::Acosh,
        Atanh => Glsl::Atanh,
        Exp => Glsl::Exp,
        Exp2 => Glsl::Exp2,
        Log => Glsl::Log,
        Log2 => Glsl::Log2,
        Pow => Glsl::Pow,
        Rsqrt | RsqrtEstimate => Glsl::InverseSqrt,
        _ => return None,
    })
}

fn int_comparison(predicate: IntPredicate) -> Core {
    match predicate {
        IntPredicate::Eq => Core::IEqual,
        IntPredicate::Ne => Core::INotEqual,
        IntPredicate::Slt => Core::SLessThan,
        IntPredicate::Sle => Core::SLessThanEqual,
        IntPredicate::Sgt => Core::SGreaterThan,
        IntPredicate::Sge => Core::SGreaterThanEqual,
        IntPredicate::Ult => Core::ULessThan,
        IntPredicate::Ule => Core::ULessThanEqual,
        IntPredicate::Ugt => Core::UGreaterThan,
        IntPredicate::Uge => Core::UGreaterThanEqual,
    }
}

fn float_comparison(predicate: FloatPredicate) -> Option<Core> {
    let [ordered, unordered] = match predicate.ordered() {
        FloatPredicate::OEQ => [Core::FOrdEqual, Core::FUnordEqual],
        FloatPredicate::ONE => [Core::FOrdNotEqual, Core::FUnordNotEqual],
        FloatPredicate::OLT => [Core::FOrdLessThan, Core::FUnordLessThan],
        FloatPredicate::OLE => [Core::FOrdLessThanEqual, Core::FUnordLessThanEqual],
        FloatPredicate::OGT => [Core::FOrdGreaterThan, Core::FUnordGreaterThan],
        FloatPredicate::OGE => [Core::FOrdGreaterThanEqual, Core::FUnordGreaterThanEqual],
        _ => return None,
    };
    let holds_for_nan = predicate.holds(None);
    Some(if holds_for_nan { unordered } else { ordered })
}
