//! Reads a `pdl.pattern` from the generic form, and checks the shape of each op in it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{Attribute, Block, Error, Name, Operation, Result, Span, Type};

use super::handle::{Handle, Item};
use crate::text::{Base, Kind, SEGMENTS};

/// The most ops in a pattern. It bounds the recursion of the matcher.
const MAX_STATEMENTS: usize = 1024;

/// A value of a pattern, by its place among them.
pub(super) type Variable = usize;

pub(crate) struct Pattern {
    pub(super) name: Option<Arc<str>>,
    pub(super) benefit: u64,
    pub(super) span: Span,
    /// How many ulp `check-rules` lets it be off by, if it is only approximate.
    pub(super) tolerance: Option<u64>,
    /// Each variable's kind, and the statement that defines it.
    pub(super) variables: Vec<(Kind, usize)>,
    /// Those that match, and from `rewrite` on those that rewrite.
    pub(super) statements: Vec<Statement>,
    pub(super) rewrite: usize,
    pub(super) root: Option<Variable>,
}

pub(super) struct Statement {
    pub node: Node,
    pub results: Vec<Variable>,
    pub span: Span,
}

pub(super) enum Node {
    /// An operand, operands or an attribute of this type, or a type or types: anything, unless it has a `value`.
    Any {
        ty: Option<Variable>,
        value: Option<Handle>,
    },
    Operation {
        name: Option<Arc<str>>,
        operands: Vec<Variable>,
        attributes: Vec<(Arc<str>, Variable)>,
        types: Vec<Variable>,
    },
    /// One result, or else a group of them, which without an `index` is all.
    Result {
        of: Variable,
        index: Option<usize>,
        is_group: bool,
    },
    /// A constraint, or in the rewrite, a rewrite.
    Native {
        name: Arc<str>,
        arguments: Vec<Variable>,
        is_negated: bool,
    },
    Range(Vec<Variable>),
    /// With values, or with the results of one op.
    Replace {
        op: Variable,
        with: Vec<Variable>,
    },
    Erase(Variable),
}

impl Node {
    pub(super) fn uses(&self) -> Vec<Variable> {
        match self {
            Self::Any { ty, .. } => ty.iter().copied().collect(),
            Self::Operation { operands, attributes, types, .. } => {
                operands.iter().chain(attributes.iter().map(|attribute| &attribute.1)).chain(types).copied().collect()
            }
            Self::Result { of: op, .. } | Self::Erase(op) => vec![*op],
            Self::Native { arguments, .. } | Self::Range(arguments) => arguments.clone(),
            Self::Replace { op, with } => [&[*op], &with[..]].concat(),
        }
    }
}

/// The op that `name` must stand directly in, if it needs one.
fn parent(name: &str) -> Option<&'static str> {
    match name.strip_prefix("pdl.")? {
        "apply_native_constraint" | "operand" | "operands" | "rewrite" => Some("pdl.pattern"),
        "apply_native_rewrite" | "erase" | "range" | "replace" => Some("pdl.rewrite"),
        _ => None,
    }
}

fn check_parent(operation: &Operation, owner: &str) -> Result<()> {
    match parent(&operation.name).filter(|&parent| parent != owner) {
        Some(parent) => {
            Err(Error::invalid(&operation.span, format!("`{}` must stand directly in a `{parent}`", operation.name)))
        }
        None => Ok(()),
    }
}

fn needs(operation: &Operation, what: &str) -> Error {
    Error::invalid(&operation.span, format!("`{}` needs {what}", operation.name))
}

fn string(operation: &Operation, name: &str) -> Result<Option<Arc<str>>> {
    match operation.attributes.get(name) {
        Some(Attribute::String(text)) => Ok(Some(text.clone())),
        Some(_) => Err(needs(operation, &format!("a string for `{name}`"))),
        None => Ok(None),
    }
}

fn natural(operation: &Operation, name: &str, ty: Type) -> Result<Option<u64>> {
    match operation.attributes.get(name) {
        Some(&Attribute::Number(own, number)) if own == ty && number < ty.sign_bit() => Ok(Some(number)),
        Some(_) => Err(needs(operation, &format!("an `{ty}` that is not negative for `{name}`"))),
        None => Ok(None),
    }
}

/// The one block of its one region, or none.
fn body(operation: &Operation) -> Result<Option<&Block>> {
    match &operation.regions[..] {
        [blocks]
            if blocks.len() <= 1
                && blocks.iter().all(|block| block.arguments.is_empty())
                && operation.results.is_empty() =>
        {
            Ok(blocks.first())
        }
        _ => Err(needs(operation, "one region of one block without arguments, and no results")),
    }
}

impl Pattern {
    /// `None` for any other op.
    pub(super) fn read(operation: &Operation) -> Result<Option<Self>> {
        if operation.name != "pdl.pattern" {
            return check_parent(operation, "").map(|()| None);
        }
        let benefit = natural(operation, "benefit", Type::I16)?.ok_or_else(|| needs(operation, "a benefit"))?;
        let name = string(operation, "sym_name")?;
        let tolerance = natural(operation, "vulp.tolerance", Type::I64)?;
        let (variables, statements) = Default::default();
        let pattern = Self {
            name,
            benefit,
            span: operation.span.clone(),
            tolerance,
            variables,
            statements,
            rewrite: 0,
            root: None,
        };
        let mut reader = Reader { pattern, names: FxHashMap::default() };

        let operations = body(operation)?.map_or(&[][..], |block| &block.operations);
        let Some((rewrite, matching)) =
            operations.split_last().filter(|parts| parts.0.name == "pdl.rewrite" && operation.operands.is_empty())
        else {
            return Err(needs(operation, "a body that ends in `pdl.rewrite`"));
        };
        matching.iter().try_for_each(|operation| reader.statement(operation, "pdl.pattern"))?;
        reader.rewrite(rewrite)?;
        reader.pattern.verify().map(|()| Some(reader.pattern))
    }

    pub(super) fn kind(&self, variable: Variable) -> Kind {
        self.variables[variable].0
    }

    pub(super) fn definition(&self, variable: Variable) -> &Statement {
        &self.statements[self.variables[variable].1]
    }

    /// Whether the match defines `variable`, and not the rewrite.
    pub(super) fn is_matched(&self, variable: Variable) -> bool {
        self.variables[variable].1 < self.rewrite
    }

    /// How errors name it.
    pub(super) fn title(&self) -> String {
        match &self.name {
            Some(name) => format!("`@{name}` ({})", self.span),
            None => format!("the pattern at {}", self.span),
        }
    }
}

struct Reader {
    pattern: Pattern,
    names: FxHashMap<u32, Variable>,
}

impl Reader {
    fn variables(&self, operation: &Operation, names: &[Name]) -> Result<Vec<Variable>> {
        let variables: Option<_> = names.iter().map(|name| self.names.get(&name.id).copied()).collect();
        variables.ok_or_else(|| Error::invalid(&operation.span, "this op uses a value before it is defined"))
    }

    fn segments<const N: usize>(&self, operation: &Operation) -> Result<[Vec<Variable>; N]> {
        let all = self.variables(operation, &operation.operands)?;
        let mut rest = &all[..];
        let mut parts = Vec::new();
        if let Some(Attribute::DenseArray(Type::I32, sizes)) = operation.attributes.get(SEGMENTS) {
            parts.extend(sizes.iter().map_while(|&size| rest.split_off(..size as usize)).map(<[_]>::to_vec));
        }
        parts
            .try_into()
            .ok()
            .filter(|_| rest.is_empty())
            .ok_or_else(|| needs(operation, &format!("`{SEGMENTS}` that fit its operands")))
    }

    /// Whether there are at most `most` of `variables`, and all of `kind`.
    fn are(&self, variables: &[Variable], kind: Kind, most: usize) -> bool {
        variables.len() <= most && variables.iter().all(|&variable| self.pattern.kind(variable) == kind)
    }

    /// Whether each is one of `base`, or a range of them.
    fn hold(&self, variables: &[Variable], base: Base) -> bool {
        variables.iter().all(|&variable| self.pattern.kind(variable).base == base)
    }

    fn rewrite(&mut self, operation: &Operation) -> Result<()> {
        let [root, arguments] = self.segments(operation)?;
        if !self.are(&root, Kind::OPERATION, 1) {
            return Err(needs(operation, "an op for its root"));
        }
        (self.pattern.root, self.pattern.rewrite) = (root.first().copied(), self.pattern.statements.len());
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

    fn statement(&mut self, operation: &Operation, owner: &str) -> Result<()> {
        check_parent(operation, owner)?;
        let place = self.pattern.statements.len();
        if place == MAX_STATEMENTS {
            return Err(Error::invalid(&operation.span, format!("a pattern can have at most {MAX_STATEMENTS} ops")));
        }
        let kinds: Option<Vec<Kind>> = operation.results.iter().map(|result| Kind::of(result.ty)).collect();
        let node = self.node(operation, kinds.as_deref())?;
        let first = self.pattern.variables.len();
        self.pattern.variables.extend(kinds.into_iter().flatten().map(|kind| (kind, place)));
        self.names.extend(operation.results.iter().map(|result| result.id).zip(first..));
        let results = (first..self.pattern.variables.len()).collect();
        self.pattern.statements.push(Statement { node, results, span: operation.span.clone() });
        Ok(())
    }

    /// `results` is `None` if one is not a handle.
    fn node(&self, operation: &Operation, results: Option<&[Kind]>) -> Result<Node> {
        let operands = self.variables(operation, &operation.operands)?;
        let attributes = &operation.attributes;
        let require = |holds: bool, what: &str| if holds { Ok(()) } else { Err(needs(operation, what)) };
        let gives = |kind: Kind| require(results == Some(&[kind]), &format!("one result, of type `{kind}`"));
        let name = match operation.name.strip_prefix("pdl.") {
            Some("rewrite") => return Err(Error::invalid(&operation.span, "`pdl.rewrite` must end its pattern")),
            Some(name) => name,
            None => "",
        };
        let is_plain = operation.regions.is_empty() && operation.successors.is_empty();
        let node = match name {
            "attribute" | "operand" | "operands" => {
                let kind = if name == "attribute" {
                    Kind::ATTRIBUTE
                } else {
                    Kind { is_range: name == "operands", ..Kind::VALUE }
                };
                let ty = Kind { base: Base::Type, ..kind };
                gives(kind)
                    .and(require(self.are(&operands, ty, 1), &format!("at most one operand, of type `{ty}`")))?;
                let value = attributes
                    .get("value")
                    .filter(|_| name == "attribute")
                    .map(|value| Handle(Item::Attribute(value.clone())));
                require(value.is_none() || operands.is_empty(), "a type or a value, and not both")?;
                Node::Any { ty: operands.first().copied(), value }
            }
            "type" | "types" => {
                let is_range = name == "types";
                gives(Kind { is_range, ..Kind::TYPE }).and(require(operands.is_empty(), "no operands"))?;
                let one = |value: &Attribute| {
                    if let Attribute::Type(ty) = value { Some(Handle(Item::Type(*ty))) } else { None }
                };
                let value =
                    attributes.get(if is_range { "constantTypes" } else { "constantType" }).map(|value| match value {
                        Attribute::Array(members) if is_range => members.iter().map(one).collect(),
                        _ => one(value).filter(|_| !is_range),
                    });
                require(value != Some(None), if is_range { "a list of types" } else { "a type" })?;
                Node::Any { ty: None, value: value.flatten() }
            }
            "operation" => {
                let [operands, values, types] = self.segments(operation)?;
                let fit = self.hold(&operands, Base::Value)
                    && self.are(&values, Kind::ATTRIBUTE, usize::MAX)
                    && self.hold(&types, Base::Type);
                gives(Kind::OPERATION).and(require(
                    fit,
                    "values for its operands, attributes for its attributes and types for its results",
                ))?;
                let text =
                    |name: &Attribute| if let Attribute::String(name) = name { Some(name.clone()) } else { None };
                let names: Option<Vec<_>> = match attributes.get("attributeValueNames") {
                    Some(Attribute::Array(names)) if names.len() == values.len() => names.iter().map(text).collect(),
                    _ => None,
                };
                let attributes = names
                    .ok_or_else(|| needs(operation, "one name for each attribute"))?
                    .into_iter()
                    .zip(values)
                    .collect();
                Node::Operation { name: string(operation, "opName")?, operands, attributes, types }
            }
            "result" | "results" => {
                let index = natural(operation, "index", Type::I32)?.map(|index| index as usize);
                let is_group = name == "results";
                require(operands.len() == 1 && self.are(&operands, Kind::OPERATION, 1), "an op")?;
                match (is_group, index) {
                    (false, None) => require(false, "an index"),
                    (false, _) => gives(Kind::VALUE),
                    (true, Some(_)) => gives(Kind::VALUE).or(gives(Kind::VALUE.range())),
                    (true, None) => gives(Kind::VALUE.range()),
                }?;
                Node::Result { of: operands[0], index, is_group }
            }
            "apply_native_constraint" | "apply_native_rewrite" => {
                let results = results.ok_or_else(|| needs(operation, "results that are handles"))?;
                if name == "apply_native_rewrite" {
                    require(!operands.is_empty() || !results.is_empty(), "at least one argument or result")?;
                } else {
                    require(!operands.is_empty(), "at least one argument")
                        .and(require(!results.contains(&Kind::OPERATION), "results that are not ops"))?;
                }
                let is_negated = attributes.get("isNegated").filter(|_| name == "apply_native_constraint");
                require(
                    is_negated.is_none_or(|flag| flag.ty() == Some(Type::I1)),
                    "`true` or `false` for `isNegated`",
                )?;
                let name = string(operation, "name")?.ok_or_else(|| needs(operation, "a name"))?;
                Node::Native {
                    name,
                    arguments: operands,
                    is_negated: is_negated == Some(&Attribute::Number(Type::I1, 1)),
                }
            }
            "range" => {
                let fits = |base: Base| results == Some(&[Kind { base, is_range: true }]) && self.hold(&operands, base);
                require(
                    fits(Base::Value) || fits(Base::Type),
                    "a range of values or types, and operands of that same kind",
                )?;
                Node::Range(operands)
            }
            "replace" => {
                let [op, other, values] = self.segments(operation)?;
                let fit = op.len() == 1
                    && self.are(&op, Kind::OPERATION, 1)
                    && self.are(&other, Kind::OPERATION, 1)
                    && self.hold(&values, Base::Value);
                require(
                    fit && (other.is_empty() || values.is_empty()) && results == Some(&[]),
                    "an op, and either another op or values",
                )?;
                Node::Replace { op: op[0], with: [other, values].concat() }
            }
            "erase" => {
                require(
                    operands.len() == 1 && self.are(&operands, Kind::OPERATION, 1) && results == Some(&[]),
                    "an op",
                )?;
                Node::Erase(operands[0])
            }
            _ => {
                return Err(Error::invalid(&operation.span, format!("`{}` cannot stand in a pattern", operation.name)));
            }
        };
        require(is_plain, "no regions or successors").map(|()| node)
    }
}
