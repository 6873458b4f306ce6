//! Seeded programs with nested control flow. Each can run as plain Rust, and be traced as a kernel.

use fastrand::Rng;
use vulp::__private as trace;
use vulp::__private::{Exit, Val};
use vulp::prelude::*;

use super::arrays::{self, Arrays, first_arrays};
use super::held::{self, Held, first_held, first_memory};

/// Each invocation has this many `u64` variables, and leaves them in as many elements of the output.
pub(super) const VARIABLES: usize = 5;

/// The programs from this seed on have local arrays too.
pub(super) const FIRST_SEED_WITH_ARRAYS: u64 = 1 << 32;

/// Those from this one on have references, enums, closures and iterators in their stead.
pub(super) const FIRST_SEED_WITH_REFERENCES: u64 = 2 << 32;

type Operation = (fn(u64, u64) -> u64, fn(Val<u64>, Val<u64>) -> Val<u64>);

macro_rules! operations {
    ($a:ident, $b:ident: $($body:expr;)*) => {
        &[$({
            #[device]
            #[allow(unused_variables)]
            fn operation($a: u64, $b: u64) -> u64 {
                $body
            }
            (operation, operation::trace)
        }),*]
    };
}

/// A float that is never NaN or subnormal.
#[device]
fn real(bits: u64) -> f64 {
    f64::from(bits as i32) / 7.0
}

/// A zero, an infinity, a NaN or a small integer, picked by branches that a driver may see through.
#[device]
fn special(bits: u64) -> f64 {
    let magnitude = if bits & 6 == 6 { f64::INFINITY } else { f64::from(bits as u32 >> 1 & 3) };
    if bits & 31 == 31 {
        f64::NAN
    } else if bits & 1 == 1 {
        -magnitude
    } else {
        magnitude
    }
}

/// Tells such floats apart in the low bits, which `special` reads. All NaNs are alike.
#[device]
fn class(x: f64) -> u64 {
    if x.is_nan() { 31 } else { u64::from(x.abs() as u32).min(3) << 1 | u64::from(x.is_sign_negative()) }
}

const OPERATIONS: &[Operation] = operations! { a, b:
    a.wrapping_add(b); a.wrapping_sub(b); a.wrapping_mul(b); a & b; a | b; a ^ b; a.min(b); a.max(b);
    a.wrapping_shl(b as u32); a.wrapping_shr(b as u32); (a as i64).wrapping_shr(b as u32) as u64;
    a / b.max(1); a % b.max(1); a as u32 as u64; a as i32 as u64; a % 100; a >> 40; a.leading_zeros() as u64;
    (a as u32).wrapping_mul(b as u32) as u64; (a as i32 / (b as i32 | 2).wrapping_abs().max(2)) as u64;
    (a as i64 % (b as i64 & 0xff | 2)) as u64; (a as i32).wrapping_shr(b as u32) as u64;
    (i64::from(a as i32) > 5) as u64; a as i8 as u64; (a as i16).wrapping_mul(b as i16).max(-9) as u64; (a as u8 / 3) as u64;
    (f64::from(a as u32 & 1) * -real(b)).to_bits(); (a as i64 as f64 as f32).to_bits() as u64; (a as i64).signum() as u64;
    class(special(a) * special(b)); class(special(a) + special(b)); class(special(a) / special(b) - special(a));
    class(f64::from(special(a) as f32 * (special(b) as f32 - 1.0))); class(special(a).mul_add(special(b), -0.0));
    (special(a) >= special(b)) as u64; (special(a) != special(b) * 0.0) as u64; class((special(a) / 4.0).ceil());
    (a < b) as u64; ((a as i64) >= b as i64) as u64; ((a as i32) > b as i32) as u64; (a == b) as u64;
    (real(a) * real(b)) as u64; (real(a) - real(b)).to_bits(); real(a).mul_add(real(b), 0.5) as i64 as u64;
    real(a).round_ties_even() as i32 as u64; (real(a) as f32).min(real(b) as f32).to_bits() as u64;
    (a as f32).sqrt() as u64; (real(a) % 3.0).to_bits(); [3, 1 << 33, 0, 77][a as usize % 4];
    if a.is_multiple_of(3) { (real(a) / 3.0).abs().sqrt().sqrt().sqrt().sqrt().to_bits() } else { b.rotate_left(7) / 9 };
};

#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    Variable(usize),
    Constant(u64),
    Id,
    /// The element of the input that a variable picks.
    Input(usize),
}

#[derive(Debug)]
pub(super) enum Statement {
    Assign(usize, usize, [Operand; 2]),
    /// The same, with one of the operations on arrays.
    UseArrays(usize, usize, [Operand; 2]),
    /// The same, with one of those on references.
    UseHeld(usize, usize, [Operand; 2]),
    /// Adds to the output.
    Emit(usize, Operand),
    /// Taken if the operand is odd.
    If(Operand, Vec<Statement>, Vec<Statement>),
    /// Up to three rounds, with the counter copied to a variable.
    For(Operand, usize, Vec<Statement>),
    /// While the operand is odd, for at most three rounds.
    While(Operand, Vec<Statement>),
    Block(Vec<Statement>),
    /// Leaves the enclosing block at this depth.
    Jump(usize),
}

pub(super) fn generate(seed: u64) -> Vec<Statement> {
    let rng = &mut Rng::with_seed(seed);
    if seed < FIRST_SEED_WITH_ARRAYS {
        return vec![Statement::Block(statements(rng, 4, 1))];
    }
    let mut program = vec![Statement::Block(statements(rng, 3, 1))];
    let (kind, count, hashes): (Use, _, _) = if seed < FIRST_SEED_WITH_REFERENCES {
        (Statement::UseArrays, arrays::OPERATIONS.len(), arrays::HASHES)
    } else {
        (Statement::UseHeld, held::OPERATIONS.len(), held::HASHES)
    };
    use_state(rng, &mut program, kind, count);
    for hash in 0..hashes {
        program.push(Statement::Emit(0, Operand::Variable(0)));
        program.push(kind(0, hash, [Operand::Id; 2]));
    }
    program
}

/// A kind of statement that uses more than the variables.
type Use = fn(usize, usize, [Operand; 2]) -> Statement;

/// Makes most assignments statements of this `kind`, which has `count` operations.
fn use_state(rng: &mut Rng, statements: &mut [Statement], kind: Use, count: usize) {
    for statement in statements {
        match statement {
            &mut Statement::Assign(k, _, operands) if rng.u8(0..4) > 0 => {
                *statement = kind(k, rng.usize(..count), operands)
            }
            Statement::If(_, then, otherwise) => {
                use_state(rng, then, kind, count);
                use_state(rng, otherwise, kind, count);
            }
            Statement::For(.., body) | Statement::While(_, body) | Statement::Block(body) => {
                use_state(rng, body, kind, count)
            }
            _ => {}
        }
    }
}

fn operand(rng: &mut Rng) -> Operand {
    match rng.u8(0..10) {
        0 | 1 => Operand::Constant([0, 1, 2, 5, 31, 32, 0x7fff_ffff, 0xffff_ffff, 1 << 32, u64::MAX][rng.usize(..10)]),
        2 => Operand::Id,
        3 => Operand::Input(rng.usize(..VARIABLES)),
        _ => Operand::Variable(rng.usize(..VARIABLES)),
    }
}

fn statements(rng: &mut Rng, depth: u32, blocks: usize) -> Vec<Statement> {
    let statement = |rng: &mut Rng| {
        let variable = rng.usize(..VARIABLES);
        let first = operand(rng);
        match rng.u8(0..if depth == 0 { 9 } else { 16 }) {
            0..=6 => Statement::Assign(variable, rng.usize(..OPERATIONS.len()), [first, operand(rng)]),
            7 => Statement::Emit(variable, first),
            8 if depth < 3 && rng.bool() => Statement::Jump(rng.usize(..blocks)),
            8 | 9 => Statement::If(first, vec![Statement::Jump(rng.usize(..blocks))], Vec::new()),
            10..=12 => Statement::If(first, statements(rng, depth - 1, blocks), statements(rng, depth - 1, blocks)),
            13 => Statement::For(first, variable, statements(rng, depth - 1, blocks)),
            14 => Statement::While(first, statements(rng, depth - 1, blocks)),
            _ => Statement::Block(statements(rng, depth - 1, blocks + 1)),
        }
    };
    (0..rng.u32(depth / 2..3 + depth)).map(|_| statement(rng)).collect()
}

/// One invocation in plain Rust.
pub(super) struct Host<'a> {
    id: u64,
    input: &'a [u64],
    variables: [u64; VARIABLES],
    arrays: Arrays,
    held: Held<'a>,
    output: [u64; VARIABLES],
}

impl Host<'_> {
    pub(super) fn run(program: &[Statement], id: usize, input: &[u64]) -> [u64; VARIABLES] {
        let variables = std::array::from_fn(|k| input[(id + k) % input.len()]);
        let arrays = first_arrays(input[id % input.len()]);
        let mut memory = first_memory(input[id % input.len()]);
        let held = first_held(input, &mut memory);
        let mut host = Host { id: id as u64, input, variables, arrays, held, output: [0; VARIABLES] };
        host.statements(program, 0).unwrap();
        std::array::from_fn(|k| host.output[k].wrapping_add(host.variables[k]))
    }

    fn get(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Variable(k) => self.variables[k],
            Operand::Constant(value) => value,
            Operand::Id => self.id,
            Operand::Input(k) => self.input[self.variables[k] as usize % self.input.len()],
        }
    }

    /// The error is the depth of the block that is being left.
    fn statements(&mut self, statements: &[Statement], blocks: usize) -> Result<(), usize> {
        statements.iter().try_for_each(|statement| match statement {
            &Statement::Assign(k, operation, [a, b]) => {
                self.variables[k] = OPERATIONS[operation].0(self.get(a), self.get(b));
                Ok(())
            }
            &Statement::UseArrays(k, operation, operands) => {
                let [a, b] = operands.map(|operand| self.get(operand));
                self.variables[k] = arrays::OPERATIONS[operation].0(&mut self.arrays, a, b);
                Ok(())
            }
            &Statement::UseHeld(k, operation, operands) => {
                let [a, b] = operands.map(|operand| self.get(operand));
                self.variables[k] = held::OPERATIONS[operation].0(&mut self.held, a, b);
                Ok(())
            }
            &Statement::Emit(k, value) => {
                self.output[k] = self.output[k].wrapping_add(self.get(value));
                Ok(())
            }
            Statement::If(test, then, otherwise) => {
                self.statements(if self.get(*test) % 2 == 1 { then } else { otherwise }, blocks)
            }
            Statement::For(count, k, body) => (0..self.get(*count) % 4).try_for_each(|round| {
                self.variables[*k] = round;
                self.statements(body, blocks)
            }),
            Statement::While(test, body) => {
                (0..3).try_for_each(|_| if self.get(*test) % 2 == 1 { self.statements(body, blocks) } else { Ok(()) })
            }
            Statement::Block(body) => {
                self.statements(body, blocks + 1).or_else(|depth| if depth == blocks { Ok(()) } else { Err(depth) })
            }
            &Statement::Jump(depth) => Err(depth),
        })
    }
}

/// The same, through the calls that `#[kernel]` would make.
pub(super) struct Twin {
    input: Val<[u64]>,
    output: Val<[u64]>,
    variables: [Val<u64>; VARIABLES],
    arrays: Val<Arrays>,
    held: Val<Held<'static>>,
}

impl Twin {
    pub(super) fn trace(program: &[Statement]) {
        let input = trace::buffer_parameter();
        let output = trace::buffer_parameter();
        let initial = |k| {
            trace::variable(trace::read(trace::index(input, (global_id::trace() + trace::literal(k)) % input.len())))
        };
        let variables: [_; VARIABLES] = std::array::from_fn(initial);
        let arrays = trace::variable(first_arrays::trace(trace::read(variables[0])));
        let memory = first_memory::trace(trace::read(variables[0]));
        let held = trace::variable(first_held::trace(trace::refer(input), trace::refer_mut(memory)));
        let twin = Self { input, output, variables, arrays, held };
        twin.statements(program, &[]);
        (0..VARIABLES).for_each(|k| twin.statement(&Statement::Emit(k, Operand::Variable(k)), &[]));
    }

    fn get(&self, operand: Operand) -> Val<u64> {
        match operand {
            Operand::Variable(k) => trace::read(self.variables[k]),
            Operand::Constant(value) => trace::literal(value),
            Operand::Id => global_id::trace().cast_to(),
            Operand::Input(k) => {
                trace::read(trace::index(self.input, trace::read(self.variables[k]).cast_to() % self.input.len()))
            }
        }
    }

    fn is_odd(&self, operand: Operand) -> Val<bool> {
        trace::equal(self.get(operand) % trace::literal(2), trace::literal(1))
    }

    fn statements(&self, statements: &[Statement], exits: &[Exit<()>]) -> Val<()> {
        statements.iter().for_each(|statement| self.statement(statement, exits));
        trace::unit()
    }

    fn statement(&self, statement: &Statement, exits: &[Exit<()>]) {
        match statement {
            &Statement::Assign(k, operation, [a, b]) => {
                trace::write(self.variables[k], OPERATIONS[operation].1(self.get(a), self.get(b)))
            }
            &Statement::UseArrays(k, operation, [a, b]) => {
                let result = arrays::OPERATIONS[operation].1(trace::refer_mut(self.arrays), self.get(a), self.get(b));
                trace::write(self.variables[k], result)
            }
            &Statement::UseHeld(k, operation, [a, b]) => {
                let result = held::OPERATIONS[operation].1(trace::refer_mut(self.held), self.get(a), self.get(b));
                trace::write(self.variables[k], result)
            }
            &Statement::Emit(k, value) => {
                let place =
                    trace::index(self.output, global_id::trace() * trace::literal(VARIABLES) + trace::literal(k));
                trace::write(place, trace::read(place) + self.get(value))
            }
            Statement::If(test, then, otherwise) => {
                trace::branch(self.is_odd(*test), || self.statements(then, exits), || self.statements(otherwise, exits))
            }
            Statement::For(count, k, body) => {
                trace::count(trace::literal(0), self.get(*count) % trace::literal(4), |round| {
                    trace::write(self.variables[*k], round);
                    self.statements(body, exits)
                })
            }
            Statement::While(test, body) => {
                let rounds = trace::variable(trace::literal(0));
                let more = || trace::less(trace::read(rounds), trace::literal(3)) & self.is_odd(*test);
                trace::while_loop(more, || {
                    trace::write(rounds, trace::read(rounds) + trace::literal(1));
                    self.statements(body, exits)
                })
            }
            Statement::Block(body) => trace::block(|exit| self.statements(body, &[exits, &[exit]].concat())),
            &Statement::Jump(depth) => {
                trace::leave(exits[depth], trace::unit());
                trace::unit()
            }
        };
    }
}
