//! The native functions that every pattern may call, as constraints or in its rewrite.

use vulp_ir::eval::{evaluate, is_undefined};
use vulp_ir::{Attr, Attribute, Error, Flags, OpKind, Result, Type, list};

use super::handle::{Handle, Item};
use super::pattern::{Node, Pattern};
use super::{Program, Rules};
use crate::text::{Base, FLAG_SETS, Kind};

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

/// Checks the arguments and results of each call to one of them.
fn check_call(pattern: &Pattern, place: usize) -> Result<()> {
    let statement = &pattern.statements[place];
    let Node::Native { name, arguments, .. } = &statement.node else { return Ok(()) };
    let Some(&(_, parameters, gives)) = NATIVES.iter().find(|native| native.0 == &name[..]) else {
        let what = if place < pattern.rewrite { "constraint" } else { "rewrite" };
        let known = list(NATIVES.map(|native| native.0));
        return Err(Error::invalid(
            &statement.span,
            format!("no native {what} \"{name}\" is registered. vulp's own are: {known}"),
        ));
    };
    let takes = |(&argument, bases): (&usize, &&[Base])| {
        !pattern.kind(argument).is_range && bases.contains(&pattern.kind(argument).base)
    };
    let results: Vec<Kind> = statement.results.iter().map(|&result| pattern.kind(result)).collect();
    if arguments.len() == parameters.len()
        && arguments.iter().zip(parameters).all(takes)
        && (results.is_empty() || (gives && results == [Kind::ATTRIBUTE]))
    {
        return Ok(());
    }
    let either = |bases: &&[Base]| {
        bases.iter().map(|&base| Kind { base, is_range: false }.to_string()).collect::<Vec<_>>().join(" or ")
    };
    let result = if gives { "a `!pdl.attribute`" } else { "nothing" };
    Err(Error::invalid(
        &statement.span,
        format!("\"{name}\" takes `({})`, and gives {result}", list(parameters.iter().map(either))),
    ))
}

/// Refuses rules that call something which is not there, or call one of vulp's own wrongly.
pub(super) fn check_registered(rules: &Rules) -> Result<()> {
    for (pattern, _) in &rules.matcher.patterns {
        for (place, statement) in pattern.statements.iter().enumerate() {
            let is_registered = |name: &str| {
                if place < pattern.rewrite {
                    rules.constraints.contains_key(name)
                } else {
                    rules.rewrites.contains_key(name)
                }
            };
            if !matches!(&statement.node, Node::Native { name, .. } if is_registered(name)) {
                check_call(pattern, place)?;
            }
        }
    }
    Ok(())
}

/// A number's value, whatever its type.
#[derive(Clone, Copy)]
enum Exact {
    Float(f64),
    Integer(i64),
}

fn exact((ty, bits): (Type, u64)) -> Exact {
    if ty.is_float() { Exact::Float(ty.float(bits)) } else { Exact::Integer(ty.signed(bits)) }
}

/// Numbers that are `equal` have the same key.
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
        Some(ty.float_bits(value)).filter(|&bits| ty.float(bits).to_bits() == value.to_bits() || value.is_nan())
    };
    let integer = |value: i128| Some(value as u64 & ty.mask()).filter(|&bits| i128::from(ty.signed(bits)) == value);
    match (number, ty.is_float()) {
        _ if !ty.has_constants() => None,
        (Exact::Float(value), true) => float(value),
        (Exact::Float(value), false) => integer(Some(value).filter(|value| value.fract() == 0.0)? as i128),
        (Exact::Integer(value), true) => float(Some(value as f64).filter(|&near| near as i128 == value.into())?),
        (Exact::Integer(value), false) => integer(value.into()),
    }
}

fn attribute(ty: Type, bits: u64) -> Option<Attribute> {
    Some(if ty.is_scalar() { Attribute::Number(ty, bits) } else { Attribute::Dense(ty, [bits].into()) })
}

/// `None` if it does not hold, or has no result. [`check_registered`] has passed the call.
pub(super) fn call(name: &str, program: &Program, arguments: &[Handle]) -> Option<Vec<Handle>> {
    let first = &arguments[0];
    let last = &arguments[arguments.len() - 1];
    let number = |constant| program.number(constant);
    let ty = |typed: &Handle| typed.as_type().or_else(|| program.type_of(typed)?.as_type());
    let flags = |flagged: &Handle| {
        let attribute = program.attribute(flagged, "fastmath").unwrap_or_else(|| flagged.clone()).as_attribute();
        attribute.and_then(|attribute| FLAG_SETS[0].decode(&attribute)).unwrap_or(Flags::NONE)
    };
    let holds = |holds: bool| holds.then(Vec::new);
    let result = match name {
        "is_constant" => return holds(program.constant(first).is_some()),
        "equal" => return holds(exactly_in(exact(number(last)?), number(first)?.0) == Some(number(first)?.1)),
        "less" => {
            return holds(match (exact(number(first)?), exact(number(last)?)) {
                (Exact::Integer(x), Exact::Integer(y)) => x < y,
                (Exact::Float(x), Exact::Float(y)) => x < y,
                (Exact::Float(x), Exact::Integer(y)) => x < y as f64,
                (Exact::Integer(x), Exact::Float(y)) => (x as f64) < y,
            });
        }
        "is_power_of_two" => return holds(logarithm(number(first)?).is_some()),
        "is_float" => return holds(ty(first)?.is_float()),
        "is_integer" => return holds(ty(first)?.is_integer()),
        "has_one_use" => return holds(program.use_count(first) == 1),
        "has_fastmath" => return holds(flags(last) != Flags::NONE && flags(first).has(flags(last))),
        "has_attribute" => {
            let Attribute::String(name) = last.as_attribute()? else { return None };
            return holds(program.attribute(first, &name).is_some());
        }
        "use_count" => attribute(Type::I64, program.use_count(first) as u64),
        "common_fastmath" => Some(FLAG_SETS[0].encode(flags(first) & flags(last))),
        "constant_value" => program.constant(first).cloned(),
        "cast" => attribute(ty(last)?, exactly_in(exact(number(first)?), ty(last)?)?),
        "log2" => number(first).and_then(|own| attribute(own.0, exactly_in(Exact::Integer(logarithm(own)?), own.0)?)),
        _ => arithmetic(name, number(first)?, exact(number(last)?)),
    };
    Some(vec![Handle(Item::Attribute(result?))])
}

/// The exponent of a positive power of two.
fn logarithm(number: (Type, u64)) -> Option<i64> {
    match exact(number) {
        Exact::Float(value) => (value > 0.0 && value.is_normal() && value.to_bits() << 12 == 0)
            .then(|| (value.to_bits() >> 52) as i64 - 1023),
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
    // A quotient of indices is the same at both widths if they fit the narrower.
    let is_wide = ty.is_index()
        && matches!(integer, DivSI | RemSI)
        && operands.iter().any(|&bits| (bits as i64).unsigned_abs() > i32::MAX as u64);
    let kind = Some(if ty.is_float() { float } else { integer })
        .filter(|&kind| !is_wide && !is_undefined(kind, &operands, ty.lane(), ty.lane()))?;
    attribute(ty, evaluate(kind, &Attr::None, &operands, ty.lane(), ty.lane())?)
}
