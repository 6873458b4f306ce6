//! Computes a kernel's f64 values as f32s, or as pairs of them packed in an `i64`.
//!
//! Memory and parameters keep real f64s. An op with no cheaper form gets real ones too, and its result is rounded.

use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F32, F64, I32, I64};
use vulp_ir::{
    Attr, Builder, Copier, FloatPredicate, Form, Function, IntPredicate, Op, Result, Rewrite, Value, Values,
};

use crate::link::call_routine;
use crate::{Context, Precision, Routine};

/// The sign bits of a pair. Its larger part is in the high word.
const BOTH_SIGNS: u64 = 1 << 63 | 1 << 31;

pub(crate) fn reduce_precision(kernel: &Function, context: Context<'_>) -> Result<Function> {
    let mut reducer = Reducer { context, is_single: context.target.options.precision == Precision::Single };
    let mut b = Builder::like(kernel);
    let mut parameters = b.body.arguments.clone();
    for parameter in &mut parameters {
        *parameter = reducer.reduce(&mut b, *parameter)?;
    }
    Copier::new(kernel).splice(&mut reducer, &mut b, &kernel.body, &parameters)?;
    Ok(b.finish(&[]))
}

struct Reducer<'a> {
    context: Context<'a>,
    /// Whether an f64 becomes one f32, and not a pair.
    is_single: bool,
}

impl Rewrite for Reducer<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let source = copier.source;
        let has_float64 = op.operands.iter().chain(&op.results).any(|&value| source.ty(value) == F64);
        if !op.regions.is_empty() || op.kind == Select || (has_float64 && self.is_single && has_f32_form(op)) {
            let reduced = if self.is_single { F32 } else { I64 };
            return copier.retype(self, b, op, operands, |ty| if ty == F64 { reduced } else { ty });
        }
        if has_float64
            && !self.is_single
            && let Some(result) = self.on_pairs(b, source, op, operands)?
        {
            return Ok([result][..].into());
        }

        // Any other op works on real f64s.
        let mut operands = Values::from_slice(operands);
        for (operand, &original) in operands.iter_mut().zip(&op.operands) {
            if source.ty(original) == F64 {
                *operand = self.restore(b, *operand)?;
            }
        }
        let results = copier.keep(self, b, op, &operands)?;
        results.into_iter().map(|result| self.reduce(b, result)).collect()
    }
}

/// Whether `op` means the same with f32 for f64.
fn has_f32_form(op: &Op) -> bool {
    matches!(op.kind, SIToFP | UIToFP | FPToSI | FPToUI)
        || (op.kind.is_lanewise() && !matches!(op.kind.form(), Form::Convert(_)))
}

impl Reducer<'_> {
    fn call(&self, b: &mut Builder, kind: OpKind, operands: &[Value]) -> Result<Value> {
        let count = b.op_count();
        let result = call_routine(b, Routine::DoubleFloat(kind), operands, F32, self.context)?;
        // This mode trades the bits below 2^−100 for speed.
        b.let_flush_after(count);
        Ok(result)
    }

    /// Rounds a real f64 to an f32 or a pair. Any other value stays as it is.
    fn reduce(&self, b: &mut Builder, value: Value) -> Result<Value> {
        match b.ty(value) {
            F64 if self.is_single => Ok(b.convert(TruncF, value, F32)),
            F64 => {
                let bits = b.bits_of(value);
                self.call(b, TruncF, &[bits])
            }
            _ => Ok(value),
        }
    }

    /// The real f64 that an f32 or a pair stands for.
    fn restore(&self, b: &mut Builder, reduced: Value) -> Result<Value> {
        if self.is_single {
            return Ok(b.convert(ExtF, reduced, F64));
        }
        let bits = self.call(b, ExtF, &[reduced])?;
        Ok(b.convert(Bitcast, bits, F64))
    }

    /// Computes an op of `source` on pairs, or gives `None` if it has no such form.
    fn on_pairs(&self, b: &mut Builder, source: &Function, op: &Op, pairs: &[Value]) -> Result<Option<Value>> {
        Ok(Some(match (op.kind, pairs, &op.attr) {
            (AddF | MulF | DivF | Sqrt, ..) => self.call(b, op.kind, pairs)?,
            (SubF, &[x, y], _) => {
                let negated = b.with_constant(XorI, y, BOTH_SIGNS);
                self.call(b, AddF, &[x, negated])?
            }
            (Fma | MulAdd, &[x, y, z], Attr::None) => {
                let product = self.call(b, MulF, &[x, y])?;
                self.call(b, AddF, &[product, z])?
            }
            (NegF, &[x], _) => b.with_constant(XorI, x, BOTH_SIGNS),
            (AbsF, &[x], _) => {
                let is_negative = b.cmpi_constant(IntPredicate::Slt, x, 0);
                let negated = b.with_constant(XorI, x, BOTH_SIGNS);
                b.select(is_negative, negated, x)
            }
            (CmpF, &[x, y], &Attr::Float(predicate)) => {
                let [x_high, x_low] = parts(b, x);
                let [y_high, y_low] = parts(b, y);
                let by_high = b.cmpf(predicate, x_high, y_high);
                let by_low = b.cmpf(predicate, x_low, y_low);
                let is_tied = b.cmpf(FloatPredicate::OEQ, x_high, y_high);
                b.select(is_tied, by_low, by_high)
            }
            (IsNan | IsInf | IsFinite, &[x], _) => {
                let [high, _] = parts(b, x);
                b.apply(op.kind, &[high])
            }
            (TruncF, &[x], Attr::None) if source.ty(op.results[0]) == F32 => parts(b, x)[0],
            (ExtF, &[x], _) if source.ty(op.operands[0]) == F32 => {
                let bits = b.bits_of(x);
                let wide = b.resize(bits, I64, false);
                b.with_constant(ShlI, wide, 32)
            }
            _ => return Ok(None),
        }))
    }
}

/// The larger part of a pair, then the smaller.
fn parts(b: &mut Builder, pair: Value) -> [Value; 2] {
    let high = b.with_constant(ShrUI, pair, 32);
    [high, pair].map(|part| {
        let word = b.resize(part, I32, false);
        b.convert(Bitcast, word, F32)
    })
}
