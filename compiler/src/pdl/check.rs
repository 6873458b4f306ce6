//! Looks for a value on which a pattern's rewrite differs from what it matched.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::instance::{self, any, edges, small};
use super::poison::assert_no_poison;
use super::{Rules, driver, natives};
use crate::entry::{Entry, Variant};
use crate::eval::{self, Argument};
use crate::ir::{Attribute, Flags, Function, FunctionId, Module, Table, Type, list};
use crate::passes::link;
use crate::{MathLibrary, Result, Target, text};

/// For each pattern: how many programs are tried, how many of those that match are run, and on how many inputs.
const ATTEMPTS: usize = 6000;
const PROGRAMS: usize = 150;
const INPUTS: usize = 600;

/// What [`Rules::check`] found for one pattern.
pub enum Verdict {
    Agrees {
        programs: usize,
        inputs: usize,
    },
    /// A counterexample, or the invalid program that it made.
    Differs(String),
    /// No program that it matches could be made and run.
    Unchecked,
}

impl Rules {
    /// Each pattern's title and verdict.
    pub fn check(&self, library: &dyn MathLibrary) -> Result<Vec<(String, Verdict)>> {
        natives::check_registered(self)?;
        let check = |place: usize| Ok((self.matcher.patterns[place].0.title(), check(self, place, library)?));
        (0..self.matcher.patterns.len()).map(check).collect()
    }
}

fn check(rules: &Rules, place: usize, library: &dyn MathLibrary) -> Result<Verdict> {
    let (pattern, mut rng) = (&rules.matcher.patterns[place].0, Rng::with_seed(0));
    let (mut seen, mut programs, mut inputs) = (FxHashSet::default(), 0, 0);
    for attempt in 0..ATTEMPTS {
        let is_tame = attempt % 2 == 0;
        let Some(before) =
            instance::random(pattern, is_tame, &mut rng).filter(|module| seen.insert(text::print(module)))
        else {
            continue;
        };
        let (Ok(entry), function) = (Entry::new(&before, FunctionId(0)), before.function(FunctionId(0))) else {
            continue;
        };
        let flags = function.walk(&function.body).fold(Flags::NONE, |all, op| all | op.notes.flags);
        // These flags allow any regrouping, so all that can be checked is the algebra, where it is nearly exact.
        let is_loose = flags & Flags::FAST.without(Flags::NNAN | Flags::NINF | Flags::NSZ) != Flags::NONE;
        if (is_loose && !is_tame) || entry.results.is_empty() {
            continue;
        }
        let rewritten = driver::apply_once(rules, place, &before).and_then(|after| {
            after.map(|after| Entry::new(&after, FunctionId(0)).map(|entry| (entry, after))).transpose()
        });
        let (other, after) = match rewritten {
            Ok(Some(rewritten)) => rewritten,
            Ok(None) => continue,
            Err(error) => return Ok(Verdict::Differs(format!("{}\n{}", error.message, body(&before)))),
        };

        let has_index = function
            .walk(&function.body)
            .flat_map(|op| op.operands.iter().chain(&op.results))
            .any(|&value| function.ty(value).is_index());
        for wide_index in [false, true].into_iter().take(1 + usize::from(has_index)) {
            let variant = entry.plain_variant(wide_index);
            let sides = [Side::new(&entry, &variant, library)?, Side::new(&other, &variant, library)?];
            let types: Vec<Type> = entry.parameters.iter().map(|parameter| variant.scalar(parameter.element)).collect();
            let judge = Judge { is_loose, ignores_zero_sign: flags.has(Flags::NSZ), tolerance: pattern.tolerance };
            for arguments in samples(&types, is_loose, &mut rng) {
                let Some(left) = sides[0].run(&arguments) else { continue };
                let (arguments, right): (Vec<Number>, _) =
                    (types.iter().copied().zip(arguments.iter().copied()).collect(), sides[1].run(&arguments));
                inputs += 1;
                if !right.as_ref().is_some_and(|right| {
                    left.iter().zip(right).all(|(&left, &right)| judge.accepts(&arguments, left, right))
                }) {
                    let given: Vec<_> = arguments
                        .iter()
                        .enumerate()
                        .map(|(place, &number)| format!("%arg{place} = {}", show(number)))
                        .collect();
                    let width = if has_index {
                        format!(", with a {}-bit index", variant.scalar(Type::Index).bits())
                    } else {
                        String::new()
                    };
                    let [left, right] = [Some(left), right]
                        .map(|side| side.map_or("poison".to_owned(), |side| list(side.into_iter().map(show))));
                    let at = if given.is_empty() { "always".to_owned() } else { format!("at {}", list(given)) };
                    return Ok(Verdict::Differs(format!(
                        "{at}{width}, this gives {left}:\n{}and its rewrite gives {right}:\n{}",
                        body(&before),
                        body(&after)
                    )));
                }
            }
        }
        programs += 1;
        if programs == PROGRAMS {
            break;
        }
    }
    Ok(if inputs == 0 { Verdict::Unchecked } else { Verdict::Agrees { programs, inputs } })
}

type Number = (Type, u64);

fn show((ty, bits): Number) -> String {
    if ty.is_float() && !ty.float(bits).is_finite() {
        format!("{} : {ty}", ty.float(bits))
    } else {
        text::print_attribute(&Attribute::Number(ty, bits))
    }
}

/// The text of its function, without the module round it.
fn body(module: &Module) -> String {
    text::print(module).lines().filter(|line| line.starts_with(' ')).flat_map(|line| [line, "\n"]).collect()
}

/// Every choice of edge values, as far as two thirds of the inputs reach, and then random ones.
fn samples(types: &[Type], is_loose: bool, rng: &mut Rng) -> Vec<Vec<u64>> {
    let edges: Vec<Vec<u64>> = types.iter().map(|&ty| edges(ty)).collect();
    let choices = edges.iter().map(Vec::len).fold(1, usize::saturating_mul);
    let digits = |number: usize| {
        let digit = |rest: &mut usize, edges: &Vec<u64>| {
            Some(edges[std::mem::replace(rest, *rest / edges.len()) % edges.len()])
        };
        edges.iter().scan(number, digit).collect()
    };
    let mut samples: Vec<Vec<u64>> = (0..if is_loose { 0 } else { choices.min(INPUTS * 2 / 3) }).map(digits).collect();
    let count = if types.is_empty() { 1 } else { INPUTS };
    samples
        .resize_with(count, || types.iter().map(|&ty| if is_loose { small(ty, rng) } else { any(ty, rng) }).collect());
    samples
}

/// One side of a pattern, ready for the interpreter.
struct Side {
    kernel: Function,
    /// The type and the number of elements of each result.
    results: Vec<(Type, usize)>,
}

impl Side {
    fn new(entry: &Entry, variant: &Variant, library: &dyn MathLibrary) -> Result<Self> {
        let kernel = link(&assert_no_poison(&entry.kernel(variant)?)?, &Target::INTERPRETER, library)?;
        let results = entry
            .results
            .iter()
            .map(|result| (variant.scalar(result.element), result.ty.count().unwrap_or(0) as usize));
        Ok(Self { kernel, results: results.collect() })
    }

    /// `None` if a flag makes the result poison.
    fn run(&self, scalars: &[u64]) -> Option<Vec<Number>> {
        let mut buffers: Vec<Vec<u8>> =
            self.results.iter().map(|(ty, count)| vec![0; count * ty.stored().bytes()]).collect();
        let mut arguments: Vec<_> = buffers
            .iter_mut()
            .map(|bytes| Argument::Write(bytes))
            .chain(scalars.iter().map(|&bits| Argument::Scalar(bits)))
            .collect();
        eval::launch(&self.kernel, 1, &mut arguments).ok()?;
        let numbers = |(&(ty, _), bytes): (&(Type, usize), &Vec<u8>)| {
            Table::from_bytes(ty.stored(), bytes).bits.into_iter().map(move |bits| (ty, bits))
        };
        Some(self.results.iter().zip(&buffers).flat_map(numbers).collect())
    }
}

struct Judge {
    is_loose: bool,
    ignores_zero_sign: bool,
    tolerance: Option<u64>,
}

impl Judge {
    fn accepts(&self, arguments: &[Number], (ty, left): Number, (_, right): Number) -> bool {
        if left == right || !ty.is_float() {
            return left == right;
        }
        let (x, y) = (ty.float(left), ty.float(right));
        let is_normal = |&(ty, bits): &Number| {
            !ty.is_float() || (ty.float(bits).is_finite() && ty.float(bits).abs() >= ty.smallest_normal())
        };
        let epsilon = 0.5_f64.powi(ty.format().map_or(52, |format| format.fraction_bits.into()));
        (x.is_nan() && y.is_nan())
            || (self.ignores_zero_sign && x == y)
            || (self.is_loose && (!x.is_finite() || (x - y).abs() <= 32.0 * epsilon * x.abs().max(1.0)))
            || self.tolerance.is_some_and(|ulps| {
                !arguments.iter().chain([&(ty, left)]).all(is_normal) || left.abs_diff(right) <= ulps
            })
    }
}
