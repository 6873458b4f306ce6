//! The op table. The builder, verifier, parser and printer all work from it.

use super::Type;

/// A set of scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// `index`, and every integer but `i1`.
    Int,
    /// Those and `i1`.
    Bits,
    Float,
}

impl Class {
    pub fn contains(self, ty: Type) -> bool {
        match ty {
            Type::I1 => self == Self::Bits,
            Type::MemRef(..) => false,
            _ => ty.is_float() == (self == Self::Float),
        }
    }
}

/// The pairs of types that a conversion accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Widen(Class),
    Narrow(Class),
    IntToFloat,
    FloatToInt,
    SameWidth,
    ToOrFromIndex,
}

impl Cast {
    pub fn allows(self, from: Type, to: Type) -> bool {
        let sized = |ty| Class::Int.contains(ty) && ty != Type::Index;
        let both = |class: Class| [from, to].iter().all(|&ty| class.contains(ty) && ty != Type::Index);
        match self {
            Self::Widen(class) => both(class) && from.bits() < to.bits(),
            Self::Narrow(class) => both(class) && from.bits() > to.bits(),
            Self::IntToFloat => sized(from) && to.is_float(),
            Self::FloatToInt => from.is_float() && sized(to),
            Self::SameWidth => from.bits() == to.bits() && [from, to].iter().all(|&ty| sized(ty) || ty.is_float()),
            Self::ToOrFromIndex => (from == Type::Index && sized(to)) || (sized(from) && to == Type::Index),
        }
    }
}

/// The shape of an op: its operands, results, attribute and regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// This many operands and one result, all of one type.
    Uniform(usize, Class),
    /// Like `Uniform` on floats, but with no exactly defined result: a math library computes it.
    Inexact(usize),
    /// A float to an `i1`.
    Test,
    /// Two operands of one type and a predicate, to an `i1`.
    Compare(Class),
    Convert(Cast),
    /// An integer from nothing.
    Query,
    Select,
    Constant,
    GetGlobal,
    Dim,
    Load,
    Store,
    Assert,
    Call,
    If,
    For,
    While,
}

macro_rules! op_table {
    ($($(#[$doc:meta])* $kind:ident $name:literal $form:expr $(, c $c_name:literal)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum OpKind { $($(#[$doc])* $kind,)* }

        impl OpKind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$kind),)* _ => None }
            }

            pub fn form(self) -> Form {
                use {Cast::*, Class::*, Form::*};
                match self { $(Self::$kind => $form,)* }
            }

            /// The C library's name for the op, if it has one.
            pub fn c_name(self) -> Option<&'static str> {
                match self { $(Self::$kind => None$(.or(Some($c_name)))?,)* }
            }
        }
    };
}

op_table! {
    Constant "arith.constant" Constant;
    Select "arith.select" Select;

    AddI "arith.addi" Uniform(2, Int);
    SubI "arith.subi" Uniform(2, Int);
    MulI "arith.muli" Uniform(2, Int);
    /// In every division, a divisor that is zero or would overflow counts as 1.
    DivSI "arith.divsi" Uniform(2, Int);
    DivUI "arith.divui" Uniform(2, Int);
    RemSI "arith.remsi" Uniform(2, Int);
    RemUI "arith.remui" Uniform(2, Int);
    CeilDivSI "arith.ceildivsi" Uniform(2, Int);
    CeilDivUI "arith.ceildivui" Uniform(2, Int);
    FloorDivSI "arith.floordivsi" Uniform(2, Int);
    AndI "arith.andi" Uniform(2, Bits);
    OrI "arith.ori" Uniform(2, Bits);
    XorI "arith.xori" Uniform(2, Bits);
    /// The three shifts take their count modulo the width.
    ShlI "arith.shli" Uniform(2, Int);
    ShrSI "arith.shrsi" Uniform(2, Int);
    ShrUI "arith.shrui" Uniform(2, Int);
    MinSI "arith.minsi" Uniform(2, Int);
    MaxSI "arith.maxsi" Uniform(2, Int);
    MinUI "arith.minui" Uniform(2, Int);
    MaxUI "arith.maxui" Uniform(2, Int);
    CmpI "arith.cmpi" Compare(Int);
    AbsI "math.absi" Uniform(1, Int);
    /// A negative power of anything but ±1 is 0.
    IPowI "math.ipowi" Uniform(2, Int);
    Ctlz "math.ctlz" Uniform(1, Int);
    Cttz "math.cttz" Uniform(1, Int);
    CtPop "math.ctpop" Uniform(1, Int);

    AddF "arith.addf" Uniform(2, Float);
    SubF "arith.subf" Uniform(2, Float);
    MulF "arith.mulf" Uniform(2, Float);
    DivF "arith.divf" Uniform(2, Float);
    RemF "arith.remf" Uniform(2, Float), c "fmod";
    NegF "arith.negf" Uniform(1, Float);
    /// Both skip a NaN, and put −0 below +0.
    MinNumF "arith.minnumf" Uniform(2, Float), c "fmin";
    MaxNumF "arith.maxnumf" Uniform(2, Float), c "fmax";
    /// Both give NaN if either operand is, and put −0 below +0.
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
    Floor "math.floor" Uniform(1, Float), c "floor";
    Ceil "math.ceil" Uniform(1, Float), c "ceil";
    Trunc "math.trunc" Uniform(1, Float), c "trunc";
    Round "math.round" Uniform(1, Float), c "round";
    RoundEven "math.roundeven" Uniform(1, Float), c "roundeven";
    IsNan "math.isnan" Test, c "isnan";
    IsInf "math.isinf" Test, c "isinf";
    IsFinite "math.isfinite" Test, c "isfinite";
    IsNormal "math.isnormal" Test, c "isnormal";

    ExtUI "arith.extui" Convert(Widen(Bits));
    ExtSI "arith.extsi" Convert(Widen(Bits));
    TruncI "arith.trunci" Convert(Narrow(Bits));
    ExtF "arith.extf" Convert(Widen(Float));
    TruncF "arith.truncf" Convert(Narrow(Float));
    SIToFP "arith.sitofp" Convert(IntToFloat);
    UIToFP "arith.uitofp" Convert(IntToFloat);
    /// Both saturate, and give 0 for NaN.
    FPToSI "arith.fptosi" Convert(FloatToInt);
    FPToUI "arith.fptoui" Convert(FloatToInt);
    Bitcast "arith.bitcast" Convert(SameWidth);
    IndexCastUI "arith.index_castui" Convert(ToOrFromIndex);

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

    /// The invocation's place in the launch. As an `i32`, it is below 2^31.
    GlobalId "vulp.global_id" Query;
    /// Zero, passed in at launch so that the driver cannot fold it.
    OpaqueZero "vulp.opaque_zero" Query;

    GetGlobal "memref.get_global" GetGlobal;
    /// A length, which is below 2^31.
    Dim "memref.dim" Dim;
    /// The index must be in bounds, or 0, even after a failed assertion.
    Load "memref.load" Load;
    Store "memref.store" Store;
    /// Fails the launch. From then on the invocation stores nothing and leaves its loops.
    Assert "cf.assert" Assert;
    Call "func.call" Call;
    If "scf.if" If;
    For "scf.for" For;
    While "scf.while" While;
}

impl OpKind {
    /// Whether the results depend on the operands alone, and nothing else happens.
    pub fn is_pure(self) -> bool {
        !matches!(self, Self::Load | Self::Store | Self::Assert | Self::Call | Self::If | Self::For | Self::While)
    }

    pub fn is_inexact(self) -> bool {
        matches!(self.form(), Form::Inexact(_))
    }

    pub fn is_commutative(self) -> bool {
        use OpKind::*;
        matches!(self, AddI | MulI | AndI | OrI | XorI | MinSI | MaxSI | MinUI | MaxUI | AddF | MulF)
    }

    /// The number and class of the operands, for ops that need only one type to be fully described.
    pub fn elementwise(self) -> Option<(usize, Class)> {
        match self.form() {
            Form::Uniform(arity, class) => Some((arity, class)),
            Form::Inexact(arity) => Some((arity, Class::Float)),
            Form::Test => Some((1, Class::Float)),
            _ => None,
        }
    }
}
