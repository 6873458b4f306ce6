//! The custom forms of `scf`'s branches and loops.

use vulp_ir::{Attribute, Block, Operation, Result, Signature, Type};

use super::operations::{Argument, Use, Written};
use super::{Parser, ROUND};
use crate::text::lexer::Token;

impl<'a> Parser<'a> {
    /// A region whose `scf.yield` may be left out.
    fn yielding_region(&mut self, arguments: Vec<Argument<'a>>) -> Result<Vec<Block>> {
        let span = self.tokens.span(self.tokens.peek());
        let mut blocks = self.region(arguments)?;
        blocks.resize(blocks.len().max(1), Block::default());
        if blocks[0].operations.last().is_none_or(|last| last.name != "scf.yield") {
            blocks[0].operations.push(Operation { name: "scf.yield".to_owned(), span, ..Operation::default() });
        }
        Ok(blocks)
    }

    pub(super) fn branch(&mut self, operation: &mut Operation) -> Result<Written<'a>> {
        let condition = self.operand()?;
        let results = self.arrow_types()?;
        let then = self.yielding_region(Vec::new())?;
        let otherwise = if self.tokens.eat("else") { self.yielding_region(Vec::new())? } else { Vec::new() };
        operation.regions = vec![then, otherwise];
        self.more_attributes(&mut operation.attributes)?;
        Ok((vec![condition], Signature { parameters: vec![Type::I1], results }))
    }

    pub(super) fn switch(&mut self, operation: &mut Operation) -> Result<Written<'a>> {
        let index = self.operand()?;
        self.more_attributes(&mut operation.attributes)?;
        let results = if self.tokens.eat("->") { self.separated(Self::ty)? } else { Vec::new() };
        let mut cases = Vec::new();
        while self.tokens.eat("case") {
            cases.push(self.number(Type::I64)?);
            operation.regions.push(self.yielding_region(Vec::new())?);
        }
        self.tokens.expect("default")?;
        operation.regions.insert(0, self.yielding_region(Vec::new())?);
        operation.attributes.set("cases", Attribute::DenseArray(Type::I64, cases.into()));
        Ok((vec![index], Signature { parameters: vec![Type::Index], results }))
    }

    /// `(%a = %x, %b = %y)`.
    fn assignments(&mut self) -> Result<(Vec<Token<'a>>, Vec<Use<'a>>)> {
        let pairs =
            self.list(ROUND, |this| Ok((this.name()?, this.tokens.expect("=").and_then(|()| this.operand())?)))?;
        Ok(pairs.into_iter().unzip())
    }

    fn declare(&self, names: Vec<Token<'a>>, types: &[Type]) -> Result<Vec<Argument<'a>>> {
        if names.len() != types.len() {
            let at = names.last().copied().unwrap_or(self.tokens.peek());
            return Err(self.tokens.error_at(at, "the loop needs one type for each value that it carries"));
        }
        Ok(names
            .into_iter()
            .zip(types)
            .map(|(name, &ty)| Argument { name, ty, span: self.tokens.span(name) })
            .collect())
    }

    pub(super) fn counted_loop(&mut self, operation: &mut Operation) -> Result<Written<'a>> {
        if self.tokens.eat("unsigned") {
            operation.attributes.set("unsignedCmp", Attribute::Unit);
        }
        let mut names = vec![self.name()?];
        let mut uses = Vec::new();
        for keyword in ["=", "to", "step"] {
            self.tokens.expect(keyword)?;
            uses.push(self.operand()?);
        }
        if self.tokens.eat("iter_args") {
            let (state, initial) = self.assignments()?;
            names.extend(state);
            uses.extend(initial);
        }
        let results = self.arrow_types()?;
        let ty = if self.tokens.eat(":") { self.ty()? } else { Type::Index };
        let parameters = [&[ty; 3][..], &results].concat();
        operation.regions = vec![self.yielding_region(self.declare(names, &parameters[2..])?)?];
        self.more_attributes(&mut operation.attributes)?;
        Ok((uses, Signature { parameters, results }))
    }

    pub(super) fn while_loop(&mut self, operation: &mut Operation) -> Result<Written<'a>> {
        let (names, uses) = if self.tokens.is_at("(") { self.assignments()? } else { Default::default() };
        let signature = self.tokens.expect(":").and_then(|()| self.signature())?;
        let before = self.region(self.declare(names, &signature.parameters)?)?;
        self.tokens.expect("do")?;
        operation.regions = vec![before, self.region(Vec::new())?];
        self.named_attributes(&mut operation.attributes)?;
        Ok((uses, signature))
    }
}
