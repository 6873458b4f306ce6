//! The math functions. `native` must give the host's bits. libclc must be within its limits, as far as `native` can tell.

use std::ops::Range;

use vulp::{Device, Float, Float64, Math, math};
use vulp_accuracy::{FloatType, Function, Subject};

use super::samples;
use crate::check::case::{Case, Checked, Problem, Setup, judge};

const SAMPLES: usize = 3000;

/// `lgamma` crosses zero here, so its error is measured in ulp of 1 at the least.
const LGAMMA_CROSSINGS: Range<f64> = -11.0..-2.0;

pub(super) fn native_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for function in Function::all() {
        let name = function.name();
        cases.push(Case::new(format!("native.{name}.f32"), move |gpu| has_the_hosts_bits::<f32>(gpu, function)));
        cases.push(Case::new(format!("native.{name}.f64"), move |gpu| has_the_hosts_bits::<f64>(gpu, function)));
    }
    cases
}

pub(super) fn libclc_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for function in Function::all() {
        // A function that libclc lacks is `native`'s, and so correctly rounded.
        let Some(limit) = function.limit(Math::Libclc, FloatType::F32).filter(|&limit| limit > 1.0) else { continue };
        let name = function.name();
        cases.push(Case::new(format!("libclc.{name}.f32"), move |gpu| is_within::<f32>(gpu, function, limit)));
        cases.push(Case::new(format!("libclc.{name}.f64"), move |gpu| {
            if gpu.float64() == Float64::Emulated {
                return Err(Problem::Skipped("emulated f64 takes `native`'s functions".into()));
            }
            // The reference is an f64 too, and may itself be an ulp off.
            is_within::<f64>(gpu, function, limit + 1.0)
        }));
    }
    cases.into_iter().map(|case| case.with(Setup::Libclc)).collect()
}

/// A function's results on the device. They and their arguments are held as f64s, whatever their type.
struct Results {
    function: Function,
    ty: FloatType,
    arguments: Vec<[f64; 2]>,
    got: Vec<f64>,
}

impl Results {
    fn of<T: Float>(gpu: &Device, function: Function) -> Checked<Self> {
        let ty = if size_of::<T>() == 4 { FloatType::F32 } else { FloatType::F64 };
        let arguments: Vec<_> = samples::pairs::<T>(SAMPLES).into_iter().map(|pair| pair.map(T::to_f64)).collect();
        let got = Subject::Device(gpu).apply(function, ty, &arguments).map_err(|error| match error {
            vulp_accuracy::Error::Device(error) => Problem::Error(error),
            other => unreachable!("a device has every type, but: {other}"),
        })?;
        Ok(Self { function, ty, arguments, got })
    }

    /// The results of `native` in `ty` on the host, for the same arguments.
    fn on_host(&self, ty: FloatType) -> Vec<f64> {
        Subject::Host.apply(self.function, ty, &self.arguments).expect("the host has f32 and f64")
    }

    /// Such as `pow(2.0, 3.0) is 8.0 in f32`.
    fn describe(&self, index: usize) -> String {
        let arguments = self.arguments[index].map(|x| format!("{x:?}"));
        let arguments = arguments[..self.function.arity()].join(", ");
        format!("{}({arguments}) is {:?} in {}", self.function.name(), self.got[index], self.ty)
    }
}

fn has_the_hosts_bits<T: Float>(gpu: &Device, function: Function) -> Checked {
    let results = Results::of::<T>(gpu, function)?;
    let right = results.on_host(results.ty);
    let describe = |k: usize| format!("{}, but {:?} on the host", results.describe(k), right[k]);
    judge(right.len(), |k| is_same(results.got[k], right[k]), describe)
}

fn is_within<T: Float>(gpu: &Device, function: Function, limit: f64) -> Checked {
    let results = Results::of::<T>(gpu, function)?;
    let right = results.on_host(FloatType::F64);
    let error = |k: usize| {
        let crosses_zero = function.name() == "lgamma" && LGAMMA_CROSSINGS.contains(&results.arguments[k][0]);
        ulps::<T>(results.got[k], right[k], if crosses_zero { 1.0 } else { 0.0 })
    };
    let describe = |k: usize| format!("{}, which is {:.1} ulp from {:?}", results.describe(k), error(k), right[k]);
    judge(right.len(), |k| error(k) <= limit, describe)
}

/// Equal in every bit, or both NaN.
fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

/// How far `got` is from `right`, in `T`'s ulp of `right` or of `least_scale`. A wrong NaN, or a zero of the wrong sign, is
/// infinitely far.
fn ulps<T: Float>(got: f64, right: f64, least_scale: f64) -> f64 {
    if is_same(got, T::from_f64(right).to_f64()) {
        return 0.0;
    }
    if got.is_nan() || right.is_nan() || (got == 0.0 && right == 0.0) {
        return f64::INFINITY;
    }

    // An infinity counts as the float after the largest.
    let largest = T::MAX.to_f64();
    let overflows = f64::from(got.is_infinite() != (right.abs() > largest));
    let [got, right] = [got, right].map(|x| x.clamp(-largest, largest));
    let scale = right.abs().max(least_scale).max(T::MIN_POSITIVE.to_f64());
    let ulp = math::ldexp(T::EPSILON.to_f64(), math::frexp(scale).1 - 1);
    (got - right).abs() / ulp + overflows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_counted_in_steps_between_floats() {
        assert_eq!(ulps::<f32>(1.5_f32.next_up().next_up().into(), 1.5, 0.0), 2.0);
        assert_eq!(ulps::<f64>(f64::from_bits(3), 0.0, 0.0), 3.0);
        assert_eq!(ulps::<f32>(f64::INFINITY, f32::MAX.next_down().into(), 0.0), 2.0);
        assert_eq!(ulps::<f32>(f64::INFINITY, 1e300, 0.0), 0.0);
        assert_eq!(ulps::<f32>(f32::EPSILON.into(), 0.0, 1.0), 1.0);
        for (got, right) in [(f64::NAN, 1.0), (1.0, f64::NAN), (0.0, -0.0), (f64::NEG_INFINITY, f64::INFINITY)] {
            assert_eq!(ulps::<f64>(got, right, 0.0), f64::INFINITY);
        }
    }
}
