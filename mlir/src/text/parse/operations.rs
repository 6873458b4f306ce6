//! What every op has: the names of its results, its own name, and then its generic form or its custom one.

use vulp_ir::{Definer, FunctionType, Operation, Result};

use super::regions::Use;
use super::{Parser, ROUND, SQUARE};
use crate::text::lexer::{Token, is_bare_name, unquote};
use crate::text::pdl_syntax::PdlSyntax;
use crate::text::syntax::{GLOBAL, Syntax, is_isolated, is_known};

/// An op's operands, not yet looked up, and the types of its operands and results.
pub(super) type TypedUses<'a> = (Vec<Use<'a>>, FunctionType);

/// `%a`, or `%a:2` for several results.
struct ResultGroup<'a> {
    name: Token<'a>,
    count: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self) -> Result<Operation> {
        let groups = if self.tokens.starts_with('%') { self.result_groups()? } else { Vec::new() };
        let token = self.tokens.peek();
        let is_generic = self.tokens.starts_with('"');
        let mut operation = Operation { name: self.op_name()?, ..Operation::default() };

        let outer_scope = is_isolated(&operation.name).then(|| std::mem::take(&mut self.scope));
        let (uses, FunctionType { parameters, results }) =
            if is_generic { self.generic(&mut operation)? } else { self.custom(&mut operation, token)? };
        if let Some(outer_scope) = outer_scope {
            self.check_scope_complete()?;
            self.scope = outer_scope;
        }
        operation.span = self.located(token)?;

        let check_count = |what: &str, written: usize, typed: usize| {
            if written == typed {
                return Ok(());
            }
            let message = format!("`{:.40}` has {written} {what} here, but its type has {typed}", operation.name);
            Err(self.tokens.error_at(token, message))
        };
        check_count("operands", uses.len(), parameters.len())?;
        // The results have names, all or none of them.
        if !groups.is_empty() {
            let named = groups.iter().map(|group| group.count).fold(0, usize::saturating_add);
            check_count("results", named, results.len())?;
        }

        for (used, ty) in uses.into_iter().zip(parameters) {
            operation.operands.push(self.resolve(used, ty)?);
        }
        if groups.is_empty() {
            operation.results.extend(results.iter().map(|&ty| self.new_value(ty)));
        }
        for ResultGroup { name, count } in groups {
            let types = &results[operation.results.len()..][..count];
            operation.results.extend(self.define(name, types)?);
        }
        Ok(operation)
    }

    /// Reads an op's name, and gives it its dialect if that was left out.
    fn op_name(&mut self) -> Result<String> {
        self.tokens.take("an op", |text| match text {
            _ if self.scope.is_pattern && is_bare_name(text) && !text.contains('.') => Some(format!("pdl.{text}")),
            "module" => Some(Definer::Module.name().to_owned()),
            "return" | "call" | "call_indirect" | "constant" => Some(format!("func.{text}")),
            _ if text.starts_with(|c: char| c.is_ascii_alphabetic()) => Some(text.to_owned()),
            _ => unquote(text).filter(|name| !name.is_empty()),
        })
    }

    /// `%a, %b:2 =`.
    fn result_groups(&mut self) -> Result<Vec<ResultGroup<'a>>> {
        let groups = self.separated(|this| {
            let name = this.name()?;
            let mut count = 1;
            if this.tokens.eat(":") {
                count = this.tokens.take("a number of results", |text| text.parse().ok().filter(|&count| count > 0))?;
            }
            Ok(ResultGroup { name, count })
        })?;
        self.tokens.expect("=")?;
        Ok(groups)
    }

    /// `(operands)[successors] <{properties}> (regions) {attributes} : type`.
    fn generic(&mut self, operation: &mut Operation) -> Result<TypedUses<'a>> {
        let uses = self.list(ROUND, Self::operand)?;
        if self.tokens.is_at("[") {
            operation.successors = self.list(SQUARE, Self::successor)?;
        }
        if self.tokens.eat("<") {
            let properties = self.dictionary()?;
            self.tokens.expect(">")?;
            if is_known(&operation.name) {
                operation.attributes = properties;
            } else {
                operation.properties = properties;
            }
        }
        if self.tokens.is_at("(") {
            operation.regions = self.list(ROUND, |this| this.region(Vec::new()))?;
        }
        self.more_attributes(&mut operation.attributes)?;
        self.tokens.expect(":")?;
        Ok((uses, self.signature()?))
    }

    /// Reads what follows the op's name, which is `token`, by the op's own syntax.
    fn custom(&mut self, operation: &mut Operation, token: Token<'_>) -> Result<TypedUses<'a>> {
        if let Some(syntax) = Syntax::of(&operation.name) {
            return self.pieces(&syntax, &mut operation.attributes, token);
        }
        if let Some(syntax) = PdlSyntax::of(&operation.name) {
            return self.pdl_op(&syntax, operation);
        }
        match operation.name.as_str() {
            "scf.if" => return self.scf_if(operation),
            "scf.for" => return self.scf_for(operation),
            "scf.while" => return self.scf_while(operation),
            "scf.index_switch" => return self.scf_index_switch(operation),
            "func.func" | "gpu.func" => self.function(operation),
            "builtin.module" | "gpu.module" => self.module(operation),
            GLOBAL => self.global(&mut operation.attributes),
            name => {
                let message = format!(
                    "`{name:.40}` is not an op whose syntax vulp knows. It keeps other ops if they are in the generic \
                     form, which `mlir-opt --mlir-print-op-generic` prints"
                );
                Err(self.tokens.error_at(token, message))
            }
        }?;
        Ok(TypedUses::default())
    }
}
