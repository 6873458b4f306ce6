//! The passes that users can ask for, with the names and options that `mlir-opt` has for them.

mod expand_ops;
mod extend_to_supported_types;
mod patterns;
mod polynomial_approximation;
mod sincos_fusion;

use vulp_ir::passes::{Aim, cse, dce, inline_module, sweep};
use vulp_ir::{Function, Linker, Module, OpKind, Result, Type, list};

use self::expand_ops::{EXPANDED, expand_ops};
use self::extend_to_supported_types::extend_to_supported_types;
pub use self::patterns::contract;
use self::patterns::{ALGEBRAIC_SIMPLIFICATION, UPLIFT_TO_FMA};
use self::polynomial_approximation::polynomial_approximation;
use self::sincos_fusion::sincos_fusion;
use crate::pdl;

/// A pass and its options. The manual's page on MLIR says what each does.
#[derive(Clone, Debug)]
pub struct Pass(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Canonicalize { sweeps: usize },
    Cse,
    Inline { threshold: Option<usize>, afterwards: Vec<Pass> },
    IntRangeOptimizations,
    UpliftToFma,
    ExtendToSupportedTypes { target: Type, extra: Vec<Type> },
    ExpandOps(Vec<OpKind>),
    SincosFusion,
    AlgebraicSimplification,
    PolynomialApproximation,
    ConvertPdl,
}

/// How often `canonicalize` goes over a function at most, unless `max-iterations` says otherwise.
const SWEEPS: usize = 10;

/// The ops that a pipeline may nest its passes under.
const ANCHORS: [&str; 5] = ["any", "builtin.module", "func.func", "gpu.module", "gpu.func"];

/// Splits at each `separator` that no bracket encloses.
fn split_outside(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let splits = move |c: char| {
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth -= 1,
            _ => {}
        }
        c == separator && depth == 0
    };
    text.split(splits).map(str::trim).filter(|part| !part.is_empty())
}

/// `value` without the braces or quotes round it, if it has any.
fn unwrapped(value: &str) -> &str {
    let inside = |[open, close]: [char; 2]| value.strip_prefix(open)?.strip_suffix(close);
    [['{', '}'], ['"', '"'], ['\'', '\'']].into_iter().find_map(inside).unwrap_or(value)
}

impl Pass {
    /// The name of each pass.
    pub const NAMES: [&str; 11] = [
        "canonicalize",
        "cse",
        "inline",
        "int-range-optimizations",
        "math-uplift-to-fma",
        "math-extend-to-supported-types",
        "math-expand-ops",
        "math-sincos-fusion",
        "math-algebraic-simplification",
        "math-polynomial-approximation",
        "convert-pdl-to-pdl-interp",
    ];

    /// The pass `name`. `options` are as in `target-type=f64 extra-types=f16,bf16`.
    pub fn new(name: &str, options: &str) -> Result<Self, String> {
        let mut pass = Self(match name {
            "canonicalize" => Kind::Canonicalize { sweeps: SWEEPS },
            "cse" => Kind::Cse,
            "inline" => Kind::Inline { threshold: None, afterwards: vec![Self::new("canonicalize", "")?] },
            "int-range-optimizations" => Kind::IntRangeOptimizations,
            "math-uplift-to-fma" => Kind::UpliftToFma,
            "math-extend-to-supported-types" => Kind::ExtendToSupportedTypes { target: Type::F32, extra: Vec::new() },
            "math-expand-ops" => Kind::ExpandOps(EXPANDED.into()),
            "math-sincos-fusion" => Kind::SincosFusion,
            "math-algebraic-simplification" | "test-math-algebraic-simplification" => Kind::AlgebraicSimplification,
            "math-polynomial-approximation" | "test-math-polynomial-approximation" => Kind::PolynomialApproximation,
            "convert-pdl-to-pdl-interp" => Kind::ConvertPdl,
            _ => return Err(format!("there is no pass `{name}`. There are: {}", list(Self::NAMES))),
        });
        for option in split_outside(unwrapped(options), ' ') {
            let (key, value) = option.split_once('=').unwrap_or((option, "true"));
            pass.set(key, unwrapped(value)).map_err(|problem| format!("`{option}` for `{name}`: {problem}"))?;
        }
        Ok(pass)
    }

    /// Sets one option.
    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        // A negative number means no limit.
        let limit = || match value.parse::<i64>() {
            Ok(number) => Ok(usize::try_from(number).ok()),
            Err(_) => Err("expected a number".to_owned()),
        };
        let float = |name: &str| {
            Type::from_name(name).filter(|ty| ty.is_float()).ok_or_else(|| format!("`{name}` is not a float type"))
        };
        let one_of = |words: &[&str]| {
            if words.contains(&value) { Ok(()) } else { Err(format!("expected one of {}", list(words))) }
        };

        match (&mut self.0, key) {
            (Kind::Canonicalize { sweeps }, "max-iterations") => *sweeps = limit()?.unwrap_or(usize::MAX),
            // These choose how MLIR gets to the result, which is the same here either way.
            (Kind::Canonicalize { .. }, "top-down" | "test-convergence") => one_of(&["true", "false", "1", "0"])?,
            (Kind::Canonicalize { .. }, "region-simplify") => one_of(&["disabled", "normal", "aggressive"])?,
            (Kind::Inline { .. }, "max-iterations") => _ = limit()?,
            (Kind::Inline { threshold, .. }, "inlining-threshold") => *threshold = limit()?,
            (Kind::Inline { afterwards, .. }, "default-pipeline") if !value.contains("inline") => {
                *afterwards = Self::pipeline(value)?
            }
            (Kind::ExtendToSupportedTypes { target, .. }, "target-type") => *target = float(value)?,
            (Kind::ExtendToSupportedTypes { extra, .. }, "extra-types") => {
                extra.extend(split_outside(value, ',').map(float).collect::<Result<Vec<_>, _>>()?)
            }
            (Kind::ExpandOps(_), "ops") if value.is_empty() => {}
            (Kind::ExpandOps(ops), "ops") => {
                let short = |kind: OpKind| kind.name().trim_start_matches("math.");
                let find = |name: &str| {
                    let known = EXPANDED.into_iter().find(|&kind| short(kind) == name || kind.name() == name);
                    known.ok_or_else(|| format!("`{name}` is not one of {}", list(EXPANDED.map(short))))
                };
                *ops = split_outside(value, ',').map(find).collect::<Result<_, _>>()?;
            }
            _ => return Err("vulp's pass has no such option".to_owned()),
        }
        Ok(())
    }

    /// The passes of a pipeline such as `builtin.module(func.func(cse, canonicalize{max-iterations=2}))`. Each runs on
    /// every function, whichever op it is nested under.
    pub fn pipeline(text: &str) -> Result<Vec<Self>, String> {
        let mut pending = vec![text];
        let mut passes = Vec::new();
        while let Some(text) = pending.pop() {
            let parts: Vec<_> = split_outside(text, ',').collect();
            let [item] = parts[..] else {
                pending.extend(parts.into_iter().rev());
                continue;
            };
            let (name, rest) = item.split_at(item.find(['(', '{']).unwrap_or(item.len()));
            match rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                Some(inner) if ANCHORS.contains(&name.trim()) => pending.push(inner),
                _ => passes.push(Self::new(name.trim(), rest)?),
            }
        }
        Ok(passes)
    }

    /// The module after this pass. `library` computes the inexact ops that are folded, and has the approximations.
    pub fn run(&self, module: &Module, library: &dyn Linker) -> Result<Module> {
        // As in MLIR, a pass drops the ops that it leaves unused.
        let with_dce = |pass: &dyn Fn(&Function) -> Result<Function>| module.map(|function| dce(&pass(function)?));
        match &self.0 {
            Kind::Canonicalize { sweeps } => {
                module.map(|function| to_fixed_point(function, Aim::Canonical, *sweeps, library))
            }
            Kind::Cse => with_dce(&cse),
            Kind::Inline { threshold, afterwards } => {
                let mut module = inline_module(module, *threshold)?;
                for pass in afterwards {
                    module = pass.run(&module, library)?;
                }
                Ok(module)
            }
            Kind::IntRangeOptimizations => {
                module.map(|function| to_fixed_point(function, Aim::Ranges, SWEEPS, library))
            }
            Kind::UpliftToFma => UPLIFT_TO_FMA.apply(module),
            Kind::ExtendToSupportedTypes { target, extra } => {
                module.map(|function| extend_to_supported_types(function, *target, extra))
            }
            Kind::ExpandOps(ops) => with_dce(&|function| expand_ops(function, ops)),
            Kind::SincosFusion => with_dce(&sincos_fusion),
            Kind::AlgebraicSimplification => ALGEBRAIC_SIMPLIFICATION.apply(module),
            Kind::PolynomialApproximation => with_dce(&|function| polynomial_approximation(function, library)),
            Kind::ConvertPdl => pdl::convert(module),
        }
    }
}

/// Simplifies a function at most `sweeps` times. From the second on, it stops once a sweep has removed no op.
fn to_fixed_point(function: &Function, aim: Aim, sweeps: usize, library: &dyn Linker) -> Result<Function> {
    let mut function = function.clone();
    for round in 0..sweeps {
        let before = function.op_count();
        function = dce(&sweep(&function, aim, Some(library))?)?;
        if round > 0 && function.op_count() >= before {
            break;
        }
    }
    Ok(function)
}
