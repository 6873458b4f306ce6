//! The error and gamma functions, in pairs.

use vulp_mathlib::native::pairs::*;

use crate::references;
use crate::sweep::{check_pairs, or};

const INF: f32 = f32::INFINITY;

#[test]
fn erf() {
    let ours = |x| or(erf_in_pairs(x), erf_at_edges(x));
    let common = [0.0, -0.0, 1e-37, -1e-20, 0.5, 1.0, -1.0, 2.0, 3.0, 50.0, INF, -INF];
    check_pairs("erf", ours, core_math::erff, -4.0..4.0, &common);
}

#[test]
fn erfc() {
    let ours = |x| or(erfc_in_pairs(x), erfc_at_edges(x));
    let common = [0.0, -0.0, 1e-37, -1e-20, 0.5, 1.0, -1.0, 2.0, 3.0, 9.0, 11.0, -50.0, INF, -INF];
    check_pairs("erfc", ours, core_math::erfcf, -4.0..9.0, &common);
}

#[test]
fn normcdf() {
    let ours = |x| or(normcdf_in_pairs(x), normcdf_at_edges(x));
    let common = [0.0, -0.0, 1e-37, -1e-20, 0.5, 1.0, -1.0, 2.0, -3.0, -12.0, -15.0, 50.0, INF, -INF];
    check_pairs("normcdf", ours, references::normcdf, -12.0..6.0, &common);
}

/// Where the search for an inverse starts. This device may be unsure where another was sure, and its pair is then still near.
fn guess((result, is_sure): (f32, bool), (in_pairs, _): (f32, bool)) -> f32 {
    if is_sure { result } else { in_pairs }
}

#[test]
fn erfinv() {
    let ours = |y| or(erfinv_in_pairs(y), erfinv_at_edges(y));
    let common = [0.0, -0.0, 1e-37, -1e-20, 0.5, -0.9, 1.0_f32.next_down(), 1.0, -1.0];
    let right = references::erfinv();
    check_pairs("erfinv", ours, |y| right(y, guess(ours(y), erfinv_in_pairs(y))), -1.0..1.0, &common);
}

#[test]
fn erfcinv() {
    let ours = |p| or(erfcinv_in_pairs(p), erfcinv_at_edges(p));
    let common = [0.0, 1e-37, 1e-7, 0.05, 0.5, 1.0, 1.5, 2.0_f32.next_down(), 2.0];
    let right = references::erfcinv();
    check_pairs("erfcinv", ours, |p| right(p, guess(ours(p), erfcinv_in_pairs(p))), 0.0..2.0, &common);
}

#[test]
fn normcdfinv() {
    let ours = |p| or(normcdfinv_in_pairs(p), normcdfinv_at_edges(p));
    let common = [0.0, 1e-37, 1e-7, 0.025, 0.05, 0.25, 0.5, 0.95, 0.975, 1.0_f32.next_down(), 1.0];
    let right = references::normcdfinv();
    check_pairs("normcdfinv", ours, |p| right(p, guess(ours(p), normcdfinv_in_pairs(p))), 0.0..1.0, &common);
}

#[test]
fn lgamma() {
    let ours = |x| or(lgamma_in_pairs(x), lgamma_at_edges(x));
    let mut common = vec![0.0, -0.0, 1e-37, -1e-20, -0.5, -1.0, -2.5, 1e6, 1e30, -1e30, INF, -INF];
    common.extend((1..=2000_u16).map(|halves| f32::from(halves) / 2.0));
    check_pairs("lgamma", ours, core_math::lgammaf, -20.0..200.0, &common);
}

#[test]
fn tgamma() {
    let ours = |x| or(tgamma_in_pairs(x), tgamma_at_edges(x));
    let mut common = vec![0.0, -0.0, 1e-37, -1e-20, 1e-10, -0.5, -2.5, -50.5, -51.5, 1e30, INF];
    common.extend((1..=80_u16).map(|halves| f32::from(halves) / 2.0));
    check_pairs("tgamma", ours, core_math::tgammaf, -33.0..35.0, &common);
}
