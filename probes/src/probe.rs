//! One probe: its kernel, its inputs and its right results.
//!
//! The inputs are a table, with a row for each invocation and a column for each operand. Values are passed as their bits.

use vulp_compiler::passes::check_loops;
use vulp_compiler::{Target, needs_no_repair};
use vulp_ir::eval::evaluate;
use vulp_ir::{
    Attr, Builder, Copier, Function, Op, OpKind, Premise, Rewrite, Type, Value, Values, elementwise_kernel, rewrite,
};

use crate::expressions::Expressions;
use crate::operands::{self, OPERANDS, Trial};
use crate::workarounds::{Policy, SIGN_PRODUCTS, Workaround};

/// One question for a driver.
pub struct Probe {
    /// The operation and its type, such as `fma.f64`.
    pub name: &'static str,
    /// What a right driver does.
    pub tests: &'static str,
    /// The op at fault.
    pub op: OpKind,
    /// The type of its inputs.
    pub ty: Type,
    pub(crate) stage: Stage,
    pub(crate) subject: Subject,
    pub(crate) workaround: &'static Workaround,
}

/// When a probe runs. It has some repairs of the earlier stages, so that their faults do not make it wrong too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    First,
    /// With the guards for special operands.
    Second,
    /// With every repair so far, those for flushing among them.
    Third,
    /// The same. A software FMA converts its operands, so it must wait for the repair of conversions.
    Last,
}

/// What each invocation computes.
pub(crate) enum Subject {
    /// The op alone. The function gives the operands of each case.
    Op(fn(Type) -> Vec<Vec<f64>>),
    /// The same, but a result need only be within [`ROUGH_ULPS`].
    Roughly(fn(Type) -> Vec<Vec<f64>>),
    /// One of several ops. The last operand is its number in the list.
    Ops(&'static [Trial]),
    /// One of several expressions. The operands are its `x`, and its number in the list.
    Expressions(&'static Expressions),
}

/// Some faults show only in vectorised code, so a probe of more than one case fills at least this many invocations.
const INVOCATIONS: usize = 256;

/// One step of Newton's method corrects an f64 that is this far off, with 27 bits to spare. The code in an earlier
/// release's bundle takes no more.
const ROUGH_ULPS: u64 = 1 << 12;

/// What an invocation stores when its loop's check fails. No loop of a probe gives this.
const CAUGHT: u64 = u32::MAX as u64;

impl Probe {
    /// The kernel to run for `target`, and the target to compile it for. It has a buffer for each
    /// [column](Self::columns), and then one for the results. Each must have an element for every invocation.
    pub fn program(&self, target: &Target) -> (Function, Target) {
        let mut kernel = match self.subject {
            Subject::Op(_) | Subject::Roughly(_) => {
                elementwise_kernel(self.op, self.ty).expect("a probe's op is elementwise")
            }
            Subject::Ops(trials) => operands::kernel(trials, self.name, self.ty),
            Subject::Expressions(expressions) => expressions.kernel(self.name, self.ty),
        };
        kernel.premises = (0..kernel.buffers().count()).map(Premise::in_bounds).collect();
        if self.workaround.policy != Policy::Detects || !self.is_repaired_in(target) {
            return (kernel, *target);
        }

        // A launch that failed would be reported to any thread that waits for the device. So the loop's check is added
        // here, and stores a marker instead of failing.
        let checked = check_loops(&kernel).expect("a probe's kernel is small");
        let marked = rewrite(&checked, &mut MarkFailure { holds: None }).expect("a probe's kernel is small");
        (marked, self.bare(target))
    }

    /// The type of what each invocation stores.
    pub fn result_type(&self) -> Type {
        match self.subject {
            Subject::Expressions(expressions) => expressions.result.unwrap_or(self.ty),
            _ => self.ty,
        }
    }

    /// The bits of each invocation's operands.
    pub fn rows(&self) -> Vec<Vec<u64>> {
        let cases = match self.subject {
            Subject::Op(cases) | Subject::Roughly(cases) => cases(self.ty),
            Subject::Ops(trials) => operands::cases(trials, self.ty),
            Subject::Expressions(expressions) => expressions.cases(),
        };
        let count = if cases.len() == 1 { 1 } else { cases.len().max(INVOCATIONS) };
        let row = |case: &Vec<f64>| case.iter().map(|&x| to_bits(self.ty, x)).collect();
        cases.iter().cycle().take(count).map(row).collect()
    }

    /// The [rows](Self::rows), transposed: the bits of each operand in every invocation.
    pub fn columns(&self) -> Vec<Vec<u64>> {
        let rows = self.rows();
        (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect()
    }

    /// The bits of each invocation's right result.
    pub fn expected(&self) -> Vec<u64> {
        let right = |row: &Vec<u64>| match self.subject {
            Subject::Ops(trials) => self.trial(trials, row).right(row, self.ty),
            Subject::Op(_) | Subject::Roughly(_) => {
                evaluate(self.op, &Attr::None, row, self.ty, self.ty).expect("it is exactly defined")
            }
            Subject::Expressions(expressions) => {
                let expression = &expressions.list[self.value(row[1]) as usize];
                let x = self.value(row[0]);
                to_bits(self.result_type(), (expression.right)(x))
            }
        };
        self.rows().iter().map(right).collect()
    }

    /// The rows whose result is wrong. One NaN is as good as another.
    pub fn wrong_rows(&self, got: &[u64]) -> Vec<usize> {
        let ty = self.result_type();
        let is_nan = |bits| ty.is_float() && ty.float(bits).is_nan();
        let right = self.expected();
        let slack = if matches!(self.subject, Subject::Roughly(_)) { ROUGH_ULPS } else { 0 };
        let is_right = |row: usize| got[row].abs_diff(right[row]) <= slack || (is_nan(got[row]) && is_nan(right[row]));
        (0..right.len()).filter(|&row| !is_right(row)).collect()
    }

    /// Whether these results show that its workaround does its job.
    pub(crate) fn shows_repair(&self, got: &[u64]) -> bool {
        self.wrong_rows(got).into_iter().all(|row| self.workaround.policy == Policy::Detects && got[row] == CAUGHT)
    }

    /// Whether `device` has its type, and subgroups if it needs them.
    pub fn runs_on(&self, device: &Target) -> bool {
        match self.ty {
            Type::F16 => device.features.float16,
            Type::F64 => device.features.float64,
            _ => self.op != OpKind::SubgroupReduce || device.features.subgroups,
        }
    }

    /// `device`, with its workaround off.
    pub fn bare(&self, device: &Target) -> Target {
        device.with(|own| *self.quirk(own) = false)
    }

    /// What it is first run for, on a `device` whose earlier stages have called for the repairs of `repaired`.
    pub(crate) fn setting(&self, device: &Target, repaired: &Target) -> Target {
        let mut target = if self.stage >= Stage::Third { *repaired } else { *device };
        if self.stage == Stage::Second {
            target.quirks.operands_f32 = repaired.quirks.operands_f32;
            target.quirks.operands_f64 = repaired.quirks.operands_f64;
            target.quirks.special_conversions = repaired.quirks.special_conversions;
        }
        self.bare(&target)
    }

    /// The flag of `target` that turns its workaround on.
    fn quirk<'a>(&self, target: &'a mut Target) -> &'a mut bool {
        (self.workaround.quirk)(&mut target.quirks, self.ty)
    }

    /// Turns its workaround on.
    pub fn repair(&self, target: &mut Target) {
        *self.quirk(target) = true;
        // A zero that a driver has worked out is a literal to the rest of its compiler.
        target.quirks.hide_sources |= target.quirks.hide_zeros;
    }

    /// Whether its workaround is on.
    pub(crate) fn is_repaired_in(&self, target: &Target) -> bool {
        self.bare(target) != *target
    }

    /// Whether the fault that it looks for could touch `function`.
    pub(crate) fn could_affect(&self, function: &Function) -> bool {
        use OpKind::*;
        // Any op may flush a subnormal, or meet a zero.
        let is_general = self.op == MulF && self.workaround.name != SIGN_PRODUCTS.name;
        let is_tested = |kind| match (self.op, &self.subject) {
            _ if is_general => true,
            (_, Subject::Ops(trials)) => trials.iter().any(|trial| trial.op == kind),
            (Fma, _) => matches!(kind, Fma | MulAdd),
            // One workaround covers these, whichever is found wrong.
            (Trunc | Ceil | RoundEven, _) => matches!(kind, Trunc | Ceil | RoundEven),
            (TruncF, _) => matches!(kind, TruncF | ExtF),
            (op, _) => kind == op,
        };
        let is_covered = |ty: &Type| *ty == self.ty || (ty.is_float() && self.workaround.covers_all_floats);
        // A loop is at risk whatever its types.
        let has_type = |values: &[Value]| self.op == While || function.types(values).iter().any(is_covered);
        // An op that settles for the device's instruction is neither repaired nor trusted to be exact.
        let accepts_fault = |op: &Op| !is_general && needs_no_repair(op, self.ty);
        let mut at_risk = function.all_ops().filter(|op| is_tested(op.kind) && !accepts_fault(op));
        at_risk.any(|op| has_type(&op.operands) || has_type(&op.results))
    }

    /// The one of `trials` that `row` asks for.
    fn trial<'a>(&self, trials: &'a [Trial], row: &[u64]) -> &'a Trial {
        &trials[self.value(row[OPERANDS]) as usize]
    }

    /// The value of an input. An integer is signed, unless the op reads it as unsigned.
    fn value(&self, bits: u64) -> f64 {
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
        let mut operands: Vec<_> = row.iter().map(|&bits| show(self.ty, bits)).collect();
        if let Subject::Expressions(expressions) = self.subject {
            let x = if self.ty.is_float() { operands[0].clone() } else { self.value(row[0]).to_string() };
            let expression = &expressions.list[self.value(row[1]) as usize];
            return format!("{}, for x = {x}", expression.formula);
        }
        let mut op = self.op;
        if let Subject::Ops(trials) = self.subject {
            let trial = self.trial(trials, row);
            if let Some(name) = trial.comparison {
                return format!("{name}({}, {}) ? 1 : 2", operands[0], operands[1]);
            }
            op = trial.op;
            operands.truncate(trial.arity());
        }
        match op {
            OpKind::AddF => operands.join(" + "),
            OpKind::SubF => operands.join(" - "),
            OpKind::MulF => operands.join(" * "),
            OpKind::DivF => operands.join(" / "),
            OpKind::RemSI => operands.join(" % "),
            op => format!("{}({})", op.c_name().unwrap_or(op.name()), operands.join(", ")),
        }
    }
}

fn to_bits(ty: Type, x: f64) -> u64 {
    if ty.is_float() { ty.float_bits(x) } else { x as i64 as u64 & ty.mask() }
}

fn show(ty: Type, bits: u64) -> String {
    match ty {
        Type::F16 => format!("{:?}", ty.float(bits) as f32),
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        ty => ty.signed(bits).to_string(),
    }
}

/// Has a kernel with one assertion store [`CAUGHT`] where it would fail.
struct MarkFailure {
    /// The assertion's condition, once it has been passed.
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
