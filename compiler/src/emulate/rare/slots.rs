//! Gives each register of a program a slot in an array. Registers that are never needed at once share one.

use super::program::{Program, Register, SCRATCH};

/// The first and the last time that a register is needed. A step's time is its number plus 1, and the start's is 0.
#[derive(Clone, Copy)]
struct Lifetime {
    first: usize,
    last: usize,
}

/// The slot of each register, by its number. They are counted from 0, which is that of [`SCRATCH`] alone.
pub(super) fn assign(program: &Program) -> Vec<u64> {
    let lifetimes = lifetimes(program);
    let mut registers = Vec::from_iter(0..lifetimes.len());
    registers.sort_by_key(|&register| lifetimes[register].first);

    let mut slots = vec![0; lifetimes.len()];
    // When each slot is last needed. A step reads before it writes, so its result may take an operand's slot.
    let mut busy_until = Vec::new();
    for register in registers {
        let Lifetime { first, last } = lifetimes[register];
        let slot = busy_until.iter().position(|&until| until <= first).unwrap_or(busy_until.len());
        busy_until.resize(busy_until.len().max(slot + 1), 0);
        busy_until[slot] = last;
        slots[register] = slot as u64;
    }
    slots
}

fn lifetimes(program: &Program) -> Vec<Lifetime> {
    let end = program.steps.len() + 1;
    let mut lifetimes = vec![Lifetime { first: end, last: 0 }; program.last_register + 1];
    let mut need = |register: Register, time: usize| {
        let lifetime = &mut lifetimes[register];
        lifetime.first = lifetime.first.min(time);
        lifetime.last = lifetime.last.max(time);
    };

    need(SCRATCH, 0);
    need(SCRATCH, end);
    for &(_, register) in &program.inputs {
        need(register, 0);
        // Even one that no step reads must not share a slot with another input.
        need(register, 1);
    }
    for (time, step) in (1..).zip(&program.steps) {
        for register in step.operands.into_iter().chain([step.result]) {
            need(register, time);
        }
    }
    for &register in &program.outputs {
        need(register, end);
    }

    // What comes into a loop is needed again on the next trip.
    for steps in &program.loops {
        for lifetime in &mut lifetimes {
            if lifetime.first <= steps.start && steps.start < lifetime.last {
                lifetime.last = lifetime.last.max(steps.end);
            }
        }
    }
    lifetimes
}
