//! The program that patterns rewrite: MLIR's generic form, with the users of each value.
//!
//! Ops are kept in one list and never move, so an op's index is a stable handle. Erasing an op only marks it, and a new
//! op is noted beside the one that it goes before. [`Program::finish`] puts the tree together again.

mod edit;
mod query;

use vulp_ir::{Name, Operation, Span, Type};

use super::Handle;

/// The program that a native constraint reads and a native rewrite changes, through [`Handle`]s.
///
/// A method that is given the wrong kind of handle finds nothing.
pub struct Program {
    nodes: Vec<Node>,
    values: Vec<ValueInfo>,
    /// The ops that no other holds.
    top: Vec<usize>,
    /// How many ops there were at first.
    pub(super) original_count: usize,
    /// New ops go before this one.
    pub(super) insertion_point: usize,
    /// What has happened since the driver last looked.
    pub(super) events: Vec<Event>,
}

/// The operands of an op, or its results.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Operands,
    Results,
}

/// What has happened to the op with this index.
pub(super) enum Event {
    Created(usize),
    /// One of its operands has been replaced.
    Changed(usize),
    Erased(usize),
}

/// An op, and where it is.
struct Node {
    /// The op, with the ops of its blocks taken out.
    operation: Operation,
    /// The ops of each block of its regions, in order.
    blocks: Vec<Vec<usize>>,
    parent: Option<usize>,
    /// The ops that have been put before it.
    before: Vec<usize>,
    is_erased: bool,
}

#[derive(Clone)]
struct ValueInfo {
    ty: Type,
    /// The op that gives it, unless it is a block argument.
    definer: Option<usize>,
    /// How many operands of ops that are not erased refer to it.
    uses: usize,
    /// How many uses it has taken over from values that it replaced.
    inherited: usize,
    /// The ops that use it. Some may have been erased.
    users: Vec<usize>,
}

impl Program {
    /// Its ops are numbered in post-order, so one comes after those that it holds.
    pub(super) fn new(operations: Vec<Operation>) -> Self {
        let mut this = Self {
            nodes: Vec::new(),
            values: Vec::new(),
            top: Vec::new(),
            original_count: 0,
            insertion_point: 0,
            events: Vec::new(),
        };
        this.top = this.add_all(operations);
        this.original_count = this.nodes.len();
        this
    }

    fn add_all(&mut self, operations: Vec<Operation>) -> Vec<usize> {
        operations.into_iter().map(|operation| self.add(operation, None)).collect()
    }

    /// Adds an op and those that it holds, and returns its index.
    fn add(&mut self, mut operation: Operation, parent: Option<usize>) -> usize {
        let mut blocks = Vec::new();
        for block in operation.regions.iter_mut().flatten() {
            for (argument, _) in &block.arguments {
                self.declare(argument);
            }
            blocks.push(self.add_all(std::mem::take(&mut block.operations)));
        }

        let id = self.nodes.len();
        for &inner in blocks.iter().flatten() {
            self.nodes[inner].parent = Some(id);
        }
        for result in &operation.results {
            self.declare(result).definer = Some(id);
        }
        for operand in &operation.operands {
            let info = self.declare(operand);
            info.uses += 1;
            info.users.push(id);
        }
        self.nodes.push(Node { operation, blocks, parent, before: Vec::new(), is_erased: false });
        id
    }

    /// The record of a value, which is made if this is the first mention of it.
    fn declare(&mut self, name: &Name) -> &mut ValueInfo {
        let id = name.id as usize;
        let blank = ValueInfo { ty: name.ty, definer: None, uses: 0, inherited: 0, users: Vec::new() };
        self.values.resize(self.values.len().max(id + 1), blank);
        self.values[id].ty = name.ty;
        &mut self.values[id]
    }

    /// The program as it now is, in the generic form.
    pub(super) fn finish(mut self) -> Vec<Operation> {
        let top = std::mem::take(&mut self.top);
        self.take(top)
    }

    /// Takes out the ops of a block, with the new ones and without the erased ones.
    fn take(&mut self, mut pending: Vec<usize>) -> Vec<Operation> {
        let mut operations = Vec::new();
        // Last first, since what was put before an op must be taken after it.
        while let Some(id) = pending.pop() {
            let node = &mut self.nodes[id];
            pending.append(&mut node.before);
            if !node.is_erased {
                let mut operation = std::mem::take(&mut node.operation);
                let blocks = std::mem::take(&mut node.blocks);
                for (block, ops) in operation.regions.iter_mut().flatten().zip(blocks) {
                    block.operations = self.take(ops);
                }
                operations.push(operation);
            }
        }
        operations.reverse();
        operations
    }

    /// An upper bound on the index of an op.
    pub(super) fn op_count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn span(&self, op: usize) -> &Span {
        &self.nodes[op].operation.span
    }

    pub(super) fn parent(&self, op: usize) -> Option<usize> {
        self.nodes[op].parent
    }

    /// How many uses the results of `op` have taken over from values that they replaced.
    pub(super) fn inherited_uses(&self, op: usize) -> usize {
        self.nodes[op].operation.results.iter().map(|result| self.values[result.id as usize].inherited).sum()
    }

    pub(super) fn is_erased(&self, op: usize) -> bool {
        self.nodes[op].is_erased
    }

    fn operation(&self, op: &Handle) -> Option<&Operation> {
        Some(&self.nodes.get(op.as_op()?)?.operation)
    }

    fn info(&self, value: &Handle) -> Option<&ValueInfo> {
        self.values.get(value.as_value()?)
    }
}
