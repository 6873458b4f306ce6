//! What a sweep found.

use std::collections::BTreeMap;

use vulp::Math;

use crate::judge::Truth;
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
    /// A magnitude's place on the axis that bands are evenly spaced on. It is stretched around 1, where functions do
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
    worst: Option<(f64, Case)>,
    total: f64,
    weight: u64,
    misrounded: u64,
    wrong_special_count: u64,
    wrong_specials: Vec<Case>,
    bands: BTreeMap<i32, f64>,
}

/// What is being measured.
#[derive(Clone, Copy)]
pub(crate) struct Topic {
    pub function: Function,
    pub ty: FloatType,
    pub library: Math,
    pub limit: Option<f64>,
}

impl Tally {
    /// Counts a result that stands for `weight` results in the mean.
    pub(crate) fn add(&mut self, topic: &Topic, arguments: [f64; 2], got: f64, truth: &Truth, weight: u64) {
        let case = || Case { arguments: arguments[..topic.function.arity()].to_vec(), got, expected: truth.nearest };
        let must_be_exact = truth.is_exact && topic.library == Math::Native && topic.limit.is_some();
        let error = truth.error(topic.function, topic.ty, arguments[0], got);
        let error = error.filter(|&(_, is_rounded)| is_rounded || !must_be_exact);
        let is_ordinary = truth.nearest.is_finite() && error.is_some_and(|(error, _)| error > 0.0 || got != 0.0);
        if arguments[0].is_finite() && arguments[0] != 0.0 && (is_ordinary || error.is_none()) {
            let band = (Band::position(arguments[0].abs()) * BANDS_PER_UNIT).round() as i32;
            self.raise(band, error.map_or(f64::INFINITY, |(error, _)| error));
        }
        let Some((error, is_rounded)) = error else {
            self.wrong_special_count += 1;
            return self.wrong_specials.extend((self.wrong_specials.len() < LISTED).then(case));
        };
        self.misrounded += u64::from(!is_rounded);
        if is_ordinary {
            (self.total, self.weight) = (self.total + error * weight as f64, self.weight + weight);
        }
        if error > self.largest() {
            self.worst = Some((error, case()));
        }
    }

    fn largest(&self) -> f64 {
        self.worst.as_ref().map_or(0.0, |worst| worst.0)
    }

    fn raise(&mut self, band: i32, error: f64) {
        let largest = self.bands.entry(band).or_default();
        *largest = largest.max(error);
    }

    pub(crate) fn merge(mut self, mut later: Self) -> Self {
        if later.largest() > self.largest() {
            self.worst = later.worst;
        }
        (self.total, self.weight) = (self.total + later.total, self.weight + later.weight);
        self.misrounded += later.misrounded;
        self.wrong_special_count += later.wrong_special_count;
        self.wrong_specials.append(&mut later.wrong_specials);
        self.wrong_specials.truncate(LISTED);
        later.bands.into_iter().for_each(|(band, error)| self.raise(band, error));
        self
    }

    pub(crate) fn finish(self, Topic { function, ty, library, limit }: Topic, inputs: u64) -> Measurement {
        let band = |(&band, &largest): (&i32, &f64)| Band {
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
            worst: self.worst.map(|worst| worst.1),
            misrounded: self.misrounded,
            wrong_special_count: self.wrong_special_count,
            wrong_specials: self.wrong_specials,
        }
    }
}
