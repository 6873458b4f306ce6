//! Expressions, and the checks on their types.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::Operator;
use super::number::{Kind, Number};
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

pub(super) struct Node<'a> {
    pub kind: Kind,
    /// The most operators between it and a leaf.
    depth: usize,
    pub form: Form<'a>,
}

pub(super) enum Form<'a> {
    Buffer(&'a RawBuffer),
    Output,
    Number(Number),
    Apply(Operator, Vec<Arc<Node<'a>>>, &'static Location<'static>),
}

impl<'a> Expr<'a> {
    /// What the buffer given to [`call`](Self::call) holds beforehand, for updating it in place.
    pub fn output<T: Element>() -> Self {
        Self(Ok(Node::leaf(Kind::of::<T>(), Form::Output)))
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
        let kind = Kind::of::<T>();
        match root.as_kind(kind) {
            Some(root) => Plan::call(&root, &output.raw),
            None => Err(Error::invalid(format!("the expression is {root}, but its output holds {kind}"))),
        }
    }
}

impl Operator {
    /// The operator applied to `operands`. If it does not take them, [`Expr::call`] says so.
    #[track_caller]
    pub fn apply<'a>(self, operands: impl IntoIterator<Item = impl Into<Expr<'a>>>) -> Expr<'a> {
        let operands = operands.into_iter().map(|operand| operand.into().0);
        let place = Location::caller();
        Expr(operands.collect::<Result<_>>().and_then(|operands| Node::apply(self, operands, place)))
    }
}

impl<'a> Node<'a> {
    fn leaf(kind: Kind, form: Form<'a>) -> Arc<Self> {
        Arc::new(Self { kind, depth: 0, form })
    }

    fn apply(operator: Operator, mut operands: Vec<Arc<Self>>, place: &'static Location<'static>) -> Result<Arc<Self>> {
        let arity = operator.arity();
        if operands.len() != arity {
            let noun = if arity == 1 { "operand" } else { "operands" };
            return Err(Error::invalid(format!("`{operator}` takes {arity} {noun}, not {}", operands.len())));
        }
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        if depth > MAX_OPERATORS {
            return Err(too_large());
        }
        let values = &operands[usize::from(operator == Operator::Where)..];
        let kind = values.iter().find(|value| !value.is_number()).unwrap_or(&values[0]).kind;
        if !operator.takes(kind) {
            let message = format!("`{operator}` is unsupported for {kind}. It takes {}", operator.type_names());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        for (position, operand) in operands.iter_mut().enumerate() {
            let wanted = match (operator, position) {
                (Operator::Where, 0) => Kind::of::<bool>(),
                // PyTorch does not round the slope to 16 bits.
                (Operator::LeakyRelu, 1) if kind.ty.is_short() && operand.is_number() => Kind::of::<f32>(),
                _ => kind,
            };
            *operand = operand.as_kind(wanted).ok_or_else(|| {
                Error::invalid(format!("operand {} of `{operator}` must be {wanted}, but is {operand}", position + 1))
            })?;
        }
        let kind = if operator.is_test() { Kind::of::<bool>() } else { kind };
        Ok(Arc::new(Self { kind, depth, form: Form::Apply(operator, operands, place) }))
    }

    fn is_number(&self) -> bool {
        matches!(self.form, Form::Number(_))
    }

    /// Only a number is converted.
    fn as_kind(self: &Arc<Self>, kind: Kind) -> Option<Arc<Self>> {
        match self.form {
            _ if self.kind == kind => Some(self.clone()),
            Form::Number(number) => Some(Self::leaf(kind, Form::Number(number.to(kind)?))),
            _ => None,
        }
    }
}

pub(super) fn too_large() -> Error {
    let message = format!("an expression can have {MAX_OPERATORS} operators. Store a part of this one in a buffer");
    Error::new(ErrorKind::Unsupported, message)
}

impl<'a, T: Element> From<&'a Buffer<T>> for Expr<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self(Ok(Node::leaf(Kind::of::<T>(), Form::Buffer(&buffer.raw))))
    }
}

impl<T: Element> From<T> for Expr<'_> {
    fn from(number: T) -> Self {
        Self(Ok(Node::leaf(Kind::of::<T>(), Form::Number(Number::new(number)))))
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
        match self.form {
            Form::Number(number) => write!(f, "the number {number}"),
            _ => self.kind.fmt(f),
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
