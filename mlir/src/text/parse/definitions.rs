//! The custom forms of modules, functions and globals.

use vulp_ir::{Attribute, Container, Definer, Dictionary, Operation, Result, Shaped, Type};

use super::regions::BlockArgument;
use super::{Parser, ROUND};
use crate::generic::{function_type, string};
use crate::text::lexer::symbol;

impl<'a> Parser<'a> {
    /// Reads `@name` into the attribute `sym_name`.
    fn symbol_name(&mut self, attributes: &mut Dictionary) -> Result<()> {
        attributes.set("sym_name", Attribute::String(self.tokens.take("a symbol", symbol)?));
        Ok(())
    }

    /// `builtin.module` or `gpu.module`.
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
        self.keyword_attributes(attributes)?;
        operation.regions.push(self.nonempty_region(Vec::new())?);
        Ok(())
    }

    /// `func.func` or `gpu.func`.
    pub(super) fn function(&mut self, operation: &mut Operation) -> Result<()> {
        let attributes = &mut operation.attributes;
        let is_gpu = operation.name == Definer::GpuFunc.name();
        if matches!(self.tokens.peek().text, "private" | "public" | "nested") {
            attributes.set("sym_visibility", string(self.tokens.next().text));
        }
        self.symbol_name(attributes)?;

        let mut arguments = Vec::new();
        let parameters = self.parameters(&mut arguments, attributes, "arg_attrs")?;
        let results = match self.tokens.eat("->") {
            true if self.tokens.is_at("(") => self.parameters(&mut Vec::new(), attributes, "res_attrs")?,
            true => vec![self.ty()?],
            false => Vec::new(),
        };
        attributes.set("function_type", function_type(parameters, results));

        if is_gpu {
            // Its attributions are memrefs that follow the parameters among the block arguments.
            let mut shared = 0;
            if self.tokens.eat("workgroup") {
                shared = self.parameters(&mut arguments, attributes, "workgroup_attrib_attrs")?.len();
            }
            if self.tokens.eat("private") {
                self.parameters(&mut arguments, attributes, "private_attrib_attrs")?;
            }
            attributes.set("workgroup_attributions", Attribute::Number(Type::I64, shared as u64));
            if self.tokens.eat("kernel") {
                attributes.set("gpu.kernel", Attribute::Unit);
            }
        }
        self.keyword_attributes(attributes)?;

        let has_body = is_gpu || self.tokens.is_at("{");
        operation.regions.push(if has_body { self.region(arguments)? } else { Vec::new() });
        Ok(())
    }

    /// Reads `(%a: t {attributes}, u)`, and returns the types. It adds those with names to `named`, and if any has
    /// attributes, sets the list of them all under `key`.
    fn parameters(
        &mut self,
        named: &mut Vec<BlockArgument<'a>>,
        attributes: &mut Dictionary,
        key: &str,
    ) -> Result<Vec<Type>> {
        let mut dictionaries = Vec::new();
        let types = self.list(ROUND, |this| {
            let start = this.tokens.peek();
            let is_named = this.tokens.starts_with('%');
            if is_named {
                this.name()?;
                this.tokens.expect(":")?;
            }
            let ty = this.ty()?;
            let mut own = Dictionary::default();
            this.more_attributes(&mut own)?;
            dictionaries.push(own);
            let span = this.located(start)?;
            if is_named {
                named.push(BlockArgument { name: start, ty, span });
            }
            Ok(ty)
        })?;

        if !dictionaries.iter().all(Dictionary::is_empty) {
            attributes.set(key, Attribute::Array(dictionaries.into_iter().map(Attribute::Dictionary).collect()));
        }
        Ok(types)
    }

    /// `memref.global`.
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
