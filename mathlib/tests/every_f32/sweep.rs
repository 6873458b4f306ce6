//! Compares a function with a reference, a block of arguments at a time, so that our side can be vectorised.

use std::array::from_fn;
use std::ops::{Range, RangeInclusive};

use fastrand::Rng;

use crate::devices::{Imitation, OPPOSITES, OTHERS};

const BLOCK: usize = 1024;
/// The less extreme devices each take one block in this many.
const OTHERS_PERIOD: usize = 32;
/// A path in pairs may be unsure of one usual argument in this many. They aim at under half of that share.
const USUAL_PER_UNSURE: usize = 2000;
/// How many cases of each kind a full sweep gives a function of two arguments.
const OF_TWO: usize = 1 << 26;

/// A result, and whether it is sure.
type Answer = (f32, bool);

fn stride() -> usize {
    std::env::var("VULP_TEST_STRIDE").map_or(8009, |stride| stride.parse().unwrap())
}

/// The bits of the arguments to sweep: all, or ranges such as `VULP_TEST_BITS=3f800000-3fffffff,bf800000-bfffffff`.
fn ranges() -> Vec<RangeInclusive<u32>> {
    let Ok(text) = std::env::var("VULP_TEST_BITS") else { return vec![0..=u32::MAX] };
    let bits = |digits| u32::from_str_radix(digits, 16).unwrap();
    let ends = text.split(',').map(|range| range.split_once('-').unwrap());
    let ranges = Vec::from_iter(ends.map(|(first, last)| bits(first)..=bits(last)));
    assert!(!ranges.iter().any(RangeInclusive::is_empty), "VULP_TEST_BITS has a range that runs backwards");
    ranges
}

/// Blocks of every f32 in the [`ranges`], or of one in each [`stride`].
fn spread() -> impl Iterator<Item = [[f32; 1]; BLOCK]> {
    let stride = stride();
    let block = move |first: u32| from_fn(|k| [f32::from_bits(first.wrapping_add((k * stride) as u32))]);
    ranges().into_iter().flat_map(move |range| range.step_by(BLOCK * stride)).map(block)
}

/// The answer of a path in pairs or of the function for its edges. If both are sure they must agree, or it is wrong.
pub(crate) fn or(in_pairs: Answer, at_edges: Answer) -> Answer {
    let result = if in_pairs.1 { in_pairs.0 } else { at_edges.0 };
    let differ = at_edges.1 & (at_edges.0.to_bits() != result.to_bits());
    (if differ { f32::NAN } else { result }, in_pairs.1 | at_edges.1)
}

/// Checks a function that gives the same on every device.
pub(crate) fn check_every(name: &str, ours: impl Fn(f32) -> f32, right: impl Fn(f32) -> f32) {
    check_every_guess(name, ours, |x, _| right(x));
}

/// The same, for a reference that takes our result as its first guess.
pub(crate) fn check_every_guess(name: &str, ours: impl Fn(f32) -> f32, right: impl Fn(f32, f32) -> f32) {
    let mut tried = 0;
    for block in spread() {
        for ([x], got) in block.into_iter().zip(block.map(|[x]| ours(x))) {
            let right = right(x, got);
            assert!(is_same(got, right), "{name}({x:e}) gave {got:e}, not {right:e}");
        }
        tried += BLOCK;
    }
    println!("{name}: {tried} arguments, none wrong");
}

/// The same for two arguments. It takes any bits, and what `hard` makes, of which a path in pairs leaves many to it.
pub(crate) fn check_of_two(
    name: &str,
    ours: impl Fn(f32, f32) -> f32,
    right: impl Fn(f32, f32) -> f32,
    hard: impl FnMut(&mut Rng) -> [f32; 2],
) {
    let mut tried = 0;
    for [x, y] in seeded(OF_TWO, any_bits).chain(seeded(OF_TWO, hard)).flatten() {
        let (got, right) = (ours(x, y), right(x, y));
        assert!(is_same(got, right), "{name}({x:e}, {y:e}) gave {got:e}, not {right:e}");
        tried += 1;
    }
    println!("{name}: {tried} arguments, none wrong");
}

fn is_same(got: f32, right: f32) -> bool {
    got.to_bits() == right.to_bits() || (got.is_nan() && right.is_nan())
}

fn any_bits(rng: &mut Rng) -> [f32; 2] {
    from_fn(|_| f32::from_bits(rng.u32(..)))
}

/// Checks that a path in pairs is right wherever it is sure, that it is seldom unsure of a `usual` argument, and that it
/// is sure of each `common` one.
pub(crate) fn check_pairs(
    name: &str,
    ours: impl Fn(f32) -> Answer,
    right: impl Fn(f32) -> f32,
    usual: Range<f32>,
    common: &[f32],
) {
    let path = Path { name, ours: |[x]: [f32; 1]| ours(x), right: |[x]: [f32; 1]| right(x) };
    common.iter().for_each(|&x| path.check_common([x]));
    path.check_usual([usual]);
    path.check_blocks("spread", spread());
}

/// The same for two arguments. It takes the `usual` ones, any bits, and what `hard` makes.
pub(crate) fn check_pairs_of_two(
    name: &str,
    ours: impl Fn(f32, f32) -> Answer,
    right: impl Fn(f32, f32) -> f32,
    usual: [Range<f32>; 2],
    common: &[[f32; 2]],
    mut hard: impl FnMut(&mut Rng) -> [f32; 2],
) {
    let path = Path { name, ours: |[x, y]: [f32; 2]| ours(x, y), right: |[x, y]: [f32; 2]| right(x, y) };
    common.iter().for_each(|&arguments| path.check_common(arguments));
    path.check_usual(usual);

    let special = [0.0, f32::from_bits(1), f32::MIN_POSITIVE, 0.5, 1.0, 2.0, 3.0, f32::MAX, f32::INFINITY, f32::NAN];
    let signed = |k: usize| special[k / 2 % special.len()] * [1.0, -1.0][k % 2];
    path.check_on(&from_fn(|k| [signed(k), signed(k / (2 * special.len()))]), &[&OPPOSITES[..], &OTHERS].concat());
    path.check_blocks("of any bits", seeded(OF_TWO, any_bits));
    path.check_blocks("hard", seeded(OF_TWO, &mut hard));
}

/// Blocks of what `draw` gives: `most` arguments at a stride of 1, and fewer at a longer one.
fn seeded<const N: usize>(
    most: usize,
    mut draw: impl FnMut(&mut Rng) -> [f32; N],
) -> impl Iterator<Item = [[f32; N]; BLOCK]> {
    let mut rng = Rng::with_seed(1);
    let count = (most / stride()).max(1 << 16);
    (0..count / BLOCK).map(move |_| from_fn(|_| draw(&mut rng)))
}

/// A path in pairs of `N` arguments, and its reference.
struct Path<'a, Ours, Right, const N: usize> {
    name: &'a str,
    ours: Ours,
    right: Right,
}

impl<Ours: Fn([f32; N]) -> Answer, Right: Fn([f32; N]) -> f32, const N: usize> Path<'_, Ours, Right, N> {
    fn check_common(&self, arguments: [f32; N]) {
        for device in OPPOSITES.into_iter().chain(OTHERS) {
            let mut answer = (0.0, false);
            device.run(&mut || answer = (self.ours)(arguments));
            let (got, is_sure) = answer;
            assert!(is_sure, "{} is unsure of {arguments:?} on {device:?}", self.name);
            assert_eq!(got.to_bits(), (self.right)(arguments).to_bits(), "{} of {arguments:?}", self.name);
        }
    }

    fn check_usual(&self, ranges: [Range<f32>; N]) {
        let between = |range: &Range<f32>, share| f64::from(range.start) + f64::from(range.end - range.start) * share;
        let draw = |rng: &mut Rng| from_fn(|k| between(&ranges[k], rng.f64()) as f32);
        // For one argument this only counts the unsure, since a sweep tries them all.
        let most = if N == 1 { 1 << 22 } else { OF_TWO };
        let (tried, unsure) = self.check_blocks(&format!("in {ranges:?}"), seeded(most, draw));
        assert!(unsure * USUAL_PER_UNSURE <= tried, "{} is unsure of {unsure} in {tried}", self.name);
    }

    /// Returns the number of arguments, and of those that the less sure device is unsure of.
    fn check_blocks(&self, kind: &str, blocks: impl Iterator<Item = [[f32; N]; BLOCK]>) -> (usize, usize) {
        let mut tried = 0;
        let mut unsure = [0; 2];
        for (index, block) in blocks.enumerate() {
            let other = OTHERS.get(index % OTHERS_PERIOD);
            let devices = Vec::from_iter(OPPOSITES.iter().chain(other).copied());
            let counts = self.check_on(&block, &devices);
            unsure = from_fn(|k| unsure[k] + counts[k]);
            tried += BLOCK;
        }
        let unsure = unsure[0].max(unsure[1]);
        println!("{}: {tried} arguments {kind}, none wrong, unsure of {unsure}", self.name);
        (tried, unsure)
    }

    /// Checks each sure result, with one call of the reference for all `devices`. Returns how many each is unsure of.
    fn check_on(&self, block: &[[f32; N]; BLOCK], devices: &[Imitation]) -> Vec<usize> {
        let mut answers = vec![Answers { bits: [0; BLOCK], are_sure: [false; BLOCK] }; devices.len()];
        let mut are_wanted = [false; BLOCK];
        for (device, answers) in devices.iter().zip(&mut answers) {
            device.run(&mut || answers.fill(block, &self.ours, device));
            are_wanted = from_fn(|k| are_wanted[k] | answers.are_sure[k]);
        }

        let right: [f32; BLOCK] = from_fn(|k| if are_wanted[k] { (self.right)(block[k]) } else { 0.0 });
        for (device, answers) in devices.iter().zip(&answers) {
            let is_wrong =
                |k: usize| answers.are_sure[k] & ((answers.bits[k] != right[k].to_bits()) | right[k].is_nan());
            // A search would not be vectorised, so it comes second.
            if (0..BLOCK).fold(false, |any, k| any | is_wrong(k)) {
                let k = (0..BLOCK).find(|&k| is_wrong(k)).unwrap();
                let got = f32::from_bits(answers.bits[k]);
                panic!("{} of {:?} is surely {got:e}, not {:e}, on {device:?}", self.name, block[k], right[k]);
            }
        }
        answers.iter().map(|answers| answers.are_sure.iter().filter(|&&is_sure| !is_sure).count()).collect()
    }
}

/// One device's answers for a block.
#[derive(Clone)]
struct Answers {
    bits: [u32; BLOCK],
    are_sure: [bool; BLOCK],
}

impl Answers {
    /// As parameters, the arrays are known not to overlap, which lets the loop be vectorised.
    #[inline(never)]
    fn fill<const N: usize>(
        &mut self,
        block: &[[f32; N]; BLOCK],
        ours: &impl Fn([f32; N]) -> Answer,
        device: &Imitation,
    ) {
        device.specialised(
            #[inline(always)]
            || {
                for (k, &arguments) in block.iter().enumerate() {
                    let (result, is_sure) = ours(arguments);
                    self.bits[k] = result.to_bits();
                    self.are_sure[k] = is_sure;
                }
            },
        );
    }
}
