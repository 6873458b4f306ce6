//! Folds constants and simplifies, in one sweep over a function.
//!
//! Each op is simplified as it is copied, so its operands are simplified already. What a rule builds goes through
//! `Simplifier::emit` too, so rules feed each other with no worklist.
//!
//! No rule changes a result's bits, other than a NaN's, without a flag that allows it. A rule on `index` holds for both
//! of its widths.

mod control;
mod floats;
mod fold;
mod integers;
pub mod interval;
mod narrowing;
mod ranges;
mod selects_and_casts;
mod shapes;
mod unroll;

use self::fold::Folder;
use self::narrowing::is_widened;
use self::ranges::Ranges;
use super::{cse, dce};
use crate::OpKind::*;
use crate::{
    Attr, Builder, Class, Copier, Form, Function, Linker, Notes, Op, OpKind, Result, Rewrite, Type, Value, Values,
    rewrite,
};

/// How far a [`sweep`] goes. Each does all that the one before it does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Aim {
    /// MLIR's canonical form, which MLIR may go on to compile: what it leaves undefined is neither folded nor risked.
    Canonical,
    /// Also uses the range that each integer is known to lie in.
    Ranges,
    /// Also does what suits a GPU: it narrows integers, flattens short branches and unrolls short loops.
    Device,
}

/// Simplifies a kernel with [`Aim::Device`].
pub fn simplify(kernel: &Function) -> Result<Function> {
    sweep(kernel, Aim::Device, None)
}

/// A kernel in the form that users' rules are written for: MLIR's canonical one, with each expression computed once.
pub fn canonical(kernel: &Function) -> Result<Function> {
    let simplified = sweep(kernel, Aim::Canonical, None)?;
    dce(&cse(&simplified)?)
}

/// Simplifies each op once. Inexact ops are folded only if there is a `library` to compute them.
pub fn sweep(function: &Function, aim: Aim, library: Option<&dyn Linker>) -> Result<Function> {
    rewrite(function, &mut Simplifier::new(aim, library))
}

/// The pass. Its rules are in the modules above, and each returns `None` where it finds nothing simpler.
struct Simplifier<'a> {
    aim: Aim,
    folder: Folder<'a>,
    ranges: Ranges,
}

/// An op with one result, before it is built.
#[derive(Clone, Copy)]
struct Expression<'a> {
    kind: OpKind,
    operands: &'a [Value],
    attr: &'a Attr,
    notes: &'a Notes,
    ty: Type,
}

impl Rewrite for Simplifier<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let operands = &mut Values::from_slice(operands)[..];
        for operand in &mut *operands {
            *operand = self.decided(b, *operand);
        }
        match (op.kind, &op.results[..]) {
            (If, _) => self.branch(copier, b, op, operands[0]),
            (Switch, _) => self.switch(copier, b, op, operands[0]),
            (For, _) => self.counted_loop(copier, b, op, operands),
            (While, _) => self.while_loop(copier, b, op, operands),
            (Assert, _) if b.constant_bits(operands[0]) == Some(1) => Ok(Values::new()),
            (Assert, _) if self.aim == Aim::Device => {
                let holds = operands[0];
                for value in &mut operands[1..] {
                    // A value is reported only where the assertion fails, and is extended with zeros anyway.
                    if let Some(&[condition, _, otherwise]) = b.operands_of(*value, Select)
                        && condition == holds
                    {
                        *value = otherwise;
                    }
                    if is_widened(b, *value) {
                        *value = self.low_half(b, *value);
                    }
                }
                copier.keep(self, b, op, operands)
            }
            (kind, &[result]) if copier.source.is_speculatable(op) => {
                let e = Expression { kind, operands, attr: &op.attr, notes: &op.notes, ty: copier.source.ty(result) };
                Ok(Values::from_slice(&[self.emit(b, e)]))
            }
            (kind, _) => match self.folder.fold_pair(b, kind, operands) {
                Some(constants) => Ok(constants),
                None => copier.keep(self, b, op, operands),
            },
        }
    }
}

impl<'a> Simplifier<'a> {
    fn new(aim: Aim, library: Option<&'a dyn Linker>) -> Self {
        Self { aim, folder: Folder::new(aim, library), ranges: Ranges::new(aim) }
    }

    /// Builds the simplest value that equals an expression.
    fn emit(&mut self, b: &mut Builder, e: Expression<'_>) -> Value {
        if let Some(constant) = self.folder.fold(b, e) {
            return constant;
        }
        let is_constant = |value| b.operands_of(value, Constant).is_some();
        if e.kind.is_commutative() && is_constant(e.operands[0]) && !is_constant(e.operands[1]) {
            return self.emit(b, Expression { operands: &[e.operands[1], e.operands[0]], ..e });
        }

        // If the folder has left an op on constants, MLIR does not define it. Ranges would give it vulp's own result.
        let is_undefined =
            self.aim != Aim::Device && !e.operands.is_empty() && e.operands.iter().copied().all(is_constant);
        let bounds = if is_undefined { None } else { self.ranges.infer(b, e) };
        if let Some(bits) = bounds.and_then(|bounds| bounds.constant(e.ty))
            && e.ty.has_constants()
        {
            return b.constant(e.ty, bits);
        }
        if let Some(simpler) = self.simpler(b, e).or_else(|| self.narrowed(b, e, bounds)) {
            return simpler;
        }

        let value = b.single(e.kind, e.operands, e.attr.clone(), e.ty);
        if *e.notes != Notes::default() {
            b.annotate(e.notes.clone());
        }
        if let Some(bounds) = bounds {
            self.ranges.set(value, bounds);
        }
        value
    }

    /// Something simpler that equals an expression. A commutative op has its constant, if any, on the right.
    fn simpler(&mut self, b: &mut Builder, e: Expression<'_>) -> Option<Value> {
        match (e.kind.form(), e.operands, e.attr) {
            (Form::Select, &[condition, x, y], _) => self.selection(b, condition, x, y),
            (Form::Convert(_), &[x], _) => self.conversion(b, e, x),
            (Form::Uniform(_, Class::Float), ..) => self.float(b, e),
            _ if !e.ty.has_constants() => None,
            (Form::Uniform(..), &[x, y], _) => self.integer(b, e.kind, x, y),
            (_, &[x, y], &Attr::Int(predicate)) => self.comparison(b, predicate, x, y),
            (_, &[x, y], &Attr::Float(predicate)) => floats::comparison(b, predicate, x, y),
            _ => self.on_shapes(b, e),
        }
    }

    /// `value`, or a constant if it is a condition that an enclosing branch has decided.
    fn decided(&self, b: &mut Builder, value: Value) -> Value {
        if b.ty(value) == Type::I1
            && b.constant_bits(value).is_none()
            && let Some(bits) = self.ranges.of(b, value).constant(Type::I1)
        {
            return b.constant(Type::I1, bits);
        }
        value
    }

    /// [Emits](Self::emit) an op that has no notes.
    fn with_attr(&mut self, b: &mut Builder, kind: OpKind, operands: &[Value], attr: &Attr, ty: Type) -> Value {
        self.emit(b, Expression { kind, operands, attr, notes: &Notes::default(), ty })
    }

    /// Emits an op that has no attribute either.
    fn apply(&mut self, b: &mut Builder, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        self.with_attr(b, kind, operands, &Attr::None, ty)
    }

    /// Emits a binary op whose second operand is a constant.
    fn with_constant(&mut self, b: &mut Builder, kind: OpKind, value: Value, bits: u64) -> Value {
        let ty = b.ty(value);
        let constant = b.constant(ty, bits);
        self.apply(b, kind, &[value, constant], ty)
    }
}
