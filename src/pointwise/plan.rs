//! An expression without its buffers and numbers, which is all that its kernel depends on.

use std::hash::Hash;
use std::panic::Location;
use std::ptr;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vulp_ir::{Attr, Builder, Function, OpKind, Span, Type, Value};
use xxhash_rust::xxh3::Xxh3Default;

use super::expression::{Form, MAX_OPERATORS, Node, too_large};
use super::{Operator, meaning};
use crate::buffer::RawBuffer;
use crate::device::KernelId;
use crate::kernel::{Body, Parameter, ScalarType, Size};
use crate::launch::{Callee, Launchable};
use crate::{Call, Error, Result};

pub(super) struct Plan {
    /// Each comes after its operands, and the last is the result.
    steps: Vec<Step>,
    output: Type,
    hash: u128,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    /// The call's input with this number.
    Load(usize, Type),
    LoadOutput(Type),
    /// The call's scalar with this number.
    Scalar(usize, Type),
    /// With the steps that are its operands, and if it can fail, the place in the user's program for the error.
    Apply(Operator, SmallVec<[u32; 3]>, Option<&'static Location<'static>>),
}

impl Plan {
    const NAME: &str = "pointwise";

    /// Walks the expression without recursion, and makes one step of the parts that are the same. Numbers are the same
    /// only if they are one node: their values must not decide the kernel.
    pub(super) fn call<'a>(root: &Node<'a>, output: &'a RawBuffer) -> Result<Call<'a>> {
        let mut plan = Self { steps: Vec::new(), output: root.kind.ty, hash: 0 };
        let mut buffers = SmallVec::<[&RawBuffer; 8]>::new();
        let mut scalars = SmallVec::new();
        let mut of_node = FxHashMap::<*const Node<'a>, u32>::default();
        let mut of_step = FxHashMap::default();
        let mut path = vec![root];
        let mut operators = 0;
        let mut hasher = Xxh3Default::new();

        while let Some(&node) = path.last() {
            let step = match node.form {
                Form::Apply(operator, ref operands, place) => {
                    let step_of = |operand| of_node.get(&ptr::from_ref::<Node<'a>>(operand)).copied().ok_or(operand);
                    match operands.iter().map(|operand| step_of(&**operand)).collect() {
                        Ok(steps) => {
                            Step::Apply(operator, steps, meaning::may_fail(operator, node.kind.ty).then_some(place))
                        }
                        Err(waiting) => {
                            path.push(waiting);
                            continue;
                        }
                    }
                }
                Form::Buffer(buffer) => {
                    let known = buffers.iter().position(|&known| ptr::eq(known, buffer));
                    let number = known.unwrap_or(buffers.len());
                    buffers.extend(known.is_none().then_some(buffer));
                    Step::Load(number, node.kind.ty)
                }
                Form::Output if node.kind != root.kind => {
                    let taken = node.kind;
                    let held = root.kind;
                    return Err(Error::invalid(format!("`Expr::output` takes it for {taken}, but it holds {held}")));
                }
                Form::Output => Step::LoadOutput(node.kind.ty),
                Form::Number(number) => {
                    scalars.push(number.bits);
                    Step::Scalar(scalars.len() - 1, node.kind.ty)
                }
            };
            operators += usize::from(matches!(step, Step::Apply(..)));
            if operators > MAX_OPERATORS {
                return Err(too_large());
            }
            let number = *of_step.entry(step).or_insert_with_key(|step| {
                step.hash(&mut hasher);
                plan.steps.push(step.clone());
                plan.steps.len() as u32 - 1
            });
            of_node.insert(node, number);
            path.pop();
        }

        check_lengths(&buffers, output)?;
        buffers.push(output);
        plan.hash = hasher.digest128();
        let mut call = Call::new(Callee::Shared(Arc::new(plan)));
        call.buffers = buffers;
        call.scalars = scalars;
        Ok(call)
    }

    /// The buffers and numbers in the order in which the expression first has them, and then the output.
    fn parameters(&self) -> Vec<Parameter> {
        let parameter = |step: &Step| match *step {
            Step::Load(_, ty) => Some(operand(ty, true)),
            Step::Scalar(_, ty) => Some(operand(ty, false)),
            Step::LoadOutput(_) | Step::Apply(..) => None,
        };
        self.steps.iter().filter_map(parameter).chain([operand(self.output, true)]).collect()
    }

    fn build(&self) -> Result<Function> {
        let mut b = Builder::new(Self::NAME, true);
        let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
        let parameter = |step: &Step| match *step {
            Step::Load(_, ty) => Some(b.parameter(Type::buffer(ty.stored()))),
            Step::Scalar(_, ty) => Some(b.parameter(ty)),
            _ => None,
        };
        let parameters: Vec<_> = self.steps.iter().map(parameter).collect();
        let output = b.parameter(Type::buffer(self.output.stored()));
        let position = |b: &mut Builder, buffer| {
            let length = b.length(buffer);
            b.checked_position(id, length)
        };
        let load = |b: &mut Builder, buffer, ty| {
            let position = position(b, buffer);
            let stored = b.load(buffer, position);
            b.unpack(stored, ty)
        };

        let mut values: Vec<Value> = Vec::with_capacity(self.steps.len());
        for (step, parameter) in self.steps.iter().zip(parameters) {
            let parameter = parameter.unwrap_or(output);
            values.push(match *step {
                Step::Load(_, ty) => load(&mut b, parameter, ty),
                Step::LoadOutput(ty) => load(&mut b, output, ty),
                Step::Scalar(..) => parameter,
                Step::Apply(operator, ref operands, place) => {
                    let operands: Vec<_> = operands.iter().map(|&step| values[step as usize]).collect();
                    b.span = place.map(span).unwrap_or_default();
                    let result = meaning::build(&mut b, operator, &operands);
                    b.span = Span::default();
                    result.map_err(|error| Error::compiling(Self::NAME, error))?
                }
            });
        }
        let result = b.pack(values[values.len() - 1]);
        let position = position(&mut b, output);
        b.store(result, output, position);
        Ok(b.finish(&[]))
    }
}

impl Launchable for Plan {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn id(&self) -> KernelId {
        KernelId::Hash(self.hash)
    }

    fn body(&self, _: bool) -> Result<Body> {
        Ok(Body::built(self.parameters(), self.build()?))
    }
}

/// An expression's integers are signed, and its buffers have one length.
fn operand(ty: Type, is_buffer: bool) -> Parameter {
    let scalar = match ScalarType::new(ty) {
        ScalarType::Signless(ty) => ScalarType::Signed(ty),
        plain => plain,
    };
    Parameter::new(vec![scalar], is_buffer.then(|| vec![Size::Named("n".to_owned())]))
}

fn span(place: &Location<'_>) -> Span {
    Span { file: Some(place.file().into()), line: place.line(), column: place.column(), location: None }
}

fn check_lengths(inputs: &[&RawBuffer], output: &RawBuffer) -> Result<()> {
    inputs.iter().chain([&output]).try_for_each(|buffer| buffer.check_inside())?;
    match inputs.iter().find(|input| input.len != output.len) {
        Some(input) => Err(Error::invalid(format!(
            "an expression's buffers must have one length, but its output has {} elements and an input has {}",
            output.len, input.len
        ))),
        None => Ok(()),
    }
}
