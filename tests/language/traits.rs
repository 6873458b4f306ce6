//! Generic code over users' own traits, against the same Rust on the host.

use std::ops::{Add, Mul};

use vulp::prelude::*;
use vulp::{Complex, Vector};

use crate::common::{agrees_with_host, both};

mod algebra {
    use std::ops::{Add, Mul};

    use vulp::prelude::*;

    #[device]
    pub(crate) trait Ring: Copy + PartialEq + Add<Output = Self> + Mul<Output = Self> {
        type Size: Float;
        const NOTHING: Self;

        fn unit() -> Self;

        fn abs(self) -> Self::Size;

        fn power<const N: usize>(&self) -> Self {
            let mut power = Self::unit();
            for _ in 0..N {
                power = power * *self;
            }
            power
        }

        fn accumulate(&mut self, terms: &[Self]) {
            for &term in terms {
                if term != Self::NOTHING {
                    *self = *self + term;
                }
            }
        }
    }
}

use algebra::Ring;

#[device]
impl Ring for f32 {
    type Size = f32;
    const NOTHING: f32 = 0.0;

    fn unit() -> f32 {
        1.0
    }

    /// Both of these are the inherent method.
    fn abs(self) -> f32 {
        self.abs() + f32::abs(-0.5)
    }
}

/// The host has no inherent `abs` for this type, so a call is to this one.
#[device]
impl Ring for u16 {
    type Size = f32;
    const NOTHING: u16 = 0;

    fn unit() -> u16 {
        1
    }

    fn abs(self) -> f32 {
        self.to_f32()
    }

    fn power<const N: usize>(&self) -> u16 {
        self.wrapping_pow(N as u32) ^ 1
    }
}

#[device]
impl<T: Float> Ring for Complex<T> {
    type Size = T;
    const NOTHING: Self = Self::ZERO;

    fn unit() -> Self {
        Complex::new(T::ONE, T::ZERO)
    }

    fn abs(self) -> T {
        self.abs_squared()
    }
}

#[device]
trait Pixel {
    fn to_f32(&self) -> f32;
}

#[device]
impl Pixel for u16 {
    fn to_f32(&self) -> f32 {
        f32::from(*self) / 256.0
    }
}

#[device]
fn measure<R: Ring>(x: R) -> R::Size {
    let mut sum = R::unit();
    sum.accumulate(&[x, x.power::<3>(), <R as Ring>::power::<2>(&x)]);
    sum.abs().sqrt()
}

#[device]
fn square_plus<T>(x: T, y: T) -> T
where
    T: Copy + Add<Output = T> + Mul<Output = T>,
{
    x * x + y
}

#[test]
fn a_trait_serves_scalars_and_structs() {
    type Real = f32;

    agrees_with_host!([0.0, -1.5], [0, 30], |a: f32, b: u16| -> [f32; 8] {
        let z = Complex::new(a, 2.0);
        let v = Vector([a, 1.0]);
        let generic = square_plus(z, z).im + square_plus(v, v)[0] + f32::from(square_plus(b, 1));
        let by_path = Real::from_bits(a.to_bits()) + Float::abs(a) + <_ as Ring>::abs(a);
        [measure(a), measure(b), measure(z), a.abs(), b.abs(), u16::to_f32(&b), generic, by_path]
    });
}

#[device]
trait Activation<T> {
    fn apply(x: T) -> T;
}

#[device]
struct Relu;

#[device]
struct Clip<const LIMIT: i32>;

#[device]
impl<T: Float> Activation<T> for Relu {
    fn apply(x: T) -> T {
        x.max(T::ZERO)
    }
}

#[device]
impl<const LIMIT: i32> Activation<f32> for Clip<LIMIT> {
    fn apply(x: f32) -> f32 {
        x.min(LIMIT as f32)
    }
}

#[kernel]
fn layer<A: Activation<T>, T: Float, const N: usize>(weights: [T; N], x: &[[T; N]], y: &mut [T]) {
    y[global_id()] = A::apply(Vector(weights).dot(x[global_id()].into()));
}

#[test]
fn a_kernel_is_generic_over_a_behaviour_and_a_size() {
    for device in both() {
        let x = device.upload(&[[1.0, 2.0], [-3.0, 0.0]]).unwrap();
        let mut y = device.zeros(2).unwrap();
        device.launch(2, layer::<Relu, f32, 2>([1.0, 10.0], &x, &mut y)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [21.0, 0.0]);
        device.launch(2, layer::<Clip<6>, f32, 2>([1.0, 10.0], &x, &mut y)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [6.0, -3.0]);
    }
}

#[test]
fn a_trait_can_still_be_dyn_on_the_host() {
    let pixel: &dyn Pixel = &128_u16;
    assert_eq!(pixel.to_f32(), 0.5);
}

#[test]
fn a_method_that_recurses_is_refused_at_launch() {
    #[device]
    struct Depth(u32);

    #[device]
    impl Depth {
        fn count(self) -> u32 {
            if self.0 == 0 { 0 } else { Self(self.0 - 1).count() + Self(self.0 / 2).count() }
        }
    }

    #[kernel]
    fn recurse(y: &mut [u32]) {
        y[global_id()] = Depth(y[global_id()]).count();
    }

    let device = crate::common::interpreter();
    let message = device.launch(1, recurse(&mut device.zeros(1).unwrap())).unwrap_err().to_string();
    assert!(message.contains("nest more than 64 deep"), "{message}");
}
