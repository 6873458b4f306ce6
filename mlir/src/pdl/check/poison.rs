//! Adds assertions to a kernel, so that the interpreter shows where an op gives poison, or where one rounds.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, Flags, FloatPredicate, Function, IntPredicate, Result, Type, Value, expand};

/// A copy that fails where an op is undefined, or breaks the promise of its flags.
pub(super) fn assert_no_poison(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        let flags = op.notes.flags;
        let mut promises = Vec::from_iter(is_defined(b, op.kind, operands));
        if flags == Flags::NONE && promises.is_empty() {
            return Ok(None);
        }
        let result = b.single(op.kind, operands, op.attr.clone(), ty);

        for &value in operands.iter().chain([&result]) {
            for (flag, test) in [(Flags::NNAN, IsNan), (Flags::NINF, IsInf)] {
                if flags.has(flag) && b.ty(value).is_float() {
                    let fails = b.apply(test, &[value]);
                    promises.push(b.not(fails));
                }
            }
        }
        for flag in [Flags::NSW, Flags::NUW] {
            if flags.has(flag) {
                promises.push(does_not_wrap(b, op.kind, operands, result, flag));
            }
        }
        if flags.has(Flags::EXACT) {
            let back = b.apply(if matches!(op.kind, DivSI | DivUI) { MulI } else { ShlI }, &[result, operands[1]]);
            promises.push(b.cmpi(IntPredicate::Eq, back, operands[0]));
        }

        for holds in promises {
            b.assert(holds, "poison");
        }
        Ok(Some(result))
    })
}

/// The condition under which an op is defined. `None` for one that MLIR defines on all integers.
fn is_defined(b: &mut Builder, kind: OpKind, operands: &[Value]) -> Option<Value> {
    use IntPredicate::*;
    let &[x, y] = operands else { return None };
    let either = |b: &mut Builder, tests: [(IntPredicate, Value, u64); 2]| {
        let holds = tests.map(|(predicate, value, bits)| b.cmpi_constant(predicate, value, bits));
        b.apply(OrI, &holds)
    };
    Some(match kind {
        DivUI | RemUI | CeilDivUI | RemSI => b.cmpi_constant(Ne, y, 0),
        DivSI | CeilDivSI | FloorDivSI => {
            let is_nonzero = b.cmpi_constant(Ne, y, 0);
            let fits = either(b, [(Ne, x, b.ty(x).sign_bit()), (Ne, y, u64::MAX)]);
            b.apply(AndI, &[is_nonzero, fits])
        }
        ShlI | ShrSI | ShrUI => b.cmpi_constant(Ult, y, b.ty(x).bits().into()),
        IPowI => either(b, [(Ne, x, 0), (Sge, y, 0)]),
        _ => return None,
    })
}

/// A copy that fails where an op rounds. It also fails where it cannot tell, as after `sin` or close to underflow.
pub(super) fn assert_no_rounding(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        if !ty.is_float() || !op.kind.is_lanewise() {
            return Ok(None);
        }
        let result = b.single(op.kind, operands, op.attr.clone(), ty);
        match (op.kind, operands) {
            (AddF | SubF | MulF | DivF, &[x, y]) => assert_exact(b, op.kind, x, y),
            (Fma, &[x, y, z]) => {
                let product = b.apply(MulF, &[x, y]);
                assert_exact(b, MulF, x, y);
                assert_exact(b, AddF, product, z);
            }
            (kind, _) if kind.is_inexact() || matches!(kind, Sqrt | Rsqrt | FPowI | TruncF | SIToFP | UIToFP) => {
                let never = b.constant(Type::I1, 0);
                b.assert(never, "rounded");
            }
            _ => {}
        }
        Ok(Some(result))
    })
}

/// Asserts that a sum, difference, product or quotient is exact, by undoing it. With an operand that is zero or not
/// finite, it always is.
fn assert_exact(b: &mut Builder, kind: OpKind, x: Value, y: Value) {
    let ty = b.ty(x);
    let result = b.apply(kind, &[x, y]);
    let tests = match kind {
        AddF | SubF => {
            let (sum, one, other) = if kind == AddF { (result, x, y) } else { (x, result, y) };
            let gives_back = |(taken, left): (Value, Value)| {
                let rest = b.apply(SubF, &[sum, taken]);
                b.cmpf(FloatPredicate::OEQ, rest, left)
            };
            [(one, other), (other, one)].map(gives_back)
        }
        _ => {
            let (product, factor) = if kind == MulF { (result, x) } else { (x, result) };
            let negated = b.apply(NegF, &[product]);
            let size = b.apply(AbsF, &[product]);
            let residual = b.apply(Fma, &[factor, y, negated]);
            // Below this, the residual itself may underflow.
            let least = ty.smallest_normal() * 2.0 / ty.epsilon();
            [b.cmpf_constant(FloatPredicate::OEQ, residual, 0.0), b.cmpf_constant(FloatPredicate::OGE, size, least)]
        }
    };

    let mut holds = b.apply(AndI, &tests);
    for operand in [x, y] {
        let is_finite = b.apply(IsFinite, &[operand]);
        for is_special in [b.not(is_finite), b.cmpf_constant(FloatPredicate::OEQ, operand, 0.0)] {
            holds = b.apply(OrI, &[holds, is_special]);
        }
    }
    b.assert(holds, "rounded");
}

/// The condition under which `result` keeps the promise of `flag`, which is `nsw` or `nuw`.
fn does_not_wrap(b: &mut Builder, kind: OpKind, operands: &[Value], result: Value, flag: Flags) -> Value {
    use IntPredicate::*;
    let signed = flag == Flags::NSW;
    let x = operands[0];
    let y = operands[operands.len() - 1];
    let back = match kind {
        TruncI => b.resize(result, b.ty(x), signed),
        ShlI => b.apply(if signed { ShrSI } else { ShrUI }, &[result, y]),
        MulI => {
            let quotient = b.apply(if signed { DivSI } else { DivUI }, &[result, y]);
            // Dividing does not show that the smallest integer times −1 has wrapped, nor anything of a product by 0.
            let ends = [b.cmpi_constant(Eq, x, b.ty(x).sign_bit()), b.cmpi_constant(Eq, y, u64::MAX)];
            let negates_smallest = b.apply(AndI, &ends);
            let is_zero = b.cmpi_constant(Eq, y, 0);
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
