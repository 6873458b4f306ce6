//! The built-in values and functions of subgroups.

use naga::{BallotFindBitOrder, BuiltIn, CollectiveOperation, GatherMode, Statement, SubgroupOperation};
use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, IntPredicate, Type, Value};

use super::Lowering;
use super::operators::{for_kind, lanewise, negated, reduced};
use crate::Result;

fn query(b: &mut Builder, kind: OpKind) -> Value {
    b.single(kind, &[], Attr::None, Type::I32)
}

fn combined(b: &mut Builder, over: CollectiveOperation, kind: OpKind, value: Value) -> Value {
    let op = if over == CollectiveOperation::Reduce { SubgroupReduce } else { SubgroupScan };
    let others = b.single(op, &[value], Attr::Combine(Some(kind)), b.ty(value));
    if over == CollectiveOperation::InclusiveScan { b.apply(kind, &[others, value]) } else { others }
}

/// The first or last lane whose bit is set in the four words of a ballot. Bits past the subgroup's size do not count.
fn found_bit(b: &mut Builder, ballot: &[Value], order: BallotFindBitOrder) -> Value {
    let size = query(b, SubgroupSize);
    let none = b.constant(Type::I32, u64::MAX);
    let is_first = order == BallotFindBitOrder::Lsb;
    let in_word = |(first, &word): (u64, &Value)| {
        // A size below 32 is the only one that ends inside a word.
        let spare = b.with_constant(MinUI, size, 32);
        let spare = negated(b, spare);
        let mask = b.apply(ShrUI, &[none, spare]);
        let word = b.apply(AndI, &[word, mask]);
        let zeros = b.apply(if is_first { Cttz } else { Ctlz }, &[word]);
        let lane = b.with_constant(XorI, zeros, if is_first { first } else { first + 31 });
        let tests = [b.cmpi_constant(IntPredicate::Ne, word, 0), b.cmpi_constant(IntPredicate::Ugt, size, first)];
        let counts = b.apply(AndI, &tests);
        b.select(counts, lane, none)
    };
    let lanes: Vec<_> = (0..).step_by(32).zip(ballot).map(in_word).collect();
    reduced(b, if is_first { MinUI } else { MaxSI }, &lanes)
}

impl Lowering<'_> {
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

    pub(super) fn across_subgroup(&mut self, statement: &Statement) -> Result<Vec<Value>> {
        Ok(match *statement {
            Statement::SubgroupBallot { predicate, .. } => {
                let vote = match predicate {
                    Some(predicate) => self.value(predicate)?[0],
                    None => self.b.constant(Type::I1, 1),
                };
                let words = [0, 1, 2, 3].map(|word| self.word(word));
                words.map(|word| self.b.single(SubgroupBallot, &[vote, word], Attr::None, Type::I32)).into()
            }
            Statement::SubgroupGather { mode, argument, .. } => {
                let values = self.value(argument)?;
                let lane = self.source_lane(mode)?;
                lanewise(&[values], |x| self.b.apply(SubgroupShuffle, &[x[0], lane]))
            }
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, .. } => {
                let scalar = self.scalar(argument);
                let kind = match op {
                    SubgroupOperation::All | SubgroupOperation::And => AndI,
                    SubgroupOperation::Any | SubgroupOperation::Or => OrI,
                    SubgroupOperation::Xor => XorI,
                    SubgroupOperation::Add => for_kind(scalar, AddF, AddI, AddI),
                    SubgroupOperation::Mul => for_kind(scalar, MulF, MulI, MulI),
                    SubgroupOperation::Min => for_kind(scalar, MinNumF, MinSI, MinUI),
                    SubgroupOperation::Max => for_kind(scalar, MaxNumF, MaxSI, MaxUI),
                };
                lanewise(&[self.value(argument)?], |x| combined(&mut self.b, collective_op, kind, x[0]))
            }
            Statement::SubgroupBallotFindBit { order, argument, .. } => {
                let ballot = self.value(argument)?;
                vec![found_bit(&mut self.b, &ballot, order)]
            }
            _ => return Err(self.error("vulp cannot compile this statement")),
        })
    }

    fn source_lane(&mut self, mode: GatherMode) -> Result<Value> {
        let own = query(&mut self.b, LaneId);
        let (kind, from, operand) = match mode {
            GatherMode::BroadcastFirst => return Ok(combined(&mut self.b, CollectiveOperation::Reduce, MinUI, own)),
            GatherMode::QuadSwap(direction) => return Ok(self.b.with_constant(XorI, own, direction as u64 + 1)),
            GatherMode::Broadcast(lane) | GatherMode::Shuffle(lane) => (AddI, self.word(0), lane),
            GatherMode::ShuffleDown(distance) => (AddI, own, distance),
            GatherMode::ShuffleUp(distance) => (SubI, own, distance),
            GatherMode::ShuffleXor(mask) => (XorI, own, mask),
            GatherMode::QuadBroadcast(lane) => (AddI, self.b.with_constant(AndI, own, !3), lane),
        };
        let operand = self.value(operand)?[0];
        let operand = self.b.resize(operand, Type::I32, false);
        Ok(self.b.apply(kind, &[from, operand]))
    }
}
