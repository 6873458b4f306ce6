//! Ops in the generic form, regions, blocks, and the names of values.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vulp_ir::{Block, Definer, Dictionary, Name, Operation, Result, Signature, Span, Type};

use super::{Parser, ROUND, SQUARE};
use crate::text::handles::Form;
use crate::text::lexer::{Token, is_bare_name, unquote};
use crate::text::syntax::{GLOBAL, Syntax, is_isolated, is_known};

/// The names of one function or module, which sees none from outside it.
#[derive(Default)]
pub(super) struct Scope<'a> {
    values: FxHashMap<&'a str, SmallVec<[Name; 1]>>,
    /// The keys of `values` in order, so that a region's can be removed when it ends.
    defined: Vec<&'a str>,
    /// Values that are used and not yet defined, as the regions of other dialects allow.
    awaited: FxHashMap<(&'a str, usize), (Name, Token<'a>)>,
    /// The labels that the current region's ops jump to. Until it ends, a successor is a place in this list.
    jumps: Vec<Token<'a>>,
    /// Whether `pdl.` may be left out.
    pub is_pattern: bool,
}

/// `%x#1`, before its type is known.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    name: Token<'a>,
    number: usize,
}

/// A block's argument.
pub(super) struct Argument<'a> {
    pub name: Token<'a>,
    pub ty: Type,
    pub span: Span,
}

/// What an op's syntax gives besides the op.
pub(super) type Written<'a> = (Vec<Use<'a>>, Signature);

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self) -> Result<Operation> {
        let groups = if self.tokens.starts_with('%') { self.result_names()? } else { Vec::new() };
        let token = self.tokens.peek();
        let generic = self.tokens.starts_with('"');
        let name = self.tokens.take("an op", |text| match text {
            _ if self.scope.is_pattern && is_bare_name(text) && !text.contains('.') => Some(format!("pdl.{text}")),
            "module" => Some(Definer::Module.name().to_owned()),
            "return" | "call" | "call_indirect" | "constant" => Some(format!("func.{text}")),
            _ if generic => unquote(text).filter(|name| !name.is_empty()),
            _ => text.starts_with(|c: char| c.is_ascii_alphabetic()).then(|| text.to_owned()),
        })?;

        let outer = is_isolated(&name).then(|| std::mem::take(&mut self.scope));
        let mut operation = Operation { name, ..Operation::default() };
        let (uses, signature) =
            if generic { self.generic(&mut operation)? } else { self.custom(&mut operation, token)? };
        if let Some(outer) = outer {
            self.check_no_labels().and(self.check_all_defined())?;
            self.scope = outer;
        }
        operation.span = self.located(token)?;

        let named = groups.iter().fold(0, |sum: usize, group| sum.saturating_add(group.1));
        let counts =
            [("operands", uses.len(), signature.parameters.len()), ("results", named, signature.results.len())];
        if let Some((what, written, typed)) =
            counts[..1 + usize::from(named > 0)].iter().find(|count| count.1 != count.2)
        {
            let message = format!("`{:.40}` has {written} {what} here, but its type has {typed}", operation.name);
            return Err(self.tokens.error_at(token, message));
        }
        operation.operands = uses
            .into_iter()
            .zip(signature.parameters)
            .map(|(used, ty)| self.resolve(used, ty))
            .collect::<Result<_>>()?;
        for (name, count) in groups {
            let types = &signature.results[operation.results.len()..][..count];
            operation.results.extend(self.define(name, types)?);
        }
        let unnamed: Vec<Name> = signature.results[named..].iter().map(|&ty| self.fresh(ty)).collect();
        operation.results.extend(unnamed);
        Ok(operation)
    }

    /// `%a, %b:2 =`.
    fn result_names(&mut self) -> Result<Vec<(Token<'a>, usize)>> {
        let groups = self.separated(|this| {
            let name = this.name()?;
            let is_group = this.tokens.eat(":");
            let count = |text: &str| text.parse().ok().filter(|&count| count > 0);
            Ok((name, if is_group { this.tokens.take("a number of results", count)? } else { 1 }))
        })?;
        self.tokens.expect("=").map(|()| groups)
    }

    fn generic(&mut self, operation: &mut Operation) -> Result<Written<'a>> {
        let uses = self.list(ROUND, Self::operand)?;
        if self.tokens.is_at("[") {
            operation.successors = self.list(SQUARE, Self::successor)?;
        }
        if self.tokens.eat("<") {
            let properties = self.dictionary()?;
            self.tokens.expect(">")?;
            *if is_known(&operation.name) { &mut operation.attributes } else { &mut operation.properties } = properties;
        }
        if self.tokens.is_at("(") {
            operation.regions = self.list(ROUND, |this| this.region(Vec::new()))?;
        }
        self.more_attributes(&mut operation.attributes)?;
        self.tokens.expect(":")?;
        Ok((uses, self.signature()?))
    }

    pub(super) fn successor(&mut self) -> Result<usize> {
        let label = self.sigiled('^', "a label")?;
        self.scope.jumps.push(label);
        Ok(self.scope.jumps.len() - 1)
    }

    fn custom(&mut self, operation: &mut Operation, token: Token<'_>) -> Result<Written<'a>> {
        if let Some(syntax) = Syntax::of(&operation.name) {
            return self.pieces(&syntax, &mut operation.attributes, token);
        }
        if let Some(form) = Form::of(&operation.name) {
            return self.handles(&form, operation);
        }
        match operation.name.as_str() {
            "scf.if" => return self.branch(operation),
            "scf.for" => return self.counted_loop(operation),
            "scf.while" => return self.while_loop(operation),
            "scf.index_switch" => return self.switch(operation),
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
        Ok(Written::default())
    }

    /// `{ … }`. The op's syntax may have declared the `arguments` of its first block.
    pub(super) fn region(&mut self, arguments: Vec<Argument<'a>>) -> Result<Vec<Block>> {
        self.nested(|this| {
            this.tokens.expect("{")?;
            let mark = this.scope.defined.len();
            let outer_jumps = std::mem::take(&mut this.scope.jumps);
            let mut blocks = Vec::new();
            let mut labels = FxHashMap::default();
            if !arguments.is_empty() || !(this.tokens.is_at("}") || this.tokens.starts_with('^')) {
                blocks.push(this.block(arguments)?);
            }
            while !this.tokens.eat("}") {
                let label = this.sigiled('^', "`}`")?;
                if labels.insert(label.text, blocks.len()).is_some() {
                    return Err(this.defined_twice(label));
                }
                let arguments =
                    if this.tokens.is_at("(") { this.list(ROUND, |this| this.argument(None))? } else { Vec::new() };
                this.tokens.expect(":")?;
                blocks.push(this.block(arguments)?);
            }

            let jumps = std::mem::replace(&mut this.scope.jumps, outer_jumps);
            for successor in blocks.iter_mut().flat_map(|block| &mut block.operations).flat_map(|op| &mut op.successors)
            {
                let label = jumps[*successor];
                *successor = *labels.get(label.text).ok_or_else(|| this.undefined(label))?;
            }
            let Scope { values, defined, .. } = &mut this.scope;
            defined.drain(mark..).for_each(|name| _ = values.remove(name));
            Ok(blocks)
        })
    }

    fn block(&mut self, arguments: Vec<Argument<'a>>) -> Result<Block> {
        let mut block = Block::default();
        for Argument { name, ty, span } in arguments {
            block.arguments.push((self.define(name, &[ty])?[0], span));
        }
        while !(self.tokens.is_at("}") || self.tokens.is_at("") || self.tokens.starts_with('^')) {
            block.operations.push(self.operation()?);
        }
        Ok(block)
    }

    /// `%x: t`, then attributes if the caller takes them, then a location.
    pub(super) fn argument(&mut self, attributes: Option<&mut Dictionary>) -> Result<Argument<'a>> {
        let name = self.name()?;
        let ty = self.colon_type()?;
        attributes.map(|attributes| self.more_attributes(attributes)).transpose()?;
        Ok(Argument { name, ty, span: self.located(name)? })
    }

    fn sigiled(&mut self, sigil: char, what: &str) -> Result<Token<'a>> {
        let token = self.tokens.peek();
        self.tokens.take(what, |text| (text.len() > 1 && text.starts_with(sigil)).then_some(token))
    }

    pub(super) fn name(&mut self) -> Result<Token<'a>> {
        self.sigiled('%', "a value")
    }

    pub(super) fn operand(&mut self) -> Result<Use<'a>> {
        let name = self.name()?;
        let number = self.tokens.peek().text.strip_prefix('#').and_then(|digits| digits.parse().ok());
        number.inspect(|_| _ = self.tokens.next());
        Ok(Use { name, number: number.unwrap_or(0) })
    }

    fn fresh(&mut self, ty: Type) -> Name {
        self.values += 1;
        Name { id: self.values - 1, ty }
    }

    fn resolve(&mut self, Use { name, number }: Use<'a>, ty: Type) -> Result<Name> {
        let value = match self.scope.values.get(name.text) {
            Some(values) => *values
                .get(number)
                .ok_or_else(|| self.tokens.error_at(name, format!("`{}` has no result number {number}", name.text)))?,
            None => {
                let fresh = self.fresh(ty);
                self.scope.awaited.entry((name.text, number)).or_insert((fresh, name)).0
            }
        };
        self.check_type(name, ty, value.ty).map(|()| value)
    }

    fn check_type(&self, name: Token<'_>, used: Type, defined: Type) -> Result<()> {
        if used == defined {
            return Ok(());
        }
        Err(self.tokens.error_at(name, format!("`{}` is used as `{used}`, but its type is `{defined}`", name.text)))
    }

    fn define(&mut self, name: Token<'a>, types: &[Type]) -> Result<SmallVec<[Name; 1]>> {
        let value = |(number, &ty): (usize, &Type)| match self.scope.awaited.remove(&(name.text, number)) {
            Some((value, first_use)) => self.check_type(first_use, value.ty, ty).map(|()| value),
            None => Ok(self.fresh(ty)),
        };
        let values: SmallVec<_> = types.iter().enumerate().map(value).collect::<Result<_>>()?;
        self.scope.defined.push(name.text);
        match self.scope.values.insert(name.text, values.clone()) {
            Some(_) => Err(self.defined_twice(name)),
            None => Ok(values),
        }
    }

    pub(super) fn check_all_defined(&self) -> Result<()> {
        let first = self.scope.awaited.values().map(|awaited| awaited.1).min_by_key(|token| token.offset);
        first.map_or(Ok(()), |token| Err(self.undefined(token)))
    }

    /// Outside every region there are no blocks to jump to.
    pub(super) fn check_no_labels(&self) -> Result<()> {
        self.scope.jumps.first().map_or(Ok(()), |&label| Err(self.undefined(label)))
    }
}
