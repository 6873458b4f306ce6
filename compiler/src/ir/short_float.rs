//! The two 16-bit float formats.

/// A sign, an exponent and this many bits of fraction.
#[derive(Clone, Copy)]
pub(super) struct Format(i32);

pub(super) const F16: Format = Format(10);
pub(super) const BF16: Format = Format(7);

const SIGN: u64 = 1 << 15;

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Format {
    fn bias(self) -> i32 {
        (1 << (14 - self.0)) - 1
    }

    fn infinity(self) -> u64 {
        (SIGN - 1) >> self.0 << self.0
    }

    pub(super) fn value(self, bits: u64) -> f64 {
        let magnitude = bits & (SIGN - 1);
        // A subnormal has the exponent of the smallest normal, and no leading 1.
        let exponent = (magnitude >> self.0).max(1);
        let significand = magnitude - ((exponent - 1) << self.0);
        let value = match magnitude.cmp(&self.infinity()) {
            std::cmp::Ordering::Less => significand as f64 * power_of_two(exponent as i32 - self.bias() - self.0),
            std::cmp::Ordering::Equal => f64::INFINITY,
            std::cmp::Ordering::Greater => f64::NAN,
        };
        value.copysign(if bits & SIGN == 0 { 1.0 } else { -1.0 })
    }

    pub(super) fn nearest(self, value: f64) -> u64 {
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(1 - self.bias());
        let magnitude = if exponent > self.bias() {
            self.infinity() | u64::from(value.is_nan()) << (self.0 - 1)
        } else {
            // The leading 1 adds to the exponent, and so does a carry out of the fraction.
            let significand = (value.abs() * power_of_two(self.0 - exponent)).round_ties_even() as u64;
            (((exponent + self.bias() - 1) as u64) << self.0) + significand
        };
        magnitude | if value.is_sign_negative() { SIGN } else { 0 }
    }
}
