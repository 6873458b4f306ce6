//! Finds the loops that an invocation must finish even after it has failed.
//!
//! Every invocation of a workgroup must reach each barrier, or a GPU may hang. So none may leave a loop that holds a
//! barrier, or one whose results decide whether a barrier is reached.

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::{Function, OpKind, Value};

use super::OpKey;

/// The ops on which reaching a barrier depends. It does not follow values through memory.
pub(super) fn steering_ops(kernel: &Function) -> FxHashSet<OpKey> {
    let mut steering = FxHashSet::default();
    let mut pending = Vec::<Value>::new();
    let mut owners = FxHashMap::default();
    if !kernel.contains(OpKind::Barrier) {
        return steering;
    }
    for op in kernel.walk(&kernel.body) {
        owners.extend(op.regions.iter().flat_map(|region| &region.arguments).map(|&argument| (argument, op)));
        if op.regions.iter().flat_map(|region| kernel.walk(region)).any(|op| op.kind == OpKind::Barrier) {
            steering.insert(op as OpKey);
            pending.extend(op.controls());
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if let Some(op) = kernel.definition(value).or(owners.get(&value).copied()).filter(|_| seen.insert(value)) {
            steering.insert(op as OpKey);
            pending.extend(op.controls().iter().copied().chain(op.sources(value)));
        }
    }
    steering
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_steers_if_it_holds_a_barrier_or_decides_how_often_one_is_reached() {
        let text = "func.func @f(%n: i32, %one: i32) -> i32 {
            %rounds = scf.for %i = %one to %n step %one iter_args(%r = %one) -> i32 : i32 {
                %twice = arith.addi %r, %r : i32
                scf.yield %twice : i32
            }
            %end:2 = scf.while (%left = %rounds, %sum = %one) : (i32, i32) -> (i32, i32) {
                %more = arith.cmpi sgt, %left, %one : i32
                scf.condition(%more) %left, %sum : i32, i32
            } do {
            ^bb0(%left: i32, %sum: i32):
                %data = scf.for %j = %one to %left step %one iter_args(%s = %sum) -> i32 : i32 {
                    %next = arith.addi %s, %j : i32
                    scf.yield %next : i32
                }
                gpu.barrier
                %less = scf.for %k = %one to %n step %one iter_args(%l = %left) -> i32 : i32 {
                    %next = arith.subi %l, %one : i32
                    scf.yield %next : i32
                }
                scf.yield %less, %data : i32, i32
            }
            return %end#1 : i32
        }";
        let function = vulp_mlir::text::parse(text, "loops.mlir").unwrap().functions.remove(0);
        let steering = steering_ops(&function);
        let loops = function.walk(&function.body).filter(|op| !op.regions.is_empty());
        assert_eq!(Vec::from_iter(loops.map(|op| steering.contains(&(op as OpKey)))), [true, true, false, true]);
    }
}
