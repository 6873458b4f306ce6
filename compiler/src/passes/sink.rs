//! Turns a select between two long computations into a branch, so that a group which needs one skips the other.
//!
//! libclc arrives with nearly all its branches flattened: every `sin` would pay for reducing a huge argument.

use vulp_ir::passes::cost;
use vulp_ir::{Builder, Copier, Function, Op, OpId, OpKind, Region, Result, Value, Values};

/// A branch must skip at least this much work to pay for itself.
const LONG: u32 = 40;

/// Against an arm with less work than this, such as a special value, the long arm is the usual one.
const REAL: u32 = 4;

/// The most branches to put inside one another in one region.
const MAX_NESTING: u32 = 8;

pub fn sink(function: &Function) -> Result<Function> {
    let mut b = Builder::like(function);
    let mut sinker = Sinker { function, copier: Copier::new(function), users: vec![None; function.value_count()] };
    let parameters = b.body.arguments.clone();
    let results = sinker.region(&mut b, &function.body, &parameters)?;
    Ok(b.finish(&results))
}

/// The ops of a region that only one side of a [`Choice`] needs. Arm 0 is the region itself; choice `k` has the arms
/// `2k + 1` and `2k + 2`.
#[derive(Clone, Copy, Default)]
struct Arm {
    parent: usize,
    cost: u32,
}

/// Neighbouring selects on one condition, last first.
type Choice = Vec<OpId>;

#[derive(Clone, Copy)]
enum Step {
    Op(OpId),
    Branch(usize),
}

struct Plan {
    choices: Vec<Choice>,
    /// What each arm runs.
    steps: Vec<Vec<Step>>,
}

struct Sinker<'a> {
    function: &'a Function,
    copier: Copier<'a>,
    /// For each value of the region being planned, the innermost arm that holds all its users.
    users: Vec<Option<usize>>,
}

impl Sinker<'_> {
    fn is_movable(&self, op: &Op) -> bool {
        let movable = |op: &Op| op.kind == OpKind::If || self.function.is_speculatable(op);
        movable(op) && op.regions.iter().all(|region| self.function.walk(region).all(movable))
    }

    fn note_use(&mut self, arms: &[Arm], value: Value, arm: usize) {
        let users = &mut self.users[value.index()];
        *users = Some(users.map_or(arm, |other| common_arm(arms, arm, other)));
    }

    fn plan(&mut self, region: &Region) -> Plan {
        let function = self.function;
        let mut arms = vec![Arm::default()];
        let mut choices = Vec::<Choice>::new();
        // Each op's arm, and its choice if it is a select; last op first.
        let mut places: Vec<(OpId, usize, Option<usize>)> = Vec::new();
        let mut used = region.yields.to_vec();
        used.iter().for_each(|&value| self.note_use(&arms, value, 0));

        for &id in region.ops.iter().rev() {
            let op = function.op(id);
            let users = op.results.iter().filter_map(|result| self.users[result.index()]);
            let arm = users.reduce(|a, b| common_arm(&arms, a, b)).filter(|_| self.is_movable(op)).unwrap_or(0);
            let inner = || op.regions.iter().flat_map(|region| function.walk(region));
            arms[arm].cost += cost(op) + inner().map(cost).sum::<u32>();

            let first_use = used.len();
            used.extend(&op.operands);
            if op.kind != OpKind::Select {
                let yields = inner().chain([op]).flat_map(|op| &op.regions).flat_map(|region| &region.yields);
                used.extend(inner().flat_map(|op| &op.operands).chain(yields));
                used[first_use..].iter().for_each(|&value| self.note_use(&arms, value, arm));
                places.push((id, arm, None));
                continue;
            }
            let joins = |&(next, next_arm, choice): &(OpId, usize, Option<usize>)| {
                let independent = |&choice: &usize| {
                    choices[choice].iter().all(|&other| !function.op(other).operands.contains(&op.results[0]))
                };
                choice
                    .filter(|_| next_arm == arm && function.op(next).operands[0] == op.operands[0])
                    .filter(independent)
            };
            let choice = places.last().and_then(joins).unwrap_or_else(|| {
                arms.extend([Arm { parent: arm, cost: 0 }; 2]);
                choices.push(Choice::new());
                choices.len() - 1
            });
            choices[choice].push(id);
            for (&value, arm) in op.operands.iter().zip([arm, 2 * choice + 1, 2 * choice + 2]) {
                self.note_use(&arms, value, arm);
            }
            places.push((id, arm, Some(choice)));
        }
        used.iter().for_each(|value| self.users[value.index()] = None);

        // An arm comes after its parent, so costs add up backwards and homes are handed down forwards.
        for arm in (1..arms.len()).rev() {
            let Arm { parent, cost } = arms[arm];
            arms[parent].cost += cost;
        }
        let mut homes = vec![0; arms.len()];
        let mut depths = vec![0; arms.len()];
        for arm in 1..arms.len() {
            let sibling = if arm % 2 == 1 { arm + 1 } else { arm - 1 };
            let own = arms[arm].cost;
            let other = arms[sibling].cost;
            let parent = arms[arm].parent;
            let branches = own.max(other) >= LONG && own.min(other) >= REAL && depths[parent] < MAX_NESTING;
            (homes[arm], depths[arm]) =
                if branches { (arm, depths[parent] + 1) } else { (homes[parent], depths[parent]) };
        }
        let mut steps = vec![Vec::new(); arms.len()];
        for (id, arm, choice) in places.into_iter().rev() {
            match choice.filter(|choice| homes[2 * choice + 1] == 2 * choice + 1) {
                Some(choice) if choices[choice][0] == id => steps[homes[arm]].push(Step::Branch(choice)),
                Some(_) => {}
                None => steps[homes[arm]].push(Step::Op(id)),
            }
        }
        Plan { choices, steps }
    }

    fn region(&mut self, b: &mut Builder, region: &Region, arguments: &[Value]) -> Result<Values> {
        self.copier.bind(&region.arguments, arguments);
        let plan = self.plan(region);
        self.arm(b, &plan, 0)?;
        Ok(self.copier.get_all(&region.yields))
    }

    fn arm(&mut self, b: &mut Builder, plan: &Plan, arm: usize) -> Result<()> {
        plan.steps[arm].iter().try_for_each(|&step| match step {
            Step::Op(id) => self.op(b, self.function.op(id)),
            Step::Branch(choice) => self.branch(b, plan, choice),
        })
    }

    fn op(&mut self, b: &mut Builder, op: &Op) -> Result<()> {
        let function = self.function;
        let copy =
            |region: &Region| b.region(&function.types(&region.arguments), |b, args| self.region(b, region, args));
        let regions = op.regions.iter().map(copy).collect::<Result<_>>()?;
        let results = self.copier.with_regions(b, op, &self.copier.get_all(&op.operands), regions);
        self.copier.bind(&op.results, &results);
        Ok(())
    }

    fn branch(&mut self, b: &mut Builder, plan: &Plan, choice: usize) -> Result<()> {
        let selects: Vec<&Op> = plan.choices[choice].iter().map(|&id| self.function.op(id)).collect();
        let mut side = |side: usize| {
            b.region(&[], |b, _| {
                self.arm(b, plan, 2 * choice + side)?;
                Ok(selects.iter().map(|select| self.copier.get(select.operands[side])).collect())
            })
        };
        let then = side(1)?;
        let otherwise = side(2)?;
        let results = b.branch(self.copier.get(selects[0].operands[0]), then, otherwise);
        selects.iter().zip(results).for_each(|(select, result)| self.copier.bind(&select.results, &[result]));
        Ok(())
    }
}

/// The innermost arm that holds both.
fn common_arm(arms: &[Arm], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a.min(b) == 0 {
            return 0;
        }
        (a, b) = (a.min(b), arms[a.max(b)].parent);
    }
    a
}
