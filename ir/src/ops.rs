//! The op table. The builder, verifier, parser and printer all work from it.
//!
//! A row gives an op's [`OpKind`], its name in MLIR and its [`Form`]. It may go on with the op's name in C, after `c`,
//! or in the `index` dialect, after `index`.

use self::OpKind::*;
use crate::{Flags, Type};

/// A family of number types, with the vectors and tensors of them.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// Integers of any width, and `index`.
    Int,
    /// Floats of any format.
    Float,
}

impl Class {
    /// Whether `ty` is of this family.
    pub fn contains(self, ty: Type) -> bool {
        if self == Self::Int { ty.is_integer() } else { ty.is_float() }
    }
}

/// The pairs of types that a conversion accepts. Both have one shape, and only `ToOrFromIndex` takes an `index`.
#[derive(Clone, Copy, PartialEq)]
pub enum Cast {
    /// To more bits, in one class.
    Widen(Class),
    /// To fewer bits, in one class.
    Narrow(Class),
    /// An integer to a float, of any widths.
    IntToFloat,
    /// A float to an integer, of any widths.
    FloatToInt,
    /// Any two numbers of one width.
    SameWidth,
    /// An `index` to another integer, or back.
    ToOrFromIndex,
}

impl Cast {
    /// Whether it accepts this pair.
    pub(crate) fn allows(self, from: Type, to: Type) -> bool {
        let are_both = |class: Class| class.contains(from) && class.contains(to);
        let is_number = |ty: Type| ty.is_integer() || ty.is_float();
        let lanes_fit = match self {
            Self::ToOrFromIndex => are_both(Class::Int) && from.is_index() != to.is_index(),
            _ if from.is_index() || to.is_index() => false,
            Self::Widen(class) => are_both(class) && from.bits() < to.bits(),
            Self::Narrow(class) => are_both(class) && from.bits() > to.bits(),
            Self::IntToFloat => from.is_integer() && to.is_float(),
            Self::FloatToInt => from.is_float() && to.is_integer(),
            Self::SameWidth => is_number(from) && from.bits() == to.bits() && is_number(to),
        };
        lanes_fit && from.like(to.lane()) == to
    }
}

/// The shape of an op: its operands, results, attribute and regions. Ops of one form are verified and parsed alike.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// This many operands and one result, all of one type.
    Uniform(usize, Class),
    /// Like `Uniform` on floats, but with no exactly defined result: a math library computes it.
    Inexact(usize),
    /// A float to an `i1`.
    Test,
    /// Two operands of one type and a predicate, to an `i1`.
    Compare(Class),
    /// One operand, to another type.
    Convert(Cast),
    /// A float and an integer, to a float.
    Power,
    /// This many operands and two results, all of one type.
    Pair(usize, Class),
    /// Two integers, to their sum and an `i1`.
    Carry,
    /// Takes an `i64` apart into 32-bit words, joins two, multiplies two, or moves a short scalar to or from one.
    Words,
    /// An `i32` or `i64` from nothing.
    Query,
    /// The same, along an axis of the grid.
    GridQuery,
    /// An `index` from nothing.
    Count,
    /// An `index` from nothing, along an axis of the launch.
    Axis,
    /// A scalar or a vector, to a vector that repeats it.
    Broadcast,
    /// A vector and the dynamic indices of a position, to what is there.
    Extract,
    /// A value, a vector and the dynamic indices of a position, to the changed vector.
    Insert,
    /// A scalar for each element, to a vector.
    FromElements,
    /// A vector and perhaps a value to start from, to a scalar.
    Reduction,
    /// The dynamic sizes of a memref, to a new one.
    Alloca,
    /// A memref, to one of the same bytes.
    View,
    /// A value, a memref and indices, to the old element.
    Atomic,
    /// A value, a memref, indices and the value to expect, to the old element.
    CompareExchange,
    /// No operands and no results. It waits for the workgroup.
    Barrier,
    /// No operands and no results. It only tells a pass something.
    Marker,
    /// Concerns the lanes of a subgroup that run it together.
    Subgroup,
    /// A branch on an `index`. [`Region`](crate::Region) has its layout.
    Switch,
    /// Nothing is known of its shape.
    Any,
    /// A condition and two values, to one of them.
    Select,
    /// The value of its attribute, from nothing.
    Constant,
    /// A table's memref, from nothing.
    GetGlobal,
    /// A memref and the number of a dimension, to its size.
    Dim,
    /// A memref and indices, to the element.
    Load,
    /// A value, a memref and indices, and no results.
    Store,
    /// A load or store of the elements of one vector.
    VectorAccess,
    /// A memref, to an `i32`.
    BindingOffset,
    /// A condition and the values to report, and no results.
    Assert,
    /// The values that a failure reports, to an `i32`.
    FailureCode,
    /// One or more `i32`s, and no results.
    Fail,
    /// The callee's parameters, to its results.
    Call,
    /// A branch on an `i1`. [`Region`](crate::Region) has its layout.
    If,
    /// A counted loop. [`Region`](crate::Region) has its layout.
    For,
    /// A loop with a condition. [`Region`](crate::Region) has its layout.
    While,
}

/// The `index` dialect's name for a constant `i1`.
const BOOL_CONSTANT: &str = "index.bool.constant";

macro_rules! op_table {
    ($($(#[$doc:meta])* $kind:ident $name:literal $form:expr $(, c $c_name:literal)? $(, index $index_name:literal)?;)*) => {
        /// What an op does. It means what it does in MLIR, but its result is defined even where that of MLIR is not.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum OpKind { $(#[doc = concat!("`", $name, "`.")] $(#[$doc])* $kind,)* }

        impl OpKind {
            /// Every kind, in the order of the table.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// Its name in MLIR text.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            /// The kind with this name in MLIR text, which may be its name in the `index` dialect.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name $(| $index_name)? => Some(Self::$kind),)* BOOL_CONSTANT => Some(Self::Constant), _ => None }
            }

            /// The shape of its operands and results.
            #[inline]
            pub fn form(self) -> Form {
                use {Cast::*, Class::*, Form::*};
                match self { $(Self::$kind => $form,)* }
            }

            /// The `index` dialect's name for the op, if it has one for these types.
            pub fn index_name(self, operands: &[Type], results: &[Type]) -> Option<&'static str> {
                match (self, operands, results) {
                    (Self::Constant, [], [Type::I1]) => Some(BOOL_CONSTANT),
                    (_, [Type::Index, ..], _) | (_, _, [Type::Index]) => {
                        match self { $($(Self::$kind => Some($index_name),)?)* _ => None }
                    }
                    _ => None,
                }
            }

            /// The C library's name for the op, if it has one.
            pub fn c_name(self) -> Option<&'static str> {
                match self { $($(Self::$kind => Some($c_name),)?)* _ => None }
            }
        }
    };
}

op_table! {
    Constant "arith.constant" Constant, index "index.constant";
    Select "arith.select" Select;

    AddI "arith.addi" Uniform(2, Int), index "index.add";
    SubI "arith.subi" Uniform(2, Int), index "index.sub";
    MulI "arith.muli" Uniform(2, Int), index "index.mul";
    /// In every division, a divisor that is zero or would overflow counts as 1.
    DivSI "arith.divsi" Uniform(2, Int), index "index.divs";
    DivUI "arith.divui" Uniform(2, Int), index "index.divu";
    RemSI "arith.remsi" Uniform(2, Int), index "index.rems";
    RemUI "arith.remui" Uniform(2, Int), index "index.remu";
    CeilDivSI "arith.ceildivsi" Uniform(2, Int), index "index.ceildivs";
    CeilDivUI "arith.ceildivui" Uniform(2, Int), index "index.ceildivu";
    FloorDivSI "arith.floordivsi" Uniform(2, Int), index "index.floordivs";
    AndI "arith.andi" Uniform(2, Int), index "index.and";
    OrI "arith.ori" Uniform(2, Int), index "index.or";
    XorI "arith.xori" Uniform(2, Int), index "index.xor";
    /// All three shifts take their count modulo the width.
    ShlI "arith.shli" Uniform(2, Int), index "index.shl";
    ShrSI "arith.shrsi" Uniform(2, Int), index "index.shrs";
    ShrUI "arith.shrui" Uniform(2, Int), index "index.shru";
    MinSI "arith.minsi" Uniform(2, Int), index "index.mins";
    MaxSI "arith.maxsi" Uniform(2, Int), index "index.maxs";
    MinUI "arith.minui" Uniform(2, Int), index "index.minu";
    MaxUI "arith.maxui" Uniform(2, Int), index "index.maxu";
    CmpI "arith.cmpi" Compare(Int), index "index.cmp";
    AbsI "math.absi" Uniform(1, Int);
    /// A negative power of anything but ±1 is 0.
    IPowI "math.ipowi" Uniform(2, Int);
    Ctlz "math.ctlz" Uniform(1, Int);
    Cttz "math.cttz" Uniform(1, Int);
    CtPop "math.ctpop" Uniform(1, Int);
    AddUIExtended "arith.addui_extended" Carry;
    /// It and the unsigned one give the low half of the product, and then the high half.
    MulSIExtended "arith.mulsi_extended" Pair(2, Int);
    MulUIExtended "arith.mului_extended" Pair(2, Int);
    SizeOf "index.sizeof" Count;
    /// Loads, stores, bitcasts, this op and the next two are all that a device without `i64` does with one.
    LowWord "vulp.low_word" Words;
    HighWord "vulp.high_word" Words;
    /// The low word comes first.
    FromWords "vulp.from_words" Words;
    /// The high word of an unsigned product.
    MulHigh "vulp.mul_high" Words;
    /// The bits of an `i8`, an `i16` or an `f16`, in an `i32`. Unlike `extui`, it tempts no pass to compute in that type.
    ToWord "vulp.to_word" Words;
    /// The reverse. The word's other bits must be clear, unless the result is only stored.
    FromWord "vulp.from_word" Words;

    AddF "arith.addf" Uniform(2, Float);
    SubF "arith.subf" Uniform(2, Float);
    MulF "arith.mulf" Uniform(2, Float);
    DivF "arith.divf" Uniform(2, Float);
    RemF "arith.remf" Uniform(2, Float), c "fmod";
    NegF "arith.negf" Uniform(1, Float);
    /// It and `maxnumf` skip a NaN, and put −0 below +0.
    MinNumF "arith.minnumf" Uniform(2, Float), c "fmin";
    MaxNumF "arith.maxnumf" Uniform(2, Float), c "fmax";
    /// It and `maximumf` give NaN if either operand is, and put −0 below +0.
    MinimumF "arith.minimumf" Uniform(2, Float), c "fminimum";
    MaximumF "arith.maximumf" Uniform(2, Float), c "fmaximum";
    /// `maximumf(minimumf(value, max), min)`, of the operands `value`, `min` and `max`.
    ClampF "math.clampf" Uniform(3, Float);
    CmpF "arith.cmpf" Compare(Float);
    AbsF "math.absf" Uniform(1, Float), c "fabs";
    CopySign "math.copysign" Uniform(2, Float), c "copysign";
    Sqrt "math.sqrt" Uniform(1, Float), c "sqrt";
    Fma "math.fma" Uniform(3, Float), c "fma";
    /// `a * b + c`, fused or not, whichever the target does faster.
    MulAdd "vulp.muladd" Uniform(3, Float);
    /// `fma(a, b, c)` where `c` is `-(a * b)`: what rounding that product lost. It needs no FMA, and is exact unless a
    /// part of it overflows or underflows.
    ProductError "vulp.product_error" Uniform(3, Float);
    /// The device's own quotient, as it is. Vulkan holds that to 2.5 ulp, for a divisor from 2^−126 to 2^126. No
    /// estimate is repaired or guarded, so its user must keep to where Vulkan bounds it. Those bounds are in an f32's
    /// ulp, for an f64 too.
    DivEstimate "vulp.div_estimate" Uniform(2, Float);
    /// The device's own 1/√x, within 2 ulp for a positive normal x.
    RsqrtEstimate "vulp.rsqrt_estimate" Uniform(1, Float);
    /// The device's own √x, likewise. Vulkan holds that to a quotient by such a 1/√x, which comes to 6.5 ulp.
    SqrtEstimate "vulp.sqrt_estimate" Uniform(1, Float);
    Floor "math.floor" Uniform(1, Float), c "floor";
    Ceil "math.ceil" Uniform(1, Float), c "ceil";
    Trunc "math.trunc" Uniform(1, Float), c "trunc";
    Round "math.round" Uniform(1, Float), c "round";
    RoundEven "math.roundeven" Uniform(1, Float), c "roundeven";
    IsNan "math.isnan" Test, c "isnan";
    IsInf "math.isinf" Test, c "isinf";
    IsFinite "math.isfinite" Test, c "isfinite";
    IsNormal "math.isnormal" Test, c "isnormal";

    ExtUI "arith.extui" Convert(Widen(Int));
    ExtSI "arith.extsi" Convert(Widen(Int));
    TruncI "arith.trunci" Convert(Narrow(Int));
    ExtF "arith.extf" Convert(Widen(Float));
    TruncF "arith.truncf" Convert(Narrow(Float));
    SIToFP "arith.sitofp" Convert(IntToFloat);
    UIToFP "arith.uitofp" Convert(IntToFloat);
    /// It and `fptoui` saturate, and give 0 for NaN.
    FPToSI "arith.fptosi" Convert(FloatToInt);
    FPToUI "arith.fptoui" Convert(FloatToInt);
    Bitcast "arith.bitcast" Convert(SameWidth);
    IndexCast "arith.index_cast" Convert(ToOrFromIndex), index "index.casts";
    IndexCastUI "arith.index_castui" Convert(ToOrFromIndex), index "index.castu";

    Sin "math.sin" Inexact(1), c "sin";
    Cos "math.cos" Inexact(1), c "cos";
    Tan "math.tan" Inexact(1), c "tan";
    Asin "math.asin" Inexact(1), c "asin";
    Acos "math.acos" Inexact(1), c "acos";
    Atan "math.atan" Inexact(1), c "atan";
    Atan2 "math.atan2" Inexact(2), c "atan2";
    Sinh "math.sinh" Inexact(1), c "sinh";
    Cosh "math.cosh" Inexact(1), c "cosh";
    Tanh "math.tanh" Inexact(1), c "tanh";
    Asinh "math.asinh" Inexact(1), c "asinh";
    Acosh "math.acosh" Inexact(1), c "acosh";
    Atanh "math.atanh" Inexact(1), c "atanh";
    Exp "math.exp" Inexact(1), c "exp";
    Exp2 "math.exp2" Inexact(1), c "exp2";
    ExpM1 "math.expm1" Inexact(1), c "expm1";
    Log "math.log" Inexact(1), c "log";
    Log2 "math.log2" Inexact(1), c "log2";
    Log10 "math.log10" Inexact(1), c "log10";
    Log1p "math.log1p" Inexact(1), c "log1p";
    Pow "math.powf" Inexact(2), c "pow";
    Hypot "vulp.hypot" Inexact(2), c "hypot";
    Cbrt "math.cbrt" Inexact(1), c "cbrt";
    Rsqrt "math.rsqrt" Inexact(1), c "rsqrt";
    Erf "math.erf" Inexact(1), c "erf";
    Erfc "math.erfc" Inexact(1), c "erfc";
    Lgamma "vulp.lgamma" Inexact(1), c "lgamma";
    Tgamma "vulp.tgamma" Inexact(1), c "tgamma";
    Exp10 "vulp.exp10" Inexact(1), c "exp10";
    SinPi "vulp.sinpi" Inexact(1), c "sinpi";
    CosPi "vulp.cospi" Inexact(1), c "cospi";
    ErfInv "vulp.erfinv" Inexact(1), c "erfinv";
    ErfcInv "vulp.erfcinv" Inexact(1), c "erfcinv";
    NormCdf "vulp.normcdf" Inexact(1), c "normcdf";
    NormCdfInv "vulp.normcdfinv" Inexact(1), c "normcdfinv";
    /// It and the next four are exact, but the math library computes them. With the next, it makes up C's `frexp`.
    Fraction "vulp.frexp_fraction" Inexact(1);
    Exponent "vulp.frexp_exponent" Inexact(1);
    /// The exponent is a float, and is truncated.
    Ldexp "vulp.ldexp" Inexact(2), c "ldexp";
    NextAfter "vulp.nextafter" Inexact(2), c "nextafter";
    Remainder "vulp.remainder" Inexact(2), c "remainder";
    FPowI "math.fpowi" Power;
    SinCos "math.sincos" Pair(1, Float);

    Broadcast "vector.broadcast" Broadcast;
    /// Here and in `insert`, a position outside the vector counts as 0.
    Extract "vector.extract" Extract;
    Insert "vector.insert" Insert;
    FromElements "vector.from_elements" FromElements;
    /// Starts from its second operand, if it has one, and combines the elements in order.
    Reduction "vector.reduction" Reduction;

    ThreadId "gpu.thread_id" Axis;
    BlockId "gpu.block_id" Axis;
    BlockDim "gpu.block_dim" Axis;
    GridDim "gpu.grid_dim" Axis;
    GpuGlobalId "gpu.global_id" Axis;
    /// Makes the workgroup's earlier stores visible to all of it.
    Barrier "gpu.barrier" Barrier;
    /// Says that the invocation has returned from the kernel, so that barriers no longer wait for it. It does not jump.
    Returned "vulp.returned" Marker;

    /// It and the next three give `i32`s. The subgroup's id and the count of subgroups are within the workgroup.
    SubgroupSize "vulp.subgroup_size" Subgroup;
    LaneId "vulp.lane_id" Subgroup;
    SubgroupId "vulp.subgroup_id" Subgroup;
    SubgroupCount "vulp.subgroup_count" Subgroup;
    /// Combines the operands of the active lanes, in any order.
    SubgroupReduce "vulp.subgroup_reduce" Subgroup;
    /// A reduction of only the lanes before its own.
    SubgroupScan "vulp.subgroup_scan" Subgroup;
    /// The first operand of the lane that the second names, or anything if that lane is not active.
    SubgroupShuffle "vulp.subgroup_shuffle" Subgroup;
    /// A bit for each active lane whose first operand is true. The second operand, modulo 4, picks 32 of the lanes.
    SubgroupBallot "vulp.subgroup_ballot" Subgroup;

    /// The invocation's index in the launch. As an `i32`, it is below 2^31.
    GlobalId "vulp.global_id" Query;
    /// Its workgroup's index in the launch. The kernel must have a size of workgroup.
    GroupId "vulp.group_id" Query;
    /// The invocation's coordinate in the grid. It is below that side, and as an `i32` below 2^31.
    Coordinate "vulp.coordinate" GridQuery;
    /// How many invocations the grid has along an axis: at least 1, and as an `i32` at most 2^31.
    GridSide "vulp.grid_side" GridQuery;
    /// A coordinate divided by that side of the workgroup, whose shape the kernel must have.
    GroupCoordinate "vulp.group_coordinate" GridQuery;
    /// The remainder of that division.
    LocalCoordinate "vulp.local_coordinate" GridQuery;
    /// Zero, passed in at launch so that the driver cannot fold it.
    OpaqueZero "vulp.opaque_zero" Query;

    GetGlobal "memref.get_global" GetGlobal;
    /// A length, which is below 2^31.
    Dim "memref.dim" Dim;
    Alloca "memref.alloca" Alloca;
    /// A buffer or a shared array, as `i8`s, `i16`s or `i32`s. Passes take it for a memory of its own, so between two
    /// barriers a kernel must reach each byte through only one memref.
    View "vulp.view" View;
    /// In a kernel that is ready to compile, an index must be in bounds, or 0, even after a failed assertion.
    Load "memref.load" Load;
    Store "memref.store" Store;
    /// Takes a buffer and an index, and gives each element of the aligned [vector](crate::VECTOR_BYTES) that has it.
    LoadVector "vulp.load_vector" VectorAccess;
    /// Takes a buffer, an index, and a value for each element of that same vector.
    StoreVector "vulp.store_vector" VectorAccess;
    /// How many bytes of a buffer's binding come before its first element. A lowered kernel indexes the binding.
    BindingOffset "vulp.binding_offset" BindingOffset;
    /// Gives what the element held before.
    AtomicRmw "memref.atomic_rmw" Atomic;
    /// Stores its first operand if the element equals its last, and gives what the element held before.
    CompareExchange "vulp.compare_exchange" CompareExchange;
    /// Fails the launch. From then on the invocation stores nothing and leaves its loops. Operands after the
    /// condition are values to [report](super::Report).
    Assert "cf.assert" Assert;
    /// What an assertion is lowered to: a number other than 0 that stands for its message, its location and its values.
    FailureCode "vulp.failure_code" FailureCode;
    /// Fails the launch with such a number. The further operands are the [words](super::Origin) of its values.
    Fail "vulp.fail" Fail;
    Call "func.call" Call;
    If "scf.if" If;
    For "scf.for" For;
    While "scf.while" While;
    Switch "scf.index_switch" Switch;

    /// An op that vulp [does not interpret](crate::Foreign).
    Foreign "vulp.foreign" Any;
    /// Marks where a function or an inner module stands in a module's body.
    Define "vulp.define" Any;
}

impl OpKind {
    /// Whether the results depend on the operands alone, and nothing else happens.
    pub fn is_pure(self) -> bool {
        !self.has_effects() && !matches!(self, Load | LoadVector | Alloca | If | For | While | Switch)
    }

    /// Whether it must run even if its results are not needed. The ops that it holds do not count.
    pub fn has_effects(self) -> bool {
        matches!(self, Store | StoreVector | AtomicRmw | CompareExchange)
            || matches!(self, Barrier | Returned | Assert | FailureCode | Fail | Call | Foreign | Define)
            // Other lanes need this one to take part.
            || matches!(self, SubgroupReduce | SubgroupScan | SubgroupShuffle | SubgroupBallot)
    }

    /// Whether its result may differ between the invocations of a kernel even where its operands do not.
    ///
    /// So may a load from memory that the kernel writes. Which loads those are is for each analysis to say.
    pub fn is_source_of_divergence(self) -> bool {
        match self {
            GlobalId | Coordinate | LocalCoordinate | AtomicRmw | CompareExchange => true,
            SubgroupSize | SubgroupCount => false,
            _ => self.form() == Form::Subgroup,
        }
    }

    /// Whether each element of its results depends only on that element of its operands.
    pub fn is_lanewise(self) -> bool {
        use Form::*;
        matches!(
            self.form(),
            Uniform(..) | Inexact(_) | Test | Compare(_) | Convert(_) | Power | Pair(..) | Carry | Select
        )
    }

    /// The flags that it can carry.
    pub fn flags(self) -> Flags {
        match (self, self.form()) {
            (AddI | SubI | MulI | ShlI | TruncI, _) => Flags::OVERFLOW,
            (DivSI | DivUI | ShrSI | ShrUI, _) => Flags::EXACT,
            (CmpF | ExtF | TruncF | FPowI | SinCos | Reduction, _) => Flags::FAST,
            (_, Form::Uniform(_, Class::Float) | Form::Inexact(_) | Form::Test) => Flags::FAST,
            _ => Flags::NONE,
        }
    }

    /// Whether it can be given a [direction to round in](crate::Attr::Rounding).
    pub fn takes_rounding(self) -> bool {
        matches!(self, Fma | TruncF)
    }

    /// Whether it is a function of the math library, such as `sin`.
    pub fn is_inexact(self) -> bool {
        matches!(self.form(), Form::Inexact(_))
    }

    /// Whether it is the device's own quotient or root, whose last bits are left to it.
    pub fn is_estimate(self) -> bool {
        matches!(self, DivEstimate | RsqrtEstimate | SqrtEstimate)
    }

    pub(crate) fn is_commutative(self) -> bool {
        matches!(self, AddI | MulI | AndI | OrI | XorI | MinSI | MaxSI | MinUI | MaxUI)
            || matches!(self, AddF | MulF | MinNumF | MaxNumF | MinimumF | MaximumF)
    }

    /// The number and class of its operands, if one type and no attribute describe the op in full.
    pub fn elementwise(self) -> Option<(usize, Class)> {
        match self.form() {
            Form::Uniform(arity, class) => Some((arity, class)),
            Form::Inexact(arity) => Some((arity, Class::Float)),
            Form::Test => Some((1, Class::Float)),
            _ => None,
        }
    }
}
