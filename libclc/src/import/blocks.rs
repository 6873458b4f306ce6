//! Nests a control-flow graph without loops into blocks and jumps, by its dominator tree.
//!
//! A block with one predecessor goes where it is jumped to. One with several goes after its dominator, at the end of a
//! [`Flow`](vulp_ir::Flow) block that the jumps leave. This is the method of Ramsey's "Beyond Relooper".

use vulp_ir::{Label, Variable};

use super::{Importer, scalar_type};
use crate::Result;
use crate::llvm::{Block, Detail, Terminator};

fn successors(block: &Block) -> Vec<usize> {
    match block.terminator {
        Terminator::Jump(to) => vec![to],
        Terminator::Branch(_, then, otherwise) => vec![then, otherwise],
        Terminator::Return(_) | Terminator::Unreachable => Vec::new(),
    }
}

/// How a function's blocks nest. A merge point is a block with several predecessors.
struct Nesting {
    /// For each block, the merge points that it dominates directly, in an order in which they can run.
    merges: Vec<Vec<usize>>,
    /// The label in front of each merge point.
    labels: Vec<Option<Label>>,
    /// The end of the function, where a `ret` jumps once it has written `result`.
    exit: Label,
    result: Variable,
}

impl Importer<'_> {
    /// Translates every block, leaving what the function returns in `result`.
    pub(super) fn body(&mut self, result: Variable) -> Result<()> {
        let nesting = self.nesting(result)?;
        self.flow.open();
        self.block(&nesting, 0)?;
        self.flow.close_block(nesting.exit);
        Ok(())
    }

    fn nesting(&mut self, result: Variable) -> Result<Nesting> {
        let blocks = &self.source.blocks;
        let mut predecessors = vec![0; blocks.len()];
        for to in blocks.iter().flat_map(successors) {
            predecessors[to] += 1;
        }
        let labels: Vec<_> = predecessors.iter().map(|&count| (count > 1).then(|| self.flow.label())).collect();

        // Visits the blocks in topological order. A block's dominators, outermost first, are those that all its
        // predecessors have in common.
        let mut ready = vec![0];
        let mut done = 0;
        let mut dominators: Vec<Option<Vec<usize>>> = vec![None; blocks.len()];
        let mut merges = vec![Vec::new(); blocks.len()];
        while let Some(block) = ready.pop() {
            done += 1;
            let mut chain = dominators[block].take().unwrap_or_default();
            if labels[block].is_some()
                && let Some(&dominator) = chain.last()
            {
                merges[dominator].push(block);
            }
            chain.push(block);
            for to in successors(&blocks[block]) {
                let common = dominators[to].get_or_insert_with(|| chain.clone());
                common.retain(|dominator| chain.contains(dominator));
                predecessors[to] -= 1;
                if predecessors[to] == 0 {
                    ready.push(to);
                }
            }
        }
        if done < blocks.len() {
            return Err("it has a loop".to_owned());
        }
        Ok(Nesting { merges, labels, exit: self.flow.label(), result })
    }

    /// Translates a block, and all that it dominates.
    fn block(&mut self, nesting: &Nesting, number: usize) -> Result<()> {
        self.flow.check_limits_with(0).map_err(|error| error.to_string())?;
        let block = &self.source.blocks[number];
        for instruction in &block.instructions {
            self.instruction(instruction)?;
        }

        for _ in &nesting.merges[number] {
            self.flow.open();
        }
        match &block.terminator {
            Terminator::Jump(to) => self.edge(nesting, number, *to)?,
            Terminator::Branch(condition, then, otherwise) => {
                let condition = self.scalar(condition)?;
                for &to in [then, otherwise] {
                    self.flow.open();
                    self.edge(nesting, number, to)?;
                }
                self.flow.close_if(condition);
            }
            Terminator::Return(value) => {
                let value = self.scalar(value)?;
                self.flow.write(nesting.result, value);
                self.flow.jump(nesting.exit);
            }
            Terminator::Unreachable => self.flow.jump(nesting.exit),
        }
        for &merge in &nesting.merges[number] {
            self.flow.close_block(nesting.labels[merge].expect("a merge point has a label"));
            self.block(nesting, merge)?;
        }
        Ok(())
    }

    /// Gives the phis of `to` their values, and goes there.
    fn edge(&mut self, nesting: &Nesting, from: usize, to: usize) -> Result<()> {
        for phi in &self.source.blocks[to].instructions {
            let Detail::Incoming(blocks) = &phi.detail else { break };
            let mut incoming = blocks.iter().zip(&phi.operands);
            let (_, operand) = incoming.find(|(block, _)| **block == from).ok_or("a phi lacks a value")?;
            let value = self.scalar(operand)?;
            let ty = scalar_type(phi.ty)?;
            let variable = *self.phis.entry(phi.local).or_insert_with(|| self.flow.variable(ty));
            self.flow.write(variable, value);
        }
        match nesting.labels[to] {
            Some(label) => self.flow.jump(label),
            None => self.block(nesting, to)?,
        }
        Ok(())
    }
}
