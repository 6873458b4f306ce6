//! Gathers a region's arithmetic into stretches, each of which gets one test and one rare path.

use rustc_hash::FxHashMap;
use vulp_ir::OpKind::*;
use vulp_ir::Type::{F32, F64};
use vulp_ir::{Attr, Flags, Function, Op, Region, Type, Value};

use super::tape::Tape;
use crate::Target;
use crate::regions::nested_uses;

/// Gathering moves the other ops up, and their results then hold registers. So it looks only at so many such floats at once.
const MAX_GATHERED: usize = 32;
/// And at so many ops of arithmetic.
const MAX_ARITHMETIC: usize = 256;

/// Sums, products, FMAs and changes of sign in one type, with nothing else between them.
pub(super) struct Stretch<'a> {
    pub ty: Type,
    pub ops: Vec<&'a Op>,
    /// The results that something outside it uses.
    pub outputs: Vec<Value>,
    pub tape: Tape,
}

/// A part of a region.
pub(super) enum Step<'a> {
    Op(&'a Op),
    Stretch(Stretch<'a>),
}

/// Whether `op` is a sum, product or FMA that this device would flush, and that must not be flushed.
pub(super) fn is_watched(kernel: &Function, op: &Op, target: &Target) -> bool {
    if !matches!(op.kind, AddF | SubF | MulF | Fma) || op.attr != Attr::None || op.notes.flags.has(Flags::AFN) {
        return false;
    }
    let ty = kernel.ty(op.results[0]);
    // The software FMA keeps subnormals by itself.
    matches!(ty, F32 | F64) && target.flushes(ty) && !(op.kind == Fma && target.soft_fma(ty))
}

/// Other ops, and then arithmetic that may use their results.
#[derive(Default)]
struct Phase<'a> {
    others: Vec<&'a Op>,
    arithmetic: Vec<&'a Op>,
}

/// Neighbouring ops of a region, each in the first phase that has its operands.
#[derive(Default)]
struct Window<'a> {
    phases: Vec<Phase<'a>>,
    /// Each result's phase, and whether it is of that phase's arithmetic.
    places: FxHashMap<Value, (usize, bool)>,
    /// The phase of the last op that must keep its order.
    last_in_order: usize,
    gathered: usize,
    arithmetic: usize,
}

impl<'a> Window<'a> {
    fn add(&mut self, kernel: &'a Function, op: &'a Op, is_arithmetic: bool) {
        let mut phase = 0;
        for &(made_in, by_arithmetic) in nested_uses(kernel, op).filter_map(|value| self.places.get(value)) {
            phase = phase.max(made_in + usize::from(by_arithmetic && !is_arithmetic));
        }
        if !kernel.is_speculatable(op) {
            phase = phase.max(self.last_in_order);
            self.last_in_order = phase;
        }

        self.phases.resize_with(self.phases.len().max(phase + 1), Phase::default);
        let Phase { others, arithmetic } = &mut self.phases[phase];
        if is_arithmetic { arithmetic } else { others }.push(op);
        self.places.extend(op.results.iter().map(|&result| (result, (phase, is_arithmetic))));
    }

    /// Whether `op` changes the sign of a result of arithmetic. It then need not end a stretch.
    fn signs_arithmetic(&self, op: &Op) -> bool {
        matches!(op.kind, NegF | AbsF) && self.places.get(&op.operands[0]).is_some_and(|place| place.1)
    }
}

/// Lays out the regions of one kernel.
pub(super) struct Gatherer<'a> {
    kernel: &'a Function,
    target: &'a Target,
    /// How often each value is used, by its index.
    use_counts: Vec<usize>,
}

impl<'a> Gatherer<'a> {
    pub(super) fn new(kernel: &'a Function, target: &'a Target) -> Self {
        let mut use_counts = vec![0; kernel.value_count()];
        for value in kernel.all_ops().flat_map(Op::uses).chain(&kernel.body.yields) {
            use_counts[value.index()] += 1;
        }
        Self { kernel, target, use_counts }
    }

    /// The ops of `region`, in an order that keeps its meaning and makes few stretches.
    pub(super) fn steps(&self, region: &'a Region) -> Vec<Step<'a>> {
        let kernel = self.kernel;
        let mut steps = Vec::new();
        let mut window = Window::default();
        for op in kernel.ops_in(region) {
            let is_arithmetic = is_watched(kernel, op, self.target) || window.signs_arithmetic(op);
            let gives_float = op.kind != Constant && op.results.iter().any(|&result| kernel.ty(result).is_float());
            // A value that moved past one of these would hold its register for long.
            let is_long = matches!(op.kind, For | While | Barrier);

            let is_full = if is_arithmetic {
                window.arithmetic == MAX_ARITHMETIC
            } else {
                gives_float && window.gathered == MAX_GATHERED
            };
            if is_full || is_long {
                self.close(std::mem::take(&mut window), &mut steps);
            }
            if is_long {
                steps.push(Step::Op(op));
                continue;
            }
            window.arithmetic += usize::from(is_arithmetic);
            window.gathered += usize::from(gives_float && !is_arithmetic);
            window.add(kernel, op, is_arithmetic);
        }
        self.close(window, &mut steps);
        steps
    }

    fn close(&self, window: Window<'a>, steps: &mut Vec<Step<'a>>) {
        for Phase { others, arithmetic } in window.phases {
            steps.extend(others.into_iter().map(Step::Op));
            for ty in [F32, F64] {
                let ops = Vec::from_iter(arithmetic.iter().copied().filter(|op| self.kernel.ty(op.results[0]) == ty));
                if !ops.is_empty() {
                    self.push_stretch(ty, &ops, steps);
                }
            }
        }
    }

    /// Makes `ops` one stretch, or several if a tape cannot hold all their values.
    fn push_stretch(&self, ty: Type, ops: &[&'a Op], steps: &mut Vec<Step<'a>>) {
        let mut uses_inside = FxHashMap::<Value, usize>::default();
        for &operand in ops.iter().flat_map(|op| &op.operands) {
            *uses_inside.entry(operand).or_default() += 1;
        }
        let is_output = |result: &Value| self.use_counts[result.index()] > *uses_inside.get(result).unwrap_or(&0);
        let outputs = Vec::from_iter(ops.iter().map(|op| op.results[0]).filter(is_output));

        if let Some(tape) = Tape::of(ops, &outputs) {
            steps.push(Step::Stretch(Stretch { ty, ops: ops.to_vec(), outputs, tape }));
        } else {
            let (first, second) = ops.split_at(ops.len() / 2);
            self.push_stretch(ty, first, steps);
            self.push_stretch(ty, second, steps);
        }
    }
}
