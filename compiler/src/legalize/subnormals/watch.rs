//! Chooses the values of a stretch to look at, and how small each may be, so that flushing cannot change its results.
//!
//! A flushed result looks like a true zero. So a watch never looks for the flush itself, but at the values before it:
//! those are still right at the first op that goes wrong. A zero trips no watch. Writing *safe* for zero or normal:
//!
//! | Op | Is right, and gives a safe result, if |
//! | --- | --- |
//! | a·b | Both are safe, and the exact product is |
//! | a + b | Both are safe, and one is zero or [absorbing](Exponents::absorbing) |
//! | a + b | One is absorbing, and known not to be zero. The other may even be a flushed product. |
//! | a·b + c | As a sum, with the level for a fused product |

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::OpKind::*;
use vulp_ir::{Op, Value};

use super::magnitudes::{Bound, Exponents, Magnitudes, of_arithmetic};
use super::stretches::Stretch;

/// What must hold for the device's own instructions to be right for a stretch. Each value may also be zero.
#[derive(Default)]
pub(super) struct Watch {
    /// Each of these must be at least 2 to this power.
    pub floors: BTreeMap<Value, i32>,
    /// These must not be subnormal, and earlier stretches know whether they may be.
    pub flagged: Vec<Value>,
    /// Each product of one from each side must be at least 2^`least_product`, and so must each factor. In a product of
    /// matrices, that is far fewer values than there are products.
    pub factors: [Vec<Value>; 2],
    pub least_product: i32,
}

impl Watch {
    /// `has_flag` tells the inputs that would be [`flagged`](Self::flagged).
    pub(super) fn of(stretch: &Stretch<'_>, magnitudes: &Magnitudes<'_>, has_flag: &dyn Fn(Value) -> bool) -> Self {
        let exponents = Exponents::of(stretch.ty);
        let is_fused = stretch.ops.iter().any(|op| op.kind == Fma);
        let least_product = if is_fused { exponents.absorbing_when_fused() } else { exponents.absorbing() };
        let mut planner = Planner {
            exponents,
            magnitudes,
            has_flag,
            definitions: stretch.ops.iter().map(|&op| (op.results[0], op)).collect(),
            assured: FxHashMap::default(),
            watch: Self { least_product, ..Self::default() },
        };

        // Factors come first, since what is known of them and their products spares the sums most watches.
        let absorbed = planner.absorbed_products(stretch);
        for op in &stretch.ops {
            planner.watch_factors(op, absorbed.contains(&op.results[0]));
        }
        for op in &stretch.ops {
            planner.watch_terms(op, absorbed.contains(&op.results[0]));
        }

        let mut watch = planner.watch;
        let is_factor = |value: &Value| watch.factors.iter().any(|side| side.contains(value));
        watch.floors.retain(|value, &mut floor| floor > least_product || !is_factor(value));
        watch.flagged.retain(|value| !watch.floors.contains_key(value) && !is_factor(value));
        watch.factors.iter_mut().for_each(|side| side.sort());
        watch
    }

    /// The values whose bits it looks at.
    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        self.floors.keys().chain(self.factors.iter().flatten()).copied()
    }
}

struct Planner<'a> {
    exponents: Exponents,
    magnitudes: &'a Magnitudes<'a>,
    has_flag: &'a dyn Fn(Value) -> bool,
    /// The op of each of the stretch's own results.
    definitions: FxHashMap<Value, &'a Op>,
    /// Unless the watch trips, each of these is zero or at least 2 to this power.
    assured: FxHashMap<Value, i32>,
    watch: Watch,
}

impl Planner<'_> {
    fn bound(&self, value: Value) -> Bound {
        let known = self.magnitudes.bound(value);
        Bound { least: known.least.max(*self.assured.get(&value).unwrap_or(&i32::MIN)), ..known }
    }

    fn assure(&mut self, value: Value, least: i32) {
        self.assured.insert(value, least.max(self.bound(value).least));
    }

    /// Whether `value` is surely no less than 2^`level`, and not zero either.
    fn absorbs(&self, value: Value, level: i32) -> bool {
        let bound = self.magnitudes.bound(value);
        bound.is_nonzero && bound.least >= level
    }

    /// The results of products and FMAs whose product may be flushed, since it would be lost anyway.
    fn absorbed_products(&self, stretch: &Stretch<'_>) -> FxHashSet<Value> {
        let mut needed_exactly = FxHashSet::from_iter(stretch.outputs.iter().copied());
        for op in &stretch.ops {
            if !self.is_absorbing_sum(op) {
                needed_exactly.extend(&op.operands);
            }
        }
        let is_absorbed = |op: &&&Op| match op.kind {
            MulF => !needed_exactly.contains(&op.results[0]),
            Fma => self.absorbs(op.operands[2], self.exponents.absorbing_when_fused()),
            _ => false,
        };
        stretch.ops.iter().filter(is_absorbed).map(|op| op.results[0]).collect()
    }

    fn is_absorbing_sum(&self, op: &Op) -> bool {
        matches!(op.kind, AddF | SubF) && op.operands.iter().any(|&term| self.absorbs(term, self.exponents.absorbing()))
    }

    /// Sees that the product in `op`, if it has one, is large enough.
    fn watch_factors(&mut self, op: &Op, is_absorbed: bool) {
        let least = match op.kind {
            MulF if !is_absorbed => self.exponents.normal,
            Fma if !is_absorbed => self.exponents.absorbing_when_fused(),
            _ => return,
        };
        let factors = [op.operands[0], op.operands[1]];
        if let Some((factor, floor)) = self.lone_factor(factors, least) {
            self.require(factor, floor);
        } else if self.bound(factors[0]).product(self.bound(factors[1])).least < least {
            self.pair(factors);
            if op.kind == MulF {
                self.assure(op.results[0], self.watch.least_product);
            }
        }
    }

    /// In a square, or a product with a factor that is known not to be small: the factor that decides whether it is at
    /// least 2^`least`, and the exponent which that needs.
    fn lone_factor(&self, [x, y]: [Value; 2], least: i32) -> Option<(Value, i32)> {
        let is_steady = |value| {
            let bound = self.magnitudes.bound(value);
            bound.is_nonzero || bound.least >= -self.exponents.precision - 8
        };
        match (x, y) {
            _ if x == y => Some((x, (least + 1).div_euclid(2))),
            (known, other) | (other, known) if is_steady(known) => {
                Some((other, least - self.magnitudes.bound(known).least))
            }
            _ => None,
        }
    }

    /// Puts two factors on opposite sides, whichever way round adds fewer values.
    fn pair(&mut self, [x, y]: [Value; 2]) {
        let [left, right] = &self.watch.factors;
        let present = |x, y| usize::from(left.contains(&x)) + usize::from(right.contains(&y));
        let ordered = if present(y, x) > present(x, y) { [y, x] } else { [x, y] };
        for (side, factor) in ordered.into_iter().enumerate() {
            if !self.watch.factors[side].contains(&factor) {
                self.watch.factors[side].push(factor);
            }
            self.assure(factor, self.watch.least_product);
        }
    }

    /// Sees that the operands of `op` are safe, and that a sum of them does not cancel to a subnormal.
    fn watch_terms(&mut self, op: &Op, is_absorbed: bool) {
        if !self.is_absorbing_sum(op) {
            if matches!(op.kind, AddF | SubF) {
                let [x, y] = [op.operands[0], op.operands[1]];
                let cheaper = if self.cost_to_absorb(y) < self.cost_to_absorb(x) { y } else { x };
                self.require(cheaper, self.exponents.absorbing());
            }
            for &operand in &op.operands {
                self.require(operand, self.exponents.normal);
            }
        }
        if !is_absorbed {
            let derived = of_arithmetic(op, self.exponents, |operand| self.bound(operand));
            self.assure(op.results[0], derived.least.max(self.exponents.normal));
        }
    }

    /// Ranks what it would add to the watch for `term` to be zero or absorbing.
    fn cost_to_absorb(&self, term: Value) -> u32 {
        match self.definitions.get(&term) {
            _ if self.bound(term).least >= self.exponents.absorbing() => 0,
            Some(op) if op.kind == MulF => 1,
            // It must be looked at anyway.
            None if !(self.has_flag)(term) => 2,
            _ => 3,
        }
    }

    /// Has the watch trip unless `value` is zero or at least 2^`least`.
    fn require(&mut self, value: Value, least: i32) {
        if self.bound(value).least >= least {
            return;
        }
        let definition = self.definitions.get(&value).copied();
        // The op itself is watched, and so gives a safe result.
        if definition.is_some() && least <= self.exponents.normal {
            return;
        }
        if least <= self.exponents.normal && (self.has_flag)(value) {
            self.watch.flagged.push(value);
            return self.assure(value, self.exponents.normal);
        }
        if let Some((earlier, floor)) = definition.and_then(|op| self.through(op, least)) {
            self.require(earlier, floor);
            return self.assure(value, least);
        }
        // A higher floor costs no more, and tells more about the sums that follow.
        let floor = least.max(self.exponents.absorbing());
        self.watch.floors.insert(value, floor);
        self.assure(value, floor);
    }

    /// An operand of `op`, and a floor for it that keeps the result at least 2^`least`. Watching that in the result's place
    /// lets one watch serve a chain of ops. `None` if ordinary numbers could trip it.
    fn through(&self, op: &Op, least: i32) -> Option<(Value, i32)> {
        let (operand, floor) = match op.kind {
            NegF | AbsF => (op.operands[0], least),
            MulF => self.lone_factor([op.operands[0], op.operands[1]], least)?,
            _ => return None,
        };
        (floor <= self.exponents.absorbing() / 2).then_some((operand, floor))
    }
}
