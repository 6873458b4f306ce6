//! The kernel of one op, which an [`Operation`](crate::Operation) launches.

use vulp_ir::{Form, Function, OpKind, Type, elementwise_kernel};

use super::{Body, Parameter, ScalarType, Size};
use crate::{Error, Result};

/// It takes a buffer of this type for each operand, and then one for the results.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Elementwise(pub OpKind, pub Type);

impl Elementwise {
    pub(crate) fn build(self) -> Result<Function> {
        let Self(op, ty) = self;
        elementwise_kernel(op, ty).ok_or_else(|| Error::invalid(format!("`{}` does not take {ty}", op.name())))
    }

    pub(crate) fn to_body(self) -> Result<Body> {
        let Self(op, ty) = self;
        let function = self.build()?;
        let list = |ty| Parameter::new(vec![ScalarType::new(ty)], Some(vec![Size::Any]));
        let mut parameters = vec![list(ty); function.body.arguments.len() - 1];
        parameters.push(list(if op.form() == Form::Test { Type::I1 } else { ty }));
        Ok(Body::built(parameters, function))
    }
}
