//! Writes a pattern's rewrite as a function, whose parameters are what it needs from the match.

use vulp_ir::{Attribute, Form, Name, OpKind, Operation};

use super::{EXIT_BLOCK, Writer, function, i32_attribute};
use crate::generic::{OPERAND_SEGMENTS, segment_sizes, string};
use crate::pdl::pattern::{Node, Pattern, ResultTypes, Variable, may_infer_types};
use crate::text::Kind;

/// The variables that the matcher passes to a pattern's rewriter.
pub(super) fn parameters(pattern: &Pattern) -> Vec<Variable> {
    let mut inputs = pattern.rewrite_inputs();
    inputs.sort_unstable();
    inputs.dedup();
    inputs
}

impl Writer<'_> {
    /// The function for pattern `index`.
    pub(super) fn rewriter(&mut self, index: usize) -> Operation {
        let pattern = &self.matcher.patterns[index];
        let mut values = vec![None; pattern.variables.len()];
        let mut arguments = Vec::new();
        for variable in parameters(pattern) {
            let argument = self.new_value(pattern.kind(variable));
            values[variable] = Some(argument);
            arguments.push(argument);
        }

        let mut blocks = self.region(&arguments, "finalize", &mut |this| {
            for (index, statement) in pattern.statements.iter().enumerate().skip(pattern.rewrite_start) {
                let results = this.statement(pattern, index, &values);
                for (&variable, result) in statement.results.iter().zip(results) {
                    values[variable] = Some(result);
                }
            }
        });

        // Nothing branches, so one block will do.
        let exit = blocks.remove(EXIT_BLOCK);
        blocks[0].operations.extend(exit.operations);
        function(&self.rewriter_name(index), blocks)
    }

    /// Writes statement `index`, and returns its results. `values` has those of the variables so far.
    fn statement(&mut self, pattern: &Pattern, index: usize, values: &[Option<Name>]) -> Vec<Name> {
        let statement = &pattern.statements[index];
        let kinds = pattern.kinds(&statement.results);
        let lookup =
            |variables: &[Variable]| -> Vec<_> { variables.iter().filter_map(|&variable| values[variable]).collect() };
        let operation = match &statement.node {
            Node::Any { value, .. } => return value.iter().map(|value| self.constant(value, kinds[0])).collect(),
            Node::Range(members) => self.push("create_range", &lookup(members), &[], &kinds),
            &Node::Result { of, index, is_group } => {
                let name = if is_group { "get_results" } else { "get_result" };
                self.push(name, &lookup(&[of]), &[("index", index.map(i32_attribute))], &kinds)
            }
            Node::Native { name, arguments, .. } => {
                self.push("apply_rewrite", &lookup(arguments), &[("name", Some(string(name)))], &kinds)
            }
            &Node::Erase(op) => self.push("erase", &lookup(&[op]), &[], &[]),
            Node::Replace { op, with } => {
                let mut replacements = lookup(with);
                if pattern.kinds(with).contains(&Kind::OPERATION) {
                    replacements = vec![self.get("results", &replacements, &[], Kind::VALUE.range())];
                }
                self.push("replace", &[lookup(&[*op]), replacements].concat(), &[], &[])
            }
            Node::Operation { name, operands, attributes, types } => {
                let name = name.as_deref().unwrap_or_default();
                let operands = lookup(operands);
                let (keys, attributes): (Vec<_>, Vec<_>) =
                    attributes.iter().map(|(key, value)| (string(key), *value)).unzip();
                let attributes = lookup(&attributes);

                let types = match pattern.result_types(index, types) {
                    ResultTypes::Given(types) => Some(lookup(types)),
                    ResultTypes::Replaced(op) => {
                        let results = self.get("results", &lookup(&[op]), &[], Kind::VALUE.range());
                        Some(vec![self.get("value_type", &[results], &[], Kind::TYPE.range())])
                    }
                    ResultTypes::Inferred => self.evident_result_type(name, &operands, &attributes).map(|ty| vec![ty]),
                };
                let has_results = OpKind::from_name(name).is_some_and(|kind| kind.is_pure() || kind == OpKind::Load);
                let is_inferred = types.is_none() && has_results && may_infer_types(name);
                let types = types.unwrap_or_default();

                let properties = [
                    ("name", Some(string(name))),
                    ("inputAttributeNames", Some(Attribute::Array(keys.into()))),
                    ("inferredResultTypes", is_inferred.then_some(Attribute::Unit)),
                    (OPERAND_SEGMENTS, Some(segment_sizes(&[operands.len(), attributes.len(), types.len()]))),
                ];
                self.push("create_operation", &[operands, attributes, types].concat(), &properties, &kinds)
            }
        };
        operation.results.clone()
    }

    /// Computes the result type of a new op `name`, if that is just the type of its first operand or of its constant.
    /// MLIR infers nothing for a dialect that it has not loaded, so these plain cases are spelled out.
    fn evident_result_type(&mut self, name: &str, operands: &[Name], attributes: &[Name]) -> Option<Name> {
        match (OpKind::from_name(name)?.form(), operands, attributes) {
            (Form::Uniform(..) | Form::Inexact(_), &[first, ..], _) if first.ty == Kind::VALUE.ty() => {
                Some(self.get("value_type", &[first], &[], Kind::TYPE))
            }
            (Form::Constant, _, [_]) => Some(self.get("attribute_type", attributes, &[], Kind::TYPE)),
            _ => None,
        }
    }
}
