//! A kernel calls what the host calls, whatever a name looks like. What cannot is in `lang/tests/compile_errors/`.

use vulp::prelude::*;

use crate::common::{agrees_with_host, interpreter};

#[test]
fn an_alias_may_be_called_float_or_number() {
    type Float = f32;
    type Number = f64;
    agrees_with_host!([200, 7], [100, 3], |value: u8, gain: u8| -> (u8, u8, f32) {
        let single = Float::from(value) * Float::from(gain) / Float::from(255_u8);
        let double = Number::from(value) * Number::from(gain) / Number::from(255_u8);
        (single as u8, double as u8, Float::sqrt(Float::from(value)))
    });
}

#[test]
fn a_struct_may_be_called_float() {
    #[device]
    struct Float(u32);

    #[device]
    impl Float {
        fn abs(self) -> u32 {
            self.0 + 1
        }
    }
    agrees_with_host!([4], [0], |a: u32, b: u32| -> u32 { Float::abs(Float(a)) });
}

#[test]
fn paths_through_the_standard_traits_are_theirs() {
    agrees_with_host!([-3, 9], [4], |a: i32, b: i32| -> (i32, i64, f64, f32, u8) {
        let wide: i64 = Into::into(Ord::max(a, b));
        (Clone::clone(&a), wide, From::from(a), Float::abs(a as f32), Default::default())
    });
}

#[test]
fn floats_functions_by_its_path_are_not_those_of_f16() {
    agrees_with_host!([-3.0, 9.0], [4.0], |a: f32, b: f32| -> (f32, f32, bool, f64, f32) {
        let half: f32 = Float::from_f64(0.5);
        (Float::max(a, b), Float::signum(a), Float::is_nan(a), Float::to_f64(b), Float::rem_euclid(a, b) * half)
    });
}

#[test]
fn a_crate_may_forbid_deprecated_items_or_have_them() {
    #[forbid(deprecated)]
    #[deny(unused_results)]
    mod strict {
        #[vulp::device]
        pub(super) fn halved(mut x: u32) -> u32 {
            x = x.div_ceil(2);
            x
        }
    }

    #[device]
    #[deprecated]
    fn old(x: u32) -> u32 {
        x + 1
    }

    #[device]
    #[allow(deprecated)]
    fn both(x: u32) -> u32 {
        old(strict::halved(x))
    }
    agrees_with_host!([5], [0], |a: u32, b: u32| -> u32 { both(a) });
}

#[test]
fn a_traits_method_on_an_array_comes_before_the_slices() {
    #[device]
    trait BitSet {
        fn len(&self) -> usize;
    }

    #[device]
    impl BitSet for [u32; 2] {
        fn len(&self) -> usize {
            (self[0].count_ones() + self[1].count_ones()) as usize
        }
    }
    agrees_with_host!([255], [0, 3], |a: u32, b: u32| -> [usize; 3] {
        let words = [a, b];
        [words.len(), words[..].len(), [a, b, a].len()]
    });
}

#[test]
fn a_bounds_method_comes_before_a_built_in_one() {
    #[device]
    trait Max: vulp::Number {
        fn max(self, other: Self) -> Self;
    }

    #[device]
    impl Max for f32 {
        fn max(self, other: f32) -> f32 {
            if self > other || self.is_nan() { self } else { other }
        }
    }

    #[device]
    fn relu<T: Max>(x: T) -> T {
        x.max(T::default())
    }
    assert!(relu(f32::NAN).is_nan());
    agrees_with_host!([f32::NAN, -1.0, 2.0], [0.0], |a: f32, b: f32| -> [f32; 3] {
        [relu(a), a.max(b), <f32 as Max>::max(a, b)]
    });
}

#[test]
fn the_way_that_a_method_takes_self_decides() {
    #[device]
    #[derive(Clone, Copy)]
    struct Counter(u32);

    #[device]
    impl Counter {
        fn size(&self) -> u32 {
            self.0 + 100
        }

        fn step(&mut self) -> u32 {
            self.0 += 1;
            self.0
        }
    }

    #[device]
    trait Measured: Sized {
        fn size(self) -> u32 {
            1
        }

        fn step(&self) -> u32 {
            2
        }
    }

    #[device]
    impl Measured for Counter {}

    agrees_with_host!([5], [0], |a: u32, b: u32| -> [u32; 6] {
        let mut counter = Counter(a);
        let by_value = [counter.size(), counter.step()];
        let borrowed = &counter;
        let size = borrowed.size();
        let lent = &mut counter;
        let step = lent.step();
        [by_value[0], by_value[1], size, step, Counter::size(&counter), counter.0]
    });
}

#[test]
fn an_inherent_function_comes_before_a_derived_one() {
    #[device]
    #[derive(Clone, Copy, Default)]
    struct Gain(u32);

    #[device]
    #[allow(clippy::should_implement_trait)]
    impl Gain {
        fn default() -> Self {
            Self(7)
        }

        fn clone(&self) -> Self {
            Self(self.0 + 1)
        }
    }
    agrees_with_host!([5], [0], |a: u32, b: u32| -> [u32; 4] {
        let gain = Gain(a);
        [Gain::default().0, <Gain as Default>::default().0, gain.clone().0, Clone::clone(&gain).0]
    });
}

#[test]
fn a_variant_in_braces_is_not_a_struct() {
    #[device]
    #[derive(Clone, Copy)]
    enum Side {
        Left,
        Right,
    }
    agrees_with_host!([false, true], [0], |a: bool, b: u32| -> u32 {
        let side = if a { Side::Right {} } else { Side::Left {} };
        match side {
            Side::Left { .. } => 1,
            Side::Right {} => 2,
        }
    });
}

#[test]
fn a_guard_runs_once_for_each_way_that_its_pattern_fits() {
    #[device]
    fn count_to(calls: &mut u32, last: u32) -> bool {
        *calls += 1;
        *calls == last
    }
    agrees_with_host!([0, 1, 2], [0, 1, 2, 3], |a: u32, last: u32| -> [u32; 4] {
        let mut plain = 0;
        #[allow(unreachable_patterns)]
        let arm = match (a, 1) {
            (1 | 0..=1, _ | 1) if count_to(&mut plain, last) => 1,
            _ => 2,
        };
        let mut binding = 0;
        let bound = match (a, 9) {
            (x, _) | (_, x) if count_to(&mut binding, last) => x,
            _ => 100,
        };
        [plain, arm, binding, bound]
    });
}

#[test]
fn a_literal_takes_its_type_from_a_cast_through_blocks() {
    agrees_with_host!([1], [0], |a: u32, b: u32| -> (u64, u64, u64, f32, i64) {
        let complement = (!{
            let _unused = a;
            0
        }) as u64;
        // Rounding through an f64 would give 1.
        let tie = const { 1.000_000_059_604_644_775_390_625_000_1 } as f32;
        (complement, const { 5_000_000_000 } as u64, const { !0 } as u8 as u64, tie, { 3_000_000_000 } as i64)
    });
}

#[test]
fn a_capitalised_call_is_a_variant_a_struct_or_a_function() {
    #[device]
    #[derive(Clone, Copy)]
    enum Shape<'a, T> {
        Dot,
        Circle(T),
        Square(T),
        Polygon(&'a [T], u8),
    }
    use Shape::{Circle, Polygon, Square as Tile};

    #[device]
    struct Scaled<F: Fn(u32) -> u32>(F, u32);

    #[device]
    #[allow(non_snake_case)]
    fn J0<T: Float>(x: T) -> T {
        x.cos()
    }

    #[device]
    fn size(shape: Shape<'_, u32>) -> u32 {
        match shape {
            Shape::Dot => 0,
            Circle(radius) => 3 * radius,
            Tile(side) => 4 * side,
            Polygon(sides, extra) => sides.iter().sum::<u32>() + u32::from(extra),
        }
    }
    agrees_with_host!([0, 5], [7], |a: u32, b: u32| -> ([u32; 5], f32) {
        let scaled = Scaled(|x| x + a, b);
        let sizes = [size(Shape::Dot), size(Circle(a)), size(Tile(a)), size(Polygon(&[a, b], 200)), scaled.0(scaled.1)];
        (sizes, J0(0.0))
    });
}

#[test]
fn a_function_over_a_variants_name_is_refused() {
    #[device]
    enum Shape {
        Circle(u32),
    }

    // The macro hides the function from `#[kernel]`, which would otherwise refuse the call itself.
    macro_rules! function {
        ($name:ident) => {
            #[allow(non_snake_case)]
            fn $name(_: u32) -> Shape {
                Shape::Circle(0)
            }
        };
    }
    #[allow(unused_imports)]
    use Shape::*;
    function!(Circle);

    #[kernel]
    fn radius(y: &mut [u32]) {
        let Shape::Circle(radius) = Circle(y[0]);
        y[0] = radius;
    }
    let device = interpreter();
    let error = device.launch(1, radius(&mut device.zeros(1).unwrap())).unwrap_err().to_string();
    assert!(error.contains("the host calls a function here that has no `#[device]`"), "{error}");
}

#[test]
fn a_function_may_have_the_name_of_a_crate_or_of_a_globs_item() {
    mod own {
        use vulp::prelude::*;

        #[device]
        fn half(x: f32) -> f32 {
            x / 2.0
        }

        #[device]
        fn rsqrt(x: f32) -> f32 {
            x + 1.0
        }

        #[device]
        pub(super) fn both(x: f32) -> f32 {
            rsqrt(half(x))
        }
    }
    agrees_with_host!([8.0], [0], |a: f32, b: u32| -> f32 { own::both(a) });
}
