//! Assertions whose messages are formatted. The kernel reports the values, and a closure makes the text on the host.
//!
//! The report also names each value, since a bundle has no closure and shows them beside the format string.

use std::any::TypeId;
use std::collections::HashSet;
use std::fmt::Debug;
use std::sync::Arc;

use vulp_ir::{
    Builder, Caption, Copier, Form, Formatter, Formatters, Function, MAX_REPORTED, Notation, Op, OpKind, Report,
    Result, Rewrite, Type, Value, Values, rewrite,
};

use super::print::{Format, erase, push_scalars};
use super::tracer::{NodeId, Tracer, at_caller, with_tracer};
use super::{ParameterType, Val, tuple, unit};
use crate::types::{Data, Shape};

/// The values of a message: `()`, or the earlier ones and one more in a pair.
pub trait MessageValues: Data {
    /// The type of each.
    fn types() -> Vec<ParameterType>;
}

impl MessageValues for () {
    fn types() -> Vec<ParameterType> {
        Vec::new()
    }
}

impl<Earlier: MessageValues, Last: Data> MessageValues for (Earlier, Last) {
    fn types() -> Vec<ParameterType> {
        let mut types = Earlier::types();
        types.push(ParameterType::value::<Last>());
        types
    }
}

/// Tells closures apart: by what they take, and by their address.
type ClosureId = (TypeId, usize);

/// A part of a failure's text, and the scalars that it is made from.
pub struct MessagePart {
    closure: ClosureId,
    format: Format,
    /// The caption and the type of each scalar. It is empty if there are too many.
    scalars: Vec<(Caption, Type)>,
    scalar_count: u64,
    /// Each as it is reported.
    values: Vec<Value>,
}

impl MessagePart {
    /// A part that has no values yet.
    fn new<T: MessageValues>(names: &[&str], format: fn(T) -> String) -> Self {
        let scalar_count = T::__shape().scalar_count();
        let scalars = if scalar_count <= MAX_REPORTED as u64 { captions(names, &T::types()) } else { Vec::new() };
        let closure = (TypeId::of::<T>(), format as usize);
        Self { closure, format: erase(format), scalars, scalar_count, values: Vec::new() }
    }

    /// The scalars of `node`, as they are reported.
    fn reportable(&self, tracer: &mut Tracer, node: NodeId) -> Vec<Value> {
        let mut scalars = Vec::new();
        if !self.scalars.is_empty() {
            let node = tracer.node(node);
            push_scalars(&mut tracer.flow, &node, &mut scalars);
        }
        scalars.into_iter().map(|scalar| tracer.flow.reportable(scalar)).collect()
    }

    /// Takes its values from `node`, and ends the branch that computes those unless `condition` holds.
    #[track_caller]
    fn close_branch(mut self, condition: Value, node: NodeId) -> Self {
        at_caller(|tracer| {
            let values = self.reportable(tracer, node);
            let flow = &mut tracer.flow;
            let mut variables = Vec::new();
            for value in values {
                let ty = flow.ty(value);
                let variable = flow.variable(ty);
                flow.write(variable, value);
                variables.push(variable);
            }
            flow.close_if(condition);
            self.values = variables.into_iter().map(|variable| flow.read(variable)).collect();
        });
        self
    }
}

/// The caption and the type of each scalar of some values.
fn captions(names: &[&str], types: &[ParameterType]) -> Vec<(Caption, Type)> {
    let mut scalars = Vec::new();
    for (name, ty) in names.iter().zip(types) {
        push_captions((*name).to_owned(), &ty.shape, is_signed(ty.id), &mut scalars);
    }
    scalars
}

/// `None` unless the type is an integer itself. A shape does not tell which of its integers have signs.
fn is_signed(ty: TypeId) -> Option<bool> {
    macro_rules! is_one_of {
        ($($integer:ty),*) => { [$(TypeId::of::<$integer>()),*].contains(&ty) };
    }
    let is_signed = is_one_of!(i8, i16, i32, i64, isize);
    (is_signed || is_one_of!(u8, u16, u32, u64, usize)).then_some(is_signed)
}

fn push_captions(name: String, shape: &Shape, is_signed: Option<bool>, scalars: &mut Vec<(Caption, Type)>) {
    let &Shape::Scalar(ty) = shape else {
        for (index, part) in shape.parts().enumerate() {
            let name =
                if let Shape::Array(..) = shape { format!("{name}[{index}]") } else { format!("{name}.{index}") };
            push_captions(name, part, None, scalars);
        }
        return;
    };
    let notation = match Notation::of(ty, is_signed == Some(true)) {
        Notation::Unsigned if is_signed.is_none() => Notation::Hexadecimal,
        notation => notation,
    };
    scalars.push((Caption { name, notation }, ty));
}

/// The user's own message. As on the host, its `values` are computed only if `condition` is false.
#[track_caller]
pub fn message<T: MessageValues>(
    condition: Val<bool>,
    names: &[&str],
    values: impl FnOnce() -> Val<T>,
    format: fn(T) -> String,
) -> MessagePart {
    let condition = open_else(condition);
    let values = values();
    MessagePart::new(names, format).close_branch(condition, values.id())
}

/// Starts the `else` of a branch whose first arm is empty, and gives its condition.
#[track_caller]
fn open_else(condition: Val<bool>) -> Value {
    at_caller(|tracer| {
        let condition = tracer.scalar(condition.id());
        tracer.flow.open();
        tracer.flow.open();
        condition
    })
}

/// What `assert_eq!` and `assert_ne!` add to the user's message.
pub fn both_sides<T: Data + Debug>(left: Val<T>, right: Val<T>) -> MessagePart {
    let format = |(((), left), right): (((), T), T)| format!("\n  left: {left:?}\n right: {right:?}");
    let mut part = MessagePart::new(&["left", "right"], format);
    let values = tuple((tuple((unit(), left)), right));
    part.values = with_tracer(|tracer| part.reportable(tracer, values.id()));
    part
}

/// The formatters of the kernel that is being traced.
#[derive(Default)]
pub(super) struct Messages {
    /// What each was made from. The copies of one assertion share a formatter, so that they stay alike.
    sources: Vec<(&'static str, Vec<ClosureId>)>,
    formatters: Vec<Formatter>,
}

impl Messages {
    /// The number of the formatter for `opening` and then `parts`.
    fn number(&mut self, opening: &'static str, parts: &[MessagePart]) -> u32 {
        let source = (opening, parts.iter().map(|part| part.closure).collect());
        let number = self.sources.iter().position(|known| *known == source).unwrap_or(self.sources.len());
        if number == self.sources.len() {
            self.sources.push(source);
            self.formatters.push(formatter(opening, parts));
        }
        number as u32
    }

    /// Gives `kernel` its formatters. Also keeps the branches that compute their values, which would otherwise become
    /// selects, and cost time where nothing fails.
    pub(super) fn attach(self, mut kernel: Function) -> Result<Function> {
        if self.formatters.is_empty() {
            return Ok(kernel);
        }
        kernel.formatters = Formatters(self.formatters.into());
        let assertions = kernel.all_ops().filter(|op| op.attr.formatter().is_some());
        let reported = assertions.flat_map(|op| &op.operands[1..]).copied().collect();
        rewrite(&kernel, &mut KeepBranches { reported })
    }
}

struct KeepBranches {
    reported: HashSet<Value>,
}

impl Rewrite for KeepBranches {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let results = copier.keep(self, b, op, operands)?;
        let is_for_message = op.kind == OpKind::If && op.results.iter().all(|result| self.reported.contains(result));
        let computes = || copier.source.walk_inside(op).any(|inner| !matches!(inner.kind.form(), Form::Convert(_)));
        if is_for_message && !op.results.is_empty() && computes() {
            b.keep_branch();
        }
        Ok(results)
    }
}

fn formatter(opening: &'static str, parts: &[MessagePart]) -> Formatter {
    let formats = Vec::from_iter(parts.iter().map(|part| part.format.clone()));
    let types = Vec::from_iter(parts.iter().flat_map(|part| &part.scalars).map(|&(_, ty)| ty));
    Arc::new(move |reported| {
        let mut scalars = reported.iter().zip(&types).map(|(&bits, &ty)| own_bits(bits, ty));
        let mut text = opening.to_owned();
        for format in &formats {
            text += &format(&mut || scalars.next().unwrap_or(0));
        }
        text
    })
}

/// The bits of a scalar of type `ty`, from those that were reported. A short float is reported as an f32.
fn own_bits(reported: u64, ty: Type) -> u64 {
    if ty.is_float() && ty.bits() < 32 { ty.float_bits(f32::from_bits(reported as u32).into()) } else { reported }
}

/// Fails the launch unless `condition` holds. The text is `opening`, the `message` whose format string is `format`, and
/// the `sides` if there is room for them.
#[track_caller]
pub fn check_formatted(
    condition: Val<bool>,
    opening: &'static str,
    format: &str,
    message: MessagePart,
    sides: Option<MessagePart>,
) -> Val<()> {
    at_caller(|tracer| {
        let count = message.scalar_count;
        let Some(room) = (MAX_REPORTED as u64).checked_sub(count) else {
            return tracer.refuse(format!(
                "a failure can report {MAX_REPORTED} scalars, but this message has {count}. \
                 Leave some out, or print them with `eprintln!`"
            ));
        };
        let mut parts = vec![message];
        parts.extend(sides.filter(|sides| sides.scalar_count <= room));

        let condition = tracer.scalar(condition.id());
        let values = Vec::from_iter(parts.iter().flat_map(|part| &part.values).copied());
        if values.is_empty() {
            return tracer.flow.assert(condition, &formatter(opening, &parts)(&[]));
        }
        let report = Report {
            cause: format!("{opening}{format}").into(),
            captions: parts.iter().flat_map(|part| &part.scalars).map(|(caption, _)| caption.clone()).collect(),
            formatter: Some(tracer.messages.number(opening, &parts)),
        };
        tracer.flow.assert_reporting(condition, report, &values);
    });
    unit()
}
