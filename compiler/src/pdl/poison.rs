//! Makes a kernel fail where an op breaks the promise of its flags.

use crate::Result;
use crate::ir::OpKind::{self, *};
use crate::ir::{Builder, Flags, Function, IntPredicate, Value, expand};

pub(super) fn assert_no_poison(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        let flags = op.notes.flags;
        if flags == Flags::NONE {
            return Ok(None);
        }
        let result = b.single(op.kind, operands, op.attr.clone(), ty);
        let mut promises = Vec::new();
        for &value in operands.iter().chain([&result]) {
            for (_, test) in
                [(Flags::NNAN, IsNan), (Flags::NINF, IsInf)].into_iter().filter(|(flag, _)| flags.has(*flag))
            {
                let fails = b.ty(value).is_float().then(|| b.apply(test, &[value]));
                promises.extend(fails.map(|fails| b.not(fails)));
            }
        }
        for (_, signed) in [(Flags::NSW, true), (Flags::NUW, false)].into_iter().filter(|(flag, _)| flags.has(*flag)) {
            promises.push(does_not_wrap(b, op.kind, operands, result, signed));
        }
        if flags.has(Flags::EXACT) {
            let back = b.apply(if matches!(op.kind, DivSI | DivUI) { MulI } else { ShlI }, &[result, operands[1]]);
            promises.push(b.cmpi(IntPredicate::Eq, back, operands[0]));
        }
        promises.into_iter().for_each(|holds| b.assert(holds, "poison"));
        Ok(Some(result))
    })
}

fn does_not_wrap(b: &mut Builder, kind: OpKind, operands: &[Value], result: Value, signed: bool) -> Value {
    use IntPredicate::*;
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    let back = match kind {
        TruncI => b.resize(result, b.ty(x), signed),
        ShlI => b.apply(if signed { ShrSI } else { ShrUI }, &[result, y]),
        MulI => {
            let quotient = b.apply(if signed { DivSI } else { DivUI }, &[result, y]);
            // Dividing does not show that the smallest integer times −1 has wrapped, nor anything of a product by 0.
            let ends = [b.cmpi_constant(Eq, x, b.ty(x).sign_bit()), b.cmpi_constant(Eq, y, u64::MAX)];
            let (negates_smallest, is_zero) = (b.apply(AndI, &ends), b.cmpi_constant(Eq, y, 0));
            let quotient = if signed { b.select(negates_smallest, y, quotient) } else { quotient };
            b.select(is_zero, x, quotient)
        }
        _ => {
            // The result must lie on the side of `x` that `y` points to.
            let (from, to) = if kind == AddI { (x, result) } else { (result, x) };
            let has_risen = b.cmpi(if signed { Sle } else { Ule }, from, to);
            let should_rise = b.cmpi_constant(if signed { Sge } else { Uge }, y, 0);
            return b.cmpi(Eq, has_risen, should_rise);
        }
    };
    b.cmpi(Eq, back, x)
}
