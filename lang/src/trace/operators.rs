//! Rust's operators and `as`, with the meaning that they have in a release build.

use std::ops;

use vulp_ir::{FloatPredicate, Flow, IntPredicate, OpKind, Type, Value};

use super::node::Node;
use super::{Val, build};
use crate::types::{Integer, Number, Scalar};

/// Picks the op for a float, a signed integer or an unsigned one.
pub(crate) fn by_type<T: Scalar>(float: OpKind, signed: OpKind, unsigned: OpKind) -> OpKind {
    match (T::IR_TYPE.is_float(), T::IS_SIGNED) {
        (true, _) => float,
        (false, true) => signed,
        (false, false) => unsigned,
    }
}

impl<T: Scalar> Val<T> {
    /// A constant that every numeric type can hold.
    pub(super) fn from_small(value: u8) -> Self {
        let bits = if T::IR_TYPE.is_float() { T::IR_TYPE.float_bits(value.into()) } else { value.into() };
        Node::Constant(T::IR_TYPE, bits).into_val()
    }

    #[track_caller]
    pub(super) fn unary<R: Scalar>(self, kind: OpKind) -> Val<R> {
        build([self.id()], |b, operands| b.apply(kind, &operands))
    }

    #[track_caller]
    pub(super) fn binary(self, kind: OpKind, other: Self) -> Self {
        build([self.id(), other.id()], |b, operands| b.apply(kind, &operands))
    }
}

/// What can be on the left of `as`.
#[diagnostic::on_unimplemented(message = "kernels can use `as` only on scalars and `#[device]` enums, not `{Self}`")]
pub trait Cast: Sized {
    #[track_caller]
    fn cast<U: Scalar>(value: Val<Self>) -> Val<U>;
}

impl<T: Scalar> Cast for T {
    fn cast<U: Scalar>(value: Val<T>) -> Val<U> {
        build([value.id()], |b, [value]| cast(b, value, T::IS_SIGNED, U::IR_TYPE, U::IS_SIGNED))
    }
}

impl<T: Cast> Val<T> {
    /// `self as U`.
    #[track_caller]
    pub fn cast_to<U: Scalar>(self) -> Val<U> {
        T::cast(self)
    }
}

fn cast(b: &mut Flow, value: Value, from_signed: bool, to: Type, to_signed: bool) -> Value {
    let from = b.ty(value);
    let kind = match (from.is_float(), to.is_float()) {
        (false, false) => return b.resize(value, to, from_signed),
        (true, true) if from.bits() < to.bits() => OpKind::ExtF,
        (true, true) => OpKind::TruncF,
        (true, false) if to_signed => OpKind::FPToSI,
        (true, false) => OpKind::FPToUI,
        (false, true) if from == Type::I1 => {
            let value = b.resize(value, Type::I32, false);
            return b.convert(OpKind::SIToFP, value, to);
        }
        (false, true) if from_signed => OpKind::SIToFP,
        (false, true) => OpKind::UIToFP,
    };
    b.convert(kind, value, to)
}

/// A binary op, with the checks that Rust makes on integer division in every build.
fn apply_checked(b: &mut Flow, kind: OpKind, [x, y]: [Value; 2]) -> Value {
    use OpKind::*;
    let (by_zero, overflow) = match kind {
        DivSI | DivUI => ("attempt to divide by zero", "attempt to divide with overflow"),
        RemSI | RemUI => (
            "attempt to calculate the remainder with a divisor of zero",
            "attempt to calculate the remainder with overflow",
        ),
        _ => return b.apply(kind, &[x, y]),
    };

    let nonzero = b.cmpi_constant(IntPredicate::Ne, y, 0);
    let signed = matches!(kind, DivSI | RemSI);
    let ty = b.ty(y);
    let zero = b.constant(ty, 0);
    let minus_one = b.constant(ty, u64::MAX);
    // A value that the failure implies is given as a constant, which costs the kernel nothing.
    let values = |x, y| [("dividend", x, signed), ("divisor", y, signed)];
    b.assert_about(nonzero, by_zero, &values(x, zero));

    if signed {
        let smallest = b.constant(ty, ty.sign_bit());
        let not_smallest = b.cmpi(IntPredicate::Ne, x, smallest);
        let not_minus_one = b.cmpi(IntPredicate::Ne, y, minus_one);
        let fits = b.apply(OrI, &[not_smallest, not_minus_one]);
        b.assert_about(fits, overflow, &values(smallest, minus_one));
    }
    b.apply(kind, &[x, y])
}

macro_rules! binary_operators {
    ($($operator:ident $method:ident $bound:ident: $float:ident $signed:ident $unsigned:ident;)*) => {$(
        impl<T: $bound> ops::$operator for Val<T> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: Self) -> Self {
                let kind = by_type::<T>(OpKind::$float, OpKind::$signed, OpKind::$unsigned);
                build([self.id(), other.id()], |b, operands| apply_checked(b, kind, operands))
            }
        }
    )*};
}

binary_operators! {
    Add add Number: AddF AddI AddI;
    Sub sub Number: SubF SubI SubI;
    Mul mul Number: MulF MulI MulI;
    Div div Number: DivF DivSI DivUI;
    Rem rem Number: RemF RemSI RemUI;
    BitAnd bitand Scalar: AndI AndI AndI;
    BitOr bitor Scalar: OrI OrI OrI;
    BitXor bitxor Scalar: XorI XorI XorI;
}

impl<T: Integer, U: Integer> ops::Shl<Val<U>> for Val<T> {
    type Output = Self;

    #[track_caller]
    fn shl(self, count: Val<U>) -> Self {
        self.binary(OpKind::ShlI, count.cast_to())
    }
}

impl<T: Integer, U: Integer> ops::Shr<Val<U>> for Val<T> {
    type Output = Self;

    #[track_caller]
    fn shr(self, count: Val<U>) -> Self {
        self.binary(if T::IS_SIGNED { OpKind::ShrSI } else { OpKind::ShrUI }, count.cast_to())
    }
}

impl<T: Number> ops::Neg for Val<T> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        if T::IR_TYPE.is_float() { self.unary(OpKind::NegF) } else { Self::from_small(0) - self }
    }
}

impl<T: Scalar> ops::Not for Val<T> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        build([self.id()], |b, [value]| b.not(value))
    }
}

/// Compares by the predicate for the operands' type. A `bool` is widened first.
fn compare(b: &mut Flow, float: FloatPredicate, integer: IntPredicate, operands: [Value; 2]) -> Value {
    let [x, y] = match b.ty(operands[0]) {
        ty if ty.is_float() => return b.cmpf(float, operands[0], operands[1]),
        Type::I1 => operands.map(|value| b.resize(value, Type::I32, false)),
        _ => operands,
    };
    b.cmpi(integer, x, y)
}

/// The comparisons of scalars.
pub(super) mod scalars {
    use super::*;

    macro_rules! comparisons {
        ($($name:ident: $float:ident $signed:ident $unsigned:ident;)*) => {$(
            #[track_caller]
            pub(in crate::trace) fn $name<T: Scalar>(left: Val<T>, right: Val<T>) -> Val<bool> {
                let integer = if T::IS_SIGNED { IntPredicate::$signed } else { IntPredicate::$unsigned };
                build([left.id(), right.id()], |b, operands| compare(b, FloatPredicate::$float, integer, operands))
            }
        )*};
    }

    comparisons! {
        equal: OEQ Eq Eq;
        not_equal: UNE Ne Ne;
        less: OLT Slt Ult;
        less_or_equal: OLE Sle Ule;
        greater: OGT Sgt Ugt;
        greater_or_equal: OGE Sge Uge;
    }
}
