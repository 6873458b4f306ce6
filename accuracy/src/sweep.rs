//! Feeds inputs to the subject a block at a time, and judges the results.

use rayon::prelude::*;
use vulp::Float64;

use crate::functions::Quick;
use crate::judge::{Truth, same};
use crate::measurement::{Tally, Topic};
use crate::samples::samples;
use crate::{FloatType, Function, Measurement, Subject};

/// Inputs to a launch. MPFR takes a few seconds at most for as many.
const BLOCK: usize = 1 << 16;
/// Results to a thread's task. A sweep of 2^32 inputs takes the mean error from the first of each, and of the others
/// looks closely only at those that are not correctly rounded.
const CHUNK: usize = 509;

/// Which inputs to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inputs {
    /// Special values, hard cases, and this many seeded ones from every binade. MPFR judges them.
    Samples(usize),
    /// All of them, if there are at most 2^32. CORE-MATH judges them, and MPFR what its f64 leaves open.
    Exhaustive,
}

/// Why a function cannot be measured.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device failed.
    #[error(transparent)]
    Device(#[from] vulp::Error),
    /// The function has more than 2^32 inputs in this type.
    #[error("`{}` has too many inputs in {} to try them all. Take samples", .0.name(), .1)]
    TooManyInputs(Function, FloatType),
    /// [`vulp::math`] lacks this type.
    #[error("the host has no functions in {0}. Choose f32, f64 or a device")]
    NotOnHost(FloatType),
}

impl Inputs {
    /// The arguments, a block at a time, each as the f64 that it equals. The same function and type always get the
    /// same ones.
    ///
    /// # Errors
    ///
    /// If there are too many.
    #[doc(hidden)]
    pub fn blocks(self, function: Function, ty: FloatType) -> Result<impl Iterator<Item = Vec<[f64; 2]>>, Error> {
        let bits = ty.bits() * function.arity() as u32;
        let (mut sampled, all) = match self {
            Self::Samples(count) => (Some(samples(function, ty, count)), 0),
            Self::Exhaustive if bits > 32 => return Err(Error::TooManyInputs(function, ty)),
            Self::Exhaustive => (None, 1_u64 << bits),
        };
        let next_samples =
            move || Some(sampled.as_mut()?.take(BLOCK).collect::<Vec<_>>()).filter(|block| !block.is_empty());
        let case =
            move |n: u64| if bits == ty.bits() { [ty.value(n); 2] } else { [ty.value(n), ty.value(n >> ty.bits())] };
        let in_order = (0..all).step_by(BLOCK).map(move |first| (first..first + BLOCK as u64).map(case).collect());
        Ok(std::iter::from_fn(next_samples).chain(in_order))
    }
}

/// Measures `function`. `progress` is told, now and then, what share of the work is done.
///
/// # Errors
///
/// If the subject cannot run it, or there are too many inputs.
pub fn measure(
    subject: Subject<'_>,
    function: Function,
    ty: FloatType,
    inputs: Inputs,
    mut progress: impl FnMut(f64),
) -> Result<Measurement, Error> {
    let is_reduced = matches!(subject, Subject::Device(device)
        if ty == FloatType::F64 && matches!(device.float64(), Float64::DoubleFloat | Float64::F32));
    let library = subject.library();
    let topic = Topic { function, ty, library, limit: function.limit(library, ty).filter(|_| !is_reduced) };
    let total = match inputs {
        Inputs::Samples(count) => count as f64,
        Inputs::Exhaustive => f64::from(ty.bits() * function.arity() as u32).exp2(),
    };
    let mut done = 0;
    let mut tally = Tally::default();
    for block in inputs.blocks(function, ty)? {
        let results = subject.apply(function, ty, &block)?;
        let judge = |(cases, results): (&[[f64; 2]], &[f64])| {
            let mut tally = Tally::default();
            for (place, (&case, &got)) in cases.iter().zip(results).enumerate() {
                if inputs != Inputs::Exhaustive {
                    tally.add(&topic, case, got, &Truth::by_mpfr(function, ty, case), 1);
                } else if place == 0 || total <= BLOCK as f64 {
                    let weight = if total <= BLOCK as f64 { 1 } else { CHUNK as u64 };
                    tally.add(&topic, case, got, &Truth::quickly(function, ty, case, got), weight);
                } else if let Some(truth) = unless_correctly_rounded(&topic, case, got) {
                    tally.add(&topic, case, got, &truth, 0);
                }
            }
            tally
        };
        let chunks = block.par_chunks(CHUNK).zip(results.par_chunks(CHUNK));
        tally = tally.merge(chunks.map(judge).reduce(Tally::default, Tally::merge));
        done += block.len() as u64;
        progress((done as f64 / total).min(1.0));
    }
    Ok(tally.finish(topic, done))
}

fn unless_correctly_rounded(topic: &Topic, [x, y]: [f64; 2], got: f64) -> Option<Truth> {
    if let (FloatType::F32, Quick::Rounded(single, _)) = (topic.ty, topic.function.0.quick)
        && same(got, single(x as f32, y as f32).into())
    {
        return None;
    }
    Some(Truth::quickly(topic.function, topic.ty, [x, y], got)).filter(|truth| !same(got, truth.nearest))
}
