//! MLIR's number types, worked out here from their definitions so that they owe nothing to vulp's.

use std::fmt;

use fastrand::Rng;
use rug::Float as Big;
use vulp::mlir::Array;

use self::Specials::*;
use self::Ty::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Specials {
    Ieee,
    /// No infinity, and a magnitude of all ones is NaN.
    Finite,
    /// No infinity, and NaN takes the place of −0.
    UnsignedZero,
    /// Positive powers of two, and NaN.
    Scale,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ty {
    Int(u32),
    /// With the width that it has in this run.
    Index(u32),
    Float {
        name: &'static str,
        bits: u32,
        fraction: u32,
        bias: i32,
        specials: Specials,
    },
}

const fn float(name: &'static str, bits: u32, fraction: u32, bias: i32, specials: Specials) -> Ty {
    Float { name, bits, fraction, bias, specials }
}

pub(super) const F64: Ty = float("f64", 64, 52, 1023, Ieee);
pub(super) const F32: Ty = float("f32", 32, 23, 127, Ieee);
pub(super) const F16: Ty = float("f16", 16, 10, 15, Ieee);
pub(super) const BF16: Ty = float("bf16", 16, 7, 127, Ieee);

pub(super) const FLOATS: [Ty; 12] = [
    F64,
    F32,
    F16,
    BF16,
    float("f8E5M2", 8, 2, 15, Ieee),
    float("f8E4M3", 8, 3, 7, Ieee),
    float("f8E3M4", 8, 4, 3, Ieee),
    float("f8E4M3FN", 8, 3, 7, Finite),
    float("f8E5M2FNUZ", 8, 2, 16, UnsignedZero),
    float("f8E4M3FNUZ", 8, 3, 8, UnsignedZero),
    float("f8E4M3B11FNUZ", 8, 3, 11, UnsignedZero),
    float("f8E8M0FNU", 8, 0, 127, Scale),
];

pub(super) const INTEGERS: [Ty; 7] = [Int(1), Int(3), Int(8), Int(16), Int(32), Int(48), Int(64)];

pub(super) const ROUNDINGS: [&str; 5] = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];

pub(super) type Binary = fn(f64, f64) -> f64;

pub(super) fn minimum(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() { f64::NAN } else { std::cmp::min_by(x, y, f64::total_cmp) }
}

pub(super) fn maximum(x: f64, y: f64) -> f64 {
    -minimum(-x, -y)
}

pub(super) const EXTREMES: [(&str, Binary); 4] = [
    ("minimumf", minimum),
    ("maximumf", maximum),
    ("minnumf", |x, y| minimum(if x.is_nan() { y } else { x }, if y.is_nan() { x } else { y })),
    ("maxnumf", |x, y| maximum(if x.is_nan() { y } else { x }, if y.is_nan() { x } else { y })),
];

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Int(bits) => write!(f, "i{bits}"),
            Index(_) => f.write_str("index"),
            Float { name, .. } => f.write_str(name),
        }
    }
}

impl Ty {
    pub(super) fn bits(self) -> u32 {
        let (Int(bits) | Index(bits) | Float { bits, .. }) = self;
        bits
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self, Float { .. })
    }

    pub(super) fn is_short_float(self) -> bool {
        self.is_float() && self.bits() < 32
    }

    pub(super) fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// 0 if it has none.
    pub(super) fn sign_bit(self) -> u64 {
        if let Float { specials: Scale, .. } = self { 0 } else { 1 << (self.bits() - 1) }
    }

    pub(super) fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.bits())) as i64 >> (64 - self.bits())
    }

    fn format(self) -> (u32, i32, Specials) {
        let Float { fraction, bias, specials, .. } = self else { panic!("`{self}` is not a float") };
        (fraction, bias, specials)
    }

    /// The bits of the largest finite float. Those after it are what an overflow gives.
    fn largest(self) -> u64 {
        match self.format() {
            (fraction, _, Ieee) => self.sign_bit() - (1 << fraction) - 1,
            (.., Finite) => self.sign_bit() - 2,
            (.., UnsignedZero) => self.sign_bit() - 1,
            (.., Scale) => self.mask() - 1,
        }
    }

    /// A float without its sign, as an integer and the power of two that it is multiplied by.
    fn parts(self, magnitude: u64) -> (u64, i32) {
        let (fraction, bias, specials) = self.format();
        let field = magnitude >> fraction;
        let low = magnitude & ((1 << fraction) - 1);
        let (leading, field) = if field == 0 && specials != Scale { (0, 1) } else { (1 << fraction, field as i32) };
        (leading | low, field - bias - fraction as i32)
    }

    pub(super) fn value(self, bits: u64) -> f64 {
        let magnitude = bits & !self.sign_bit();
        let specials = self.format().2;
        let (significand, exponent) = self.parts(magnitude);
        let value = match specials {
            Ieee if magnitude == self.largest() + 1 => f64::INFINITY,
            UnsignedZero if bits == self.sign_bit() => f64::NAN,
            _ if magnitude > self.largest() => f64::NAN,
            _ => significand as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2),
        };
        if magnitude == bits { value } else { -value }
    }

    /// Rounds by searching for the floats on either side. `mode` is one of [`ROUNDINGS`].
    pub(super) fn round(self, exact: &Big, mode: &str) -> u64 {
        let specials = self.format().2;
        let size = exact.as_abs();
        if exact.is_nan() || (specials == Scale && *exact < 0) {
            return self.largest() + 1 + u64::from(specials == Ieee);
        }
        let with = |below: u64, bit: u32| Some(below | 1 << bit).filter(|&next| next <= self.largest());
        let below = (0..self.bits())
            .rev()
            .fold(0, |below, bit| with(below, bit).filter(|&next| *size >= self.value(next)).unwrap_or(below));
        let (significand, exponent) = self.parts(below);
        let middle = Big::with_val(64, 2 * significand + 1) << (exponent - 1);
        let goes_outward = match mode {
            _ if exact.is_infinite() => true,
            _ if *size <= self.value(below) => false,
            "to_nearest_even" if *size == middle => significand % 2 == 1,
            "to_nearest_even" | "to_nearest_away" => *size >= middle,
            _ => mode == if exact.is_sign_negative() { "downward" } else { "upward" },
        };
        let magnitude = below + u64::from(goes_outward);
        let is_negative = exact.is_sign_negative() && (magnitude > 0 || specials != UnsignedZero);
        magnitude | if is_negative { self.sign_bit() } else { 0 }
    }

    pub(super) fn nearest(self, value: f64) -> u64 {
        self.round(&Big::with_val(53, value), ROUNDINGS[0])
    }

    /// Whether two results are the same, or both NaN, or finite floats of one sign that are at most `ulp` apart.
    pub(super) fn agree(self, x: u64, y: u64, ulp: u64) -> bool {
        let both = |test: fn(f64) -> bool| self.is_float() && test(self.value(x)) && test(self.value(y));
        x == y || both(f64::is_nan) || (both(f64::is_finite) && (x ^ y) & self.sign_bit() == 0 && x.abs_diff(y) <= ulp)
    }

    pub(super) fn is_signalling(self, bits: u64) -> bool {
        matches!(self.format(), (fraction, _, Ieee) if self.value(bits).is_nan() && bits >> (fraction - 1) & 1 == 0)
    }

    /// Whether it is subnormal in the type that a device computes it in.
    pub(super) fn is_tiny(self, bits: u64) -> bool {
        let smallest = if self == F64 { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
        self.is_float() && self.value(bits) != 0.0 && self.value(bits).abs() < smallest
    }

    pub(super) fn edges(self) -> Vec<u64> {
        let top = self.sign_bit();
        let width = u64::from(self.bits());
        let mut edges: Vec<u64> = if let Float { fraction, .. } = self {
            let near = [0.5, 1.0, 2f64.powi(fraction as i32)].map(|x| self.nearest(x));
            let ordinary = [0.0, 1.5, 2.5, 3.0, 100.0, 2f64.powi(31), 2f64.powi(63), f64::NAN].map(|x| self.nearest(x));
            let ends = [1, (1 << fraction) - 1, 1 << fraction, self.largest(), self.largest() + 1];
            let all = near.into_iter().flat_map(|bits| [bits - 1, bits, bits + 1]).chain(ordinary).chain(ends);
            all.flat_map(|bits| [bits, bits ^ top]).collect()
        } else {
            let all = [0, 1, 2, 3, 7, 31, 32, width - 1, width, 1 << 31, 1 << 32, top - 1, top, self.mask() / 3];
            all.into_iter().flat_map(|bits| [bits, bits.wrapping_neg()].map(|bits| bits & self.mask())).collect()
        };
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// Many have a long run of zeros or ones in them, which is what makes ties and carries.
    pub(super) fn random(self, rng: &mut Rng) -> u64 {
        let any = match self {
            _ if rng.u8(..4) == 0 => rng.u64(..),
            Float { .. } => self.nearest((rng.f64() - 0.5) * 2f64.powi(rng.i32(-4..6) * rng.i32(1..6))),
            _ => (self.signed(rng.u64(..)) >> rng.u32(..self.bits())) as u64,
        };
        let length = if let Float { fraction, .. } = self { fraction } else { self.bits() - 1 };
        let low = (1 << rng.u32(..=length)) - 1;
        [any, any, any & !low, any | low, any & !low | 1][rng.usize(..5)] & self.mask()
    }

    pub(super) fn literal(self, bits: u64) -> String {
        match self {
            Float { .. } => format!("0x{bits:X}"),
            Int(1) => bits.to_string(),
            _ => self.signed(bits).to_string(),
        }
    }

    pub(super) fn show(self, bits: u64) -> String {
        if self.is_float() { format!("{:?} ({bits:#x})", self.value(bits)) } else { self.literal(bits) }
    }

    pub(super) fn array(self, shape: &[u64], bits: impl IntoIterator<Item = u64>) -> Array {
        let held = |bits| if let Index(_) = self { self.signed(bits) as u64 } else { bits };
        Array::new(self.to_string().parse().unwrap(), shape, bits.into_iter().map(held).collect()).unwrap()
    }
}
