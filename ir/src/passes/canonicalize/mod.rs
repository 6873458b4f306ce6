//! Folds constants and simplifies, in one sweep. No rule changes a result's bits, other than a NaN's, without a flag
//! that allows it. A rule on `index` holds for both its widths.

mod control;
mod floats;
mod fold;
mod integers;
mod interval;
mod narrowing;
mod ranges;
mod selects_and_casts;
mod shapes;
mod unroll;

use self::fold::Folder;
use self::ranges::Ranges;
use super::{cse, dce};
use crate::{
    Attr, Builder, Class, Copier, Form, Function, Linker, Notes, Op, OpKind, Result, Rewrite, Type, Value, Values,
    rewrite,
};

/// Each does all that the one before it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aim {
    /// MLIR's canonical form, which MLIR may go on to compile: what it leaves undefined is neither folded nor risked.
    Canonical,
    /// Also uses the range that each integer is known to lie in.
    Ranges,
    /// Also does what suits a GPU: it narrows integers, flattens short branches and unrolls short loops.
    Device,
}

/// Simplifies a kernel for a device.
pub fn simplify(kernel: &Function) -> Result<Function> {
    sweep(kernel, Aim::Device, None)
}

/// Also unrolls loops over local arrays. That is for a kernel's own code: the math library rolls such loops on purpose.
pub fn simplify_and_unroll(kernel: &Function) -> Result<Function> {
    rewrite(kernel, &mut Simplifier { unrolls_arrays: true, ..Simplifier::new(Aim::Device, None) })
}

/// A kernel in the form that users' rules are written for: MLIR's canonical one, with each expression computed once.
pub fn canonical(kernel: &Function) -> Result<Function> {
    dce(&cse(&sweep(kernel, Aim::Canonical, None)?)?)
}

/// Inexact ops are folded only if there is a `library` to compute them.
pub fn sweep(function: &Function, aim: Aim, library: Option<&dyn Linker>) -> Result<Function> {
    rewrite(function, &mut Simplifier::new(aim, library))
}

struct Simplifier<'a> {
    aim: Aim,
    unrolls_arrays: bool,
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
        operands.iter_mut().for_each(|operand| *operand = self.decided(b, *operand));
        match (op.kind, &op.results[..]) {
            (OpKind::If, _) => self.branch(copier, b, op, operands[0]),
            (OpKind::Switch, _) => self.switch(copier, b, op, operands[0]),
            (OpKind::For, _) => self.counted_loop(copier, b, op, operands),
            (OpKind::While, _) => self.while_loop(copier, b, op, operands),
            (OpKind::Assert, _) if b.constant_bits(operands[0]) == Some(1) => Ok(Values::new()),
            (OpKind::Assert, _) if self.aim == Aim::Device => {
                // A reported value is extended with zeros anyway.
                for value in &mut operands[1..] {
                    if narrowing::is_widened(b, *value) {
                        *value = self.low_halves(b, &[*value])[0];
                    }
                }
                copier.keep(self, b, op, operands)
            }
            (_, &[result]) if copier.source.is_speculatable(op) => {
                let attr = &op.attr;
                let notes = &op.notes;
                let ty = copier.source.ty(result);
                Ok(Values::from_slice(&[self.emit(b, Expression { kind: op.kind, operands, attr, notes, ty })]))
            }
            (kind, _) => self.folder.pair(b, kind, operands).map_or_else(|| copier.keep(self, b, op, operands), Ok),
        }
    }
}

impl<'a> Simplifier<'a> {
    fn new(aim: Aim, library: Option<&'a dyn Linker>) -> Self {
        let folder = Folder::new(library, aim == Aim::Device);
        let ranges = Ranges::new(aim >= Aim::Ranges);
        Self { aim, unrolls_arrays: false, folder, ranges }
    }

    /// The simplest value that equals an expression.
    fn emit(&mut self, b: &mut Builder, e: Expression<'_>) -> Value {
        if let Some(constant) = self.folder.fold(b, e) {
            return constant;
        }
        let is_constant = |value| b.operands_of(value, OpKind::Constant).is_some();
        if e.kind.is_commutative() && is_constant(e.operands[0]) && !is_constant(e.operands[1]) {
            return self.emit(b, Expression { operands: &[e.operands[1], e.operands[0]], ..e });
        }
        // What the folder has left of an op on constants is undefined. Ranges would give it vulp's own result.
        let is_undefined =
            self.aim != Aim::Device && !e.operands.is_empty() && e.operands.iter().copied().all(is_constant);
        let bounds = self.ranges.infer(b, e).filter(|_| !is_undefined);
        if let Some(bits) = bounds.and_then(|bounds| bounds.constant(e.ty)).filter(|_| e.ty.has_constants()) {
            return b.constant(e.ty, bits);
        }
        self.identity(b, e).or_else(|| self.narrowed(b, e, bounds)).unwrap_or_else(|| {
            let value = b.single(e.kind, e.operands, e.attr.clone(), e.ty);
            if *e.notes != Notes::default() {
                b.annotate(e.notes.clone());
            }
            bounds.into_iter().for_each(|bounds| self.ranges.set(value, bounds));
            value
        })
    }

    /// Something simpler that equals an expression. A commutative op has its constant, if any, on the right.
    fn identity(&mut self, b: &mut Builder, e: Expression<'_>) -> Option<Value> {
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

    /// A condition as a constant, inside a branch that decides it.
    fn decided(&self, b: &mut Builder, value: Value) -> Value {
        let bits = (b.ty(value) == Type::I1).then(|| self.ranges.of(b, value).constant(Type::I1)).flatten();
        bits.filter(|_| b.constant_bits(value).is_none()).map_or(value, |bits| b.constant(Type::I1, bits))
    }

    fn with_attr(&mut self, b: &mut Builder, kind: OpKind, operands: &[Value], attr: &Attr, ty: Type) -> Value {
        self.emit(b, Expression { kind, operands, attr, notes: &Notes::default(), ty })
    }

    fn apply(&mut self, b: &mut Builder, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        self.with_attr(b, kind, operands, &Attr::None, ty)
    }

    fn with_constant(&mut self, b: &mut Builder, kind: OpKind, value: Value, bits: u64) -> Value {
        let ty = b.ty(value);
        let constant = b.constant(ty, bits);
        self.apply(b, kind, &[value, constant], ty)
    }
}
