//! Replaces each [run](super::runs) of loads or stores with one of a whole vector.

use vulp_ir::{Attr, Builder, Copier, Function, Op, OpKind, Region, Result, Rewrite, Value, Values, rewrite};

use super::runs::{Run, Runs};
use crate::Target;

pub(crate) fn move_vectors(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let runs = Runs::of(kernel, target);
    (!runs.is_empty()).then(|| rewrite(kernel, &mut Mover { runs: &runs })).transpose()
}

struct Mover<'a> {
    runs: &'a Runs<'a>,
}

impl Rewrite for Mover<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Some((run, does_the_work)) = self.runs.get(op) else { return copier.keep(self, b, op, operands) };
        if does_the_work && op.kind == OpKind::Load {
            load(copier, b, run, operands)?;
        } else if does_the_work {
            let mut all = Values::from_slice(&operands[1..]);
            all.extend(run.ops.iter().map(|store| copier.get(store.operands[0])));
            b.push(OpKind::StoreVector, &all, Attr::None, &[], Vec::new());
        }
        Ok(copier.get_all(&op.results))
    }
}

/// Gives every load of the run its result.
fn load(copier: &mut Copier<'_>, b: &mut Builder, run: &Run<'_>, operands: &[Value]) -> Result<()> {
    let originals = Values::from_iter(run.ops.iter().map(|load| load.results[0]));
    let types = copier.source.types(&originals);
    let load_all = |b: &mut Builder| b.push(OpKind::LoadVector, operands, Attr::None, &types, Vec::new());
    let lanes = match run.guard {
        None => load_all(b),
        // The buffer may be shorter than one vector, so the index cannot just be clamped.
        Some(guard) => {
            let inside = b.region(&[], |b, _| Ok(load_all(b)))?;
            let zeros = types.iter().map(|&ty| b.constant(ty, 0)).collect();
            b.branch(copier.get(guard), inside, Region { yields: zeros, ..Region::default() })
        }
    };
    copier.bind(&originals, &lanes);
    Ok(())
}
