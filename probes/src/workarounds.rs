//! What vulp does about each fault.
//!
//! The repairs themselves are in the compiler. A workaround here names one, and knows which quirk of a target turns it on.

use vulp_compiler::{OperandQuirks, Quirks};
use vulp_ir::Type::{self, F64};

/// The repair for one fault. Several probes may share it.
pub(crate) struct Workaround {
    pub name: &'static str,
    /// What it does, for a reader who is new to vulp.
    pub does: &'static str,
    pub policy: Policy,
    /// Whether a probe of one float type answers for the code of every float type, since one quirk repairs them all.
    pub covers_all_floats: bool,
    /// The quirk that turns it on for a type.
    pub quirk: fn(&mut Quirks, Type) -> &mut bool,
}

/// When a workaround is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Policy {
    /// When one of its probes is wrong.
    WhenWrong,
    /// The same, but no driver is known to need it, and it would slow much code. So code for an unknown driver goes
    /// without, and a bundle does not run where it is needed.
    WhenWrongOnly,
    /// The same as the first, but it only turns a wrong result into a failure.
    Detects,
    /// It costs nothing, so it is off only for its probe.
    Always,
}

/// Each row is `CONSTANT "name", policy, "what it does", quirk;`.
macro_rules! workarounds {
    (|$quirks:ident, $ty:ident| $($constant:ident $name:literal, $policy:ident, $does:literal, $quirk:expr;)*) => {$(
        pub(crate) const $constant: Workaround = Workaround {
            name: $name,
            does: $does,
            policy: Policy::$policy,
            covers_all_floats: false,
            #[allow(unused_variables)]
            quirk: |$quirks, $ty| &mut $quirk,
        };
    )*};
}

fn operands(quirks: &mut Quirks, ty: Type) -> &mut OperandQuirks {
    if ty == F64 { &mut quirks.operands_f64 } else { &mut quirks.operands_f32 }
}

workarounds! { |quirks, ty|
    SOFT_FLOOR "soft-floor", WhenWrong, "builds the roundings from sums", operands(quirks, ty).soft_floor;
    TWO_STEP_SQRT "two-step-sqrt", WhenWrong, "corrects each root from a rough start", quirks.rough_sqrt_f64;
    TWO_STEP_DIVISION "two-step-division", WhenWrong, "corrects each quotient from a rough start", quirks.rough_division_f64;
    GUARD_ROOTS "guard-roots", Always, "always passes NaN in the place of a negative number", quirks.guards_roots;
    SIGN_PRODUCTS "sign-products", WhenWrong, "multiplies with an FMA, or sets the sign on the bits",
        operands(quirks, ty).product_signs;

    GUARD_SUMS "special-sums", WhenWrongOnly, "works those results out on the bits", operands(quirks, ty).special_sums;
    GUARD_QUOTIENTS "special-quotients", WhenWrong, "works those results out on the bits",
        operands(quirks, ty).special_quotients;
    GUARD_SPECIAL_ROOTS "special-roots", WhenWrong, "works those results out on the bits",
        operands(quirks, ty).special_roots;
    GUARD_FMAS "special-fmas", WhenWrong, "works those results out on the bits", operands(quirks, ty).special_fmas;
    GUARD_ROUNDINGS "special-roundings", WhenWrong, "passes those operands on", operands(quirks, ty).special_roundings;
    SIGNS_ON_BITS "special-signs", WhenWrong, "changes signs on the bits", operands(quirks, ty).special_signs;
    GUARD_COMPARISONS "special-comparisons", WhenWrong, "tests for NaN on the bits",
        operands(quirks, ty).special_comparisons;
    GUARD_CONVERSIONS "special-conversions", WhenWrong, "converts those on the bits", quirks.special_conversions;

    SCALE_QUOTIENTS "subnormal-quotients", WhenWrong, "divides the significands where there is a subnormal",
        operands(quirks, ty).subnormal_quotients;
    SCALE_ROOTS "subnormal-roots", WhenWrong, "scales a subnormal on its bits", operands(quirks, ty).subnormal_roots;
    ROUND_SUBNORMALS "subnormal-roundings", WhenWrong, "rounds a subnormal by its sign",
        operands(quirks, ty).subnormal_roundings;
    SCALE_CONVERSIONS "subnormal-conversions", WhenWrong, "scales a subnormal on its bits", quirks.subnormal_conversions;

    HIDE_CONVERSIONS "hide-conversions", WhenWrong, "makes each narrowed f64 depend on a word passed at launch",
        quirks.hide_conversions;
    SOFT_SUBGROUP_SUMS "soft-subgroup-sums", WhenWrongOnly, "combines floats lane by lane", quirks.soft_subgroup_sums;
    SINGLE_LANES "single-lanes", WhenWrongOnly, "makes each invocation a subgroup of its own", quirks.single_lanes;
}

pub(crate) const SOFT_FMA: Workaround = Workaround {
    name: "soft-fma",
    does: "computes `fma` in software",
    policy: Policy::WhenWrong,
    covers_all_floats: false,
    quirk: |quirks, ty| {
        if ty == F64 { &mut quirks.soft_fma_f64 } else { &mut quirks.soft_fma_f32 }
    },
};

pub(crate) const SOFT_FLOAT16: Workaround = Workaround {
    name: "soft-float16",
    does: "computes f16 in f32, and converts on the bits",
    policy: Policy::WhenWrong,
    covers_all_floats: false,
    quirk: |quirks, _| &mut quirks.soft_float16,
};

pub(crate) const SOFT_ROUNDING: Workaround = Workaround {
    name: "soft-rounding",
    does: "builds the roundings from `floor`",
    policy: Policy::WhenWrong,
    covers_all_floats: false,
    quirk: |quirks, _| &mut quirks.soft_rounding,
};

pub(crate) const WIDE_SQRT: Workaround = Workaround {
    name: "wide-sqrt",
    does: "corrects each root by its exact remainder",
    policy: Policy::WhenWrong,
    covers_all_floats: false,
    quirk: |quirks, ty| {
        if ty == F64 { &mut quirks.wide_sqrt_f64 } else { &mut quirks.wide_sqrt_f32 }
    },
};

pub(crate) const WIDE_DIVISION: Workaround = Workaround {
    name: "wide-division",
    does: "corrects each quotient by its exact remainder",
    policy: Policy::WhenWrong,
    covers_all_floats: false,
    quirk: |quirks, ty| {
        if ty == F64 { &mut quirks.wide_division_f64 } else { &mut quirks.wide_division_f32 }
    },
};

pub(crate) const SOFT_REMAINDER: Workaround = Workaround {
    name: "soft-remainder",
    does: "always computes a − (a / b)·b",
    policy: Policy::Always,
    covers_all_floats: false,
    quirk: |quirks, _| &mut quirks.soft_remainder,
};

pub(crate) const COPY_SIGN: Workaround = Workaround {
    name: "copy-sign",
    does: "always copies the argument's sign to a rounding",
    policy: Policy::Always,
    covers_all_floats: false,
    quirk: |quirks, _| &mut quirks.copies_signs,
};

pub(crate) const WATCH_SUBNORMALS: Workaround = Workaround {
    name: "watch-subnormals",
    does: "looks for tiny operands on their bits, and computes with those in software",
    policy: Policy::WhenWrong,
    covers_all_floats: false,
    quirk: |quirks, ty| if ty == F64 { &mut quirks.flushes_f64 } else { &mut quirks.flushes_f32 },
};

pub(crate) const HIDE_ZEROS: Workaround = Workaround {
    name: "hide-zeros",
    does: "makes each zero depend on a word passed at launch",
    policy: Policy::WhenWrong,
    covers_all_floats: true,
    quirk: |quirks, _| &mut quirks.hide_zeros,
};

pub(crate) const HIDE_SOURCES: Workaround = Workaround {
    name: "hide-sources",
    does: "makes what may be zero depend on a word passed at launch",
    policy: Policy::WhenWrong,
    covers_all_floats: true,
    quirk: |quirks, _| &mut quirks.hide_sources,
};

pub(crate) const CONVERT_IN_HALVES: Workaround = Workaround {
    name: "convert-in-halves",
    does: "converts two exact halves, and adds them",
    policy: Policy::WhenWrong,
    covers_all_floats: false,
    quirk: |quirks, _| &mut quirks.convert_in_halves,
};

pub(crate) const UNSIGNED_EXTENSION: Workaround = Workaround {
    name: "unsigned-extension",
    does: "extends with zeros, and subtracts",
    policy: Policy::WhenWrong,
    covers_all_floats: false,
    quirk: |quirks, _| &mut quirks.unsigned_extension,
};

pub(crate) const CHECK_LOOPS: Workaround = Workaround {
    name: "check-loops",
    does: "fails a launch in which a loop is ended early",
    policy: Policy::Detects,
    covers_all_floats: false,
    quirk: |quirks, _| &mut quirks.check_loops,
};

pub(crate) const CARRY_LOOP_EXITS: Workaround = Workaround {
    name: "carry-loop-exits",
    does: "carries a loop's condition and results in its state",
    policy: Policy::WhenWrong,
    covers_all_floats: false,
    quirk: |quirks, _| &mut quirks.carry_loop_exits,
};
