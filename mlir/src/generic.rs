//! Shorthands for building and reading MLIR's generic form, on which the parser, the printer and PDL all work.

use std::sync::Arc;

use vulp_ir::{Attribute, Block, Definer, FunctionType, Name, Operation, Type};

/// The attribute that says how an op's operands divide into groups, such as an allocation's sizes and its symbols.
pub(crate) const OPERAND_SEGMENTS: &str = "operandSegmentSizes";

/// An op that has only a name so far.
pub(crate) fn new_op(name: &str) -> Operation {
    Operation { name: name.to_owned(), ..Operation::default() }
}

/// A `builtin.module` that holds `operations`.
pub(crate) fn module_op(operations: Vec<Operation>) -> Operation {
    let body = Block { arguments: Vec::new(), operations };
    Operation { regions: vec![vec![body]], ..new_op(Definer::Module.name()) }
}

/// An op named `op`, such as `func.func`, that defines the function `name`. Its parameters are the entry block's
/// arguments.
pub(crate) fn function_op(op: &str, name: &str, blocks: Vec<Block>, results: Vec<Type>) -> Operation {
    let mut function = new_op(op);
    function.attributes.set("sym_name", string(name));
    function.attributes.set("function_type", function_type(argument_types(&blocks[0]), results));
    function.regions.push(blocks);
    function
}

/// The value of the attribute `function_type`.
pub(crate) fn function_type(parameters: Vec<Type>, results: Vec<Type>) -> Attribute {
    Attribute::Type(FunctionType { parameters, results }.into())
}

/// A string attribute.
pub(crate) fn string(text: &str) -> Attribute {
    Attribute::String(text.into())
}

/// The text of a string attribute.
pub(crate) fn as_string(attribute: &Attribute) -> Option<Arc<str>> {
    if let Attribute::String(text) = attribute { Some(text.clone()) } else { None }
}

/// A scalar, or a vector or tensor whose elements all have these `bits`.
pub(crate) fn splat(ty: Type, bits: u64) -> Attribute {
    if ty.is_scalar() { Attribute::Number(ty, bits) } else { Attribute::Dense(ty, [bits].into()) }
}

/// The value of [`OPERAND_SEGMENTS`].
pub(crate) fn segment_sizes(sizes: &[usize]) -> Attribute {
    Attribute::DenseArray(Type::I32, sizes.iter().map(|&size| size as u64).collect())
}

/// Looks among an op's attributes, and then among its properties.
pub(crate) fn find_attribute<'a>(operation: &'a Operation, name: &str) -> Option<&'a Attribute> {
    operation.attributes.get(name).or(operation.properties.get(name))
}

/// The type of each value.
pub(crate) fn types_of(values: &[Name]) -> Vec<Type> {
    values.iter().map(|value| value.ty).collect()
}

/// The type of each block argument.
pub(crate) fn argument_types(block: &Block) -> Vec<Type> {
    block.arguments.iter().map(|(argument, _)| argument.ty).collect()
}
