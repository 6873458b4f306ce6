//! Proves a kernel's checks from the sizes of its launch.
//!
//! Take `a[y * width + x]` in a grid. The index is at most `height * width - 1`, so its check cannot fail if
//! `height * width <= a.len()`. That is a [`Premise`]: the host tests it at each launch, and runs code that was compiled
//! for the premises that hold. Where one does not, the check stays, and fails or passes as it would have.
//!
//! | Module | Job |
//! | --- | --- |
//! | `claims` | Walks the kernel, and asks for a proof of each check. Start here. |
//! | `integers`, `conditions` | Write values as polynomials, and the conditions of branches as facts about those. |
//! | `prover` | Reduces an inequality to `needs`, which are in terms of the launch alone. |

mod claims;
mod conditions;
mod integers;
mod needs;
mod polynomial;
mod prover;
mod symbols;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use vulp_ir::{Builder, Copier, Function, MAX_PREMISES, Op, Premise, Result, Rewrite, Type, Value, Values, rewrite};

use self::claims::{Claim, Finding, claims_of, read_operands};
pub(super) use self::conditions::parts_of;
use self::needs::Need;
use self::symbols::Symbols;
use crate::regions::OpKey;

/// Needs are compared in pairs, so only the first of a huge kernel's are looked at.
const MAX_NEEDS: usize = 256;

/// The premises that would make a simplified kernel cheaper, in a launch of up to 2^31 invocations.
pub(crate) fn premises_of(kernel: &Function) -> Vec<Premise> {
    Plan::of(kernel).premises
}

/// Applies what follows from [the kernel's own premises](Function::premises). `None` if nothing does.
pub(crate) fn use_premises(kernel: &Function) -> Result<Option<Function>> {
    let plan = Plan::of(kernel);
    let is_held = Vec::from_iter(plan.premises.iter().map(|premise| kernel.premises.contains(premise)));
    let mut findings = FxHashMap::default();
    for (claim, premises) in plan.claims {
        if premises.iter().all(|&premise| is_held[premise]) {
            findings.insert(claim.op, claim.finding);
        }
    }
    if findings.is_empty() {
        return Ok(None);
    }
    rewrite(kernel, &mut Findings(findings)).map(Some)
}

struct Plan {
    premises: Vec<Premise>,
    /// Each with the indices of the premises that it rests on.
    claims: Vec<(Claim, Vec<usize>)>,
}

impl Plan {
    fn of(kernel: &Function) -> Self {
        let (claims, symbols) = claims_of(kernel);
        let strongest = strongest_needs(&claims, &symbols);
        let mut premises = Vec::new();
        let mut index_of = |need: &Rc<Need>| {
            let premise = strongest.get(need)?.premise(&symbols)?;
            if !premises.contains(&premise) && premises.len() < MAX_PREMISES {
                premises.push(premise.clone());
            }
            premises.iter().position(|other| *other == premise)
        };

        let mut planned = Vec::new();
        for claim in claims {
            if let Some(indices) = claim.needs.iter().map(&mut index_of).collect() {
                planned.push((claim, indices));
            }
        }
        Self { premises, claims: planned }
    }
}

/// For each need, the one to test in its place.
///
/// `a[i]` and `a[i + 1]` share the premise of the second, which saves a launch time and a kernel variants. A check inside
/// a branch does not stand for one outside it, since the branch may be there because the check would fail.
fn strongest_needs(claims: &[Claim], symbols: &Symbols) -> FxHashMap<Rc<Need>, Rc<Need>> {
    // Each distinct need, with the claims that have it.
    let mut needs = Vec::<(&Rc<Need>, Vec<usize>)>::new();
    for (index, claim) in claims.iter().enumerate() {
        for need in claim.needs.iter() {
            match needs.iter().position(|(other, _)| *other == need) {
                Some(known) => needs[known].1.push(index),
                None if needs.len() < MAX_NEEDS => needs.push((need, vec![index])),
                None => {}
            }
        }
    }

    let runs_with = |users: &[usize], claim: &usize| users.iter().any(|&user| claims[user].arm.contains(claim));
    let mut strongest = FxHashMap::default();
    for (need, own_users) in &needs {
        let mut chosen = *need;
        for (other, users) in &needs {
            if own_users.iter().all(|claim| runs_with(users, claim)) && other.implies(chosen, symbols) {
                chosen = other;
            }
        }
        strongest.insert(Rc::clone(need), Rc::clone(chosen));
    }
    strongest
}

/// What holds of each op in this launch.
struct Findings(FxHashMap<OpKey, Finding>);

impl Rewrite for Findings {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let mut operands = Values::from_slice(operands);
        match self.0.get(&(op as OpKey)) {
            Some(&Finding::Decided(holds)) => return Ok(Values::from_slice(&[b.constant(Type::I1, holds.into())])),
            // `simplify` narrows an op whose operands are extended.
            Some(Finding::Narrow) => {
                for operand in &mut operands[read_operands(op)] {
                    let low_half = b.resize(*operand, Type::I32, false);
                    *operand = b.resize(low_half, Type::I64, false);
                }
            }
            None => {}
        }
        copier.keep(self, b, op, &operands)
    }
}
