//! The passes that are written in PDL, in `rules/`.

use std::sync::LazyLock;

use vulp_ir::{Flags, Function, Result};

use crate::pdl::Rules;

const UPLIFT: &str = include_str!("../../rules/uplift-to-fma.mlir");
const ALGEBRAIC: &str = include_str!("../../rules/algebraic-simplification.mlir");

pub(super) static UPLIFT_TO_FMA: LazyLock<Rules> = LazyLock::new(|| Rules::built_in("uplift-to-fma.mlir", UPLIFT));

pub(super) static ALGEBRAIC_SIMPLIFICATION: LazyLock<Rules> =
    LazyLock::new(|| Rules::built_in("algebraic-simplification.mlir", ALGEBRAIC));

/// The uplift for a kernel. It makes `vulp.muladd`, for which the target decides whether fusing pays. `None` if no op
/// allows contraction.
pub fn contract(kernel: &Function) -> Result<Option<Function>> {
    static RULES: LazyLock<Rules> =
        LazyLock::new(|| Rules::built_in("uplift-to-fma.mlir", &UPLIFT.replace("math.fma", "vulp.muladd")));
    if !kernel.all_ops().any(|op| op.notes.flags.has(Flags::CONTRACT)) {
        return Ok(None);
    }
    RULES.apply_to(kernel.clone()).map(Some)
}
