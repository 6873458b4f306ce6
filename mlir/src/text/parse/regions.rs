//! Regions and blocks, and the scopes of the names of values and blocks.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vulp_ir::{Block, Name, Result, Span, Type};

use super::{Parser, ROUND};
use crate::text::lexer::Token;

/// The names of one function or module, which sees none from outside it.
#[derive(Default)]
pub(super) struct Scope<'a> {
    /// The results that each `%name` stands for.
    values: FxHashMap<&'a str, SmallVec<[Name; 1]>>,
    /// The keys of `values` in order, so that a region's can be removed when it ends.
    defined: Vec<&'a str>,
    /// Values that are used and not yet defined, as the regions of other dialects allow. Each is under its name and
    /// result number, and has its first use.
    forward_references: FxHashMap<(&'a str, usize), (Name, Token<'a>)>,
    /// The labels that the current region's ops jump to. Until it ends, a successor is an index into this list.
    jumps: Vec<Token<'a>>,
    /// Whether `pdl.` may be left out.
    pub is_pattern: bool,
}

/// A use of a value, such as `%x#1`, before its type is known.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    name: Token<'a>,
    number: usize,
}

/// A block argument that has been read, and is not yet in scope.
pub(super) struct BlockArgument<'a> {
    pub name: Token<'a>,
    pub ty: Type,
    pub span: Span,
}

impl<'a> Parser<'a> {
    /// `{ … }`. The op's syntax may have declared the `arguments` of its first block.
    pub(super) fn region(&mut self, arguments: Vec<BlockArgument<'a>>) -> Result<Vec<Block>> {
        self.nested(|this| {
            this.tokens.expect("{")?;
            let outer_names = this.scope.defined.len();
            let outer_jumps = std::mem::take(&mut this.scope.jumps);
            let blocks = this.blocks(arguments)?;

            this.scope.jumps = outer_jumps;
            for name in this.scope.defined.drain(outer_names..) {
                this.scope.values.remove(name);
            }
            Ok(blocks)
        })
    }

    /// A region in which `{}` stands for one empty block, and not for none.
    pub(super) fn nonempty_region(&mut self, arguments: Vec<BlockArgument<'a>>) -> Result<Vec<Block>> {
        let mut blocks = self.region(arguments)?;
        if blocks.is_empty() {
            blocks.push(Block::default());
        }
        Ok(blocks)
    }

    /// The blocks of a region, and its closing brace. The entry block needs no label.
    fn blocks(&mut self, entry_arguments: Vec<BlockArgument<'a>>) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        if !entry_arguments.is_empty() || !(self.tokens.is_at("}") || self.tokens.starts_with('^')) {
            blocks.push(self.block(entry_arguments)?);
        }
        let mut labels = FxHashMap::default();
        while !self.tokens.eat("}") {
            let label = self.prefixed('^', "`}`")?;
            if labels.insert(label.text, blocks.len()).is_some() {
                return Err(self.defined_twice(label));
            }
            let arguments = if self.tokens.is_at("(") { self.list(ROUND, Self::block_argument)? } else { Vec::new() };
            self.tokens.expect(":")?;
            blocks.push(self.block(arguments)?);
        }

        // Now that every label is known, each successor becomes the index of its block.
        for operation in blocks.iter_mut().flat_map(|block| &mut block.operations) {
            for successor in &mut operation.successors {
                let label = self.scope.jumps[*successor];
                *successor = *labels.get(label.text).ok_or_else(|| self.undefined(label))?;
            }
        }
        Ok(blocks)
    }

    fn block(&mut self, arguments: Vec<BlockArgument<'a>>) -> Result<Block> {
        let mut block = Block::default();
        for BlockArgument { name, ty, span } in arguments {
            block.arguments.push((self.define(name, &[ty])?[0], span));
        }
        while !(self.tokens.is_at("}") || self.tokens.is_at("") || self.tokens.starts_with('^')) {
            block.operations.push(self.operation()?);
        }
        Ok(block)
    }

    /// `%x: t`, which a location may follow.
    pub(super) fn block_argument(&mut self) -> Result<BlockArgument<'a>> {
        let name = self.name()?;
        let ty = self.colon_type()?;
        Ok(BlockArgument { name, ty, span: self.located(name)? })
    }

    /// Reads a label, and returns its index in [`Scope::jumps`].
    pub(super) fn successor(&mut self) -> Result<usize> {
        let label = self.prefixed('^', "a label")?;
        self.scope.jumps.push(label);
        Ok(self.scope.jumps.len() - 1)
    }

    /// Takes a name that starts with `sigil`.
    fn prefixed(&mut self, sigil: char, what: &str) -> Result<Token<'a>> {
        let token = self.tokens.peek();
        self.tokens.take(what, |text| (text.len() > 1 && text.starts_with(sigil)).then_some(token))
    }

    /// `%x`.
    pub(super) fn name(&mut self) -> Result<Token<'a>> {
        self.prefixed('%', "a value")
    }

    /// `%x`, or `%x#1`.
    pub(super) fn operand(&mut self) -> Result<Use<'a>> {
        let name = self.name()?;
        let number = self.tokens.peek().text.strip_prefix('#').and_then(|digits| digits.parse().ok());
        if number.is_some() {
            self.tokens.next();
        }
        Ok(Use { name, number: number.unwrap_or(0) })
    }

    pub(super) fn new_value(&mut self, ty: Type) -> Name {
        self.next_id += 1;
        Name { id: self.next_id - 1, ty }
    }

    /// The value that a use as a `ty` refers to. If none has that name yet, it is a forward reference.
    pub(super) fn resolve(&mut self, Use { name, number }: Use<'a>, ty: Type) -> Result<Name> {
        let value = match self.scope.values.get(name.text) {
            Some(values) => *values
                .get(number)
                .ok_or_else(|| self.tokens.error_at(name, format!("`{}` has no result number {number}", name.text)))?,
            None => {
                let placeholder = self.new_value(ty);
                self.scope.forward_references.entry((name.text, number)).or_insert((placeholder, name)).0
            }
        };
        self.check_type(name, ty, value.ty)?;
        Ok(value)
    }

    fn check_type(&self, name: Token<'_>, used: Type, defined: Type) -> Result<()> {
        if used == defined {
            return Ok(());
        }
        Err(self.tokens.error_at(name, format!("`{}` is used as `{used}`, but its type is `{defined}`", name.text)))
    }

    /// Brings `name` into scope, as values of these `types`.
    pub(super) fn define(&mut self, name: Token<'a>, types: &[Type]) -> Result<SmallVec<[Name; 1]>> {
        let mut values = SmallVec::new();
        for (number, &ty) in types.iter().enumerate() {
            if let Some((value, first_use)) = self.scope.forward_references.remove(&(name.text, number)) {
                self.check_type(first_use, value.ty, ty)?;
                values.push(value);
            } else {
                values.push(self.new_value(ty));
            }
        }

        self.scope.defined.push(name.text);
        match self.scope.values.insert(name.text, values.clone()) {
            Some(_) => Err(self.defined_twice(name)),
            None => Ok(values),
        }
    }

    /// Checks, as a scope ends, that every label and value that it uses was defined. A jump that is left over stands
    /// outside every region, where there are no blocks.
    pub(super) fn check_scope_complete(&self) -> Result<()> {
        let first_uses = self.scope.forward_references.values().map(|(_, token)| token);
        match self.scope.jumps.first().or(first_uses.min_by_key(|token| token.offset)) {
            Some(&name) => Err(self.undefined(name)),
            None => Ok(()),
        }
    }
}
