//! Turns a select between two long computations into a branch, so that a subgroup which needs one skips the other.
//!
//! libclc arrives with nearly all its branches flattened: every `sin` would pay for reducing a huge argument.
//!
//! Each region is planned from its last op to its first. Each select opens two *arms*, and an op that may move goes to
//! the innermost arm that holds all its users. A select whose arms cost enough then becomes a branch. The other arms
//! dissolve into their parents.

use vulp_ir::passes::cost;
use vulp_ir::{Builder, Copier, Function, Op, OpId, OpKind, Region, Result, Value};

use crate::regions::{Scheduler, nested_uses};

/// A branch must skip at least this much work to pay for itself.
const MIN_LONGER_COST: u32 = 40;

/// An arm with less work than this is likely a special case. The longer one then nearly always runs.
const MIN_SHORTER_COST: u32 = 4;

/// The most branches to put inside one another in one region.
const MAX_NESTING: u32 = 8;

/// Sinks the work for each side of a select into a branch, where that pays.
pub fn sink(function: &Function) -> Result<Function> {
    let mut sinker =
        Sinker { copier: Copier::new(function), users: vec![None; function.value_count()], noted: Vec::new() };
    sinker.copy_body(Builder::like(function))
}

/// Neighbouring selects on one condition, last first. They become one branch, or none.
type Choice = Vec<OpId>;

/// The ops of a region that only one side of a [`Choice`] needs. Arm 0 is the region itself, and [`arms_of`] numbers
/// the others. An arm's number is greater than its parent's.
#[derive(Clone, Copy, Default)]
struct Arm {
    parent: usize,
    cost: u32,
}

/// The arms for when a choice's condition holds, and for when it does not.
fn arms_of(choice: usize) -> [usize; 2] {
    [2 * choice + 1, 2 * choice + 2]
}

/// The arm that an op is in.
struct Assignment {
    op: OpId,
    arm: usize,
    /// The choice that it is a part of, if it is a select.
    choice: Option<usize>,
}

/// One region, divided into arms.
struct Division {
    arms: Vec<Arm>,
    choices: Vec<Choice>,
    /// Last op first.
    assignments: Vec<Assignment>,
}

#[derive(Clone, Copy)]
enum Step {
    Op(OpId),
    /// The branch for this choice.
    Branch(usize),
}

/// How to copy one region.
struct Plan {
    choices: Vec<Choice>,
    /// What each arm runs, in order.
    steps: Vec<Vec<Step>>,
}

impl Division {
    /// Puts a select that is in `arm` in the choice of the op after it, or else in a new one. Returns that choice.
    fn add_select(&mut self, f: &Function, id: OpId, arm: usize) -> usize {
        let select = f.op(id);
        if let Some(&Assignment { op: next, arm: next_arm, choice: Some(choice) }) = self.assignments.last()
            && next_arm == arm
            && f.op(next).operands[0] == select.operands[0]
            && self.choices[choice].iter().all(|&other| !f.op(other).operands.contains(&select.results[0]))
        {
            self.choices[choice].push(id);
            return choice;
        }
        self.arms.extend([Arm { parent: arm, cost: 0 }; 2]);
        self.choices.push(vec![id]);
        self.choices.len() - 1
    }

    /// Decides which choices become branches.
    fn into_plan(self) -> Plan {
        let Self { mut arms, choices, assignments } = self;
        for arm in (1..arms.len()).rev() {
            let Arm { parent, cost } = arms[arm];
            arms[parent].cost += cost;
        }

        // An arm's *home* is where its ops end up: itself if it becomes an arm of a branch, or else its parent's home.
        let mut homes = vec![0; arms.len()];
        let mut depths = vec![0; arms.len()];
        for [then, otherwise] in (0..choices.len()).map(arms_of) {
            let parent = arms[then].parent;
            let longer = arms[then].cost.max(arms[otherwise].cost);
            let shorter = arms[then].cost.min(arms[otherwise].cost);
            let is_branch = longer >= MIN_LONGER_COST && shorter >= MIN_SHORTER_COST && depths[parent] < MAX_NESTING;
            for arm in [then, otherwise] {
                homes[arm] = if is_branch { arm } else { homes[parent] };
                depths[arm] = depths[parent] + u32::from(is_branch);
            }
        }

        let is_branch = |choice| arms_of(choice).iter().all(|&arm| homes[arm] == arm);
        let mut steps = vec![Vec::new(); arms.len()];
        for Assignment { op, arm, choice } in assignments.into_iter().rev() {
            let step = match choice {
                // The branch goes where the last of its selects was.
                Some(choice) if is_branch(choice) && choices[choice][0] == op => Step::Branch(choice),
                Some(choice) if is_branch(choice) => continue,
                _ => Step::Op(op),
            };
            steps[homes[arm]].push(step);
        }
        Plan { choices, steps }
    }
}

struct Sinker<'a> {
    copier: Copier<'a>,
    /// For each value of the region being divided, the innermost arm that holds all its users.
    users: Vec<Option<usize>>,
    /// The values whose entry in `users` is set, so that it can be cleared for the next region.
    noted: Vec<Value>,
}

impl<'a> Scheduler<'a> for Sinker<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn schedule(&mut self, b: &mut Builder, region: &Region) -> Result<()> {
        let plan = self.divide(region).into_plan();
        self.copy_arm(b, &plan, 0)
    }
}

impl Sinker<'_> {
    fn divide(&mut self, region: &Region) -> Division {
        let f = self.copier.source;
        let mut division = Division { arms: vec![Arm::default()], choices: Vec::new(), assignments: Vec::new() };
        for &value in &region.yields {
            self.note_use(&division.arms, value, 0);
        }

        for &id in region.ops.iter().rev() {
            let op = f.op(id);
            let arm = self.arm_for(&division.arms, op);
            division.arms[arm].cost += cost(op) + f.walk_inside(op).map(cost).sum::<u32>();

            let mut choice = None;
            if op.kind == OpKind::Select {
                let joined = division.add_select(f, id, arm);
                choice = Some(joined);
                let [then, otherwise] = arms_of(joined);
                for (&value, arm) in op.operands.iter().zip([arm, then, otherwise]) {
                    self.note_use(&division.arms, value, arm);
                }
            } else {
                for &value in nested_uses(f, op) {
                    self.note_use(&division.arms, value, arm);
                }
            }
            division.assignments.push(Assignment { op: id, arm, choice });
        }

        for value in self.noted.drain(..) {
            self.users[value.index()] = None;
        }
        division
    }

    /// The innermost arm that `op` can move into. Its users have all been noted.
    fn arm_for(&self, arms: &[Arm], op: &Op) -> usize {
        let f = self.copier.source;
        let can_move = |op: &Op| op.kind == OpKind::If || f.is_speculatable(op);
        let users = op.results.iter().filter_map(|result| self.users[result.index()]);
        match users.reduce(|a, b| common_arm(arms, a, b)) {
            Some(arm) if can_move(op) && f.walk_inside(op).all(can_move) => arm,
            _ => 0,
        }
    }

    fn note_use(&mut self, arms: &[Arm], value: Value, arm: usize) {
        let users = &mut self.users[value.index()];
        *users = Some(users.map_or(arm, |other| common_arm(arms, arm, other)));
        self.noted.push(value);
    }

    fn copy_arm(&mut self, b: &mut Builder, plan: &Plan, arm: usize) -> Result<()> {
        for &step in &plan.steps[arm] {
            match step {
                Step::Op(id) => self.copy_op(b, self.copier.source.op(id))?,
                Step::Branch(choice) => self.branch(b, plan, choice)?,
            }
        }
        Ok(())
    }

    /// Builds the branch that replaces the selects of `choice`.
    fn branch(&mut self, b: &mut Builder, plan: &Plan, choice: usize) -> Result<()> {
        let selects = Vec::from_iter(plan.choices[choice].iter().map(|&id| self.copier.source.op(id)));
        let mut region = |side: usize| {
            b.region(&[], |b, _| {
                self.copy_arm(b, plan, arms_of(choice)[side])?;
                Ok(selects.iter().map(|select| self.copier.get(select.operands[1 + side])).collect())
            })
        };
        let then = region(0)?;
        let otherwise = region(1)?;

        let condition = self.copier.get(selects[0].operands[0]);
        let results = b.branch(condition, then, otherwise);
        for (select, result) in selects.iter().zip(results) {
            self.copier.bind(&select.results, &[result]);
        }
        Ok(())
    }
}

/// The innermost arm that holds both.
fn common_arm(arms: &[Arm], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a.min(b) == 0 {
            return 0;
        }
        // The later of the two cannot hold the other.
        if a > b {
            a = arms[a].parent;
        } else {
            b = arms[b].parent;
        }
    }
    a
}
