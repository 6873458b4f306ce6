//! An expression without its buffers and numbers, which is all that its kernel depends on.
//!
//! A plan is made for every launch, and its hash finds the kernel. Its IR is built only if there is none yet.

use std::hash::Hash;
use std::panic::Location;
use std::ptr;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vulp_ir::{Attr, Builder, Function, OpKind, ScalarPlace, Span, Type, Value};
use xxhash_rust::xxh3::Xxh3Default;

use super::expression::{MAX_OPERATORS, Node, NodeKind, too_large};
use super::{Operator, semantics};
use crate::buffer::RawBuffer;
use crate::device::KernelId;
use crate::kernel::{Body, Parameter, ScalarType, Size};
use crate::launch::{Callee, Launchable};
use crate::{Call, Error, Result};

/// An expression as a list of steps.
pub(super) struct Plan {
    /// Each comes after its operands, and the last is the result.
    steps: Vec<Step>,
    output: Type,
    /// That of the steps.
    hash: u128,
}

/// One value that an invocation computes.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    /// Its element of the call's buffer with this index.
    Load(usize, Type),
    /// Its element of the output, beforehand.
    LoadOutput(Type),
    /// The call's scalar with this index.
    Scalar(usize, Type),
    /// With the steps that are its operands, and if it can fail, the location in the user's program for the error.
    Apply(Operator, SmallVec<[u32; 3]>, Option<&'static Location<'static>>),
}

impl Plan {
    const NAME: &str = "pointwise";

    /// The call that stores `root` to `output`.
    ///
    /// It walks the expression without recursion, and makes one step of the parts that are the same. Numbers are the same
    /// only if they are one node: their values must not decide the kernel.
    pub(super) fn call<'a>(root: &Node<'a>, output: &'a RawBuffer) -> Result<Call<'a>> {
        let mut steps = Vec::new();
        let mut buffers = SmallVec::<[&RawBuffer; 8]>::new();
        let mut scalars = SmallVec::new();
        let mut index_of_node = FxHashMap::<*const Node<'a>, u32>::default();
        let mut index_of_step = FxHashMap::default();
        let mut operators = 0;

        // A node stays on the stack until all its operands have their steps.
        let mut stack = vec![root];
        'walk: while let Some(&node) = stack.last() {
            let ty = node.dtype.ty;
            let step = match node.kind {
                NodeKind::Apply(operator, ref operands, location) => {
                    let mut indices = SmallVec::new();
                    for operand in operands {
                        let Some(&index) = index_of_node.get(&Arc::as_ptr(operand)) else {
                            stack.push(operand);
                            continue 'walk;
                        };
                        indices.push(index);
                    }
                    operators += 1;
                    if operators > MAX_OPERATORS {
                        return Err(too_large());
                    }
                    Step::Apply(operator, indices, semantics::may_fail(operator, ty).then_some(location))
                }
                NodeKind::Buffer(buffer) => {
                    let index = buffers.iter().position(|&known| ptr::eq(known, buffer)).unwrap_or(buffers.len());
                    if index == buffers.len() {
                        buffers.push(buffer);
                    }
                    Step::Load(index, ty)
                }
                NodeKind::Output if node.dtype != root.dtype => {
                    let message = format!("`Expr::output` takes it for {}, but it holds {}", node.dtype, root.dtype);
                    return Err(Error::invalid(message));
                }
                NodeKind::Output => Step::LoadOutput(ty),
                NodeKind::Number(number) => {
                    scalars.push(number.bits);
                    Step::Scalar(scalars.len() - 1, ty)
                }
            };

            let index = *index_of_step.entry(step).or_insert_with_key(|step| {
                steps.push(step.clone());
                steps.len() as u32 - 1
            });
            index_of_node.insert(node, index);
            stack.pop();
        }

        check_lengths(&buffers, output)?;
        buffers.push(output);

        let mut hasher = Xxh3Default::new();
        steps.hash(&mut hasher);
        let plan = Self { steps, output: root.dtype.ty, hash: hasher.digest128() };
        let mut call = Call::new(Callee::Shared(Arc::new(plan)));
        call.buffers = buffers;
        call.scalars = scalars;
        Ok(call)
    }

    /// The buffers and numbers in the order in which the expression first has them, and then the output.
    fn parameters(&self) -> Vec<Parameter> {
        // All the buffers have one length.
        let buffer = |ty| Parameter::new(signed(ty), Some(vec![Size::Named("n".to_owned())]));
        let parameter = |step: &Step| match *step {
            Step::Load(_, ty) => Some(buffer(ty)),
            Step::Scalar(_, ty) => Some(Parameter::new(signed(ty), None)),
            Step::LoadOutput(_) | Step::Apply(..) => None,
        };
        self.steps.iter().filter_map(parameter).chain([buffer(self.output)]).collect()
    }

    /// The kernel, in which each invocation does every step and stores the last one's value.
    fn build(&self) -> Result<Function> {
        let mut b = Builder::new(Self::NAME, true);
        let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
        let parameter = |step: &Step| match *step {
            Step::Load(_, ty) => Some(b.parameter(Type::buffer(ty.in_memory()))),
            Step::Scalar(_, ty) => Some(b.parameter(ty)),
            _ => None,
        };
        let parameters: Vec<_> = self.steps.iter().map(parameter).collect();
        let output = b.parameter(Type::buffer(self.output.in_memory()));

        let position = |b: &mut Builder, buffer| {
            let length = b.length(buffer);
            b.checked_position(id, length)
        };
        let mut values: Vec<Value> = Vec::with_capacity(self.steps.len());
        for (step, parameter) in self.steps.iter().zip(parameters) {
            // `LoadOutput` has no parameter of its own.
            let parameter = parameter.unwrap_or(output);
            values.push(match *step {
                Step::Load(_, ty) | Step::LoadOutput(ty) => {
                    let position = position(&mut b, parameter);
                    ScalarPlace::new(parameter, position, ty).load(&mut b)
                }
                Step::Scalar(..) => parameter,
                Step::Apply(operator, ref operands, location) => {
                    let operands: Vec<_> = operands.iter().map(|&step| values[step as usize]).collect();
                    b.span = location.map(span).unwrap_or_default();
                    let result = semantics::build(&mut b, operator, &operands);
                    b.span = Span::default();
                    result.map_err(|error| Error::compiling(Self::NAME, error))?
                }
            });
        }

        let position = position(&mut b, output);
        ScalarPlace::new(output, position, self.output).store(&mut b, values[values.len() - 1]);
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

/// The types of a parameter that is one `ty`. An expression's integers are signed.
fn signed(ty: Type) -> Vec<ScalarType> {
    vec![match ScalarType::new(ty) {
        ScalarType::Signless(ty) => ScalarType::Signed(ty),
        plain => plain,
    }]
}

fn span(location: &Location<'_>) -> Span {
    Span { file: Some(location.file().into()), line: location.line(), column: location.column(), ..Span::default() }
}

/// Checks that no buffer is a slice with a wrong range, and that all have one length.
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
