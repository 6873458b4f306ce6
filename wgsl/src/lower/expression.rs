//! Expressions.

use std::sync::Arc;

use naga::{Expression, Handle, Literal, RelationalFunction, Scalar, ScalarKind, TypeInner};
use vulp_ir::{OpKind, Type, Value};

use super::operators::{self, lanewise};
use super::place::{Place, SMALL_ARRAY, cases, select};
use super::{Item, Lanes, Lowering, bits, builtins, geometry};
use crate::Result;
use crate::shape::{Shape, ir_type};

impl<'a> Lowering<'a> {
    fn inner(&self, handle: Handle<Expression>) -> &'a TypeInner {
        self.frame.info[handle].ty.inner_with(&self.module.types)
    }

    /// Of a scalar, vector or matrix.
    pub(super) fn scalar(&self, handle: Handle<Expression>) -> Scalar {
        self.inner(handle).scalar().unwrap_or(Scalar::BOOL)
    }

    fn shape_of(&mut self, handle: Handle<Expression>) -> Result<Arc<Shape>> {
        self.shapes.resolved(&self.frame.info[handle].ty).map_err(|why| self.error(why))
    }

    pub(super) fn item(&mut self, handle: Handle<Expression>) -> Result<Item> {
        match self.frame.items.get(&handle) {
            Some(item) => Ok(item.clone()),
            // No statement evaluates a literal, a constant or a variable's address.
            None => self.expression(handle),
        }
    }

    pub(super) fn value(&mut self, handle: Handle<Expression>) -> Result<Lanes> {
        match self.item(handle)? {
            Item::Value(values) => Ok(values),
            Item::Kept(place) => self.load(&place),
            Item::Pointer(_) => Err(self.error("a pointer cannot be used as a value")),
        }
    }

    pub(super) fn values(&mut self, handles: impl IntoIterator<Item = Handle<Expression>>) -> Result<Vec<Lanes>> {
        handles.into_iter().map(|handle| self.value(handle)).collect()
    }

    pub(super) fn place(&mut self, handle: Handle<Expression>) -> Result<Place> {
        match self.item(handle)? {
            Item::Pointer(place) => Ok(place),
            _ => Err(self.error("a value cannot be used as a pointer")),
        }
    }

    pub(super) fn define(&mut self, handle: Handle<Expression>, item: Item) -> Result<()> {
        // It is put in an array once, and not at each use in a loop.
        let item = match item {
            Item::Value(values) if self.frame.indexed.contains(&handle) && !self.are_constant(&values) => {
                self.indexable(handle, values)?
            }
            item => item,
        };
        self.frame.items.insert(handle, item);
        Ok(())
    }

    fn indexable(&mut self, handle: Handle<Expression>, values: Lanes) -> Result<Item> {
        if values.len() as u64 <= SMALL_ARRAY {
            return Ok(Item::Value(values));
        }
        let shape = self.shape_of(handle)?;
        self.keep(shape, &values).map(Item::Kept)
    }

    pub(super) fn evaluate(&mut self, handle: Handle<Expression>) -> Result<()> {
        self.locate(self.frame.function.expressions.get_span(handle));
        let item = self.expression(handle)?;
        self.spend(if let Item::Value(values) = &item { values.len() as u64 } else { 1 })?;
        self.define(handle, item)
    }

    /// The value of an expression of the module's, which naga has reduced to literals and their compositions.
    pub(super) fn constant(&mut self, handle: Handle<Expression>) -> Result<Lanes> {
        if let Some(values) = self.constants.get(&handle) {
            return Ok(values.clone());
        }
        let values = self.constructed(&self.module.global_expressions[handle], Self::constant)?;
        self.spend(values.len() as u64)?;
        self.constants.insert(handle, values.clone());
        Ok(values)
    }

    /// What can stand both in a function and outside. `operand` gives the value of an expression in the same place.
    fn constructed(
        &mut self,
        expression: &Expression,
        operand: fn(&mut Self, Handle<Expression>) -> Result<Lanes>,
    ) -> Result<Lanes> {
        match *expression {
            Expression::Literal(literal) => {
                Ok([self.b.constant(ir_type(literal.scalar()), literal_bits(literal))].into())
            }
            Expression::Constant(constant) => self.constant(self.module.constants[constant].init),
            Expression::ZeroValue(ty) => self.shape(ty).and_then(|shape| self.zeros(&shape)),
            Expression::Splat { size, value } => Ok(operand(self, value)?.repeat(size as usize).into()),
            Expression::Compose { ty, ref components } => {
                self.shape(ty).and_then(|shape| self.admit(shape.size.lanes))?;
                Ok(components.iter().map(|&part| operand(self, part)).collect::<Result<Vec<_>>>()?.concat().into())
            }
            _ => Err(self.error("vulp cannot compile this expression")),
        }
    }

    fn expression(&mut self, handle: Handle<Expression>) -> Result<Item> {
        let expression = &self.frame.function.expressions[handle];
        let values = match *expression {
            Expression::GlobalVariable(variable) => {
                // naga does not count `let p = &x` as a use of `x`, and nothing can be reached through such a pointer.
                return Ok(self.globals.get(&variable).cloned().map_or(Item::Value(Lanes::default()), Item::Pointer));
            }
            Expression::LocalVariable(variable) => {
                return Ok(Item::Pointer(self.frame.locals[variable.index()].clone()));
            }
            Expression::AccessIndex { base, index } => return self.part(base, index),
            Expression::Access { base, index } => return self.element(base, index),
            Expression::Load { pointer } => {
                return self.place(pointer).and_then(|place| self.load(&place)).map(Item::Value);
            }
            Expression::ArrayLength(array) => vec![self.place(array)?.length(&mut self.b)],
            Expression::Swizzle { size, vector, pattern } => {
                let values = self.value(vector)?;
                pattern[..size as usize].iter().map(|&lane| values[lane as usize]).collect()
            }
            Expression::Unary { op, expr } => {
                lanewise(&[self.value(expr)?], |x| operators::unary(&mut self.b, op, x[0]))
            }
            Expression::Binary { op, left, right } => {
                let operands = self.values([left, right])?;
                let scalar = self.scalar(left);
                match geometry::inner_dimension(op, self.inner(left), self.inner(right)) {
                    Some(inner) => geometry::product(&mut self.b, &operands[0], &operands[1], inner),
                    None => lanewise(&operands, |x| operators::binary(&mut self.b, op, scalar, x[0], x[1])),
                }
            }
            Expression::Select { condition, accept, reject } => {
                lanewise(&self.values([condition, accept, reject])?, |x| self.b.select(x[0], x[1], x[2]))
            }
            Expression::Relational { fun, argument } => {
                let values = self.value(argument)?;
                match fun {
                    RelationalFunction::All => vec![operators::reduced(&mut self.b, OpKind::AndI, &values)],
                    RelationalFunction::Any => vec![operators::reduced(&mut self.b, OpKind::OrI, &values)],
                    RelationalFunction::IsNan => lanewise(&[values], |x| self.b.apply(OpKind::IsNan, x)),
                    RelationalFunction::IsInf => lanewise(&[values], |x| self.b.apply(OpKind::IsInf, x)),
                }
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let operands = self.values([Some(arg), arg1, arg2, arg3].into_iter().flatten())?;
                let ty = self.inner(arg);
                let scalar = self.scalar(arg);
                let b = &mut self.b;
                let values = builtins::on_numbers(b, fun, scalar, &operands)
                    .or_else(|| builtins::on_floats(b, fun, &operands))
                    .or_else(|| geometry::built_in(b, fun, ty, &operands))
                    .or_else(|| bits::built_in(b, fun, scalar.kind == ScalarKind::Sint, &operands));
                values.ok_or_else(|| self.error("vulp cannot compile this built-in function"))?
            }
            Expression::As { expr, target } => {
                let from = self.scalar(expr);
                lanewise(&[self.value(expr)?], |x| operators::converted(&mut self.b, x[0], from, target))
            }
            Expression::Bitcast { expr, .. } => {
                let values = self.value(expr)?;
                let to = ir_type(self.scalar(handle));
                bits::reinterpreted(&mut self.b, &values, to)
            }
            _ => return self.constructed(expression, Self::value).map(Item::Value),
        };
        Ok(Item::Value(values.into()))
    }

    fn part(&mut self, base: Handle<Expression>, index: u32) -> Result<Item> {
        Ok(match self.item(base)? {
            Item::Pointer(place) => Item::Pointer(place.part(&mut self.b, index)),
            Item::Kept(place) => Item::Kept(place.part(&mut self.b, index)),
            Item::Value(values) if values.is_empty() => Item::Value(values),
            Item::Value(values) => {
                let whole = self.shape_of(base)?;
                let (start, shape) = whole.part(index.into());
                let part = values.get(start.lanes as usize..(start.lanes + shape.size.lanes) as usize);
                Item::Value(part.ok_or_else(|| self.error("this index is out of bounds"))?.into())
            }
        })
    }

    fn element(&mut self, base: Handle<Expression>, index: Handle<Expression>) -> Result<Item> {
        let is_signed = self.scalar(index).kind == ScalarKind::Sint;
        let index = self.value(index)?[0];
        let wide = if self.b.ty(index) == Type::I64 { Type::I64 } else { Type::I32 };
        let index = self.b.resize(index, wide, is_signed);
        let item = match self.item(base)? {
            Item::Value(values) => self.indexable(base, values)?,
            item => item,
        };
        Ok(match item {
            Item::Pointer(place) => Item::Pointer(place.element(&mut self.b, index)),
            Item::Kept(place) => Item::Kept(place.element(&mut self.b, index)),
            Item::Value(values) if values.is_empty() => Item::Value(values),
            Item::Value(values) => {
                let width = self.shape_of(base)?.part(1).0.lanes as usize;
                let b = &mut self.b;
                let cases = cases(b, index, (values.len() / width) as u64);
                let lane = |lane: usize| -> Value {
                    let ty = b.ty(values[lane]);
                    cases.iter().fold(b.constant(ty, 0), |otherwise, &(holds, number)| {
                        select(b, holds, values[number as usize * width + lane], otherwise)
                    })
                };
                Item::Value((0..width).map(lane).collect())
            }
        })
    }
}

fn literal_bits(literal: Literal) -> u64 {
    match literal {
        Literal::F64(value) | Literal::AbstractFloat(value) => value.to_bits(),
        Literal::F32(value) => value.to_bits().into(),
        Literal::F16(value) => value.to_bits().into(),
        Literal::U16(value) => value.into(),
        Literal::U32(value) => value.into(),
        Literal::U64(value) => value,
        Literal::I16(value) => value as u64,
        Literal::I32(value) => value as u64,
        Literal::I64(value) | Literal::AbstractInt(value) => value as u64,
        Literal::Bool(value) => value.into(),
    }
}
