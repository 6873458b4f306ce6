//! Computes a kernel's f64 values as f32s, or as pairs of them packed in an `i64`.
//!
//! Memory and parameters keep real f64s. An op with no cheaper form gets real ones too, and its result is rounded.

use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F32, F64, I32, I64};
use vulp_ir::{
    Attr, Builder, Copier, FloatPredicate, Form, Function, IntPredicate, Op, Result, Rewrite, Type, Value, Values,
};

use crate::passes::call_routine;
use crate::{MathLibrary, Precision, Routine, Target};

const BOTH_SIGNS: u64 = 1 << 63 | 1 << 31;

pub(crate) fn reduce_precision(kernel: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let mut b = Builder::like(kernel);
    let mut reducer = Reducer { target, library };
    let parameters = b.body.arguments.clone();
    let parameters: Values = parameters.iter().map(|&value| reducer.reduced(&mut b, value)).collect::<Result<_>>()?;
    Copier::new(kernel).splice(&mut reducer, &mut b, &kernel.body, &parameters)?;
    Ok(b.finish(&[]))
}

struct Reducer<'a> {
    target: &'a Target,
    library: &'a dyn MathLibrary,
}

impl Rewrite for Reducer<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let source = copier.source;
        let takes = source.types(&op.operands);
        let gives = source.types(&op.results);
        let has_float64 = takes.contains(&F64) || gives.contains(&F64);
        if !op.regions.is_empty() || op.kind == Select || (has_float64 && self.is_single() && suits_f32(op)) {
            let held = if self.is_single() { F32 } else { I64 };
            return copier.retype(self, b, op, operands, |ty| if ty == F64 { held } else { ty });
        }
        if has_float64
            && !self.is_single()
            && let Some(result) = self.on_pairs(b, op, operands, &takes, &gives)?
        {
            return Ok([result][..].into());
        }
        let real = |(&operand, &ty): (&Value, &Type)| if ty == F64 { self.restored(b, operand) } else { Ok(operand) };
        let operands: Values = operands.iter().zip(&takes).map(real).collect::<Result<_>>()?;
        copier.keep(self, b, op, &operands)?.into_iter().map(|result| self.reduced(b, result)).collect()
    }
}

fn suits_f32(op: &Op) -> bool {
    matches!(op.kind, SIToFP | UIToFP | FPToSI | FPToUI)
        || (op.kind.is_lanewise() && !matches!(op.kind.form(), Form::Convert(_)))
}

impl Reducer<'_> {
    fn is_single(&self) -> bool {
        self.target.options.precision == Precision::Single
    }

    fn call(&self, b: &mut Builder, kind: OpKind, operands: &[Value]) -> Result<Value> {
        call_routine(b, Routine::DoubleFloat(kind), operands, F32, self.target, self.library)
    }

    fn reduced(&self, b: &mut Builder, value: Value) -> Result<Value> {
        match b.ty(value) {
            F64 if self.is_single() => Ok(b.convert(TruncF, value, F32)),
            F64 => {
                let bits = b.bits_of(value);
                self.call(b, TruncF, &[bits])
            }
            _ => Ok(value),
        }
    }

    fn restored(&self, b: &mut Builder, held: Value) -> Result<Value> {
        if self.is_single() {
            return Ok(b.convert(ExtF, held, F64));
        }
        let bits = self.call(b, ExtF, &[held])?;
        Ok(b.convert(Bitcast, bits, F64))
    }

    fn on_pairs(
        &self,
        b: &mut Builder,
        op: &Op,
        pairs: &[Value],
        takes: &[Type],
        gives: &[Type],
    ) -> Result<Option<Value>> {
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
                let [x, y] = [x, y].map(|pair| parts(b, pair));
                let [high, low] = [0, 1].map(|k| b.cmpf(predicate, x[k], y[k]));
                let is_tied = b.cmpf(FloatPredicate::OEQ, x[0], y[0]);
                b.select(is_tied, low, high)
            }
            (IsNan | IsInf | IsFinite, &[x], _) => {
                let [high, _] = parts(b, x);
                b.apply(op.kind, &[high])
            }
            (TruncF, &[x], Attr::None) if gives == [F32] => parts(b, x)[0],
            (ExtF, &[x], _) if takes == [F32] => {
                let bits = b.bits_of(x);
                let wide = b.resize(bits, I64, false);
                b.with_constant(ShlI, wide, 32)
            }
            _ => return Ok(None),
        }))
    }
}

/// The larger part, then the smaller.
fn parts(b: &mut Builder, pair: Value) -> [Value; 2] {
    [b.with_constant(ShrUI, pair, 32), pair].map(|part| {
        let word = b.resize(part, I32, false);
        b.convert(Bitcast, word, F32)
    })
}
