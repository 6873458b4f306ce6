//! Replaces each [run](super::runs) of loads or stores with one of a whole vector.

use vulp_ir::{Attr, Builder, Copier, Function, Op, OpKind, Result, Rewrite, Value, Values, rewrite};

use super::runs::{Run, Runs};
use crate::Target;
use crate::regions::or_zeros;

/// `None` if the kernel has no runs.
pub(crate) fn move_vectors(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let runs = Runs::of(kernel, target);
    if runs.is_empty() {
        return Ok(None);
    }
    rewrite(kernel, &mut Vectorizer(runs)).map(Some)
}

struct Vectorizer<'a>(Runs<'a>);

impl Rewrite for Vectorizer<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Some(run) = self.0.get(op) else { return copier.keep(self, b, op, operands) };
        let is_leader = run.leader == op;
        if is_leader && op.kind == OpKind::Load {
            load(copier, b, run, operands)?;
        } else if is_leader {
            // The buffer and the index, and then each lane's value.
            let mut operands = Values::from_slice(&operands[1..]);
            operands.extend(run.ops.iter().map(|store| copier.get(store.operands[0])));
            b.push(OpKind::StoreVector, &operands, Attr::None, &[], Vec::new());
        }
        Ok(copier.get_all(&op.results))
    }
}

/// Loads a vector, and gives every load of the run its result.
fn load(copier: &mut Copier<'_>, b: &mut Builder, run: &Run<'_>, operands: &[Value]) -> Result<()> {
    let originals = Values::from_iter(run.ops.iter().map(|load| load.results[0]));
    let types = copier.source.types(&originals);
    let load_all = |b: &mut Builder| Ok(b.push(OpKind::LoadVector, operands, Attr::None, &types, Vec::new()));
    let lanes = match run.bounds_check {
        None => load_all(b)?,
        // The buffer may be shorter than one vector, so the index cannot just be clamped.
        Some(bounds_check) => or_zeros(b, copier.get(bounds_check), load_all)?,
    };
    copier.bind(&originals, &lanes);
    Ok(())
}
