//! Shifts, and the order of bits and bytes.

use vulp_macros::library;

use super::Whole;
use crate::trace::OfNumber;

#[library(BitMethods, OfNumber<T>)]
impl<T: Whole> T {
    fn overflowing_shl(self, count: u32) -> (T, bool) {
        (self.wrapping_shl(count), count >= T::BITS)
    }

    fn overflowing_shr(self, count: u32) -> (T, bool) {
        (self.wrapping_shr(count), count >= T::BITS)
    }

    fn checked_shl(self, count: u32) -> Option<T> {
        if count < T::BITS { Some(self.wrapping_shl(count)) } else { None }
    }

    fn checked_shr(self, count: u32) -> Option<T> {
        if count < T::BITS { Some(self.wrapping_shr(count)) } else { None }
    }

    fn unbounded_shl(self, count: u32) -> T {
        if count < T::BITS { self.wrapping_shl(count) } else { T::ZERO }
    }

    fn unbounded_shr(self, count: u32) -> T {
        let fill = if self < T::ZERO { !T::ZERO } else { T::ZERO };
        if count < T::BITS { self.wrapping_shr(count) } else { fill }
    }

    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn swap_bytes(self) -> T {
        let mut bits = self as T::WithoutSign;
        if T::BITS > 8 {
            bits = bits.rotate_left(T::BITS / 2);
        }
        if T::BITS > 32 {
            bits = swap_runs(bits, 16, 0x0000_ffff_0000_ffff);
        }
        if T::BITS > 16 {
            bits = swap_runs(bits, 8, 0x00ff_00ff_00ff_00ff);
        }
        bits as T
    }

    fn reverse_bits(self) -> T {
        let bytes = self.swap_bytes() as T::WithoutSign;
        let nibbles = swap_runs(bytes, 4, 0x0f0f_0f0f_0f0f_0f0f);
        let pairs = swap_runs(nibbles, 2, 0x3333_3333_3333_3333);
        swap_runs(pairs, 1, 0x5555_5555_5555_5555) as T
    }

    fn to_le(self) -> T {
        if cfg!(target_endian = "little") { self } else { self.swap_bytes() }
    }

    fn from_le(value: T) -> T {
        if cfg!(target_endian = "little") { value } else { value.swap_bytes() }
    }

    fn to_be(self) -> T {
        if cfg!(target_endian = "big") { self } else { self.swap_bytes() }
    }

    fn from_be(value: T) -> T {
        if cfg!(target_endian = "big") { value } else { value.swap_bytes() }
    }
}

/// Exchanges each run of `width` bits that is in `mask` with the run above it. `T` has no sign.
#[library]
fn swap_runs<T: Whole>(bits: T, width: u32, mask: u64) -> T {
    let low = mask as T;
    (bits & low) << width | (bits & !low) >> width
}
