//! An op's [`Attr`] and flags, to and from the attributes that MLIR has for them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{
    Attr, Attribute, Class, Definer, Dictionary, Error, Flags, FloatPredicate, Form, Function, FunctionId,
    IntPredicate, Notes, Op, OpKind, Operation, Result, Rounding, Table, Type,
};

use super::enumerations::{
    ATOMIC, AXIS, EXACT, Enumeration, FLAG_SETS, FLOAT_PREDICATE, INDEX_PREDICATE, INT_PREDICATE, REDUCTION, ROUNDING,
    combiner,
};
use super::handles::SEGMENTS;
use super::reports::{self, CAPTIONS};

pub(super) enum Symbol {
    Function(FunctionId, Definer),
    Table(Arc<Table>),
    Other,
}

/// The attribute that holds an op's [`Attr`].
enum Property {
    Word(&'static Enumeration),
    Named(&'static str),
}

fn property(kind: OpKind, flags: Flags) -> Option<Property> {
    Some(match kind.form() {
        Form::Compare(Class::Int) if flags.has(Flags::INDEX_DIALECT) => Property::Word(&INDEX_PREDICATE),
        Form::Compare(Class::Int) => Property::Word(&INT_PREDICATE),
        Form::Compare(Class::Float) => Property::Word(&FLOAT_PREDICATE),
        Form::Axis => Property::Word(&AXIS),
        Form::Atomic => Property::Word(&ATOMIC),
        Form::Reduction => Property::Word(&REDUCTION),
        _ if matches!(kind, OpKind::SubgroupReduce | OpKind::SubgroupScan) => Property::Word(&REDUCTION),
        _ if kind.takes_rounding() => Property::Word(&ROUNDING),
        Form::Constant => Property::Named("value"),
        Form::Extract | Form::Insert => Property::Named("static_position"),
        Form::Switch => Property::Named("cases"),
        Form::For => Property::Named("unsignedCmp"),
        Form::Inexact(_) => Property::Named("vulp.native"),
        Form::Assert | Form::FailureCode => Property::Named("msg"),
        Form::Call => Property::Named("callee"),
        Form::GetGlobal => Property::Named("name"),
        _ => return None,
    })
}

fn from_word(kind: OpKind, words: &Enumeration, place: usize, result: Type) -> Option<Attr> {
    Some(match kind.form() {
        Form::Compare(Class::Int) => Attr::Int(IntPredicate::ALL[place]),
        Form::Compare(Class::Float) => {
            Attr::Float(FloatPredicate::all().find(|known| known.name() == words.words[place])?)
        }
        Form::Axis => Attr::Axis(place),
        Form::Atomic | Form::Reduction | Form::Subgroup => Attr::Combine(combiner(words.words[place], result)),
        _ => Attr::Rounding(Rounding::ALL[place]),
    })
}

/// Whether it casts between types that MLIR allows and a kernel cannot have: `si32` and the like, or memrefs.
fn is_uninterpreted_cast(operation: &Operation) -> bool {
    let ([from], [to]) = (&operation.operands[..], &operation.results[..]) else { return false };
    match (operation.name.as_str(), from.ty, to.ty) {
        ("index.casts" | "index.castu", Type::Index, Type::Opaque(other))
        | ("index.casts" | "index.castu", Type::Opaque(other), Type::Index) => {
            other.starts_with("si") || other.starts_with("ui")
        }
        (name, from, to) => name == "arith.bitcast" && from.is_memref() && to.is_memref(),
    }
}

/// `None` for an op that vulp does not interpret.
pub(super) fn read(
    operation: &Operation,
    symbols: &FxHashMap<Arc<str>, Symbol>,
) -> Result<Option<(OpKind, Attr, Notes)>> {
    let Operation { name, span, .. } = operation;
    let Some(kind) = OpKind::from_name(name).filter(|kind| kind.form() != Form::Any && operation.successors.is_empty())
    else {
        return Ok(None);
    };
    if is_uninterpreted_cast(operation) {
        return Ok(None);
    }
    let mut attributes = operation.attributes.clone();
    let wrong = |attribute: &str| Error::invalid(span, format!("`{name}` needs a valid attribute `{attribute}`"));
    if kind == OpKind::Alloca
        && attributes.take(SEGMENTS).is_some_and(|given| given != segments(operation.operands.len()))
    {
        return Ok(None);
    }

    let mut flags = if name == kind.name() { Flags::NONE } else { Flags::INDEX_DIALECT };
    let allowed = if name == kind.name() { kind.flags() } else { Flags::NONE };
    for set in FLAG_SETS.iter().filter(|set| allowed.has(set.all)) {
        if let Some(value) = attributes.take(set.attribute) {
            flags = flags | set.decode(&value).ok_or_else(|| wrong(set.attribute))?;
        }
    }
    if allowed.has(Flags::EXACT) && attributes.take(EXACT).is_some() {
        flags = flags | Flags::EXACT;
    }

    let result = operation.results.first().map_or(Type::I1, |result| result.ty);
    let attr = match property(kind, flags) {
        None => Attr::None,
        Some(Property::Word(words)) => match attributes.take(words.attribute) {
            None if kind.takes_rounding() => Attr::None,
            value => value
                .and_then(|value| from_word(kind, words, words.decode(&value)?, result))
                .ok_or_else(|| wrong(words.attribute))?,
        },
        Some(Property::Named(key)) => match (kind, attributes.take(key)) {
            (OpKind::For, unsigned) => unsigned.map_or(Attr::None, |_| Attr::Unsigned),
            (_, native) if kind.is_inexact() => native.map_or(Attr::None, |_| Attr::Native),
            (OpKind::Constant, Some(value)) if value.ty() == Some(result) => match value {
                Attribute::Number(_, bits) => Attr::Bits(bits),
                Attribute::Dense(_, bits) => Attr::elements(bits),
                other => Attr::Opaque(Box::new(other)),
            },
            (OpKind::Extract | OpKind::Insert | OpKind::Switch, Some(Attribute::DenseArray(Type::I64, items))) => {
                Attr::Integers(items)
            }
            (OpKind::Assert | OpKind::FailureCode, Some(Attribute::String(cause))) => match attributes.take(CAPTIONS) {
                None => Attr::Message(cause),
                Some(captions) => reports::read(cause, &captions).ok_or_else(|| wrong(CAPTIONS))?,
            },
            (OpKind::Call | OpKind::GetGlobal, Some(Attribute::Symbol(symbol))) => match (kind, symbols.get(&symbol)) {
                (OpKind::Call, Some(&Symbol::Function(id, Definer::Func))) => Attr::Callee(id),
                (OpKind::GetGlobal, Some(Symbol::Table(table))) => Attr::Table(table.clone()),
                (OpKind::GetGlobal, Some(Symbol::Other)) => return Ok(None),
                _ => {
                    let what = if kind == OpKind::Call { "`func.func`" } else { "global" };
                    return Err(Error::invalid(span, format!("`@{symbol}` is not a {what} of this module")));
                }
            },
            _ => return Err(wrong(key)),
        },
    };
    Ok(Some((kind, attr, Notes { flags, attributes })))
}

fn segments(sizes: usize) -> Attribute {
    Attribute::DenseArray(Type::I32, [sizes as u64, 0].into())
}

/// All the attributes of `op`. `symbol` names the function or table that it refers to.
pub(super) fn write(function: &Function, op: &Op, symbol: impl FnOnce() -> Arc<str>) -> Dictionary {
    let Notes { flags, mut attributes } = op.notes.clone();
    for set in FLAG_SETS.iter().filter(|set| flags & set.all != Flags::NONE) {
        attributes.set(set.attribute, set.encode(flags));
    }
    if flags.has(Flags::EXACT) {
        attributes.set(EXACT, Attribute::Unit);
    }
    if op.kind == OpKind::Alloca {
        attributes.set(SEGMENTS, segments(op.operands.len()));
    }

    let result = op.results.first().map_or(Type::I1, |&result| function.ty(result));
    let (key, value) = match property(op.kind, flags) {
        None => return attributes,
        Some(Property::Word(words)) => {
            let place = (0..words.words.len())
                .find(|&place| from_word(op.kind, words, place, result).as_ref() == Some(&op.attr));
            (words.attribute, place.map(|place| words.encode(place)))
        }
        Some(Property::Named(key)) => (
            key,
            match &op.attr {
                Attr::Bits(bits) if result.is_scalar() => Some(Attribute::Number(result, *bits)),
                Attr::Bits(bits) => Some(Attribute::Dense(result, [*bits].into())),
                Attr::Elements(bits) => Some(Attribute::Dense(result, bits.clone())),
                Attr::Opaque(value) => Some((**value).clone()),
                Attr::Integers(items) => Some(Attribute::DenseArray(Type::I64, items.clone())),
                Attr::Message(_) | Attr::Report(_) => op.attr.cause().cloned().map(Attribute::String),
                Attr::Callee(_) | Attr::Table(_) => Some(Attribute::Symbol(symbol())),
                Attr::Unsigned | Attr::Native => Some(Attribute::Unit),
                _ => None,
            },
        ),
    };
    value.into_iter().for_each(|value| attributes.set(key, value));
    attributes
}
