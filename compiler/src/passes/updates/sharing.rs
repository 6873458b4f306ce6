//! Decides from their indices whether the updates of a memref are shared between invocations.
//!
//! | An index is shared if it | As in |
//! | --- | --- |
//! | Comes from data | `counts[bin[i]]` |
//! | Leaves out a part of the invocation's id | `n[0]`, `totals[i / width]` |
//! | Reaches an element of a neighbour | `y[i + k]` in a loop over `k`, or `y[i]` beside `y[i + 1]` |
//!
//! Any other is taken to be the invocation's own, as `c[row * n + j]` is. A mistake toward "shared" costs only time.

use rustc_hash::{FxHashMap, FxHashSet};

use super::digits::{Digit, find_digits, leaves_a_digit_out};
use super::polynomial::{Factor, Polynomial, Polynomials, Term};
use crate::ir::OpKind::*;
use crate::ir::{Form, Function, Op, Value};

/// How many values a digit or a loop's counter is taken to have, where that is not a constant.
const ASSUMED_RADIX: u32 = 3;

/// The same for the id as a whole. A larger distance may be the size of the launch, as in `y[i + 1024 * k]`.
const ASSUMED_INVOCATIONS: u32 = 32;

/// Each update is compared with this many before it, so that the time stays linear.
const COMPARED_UPDATES: usize = 64;

pub(super) struct Sharing<'a> {
    kernel: &'a Function,
    polynomials: &'a Polynomials,
    /// Whether each value may differ between invocations that are in the same round of every loop.
    varies: Vec<bool>,
    /// Whether it differs because of data.
    is_data: Vec<bool>,
    digits: FxHashMap<Value, Digit>,
    /// The loop of each region's argument.
    loops: FxHashMap<Value, &'a Op>,
}

/// An index as a sum of strides, each times a digit or a loop's round, and an offset that is the same in all invocations.
#[derive(Default)]
struct Strided {
    axes: Vec<Axis>,
    offset: Polynomial,
}

#[derive(PartialEq)]
struct Axis {
    stride: Term,
    /// `None` for a loop.
    digit: Option<Digit>,
    /// How many steps it is known or assumed to have.
    extent: u32,
}

impl Axis {
    /// Whether some number of its steps is just `distance`.
    fn spans(&self, distance: &Term) -> bool {
        distance.over(&self.stride).and_then(|steps| steps.size()).is_some_and(|steps| steps < self.extent)
    }
}

impl<'a> Sharing<'a> {
    pub(super) fn of(kernel: &'a Function, polynomials: &'a Polynomials) -> Self {
        let ops = || kernel.walk(&kernel.body);
        let results_of = |is_chosen: &dyn Fn(&Op) -> bool| -> Vec<Value> {
            ops().filter(|op| is_chosen(op)).flat_map(|op| op.results.iter().copied()).collect()
        };
        let written = kernel.written_memrefs();
        let comes_from_others = |op: &Op| match op.kind {
            SubgroupSize | SubgroupCount => false,
            Load => written.contains(&op.operands[0]),
            kind => matches!(kind.form(), Form::Subgroup | Form::Atomic | Form::CompareExchange),
        };
        let varies = kernel.dependents(&results_of(&|op| op.kind == GlobalId || comes_from_others(op)), inputs);
        // An index that is computed in floats, such as a random number's bin, is no more predictable than a loaded one.
        let gives_data = |op: &Op| {
            comes_from_others(op) || (matches!(op.kind, Load | FPToSI | FPToUI) && varies[op.results[0].index()])
        };
        let is_data = kernel.dependents(&results_of(&gives_data), inputs);

        let mut loops = FxHashMap::default();
        for op in ops() {
            loops.extend(op.regions.iter().flat_map(|region| &region.arguments).map(|&argument| (argument, op)));
        }
        let digits = find_digits(kernel, polynomials, &varies);
        Self { kernel, polynomials, varies, is_data, digits, loops }
    }

    /// `indices` are those of all the updates of `memref`.
    pub(super) fn is_shared(&self, memref: Value, indices: &[Value]) -> bool {
        let group_size = self.kernel.group_size.filter(|_| self.kernel.ty(memref).is_shared());
        if group_size.is_some_and(|size| indices.iter().all(|&index| self.is_in_own_column(index, size))) {
            return false;
        }
        if indices.iter().any(|&index| self.is_data[index.index()] || self.loses_the_id(index, group_size)) {
            return true;
        }
        let strided: Vec<Strided> = indices.iter().filter_map(|&index| self.strided(index)).collect();
        strided.iter().enumerate().any(|(place, own)| {
            let earlier = &strided[place.saturating_sub(COMPARED_UPDATES)..place];
            overlaps_itself(own) || earlier.iter().any(|other| overlap(own, other))
        })
    }

    /// Whether `index` is `anything * size + local_id`, which no other invocation of the workgroup can reach.
    fn is_in_own_column(&self, index: Value, size: u32) -> bool {
        let polynomial = self.polynomials.get(index);
        let within_row: Polynomial =
            polynomial.terms().filter(|term| !term.coefficient.unsigned_abs().is_multiple_of(size)).collect();
        let local_id = Digit { low: Term::constant(1), high: Some(Term::constant(size as i32)) };
        within_row.single_term().is_some_and(|term| match term.factors[..] {
            [Factor::Value(value)] => term.coefficient == 1 && self.digits.get(&value) == Some(&local_id),
            _ => false,
        })
    }

    /// Whether what `index` keeps of the id is too little to tell invocations apart.
    fn loses_the_id(&self, index: Value, group_size: Option<u32>) -> bool {
        let mut digits = Vec::new();
        // Values such as `hash(i) % n` or `i.min(last)`, which many ids map to.
        let mut lossy = 0;
        let mut seen = FxHashSet::default();
        let mut pending = vec![index];
        while let Some(value) = pending.pop() {
            if !self.varies[value.index()] || !seen.insert(value) {
                continue;
            }
            if let Some(digit) = self.digits.get(&value) {
                digits.push(digit);
                continue;
            }
            let op = self.kernel.definition(value).unwrap_or_else(|| self.loops[&value]);
            match op.kind {
                DivUI | DivSI | RemUI | RemSI | CeilDivUI | CeilDivSI | FloorDivSI | ShrUI | ShrSI => lossy += 1,
                AndI | MinUI | MinSI | MaxUI | MaxSI | AbsI | CmpI | CmpF | Ctlz | Cttz | CtPop => lossy += 1,
                TruncI if self.kernel.ty(value).bits() < 32 => lossy += 1,
                Select => pending.extend(&op.operands[1..]),
                _ => pending.extend(data_inputs(op, value)),
            }
        }
        match lossy {
            0 => leaves_a_digit_out(digits, group_size),
            // With anything else beside it, the rest may make up for what it loses.
            _ => lossy == 1 && digits.is_empty(),
        }
    }

    /// `None` if something else in `index` varies too.
    fn strided(&self, index: Value) -> Option<Strided> {
        let mut strided = Strided::default();
        for term in self.polynomials.get(index).terms() {
            let moves = |factor: &&Factor| matches!(factor, Factor::Round(_)) || self.varies[factor.value().index()];
            match term.factors.iter().filter(moves).collect::<Vec<_>>()[..] {
                [] => strided.offset = strided.offset.plus(&term.into()),
                [&factor] => strided.axes.push(self.axis(factor, term.over(&factor.into())?)?),
                _ => return None,
            }
        }
        Some(strided)
    }

    fn axis(&self, factor: Factor, stride: Term) -> Option<Axis> {
        match factor {
            Factor::Value(value) => {
                let digit = self.digits.get(&value)?;
                let is_whole_id = digit.high.is_none() && digit.low.size() == Some(1);
                let assumed = if is_whole_id { ASSUMED_INVOCATIONS } else { ASSUMED_RADIX };
                Some(Axis { stride, digit: Some(digit.clone()), extent: digit.radix().unwrap_or(assumed) })
            }
            Factor::Round(counter) => {
                let [start, end, step] =
                    [0, 1, 2].map(|bound| self.polynomials.get(self.loops[&counter].operands[bound]));
                let rounds = || end.minus(&start).single_term()?.over(&step.single_term()?)?.size();
                // A loop that may be cut short, as in `2 * i..(2 * i + 2).min(n)`, is only known to have a second round.
                Some(Axis { stride, digit: None, extent: rounds().unwrap_or(2) })
            }
            Factor::PowerOfTwo(_) => None,
        }
    }
}

/// Whether a step along one axis can be made up for along another, as in `y[row + column]`.
///
/// With a digit's stride smaller than a loop's, as in `y[i + 4 * k]`, the invocations may be few enough. It says yes anyway.
fn overlaps_itself(index: &Strided) -> bool {
    index.axes.iter().enumerate().any(|(place, axis)| {
        let is_met = |other: &Axis| {
            (axis.digit.is_some() || other.digit.is_some()) && (axis.spans(&other.stride) || other.spans(&axis.stride))
        };
        index.axes[..place].iter().any(is_met)
    })
}

/// Whether one invocation's `first` is a neighbour's `second`.
fn overlap(first: &Strided, second: &Strided) -> bool {
    let common = || first.axes.iter().filter(|axis| axis.digit.is_some() && second.axes.contains(axis));
    let distance = first.offset.minus(&second.offset);
    distance != Polynomial::default() && distance.terms().all(|term| common().any(|axis| axis.spans(&term)))
}

/// The values that `value` is computed from.
fn data_inputs(op: &Op, value: Value) -> Vec<Value> {
    let is_counter = op.kind == For && op.regions[0].arguments[0] == value;
    if is_counter { vec![op.operands[0], op.operands[2]] } else { op.sources(value) }
}

/// Those, and for a result also what chose its arm or ended its loop. Inside a loop, its end decides nothing.
fn inputs(op: &Op, value: Value) -> Vec<Value> {
    if op.results.contains(&value) { op.inputs(value) } else { data_inputs(op, value) }
}
