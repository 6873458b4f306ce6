//! Random programs in the shape of a pattern's match, for `check`.

use fastrand::Rng;
use vulp_ir::{
    Attribute, Block, Container, Definer, Dictionary, Flags, IntPredicate, Module, Name, OpKind, Operation, Signature,
    Span, Type,
};

use super::Program;
use super::handle::{Handle, Item};
use super::pattern::{Node, Pattern, Variable};
use crate::text::{self, FLAG_SETS, inferred_results};

const TYPES: [Type; 10] =
    [Type::F32, Type::F64, Type::F16, Type::BF16, Type::I32, Type::I64, Type::I8, Type::I16, Type::Index, Type::I1];

/// The most elements in a vector that it makes an argument of.
const MAX_LANES: u64 = 16;

/// The values at which arithmetic on `ty` is least like that on real numbers.
pub(super) fn edges(ty: Type) -> Vec<u64> {
    if !ty.is_float() {
        let half = ty.sign_bit();
        let word = u64::from(u32::MAX);
        let values =
            [0, 1, u64::MAX, 2, 3, half, half - 1, half + 1, ty.bits().into(), word / 2, word / 2 + 1, word, word + 1];
        return values.map(|bits| bits & ty.mask()).into();
    }
    let largest = ty.format().map_or(f64::MAX.to_bits(), |format| format.largest()) & ty.mask();
    let magnitudes =
        [0.0, 1.0, f64::INFINITY, f64::NAN, 0.5, 2.0, 3.0, ty.smallest_normal(), ty.float(1), ty.float(largest)];
    magnitudes.into_iter().flat_map(|magnitude| [magnitude, -magnitude]).map(|value| ty.float_bits(value)).collect()
}

/// A value on which a few ops in a row are exact, or nearly.
pub(super) fn small(ty: Type, rng: &mut Rng) -> u64 {
    let number = rng.i64(-9..=9);
    if ty.is_float() { ty.float_bits(number as f64 / f64::from(1 << rng.u8(..3))) } else { number as u64 & ty.mask() }
}

pub(super) fn any(ty: Type, rng: &mut Rng) -> u64 {
    match rng.u8(..4) {
        0 => rng.choice(edges(ty)).unwrap_or(0),
        1 => small(ty, rng),
        2 if ty.is_float() => ty.float_bits((rng.f64() - 0.5) * f64::from(1 << rng.u8(..8))),
        _ => rng.u64(..) & ty.mask(),
    }
}

/// A module whose first function has what `pattern` matches, unless the choices made do not fit together. Its
/// constants are small if `is_tame`.
pub(super) fn random(pattern: &Pattern, is_tame: bool, rng: &mut Rng) -> Option<Module> {
    let constants = pattern.statements.iter().filter_map(|statement| match &statement.node {
        Node::Any { value: Some(Handle(Item::Attribute(attribute))), .. } => Some(attribute),
        _ => None,
    });
    let usual = rng.choice(TYPES)?;
    let handles = vec![None; pattern.variables.len()];
    let mut maker = Maker {
        pattern,
        rng,
        usual,
        is_tame,
        mentioned: constants.collect(),
        handles,
        values: Vec::new(),
        body: Block::default(),
    };
    let mut results: Vec<Name> = Vec::new();
    for statement in &pattern.statements[..pattern.rewrite] {
        if let Node::Operation { .. } = statement.node {
            let operation = maker.operation(statement.results[0])?;
            // Mostly an inner result has no other use, as a pattern may require.
            results.retain(|result| !operation.operands.contains(result) || maker.rng.u8(..4) == 0);
            results.extend(&operation.results);
            maker.handles[statement.results[0]] = Some(operation.results.iter().map(Program::value).collect());
            maker.body.operations.push(operation);
        }
    }

    let types = |names: &[Name]| names.iter().map(|name| name.ty).collect();
    let signature = Signature {
        parameters: maker.body.arguments.iter().map(|argument| argument.0.ty).collect(),
        results: types(&results),
    };
    maker.body.operations.push(Operation { name: "func.return".to_owned(), operands: results, ..Operation::default() });
    let mut function =
        Operation { name: Definer::Func.name().to_owned(), regions: vec![vec![maker.body]], ..Operation::default() };
    function.attributes.set("sym_name", Attribute::String("example".into()));
    function.attributes.set("function_type", Attribute::Type(signature.into()));
    text::reimport(vec![function], &Module::default()).ok()
}

struct Maker<'a> {
    pattern: &'a Pattern,
    rng: &'a mut Rng,
    /// The type of most things that may have any.
    usual: Type,
    is_tame: bool,
    /// The pattern's own attributes, which its constraints are likely to look for.
    mentioned: Vec<&'a Attribute>,
    /// What each variable has been made. An op is its results.
    handles: Vec<Option<Handle>>,
    values: Vec<Name>,
    body: Block,
}

impl Maker<'_> {
    fn fresh(&mut self, ty: Type) -> Name {
        self.values.push(Name { id: self.values.len() as u32, ty });
        self.values[self.values.len() - 1]
    }

    /// The types that `variable` stands for. If that is open, they are `likely`, or else random.
    fn types(&mut self, variable: Option<Variable>, is_range: bool, likely: Option<&[Type]>) -> Option<Vec<Type>> {
        if let Some(known) = variable.and_then(|variable| self.known(variable)) {
            return known.members().iter().map(Handle::as_type).collect();
        }
        let count = if is_range { self.rng.usize(1..=3) } else { 1 };
        let random = |_| if self.rng.u8(..4) == 0 { self.rng.choice(TYPES).unwrap_or(self.usual) } else { self.usual };
        let types = likely.map_or_else(|| (0..count).map(random).collect(), <[_]>::to_vec);
        variable.into_iter().for_each(|variable| {
            self.handles[variable] = Some(types.iter().map(|&ty| Handle(Item::Type(ty))).collect())
        });
        Some(types)
    }

    fn known(&self, variable: Variable) -> Option<Handle> {
        let constant =
            if let Node::Any { value, .. } = &self.pattern.definition(variable).node { value.clone() } else { None };
        constant.or_else(|| self.handles[variable].clone())
    }

    fn number(&mut self, ty: Type) -> Option<Attribute> {
        let lane = Some(ty.lane()).filter(|_| ty.has_constants())?;
        let bits = match self.rng.choice(&self.mentioned).filter(|_| self.rng.bool()) {
            Some(&&Attribute::Number(own, bits)) => {
                let value = if own.is_float() { own.float(bits) } else { own.signed(bits) as f64 };
                if lane.is_float() { lane.float_bits(value) } else { value as i64 as u64 & lane.mask() }
            }
            _ if self.is_tame => small(lane, self.rng),
            _ => any(lane, self.rng),
        };
        Some(if ty.is_scalar() { Attribute::Number(ty, bits) } else { Attribute::Dense(ty, [bits].into()) })
    }

    fn push(&mut self, kind: OpKind, operands: Vec<Name>, attributes: Dictionary, ty: Type) -> Name {
        let results = vec![self.fresh(ty)];
        self.body.operations.push(Operation {
            name: kind.name().to_owned(),
            operands,
            attributes,
            results: results.clone(),
            ..Operation::default()
        });
        results[0]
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
        let count = ty
            .count()
            .filter(|&count| count <= MAX_LANES && (ty.is_scalar() || ty.as_a(Container::Vector).is_some()))?;
        let arguments: Vec<Name> = (0..count).map(|_| self.fresh(ty.lane())).collect();
        self.body.arguments.extend(arguments.iter().map(|&argument| (argument, Span::default())));
        Some(if ty.is_scalar() {
            arguments[0]
        } else {
            self.push(OpKind::FromElements, arguments, Dictionary::default(), ty)
        })
    }

    fn operands(&mut self, variable: Variable) -> Option<Vec<Name>> {
        let is_range = self.pattern.kind(variable).is_range;
        let handle = match self.pattern.definition(variable).node {
            Node::Result { of, index, .. } => {
                let rest = self.handles[of].as_ref()?.members().get(index.unwrap_or(0)..)?;
                if is_range { rest.iter().cloned().collect() } else { rest.first()?.clone() }
            }
            Node::Any { ty, .. } if self.handles[variable].is_none() => {
                let inputs = self
                    .types(ty, is_range, None)?
                    .into_iter()
                    .map(|ty| self.input(ty).map(|name| Program::value(&name)));
                inputs.collect::<Option<_>>()?
            }
            _ => self.handles[variable].clone()?,
        };
        let names = handle
            .members()
            .iter()
            .map(|member| if let Item::Value(id) = member.0 { Some(self.values[id]) } else { None })
            .collect();
        self.handles[variable] = Some(handle);
        names
    }

    fn attribute(&mut self, name: &str, variable: Variable, result: Option<Variable>) -> Option<Attribute> {
        if let Some(known) = self.known(variable) {
            return known.as_attribute();
        }
        let attribute = match (name, &self.pattern.definition(variable).node) {
            ("value", &Node::Any { ty, .. }) => {
                let ty = self.types(ty.or(result), false, None)?[0];
                self.number(ty)?
            }
            _ => FLAG_SETS
                .iter()
                .find(|set| set.attribute == name)
                .map(|set| set.encode(self.flags()))
                .or_else(|| self.word(name))
                .unwrap_or(Attribute::Unit),
        };
        self.handles[variable] = Some(Handle(Item::Attribute(attribute.clone())));
        Some(attribute)
    }

    /// Any value of the attribute `name`, if that is one of a few words.
    fn word(&mut self, name: &str) -> Option<Attribute> {
        Some(match name {
            "predicate" | "kind" => Attribute::Number(Type::I64, self.rng.u64(..16)),
            "roundingmode" => Attribute::Number(Type::I32, self.rng.u64(..5)),
            "pred" => Attribute::verbatim(format!("#index<cmp_predicate {}>", self.rng.choice(IntPredicate::NAMES)?)),
            _ => return None,
        })
    }

    /// None, or some that the pattern mentions.
    fn flags(&mut self) -> Flags {
        let mentioned =
            self.mentioned.iter().flat_map(|attribute| FLAG_SETS.iter().filter_map(|set| set.decode(attribute)));
        mentioned.filter(|_| self.rng.u8(..4) > 0).fold(Flags::NONE, |all, flags| all | flags)
    }

    fn operation(&mut self, variable: Variable) -> Option<Operation> {
        let Node::Operation { name, operands, attributes: named, types } = &self.pattern.definition(variable).node
        else {
            return None;
        };
        let name = name.as_deref().or_else(|| Some(self.rng.choice(OpKind::ALL)?.name()))?.to_owned();
        let operands = operands.iter().map(|&operand| self.operands(operand)).collect::<Option<Vec<_>>>()?.concat();
        let mut attributes = Dictionary::default();
        let allowed = OpKind::from_name(&name).filter(|kind| kind.name() == name).map_or(Flags::NONE, OpKind::flags);
        FLAG_SETS
            .iter()
            .filter(|set| allowed.has(set.all))
            .for_each(|set| attributes.set(set.attribute, set.encode(self.flags())));
        // A pattern matches whatever the attributes that it does not name may be.
        let unnamed = match name.as_str() {
            "arith.cmpi" | "arith.cmpf" => "predicate",
            "index.cmp" => "pred",
            _ if OpKind::from_name(&name).is_some_and(OpKind::takes_rounding) && self.rng.bool() => "roundingmode",
            _ => "",
        };
        self.word(unnamed).into_iter().for_each(|word| attributes.set(unnamed, word));
        for (name, attribute) in named {
            attributes.set(name, self.attribute(name, *attribute, types.first().copied())?);
        }
        if OpKind::from_name(&name) == Some(OpKind::Constant) && attributes.get("value").is_none() {
            let ty = self.types(types.first().copied(), false, None)?[0];
            attributes.set("value", self.number(ty)?);
        }

        let operand_types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
        let inferred = inferred_results(&name, &operand_types, attributes.get("value").and_then(Attribute::ty));
        let mut results = Vec::new();
        for &ty in types {
            let is_range = self.pattern.kind(ty).is_range;
            let likely = inferred
                .as_ref()
                .and_then(|all| all.get(results.len()..if is_range { all.len() } else { results.len() + 1 }));
            results.extend(
                self.types(Some(ty), is_range, likely)?.into_iter().map(|ty| self.fresh(ty)).collect::<Vec<_>>(),
            );
        }
        Some(Operation { name, operands, attributes, results, ..Operation::default() })
    }
}
