//! Looks for a value on which a pattern's rewrite differs from what it matched.

use fastrand::Rng;
use rustc_hash::FxHashSet;
use vulp_ir::eval::{self, Argument};
use vulp_ir::{Attr, Attribute, Flags, Function, FunctionId, Linker, Module, Op, Result, Table, Type, list};

use super::instance::{self, any, edges, small};
use super::poison::{assert_no_poison, assert_no_rounding};
use super::{Rules, driver, natives};
use crate::entry::{Entry, Variant};
use crate::text;

/// For each pattern: how many programs are tried, how many of those that match are run, and on how many inputs.
const ATTEMPTS: usize = 6000;
const PROGRAMS: usize = 150;
const INPUTS: usize = 600;

/// The flags that allow a rewrite to round differently.
const LOOSE: Flags = Flags::FAST.without(Flags::NNAN).without(Flags::NINF).without(Flags::NSZ);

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
    pub fn check(&self, library: &dyn Linker) -> Result<Vec<(String, Verdict)>> {
        natives::check_registered(self)?;
        let check = |place: usize| Ok((self.matcher.patterns[place].0.title(), check(self, place, library)?));
        (0..self.matcher.patterns.len()).map(check).collect()
    }
}

fn check(rules: &Rules, place: usize, library: &dyn Linker) -> Result<Verdict> {
    let pattern = &rules.matcher.patterns[place].0;
    let mut rng = Rng::with_seed(0);
    let mut seen = FxHashSet::default();
    let mut programs = 0;
    let mut inputs = 0;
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
        if entry.results.is_empty() {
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

        let [flags, new_flags] = [&before, &after].map(|module| {
            let function = module.function(FunctionId(0));
            function.walk(&function.body).fold(Flags::NONE, |all, op| all | op.notes.flags)
        });
        // No one input shows what these allow.
        if (new_flags & (LOOSE | Flags::NSZ)).without(flags) != Flags::NONE {
            let bodies = format!("{}to this:\n{}", body(&before), body(&after));
            return Ok(Verdict::Differs(format!("it adds fast-math flags, in going from this:\n{bodies}")));
        }
        let has_index = function
            .walk(&function.body)
            .flat_map(|op| op.operands.iter().chain(&op.results))
            .any(|&value| function.ty(value).is_index());
        for wide_index in [false, true].into_iter().take(1 + usize::from(has_index)) {
            let variant = entry.plain_variant(wide_index);
            let sides = [Side::new(&entry, &variant, flags, library)?, Side::new(&other, &variant, flags, library)?];
            let types: Vec<Type> = entry.parameters.iter().map(|parameter| variant.scalar(parameter.element)).collect();
            for (scalars, is_small) in samples(&types, &sides, &mut rng) {
                let Some(left) = sides[0].run(&sides[0].kernel, &scalars) else { continue };
                let may_round = sides.iter().any(|side| side.may_round(&scalars));
                // Where rounding may differ, only small numbers keep the two sides close.
                if may_round && !(is_small && is_tame) {
                    continue;
                }
                let judge = Judge { flags, may_round, tolerance: pattern.tolerance };
                inputs += 1;
                let arguments: Vec<Number> = types.iter().copied().zip(scalars.iter().copied()).collect();
                let right = sides[1].run(&sides[1].kernel, &scalars);
                let accepts = |(&left, &right)| judge.accepts(&arguments, left, right);
                if !right.as_ref().is_some_and(|right| left.iter().zip(right).all(accepts)) {
                    let index_bits = has_index.then(|| variant.scalar(Type::Index).bits());
                    return Ok(Verdict::Differs(counterexample(
                        &arguments,
                        index_bits,
                        [(&before, Some(left)), (&after, right)],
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

/// Each side is its program and its results, which are `None` for poison.
fn counterexample(arguments: &[Number], index_bits: Option<u32>, sides: [(&Module, Option<Vec<Number>>); 2]) -> String {
    let given = arguments.iter().enumerate().map(|(place, &number)| format!("%arg{place} = {}", show(number)));
    let at = if arguments.is_empty() { "always".to_owned() } else { format!("at {}", list(given)) };
    let width = index_bits.map(|bits| format!(", with a {bits}-bit index")).unwrap_or_default();
    let [left, right] = sides.map(|(module, results)| {
        let results = results.map_or("poison".to_owned(), |results| list(results.into_iter().map(show)));
        format!("{results}:\n{}", body(module))
    });
    format!("{at}{width}, this gives {left}and its rewrite gives {right}")
}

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

/// Every choice of edge values, as far as half the inputs reach, and then random ones. Each says whether it is small.
fn samples(types: &[Type], sides: &[Side], rng: &mut Rng) -> Vec<(Vec<u64>, bool)> {
    // A rule is most likely to be wrong at its own constants, or next to them.
    let edges = |&ty: &Type| {
        let own = sides.iter().flat_map(|side| &side.constants).filter(|constant| constant.0 == ty);
        let near = own.flat_map(|&(_, bits)| [bits, bits.wrapping_add(1), bits.wrapping_sub(1)]);
        let mut seen = FxHashSet::default();
        near.map(|bits| bits & ty.mask()).chain(edges(ty)).filter(|&bits| seen.insert(bits)).collect()
    };
    let edges: Vec<Vec<u64>> = types.iter().map(edges).collect();
    let choices = edges.iter().map(Vec::len).fold(1, usize::saturating_mul);
    let digits = |number: usize| {
        let digit = |rest: &mut usize, edges: &Vec<u64>| {
            Some(edges[std::mem::replace(rest, *rest / edges.len()) % edges.len()])
        };
        (edges.iter().scan(number, digit).collect(), false)
    };
    let mut samples: Vec<_> = (0..choices.min(INPUTS / 2)).map(digits).collect();
    samples.resize_with(if types.is_empty() { 1 } else { INPUTS }, || {
        let style = rng.u8(..3);
        let scalar = |(&ty, edges): (&Type, &Vec<u64>)| match style {
            0 => small(ty, rng),
            1 if rng.bool() => edges[rng.usize(..edges.len())],
            _ => any(ty, rng),
        };
        (types.iter().zip(&edges).map(scalar).collect(), style == 0)
    });
    samples
}

/// One side of a pattern, ready for the interpreter.
struct Side {
    kernel: Function,
    /// If its flags let it round differently: the same, failing where it rounds at all.
    unrounded: Option<Function>,
    constants: Vec<Number>,
    /// The type and the number of elements of each result.
    results: Vec<(Type, usize)>,
}

impl Side {
    fn new(entry: &Entry, variant: &Variant, flags: Flags, library: &dyn Linker) -> Result<Self> {
        let plain = entry.kernel(variant)?;
        let linked = |kernel: Function| library.link(&kernel);
        let kernel = linked(assert_no_poison(&plain)?)?;
        let unrounded = (flags & LOOSE != Flags::NONE).then(|| linked(assert_no_rounding(&plain)?)).transpose()?;
        let constant =
            |op: &Op| if let Attr::Bits(bits) = op.attr { Some((plain.ty(op.results[0]), bits)) } else { None };
        let constants = plain.walk(&plain.body).filter_map(constant).collect();
        let results = entry
            .results
            .iter()
            .map(|result| (variant.scalar(result.element), result.ty.count().unwrap_or(0) as usize));
        Ok(Self { kernel, unrounded, constants, results: results.collect() })
    }

    fn may_round(&self, scalars: &[u64]) -> bool {
        self.unrounded.as_ref().is_some_and(|kernel| self.run(kernel, scalars).is_none())
    }

    /// `None` if the kernel fails.
    fn run(&self, kernel: &Function, scalars: &[u64]) -> Option<Vec<Number>> {
        let mut buffers: Vec<Vec<u8>> =
            self.results.iter().map(|(ty, count)| vec![0; count * ty.stored().bytes()]).collect();
        let mut arguments: Vec<_> = buffers
            .iter_mut()
            .map(|bytes| Argument::Write(bytes))
            .chain(scalars.iter().map(|&bits| Argument::Scalar(bits)))
            .collect();
        eval::launch(kernel, 1, &mut arguments).ok()?;
        let numbers = |(&(ty, _), bytes): (&(Type, usize), &Vec<u8>)| {
            Table::from_bytes(ty.stored(), bytes).bits.into_iter().map(move |bits| (ty, bits))
        };
        Some(self.results.iter().zip(&buffers).flat_map(numbers).collect())
    }
}

struct Judge {
    flags: Flags,
    /// Whether either side rounded, and the flags let it do so differently.
    may_round: bool,
    tolerance: Option<u64>,
}

impl Judge {
    fn accepts(&self, arguments: &[Number], (ty, left): Number, (_, right): Number) -> bool {
        if left == right || !ty.is_float() {
            return left == right;
        }
        let x = ty.float(left);
        let y = ty.float(right);
        let is_normal = |&(ty, bits): &Number| {
            !ty.is_float() || (ty.float(bits).is_finite() && ty.float(bits).abs() >= ty.smallest_normal())
        };
        let is_finite = |&(ty, bits): &Number| !ty.is_float() || ty.float(bits).is_finite();
        // Regrouping follows the laws of real numbers, which have no infinity.
        let regroups = (self.flags & LOOSE).without(Flags::CONTRACT) != Flags::NONE;
        (x.is_nan() && y.is_nan())
            || (self.flags.has(Flags::NSZ) && x == y)
            || (regroups && !(x.is_finite() && arguments.iter().all(is_finite)))
            || (self.may_round && (!x.is_finite() || (x - y).abs() <= 32.0 * ty.epsilon() * x.abs().max(1.0)))
            || self.tolerance.is_some_and(|ulps| {
                !arguments.iter().chain([&(ty, left)]).all(is_normal) || left.abs_diff(right) <= ulps
            })
    }
}
