//! The custom forms of modules, functions and globals.

use vulp_ir::{Attribute, Block, Container, Definer, Dictionary, Operation, Result, Shaped, Signature, Type};

use super::operations::Argument;
use super::{Parser, ROUND};
use crate::text::lexer::symbol;

/// Sets `name` to the dictionaries of some arguments or results, unless they are all empty.
fn set_each(attributes: &mut Dictionary, name: &str, dictionaries: Vec<Dictionary>) {
    if !dictionaries.iter().all(Dictionary::is_empty) {
        attributes.set(name, Attribute::Array(dictionaries.into_iter().map(Attribute::Dictionary).collect()));
    }
}

impl<'a> Parser<'a> {
    fn symbol_name(&mut self, attributes: &mut Dictionary) -> Result<()> {
        attributes.set("sym_name", Attribute::String(self.tokens.take("a symbol", symbol)?));
        Ok(())
    }

    pub(super) fn module(&mut self, operation: &mut Operation) -> Result<()> {
        let attributes = &mut operation.attributes;
        let is_gpu = operation.name == Definer::GpuModule.name();
        if is_gpu || self.tokens.starts_with('@') {
            self.symbol_name(attributes)?;
        }
        if is_gpu && self.tokens.eat("<") {
            attributes.set("offloadingHandler", self.attribute()?);
            self.tokens.expect(">")?;
        }
        if is_gpu && self.tokens.is_at("[") {
            attributes.set("targets", self.attribute()?);
        }
        self.named_attributes(attributes)?;
        let mut blocks = self.region(Vec::new())?;
        blocks.resize(blocks.len().max(1), Block::default());
        operation.regions = vec![blocks];
        Ok(())
    }

    pub(super) fn function(&mut self, operation: &mut Operation) -> Result<()> {
        let attributes = &mut operation.attributes;
        let is_gpu = operation.name == Definer::GpuFunc.name();
        if let Some(visibility) = ["private", "public", "nested"].into_iter().find(|word| self.tokens.eat(word)) {
            attributes.set("sym_visibility", Attribute::String(visibility.into()));
        }
        self.symbol_name(attributes)?;

        let mut arguments = Vec::new();
        let parameters = self.parameters(&mut arguments, attributes, "arg_attrs")?;
        let results = match self.tokens.eat("->") {
            true if self.tokens.is_at("(") => self.parameters(&mut Vec::new(), attributes, "res_attrs")?,
            true => vec![self.ty()?],
            false => Vec::new(),
        };
        attributes.set("function_type", Attribute::Type(Signature { parameters, results }.into()));

        if is_gpu {
            let mut memory = |keyword: &str| match self.tokens.eat(keyword) {
                true => Ok(self.parameters(&mut arguments, attributes, &format!("{keyword}_attrib_attrs"))?.len()),
                false => Ok(0),
            };
            let shared: Result<usize> = memory("workgroup").and_then(|shared| memory("private").map(|_| shared));
            attributes.set("workgroup_attributions", Attribute::Number(Type::I64, shared? as u64));
            if self.tokens.eat("kernel") {
                attributes.set("gpu.kernel", Attribute::Unit);
            }
        }
        self.named_attributes(attributes)?;
        operation.regions = vec![if is_gpu || self.tokens.is_at("{") { self.region(arguments)? } else { Vec::new() }];
        Ok(())
    }

    /// `(%a: t {attributes}, u)`. Adds those with names to `named`, and sets their attributes under `key`.
    fn parameters(
        &mut self,
        named: &mut Vec<Argument<'a>>,
        attributes: &mut Dictionary,
        key: &str,
    ) -> Result<Vec<Type>> {
        let pairs = self.list(ROUND, |this| {
            let mut own = Dictionary::default();
            if this.tokens.starts_with('%') {
                let argument = this.argument(Some(&mut own))?;
                let ty = argument.ty;
                named.push(argument);
                return Ok((ty, own));
            }
            let start = this.tokens.peek();
            let ty = this.ty()?;
            this.more_attributes(&mut own)?;
            this.located(start).map(|_| (ty, own))
        })?;
        let (types, dictionaries) = pairs.into_iter().unzip();
        set_each(attributes, key, dictionaries);
        Ok(types)
    }

    pub(super) fn global(&mut self, attributes: &mut Dictionary) -> Result<()> {
        if self.tokens.starts_with('"') {
            attributes.set("sym_visibility", self.attribute()?);
        }
        if self.tokens.eat("constant") {
            attributes.set("constant", Attribute::Unit);
        }
        self.symbol_name(attributes)?;
        self.tokens.expect(":")?;
        let start = self.tokens.peek();
        let ty = self.ty()?;
        let memref =
            ty.as_a(Container::MemRef).ok_or_else(|| self.tokens.error_at(start, "a global must be a memref"))?;
        attributes.set("type", Attribute::Type(ty));
        if self.tokens.eat("=") {
            let tensor = Shaped::new(Container::Tensor, memref.sizes(), memref.element).into();
            let value = if self.tokens.eat("uninitialized") { Attribute::Unit } else { self.dense(Some(tensor))? };
            attributes.set("initial_value", value);
        }
        self.more_attributes(attributes)
    }
}
