//! Expressions, and the checks on their types.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::Operator;
use super::number::{Dtype, Number};
use super::plan::Plan;
use crate::buffer::RawBuffer;
use crate::{Buffer, Call, Element, Error, ErrorKind, Result};

/// The most operators in one expression. It also bounds the recursion in dropping one.
pub(super) const MAX_OPERATORS: usize = 1000;

/// [Operators](Operator) applied to buffers and numbers. It runs as one kernel, which reads each buffer once.
///
/// Make one from a `&Buffer` or a number with [`From`], and combine them with Rust's operators, the methods, or
/// [`Operator::apply`]. Nothing runs, and no mistake is reported, until [`call`](Self::call).
///
/// - The operands of an operator have one type. A number takes the type of the others, rounded if that is a float.
/// - Numbers are passed at launch. An expression of the same form with other numbers and buffers is the same kernel.
/// - A clone is cheap, and is computed once however often it is used.
/// - An expression can have 1,000 operators.
#[derive(Clone)]
#[must_use = "nothing runs until its `call` is given to `Device::launch`"]
pub struct Expr<'a>(Result<Arc<Node<'a>>>);

/// An operator or a leaf, whose types have been checked.
pub(super) struct Node<'a> {
    pub dtype: Dtype,
    /// The most operators between it and a leaf.
    depth: usize,
    pub kind: NodeKind<'a>,
}

pub(super) enum NodeKind<'a> {
    Buffer(&'a RawBuffer),
    /// What the output holds beforehand.
    Output,
    Number(Number),
    /// With its operands, and where the user's program applied it.
    Apply(Operator, Vec<Arc<Node<'a>>>, &'static Location<'static>),
}

impl<'a> Expr<'a> {
    /// What the buffer given to [`call`](Self::call) holds beforehand, for updating it in place.
    pub fn output<T: Element>() -> Self {
        Self(Ok(Node::leaf(Dtype::of::<T>(), NodeKind::Output)))
    }

    /// A call that stores element `i` of the expression to element `i` of `output`, for each invocation `i`.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](ErrorKind::Unsupported) if a type does not implement an operator, or there are too many
    /// operators. [`InvalidArgument`](ErrorKind::InvalidArgument) if the types or the buffers' lengths differ, or an
    /// operator has the wrong number of operands. An integer division by zero fails the launch itself.
    pub fn call<'b, T: Element>(&self, output: &'b mut Buffer<T>) -> Result<Call<'b>>
    where
        'a: 'b,
    {
        let root = self.0.clone()?;
        let dtype = Dtype::of::<T>();
        match root.with_dtype(dtype) {
            Some(root) => Plan::call(&root, &output.raw),
            None => Err(Error::invalid(format!("the expression is {root}, but its output holds {dtype}"))),
        }
    }
}

impl Operator {
    /// The operator applied to `operands`. If it does not take them, [`Expr::call`] says so.
    #[track_caller]
    pub fn apply<'a>(self, operands: impl IntoIterator<Item = impl Into<Expr<'a>>>) -> Expr<'a> {
        let operands: Result<_> = operands.into_iter().map(|operand| operand.into().0).collect();
        let location = Location::caller();
        Expr(operands.and_then(|operands| Node::apply(self, operands, location)))
    }
}

impl<'a> Node<'a> {
    fn leaf(dtype: Dtype, kind: NodeKind<'a>) -> Arc<Self> {
        Arc::new(Self { dtype, depth: 0, kind })
    }

    /// Checks the operands, and converts the numbers among them.
    fn apply(
        operator: Operator,
        mut operands: Vec<Arc<Self>>,
        location: &'static Location<'static>,
    ) -> Result<Arc<Self>> {
        let arity = operator.arity();
        if operands.len() != arity {
            let noun = if arity == 1 { "operand" } else { "operands" };
            return Err(Error::invalid(format!("`{operator}` takes {arity} {noun}, not {}", operands.len())));
        }
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        if depth > MAX_OPERATORS {
            return Err(too_large());
        }

        // The first buffer or operator decides the type, or else the first number. A condition has no say.
        let values = if operator == Operator::Where { &operands[1..] } else { &operands[..] };
        let dtype = values.iter().find(|value| !value.is_number()).unwrap_or(&values[0]).dtype;
        if !operator.takes(dtype) {
            let message = format!("`{operator}` is unsupported for {dtype}. It takes {}", operator.type_names());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }

        for (position, operand) in operands.iter_mut().enumerate() {
            let wanted = match (operator, position) {
                (Operator::Where, 0) => Dtype::of::<bool>(),
                // PyTorch does not round the slope to 16 bits.
                (Operator::LeakyRelu, 1) if dtype.ty.is_short() && operand.is_number() => Dtype::of::<f32>(),
                _ => dtype,
            };
            *operand = operand.with_dtype(wanted).ok_or_else(|| {
                Error::invalid(format!("operand {} of `{operator}` must be {wanted}, but is {operand}", position + 1))
            })?;
        }

        let dtype = if operator.is_test() { Dtype::of::<bool>() } else { dtype };
        Ok(Arc::new(Self { dtype, depth, kind: NodeKind::Apply(operator, operands, location) }))
    }

    fn is_number(&self) -> bool {
        matches!(self.kind, NodeKind::Number(_))
    }

    /// The node as a `dtype`, if it is one or is a number that can be converted.
    fn with_dtype(self: &Arc<Self>, dtype: Dtype) -> Option<Arc<Self>> {
        match self.kind {
            _ if self.dtype == dtype => Some(self.clone()),
            NodeKind::Number(number) => Some(Self::leaf(dtype, NodeKind::Number(number.to(dtype)?))),
            _ => None,
        }
    }
}

/// The error for more than [`MAX_OPERATORS`].
pub(super) fn too_large() -> Error {
    let message = format!("an expression can have {MAX_OPERATORS} operators. Store a part of this one in a buffer");
    Error::new(ErrorKind::Unsupported, message)
}

impl<'a, T: Element> From<&'a Buffer<T>> for Expr<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self(Ok(Node::leaf(Dtype::of::<T>(), NodeKind::Buffer(&buffer.raw))))
    }
}

impl<T: Element> From<T> for Expr<'_> {
    fn from(number: T) -> Self {
        Self(Ok(Node::leaf(Dtype::of::<T>(), NodeKind::Number(Number::new(number)))))
    }
}

impl From<&Self> for Expr<'_> {
    fn from(expression: &Self) -> Self {
        expression.clone()
    }
}

/// For an error about its type.
impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            NodeKind::Number(number) => write!(f, "the number {number}"),
            _ => self.dtype.fmt(f),
        }
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok(root) => write!(f, "Expr({root})"),
            Err(error) => write!(f, "Expr({error:?})"),
        }
    }
}
