//! Makes the rare path of a library's routine short, on a device without f64.
//!
//! An f32 function turns to f64 for the few arguments that it is not sure of. Emulated op by op, that path would be
//! most of the kernel. So it becomes a table of steps, branches and loops included, and one loop interprets them. That
//! has the code for each kind of op once, however long the path is. It is too slow for code that runs often.
//!
//! [`program`] lists the steps, [`slots`] finds room for their values in an array, and [`machine`] builds the loop.

mod machine;
mod program;
mod slots;

use vulp_ir::OpKind::*;
use vulp_ir::passes::{cse, dce, simplify};
use vulp_ir::{Builder, Copier, Function, Keep, Op, Region, Result, Rewrite, Type, Value, Values};

use self::program::Program;
use super::roll::is_rolled;
use crate::Target;

/// With fewer f64 sums and products, a path is no longer than its loop would be.
const FEWEST: usize = 6;

/// Appends the body of a library's `routine`, and returns its results.
pub(crate) fn inline_routine(
    b: &mut Builder,
    routine: &Function,
    operands: &[Value],
    target: &Target,
) -> Result<Values> {
    // The interpreter computes in f64 whatever its target says, so a loop would only slow it.
    let is_emulated = target.options.emulates && !target.features.float64 && !target.is_interpreter();
    if !is_emulated || has_own_f64(routine, &routine.body) || !is_long(routine, &routine.body) {
        return b.inline(routine, operands);
    }
    // Nothing can be simplified once it is in a table. This also removes the bounds checks, which no step can do.
    let routine = simplify(routine)?;
    let routine = cse(&routine)?;
    let routine = dce(&routine)?;
    Copier::at(&routine, &b.span).splice(&mut Roller { target }, b, &routine.body, operands)
}

/// Whether an op of `region` itself, and not of one inside it, computes an f64.
fn has_own_f64(routine: &Function, region: &Region) -> bool {
    let ops = routine.ops_in(region).filter(|op| op.kind != Constant);
    ops.flat_map(|op| &op.results).any(|&result| routine.ty(result) == Type::F64)
}

fn is_long(routine: &Function, region: &Region) -> bool {
    routine.walk(region).filter(|op| is_rolled(routine, op)).count() >= FEWEST
}

/// Goes down through the branches that have no f64, and rolls each arm that has.
struct Roller<'a> {
    target: &'a Target,
}

impl Rewrite for Roller<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if op.kind != If {
            return copier.keep(&mut Keep, b, op, operands);
        }
        let mut arms = Vec::new();
        for arm in &op.regions {
            arms.push(b.region(&[], |b, _| self.copy_arm(copier, b, arm))?);
        }
        Ok(copier.with_regions(b, op, operands, arms))
    }
}

impl Roller<'_> {
    fn copy_arm(&mut self, copier: &mut Copier<'_>, b: &mut Builder, arm: &Region) -> Result<Values> {
        let routine = copier.source;
        if !has_own_f64(routine, arm) {
            return copier.splice(self, b, arm, &[]);
        }
        match Program::of(routine, arm) {
            Some(program) if is_long(routine, arm) => {
                let inputs = Vec::from_iter(program.inputs.iter().map(|&(value, _)| copier.get(value)));
                machine::run(b, &program, &inputs, &routine.types(&arm.yields), self.target)
            }
            _ => copier.splice(&mut Keep, b, arm, &[]),
        }
    }
}
