//! Reads a `pdl.pattern` from the generic form, and checks the operands, results and attributes of each op in it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{Attribute, Block, Error, Operation, Result, Type};

use super::{Node, Pattern, Statement, Variable, VariableInfo};
use crate::generic::{OPERAND_SEGMENTS, as_string};
use crate::pdl::Handle;
use crate::text::{Base, Kind};

/// The most ops in a pattern. It bounds the recursion of the matcher.
const MAX_STATEMENTS: usize = 1024;

/// Refuses an op that must stand directly in some other op than `parent`.
fn check_parent(operation: &Operation, parent: &str) -> Result<()> {
    let required = match operation.name.strip_prefix("pdl.") {
        Some("apply_native_constraint" | "operand" | "operands" | "rewrite") => "pdl.pattern",
        Some("apply_native_rewrite" | "erase" | "range" | "replace") => "pdl.rewrite",
        _ => return Ok(()),
    };
    if parent == required {
        return Ok(());
    }
    Err(Error::invalid(&operation.span, format!("`{}` must stand directly in a `{required}`", operation.name)))
}

/// The error for an op that lacks `what`.
fn needs(operation: &Operation, what: &str) -> Error {
    Error::invalid(&operation.span, format!("`{}` needs {what}", operation.name))
}

/// The optional attribute `name`, which must be a string.
fn string(operation: &Operation, name: &str) -> Result<Option<Arc<str>>> {
    match operation.attributes.get(name) {
        Some(Attribute::String(text)) => Ok(Some(text.clone())),
        Some(_) => Err(needs(operation, &format!("a string for `{name}`"))),
        None => Ok(None),
    }
}

/// The optional attribute `name`, which must be an integer of type `ty` that is not negative.
fn natural(operation: &Operation, name: &str, ty: Type) -> Result<Option<u64>> {
    match operation.attributes.get(name) {
        Some(&Attribute::Number(own, number)) if own == ty && number < ty.sign_bit() => Ok(Some(number)),
        Some(_) => Err(needs(operation, &format!("an `{ty}` that is not negative for `{name}`"))),
        None => Ok(None),
    }
}

/// The block of an op with one region. `None` if that region is empty.
fn body(operation: &Operation) -> Result<Option<&Block>> {
    match &operation.regions[..] {
        [blocks]
            if operation.results.is_empty()
                && blocks.len() <= 1
                && blocks.iter().all(|block| block.arguments.is_empty()) =>
        {
            Ok(blocks.first())
        }
        _ => Err(needs(operation, "one region of one block without arguments, and no results")),
    }
}

impl Pattern {
    /// Reads and verifies a `pdl.pattern`. `None` for any other op.
    pub(crate) fn read(operation: &Operation) -> Result<Option<Self>> {
        if operation.name != "pdl.pattern" {
            check_parent(operation, "")?;
            return Ok(None);
        }
        let pattern = Self {
            benefit: natural(operation, "benefit", Type::I16)?.ok_or_else(|| needs(operation, "a benefit"))?,
            name: string(operation, "sym_name")?,
            tolerance: natural(operation, "vulp.tolerance", Type::I64)?,
            span: operation.span.clone(),
            ..Self::default()
        };
        let (rewrite, matching) = match body(operation)?.and_then(|block| block.operations.split_last()) {
            Some((last, rest)) if last.name == "pdl.rewrite" && operation.operands.is_empty() => (last, rest),
            _ => return Err(needs(operation, "a body that ends in `pdl.rewrite`")),
        };

        let mut reader = Reader { pattern, variables: FxHashMap::default() };
        for operation in matching {
            reader.statement(operation, "pdl.pattern")?;
        }
        reader.rewrite(rewrite)?;
        reader.pattern.verify()?;
        Ok(Some(reader.pattern))
    }
}

/// Builds a pattern, statement by statement.
struct Reader {
    pattern: Pattern,
    /// The variable for each value's id.
    variables: FxHashMap<u32, Variable>,
}

impl Reader {
    fn pdl_op<'a>(&'a self, operation: &'a Operation) -> Result<PdlOp<'a>> {
        let operands: Option<_> = operation.operands.iter().map(|name| self.variables.get(&name.id).copied()).collect();
        Ok(PdlOp {
            pattern: &self.pattern,
            operation,
            operands: operands
                .ok_or_else(|| Error::invalid(&operation.span, "this op uses a value before it is defined"))?,
            results: operation.results.iter().map(|result| Kind::of(result.ty)).collect(),
        })
    }

    /// Reads the `pdl.rewrite` that ends the pattern.
    fn rewrite(&mut self, operation: &Operation) -> Result<()> {
        let op = self.pdl_op(operation)?;
        let [root, arguments] = op.segments()?;
        op.require(op.is_optional(&root, Kind::OPERATION), "an op for its root")?;
        self.pattern.root = root.first().copied();
        self.pattern.rewrite_start = self.pattern.statements.len();

        match (string(operation, "name")?, body(operation)?) {
            (Some(name), None) => {
                let node = Node::Native { name, arguments: [root, arguments].concat(), is_negated: false };
                self.pattern.statements.push(Statement { node, results: Vec::new(), span: operation.span.clone() });
                Ok(())
            }
            (None, Some(block)) if arguments.is_empty() && !block.operations.is_empty() => {
                block.operations.iter().try_for_each(|inner| self.statement(inner, "pdl.rewrite"))
            }
            _ => Err(needs(operation, "either a region with ops, or the name of a native rewrite and its arguments")),
        }
    }

    /// Reads an op that stands in an op named `parent`, and gives each of its results a variable.
    fn statement(&mut self, operation: &Operation, parent: &str) -> Result<()> {
        check_parent(operation, parent)?;
        let statement = self.pattern.statements.len();
        if statement == MAX_STATEMENTS {
            return Err(Error::invalid(&operation.span, format!("a pattern can have at most {MAX_STATEMENTS} ops")));
        }
        let op = self.pdl_op(operation)?;
        let node = op.node()?;
        op.require(operation.regions.is_empty() && operation.successors.is_empty(), "no regions or successors")?;

        let mut results = Vec::new();
        for (result, kind) in operation.results.iter().zip(op.results.unwrap_or_default()) {
            let variable = self.pattern.variables.len();
            self.pattern.variables.push(VariableInfo { kind, statement });
            self.variables.insert(result.id, variable);
            results.push(variable);
        }
        self.pattern.statements.push(Statement { node, results, span: operation.span.clone() });
        Ok(())
    }
}

/// An op of a pattern, with its operands looked up.
struct PdlOp<'a> {
    pattern: &'a Pattern,
    operation: &'a Operation,
    operands: Vec<Variable>,
    /// `None` if one of them is not a handle.
    results: Option<Vec<Kind>>,
}

impl PdlOp<'_> {
    fn node(&self) -> Result<Node> {
        let Operation { name, span, .. } = self.operation;
        match name.as_str() {
            "pdl.attribute" => self.typed(Kind::ATTRIBUTE, self.operation.attributes.get("value")),
            "pdl.operand" => self.typed(Kind::VALUE, None),
            "pdl.operands" => self.typed(Kind::VALUE.range(), None),
            "pdl.type" => self.types(Kind::TYPE, "constantType", "a type"),
            "pdl.types" => self.types(Kind::TYPE.range(), "constantTypes", "a list of types"),
            "pdl.operation" => self.pdl_operation(),
            "pdl.result" | "pdl.results" => self.result(),
            "pdl.apply_native_constraint" | "pdl.apply_native_rewrite" => self.native(),
            "pdl.range" => {
                let is_range_of = |kind: Kind| self.gives(&[kind.range()]) && self.all_hold(&self.operands, kind.base);
                let fits = is_range_of(Kind::VALUE) || is_range_of(Kind::TYPE);
                self.require(fits, "a range of values or types, and operands of that same kind")?;
                Ok(Node::Range(self.operands.clone()))
            }
            "pdl.replace" => {
                let [op, other, values] = self.segments()?;
                let has_replacement = self.is_optional(&other, Kind::OPERATION)
                    && self.all_hold(&values, Base::Value)
                    && (other.is_empty() || values.is_empty());
                let fits = self.is_one_op(&op) && has_replacement && self.gives(&[]);
                self.require(fits, "an op, and either another op or values")?;
                Ok(Node::Replace { op: op[0], with: [other, values].concat() })
            }
            "pdl.erase" => {
                self.require(self.is_one_op(&self.operands) && self.gives(&[]), "an op")?;
                Ok(Node::Erase(self.operands[0]))
            }
            "pdl.rewrite" => Err(Error::invalid(span, "`pdl.rewrite` must end its pattern")),
            _ => Err(Error::invalid(span, format!("`{name}` cannot stand in a pattern"))),
        }
    }

    /// `pdl.attribute`, `pdl.operand` or `pdl.operands`, whose operand may give its type.
    fn typed(&self, kind: Kind, value: Option<&Attribute>) -> Result<Node> {
        let ty = Kind { base: Base::Type, ..kind };
        self.require_result(kind)?;
        self.require(self.is_optional(&self.operands, ty), &format!("at most one operand, of type `{ty}`"))?;
        self.require(value.is_none() || self.operands.is_empty(), "a type or a value, and not both")?;
        Ok(Node::Any { ty: self.operands.first().copied(), value: value.cloned().map(Handle::of_attribute) })
    }

    /// `pdl.type` or `pdl.types`, whose attribute `key` may hold a constant, which must be `what`.
    fn types(&self, kind: Kind, key: &str, what: &str) -> Result<Node> {
        self.require_result(kind)?;
        self.require(self.operands.is_empty(), "no operands")?;

        let as_type =
            |value: &Attribute| if let Attribute::Type(ty) = value { Some(Handle::of_type(*ty)) } else { None };
        let value = match self.operation.attributes.get(key) {
            None => return Ok(Node::Any { ty: None, value: None }),
            Some(single) if !kind.is_range => as_type(single),
            Some(Attribute::Array(members)) => members.iter().map(as_type).collect(),
            Some(_) => None,
        };
        self.require(value.is_some(), what)?;
        Ok(Node::Any { ty: None, value })
    }

    fn pdl_operation(&self) -> Result<Node> {
        let [operands, values, types] = self.segments()?;
        self.require_result(Kind::OPERATION)?;
        let fits = self.all_hold(&operands, Base::Value)
            && self.all_are(&values, Kind::ATTRIBUTE)
            && self.all_hold(&types, Base::Type);
        self.require(fits, "values for its operands, attributes for its attributes and types for its results")?;

        let names: Option<Vec<_>> = match self.operation.attributes.get("attributeValueNames") {
            Some(Attribute::Array(names)) if names.len() == values.len() => names.iter().map(as_string).collect(),
            _ => None,
        };
        let names = names.ok_or_else(|| needs(self.operation, "one name for each attribute"))?;
        let attributes = names.into_iter().zip(values).collect();
        Ok(Node::Operation { name: string(self.operation, "opName")?, operands, attributes, types })
    }

    /// `pdl.result` or `pdl.results`.
    fn result(&self) -> Result<Node> {
        let index = natural(self.operation, "index", Type::I32)?.map(|index| index as usize);
        let is_group = self.operation.name == "pdl.results";
        self.require(self.is_one_op(&self.operands), "an op")?;
        self.require(is_group || index.is_some(), "an index")?;

        // A group that has an index may be a single value.
        let is_single = !is_group || (index.is_some() && self.gives(&[Kind::VALUE]));
        self.require_result(Kind { is_range: !is_single, ..Kind::VALUE })?;
        Ok(Node::Result { of: self.operands[0], index, is_group })
    }

    /// A call of a native constraint or rewrite.
    fn native(&self) -> Result<Node> {
        let results = self.results.as_ref().ok_or_else(|| needs(self.operation, "results that are handles"))?;
        let arguments = self.operands.clone();
        let mut is_negated = false;
        if self.operation.name == "pdl.apply_native_rewrite" {
            self.require(!arguments.is_empty() || !results.is_empty(), "at least one argument or result")?;
        } else {
            self.require(!arguments.is_empty(), "at least one argument")?;
            self.require(!results.contains(&Kind::OPERATION), "results that are not ops")?;
            if let Some(flag) = self.operation.attributes.get("isNegated") {
                self.require(flag.ty() == Some(Type::I1), "`true` or `false` for `isNegated`")?;
                is_negated = *flag == Attribute::Number(Type::I1, 1);
            }
        }
        let name = string(self.operation, "name")?.ok_or_else(|| needs(self.operation, "a name"))?;
        Ok(Node::Native { name, arguments, is_negated })
    }

    /// Its operands, split into its `N` operand segments.
    fn segments<const N: usize>(&self) -> Result<[Vec<Variable>; N]> {
        let mut rest = &self.operands[..];
        let mut segments = Vec::new();
        if let Some(Attribute::DenseArray(Type::I32, sizes)) = self.operation.attributes.get(OPERAND_SEGMENTS) {
            segments.extend(sizes.iter().map_while(|&size| rest.split_off(..size as usize)).map(<[_]>::to_vec));
        }
        match segments.try_into() {
            Ok(segments) if rest.is_empty() => Ok(segments),
            _ => Err(needs(self.operation, &format!("`{OPERAND_SEGMENTS}` that fit its operands"))),
        }
    }

    fn require(&self, holds: bool, what: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(needs(self.operation, what)) }
    }

    fn require_result(&self, kind: Kind) -> Result<()> {
        self.require(self.gives(&[kind]), &format!("one result, of type `{kind}`"))
    }

    /// Whether its results have just these kinds.
    fn gives(&self, kinds: &[Kind]) -> bool {
        self.results.as_deref() == Some(kinds)
    }

    fn all_are(&self, variables: &[Variable], kind: Kind) -> bool {
        variables.iter().all(|&variable| self.pattern.kind(variable) == kind)
    }

    /// Whether each is one of `base`, or a range of them.
    fn all_hold(&self, variables: &[Variable], base: Base) -> bool {
        variables.iter().all(|&variable| self.pattern.kind(variable).base == base)
    }

    /// Whether there is one variable of this `kind`, or none.
    fn is_optional(&self, variables: &[Variable], kind: Kind) -> bool {
        variables.len() <= 1 && self.all_are(variables, kind)
    }

    fn is_one_op(&self, variables: &[Variable]) -> bool {
        self.pattern.kinds(variables) == [Kind::OPERATION]
    }
}
