//! Writes a kernel as a text, for the search for repeats.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{Attr, Function, Notes, OpId, OpKind, Region, Span, Table, Type, Value};

use super::batch::Order;
use super::{is_loop, weight};
use crate::repeats::{Name, Text};

impl Name for Value {
    fn number(self) -> usize {
        self.index()
    }
}

/// A token for each op, and one for the end of each region. A scope is a region, or its part between two barriers.
pub(super) struct KernelText {
    pub tokens: Text<Value>,
    /// The op at each position that starts a statement.
    pub ops: FxHashMap<usize, OpId>,
}

/// All of a token that copies must agree in.
#[derive(Default, PartialEq, Eq, Hash)]
struct Shape {
    /// `None` for the end of a region.
    op: Option<(OpKind, Attr, Notes)>,
    /// Where an assertion is, since its failure says so. The calls that led there may differ.
    span: Option<Span>,
    operands: Vec<Operand>,
    results: Vec<Type>,
}

/// What copies must agree in about an operand. A constant that became a variable would lose what a driver folds.
#[derive(PartialEq, Eq, Hash)]
enum Operand {
    Constant(Type, u64),
    Table(Arc<Table>),
    Memref(Value),
    Variable(Type),
}

impl KernelText {
    /// Only code whose innermost loop has at least `large` ops gets statements. A small loop may be where the time goes.
    pub(super) fn of(kernel: &Function, order: &Order, large: usize) -> Self {
        let text = Self { tokens: Text::new(kernel.value_count()), ops: FxHashMap::default() };
        let mut writer = Writer { kernel, order, large, text, shapes: FxHashMap::default() };
        writer.region(&kernel.body, true);
        writer.text
    }
}

struct Writer<'a> {
    kernel: &'a Function,
    order: &'a Order,
    large: usize,
    text: KernelText,
    /// A number for each shape so far.
    shapes: FxHashMap<Shape, usize>,
}

impl Writer<'_> {
    fn region(&mut self, region: &Region, may_roll: bool) {
        let kernel = self.kernel;
        // A scope goes by the position at which it starts.
        let mut scope = self.text.tokens.len();
        for id in self.order.of(kernel, region) {
            let op = kernel.op(id);
            let start = self.text.tokens.len();
            let arguments = op.regions.iter().flat_map(|region| &region.arguments);
            let results = op.results.iter().chain(arguments).copied().collect();
            let span = (op.kind == OpKind::Assert).then(|| op.span.without_calls());
            let shape = Shape { op: Some((op.kind, op.attr.clone(), op.notes.clone())), span, ..Shape::default() };
            self.push(shape, weight(op), results, &op.operands);

            let may_roll_inside =
                may_roll && !(is_loop(op) && kernel.walk_inside(op).map(weight).sum::<usize>() < self.large);
            for inner in &op.regions {
                self.region(inner, may_roll_inside);
            }

            let end = self.text.tokens.len();
            if kernel.walk_inside(op).chain([op]).any(|op| op.kind == OpKind::Barrier) {
                scope = end;
            } else if may_roll {
                self.text.tokens.add_statement(start..end, scope);
                self.text.ops.insert(start, id);
            }
        }
        self.push(Shape::default(), 0, Vec::new(), &region.yields);
    }

    /// Completes `shape`, and adds its token.
    fn push(&mut self, mut shape: Shape, weight: usize, results: Vec<Value>, operands: &[Value]) {
        let kernel = self.kernel;
        let mut variables = Vec::new();
        for &value in operands {
            let ty = kernel.ty(value);
            shape.operands.push(match (kernel.constant_bits(value), kernel.table(value)) {
                (Some(bits), _) => Operand::Constant(ty, bits),
                (_, Some(table)) => Operand::Table(table.clone()),
                _ if ty.is_memref() => Operand::Memref(value),
                _ => {
                    variables.push(value);
                    Operand::Variable(ty)
                }
            });
        }
        shape.results = kernel.types(&results).to_vec();
        let next = self.shapes.len();
        let number = *self.shapes.entry(shape).or_insert(next);
        self.text.tokens.push(number, weight, results, variables);
    }
}
