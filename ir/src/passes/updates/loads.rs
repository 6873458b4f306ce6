//! Keeps track of the loads whose elements still hold what was loaded, unless there is a race.

use rustc_hash::{FxHashMap, FxHashSet};

use super::polynomial::{Factor, Polynomial, Polynomials, Term};
use crate::OpKind::*;
use crate::{Function, Op, Value};

/// The variable part of an index, and its constant part.
type Address = (Polynomial, i32);

/// The result of a load.
#[derive(Clone, Copy, PartialEq)]
struct Loaded {
    value: Value,
    /// Unless this condition holds, the load was from another element.
    guard: Option<Value>,
}

/// Loads from one memref, by the two parts of their addresses.
#[derive(Clone, Default)]
pub(super) struct Elements(FxHashMap<Polynomial, FxHashMap<i32, Loaded>>);

/// The fresh loads, at the op that is being visited.
pub(super) struct Loads<'a> {
    kernel: &'a Function,
    polynomials: &'a Polynomials,
    by_memref: FxHashMap<Value, Elements>,
    /// The conditions that hold here, in an invocation that has not failed.
    pub facts: FxHashSet<Value>,
}

impl<'a> Loads<'a> {
    pub(super) fn new(kernel: &'a Function, polynomials: &'a Polynomials) -> Self {
        Self { kernel, polynomials, by_memref: FxHashMap::default(), facts: FxHashSet::default() }
    }

    pub(super) fn add(&mut self, load: &Op) {
        let (index, value) = (load.operands[1], load.results[0]);
        let guarded = self.guarded(index);
        let (base, offset) = self.polynomials.get(index).split_constant();
        let elements = &mut self.by_memref.entry(load.operands[0]).or_default().0;
        elements.entry(base).or_default().insert(offset, Loaded { value, guard: None });
        if let Some((guard, (base, offset))) = guarded {
            elements.entry(base).or_default().entry(offset).or_insert(Loaded { value, guard: Some(guard) });
        }
    }

    /// What the element of `store` was loaded as.
    pub(super) fn old_value(&self, store: &Op) -> Option<Value> {
        let (base, offset) = self.address(store.operands[2]);
        let loaded = self.by_memref.get(&store.operands[1])?.0.get(&base)?.get(&offset)?;
        loaded.guard.is_none_or(|guard| self.facts.contains(&guard)).then_some(loaded.value)
    }

    /// Forgets those from every element that `write` may reach.
    pub(super) fn overwrite(&mut self, write: &Op) {
        let (base, offset) = self.address(write.operands[2]);
        let elements = &mut self.by_memref.entry(write.operands[1]).or_default().0;
        elements.retain(|other, _| *other == base);
        if let Some(neighbours) = elements.get_mut(&base) {
            neighbours.remove(&offset);
        }
    }

    pub(super) fn forget_all(&mut self) {
        self.by_memref.clear();
    }

    /// A copy of those from `memref`.
    pub(super) fn of(&self, memref: Value) -> Elements {
        self.by_memref.get(&memref).cloned().unwrap_or_default()
    }

    /// Puts `elements` in the place of those from `memref`, and returns those.
    pub(super) fn replace(&mut self, memref: Value, elements: Elements) -> Elements {
        self.by_memref.insert(memref, elements).unwrap_or_default()
    }

    /// Forgets those from `memref` that are not among `others`.
    pub(super) fn intersect(&mut self, memref: Value, others: &Elements) {
        for (base, neighbours) in &mut self.by_memref.entry(memref).or_default().0 {
            let other_at = |offset: &i32| others.0.get(base)?.get(offset).copied();
            neighbours.retain(|offset, loaded| other_at(offset) == Some(*loaded));
        }
    }

    fn address(&self, index: Value) -> Address {
        match self.guarded(index) {
            Some((guard, address)) if self.facts.contains(&guard) => address,
            _ => self.polynomials.get(index).split_constant(),
        }
    }

    /// If `index` is a select, its condition and the address where that holds. A bounds check is such a select, and one
    /// whose outcome a reference has carried here is not seen through by [`Polynomials`].
    fn guarded(&self, index: Value) -> Option<(Value, Address)> {
        let Term { coefficient: 1, factors } = self.polynomials.get(index).single_term()? else { return None };
        let [Factor::Value(value)] = factors[..] else { return None };
        let operands = self.kernel.operands_of(value, Select)?;
        Some((operands[0], self.polynomials.get(operands[1]).split_constant()))
    }
}
