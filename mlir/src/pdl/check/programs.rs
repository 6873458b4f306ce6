//! Random programs in the shape of a pattern's match.
//!
//! Each op of the match is built in turn, with a random choice for whatever the pattern leaves open. Nothing makes
//! those choices fit together: a program that fails to verify is thrown away.

use fastrand::Rng;
use vulp_ir::{
    Attribute, Block, Container, Definer, Dictionary, Flags, IntPredicate, Module, Name, OpKind, Operation, Span, Type,
};

use super::values::{Magnitude, any, small};
use crate::generic::{function_op, new_op, splat, types_of};
use crate::pdl::handle::{Handle, Item};
use crate::pdl::pattern::{Node, Pattern, Variable};
use crate::text::{self, FLAG_SETS, flag_sets_of, inferred_results};

const TYPES: [Type; 10] =
    [Type::F32, Type::F64, Type::F16, Type::BF16, Type::I32, Type::I64, Type::I8, Type::I16, Type::Index, Type::I1];

/// The most elements in a vector that it makes an argument of.
const MAX_LANES: u64 = 16;

/// A module whose first function has what `pattern` matches. `None` if the choices made do not fit together.
pub(super) fn random(pattern: &Pattern, constants: Magnitude, rng: &mut Rng) -> Option<Module> {
    let mentioned = pattern.statements.iter().filter_map(|statement| match &statement.node {
        Node::Any { value: Some(Handle(Item::Attribute(attribute))), .. } => Some(attribute),
        _ => None,
    });
    let mut generator = Generator {
        pattern,
        usual_type: rng.choice(TYPES)?,
        rng,
        constants,
        mentioned: mentioned.collect(),
        handles: vec![None; pattern.variables.len()],
        values: Vec::new(),
        body: Block::default(),
    };

    let mut results: Vec<Name> = Vec::new();
    for variable in pattern.matched_ops() {
        let operation = generator.operation(variable)?;
        // Mostly an inner result has no other use, as a pattern may require.
        results.retain(|result| !operation.operands.contains(result) || generator.rng.u8(..4) == 0);
        results.extend(&operation.results);
        generator.handles[variable] = Some(operation.results.iter().map(Handle::of_value).collect());
        generator.body.operations.push(operation);
    }

    let result_types = types_of(&results);
    generator.body.operations.push(Operation { operands: results, ..new_op("func.return") });
    let function = function_op(Definer::Func.name(), "example", vec![generator.body], result_types);
    text::reimport(vec![function], &Module::default()).ok()
}

struct Generator<'a> {
    pattern: &'a Pattern,
    rng: &'a mut Rng,
    /// The type of most things that may have any.
    usual_type: Type,
    constants: Magnitude,
    /// The pattern's own attributes, which its constraints are likely to look for.
    mentioned: Vec<&'a Attribute>,
    /// What has been chosen for each variable. For an op, that is its results.
    handles: Vec<Option<Handle>>,
    /// Every value so far, by its id.
    values: Vec<Name>,
    body: Block,
}

impl Generator<'_> {
    fn new_value(&mut self, ty: Type) -> Name {
        self.values.push(Name { id: self.values.len() as u32, ty });
        self.values[self.values.len() - 1]
    }

    /// The types that `variable` stands for. If that is open, they are `likely`, or else random.
    fn types(&mut self, variable: Option<Variable>, likely: Option<&[Type]>, is_range: bool) -> Option<Vec<Type>> {
        if let Some(known) = variable.and_then(|variable| self.known(variable)) {
            return known.members().iter().map(Handle::as_type).collect();
        }
        let count = if is_range { self.rng.usize(1..=3) } else { 1 };
        let types = match likely {
            Some(likely) => likely.to_vec(),
            None => (0..count).map(|_| self.random_type()).collect::<Option<_>>()?,
        };
        if let Some(variable) = variable {
            self.handles[variable] = Some(types.iter().copied().map(Handle::of_type).collect());
        }
        Some(types)
    }

    fn random_type(&mut self) -> Option<Type> {
        if self.rng.u8(..4) == 0 { self.rng.choice(TYPES) } else { Some(self.usual_type) }
    }

    /// The constant that the pattern gives `variable`, or else what has been chosen for it.
    fn known(&self, variable: Variable) -> Option<Handle> {
        match self.pattern.node(variable) {
            Node::Any { value: Some(value), .. } => Some(value.clone()),
            _ => self.handles[variable].clone(),
        }
    }

    /// A constant of type `ty`, which is often a number that the pattern mentions.
    fn number(&mut self, ty: Type) -> Option<Attribute> {
        if !ty.has_constants() {
            return None;
        }
        let lane = ty.lane();
        let mentioned = self.rng.choice(&self.mentioned).filter(|_| self.rng.bool());
        let bits = match mentioned {
            Some(&&Attribute::Number(own, bits)) => {
                let value = if own.is_float() { own.float(bits) } else { own.signed(bits) as f64 };
                if lane.is_float() { lane.float_bits(value) } else { value as i64 as u64 & lane.mask() }
            }
            _ if self.constants == Magnitude::Small => small(lane, self.rng),
            _ => any(lane, self.rng),
        };
        Some(splat(ty, bits))
    }

    /// A constant of the type that the variable `ty` stands for.
    fn number_of(&mut self, ty: Option<Variable>) -> Option<Attribute> {
        let ty = self.types(ty, None, false)?[0];
        self.number(ty)
    }

    /// Appends an op with one result, of type `ty`.
    fn push(&mut self, kind: OpKind, operands: Vec<Name>, attributes: Dictionary, ty: Type) -> Name {
        let result = self.new_value(ty);
        self.body.operations.push(Operation { operands, attributes, results: vec![result], ..new_op(kind.name()) });
        result
    }

    /// An argument, or now and then a constant, if a constraint may need one.
    fn input(&mut self, ty: Type) -> Option<Name> {
        let is_constrained =
            self.pattern.statements.iter().any(|statement| matches!(statement.node, Node::Native { .. }));
        if is_constrained && self.rng.u8(..5) < 2 {
            let mut attributes = Dictionary::default();
            attributes.set("value", self.number(ty)?);
            return Some(self.push(OpKind::Constant, Vec::new(), attributes, ty));
        }

        // A vector is put together from an argument for each element.
        let count = ty.count()?;
        if count > MAX_LANES || !(ty.is_scalar() || ty.as_a(Container::Vector).is_some()) {
            return None;
        }
        let arguments: Vec<Name> = (0..count).map(|_| self.new_value(ty.lane())).collect();
        self.body.arguments.extend(arguments.iter().map(|&argument| (argument, Span::default())));
        Some(if ty.is_scalar() {
            arguments[0]
        } else {
            self.push(OpKind::FromElements, arguments, Dictionary::default(), ty)
        })
    }

    /// The values that an operand of a `pdl.operation` stands for.
    fn operands(&mut self, variable: Variable) -> Option<Vec<Name>> {
        let is_range = self.pattern.kind(variable).is_range;
        let handle = match *self.pattern.node(variable) {
            Node::Result { of, index, .. } => {
                let rest = self.handles[of].as_ref()?.members().get(index.unwrap_or(0)..)?;
                if is_range { rest.iter().cloned().collect() } else { rest.first()?.clone() }
            }
            Node::Any { ty, .. } if self.handles[variable].is_none() => {
                let types = self.types(ty, None, is_range)?;
                types.into_iter().map(|ty| Some(Handle::of_value(&self.input(ty)?))).collect::<Option<_>>()?
            }
            _ => self.handles[variable].clone()?,
        };
        let names = handle.members().iter().map(|member| Some(self.values[member.as_value()?])).collect();
        self.handles[variable] = Some(handle);
        names
    }

    /// A value for an op's attribute `name`, which is `variable`. `result` is the type of that op's first result.
    fn attribute(&mut self, name: &str, variable: Variable, result: Option<Variable>) -> Option<Attribute> {
        if let Some(known) = self.known(variable) {
            return known.as_attribute();
        }
        let attribute = if let ("value", &Node::Any { ty, .. }) = (name, self.pattern.node(variable)) {
            self.number_of(ty.or(result))?
        } else if let Some(set) = FLAG_SETS.iter().find(|set| set.attribute == name) {
            set.encode(self.flags())
        } else {
            self.enum_case(name).unwrap_or(Attribute::Unit)
        };
        self.handles[variable] = Some(Handle::of_attribute(attribute.clone()));
        Some(attribute)
    }

    /// Any value of the attribute `name`, if that is an enum.
    fn enum_case(&mut self, name: &str) -> Option<Attribute> {
        Some(match name {
            "predicate" | "kind" => Attribute::Number(Type::I64, self.rng.u64(..16)),
            "roundingmode" => Attribute::Number(Type::I32, self.rng.u64(..5)),
            "pred" => Attribute::verbatim(format!("#index<cmp_predicate {}>", self.rng.choice(IntPredicate::NAMES)?)),
            _ => return None,
        })
    }

    /// Some of the flags that the pattern mentions, or none.
    fn flags(&mut self) -> Flags {
        let mentioned =
            self.mentioned.iter().flat_map(|attribute| FLAG_SETS.iter().filter_map(|set| set.decode(attribute)));
        mentioned.filter(|_| self.rng.u8(..4) > 0).fold(Flags::NONE, |all, flags| all | flags)
    }

    /// An op that the `pdl.operation` `variable` may match.
    fn operation(&mut self, variable: Variable) -> Option<Operation> {
        let Node::Operation { name, operands, attributes, types } = self.pattern.node(variable) else { return None };
        let name = name.as_deref().or_else(|| Some(self.rng.choice(OpKind::ALL)?.name()))?;
        let mut op = new_op(name);
        for &operand in operands {
            op.operands.extend(self.operands(operand)?);
        }

        op.attributes = self.unnamed_attributes(name);
        let first_type = types.first().copied();
        for (key, attribute) in attributes {
            op.attributes.set(key, self.attribute(key, *attribute, first_type)?);
        }
        if OpKind::from_name(name) == Some(OpKind::Constant) && op.attributes.get("value").is_none() {
            op.attributes.set("value", self.number_of(first_type)?);
        }

        let inferred =
            inferred_results(name, &types_of(&op.operands), op.attributes.get("value").and_then(Attribute::ty));
        for &ty in types {
            let is_range = self.pattern.kind(ty).is_range;
            let start = op.results.len();
            let likely =
                inferred.as_ref().and_then(|all| if is_range { all.get(start..) } else { all.get(start..=start) });
            for ty in self.types(Some(ty), likely, is_range)? {
                op.results.push(self.new_value(ty));
            }
        }
        Some(op)
    }

    /// Random flags, and a predicate or a rounding mode, for the op `name`. A pattern that does not name one of those
    /// matches whatever it may be.
    fn unnamed_attributes(&mut self, name: &str) -> Dictionary {
        let mut attributes = Dictionary::default();
        for set in flag_sets_of(name) {
            attributes.set(set.attribute, set.encode(self.flags()));
        }
        let key = match name {
            "arith.cmpi" | "arith.cmpf" => "predicate",
            "index.cmp" => "pred",
            _ if OpKind::from_name(name).is_some_and(OpKind::takes_rounding) && self.rng.bool() => "roundingmode",
            _ => return attributes,
        };
        if let Some(case) = self.enum_case(key) {
            attributes.set(key, case);
        }
        attributes
    }
}
