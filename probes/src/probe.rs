//! One probe: its kernel, its inputs and its right results.

use vulp_compiler::Target;
use vulp_compiler::passes::check_loops;
use vulp_ir::eval::evaluate;
use vulp_ir::{Attr, Builder, Copier, Function, Op, OpKind, Rewrite, Type, Value, Values, elementwise_kernel, rewrite};

use crate::expressions::Expressions;
use crate::workarounds::{Policy, Workaround};

/// One question for a driver.
pub struct Probe {
    pub name: &'static str,
    /// What a right driver does.
    pub tests: &'static str,
    /// The op at fault.
    pub op: OpKind,
    /// The type of its inputs.
    pub ty: Type,
    pub(crate) subject: Subject,
    pub(crate) workaround: &'static Workaround,
}

/// What each invocation computes.
pub(crate) enum Subject {
    /// The op alone. The function gives the operands of each case.
    Op(fn(Type) -> Vec<Vec<f64>>),
    Expressions(&'static Expressions),
}

/// Some faults show only in vectorised code, so a probe of more than one case fills at least this many invocations.
const INVOCATIONS: usize = 256;

/// What an invocation stores when its loop's check fails. No loop of a probe gives this.
const CAUGHT: u64 = u32::MAX as u64;

impl Probe {
    /// The kernel to run for `target`, and the target to compile it for. It has a buffer for each
    /// [column](Self::columns), and then one for the results.
    pub fn program(&self, target: &Target) -> (Function, Target) {
        let kernel = match self.subject {
            Subject::Op(_) => elementwise_kernel(self.op, self.ty).expect("a probe's op is elementwise"),
            Subject::Expressions(expressions) => expressions.kernel(self.name, self.ty),
        };
        if self.workaround.policy != Policy::Detects || !self.is_repaired_in(target) {
            return (kernel, *target);
        }
        // A launch that failed would be reported to any thread that waits for the device.
        let marked = check_loops(&kernel).and_then(|checked| rewrite(&checked, &mut MarkFailure { holds: None }));
        (marked.expect("a probe's kernel is small"), self.bare(target))
    }

    pub fn result_type(&self) -> Type {
        match self.subject {
            Subject::Op(_) => self.ty,
            Subject::Expressions(expressions) => expressions.result.unwrap_or(self.ty),
        }
    }

    /// The bits of each invocation's operands.
    pub fn rows(&self) -> Vec<Vec<u64>> {
        let ty = self.ty;
        let cases = match self.subject {
            Subject::Op(cases) => cases(ty),
            Subject::Expressions(expressions) => expressions.cases(),
        };
        let count = if cases.len() == 1 { 1 } else { cases.len().max(INVOCATIONS) };
        let bits = |&x: &f64| if ty.is_float() { ty.float_bits(x) } else { x as i64 as u64 & ty.mask() };
        cases.iter().cycle().take(count).map(|case| case.iter().map(bits).collect()).collect()
    }

    /// The same, an operand at a time.
    pub fn columns(&self) -> Vec<Vec<u64>> {
        let rows = self.rows();
        (0..rows[0].len()).map(|place| rows.iter().map(|row| row[place]).collect()).collect()
    }

    /// The bits of each invocation's right result.
    pub fn expected(&self) -> Vec<u64> {
        let right = |row: &Vec<u64>| match self.subject {
            Subject::Op(_) => evaluate(self.op, &Attr::None, row, self.ty, self.ty).expect("it is exactly defined"),
            Subject::Expressions(expressions) => {
                let right = (expressions.list[self.number(row[1]) as usize].right)(self.number(row[0]));
                let ty = self.result_type();
                if ty.is_float() { ty.float_bits(right) } else { right as u64 }
            }
        };
        self.rows().iter().map(right).collect()
    }

    /// The rows whose result is wrong. One NaN is as good as another.
    pub fn wrong_rows(&self, got: &[u64]) -> Vec<usize> {
        let ty = self.result_type();
        let is_nan = |bits| ty.is_float() && ty.float(bits).is_nan();
        let right = self.expected();
        (0..right.len()).filter(|&row| got[row] != right[row] && !(is_nan(got[row]) && is_nan(right[row]))).collect()
    }

    /// Whether these results show that its workaround does its job.
    pub(crate) fn shows_repair(&self, got: &[u64]) -> bool {
        self.wrong_rows(got).into_iter().all(|row| self.workaround.policy == Policy::Detects && got[row] == CAUGHT)
    }

    pub fn runs_on(&self, device: &Target) -> bool {
        self.ty != Type::F64 || device.features.float64
    }

    /// `device`, with no help for this op.
    pub fn bare(&self, device: &Target) -> Target {
        device.with(|own| *(self.workaround.switch)(own, self.ty) = false)
    }

    /// Turns its workaround on.
    pub(crate) fn repair(&self, target: &mut Target) {
        *(self.workaround.switch)(target, self.ty) = true;
        // A zero that a driver has worked out is a literal to the rest of its compiler.
        target.quirks.hide_sources |= target.quirks.hide_zeros;
    }

    pub(crate) fn is_repaired_in(&self, target: &Target) -> bool {
        self.bare(target) != *target
    }

    /// Whether the fault that it looks for could touch `function`.
    pub(crate) fn could_affect(&self, function: &Function) -> bool {
        use OpKind::*;
        let is_tested = |kind| match self.op {
            // Any op may flush a subnormal, or meet a zero.
            MulF => true,
            Fma => matches!(kind, Fma | MulAdd),
            // One workaround covers these, whichever is found wrong.
            Trunc | Ceil | RoundEven => matches!(kind, Trunc | Ceil | RoundEven),
            op => kind == op,
        };
        // The repairs for zeros are switched on for both floats at once.
        let is_repaired = |ty: &Type| *ty == self.ty || (ty.is_float() && self.workaround.name.starts_with("hide-"));
        let has_type = |values: &[Value]| self.op == While || function.types(values).iter().any(is_repaired);
        function.walk(&function.body).any(|op| is_tested(op.kind) && (has_type(&op.operands) || has_type(&op.results)))
    }

    /// An input's value.
    fn number(&self, bits: u64) -> f64 {
        match self.ty {
            ty if ty.is_float() => ty.float(bits),
            _ if self.op == OpKind::UIToFP => bits as f64,
            ty => ty.signed(bits) as f64,
        }
    }

    /// A result, in the shortest form that reads back exactly.
    pub fn show(&self, bits: u64) -> String {
        show(self.result_type(), bits)
    }

    /// What it computes from these operands, as a reader would write it.
    pub fn formula(&self, row: &[u64]) -> String {
        let operands: Vec<_> = row.iter().map(|&bits| show(self.ty, bits)).collect();
        if let Subject::Expressions(expressions) = self.subject {
            let x = if self.ty.is_float() { operands[0].clone() } else { self.number(row[0]).to_string() };
            return format!("{}, for x = {x}", expressions.list[self.number(row[1]) as usize].formula);
        }
        match self.op {
            OpKind::MulF => operands.join(" * "),
            OpKind::DivF => operands.join(" / "),
            OpKind::RemSI => operands.join(" % "),
            op => format!("{}({})", op.c_name().unwrap_or(op.name()), operands.join(", ")),
        }
    }
}

fn show(ty: Type, bits: u64) -> String {
    match ty {
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        ty => ty.signed(bits).to_string(),
    }
}

/// Has a kernel with one assertion store [`CAUGHT`] where it would fail.
struct MarkFailure {
    holds: Option<Value>,
}

impl Rewrite for MarkFailure {
    fn rewrite(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
    ) -> vulp_ir::Result<Values> {
        match (op.kind, self.holds) {
            (OpKind::Assert, _) => self.holds = Some(operands[0]),
            (OpKind::Store, Some(holds)) => {
                let caught = b.constant(Type::I32, CAUGHT);
                let value = b.select(holds, operands[0], caught);
                b.store(value, operands[1], operands[2]);
            }
            _ => return copier.keep(self, b, op, operands),
        }
        Ok(Values::new())
    }
}
