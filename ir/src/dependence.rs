//! What a value depends on, through branches and loops but not through memory.

use super::{Function, Op, OpKind, Value};

impl Function {
    /// Whether each value, by its index, is one of `seeds` or depends on one.
    ///
    /// `inputs` gives what a value depends on directly. The value is a result of the op, or an argument of its regions.
    pub fn dependents(&self, seeds: &[Value], inputs: impl Fn(&Op, Value) -> Vec<Value>) -> Vec<bool> {
        let mut users = vec![Vec::new(); self.value_count()];
        for op in self.walk(&self.body) {
            let arguments = op.regions.iter().flat_map(|region| &region.arguments);
            for &value in op.results.iter().chain(arguments) {
                inputs(op, value).iter().for_each(|input| users[input.index()].push(value));
            }
        }
        let mut depends = vec![false; self.value_count()];
        let mut pending = seeds.to_vec();
        while let Some(value) = pending.pop() {
            depends[value.index()] = true;
            pending.append(&mut users[value.index()]);
        }
        depends
    }
}

impl Op {
    /// What decides which of its regions run, and how often.
    pub fn controls(&self) -> &[Value] {
        match self.kind {
            OpKind::If => &self.operands,
            OpKind::For => &self.operands[..3],
            OpKind::While => &self.regions[0].yields[..1],
            _ => &[],
        }
    }

    /// All that decides `value`: its [sources](Self::sources), and the op's [controls](Self::controls).
    pub fn inputs(&self, value: Value) -> Vec<Value> {
        [&self.sources(value), self.controls()].concat()
    }

    /// The values that flow into `value`, which is one of its results or an argument of one of its regions.
    pub fn sources(&self, value: Value) -> Vec<Value> {
        let place = |values: &[Value]| values.iter().position(|&other| other == value);
        let result = place(&self.results);
        let regions = &self.regions;
        match self.kind {
            OpKind::If => result.into_iter().flat_map(|k| regions.iter().map(move |arm| arm.yields[k])).collect(),
            OpKind::For => {
                let state = result.or(place(&regions[0].arguments[1..]));
                state.into_iter().flat_map(|k| [self.operands[3 + k], regions[0].yields[k]]).collect()
            }
            OpKind::While => match place(&regions[0].arguments) {
                Some(k) => vec![self.operands[k], regions[1].yields[k]],
                None => result.or(place(&regions[1].arguments)).map(|k| regions[0].yields[1 + k]).into_iter().collect(),
            },
            _ => self.operands.to_vec(),
        }
    }
}
