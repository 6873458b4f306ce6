//! Joins a branch that only computes to an earlier one on the same condition.

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::{Builder, Copier, Function, Op, OpId, OpKind, Region, Result, Rewrite, Value, Values, rewrite};

/// `None` if there is nothing to join.
pub(crate) fn merge_branches(function: &Function) -> Result<Option<Function>> {
    let mut plan = Plan::default();
    let regions = function.walk(&function.body).flat_map(|op| &op.regions).chain([&function.body]);
    regions.for_each(|region| plan.add(function, region));
    (!plan.moved.is_empty()).then(|| rewrite(function, &mut plan)).transpose()
}

#[derive(Default)]
struct Plan {
    /// The branches that join the one whose first result this is.
    followers: FxHashMap<Value, Vec<OpId>>,
    moved: FxHashSet<OpId>,
}

impl Plan {
    fn add(&mut self, f: &Function, region: &Region) {
        // For each condition, the last branch on it that has stayed.
        let mut leaders = FxHashMap::<Value, OpId>::default();
        for &id in &region.ops {
            let op = f.op(id);
            if op.kind != OpKind::If || op.results.is_empty() {
                continue;
            }
            match leaders.get(&op.operands[0]).filter(|&&leader| can_follow(f, leader, op)) {
                Some(&leader) => {
                    self.followers.entry(f.op(leader).results[0]).or_default().push(id);
                    self.moved.insert(id);
                }
                None => _ = leaders.insert(op.operands[0], id),
            }
        }
    }
}

/// Whether `branch` only computes, and from nothing that comes at or after `leader`. Ops are numbered in the order in
/// which they were made, which in a copy is their order in the function.
fn can_follow(f: &Function, leader: OpId, branch: &Op) -> bool {
    let inner = || branch.regions.iter().flat_map(|region| f.walk(region));
    let defined = |op: &'_ Op| {
        op.regions.iter().flat_map(|region| &region.arguments).chain(&op.results).copied().collect::<Vec<_>>()
    };
    let own: FxHashSet<Value> = inner().flat_map(defined).collect();
    let is_ready =
        |value: &Value| own.contains(value) || f.definition_id(*value).is_none_or(|id| id.index() < leader.index());
    let yields = inner().chain([branch]).flat_map(|op| &op.regions).flat_map(|region| &region.yields);
    inner().all(|op| matches!(op.kind, OpKind::If | OpKind::For) || f.is_speculatable(op))
        && inner().flat_map(|op| &op.operands).chain(yields).all(is_ready)
}

impl Rewrite for Plan {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Some(followers) = op.results.first().and_then(|first| self.followers.remove(first)) else {
            return copier.keep(self, b, op, operands);
        };
        let source = copier.source;
        let branches: Vec<&Op> = [op].into_iter().chain(followers.iter().map(|&id| source.op(id))).collect();
        let mut arm = |side: usize| {
            b.region(&[], |b, _| {
                let yields = branches.iter().map(|branch| copier.splice(self, b, &branch.regions[side], &[]));
                Ok(yields.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            })
        };
        let then = arm(0)?;
        let otherwise = arm(1)?;
        let results = b.branch(operands[0], then, otherwise);
        copier.bind(&branches.iter().flat_map(|branch| branch.results.iter().copied()).collect::<Vec<_>>(), &results);
        Ok(results)
    }

    fn skips(&self, id: OpId) -> bool {
        self.moved.contains(&id)
    }
}
