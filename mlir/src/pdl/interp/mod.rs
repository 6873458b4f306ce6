//! The pass `convert-pdl-to-pdl-interp`, which writes patterns in MLIR's `pdl_interp` dialect.
//!
//! The decision tree becomes the function `@matcher`, and each pattern's rewrite a function in the module `@rewriters`.
//! This file has what the two share: the building of blocks and ops.

mod matcher;
mod rewriter;

use vulp_ir::{Attribute, Block, Definer, Module, Name, Operation, Result, Span, Type};

use super::Handle;
use super::matcher::Matcher;
use super::pattern::Pattern;
use super::predicates::PositionId;
use crate::generic::{function_op, module_op, new_op, string};
use crate::text::{self, Base, Kind};

/// Replaces the patterns of each module that has any with a `@matcher` and a module of `@rewriters`.
pub(crate) fn convert(module: &Module) -> Result<Module> {
    let mut operations = text::export(module);
    let mut next_id = 0;
    for operation in &mut operations {
        operation.visit_inner_names(&mut |name, _| next_id = next_id.max(name.id + 1));
    }
    for operation in &mut operations {
        convert_module(operation, &mut next_id)?;
    }
    text::reimport(operations, module)
}

/// Does nothing unless `module` is a `builtin.module`. `next_id` is the first id that no value has.
fn convert_module(module: &mut Operation, next_id: &mut u32) -> Result<()> {
    if module.name != Definer::Module.name() {
        return Ok(());
    }
    let body = &mut module.regions[0][0].operations;
    for inner in body.iter_mut() {
        convert_module(inner, next_id)?;
    }
    let mut patterns = Vec::new();
    for inner in body.iter() {
        patterns.extend(Pattern::read(inner)?);
    }
    if patterns.is_empty() {
        return Ok(());
    }

    let matcher = &Matcher::new(patterns)?;
    let mut writer = Writer {
        matcher,
        next_id,
        blocks: Vec::new(),
        block: 0,
        values: vec![None; matcher.uniquer.positions.items.len()],
        computed: Vec::new(),
    };
    let mut rewriters = module_op((0..matcher.patterns.len()).map(|index| writer.rewriter(index)).collect());
    rewriters.attributes.set("sym_name", string("rewriters"));

    body.retain(|inner| inner.name != "pdl.pattern");
    body.splice(..0, [writer.matcher(), rewriters]);
    Ok(())
}

/// An op's attributes. One whose value is `None` is left out.
type Attributes<'a> = &'a [(&'a str, Option<Attribute>)];

/// The block of each region that holds only its terminator, and that the other blocks end by going to.
const EXIT_BLOCK: usize = 1;

struct Writer<'a> {
    matcher: &'a Matcher,
    next_id: &'a mut u32,
    /// The region being written.
    blocks: Vec<Block>,
    /// The index there of the block that new ops go in.
    block: usize,
    /// The value of each position that has been computed on the way to this block.
    values: Vec<Option<Name>>,
    /// Those positions in order, so that those of one branch can be forgotten when it ends.
    computed: Vec<PositionId>,
}

impl Writer<'_> {
    fn new_value(&mut self, kind: Kind) -> Name {
        *self.next_id += 1;
        Name { id: *self.next_id - 1, ty: kind.ty() }
    }

    fn new_block(&mut self) -> usize {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    /// Appends the op `pdl_interp.{name}`.
    fn push(&mut self, name: &str, operands: &[Name], attributes: Attributes<'_>, results: &[Kind]) -> &mut Operation {
        let results = results.iter().map(|&kind| self.new_value(kind)).collect();
        let mut operation = Operation { operands: operands.into(), results, ..new_op(&format!("pdl_interp.{name}")) };
        for (name, value) in attributes {
            if let Some(value) = value {
                operation.attributes.set(name, value.clone());
            }
        }
        self.blocks[self.block].operations.push(operation);
        self.last_op()
    }

    fn last_op(&mut self) -> &mut Operation {
        self.blocks[self.block].operations.last_mut().expect("an op was just pushed")
    }

    /// Appends the op `pdl_interp.get_{what}`, and returns its result.
    fn get(&mut self, what: &str, operands: &[Name], attributes: Attributes<'_>, kind: Kind) -> Name {
        self.push(&format!("get_{what}"), operands, attributes, &[kind]).results[0]
    }

    /// Appends the op that creates a constant type, types or attribute.
    fn constant(&mut self, handle: &Handle, kind: Kind) -> Name {
        let name = format!("create_{}", constant_noun(kind));
        self.push(&name, &[], &[("value", handle.as_attribute())], &[kind]).results[0]
    }

    /// Builds a region whose [`EXIT_BLOCK`] holds `terminator`. `fill` starts in its entry block.
    fn region(&mut self, arguments: &[Name], terminator: &str, fill: &mut dyn FnMut(&mut Self)) -> Vec<Block> {
        let arguments = arguments.iter().map(|&name| (name, Span::default())).collect();
        let entry = Block { arguments, operations: Vec::new() };
        let outer_blocks = std::mem::replace(&mut self.blocks, vec![entry, Block::default()]);
        let outer_block = std::mem::replace(&mut self.block, EXIT_BLOCK);
        self.push(terminator, &[], &[], &[]);

        self.block = 0;
        fill(self);

        self.block = outer_block;
        std::mem::replace(&mut self.blocks, outer_blocks)
    }

    fn rewriter_name(&self, index: usize) -> String {
        match &self.matcher.patterns[index].name {
            Some(name) => name.to_string(),
            None => format!("pdl_generated_rewriter_{index}"),
        }
    }
}

fn function(name: &str, blocks: Vec<Block>) -> Operation {
    function_op("pdl_interp.func", name, blocks, Vec::new())
}

fn i32_attribute(number: usize) -> Attribute {
    Attribute::Number(Type::I32, number as u64)
}

/// What the names of `pdl_interp`'s ops call a constant of this kind.
fn constant_noun(kind: Kind) -> &'static str {
    match kind.base {
        Base::Attribute => "attribute",
        _ if kind.is_range => "types",
        _ => "type",
    }
}
