//! The built-in values and functions of subgroups.
//!
//! The IR has only a reduction, an exclusive scan, a shuffle and a ballot, so the others are built from those.

use naga::{BallotFindBitOrder, BuiltIn, CollectiveOperation, GatherMode, Statement, SubgroupOperation};
use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, IntPredicate, Type, Value};

use super::operators::{componentwise, for_kind, negate, reduce};
use super::{Lowering, always, word};
use crate::Result;

/// An op that has no operands, such as the subgroup's size.
fn query(b: &mut Builder, kind: OpKind) -> Value {
    b.single(kind, &[], Attr::None, Type::I32)
}

/// Reduces or scans `value` by `kind`.
fn combine(b: &mut Builder, over: CollectiveOperation, kind: OpKind, value: Value) -> Value {
    let op = if over == CollectiveOperation::Reduce { SubgroupReduce } else { SubgroupScan };
    let result = b.single(op, &[value], Attr::Combine(Some(kind)), b.ty(value));
    if over == CollectiveOperation::InclusiveScan { b.apply(kind, &[result, value]) } else { result }
}

/// The first or last lane whose bit is set in the four words of a ballot, or else −1. Bits past the subgroup's size do
/// not count.
fn find_bit(b: &mut Builder, ballot: &[Value], order: BallotFindBitOrder) -> Value {
    let size = query(b, SubgroupSize);
    let all_ones = word(b, u64::MAX);
    // −1 is the largest unsigned number and a negative signed one, so either way it loses to any lane.
    let (count_zeros, flip, best) = match order {
        BallotFindBitOrder::Lsb => (Cttz, 0, MinUI),
        BallotFindBitOrder::Msb => (Ctlz, 31, MaxSI),
    };

    let mut lanes = Vec::new();
    for (first_lane, &bits) in (0..).step_by(32).zip(ballot) {
        // A size below 32 is the only one that ends inside a word. A shift's count is taken modulo 32.
        let width = b.with_constant(MinUI, size, 32);
        let spare = negate(b, width);
        let mask = b.apply(ShrUI, &[all_ones, spare]);
        let bits = b.apply(AndI, &[bits, mask]);

        let zeros = b.apply(count_zeros, &[bits]);
        let lane = b.with_constant(XorI, zeros, first_lane + flip);
        let has_bit = b.cmpi_constant(IntPredicate::Ne, bits, 0);
        let is_in_subgroup = b.cmpi_constant(IntPredicate::Ugt, size, first_lane);
        let is_found = b.apply(AndI, &[has_bit, is_in_subgroup]);
        lanes.push(b.select(is_found, lane, all_ones));
    }
    reduce(b, best, &lanes)
}

impl Lowering<'_> {
    /// A parameter of the entry point that is a built-in value of subgroups. Any other is an error.
    pub(super) fn subgroup_input(&mut self, built_in: BuiltIn) -> Result<Value> {
        let kind = match built_in {
            BuiltIn::SubgroupSize => SubgroupSize,
            BuiltIn::SubgroupInvocationId => LaneId,
            BuiltIn::SubgroupId => SubgroupId,
            BuiltIn::NumSubgroups => SubgroupCount,
            _ => return Err(self.error(format!("a compute shader has no built-in value {built_in:?}"))),
        };
        Ok(query(&mut self.b, kind))
    }

    /// The result of a statement that works across the subgroup. Any other is an error.
    pub(super) fn subgroup_operation(&mut self, statement: &Statement) -> Result<Vec<Value>> {
        Ok(match *statement {
            Statement::SubgroupBallot { predicate, .. } => {
                let vote = match predicate {
                    Some(predicate) => self.value(predicate)?[0],
                    None => always(&mut self.b),
                };
                let indices = [0, 1, 2, 3].map(|index| word(&mut self.b, index));
                indices.map(|index| self.b.single(SubgroupBallot, &[vote, index], Attr::None, Type::I32)).into()
            }
            Statement::SubgroupGather { mode, argument, .. } => {
                let values = self.value(argument)?;
                let lane = self.source_lane(mode)?;
                componentwise(&[values], |x| self.b.apply(SubgroupShuffle, &[x[0], lane]))
            }
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, .. } => {
                let scalar = self.scalar_of(argument);
                let kind = match op {
                    SubgroupOperation::All | SubgroupOperation::And => AndI,
                    SubgroupOperation::Any | SubgroupOperation::Or => OrI,
                    SubgroupOperation::Xor => XorI,
                    SubgroupOperation::Add => for_kind(scalar, AddF, AddI, AddI),
                    SubgroupOperation::Mul => for_kind(scalar, MulF, MulI, MulI),
                    SubgroupOperation::Min => for_kind(scalar, MinNumF, MinSI, MinUI),
                    SubgroupOperation::Max => for_kind(scalar, MaxNumF, MaxSI, MaxUI),
                };
                componentwise(&[self.value(argument)?], |x| combine(&mut self.b, collective_op, kind, x[0]))
            }
            Statement::SubgroupBallotFindBit { order, argument, .. } => {
                let ballot = self.value(argument)?;
                vec![find_bit(&mut self.b, &ballot, order)]
            }
            _ => return Err(self.error("vulp cannot compile this statement")),
        })
    }

    /// The lane that a broadcast, shuffle or swap reads from.
    fn source_lane(&mut self, mode: GatherMode) -> Result<Value> {
        let own = query(&mut self.b, LaneId);
        let (kind, base, operand) = match mode {
            GatherMode::BroadcastFirst => return Ok(combine(&mut self.b, CollectiveOperation::Reduce, MinUI, own)),
            GatherMode::QuadSwap(direction) => return Ok(self.b.with_constant(XorI, own, direction as u64 + 1)),
            GatherMode::Broadcast(lane) | GatherMode::Shuffle(lane) => (AddI, word(&mut self.b, 0), lane),
            GatherMode::ShuffleDown(distance) => (AddI, own, distance),
            GatherMode::ShuffleUp(distance) => (SubI, own, distance),
            GatherMode::ShuffleXor(mask) => (XorI, own, mask),
            GatherMode::QuadBroadcast(lane) => (AddI, self.b.with_constant(AndI, own, !3), lane),
        };

        let operand = self.value(operand)?[0];
        let operand = self.b.resize(operand, Type::I32, false);
        Ok(self.b.apply(kind, &[base, operand]))
    }
}
