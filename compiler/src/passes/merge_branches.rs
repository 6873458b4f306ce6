//! Merges a branch that only computes into an earlier one on the same condition, so that `cse` sees what they share.

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::passes::cse;
use vulp_ir::{Builder, Copier, Function, Op, OpId, OpKind, Region, Result, Rewrite, Value, Values, rewrite};

use crate::regions::{all_regions, nested_uses};

/// `None` if there is nothing to merge.
pub(crate) fn merge_branches(function: &Function) -> Result<Option<Function>> {
    let Some(mut merged) = merge_once(function)? else { return Ok(None) };
    // Branches inside two that have merged may now have one condition too.
    while let Some(further) = merge_once(&cse(&merged)?)? {
        merged = further;
    }
    Ok(Some(merged))
}

fn merge_once(function: &Function) -> Result<Option<Function>> {
    let mut plan = Plan::default();
    for region in all_regions(function) {
        plan.add(function, region);
    }
    if plan.moved.is_empty() {
        return Ok(None);
    }
    rewrite(function, &mut plan).map(Some)
}

/// Which branches merge. A *leader* stays where it is, and its *followers* move up into it.
#[derive(Default)]
struct Plan {
    /// The followers of each leader, which is known by its first result.
    followers: FxHashMap<Value, Vec<OpId>>,
    /// All followers.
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
            match leaders.get(&op.operands[0]) {
                Some(&leader) if can_follow(f, leader, op) => {
                    self.followers.entry(f.op(leader).results[0]).or_default().push(id);
                    self.moved.insert(id);
                }
                _ => _ = leaders.insert(op.operands[0], id),
            }
        }
    }
}

/// Whether `branch` only computes, and from nothing that comes at or after `leader`. Ops are numbered in the order in
/// which they were made, which in a copy is their order in the function.
fn can_follow(f: &Function, leader: OpId, branch: &Op) -> bool {
    let mut defined_inside = FxHashSet::<Value>::default();
    for op in f.walk_inside(branch) {
        if !matches!(op.kind, OpKind::If | OpKind::For) && !f.is_speculatable(op) {
            return false;
        }
        defined_inside.extend(&op.results);
        defined_inside.extend(op.regions.iter().flat_map(|region| &region.arguments));
    }
    let precedes_leader = |value| f.definition_id(value).is_none_or(|id| id.index() < leader.index());
    nested_uses(f, branch).all(|value| defined_inside.contains(value) || precedes_leader(*value))
}

impl Rewrite for Plan {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Some(followers) = op.results.first().and_then(|first| self.followers.remove(first)) else {
            return copier.keep(self, b, op, operands);
        };
        let mut branches = vec![op];
        branches.extend(followers.iter().map(|&id| copier.source.op(id)));

        let mut merged_arm = |arm: usize| {
            b.region(&[], |b, _| {
                let mut yields = Values::new();
                for branch in &branches {
                    yields.extend(copier.splice(self, b, &branch.regions[arm], &[])?);
                }
                Ok(yields)
            })
        };
        let then = merged_arm(0)?;
        let otherwise = merged_arm(1)?;
        let results = b.branch(operands[0], then, otherwise);
        if op.is_kept_branch() {
            b.keep_branch();
        }

        let originals: Values = branches.iter().flat_map(|branch| &branch.results).copied().collect();
        copier.bind(&originals, &results);
        Ok(results)
    }

    fn skips(&self, id: OpId) -> bool {
        self.moved.contains(&id)
    }
}
