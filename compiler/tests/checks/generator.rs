//! Seeded kernels that are all index arithmetic, ranges, guards and loops.
//!
//! Each sums what it loads and stores the sum so far, so a wrong index, a lost store or another failure shows.

use fastrand::Rng;
use vulp_ir::OpKind::*;
use vulp_ir::{Attr, Builder, Element, Function, IntPredicate, Region, Type, Value, Values};

/// The buffers that a kernel reads. After them comes the one that it writes, and then its scalars.
pub(crate) const INPUTS: usize = 3;
/// How many elements of the output each invocation has.
pub(crate) const SLOTS: u64 = 4;
/// The first two may be the bounds of loops, so they must be small.
pub(crate) const SCALARS: [Type; 4] = [Type::I64, Type::I32, Type::I64, Type::I32];

pub(crate) fn kernel(seed: u64) -> Function {
    let mut b = Builder::new(&format!("seed_{seed}"), true);
    let inputs = [(); INPUTS].map(|()| b.parameter(Type::buffer(Element::I32)));
    let output = b.parameter(Type::buffer(Element::I32));
    let scalars = SCALARS.map(|ty| b.parameter(ty));

    let mut rng = Rng::with_seed(seed);
    let mut ids = Vec::new();
    let mut sizes = scalars[..2].to_vec();
    let id = if rng.bool() {
        b.single(GlobalId, &[], Attr::None, Type::I64)
    } else {
        for axis in 0..2 {
            ids.push(b.along(Coordinate, axis, Type::I64));
            sizes.push(b.along(GridSide, axis, Type::I64));
        }
        b.grid_index(0, Type::I64)
    };
    ids.push(id);
    sizes.extend(inputs.map(|input| b.length(input)));
    let first_slot = b.with_constant(MulI, id, SLOTS);

    let mut generator =
        Generator { rng, inputs, output, first_slot, sizes, wild: [scalars[2], scalars[3]], values: ids };
    let zero = b.constant(Type::I32, 0);
    let sum = generator.statements(&mut b, zero, 2);
    generator.store(&mut b, sum);
    b.finish(&[])
}

struct Generator {
    rng: Rng,
    inputs: [Value; INPUTS],
    output: Value,
    first_slot: Value,
    /// Small, and the same in all invocations.
    sizes: Vec<Value>,
    /// Scalars that may have any bits.
    wild: [Value; 2],
    /// The ids, counters, loads and guarded values that are in scope, the newest last.
    values: Vec<Value>,
}

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn ty(&mut self) -> Type {
        self.pick(&[Type::I64, Type::I64, Type::I32])
    }

    fn size(&mut self, b: &mut Builder, ty: Type) -> Value {
        match self.rng.u8(..8) {
            0..=2 => b.constant(ty, self.rng.u64(..5)),
            _ => {
                let size = self.pick(&self.sizes.clone());
                b.resize(size, ty, false)
            }
        }
    }

    fn leaf(&mut self, b: &mut Builder, ty: Type) -> Value {
        let value = match self.rng.u8(..16) {
            0 => self.pick(&self.wild.clone()),
            1..=3 => return self.size(b, ty),
            4..=9 => self.values[self.values.len() - 1],
            _ => self.pick(&self.values.clone()),
        };
        b.resize(value, ty, self.rng.u8(..4) == 0)
    }

    fn expression(&mut self, b: &mut Builder, ty: Type, depth: u32) -> Value {
        if depth == 0 || self.rng.u8(..4) == 0 {
            return self.leaf(b, ty);
        }
        let left = self.expression(b, ty, depth - 1);
        match self.rng.u8(..22) {
            0..=3 => {
                let right = self.expression(b, ty, depth - 1);
                b.apply(self.pick(&[AddI, AddI, AddI, SubI, MulI, MinUI, MaxUI, AndI]), &[left, right])
            }
            4..=14 => {
                let right = self.size(b, ty);
                let kinds = [AddI, SubI, SubI, MulI, MulI, DivUI, CeilDivUI, RemUI, MinUI, MaxUI, MinSI, MaxSI];
                b.apply(self.pick(&kinds), &[left, right])
            }
            15 => b.with_constant(self.pick(&[ShlI, ShrUI, AndI]), left, self.rng.u64(1..4)),
            16 => {
                let condition = self.condition(b);
                let right = self.expression(b, ty, depth - 1);
                b.select(condition, left, right)
            }
            17 => {
                let condition = self.condition(b);
                let flag = b.resize(condition, ty, false);
                b.apply(AddI, &[left, flag])
            }
            18 => {
                let right = self.size(b, ty);
                b.apply(self.pick(&[DivSI, RemSI, ShrSI, ShrUI, ShlI, OrI]), &[left, right])
            }
            _ => {
                let other_type = self.pick(&[Type::I64, Type::I32, Type::I32, Type::int(16), Type::int(8)]);
                let other = self.expression(b, other_type, depth - 1);
                b.resize(other, ty, self.rng.bool())
            }
        }
    }

    /// A comparison, whose left side the code that it guards is likely to use.
    fn condition(&mut self, b: &mut Builder) -> Value {
        let ty = self.ty();
        let left = self.expression(b, ty, 1);
        let right = if self.rng.u8(..4) == 0 { self.leaf(b, ty) } else { self.size(b, ty) };
        self.values.push(left);
        let predicate = if self.rng.bool() { IntPredicate::Ult } else { self.pick(&IntPredicate::ALL) };
        b.cmpi(predicate, left, right)
    }

    /// Adds a checked load to `sum`.
    fn load(&mut self, b: &mut Builder, sum: Value, buffer: Value, index: Value) -> Value {
        next_line(b);
        let length = b.length(buffer);
        let position = b.checked_position(index, length);
        self.add_element(b, sum, buffer, position)
    }

    fn add_element(&mut self, b: &mut Builder, sum: Value, buffer: Value, position: Value) -> Value {
        let element = b.load(buffer, position);
        if self.rng.u8(..4) == 0 {
            self.values.push(element);
        }
        let scaled = b.with_constant(MulI, sum, 31);
        b.apply(AddI, &[scaled, element])
    }

    fn store(&mut self, b: &mut Builder, sum: Value) {
        let slot = b.with_constant(AddI, self.first_slot, self.rng.u64(..SLOTS));
        b.store(sum, self.output, slot);
    }

    fn statements(&mut self, b: &mut Builder, mut sum: Value, depth: u32) -> Value {
        let in_scope = self.values.len();
        for _ in 0..self.rng.u8(1..3) {
            sum = self.statement(b, sum, depth);
        }
        self.values.truncate(in_scope);
        sum
    }

    fn statement(&mut self, b: &mut Builder, mut sum: Value, depth: u32) -> Value {
        let buffer = self.pick(&self.inputs.clone());
        match self.rng.u8(..if depth == 0 { 9 } else { 18 }) {
            0..=3 => {
                let index = self.expression(b, Type::I64, 2);
                self.load(b, sum, buffer, index)
            }
            4 => {
                let base = self.expression(b, Type::I64, 1);
                for _ in 0..3 {
                    let index = b.with_constant(AddI, base, self.rng.i64(-1..4) as u64);
                    let buffer = if self.rng.u8(..5) == 0 { self.inputs[0] } else { buffer };
                    sum = self.load(b, sum, buffer, index);
                }
                sum
            }
            5 => {
                self.store(b, sum);
                sum
            }
            6 => self.assertions(b, sum),
            7..=8 => self.subslice(b, sum, buffer),
            9..=12 => self.branch(b, sum, depth - 1),
            13..=15 => self.counted_loop(b, sum, depth - 1),
            16 => self.while_loop(b, sum, depth - 1),
            _ => self.walk(b, sum, buffer),
        }
    }

    /// Checks `start..`, `..end` or `start..end` against `length`, and gives its start and its own length.
    fn range(&mut self, b: &mut Builder, length: Value) -> [Value; 2] {
        let length = b.resize(length, Type::I64, false);
        let zero = b.constant(Type::I64, 0);
        let start = self.expression(b, Type::I64, 1);
        let size = self.size(b, Type::I64);
        let (start, end) = match self.rng.u8(..6) {
            0..=1 => (start, length),
            2..=3 => (zero, size),
            4 => (start, b.apply(AddI, &[start, size])),
            _ => (start, self.leaf(b, Type::I64)),
        };
        next_line(b);
        b.checked_range(start, end, end != length && self.rng.u8(..4) == 0, length)
    }

    /// Takes a range, or a range of a range, and then indexes it or iterates over it.
    fn subslice(&mut self, b: &mut Builder, sum: Value, buffer: Value) -> Value {
        let zero = b.constant(Type::I32, 0);
        let mut offset = zero;
        let mut length = b.length(buffer);
        for _ in 0..self.rng.u8(1..3) {
            let [start, count] = self.range(b, length);
            offset = b.apply(AddI, &[offset, start]);
            length = count;
        }

        // An iterator makes no check of its own.
        if self.rng.u8(..3) == 0 {
            let body = region(b, &[Type::I32; 2], |b, arguments| {
                let position = b.apply(AddI, &[offset, arguments[0]]);
                let element = b.load(buffer, position);
                vec![b.apply(AddI, &[arguments[1], element])]
            });
            let one = b.constant(Type::I32, 1);
            self.values.push(length);
            return b.push(For, &[zero, length, one, sum], Attr::Unsigned, &[Type::I32], vec![body])[0];
        }
        let index = self.expression(b, Type::I64, 1);
        next_line(b);
        let own_position = b.checked_position(index, length);
        let bound = b.resize(length, Type::I64, false);
        let is_inside = b.cmpi(IntPredicate::Ult, index, bound);
        let position = b.apply(AddI, &[offset, own_position]);
        let position = b.select(is_inside, position, zero);
        self.add_element(b, sum, buffer, position)
    }

    /// The kernel's own assertions and selects, which look like checks. But their sums wrap, their bound may be any
    /// number, and a select may come before its assertion.
    fn assertions(&mut self, b: &mut Builder, mut sum: Value) -> Value {
        let base = self.leaf(b, Type::I32);
        let bound = if self.rng.bool() { self.wild[1] } else { b.constant(Type::I32, u32::MAX.into()) };
        let indices = [(); 3].map(|()| b.with_constant(AddI, base, self.rng.i64(-2..3) as u64));
        let conditions = indices.map(|index| b.cmpi(IntPredicate::Ult, index, bound));
        let zero = b.constant(Type::I32, 0);
        for (step, &condition) in conditions.iter().enumerate() {
            b.assert(condition, &format!("assertion {step}"));
            let which = self.rng.usize(..3);
            let chosen = b.select(conditions[which], indices[which], zero);
            sum = b.apply(AddI, &[sum, chosen]);
            if self.rng.u8(..4) == 0 {
                let differs = b.cmpi_constant(IntPredicate::Ne, chosen, self.rng.u64(..3));
                b.assert(differs, "a select");
            }
        }
        sum
    }

    /// `first && second` or `first || second`, where the second is computed only if it is needed.
    fn short_circuit(&mut self, b: &mut Builder, first: Value) -> Value {
        let in_scope = self.values.len();
        let second = region(b, &[], |b, _| vec![self.condition(b)]);
        self.values.truncate(in_scope);
        let is_or = self.rng.bool();
        let settled = region(b, &[], |b, _| vec![b.constant(Type::I1, is_or.into())]);
        if is_or { b.branch(first, settled, second)[0] } else { b.branch(first, second, settled)[0] }
    }

    fn branch(&mut self, b: &mut Builder, sum: Value, depth: u32) -> Value {
        let mut condition = self.condition(b);
        if self.rng.bool() {
            let other = self.condition(b);
            condition = b.apply(self.pick(&[AndI, AndI, OrI]), &[condition, other]);
        } else if self.rng.bool() {
            condition = self.short_circuit(b, condition);
        }
        let mut arms = [true, self.rng.u8(..3) == 0]
            .map(|has_code| region(b, &[], |b, _| vec![if has_code { self.statements(b, sum, depth) } else { sum }]));
        if self.rng.u8(..4) == 0 {
            arms.reverse();
        }
        let [then, otherwise] = arms;
        b.branch(condition, then, otherwise)[0]
    }

    /// A small bound, which may be data.
    fn bound(&mut self, b: &mut Builder, ty: Type) -> Value {
        if self.rng.bool() {
            return self.size(b, ty);
        }
        let value = self.leaf(b, Type::I32);
        let small = b.with_constant(self.pick(&[MinUI, AndI]), value, 7);
        b.resize(small, ty, false)
    }

    fn counted_loop(&mut self, b: &mut Builder, sum: Value, depth: u32) -> Value {
        let ty = self.ty();
        let is_signed = self.rng.u8(..4) == 0;
        let mut start = match self.rng.u8(..3) {
            0 => self.bound(b, ty),
            1 if is_signed => b.constant(ty, -2_i64 as u64),
            _ => b.constant(ty, 0),
        };
        let mut end = self.bound(b, ty);
        let step = self.pick(&[1, 1, 1, 3]);
        // A few trips from anywhere, even just short of where the counter would wrap.
        if step == 1 && self.rng.u8(..4) == 0 {
            start = self.leaf(b, ty);
            end = b.apply(AddI, &[start, end]);
        }
        let step = b.constant(ty, step);
        let body = region(b, &[ty, Type::I32], |b, arguments| {
            self.values.push(arguments[0]);
            let sum = self.statements(b, arguments[1], depth);
            self.values.pop();
            vec![sum]
        });
        let attr = if is_signed { Attr::None } else { Attr::Unsigned };
        b.push(For, &[start, end, step, sum], attr, &[Type::I32], vec![body])[0]
    }

    fn while_loop(&mut self, b: &mut Builder, sum: Value, depth: u32) -> Value {
        let types = [self.ty(), Type::I32];
        let start = self.leaf(b, types[0]);
        let end = self.bound(b, types[0]);
        let test = region(b, &types, |b, state| vec![b.cmpi(IntPredicate::Ult, state[0], end), state[0], state[1]]);
        let body = region(b, &types, |b, state| {
            self.values.push(state[0]);
            let sum = self.statements(b, state[1], depth);
            self.values.pop();
            vec![b.with_constant(AddI, state[0], 2), sum]
        });
        b.push(While, &[start, sum], Attr::None, &types, vec![test, body])[1]
    }

    /// Three steps through `buffer`, by a carried index that may leave it either way.
    fn walk(&mut self, b: &mut Builder, sum: Value, buffer: Value) -> Value {
        let types = [Type::I64, Type::I32, Type::I32];
        let start = self.leaf(b, Type::I64);
        let steps = b.constant(Type::I32, 0);
        let test = region(b, &types, |b, state| [&[b.cmpi_constant(IntPredicate::Ult, state[2], 3)], state].concat());
        let body = region(b, &types, |b, state| {
            let in_scope = self.values.len();
            let condition = self.condition(b);
            self.values.truncate(in_scope);
            let [then, otherwise] = [(); 2].map(|()| {
                region(b, &[], |b, _| {
                    let [checked, next] = [(); 2].map(|()| b.with_constant(AddI, state[0], self.rng.i64(-1..3) as u64));
                    let sum = self.load(b, state[1], buffer, checked);
                    self.values.truncate(in_scope);
                    vec![next, sum]
                })
            });
            let next = b.branch(condition, then, otherwise);
            vec![next[0], next[1], b.with_constant(AddI, state[2], 1)]
        });
        let end = b.push(While, &[start, sum, steps], Attr::None, &types, vec![test, body]);
        self.load(b, end[1], buffer, end[0])
    }
}

/// Each check has its own line, so that a failure says which it is.
fn next_line(b: &mut Builder) {
    b.span.file = Some("seeded".into());
    b.span.line += 1;
}

fn region(b: &mut Builder, types: &[Type], fill: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>) -> Region {
    b.region(types, |b, arguments| Ok(Values::from_vec(fill(b, arguments)))).unwrap()
}
