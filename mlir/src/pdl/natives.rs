//! The native functions that every pattern may call, as constraints or in its rewrite.

use vulp_ir::eval::{evaluate, is_undefined};
use vulp_ir::{Attr, Attribute, Error, Flags, OpKind, Result, Type, list};

use super::pattern::Node;
use super::{Handle, Program, Rules};
use crate::generic::{as_string, splat};
use crate::text::{Base, FAST_MATH, Kind};

// What an argument may be.
const NUMBER: &[Base] = &[Base::Value, Base::Attribute];
const TYPED: &[Base] = &[Base::Value, Base::Attribute, Base::Type];
const USED: &[Base] = &[Base::Value, Base::Operation];
const FLAGGED: &[Base] = &[Base::Operation, Base::Attribute];

/// Each one's name, what its arguments may be, and whether it gives an attribute.
const NATIVES: [(&str, &[&[Base]], bool); 20] = [
    ("is_constant", &[NUMBER], false),
    ("equal", &[NUMBER, NUMBER], false),
    ("less", &[NUMBER, NUMBER], false),
    ("is_power_of_two", &[NUMBER], false),
    ("is_float", &[TYPED], false),
    ("is_integer", &[TYPED], false),
    ("has_one_use", &[USED], false),
    ("has_fastmath", &[FLAGGED, FLAGGED], false),
    ("has_attribute", &[&[Base::Operation], &[Base::Attribute]], false),
    ("use_count", &[USED], true),
    ("common_fastmath", &[FLAGGED, FLAGGED], true),
    ("constant_value", &[NUMBER], true),
    ("cast", &[NUMBER, TYPED], true),
    ("add", &[NUMBER, NUMBER], true),
    ("sub", &[NUMBER, NUMBER], true),
    ("mul", &[NUMBER, NUMBER], true),
    ("div", &[NUMBER, NUMBER], true),
    ("rem", &[NUMBER, NUMBER], true),
    ("neg", &[NUMBER], true),
    ("log2", &[NUMBER], true),
];

/// Checks the kinds of the arguments and results in a call of one of vulp's own. `role` says where the call stands.
fn check_call(name: &str, role: &str, arguments: &[Kind], results: &[Kind]) -> Result<(), String> {
    let Some(&(_, parameters, has_result)) = NATIVES.iter().find(|native| native.0 == name) else {
        let known = list(NATIVES.map(|native| native.0));
        return Err(format!("no native {role} \"{name}\" is registered. vulp's own are: {known}"));
    };
    let accepts = |(argument, bases): (&Kind, &&[Base])| !argument.is_range && bases.contains(&argument.base);
    let arguments_fit = arguments.len() == parameters.len() && arguments.iter().zip(parameters).all(accepts);
    let results_fit = results.is_empty() || (has_result && results == [Kind::ATTRIBUTE]);
    if arguments_fit && results_fit {
        return Ok(());
    }

    let choices = |bases: &&[Base]| {
        let kinds: Vec<_> = bases.iter().map(|&base| Kind { base, is_range: false }.to_string()).collect();
        kinds.join(" or ")
    };
    let result = if has_result { "a `!pdl.attribute`" } else { "nothing" };
    Err(format!("\"{name}\" takes `({})`, and gives {result}", list(parameters.iter().map(choices))))
}

/// Refuses rules that call something which is not there, or call one of vulp's own wrongly.
pub(super) fn check_registered(rules: &Rules) -> Result<()> {
    for pattern in &rules.matcher.patterns {
        for (index, statement) in pattern.statements.iter().enumerate() {
            let Node::Native { name, arguments, .. } = &statement.node else { continue };
            let (role, is_registered) = if index < pattern.rewrite_start {
                ("constraint", rules.constraints.contains_key(&name[..]))
            } else {
                ("rewrite", rules.rewrites.contains_key(&name[..]))
            };
            if !is_registered {
                check_call(name, role, &pattern.kinds(arguments), &pattern.kinds(&statement.results))
                    .map_err(|message| Error::invalid(&statement.span, message))?;
            }
        }
    }
    Ok(())
}

/// Whether a native function's `results` are those that a pattern `declared`. One that declares none ignores them.
pub(super) fn gives_declared(results: &[Handle], declared: &[Kind]) -> bool {
    let fits = |(handle, &kind): (&Handle, &Kind)| handle.is_a(kind);
    declared.is_empty() || (results.len() == declared.len() && results.iter().zip(declared).all(fits))
}

/// A number's value, whatever its type.
enum Exact {
    Float(f64),
    Integer(i64),
}

fn exact((ty, bits): (Type, u64)) -> Exact {
    if ty.is_float() { Exact::Float(ty.float(bits)) } else { Exact::Integer(ty.signed(bits)) }
}

/// A key for looking a number up. Numbers that are `equal` have the same key.
pub(super) fn key(number: (Type, u64)) -> u64 {
    match exact(number) {
        Exact::Float(value) if value.is_nan() => u64::MAX,
        Exact::Float(value) => (value + 0.0).to_bits(),
        Exact::Integer(value) => (value as f64).to_bits(),
    }
}

/// The bits of `number` in `ty`, if it has just that value there.
fn exactly_in(number: Exact, ty: Type) -> Option<u64> {
    let float = |value: f64| {
        let bits = ty.float_bits(value);
        (ty.float(bits).to_bits() == value.to_bits() || value.is_nan()).then_some(bits)
    };
    let integer = |value: i128| {
        let bits = value as u64 & ty.mask();
        (i128::from(ty.signed(bits)) == value).then_some(bits)
    };
    match (number, ty.is_float()) {
        _ if !ty.has_constants() => None,
        (Exact::Float(value), true) => float(value),
        (Exact::Float(value), false) if value.fract() == 0.0 => integer(value as i128),
        (Exact::Integer(value), true) if value as f64 as i128 == value.into() => float(value as f64),
        (Exact::Integer(value), false) => integer(value.into()),
        _ => None,
    }
}

/// Calls one of vulp's own, which [`check_registered`] has passed. `None` if it does not hold, or has no result.
pub(super) fn call(name: &str, program: &Program, arguments: &[Handle]) -> Option<Vec<Handle>> {
    let first = &arguments[0];
    let last = &arguments[arguments.len() - 1];
    let number = |constant| program.number(constant);
    let value = |constant| number(constant).map(exact);
    let type_of = |typed: &Handle| typed.as_type().or_else(|| program.type_of(typed)?.as_type());
    let flags = |flagged: &Handle| {
        let attribute = program.attribute(flagged, "fastmath").unwrap_or_else(|| flagged.clone()).as_attribute();
        attribute.and_then(|attribute| FAST_MATH.decode(&attribute)).unwrap_or(Flags::NONE)
    };
    let holds = |holds: bool| holds.then(Vec::new);
    let gives = |result: Attribute| Some(vec![Handle::of_attribute(result)]);
    let gives_in = |ty: Type, result: Exact| gives(splat(ty, exactly_in(result, ty)?));

    match name {
        "is_constant" => holds(program.constant(first).is_some()),
        "equal" => {
            let (ty, bits) = number(first)?;
            holds(exactly_in(value(last)?, ty)? == bits)
        }
        "less" => holds(match (value(first)?, value(last)?) {
            (Exact::Integer(x), Exact::Integer(y)) => x < y,
            (Exact::Float(x), Exact::Float(y)) => x < y,
            (Exact::Float(x), Exact::Integer(y)) => x < y as f64,
            (Exact::Integer(x), Exact::Float(y)) => (x as f64) < y,
        }),
        "is_power_of_two" => holds(exact_log2(value(first)?).is_some()),
        "is_float" => holds(type_of(first)?.is_float()),
        "is_integer" => holds(type_of(first)?.is_integer()),
        "has_one_use" => holds(program.use_count(first) == 1),
        "has_fastmath" => holds(flags(last) != Flags::NONE && flags(first).has(flags(last))),
        "has_attribute" => holds(program.attribute(first, &as_string(&last.as_attribute()?)?).is_some()),
        "use_count" => gives(splat(Type::I64, program.use_count(first) as u64)),
        "common_fastmath" => gives(FAST_MATH.encode(flags(first) & flags(last))),
        "constant_value" => gives(program.constant(first)?.clone()),
        "cast" => gives_in(type_of(last)?, value(first)?),
        "log2" => gives_in(number(first)?.0, Exact::Integer(exact_log2(value(first)?)?)),
        _ => gives(arithmetic(name, number(first)?, value(last)?)?),
    }
}

/// The exponent of a positive power of two.
fn exact_log2(number: Exact) -> Option<i64> {
    match number {
        Exact::Float(value) => {
            let bits = value.to_bits();
            let has_fraction = bits << 12 != 0;
            (value > 0.0 && value.is_normal() && !has_fraction).then(|| (bits >> 52) as i64 - 1023)
        }
        Exact::Integer(value) => (value > 0 && value & (value - 1) == 0).then(|| value.ilog2().into()),
    }
}

/// Computes in the first operand's type, as the op would.
fn arithmetic(name: &str, (ty, x): (Type, u64), y: Exact) -> Option<Attribute> {
    use OpKind::*;
    let y = exactly_in(y, ty)?;
    let (float, integer, operands) = match name {
        "add" => (AddF, AddI, [x, y]),
        "sub" => (SubF, SubI, [x, y]),
        "mul" => (MulF, MulI, [x, y]),
        "div" => (DivF, DivSI, [x, y]),
        "rem" => (RemF, RemSI, [x, y]),
        _ => (NegF, SubI, if ty.is_float() { [x, x] } else { [0, x] }),
    };
    let kind = if ty.is_float() { float } else { integer };

    // A quotient of indices is the same at both widths only if they fit the narrower.
    let is_wide = |&bits: &u64| (bits as i64).unsigned_abs() > i32::MAX as u64;
    let depends_on_width = ty.is_index() && matches!(kind, DivSI | RemSI) && operands.iter().any(is_wide);
    if depends_on_width || is_undefined(kind, &operands, ty.lane(), ty.lane()) {
        return None;
    }
    Some(splat(ty, evaluate(kind, &Attr::None, &operands, ty.lane(), ty.lane())?))
}
