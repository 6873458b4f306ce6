//! What a sweep found.

use std::collections::BTreeMap;

use vulp::Math;

use crate::judge::Reference;
use crate::{FloatType, Function};

/// The most wrong special values that are listed.
const LISTED: usize = 8;
/// There are this many bands to a unit of [`Band::position`].
const BANDS_PER_UNIT: f64 = 10.0;

/// The error of one function, in one type and one library.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    /// What was measured.
    pub function: Function,
    /// In which type.
    pub ty: FloatType,
    /// With which library.
    pub library: Math,
    /// The most error in ulp that the library may have, if it makes a promise. 0.5 means correctly rounded.
    pub limit: Option<f64>,
    /// How many inputs were tried.
    pub inputs: u64,
    /// The largest error in ulp, wrong special values aside.
    pub largest: f64,
    /// Where that is, unless every result is exact.
    pub worst: Option<Case>,
    /// The mean error in ulp, over results that are finite and not exactly zero.
    pub mean: f64,
    /// How many results are not correctly rounded, wrong special values aside.
    pub misrounded: u64,
    /// How many results have the wrong sign, or are or should be a zero, an infinity or a NaN and are wrong. For
    /// `native`, so is one that misses a value which the type holds exactly.
    pub wrong_special_count: u64,
    /// The first few of those.
    pub wrong_specials: Vec<Case>,
    /// The largest error by the size of the first argument, in order.
    pub bands: Vec<Band>,
}

/// One call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Case {
    /// Its arguments.
    pub arguments: Vec<f64>,
    /// Its result.
    pub got: f64,
    /// The correctly rounded result.
    pub expected: f64,
}

/// The largest error over a range of magnitudes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Band {
    /// The magnitude in the middle of the range.
    pub magnitude: f64,
    /// In ulp. It is infinite if a special value is wrong.
    pub largest: f64,
}

impl Band {
    /// A magnitude's position on the axis that bands are evenly spaced on. It is stretched around 1, where functions do
    /// most of their work, and still spans all of f64.
    #[doc(hidden)]
    pub fn position(magnitude: f64) -> f64 {
        (magnitude.log2() / 2.0).asinh()
    }
}

impl Measurement {
    /// Whether the library keeps its promise, or has made none.
    pub fn is_within_limit(&self) -> bool {
        let is_within = |limit| if limit == 0.5 { self.misrounded == 0 } else { self.largest <= limit };
        self.limit.is_none_or(|limit| is_within(limit) && self.wrong_special_count == 0)
    }
}

/// A measurement in the making. Tallies of parts of the inputs add up.
#[derive(Default)]
pub(crate) struct Tally {
    /// The largest error, and where it is.
    worst: Option<(f64, Case)>,
    /// The weighted sum of the errors, and the sum of their weights.
    total: f64,
    weight: u64,
    misrounded: u64,
    wrong_special_count: u64,
    wrong_specials: Vec<Case>,
    /// The largest error in each band, by its number.
    bands: BTreeMap<i32, f64>,
}

/// What is being measured.
#[derive(Clone, Copy)]
pub(crate) struct Setup {
    pub function: Function,
    pub ty: FloatType,
    pub library: Math,
    pub limit: Option<f64>,
}

impl Tally {
    /// Counts a result that stands for `weight` results in the mean.
    pub(crate) fn add(&mut self, setup: &Setup, arguments: [f64; 2], got: f64, reference: &Reference, weight: u64) {
        let case =
            || Case { arguments: arguments[..setup.function.arity()].to_vec(), got, expected: reference.nearest };
        let must_be_exact = reference.is_exact && setup.library == Math::Native && setup.limit.is_some();
        let x = arguments[0];
        let error = match reference.error(setup.function, setup.ty, x, got) {
            Some(error) if error.is_correctly_rounded || !must_be_exact => error,
            _ => {
                self.add_to_band(x, f64::INFINITY);
                self.wrong_special_count += 1;
                if self.wrong_specials.len() < LISTED {
                    self.wrong_specials.push(case());
                }
                return;
            }
        };

        self.misrounded += u64::from(!error.is_correctly_rounded);
        let is_exact_zero = got == 0.0 && error.ulp == 0.0;
        if reference.nearest.is_finite() && !is_exact_zero {
            self.add_to_band(x, error.ulp);
            self.total += error.ulp * weight as f64;
            self.weight += weight;
        }
        if error.ulp > self.largest() {
            self.worst = Some((error.ulp, case()));
        }
    }

    /// Counts an error in the band of the argument `x`, if that has one.
    fn add_to_band(&mut self, x: f64, error: f64) {
        if x.is_finite() && x != 0.0 {
            self.raise((Band::position(x.abs()) * BANDS_PER_UNIT).round() as i32, error);
        }
    }

    fn largest(&self) -> f64 {
        self.worst.as_ref().map_or(0.0, |&(error, _)| error)
    }

    /// Makes a band's largest error at least `error`.
    fn raise(&mut self, band: i32, error: f64) {
        let largest = self.bands.entry(band).or_default();
        *largest = largest.max(error);
    }

    /// The sum of this tally and that of later inputs.
    pub(crate) fn merge(mut self, mut later: Self) -> Self {
        if later.largest() > self.largest() {
            self.worst = later.worst;
        }
        self.total += later.total;
        self.weight += later.weight;
        self.misrounded += later.misrounded;
        self.wrong_special_count += later.wrong_special_count;
        self.wrong_specials.append(&mut later.wrong_specials);
        self.wrong_specials.truncate(LISTED);
        for (band, error) in later.bands {
            self.raise(band, error);
        }
        self
    }

    pub(crate) fn finish(self, Setup { function, ty, library, limit }: Setup, inputs: u64) -> Measurement {
        let band = |(&band, &largest): (&i32, &f64)| Band {
            // The inverse of `Band::position`.
            magnitude: (2.0 * (f64::from(band) / BANDS_PER_UNIT).sinh()).exp2().clamp(f64::from_bits(1), f64::MAX),
            largest,
        };
        Measurement {
            function,
            ty,
            library,
            limit,
            inputs,
            largest: self.largest(),
            mean: self.total / self.weight.max(1) as f64,
            bands: self.bands.iter().map(band).collect(),
            worst: self.worst.map(|(_, case)| case),
            misrounded: self.misrounded,
            wrong_special_count: self.wrong_special_count,
            wrong_specials: self.wrong_specials,
        }
    }
}
