//! Functions that are cut into pieces, with a polynomial for each.
//!
//! A piece takes three neighbouring loads of 16 bytes. It has degree 7, and its four lowest terms are pairs. The others
//! are its *tail*, whose largest share of the value is given with each table.

use vulp::prelude::*;

use crate::format::Format;
use crate::hardware::multiply_add;
use crate::pair::{Pair, add_small, fast_two_sum, pair, two_product};

/// A function of x. The centre of each piece is where x + `offset` is a float with only `bits` bits of fraction, so
/// pieces widen with their distance from −`offset`.
#[device]
pub(super) struct Pieces<const N: usize> {
    /// Zero or a power of two.
    pub offset: f32,
    pub bits: u32,
    /// The first centre.
    pub start: f32,
    /// From the constant term up, with the high part of each pair first.
    pub rows: [[f32; 12]; N],
}

/// A polynomial in the distance from a centre.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub centre: f32,
    row: [f32; 12],
}

/// The function at x, as closely as [`evaluate()`] gives it.
#[device]
pub(super) fn look_up<const N: usize>(pieces: &Pieces<N>, x: f32) -> Pair<f32> {
    let piece = piece_of(pieces, x);
    evaluate(piece, x - piece.centre)
}

/// The piece whose centre is nearest x, or any piece if x is out of range.
///
/// x − `centre` is exact. That needs ties to go to even: x + `offset` is rounded, and may land on the edge of the piece
/// around zero from inside it, where x has too many bits to be taken from the next centre.
#[device]
pub(super) fn piece_of<const N: usize>(pieces: &Pieces<N>, x: f32) -> Piece {
    let shift = f32::FRACTION_BITS - pieces.bits;
    let key = (x + pieces.offset).to_bits();
    let is_odd = key >> shift & 1;
    let number = key.wrapping_add((1 << (shift - 1)) - 1).wrapping_add(is_odd) >> shift;
    let index = number.wrapping_sub((pieces.start + pieces.offset).to_bits() >> shift);
    Piece {
        centre: f32::from_bits(number << shift) - pieces.offset,
        row: pieces.rows[index.min(const { N as u32 - 1 }) as usize],
    }
}

/// A piece's value at a distance t from its centre.
///
/// The tail is rounded twice at its full size, and all else adds about 2^−46. So the result is within the table's own
/// error, plus 2^−22.8 times its tail, plus 2^−46.
#[device]
pub(super) fn evaluate(piece: Piece, t: f32) -> Pair<f32> {
    let c = piece.row;
    let tail = multiply_add(t, multiply_add(t, multiply_add(t, c[11], c[10]), c[9]), c[8]);
    let cubic = add_small(pair(c[6], c[7]), t * tail);
    let quadratic = step(pair(c[4], c[5]), t, cubic);
    let linear = step(pair(c[2], c[3]), t, quadratic);
    step(pair(c[0], c[1]), t, linear)
}

/// The derivative of a piece at t, from its terms up to the cubic one.
#[device]
pub(super) fn derivative(piece: Piece, t: f32) -> f32 {
    let c = piece.row;
    multiply_add(t, multiply_add(3.0 * t, c[6], 2.0 * c[4]), c[2])
}

/// constant + t·rest. The tables' high parts are so rounded that the sum is exact, even if the constant is the smaller.
#[device]
fn step(constant: Pair<f32>, t: f32, rest: Pair<f32>) -> Pair<f32> {
    let product = two_product(t, rest.high);
    let sum = fast_two_sum(constant.high, product.high);
    pair(sum.high, multiply_add(t, rest.low, constant.low) + (product.low + sum.low))
}
