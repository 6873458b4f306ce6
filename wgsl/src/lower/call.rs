//! Inlines a function.

use naga::valid::FunctionInfo;
use naga::{Expression, Function, Handle, Statement};
use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::{Label, Variable};

use super::place::Place;
use super::statement::{spanned, walk};
use super::{Item, Lanes, Lowering, builtins};
use crate::Result;

const MAX_CALL_DEPTH: usize = 256;

/// What is known of one call.
pub(super) struct Frame<'a> {
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    pub items: FxHashMap<Handle<Expression>, Item>,
    /// The expressions that have a computed index applied to them.
    pub indexed: FxHashSet<Handle<Expression>>,
    /// Where `break`, `continue` and `return` go.
    pub on_break: Option<Label>,
    pub on_continue: Option<Label>,
    pub on_return: Option<Label>,
    pub locals: Vec<Place>,
    result: Vec<Variable>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(function: &'a Function, info: &'a FunctionInfo) -> Self {
        let base = |(_, expression): (_, &Expression)| {
            if let Expression::Access { base, .. } = *expression { Some(base) } else { None }
        };
        Self {
            function,
            info,
            items: FxHashMap::default(),
            indexed: function.expressions.iter().filter_map(base).collect(),
            on_break: None,
            on_continue: None,
            on_return: None,
            locals: Vec::new(),
            result: Vec::new(),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, callee: Handle<Function>, arguments: &[Handle<Expression>]) -> Result<Lanes> {
        let function = &self.module.functions[callee];
        if let Some(&built_in) = function.name.as_ref().and_then(|name| self.shader.stubs.get(name)) {
            let operands = self.values(arguments.iter().copied())?;
            return Ok(builtins::on_floats(&mut self.b, built_in, &operands).unwrap_or_default().into());
        }
        if self.calls == MAX_CALL_DEPTH {
            return Err(self.error(format!("calls nest more than {MAX_CALL_DEPTH} deep")));
        }
        let arguments = arguments.iter().map(|&argument| self.item(argument)).collect::<Result<_>>()?;
        let caller = std::mem::replace(&mut self.frame, Frame::new(function, &self.info[callee]));
        self.calls += 1;
        let result = self.body(arguments)?;
        (self.frame, self.calls) = (caller, self.calls - 1);
        Ok(result)
    }

    /// Runs the function of the current frame.
    pub(super) fn body(&mut self, arguments: Vec<Item>) -> Result<Lanes> {
        let function = self.frame.function;
        self.spend(16 + function.expressions.len() as u64)?;
        for (handle, expression) in function.expressions.iter() {
            if let Expression::FunctionArgument(place) = *expression {
                self.define(handle, arguments[place as usize].clone())?;
            }
        }
        for (handle, variable) in function.local_variables.iter() {
            self.locate(function.local_variables.get_span(handle));
            let place = match self.local_arrays.get(&(variable as *const _)) {
                Some(place) => place.clone(),
                None => self.shape(variable.ty).and_then(|shape| self.private(shape))?,
            };
            match variable.init {
                Some(init) => self.assign(&place, init)?,
                None => self.clear(&place)?,
            }
            self.frame.locals.push(place);
        }

        let statements = spanned(&function.body);
        let returns = walk(&function.body, |_| true).filter(|statement| matches!(statement, Statement::Return { .. }));
        if let ([others @ .., (Statement::Return { value }, _)], 1) = (&statements[..], returns.count()) {
            self.statements(others)?;
            return value.map_or(Ok(Lanes::default()), |value| self.value(value));
        }
        if let Some(result) = &function.result {
            let shape = self.shape(result.ty)?;
            self.frame.result = self.lane_types(&shape)?.into_iter().map(|ty| self.b.variable(ty)).collect();
        }
        let end = self.b.label();
        self.frame.on_return = Some(end);
        self.b.open();
        self.statements(&statements)?;
        self.b.close_block(end);
        Ok(self.frame.result.iter().map(|&variable| self.b.read(variable)).collect())
    }

    pub(super) fn set_result(&mut self, value: Handle<Expression>) -> Result<()> {
        let values = self.value(value)?;
        self.frame.result.iter().zip(&*values).for_each(|(&variable, &value)| self.b.write(variable, value));
        Ok(())
    }
}
