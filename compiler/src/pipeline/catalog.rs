//! Every pass of the pipeline: its name, when it has something to do, and the function that does it.

use vulp_ir::passes::{cse, dce, simplify, simplify_and_unroll};
use vulp_ir::{Function, OpKind, Result};

use super::Pass;
use crate::{Precision, emulate, legalize, lowering, passes, quirks};

/// Each row is a constant, its name, and what it makes of `$kernel`, or `None` if it has nothing to do.
macro_rules! passes {
    (|$kernel:ident, $context:ident| $($constant:ident $name:literal => $rewrite:expr;)*) => {
        $(
            pub(super) const $constant: Pass = Pass {
                name: $name,
                log_target: concat!("vulp::pass::", $name),
                rewrite: |$kernel, #[allow(unused_variables)] $context| $rewrite,
            };
        )*

        /// Each pass, once.
        pub const PASSES: &[Pass] = &[$($constant),*];
    };
}

fn only_if<R: Into<Option<Function>>>(
    is_needed: bool,
    rewrite: impl FnOnce() -> Result<R>,
) -> Result<Option<Function>> {
    if is_needed { rewrite().map(R::into) } else { Ok(None) }
}

passes! { |kernel, context|
    SIMPLIFY "simplify" => simplify(kernel).map(Some);
    UNROLL "unroll" => simplify_and_unroll(kernel).map(Some);
    CSE "cse" => cse(kernel).map(Some);
    DCE "dce" => dce(kernel).map(Some);
    MERGE_BRANCHES "merge-branches" => passes::merge_branches(kernel);
    SINK "sink" => passes::sink(kernel).map(Some);
    CONTRACT "contract" => vulp_mlir::contract(kernel);

    NARROW_IDS "narrow-ids" => only_if(!context.shape.wide, || passes::narrow_ids(kernel));
    ASSUME_IN_BOUNDS "assume-in-bounds" => only_if(context.shape.in_bounds != 0, || {
        passes::assume_in_bounds(kernel, context.shape.in_bounds)
    });
    COARSEN "coarsen" => only_if(context.shape.coarse, || {
        passes::coarsen(kernel, passes::coarsening(kernel, context.target))
    });

    CONVERGE_BARRIERS "converge-barriers" => passes::converge_barriers(kernel, context.target);
    SPLIT_ATOMICS "split-atomics" => passes::split_atomics(kernel, context.target);
    SWAP_FLOATS "swap-floats" => legalize::swap_floats(kernel, context.target);
    NARROW_SUBGROUP_OPS "narrow-subgroup-ops" => legalize::narrow_subgroup_ops(kernel, context.target);

    DROP_FAST_MATH "drop-fast-math" => only_if(context.target.options.strict && context.target.options.precision == Precision::Full, || {
        passes::drop_fast_math(kernel)
    });
    LINK "link" => passes::link(kernel, context.target, context.library).map(Some);
    LINK_MISSING "link-missing" => legalize::link_missing(kernel, context.target, context.library);
    LINK_CORRECTED "link-corrected" => legalize::link_corrected(kernel, context.target, context.library);
    GUARD_SUBNORMALS "guard-subnormals" => legalize::guard_subnormals(kernel, context.target, context.library);
    KEEP_SUBNORMALS "keep-subnormals" => only_if(context.target.soft_f32(), || {
        legalize::keep_subnormals(kernel, context.target, context.library)
    });

    EXPAND_DERIVED "expand-derived" => legalize::expand_derived(kernel, context.target).map(Some);
    WIDEN_SHORT_TYPES "widen-short-types" => legalize::widen_short_types(kernel, context.target, context.library).map(Some);
    GUARD_OPERANDS "guard-operands" => legalize::guard_operands(kernel, context.target).map(Some);
    GUARD_INTEGERS "guard-integers" => legalize::guard_integers(kernel, context.target).map(Some);
    KEEP_INTERMEDIATES "keep-intermediates" => only_if(!context.target.quirks.hide_sources, || {
        legalize::keep_intermediates(kernel)
    });
    FLOATS_TO_BITS "floats-to-bits" => legalize::floats_to_bits(kernel, context.target).map(Some);

    HIDE_SOURCES "hide-sources" => only_if(context.target.quirks.hide_sources, || quirks::hide_sources(kernel));
    HIDE_ZEROS "hide-zeros" => only_if(context.target.quirks.hide_zeros, || quirks::hide_zeros(kernel));
    CARRY_LOOP_EXITS "carry-loop-exits" => only_if(context.target.quirks.carry_loop_exits, || {
        quirks::carry_loop_exits(kernel)
    });
    BYPASS_BRANCH_RUNS "bypass-branch-runs" => only_if(context.target.quirks.bypass_branch_runs, || {
        quirks::bypass_branch_runs(kernel)
    });
    CHECK_LOOPS "check-loops" => only_if(context.target.quirks.check_loops && kernel.contains(OpKind::While), || {
        quirks::check_loops(kernel)
    });

    REDUCE_PRECISION "reduce-precision" => only_if(context.target.options.precision != Precision::Full, || {
        emulate::reduce_precision(kernel, context.target, context.library)
    });
    ROLL_FLOAT64 "roll-float64" => emulate::roll(kernel, context.target);
    SOFTEN "soften" => only_if(emulate::is_needed(kernel, context.target), || {
        emulate::soften(kernel, context.target, context.library)
    });
    SPLIT_WORDS "split-words" => only_if(!context.target.features.int64 && emulate::is_needed(kernel, context.target), || {
        emulate::split_words(kernel, context.target)
    });

    EXPAND_FOR "expand-for" => lowering::expand_for(kernel);
    USE_GROUP_ID "use-group-id" => lowering::use_group_id(kernel);
    MOVE_VECTORS "move-vectors" => lowering::move_vectors(kernel, context.target);
    LOWER_FAILURES "lower-failures" => lowering::lower_failures(kernel, context.target);
    INDEX_BINDINGS "index-bindings" => lowering::index_bindings(kernel);
}
