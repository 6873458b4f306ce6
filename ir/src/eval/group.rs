//! Runs a launch: workgroup by workgroup, and each from barrier to barrier.

use super::invocation::{Failure, Invocation};
use super::memory::{Argument, Memory};
use super::races::Races;
use super::{evaluate, identity};
use crate::{Attr, Form, Function, Op, OpKind};

/// As on most GPUs.
pub const SUBGROUP_SIZE: usize = 32;

/// Runs every invocation of a kernel, and returns the first failure among them.
///
/// If it has barriers, `invocations` must be a whole number of workgroups.
pub fn launch(kernel: &Function, invocations: u64, arguments: &mut [Argument<'_>]) -> Result<(), Failure> {
    let cooperates = kernel.walk(&kernel.body).any(|op| matches!(op.kind.form(), Form::Barrier | Form::Subgroup));
    let together = if cooperates { kernel.group_size.map_or(SUBGROUP_SIZE, |size| size as usize) } else { 1 };
    let mut group: Vec<_> = (0..together).map(|_| Invocation::new(kernel)).collect();
    let mut memory = Memory::new(arguments, (invocations > 1).then(|| Races::new(kernel)));
    let mut outcome = Ok(());
    for first in (0..invocations).step_by(together) {
        let group = &mut group[..(invocations - first).min(together as u64) as usize];
        (first..).zip(&mut *group).for_each(|(id, invocation)| invocation.start(id, &memory));
        memory.races.iter_mut().for_each(Races::start_group);
        outcome = outcome.and(run_group(group, together.div_ceil(SUBGROUP_SIZE), &mut memory));
    }
    outcome
}

/// Runs each invocation up to its next barrier, round after round.
fn run_group(group: &mut [Invocation<'_>], subgroups: usize, memory: &mut Memory<'_, '_>) -> Result<(), Failure> {
    loop {
        for (number, lanes) in group.chunks_mut(SUBGROUP_SIZE).enumerate() {
            run_subgroup(lanes, [number, subgroups], memory)?;
        }
        let first = &group[0];
        if let Some(other) = group.iter().find(|other| other.position().ne(first.position())) {
            let barrier = first.waits_at.or(other.waits_at).expect("two that have ended are in one place");
            return Err(other.failure(barrier, "only some invocations of a workgroup reach this barrier"));
        }
        if first.waits_at.is_none() {
            return Ok(());
        }
        memory.races.iter_mut().for_each(Races::pass_barrier);
    }
}

/// Runs the lanes until each waits at a barrier or has ended. Those that are furthest behind go first, so that lanes
/// meet again wherever the code lets them. `place` is the subgroup's number, and how many there are.
fn run_subgroup(lanes: &mut [Invocation<'_>], place: [usize; 2], memory: &mut Memory<'_, '_>) -> Result<(), Failure> {
    lanes.iter_mut().try_for_each(|lane| lane.resume(memory))?;
    loop {
        let waiting =
            lanes.iter().filter_map(|lane| Some((lane, lane.waits_at.filter(|op| op.kind != OpKind::Barrier)?)));
        let Some((last, op)) = waiting.min_by(|(a, _), (b, _)| a.position().cmp(b.position())) else { return Ok(()) };
        let active: Vec<usize> = (0..lanes.len()).filter(|&lane| lanes[lane].position().eq(last.position())).collect();
        let results: Vec<u64> = active.iter().map(|&own| result_for(own, op, lanes, &active, place)).collect();
        for (&lane, result) in active.iter().zip(results) {
            lanes[lane].set(&op.results, &[result]);
            lanes[lane].resume(memory)?;
        }
    }
}

/// What a subgroup op gives the lane `own`.
fn result_for(own: usize, op: &Op, lanes: &[Invocation<'_>], active: &[usize], place: [usize; 2]) -> u64 {
    let operand = |lane: usize, which: usize| lanes[lane].get(&op.operands)[which];
    let others = active.iter().copied();
    match (op.kind, &op.attr) {
        (OpKind::SubgroupSize, _) => SUBGROUP_SIZE as u64,
        (OpKind::LaneId, _) => own as u64,
        (OpKind::SubgroupId, _) => place[0] as u64,
        (OpKind::SubgroupCount, _) => place[1] as u64,
        (OpKind::SubgroupBallot, _) => {
            others.filter(|_| operand(own, 1).is_multiple_of(4)).map(|lane| operand(lane, 0) << lane).sum()
        }
        (kind, &Attr::Combine(Some(combiner))) => {
            let ty = lanes[own].function.ty(op.results[0]);
            let combine =
                |so_far, lane| evaluate(combiner, &Attr::None, &[so_far, operand(lane, 0)], ty, ty).unwrap_or(0);
            others.filter(|&lane| kind == OpKind::SubgroupReduce || lane < own).fold(identity(combiner, ty), combine)
        }
        _ => active.iter().find(|&&lane| lane as u64 == operand(own, 1)).map_or(0, |&lane| operand(lane, 0)),
    }
}
