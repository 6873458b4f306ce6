//! Every pass of the pipeline: its name, when it has something to do, and the function that does it.

use vulp_ir::OpKind;
use vulp_ir::passes::{allocate_arrays, cse, dce, simplify};

use super::Pass;
use crate::link::link;
use crate::{Context, Precision, checks, emulate, legalize, lowering, passes, quirks};

/// Each row is `CONSTANT "name" if condition => rewrite;`. The condition may be left out. A rewrite that must look
/// closer gives an `Option`, which is `None` if it has nothing to do.
macro_rules! passes {
    (
        |$kernel:ident, $context:ident, $shape:ident, $target:ident|
        $($constant:ident $name:literal $(if $is_needed:expr)? => $rewrite:expr;)*
    ) => {
        $(
            pub(super) const $constant: Pass = Pass {
                name: $name,
                log_target: concat!("vulp::pass::", $name),
                rewrite: |$kernel, $context| {
                    #[allow(unused_variables)]
                    let Context { shape: $shape, target: $target, .. } = $context;
                    $(if !$is_needed {
                        return Ok(None);
                    })?
                    Ok($rewrite?.into())
                },
            };
        )*

        /// Each pass, once.
        pub const PASSES: &[Pass] = &[$($constant),*];
    };
}

passes! { |kernel, context, shape, target|
    SIMPLIFY "simplify" => simplify(kernel);
    CSE "cse" => cse(kernel);
    DCE "dce" => dce(kernel);
    MERGE_BRANCHES "merge-branches" => passes::merge_branches(kernel);
    SINK "sink" => passes::sink(kernel);
    // A driver that has a budget of iterations would run out of it sooner.
    ROLL_FUNCTIONS "roll-functions" if !target.quirks.check_loops => passes::roll_functions(kernel, target);
    ROLL_ROUTINES "roll-routines" if !target.quirks.check_loops => passes::roll_routines(kernel, target);
    CONTRACT "contract" => vulp_mlir::contract(kernel);
    ALLOCATE_ARRAYS "allocate-arrays" => allocate_arrays(kernel, target.tuning.min_array_bytes);
    BATCH_COPIES "batch-copies" => passes::batch_copies(kernel);

    NARROW_IDS "narrow-ids" if !shape.wide => passes::narrow_ids(kernel);
    FIT_GRID "fit-grid" => passes::fit_grid(kernel, shape.grid, target);
    COARSEN "coarsen" if shape.coarse => passes::coarsen(kernel, target);

    NARROW_LOOP_STATE "narrow-loop-state" => checks::narrow_loop_state(kernel);
    RELAX_FIELD_CLAMPS "relax-field-clamps" => checks::relax_field_clamps(kernel);
    MERGE_CHECKS "merge-checks" => checks::merge_checks(kernel);
    USE_PREMISES "use-premises" if !shape.wide => checks::use_premises(kernel);
    KEEP_LOW_HALVES "keep-low-halves" => checks::keep_low_halves(kernel);
    MOVE_INVARIANTS "move-invariants" => checks::move_invariants(kernel);
    LIMIT_TRIPS "limit-trips" => checks::limit_trips(kernel);

    CONVERGE_BARRIERS "converge-barriers" => passes::converge_barriers(kernel, target);
    OVERLAY_SHARED "overlay-shared" => passes::overlay_shared(kernel, target);
    SPLIT_ATOMICS "split-atomics" => passes::split_atomics(kernel, target);
    SHORT_ATOMICS "short-atomics" => legalize::short_atomics(kernel);
    SWAP_FLOATS "swap-floats" => legalize::swap_floats(kernel, target);
    SINGLE_LANES "single-lanes" if target.quirks.single_lanes => legalize::use_single_lanes(kernel);
    NARROW_SUBGROUP_OPS "narrow-subgroup-ops" => legalize::narrow_subgroup_ops(kernel, target);

    DROP_FAST_MATH "drop-fast-math" if target.options.strict && target.options.precision == Precision::Full
        => passes::drop_fast_math(kernel);
    FENCE_FAST_MATH "fence-fast-math" => passes::fence_fast_math(kernel);
    LINK "link" => link(kernel, context);
    SETTLE_ESTIMATES "settle-estimates" => legalize::settle_estimates(kernel, target);
    LINK_MISSING "link-missing" => legalize::link_missing(kernel, context);
    LINK_SUBNORMAL "link-subnormal" => legalize::link_subnormal(kernel, context);
    LINK_CORRECTED "link-corrected" => legalize::link_corrected(kernel, context);
    GUARD_SUBNORMALS "guard-subnormals" => legalize::guard_subnormals(kernel, context);
    KEEP_SUBNORMALS "keep-subnormals" if target.soft_f32() => legalize::keep_subnormals(kernel, context);

    EXPAND_DERIVED "expand-derived" => legalize::expand_derived(kernel);
    WIDEN_SHORT_TYPES "widen-short-types" => legalize::widen_short_types(kernel, context);
    GUARD_OPERANDS "guard-operands" => legalize::guard_operands(kernel, target);
    GUARD_INTEGERS "guard-integers" => legalize::guard_integers(kernel, target);
    KEEP_INTERMEDIATES "keep-intermediates" if !target.quirks.hide_sources => legalize::keep_intermediates(kernel);
    GUARD_SPECIALS "guard-specials" => legalize::guard_specials(kernel, target);
    SIGN_PRODUCTS "sign-products" if target.quirks.operands_f32.product_signs || target.quirks.operands_f64.product_signs
        => legalize::sign_products(kernel, target);
    FLOATS_TO_BITS "floats-to-bits" => legalize::floats_to_bits(kernel, target);

    HIDE_SOURCES "hide-sources" if target.quirks.hide_sources => quirks::hide_sources(kernel);
    HIDE_ZEROS "hide-zeros" if target.quirks.hide_zeros => quirks::hide_zeros(kernel);
    CARRY_LOOP_EXITS "carry-loop-exits" if target.quirks.carry_loop_exits => quirks::carry_loop_exits(kernel);
    BYPASS_BRANCH_RUNS "bypass-branch-runs" if target.quirks.bypass_branch_runs => quirks::bypass_branch_runs(kernel);
    CHECK_LOOPS "check-loops" if target.quirks.check_loops && kernel.contains(OpKind::While)
        => quirks::check_loops(kernel);

    REDUCE_PRECISION "reduce-precision" if target.options.precision != Precision::Full
        => emulate::reduce_precision(kernel, context);
    ROLL_FLOAT64 "roll-float64" if target.options.emulates && !target.features.float64 => emulate::roll(kernel);
    SOFTEN "soften" if emulate::is_needed(kernel, target) => emulate::soften(kernel, context);
    SPLIT_WORDS "split-words" if !target.features.int64 && emulate::is_needed(kernel, target)
        => emulate::split_words(kernel, target);

    EXPAND_FOR "expand-for" if kernel.contains(OpKind::For) => lowering::expand_for(kernel);
    USE_GROUP_ID "use-group-id" if kernel.group_size.is_some() => lowering::use_group_id(kernel);
    MOVE_VECTORS "move-vectors" if target.tuning.vector_access => lowering::move_vectors(kernel, target);
    LOWER_FAILURES "lower-failures" if kernel.contains(OpKind::Assert) => lowering::lower_failures(kernel, target);
    SHORT_ACCESSES "short-accesses" => legalize::short_accesses(kernel, target);
    INDEX_BINDINGS "index-bindings" => lowering::index_bindings(kernel);
}
