//! The passes that are written in PDL, in `rules/`.

use std::sync::LazyLock;

use vulp_ir::{Flags, Function, Result};

use crate::pdl::Rules;

const UPLIFT: &str = include_str!("../../rules/uplift-to-fma.mlir");

pub(super) static UPLIFT_TO_FMA: LazyLock<Rules> = LazyLock::new(|| Rules::built_in("uplift-to-fma.mlir", UPLIFT));

pub(super) static ALGEBRAIC_SIMPLIFICATION: LazyLock<Rules> = LazyLock::new(|| {
    Rules::built_in("algebraic-simplification.mlir", include_str!("../../rules/algebraic-simplification.mlir"))
});

/// The uplift for a kernel, in which the target decides whether fusing pays.
pub fn contract(kernel: &Function) -> Result<Option<Function>> {
    static RULES: LazyLock<Rules> =
        LazyLock::new(|| Rules::built_in("uplift-to-fma.mlir", &UPLIFT.replace("math.fma", "vulp.muladd")));
    let allows = kernel.walk(&kernel.body).any(|op| op.notes.flags.has(Flags::CONTRACT));
    allows.then(|| RULES.apply_to(kernel.clone(), &mut |_| ())).transpose()
}
