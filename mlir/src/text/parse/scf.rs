//! The custom forms of `scf`'s branches and loops.

use vulp_ir::{Attribute, Block, FunctionType, Operation, Result, Type};

use super::operations::TypedUses;
use super::regions::{BlockArgument, Use};
use super::{Parser, ROUND};
use crate::generic::new_op;
use crate::text::lexer::Token;

impl<'a> Parser<'a> {
    /// A region whose `scf.yield` may be left out.
    fn yielding_region(&mut self, arguments: Vec<BlockArgument<'a>>) -> Result<Vec<Block>> {
        let span = self.tokens.span(self.tokens.peek());
        let mut blocks = self.nonempty_region(arguments)?;
        if blocks[0].operations.last().is_none_or(|last| last.name != "scf.yield") {
            blocks[0].operations.push(Operation { span, ..new_op("scf.yield") });
        }
        Ok(blocks)
    }

    pub(super) fn scf_if(&mut self, operation: &mut Operation) -> Result<TypedUses<'a>> {
        let condition = self.operand()?;
        let results = self.arrow_types()?;
        let then = self.yielding_region(Vec::new())?;
        let otherwise = if self.tokens.eat("else") { self.yielding_region(Vec::new())? } else { Vec::new() };
        operation.regions = vec![then, otherwise];
        self.more_attributes(&mut operation.attributes)?;
        Ok((vec![condition], FunctionType { parameters: vec![Type::I1], results }))
    }

    pub(super) fn scf_index_switch(&mut self, operation: &mut Operation) -> Result<TypedUses<'a>> {
        let index = self.operand()?;
        self.more_attributes(&mut operation.attributes)?;
        let results = if self.tokens.eat("->") { self.separated(Self::ty)? } else { Vec::new() };

        let mut cases = Vec::new();
        while self.tokens.eat("case") {
            cases.push(self.number(Type::I64)?);
            operation.regions.push(self.yielding_region(Vec::new())?);
        }
        self.tokens.expect("default")?;
        // The default is written last, but is the first region.
        operation.regions.insert(0, self.yielding_region(Vec::new())?);
        operation.attributes.set("cases", Attribute::DenseArray(Type::I64, cases.into()));
        Ok((vec![index], FunctionType { parameters: vec![Type::Index], results }))
    }

    /// `(%a = %x, %b = %y)`.
    fn assignments(&mut self) -> Result<(Vec<Token<'a>>, Vec<Use<'a>>)> {
        let pairs = self.list(ROUND, |this| {
            let name = this.name()?;
            this.tokens.expect("=")?;
            Ok((name, this.operand()?))
        })?;
        Ok(pairs.into_iter().unzip())
    }

    /// The block arguments of a loop, whose names and types are written apart.
    fn loop_arguments(&self, names: Vec<Token<'a>>, types: &[Type]) -> Result<Vec<BlockArgument<'a>>> {
        if names.len() != types.len() {
            let at = names.last().copied().unwrap_or(self.tokens.peek());
            return Err(self.tokens.error_at(at, "the loop needs one type for each value that it carries"));
        }
        let argument = |(name, &ty)| BlockArgument { name, ty, span: self.tokens.span(name) };
        Ok(names.into_iter().zip(types).map(argument).collect())
    }

    pub(super) fn scf_for(&mut self, operation: &mut Operation) -> Result<TypedUses<'a>> {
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
        let counter = self.optional_type()?.unwrap_or(Type::Index);

        // The operands are the two bounds, the step and the state. The block takes the counter and the state.
        let parameters = [&[counter; 3][..], &results].concat();
        let arguments = self.loop_arguments(names, &parameters[2..])?;
        operation.regions.push(self.yielding_region(arguments)?);
        self.more_attributes(&mut operation.attributes)?;
        Ok((uses, FunctionType { parameters, results }))
    }

    pub(super) fn scf_while(&mut self, operation: &mut Operation) -> Result<TypedUses<'a>> {
        let (names, uses) = if self.tokens.is_at("(") { self.assignments()? } else { Default::default() };
        self.tokens.expect(":")?;
        let signature = self.signature()?;

        let arguments = self.loop_arguments(names, &signature.parameters)?;
        operation.regions.push(self.region(arguments)?);
        self.tokens.expect("do")?;
        operation.regions.push(self.region(Vec::new())?);
        self.keyword_attributes(&mut operation.attributes)?;
        Ok((uses, signature))
    }
}
