//! Variables, tuples, arrays, slices, constants, generics and calls.

use vulp::prelude::*;
use vulp_mathlib::pair::two_sum as exact_sum;

use crate::common::{agrees_with_host, both};

#[test]
fn variables_shadow_and_are_read_when_named() {
    agrees_with_host!(0..4, 0..4, |a: i32, b: i32| -> i32 {
        let mut x = a;
        let before = x;
        let sum = x + {
            x = 50;
            x
        };
        {
            let mut x = x * 2;
            x += b;
            x <<= 1;
            x ^= 5;
            let _ = x;
        }
        let late;
        if b > 1 {
            late = 7;
        } else {
            late = x;
        }
        x -= {
            x = 3;
            1
        };
        before + sum * 10 + late * 1000 + x * 100_000
    });
}

#[test]
fn literals_take_their_type_from_their_use() {
    agrees_with_host!([1.0, 3.3], [0], |a: f32, b: i32| -> f64 {
        let mut sum = 0.0;
        sum += a * 0.1;
        let tenth = 0.1;
        let large = 5_000_000_000;
        let shifted = 1 << 40;
        let wide: u64 = large + shifted;
        let narrowed = tenth as f32 + 0.1 as f32 + 16_777_217 as f32;
        f64::from(sum) + wide as f64 + narrowed as f64 + (0xffff_ffff_ffff as u64) as f64 + -2_147_483_648 as f64
    });
}

#[test]
fn whatever_gives_a_literal_its_type_does_so_in_the_twin() {
    #[device]
    #[allow(non_snake_case, overflowing_literals)]
    fn Mask() -> i32 {
        0xffff_ffff
    }

    agrees_with_host!([1.0], [0], |a: f32, b: i32| -> f64 {
        let asserted = 0.1;
        let converted = 0.3;
        debug_assert_ne!(asserted, a);
        let narrow = f32::from(converted);
        let large = { 4_000_000_000 } as i64 + {
            assert_eq!(b, 0);
            5_000_000_000
        } as i64;
        (asserted as f64 - 0.1) + (converted as f64 - 0.3) + (large - 9_000_000_000) as f64 + f64::from(Mask() + 1)
    });
}

#[test]
fn tuples_nest_and_are_assigned_in_parts() {
    #[device]
    fn rotate((a, (b, c)): (i64, (i64, f64))) -> (i64, (i64, f64)) {
        (b, (c as i64, a as f64))
    }

    agrees_with_host!(0..4, 0..4, |a: i64, b: i64| -> i64 {
        let mut state = (a, (b, 2.5));
        for _ in 0..b {
            state = rotate(state);
            state.1.0 += 1;
        }
        let (mut x, (mut y, _)) = state;
        (x, y) = (y, x + y);
        (_, state.0) = (0, 9);
        x + 10 * y + 100 * state.0 + 1000 * state.1.1 as i64
    });
}

const PRIMES: [u32; 6] = [2, 3, 5, 7, 11, 13];
const NODES: [(f64, f32, bool); 3] = [(-0.77, 0.55, true), (0.0, 0.88, false), (0.77, 0.55, true)];
static GRID: [[i64; 3]; 2] = [[1, -2, 3], [-4, 5, 1 << 40]];
const WEIGHTS: &[f64] = &[0.25, 0.5, 0.125];

#[test]
fn constant_arrays_with_any_index() {
    agrees_with_host!(0..6, 0..6, |i: usize, j: usize| -> f64 {
        const LOCAL: [f32; 2] = [1.5, -2.5];
        let (node, weight, outer) = NODES[i % NODES.len()];
        let row = GRID[j % 2];
        let mut horner = 0.0;
        for k in 0..WEIGHTS.len() {
            horner = horner * node + WEIGHTS[k];
        }
        let looked_up = PRIMES[i] as i64 * GRID[i % 2][j % 3] + row[i % 3] + PRIMES[4] as i64 + outer as i64;
        looked_up as f64
            + horner * f64::from(weight + LOCAL[j % 2] + NODES[j % 3].1)
            + WEIGHTS[j % 3] * std::f64::consts::PI
    });
}

#[test]
fn a_table_may_be_large() {
    static SQUARES: [f64; 10_000] = {
        let mut squares = [0.0; 10_000];
        let mut k = 0;
        while k < squares.len() {
            squares[k] = (k * k) as f64;
            k += 1;
        }
        squares
    };
    agrees_with_host!([0, 1, 4097, 9999], 0..3, |i: usize, j: usize| -> f64 { SQUARES[i] * WEIGHTS[j] });
}

#[test]
fn local_arrays_can_be_written_and_lent() {
    #[device]
    fn sum(values: &[u32]) -> u32 {
        let mut total = 0;
        for k in 0..values.len() {
            total = total * 3 + values[k];
        }
        total
    }

    #[device]
    fn bump(counts: &mut [u32], at: usize) {
        counts[at] += 10;
    }

    agrees_with_host!(0..4, 0..4, |i: usize, j: usize| -> u32 {
        let mut counts = [1; 4];
        let before = counts;
        counts[i] = PRIMES[j];
        bump(&mut counts, j);
        let [first, _, _, last] = counts;
        sum(&counts) + sum(&before) + sum(&PRIMES) + first * last + [5, 6][i % 2]
    });
}

mod shapes {
    use vulp::prelude::*;

    #[device]
    pub(super) fn lerp<T: Float>(a: T, b: T, t: T) -> T {
        a + (b - a) * t
    }

    #[device]
    pub(super) fn polynomial<T, const N: usize>(x: T, coefficients: [f64; N]) -> T
    where
        T: Float,
    {
        let mut value = T::ZERO;
        for k in 0..N {
            value *= x;
            value += T::from_f64(coefficients[k]);
        }
        value
    }
}

#[kernel]
fn generic<T: Float>(x: &[T], scale: T, y: &mut [T]) {
    let i = global_id();
    y[i] = shapes::lerp(x[i], shapes::polynomial::<T, 3>(x[i], [0.1, -2.0, 3.0]), scale).max(T::PI).sqrt();
}

fn check_generic<T: Float>() {
    let x = [0.3, -1.7, 20.0].map(T::from_f64);
    let scale = T::from_f64(0.7);
    let right = x.map(|x| shapes::lerp(x, shapes::polynomial(x, [0.1, -2.0, 3.0]), scale).max(T::PI).sqrt());
    for device in both() {
        let mut y = device.zeros(3).unwrap();
        device.launch(3, generic(&device.upload(&x).unwrap(), scale, &mut y)).unwrap();
        assert_eq!(y.to_vec().unwrap(), right);
    }
}

#[test]
fn one_kernel_serves_both_float_types() {
    check_generic::<f32>();
    check_generic::<f64>();
}

#[test]
fn functions_come_from_other_crates_under_any_name() {
    agrees_with_host!([1.0, 1e20], [1e-20, 3.0], |a: f64, b: f64| -> f64 {
        use vulp_mathlib::tgamma::tgamma_f64;
        exact_sum(a, b).low + vulp_mathlib::fmod::fmod(a, b) + tgamma_f64(b + 0.5)
    });
}

#[test]
fn slices_have_lengths_and_can_be_passed_on() {
    #[device]
    fn dot(a: &[f64], b: &[f64], row: usize) -> f64 {
        let mut sum = 0.0;
        for k in 0..b.len() {
            sum += a[row * b.len() + k] * b[k];
        }
        sum
    }

    #[device]
    fn accumulate(out: &mut [f64], at: usize, value: f64) {
        out[at] += value;
        out[at] *= 2.0;
    }

    #[kernel]
    fn multiply(matrix: &[f64], vector: &[f64], nothing: &[i32], out: &mut [f64]) {
        let row = global_id();
        let alias = 0;
        let column = vector;
        if row < out.len() && nothing.is_empty() {
            accumulate(out, row + alias, dot(matrix, column, row));
        }
    }

    for device in both() {
        let matrix = device.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).unwrap();
        let vector = device.upload(&[1.0, 10.0]).unwrap();
        let mut out = device.upload(&[100.0; 3]).unwrap();
        device.launch(1000, multiply(&matrix, &vector, &device.zeros(0).unwrap(), &mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [242.0, 286.0, 330.0]);
    }
}

#[test]
fn parameters_of_every_type_and_more_than_push_constants_hold() {
    #[kernel]
    fn gather(flag: bool, a: i32, (b, c): (u64, f32), mut d: usize, many: [f64; 40], out: &mut [f64]) {
        d += global_id();
        out[global_id()] = if flag { f64::from(a) + b as f64 + f64::from(c) + many[d] } else { -1.0 };
    }

    let many: [f64; 40] = std::array::from_fn(|k| k as f64 * 1000.0);
    for device in both() {
        let mut out = device.zeros(2).unwrap();
        device.launch(2, gather(true, -7, (1 << 40, 0.5), 38, many, &mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [38_000.0, 39_000.0].map(|x| x - 6.5 + (1_u64 << 40) as f64));
        device.launch(1, gather(false, 0, (0, 0.0), 0, many, &mut out)).unwrap();
        assert_eq!(out.read(..1).unwrap(), [-1.0]);
    }
}

/// With f64 emulated, a kernel with so many functions takes long to compile.
mod needs_f64 {
    use super::*;

    #[test]
    fn the_preludes_functions_work_on_the_host_and_the_device() {
        #[device]
        fn special(x: f64) -> [f64; 6] {
            [erf(x), erfc(x), tgamma(x), lgamma(x), rsqrt(x), f64::from(erf(x as f32))]
        }

        #[kernel]
        fn store(x: f64, out: &mut [f64]) {
            out[global_id()] = special(x)[global_id()];
        }

        // erf(1/2), its complement, √π, ln √π and √2.
        let erf = 0.520_499_877_813_046_5;
        let right = [erf, 1.0 - erf, 1.772_453_850_905_516, 0.572_364_942_924_700_1, std::f64::consts::SQRT_2, erf];
        let on_device = both().map(|device| {
            let mut out = device.zeros(6).unwrap();
            device.launch(6, store(0.5, &mut out)).unwrap();
            out.to_vec().unwrap()
        });
        for results in on_device.iter().chain([&special(0.5).to_vec()]) {
            for (k, (got, right)) in results.iter().zip(right).enumerate() {
                assert!((got - right).abs() < if k == 5 { 1e-7 } else { 1e-15 }, "{k}: {got} for {right}");
            }
        }
    }

    #[test]
    fn each_method_is_the_function_of_its_name() {
        #[device]
        fn all(x: f64, y: f64) -> [f64; 27] {
            let (sin, cos) = x.sin_cos();
            [
                x.sin(),
                x.cos(),
                x.tan(),
                x.asin(),
                x.acos(),
                x.atan(),
                x.atan2(y),
                x.sinh(),
                x.cosh(),
                x.tanh(),
                x.asinh(),
                y.acosh(),
                x.atanh(),
                x.exp(),
                x.exp2(),
                x.exp_m1(),
                x.ln(),
                x.log2(),
                x.log10(),
                x.ln_1p(),
                x.powf(y),
                x.hypot(y),
                x.cbrt(),
                x.log(y),
                sin,
                cos,
                f64::mul_add(x, y, 1.0),
            ]
        }

        #[kernel]
        fn store(x: f64, y: f64, out: &mut [f64]) {
            out[global_id()] = all(x, y)[global_id()];
        }

        for device in both() {
            let mut out = device.zeros(27).unwrap();
            device.launch(27, store(0.4, 1.7, &mut out)).unwrap();
            for (k, (got, right)) in out.to_vec().unwrap().into_iter().zip(all(0.4, 1.7)).enumerate() {
                assert!((got - right).abs() < 1e-15 * right.abs(), "{k}: {got} for {right}");
            }
        }
    }
}
