//! Makes a kernel compute as a faulty driver would, so that the probes and repairs can be tested without that driver.
//!
//! A fault is put in after every repair, where a driver's own would be.

mod models;
mod operands;
mod worst_errors;

use vulp_ir::{Builder, Form, Function, Op, OpKind, Result, Type, Value, expand};

pub use self::models::FAULT_NAMES;
use self::models::MODELS;
use crate::Target;

/// A set of the faults in [`FAULT_NAMES`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InjectedFaults(u64);

impl InjectedFaults {
    pub const NONE: Self = Self(0);

    /// These and the fault `name`. `None` if there is no such fault.
    pub fn and(self, name: &str) -> Option<Self> {
        let index = FAULT_NAMES.iter().position(|&known| known == name)?;
        Some(Self(self.0 | 1 << index))
    }

    pub fn contains(self, name: &str) -> bool {
        self.and(name) == Some(self)
    }
}

/// One instruction, as a fault meets it.
struct Site<'a> {
    kernel: &'a Function,
    op: &'a Op,
    /// That of `op`, but that an estimate counts as the op whose instruction it is.
    kind: OpKind,
    operands: &'a [Value],
    /// What the driver would give without this fault.
    result: Value,
}

/// What a faulty driver gives for an instruction, or `None` if it gets that one right.
type Model = fn(&mut Builder, &Site<'_>) -> Option<Value>;

/// Puts the target's faults into a lowered kernel.
pub(crate) fn inject(kernel: Function, target: &Target) -> Result<Function> {
    let faults = target.options.injected_faults;
    if faults == InjectedFaults::NONE {
        return Ok(kernel);
    }
    let chosen = FAULT_NAMES.iter().zip(MODELS).filter(|(name, _)| faults.contains(name));
    let models = Vec::from_iter(chosen.map(|(_, model)| model));

    expand(&kernel, |b, op, operands, ty| {
        let computes = op.kind.is_lanewise() || op.kind.form() == Form::Subgroup;
        // The models work on a float's bits.
        let has_f64 = ty == Type::F64 || operands.iter().any(|&operand| b.ty(operand) == Type::F64);
        if !computes || op.kind == OpKind::Constant || (has_f64 && !target.features.int64) {
            return Ok(None);
        }
        let mut result = b.single(op.kind, operands, op.attr.clone(), ty);
        b.annotate(op.notes.clone());
        let kind = match op.kind {
            OpKind::DivEstimate => OpKind::DivF,
            OpKind::RsqrtEstimate => OpKind::Rsqrt,
            OpKind::SqrtEstimate => OpKind::Sqrt,
            kind => kind,
        };
        for model in &models {
            result = model(b, &Site { kernel: &kernel, op, kind, operands, result }).unwrap_or(result);
        }
        Ok(Some(result))
    })
}
