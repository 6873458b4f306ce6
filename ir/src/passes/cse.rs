//! Common subexpression elimination: computes each expression once.
//!
//! Each op is looked up in a table of those that have been built. A load matches only one of the same *epoch*, and the
//! epoch changes wherever memory may have.

use std::collections::hash_map::Entry;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::builder::Scope;
use crate::{
    Attr, Builder, Copier, Function, Notes, Op, OpKind, Region, Result, Rewrite, Type, Value, Values, rewrite,
};

/// Replaces each op that repeats an earlier, visible one with that one's results.
pub fn cse(function: &Function) -> Result<Function> {
    let known = FxHashMap::with_capacity_and_hasher(function.op_count(), FxBuildHasher);
    rewrite(function, &mut Cse { constant_buffers: constant_buffers(function), epoch: 1, known })
}

/// The buffers that nothing writes while `function` runs.
fn constant_buffers(function: &Function) -> FxHashSet<Value> {
    let mut buffers = FxHashSet::default();
    // Only in a kernel is a buffer known not to be written through another name.
    if function.is_kernel {
        buffers.extend(function.body.arguments.iter().filter(|&&parameter| function.ty(parameter).is_memref()));
        for operand in function.all_ops().filter(|op| op.kind.has_effects()).flat_map(|op| &op.operands) {
            buffers.remove(&function.viewed(*operand));
        }
    }
    buffers
}

/// All that decides an op's results.
#[derive(PartialEq, Eq, Hash)]
struct Expression {
    kind: OpKind,
    operands: Values,
    attr: Attr,
    notes: Notes,
    ty: Option<Type>,
    /// 0 if it does not depend on memory that changes.
    epoch: u32,
    regions: Vec<Token>,
}

/// A piece of a flattened region. Two regions that compute alike give the same tokens.
#[derive(PartialEq, Eq, Hash)]
enum Token {
    Op(OpKind, Attr, Notes),
    Defines(Type),
    /// A use of a value from inside the op, numbered from the op's start.
    Inner(usize),
    /// A use of a value from outside it.
    Outer(Value),
    End,
}

struct Cse {
    constant_buffers: FxHashSet<Value>,
    epoch: u32,
    /// The results of each expression, and the region in which they were built.
    known: FxHashMap<Expression, (Values, Scope)>,
}

impl Cse {
    /// The epoch of the expression that `op` computes, or `None` if its results must not be shared.
    fn epoch_of(&self, source: &Function, op: &Op) -> Option<u32> {
        let is_pure = |op: &Op| !op.regions.is_empty() || source.is_speculatable(op);
        match op.kind {
            _ if !op.regions.is_empty() && (source.is_kernel || !source.walk_inside(op).all(is_pure)) => None,
            _ if is_pure(op) => Some(0),
            OpKind::Load if self.constant_buffers.contains(&op.operands[0]) => Some(0),
            OpKind::Load => Some(self.epoch),
            // Only an invocation's first failure is reported.
            OpKind::Assert if source.is_kernel => Some(0),
            _ => None,
        }
    }
}

impl Rewrite for Cse {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let source = copier.source;
        // A loop counts too, since its loads come after the stores of its previous iteration.
        if (op.kind.has_effects() && op.kind != OpKind::Assert) || matches!(op.kind, OpKind::For | OpKind::While) {
            self.epoch += 1;
        }
        let Some(epoch) = self.epoch_of(source, op) else {
            let results = copier.keep(self, b, op, operands)?;
            return Ok(if op.kind == OpKind::If && source.is_kernel { without_repeats(b, results) } else { results });
        };

        let mut expression = Expression {
            kind: op.kind,
            operands: Values::from_slice(operands),
            attr: op.attr.clone(),
            notes: op.notes.clone(),
            ty: op.results.first().map(|&result| source.ty(result)),
            epoch,
            regions: Vec::new(),
        };
        if op.kind.is_commutative() {
            expression.operands.sort();
        }
        if op.kind == OpKind::Assert {
            expression.operands.truncate(1);
            expression.attr = Attr::None;
        }
        let first_inside = b.value_count();
        let regions = copier.regions(self, b, op)?;
        flatten(b, &regions, first_inside, &mut expression.regions);

        match self.known.entry(expression) {
            Entry::Occupied(known) if b.sees(known.get().1) => Ok(Values::from_slice(&known.get().0)),
            entry => {
                let results = copier.with_regions(b, op, operands, regions);
                entry.insert_entry((Values::from_slice(&results), b.scope()));
                Ok(results)
            }
        }
    }
}

/// The `results` of a branch, but that each is replaced by the first for which both arms yield the same.
fn without_repeats(f: &Function, results: Values) -> Values {
    let Some(branch) = results.first().and_then(|&result| f.definition(result)) else { return results };
    let yields = branch.regions[0].yields.iter().zip(&branch.regions[1].yields);
    let mut firsts = FxHashMap::default();
    yields.zip(results).map(|(yields, result)| *firsts.entry(yields).or_insert(result)).collect()
}

/// Adds the tokens of `regions`. The values that are defined in them have indices from `first_inside` on.
fn flatten(f: &Function, regions: &[Region], first_inside: usize, tokens: &mut Vec<Token>) {
    let used = |value: &Value| value.index().checked_sub(first_inside).map_or(Token::Outer(*value), Token::Inner);
    let defined = |value: &Value| Token::Defines(f.ty(*value));
    for region in regions {
        tokens.extend(region.arguments.iter().map(defined));
        for op in f.ops_in(region) {
            tokens.push(Token::Op(op.kind, op.attr.clone(), op.notes.clone()));
            tokens.extend(op.operands.iter().map(used));
            tokens.extend(op.results.iter().map(defined));
            flatten(f, &op.regions, first_inside, tokens);
        }
        tokens.push(Token::End);
        tokens.extend(region.yields.iter().map(used));
        tokens.push(Token::End);
    }
}
