//! Writes the matcher and the rewrites in MLIR's `pdl_interp` dialect.

use rustc_hash::FxHashMap;
use vulp_ir::{
    Attribute, Block, Container, Definer, Form, Module, Name, OpKind, Operation, Result, Shaped, Signature, Size, Span,
    Type,
};

use super::handle::Handle;
use super::matcher::{Matcher, Test};
use super::pattern::{Node, Pattern, Variable};
use super::predicates::{Answer, Position, PositionId, Question, Side};
use super::rewrite::ResultTypes;
use super::verify::may_infer_types;
use crate::text;
use crate::text::{Base, Kind, SEGMENTS};

/// Replaces the patterns of each module that has any with a `@matcher` and a module of `@rewriters`.
pub(crate) fn convert(module: &Module) -> Result<Module> {
    let mut operations = text::export(module);
    let mut writer = Writer::default();
    operations
        .iter_mut()
        .for_each(|operation| operation.visit_inner_names(&mut |name, _| writer.names = writer.names.max(name.id + 1)));
    operations.iter_mut().try_for_each(|operation| writer.module(operation))?;
    text::reimport(operations, module)
}

type Attributes<'a> = &'a [(&'a str, Option<Attribute>)];

fn string(text: &str) -> Option<Attribute> {
    Some(Attribute::String(text.into()))
}

fn index(index: Option<usize>) -> [(&'static str, Option<Attribute>); 1] {
    [("index", index.map(|index| Attribute::Number(Type::I32, index as u64)))]
}

fn segments(sizes: &[usize]) -> (&'static str, Option<Attribute>) {
    (SEGMENTS, Some(Attribute::DenseArray(Type::I32, sizes.iter().map(|&size| size as u64).collect())))
}

fn noun(side: Side) -> &'static str {
    if side == Side::Operands { "operand" } else { "result" }
}

/// `attribute`, `type` or `types`.
fn constant_noun(kind: Kind) -> &'static str {
    if kind.base == Base::Attribute { "attribute" } else { ["type", "types"][usize::from(kind.is_range)] }
}

#[derive(Default)]
struct Writer {
    /// How many ids are taken.
    names: u32,
    /// The region being written, and the block in it.
    blocks: Vec<Block>,
    block: usize,
    /// The values that are visible here, and the order in which they were computed.
    known: FxHashMap<PositionId, Name>,
    computed: Vec<PositionId>,
}

impl Writer {
    fn module(&mut self, module: &mut Operation) -> Result<()> {
        let Some(body) = module.regions.iter_mut().flatten().next().filter(|_| module.name == Definer::Module.name())
        else {
            return Ok(());
        };
        body.operations.iter_mut().try_for_each(|inner| self.module(inner))?;
        let patterns: Vec<Pattern> =
            body.operations.iter().filter_map(|inner| Pattern::read(inner).transpose()).collect::<Result<_>>()?;
        if patterns.is_empty() {
            return Ok(());
        }
        let matcher = Matcher::new(patterns)?;
        let operations = (0..matcher.patterns.len()).map(|pattern| self.rewriter(&matcher, pattern)).collect();
        let mut rewriters = Operation {
            name: module.name.clone(),
            regions: vec![vec![Block { arguments: Vec::new(), operations }]],
            ..Operation::default()
        };
        rewriters.attributes.set("sym_name", Attribute::String("rewriters".into()));

        let root = self.fresh(Kind::OPERATION);
        let blocks = self.region(&[root], "finalize", |this, done| {
            this.set(
                matcher
                    .vocabulary
                    .positions
                    .find(&(Position::Root, Kind::OPERATION))
                    .expect("every pattern has a root"),
                root,
            );
            this.node(&matcher, 0, done);
        });
        body.operations.retain(|inner| inner.name != "pdl.pattern");
        body.operations.splice(..0, [function("matcher", blocks), rewriters]);
        Ok(())
    }

    fn fresh(&mut self, kind: Kind) -> Name {
        self.names += 1;
        Name { id: self.names - 1, ty: kind.ty() }
    }

    fn push(&mut self, name: &str, operands: &[Name], attributes: Attributes<'_>, results: &[Kind]) -> &mut Operation {
        let results = results.iter().map(|&kind| self.fresh(kind)).collect();
        let mut operation = Operation {
            name: format!("pdl_interp.{name}"),
            operands: operands.into(),
            results,
            ..Operation::default()
        };
        attributes
            .iter()
            .for_each(|(name, value)| value.iter().for_each(|value| operation.attributes.set(name, value.clone())));
        let operations = &mut self.blocks[self.block].operations;
        operations.push(operation);
        operations.last_mut().expect("it was just pushed")
    }

    fn one(&mut self, name: &str, operands: &[Name], attributes: Attributes<'_>, kind: Kind) -> Name {
        self.push(name, operands, attributes, &[kind]).results[0]
    }

    fn new_block(&mut self) -> usize {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    /// A region in which `fill` starts at the entry, and ends by going to the block that it is given.
    fn region(&mut self, arguments: &[Name], last: &str, fill: impl FnOnce(&mut Self, usize)) -> Vec<Block> {
        let entry = Block {
            arguments: arguments.iter().map(|&name| (name, Span::default())).collect(),
            operations: Vec::new(),
        };
        let outer =
            (std::mem::replace(&mut self.blocks, vec![entry, Block::default()]), self.block, self.computed.len());
        self.block = 1;
        self.push(last, &[], &[], &[]);
        self.block = 0;
        fill(self, 1);
        self.forget(outer.2);
        self.block = outer.1;
        std::mem::replace(&mut self.blocks, outer.0)
    }

    fn set(&mut self, position: PositionId, value: Name) {
        self.known.insert(position, value);
        self.computed.push(position);
    }

    fn forget(&mut self, mark: usize) {
        self.computed.drain(mark..).for_each(|position| _ = self.known.remove(&position));
    }

    fn constant(&mut self, handle: &Handle, kind: Kind) -> Name {
        self.one(&format!("create_{}", constant_noun(kind)), &[], &[("value", handle.as_attribute())], kind)
    }

    fn at(&mut self, matcher: &Matcher, id: PositionId) -> Name {
        if let Some(&value) = self.known.get(&id) {
            return value;
        }
        let (position, kind) = &matcher.vocabulary.positions.items[id];
        let mut get = |name: &str, of: PositionId, attributes: Attributes<'_>| {
            let of = self.at(matcher, of);
            self.one(&format!("get_{name}"), &[of], attributes, *kind)
        };
        let value = match *position {
            Position::One(side, op, place) => get(noun(side), op, &index(Some(place))),
            Position::Group(side, op, place) => get(&format!("{}s", noun(side)), op, &index(place)),
            Position::Definer(value) => get("defining_op", value, &[]),
            Position::Attribute(op, ref name) => get("attribute", op, &[("name", string(name))]),
            Position::TypeOf(of) if matcher.vocabulary.positions.items[of].1 == Kind::ATTRIBUTE => {
                get("attribute_type", of, &[])
            }
            Position::TypeOf(of) => get("value_type", of, &[]),
            Position::Constant(ref handle) => self.constant(handle, *kind),
            Position::Root | Position::User(..) | Position::Outcome(..) => {
                unreachable!("it is set before it is asked about")
            }
        };
        self.set(id, value);
        value
    }

    /// Writes a node of the tree into the current block and on. Whatever it finds, it ends at the block `done`.
    fn node(&mut self, matcher: &Matcher, node: usize, done: usize) {
        let matches = &matcher.nodes[node].matches;
        let tests = &matcher.nodes[node].tests;
        let mark = self.computed.len();
        for step in 0..matches.len() + tests.len() {
            let next = if step + 1 == matches.len() + tests.len() { done } else { self.new_block() };
            match matches.get(step) {
                Some(&pattern) => self.record(matcher, pattern, next),
                None => self.test(matcher, &tests[step - matches.len()], next),
            }
            self.block = next;
        }
        self.forget(mark);
    }

    fn test(&mut self, matcher: &Matcher, test: &Test, next: usize) {
        let question = &matcher.vocabulary.questions.items[test.question];
        let answers = &test.answers.items;
        if let &Question::ForEach(user) = question {
            let (Position::User(value, _), _) = matcher.vocabulary.positions.items[user] else {
                unreachable!("it is a user")
            };
            let value = self.at(matcher, value);
            let each = self.fresh(Kind::OPERATION);
            let users = self.one("get_users", &[value], &[], Kind::OPERATION.range());
            let body = self.region(&[each], "continue", |this, done| {
                this.set(user, each);
                this.node(matcher, test.next[0], done);
            });
            let operation = self.push("foreach", &[users], &[], &[]);
            (operation.regions, operation.successors) = (vec![body], vec![next]);
            return;
        }

        let value = |answer: &Answer| match answer {
            Answer::Yes => None,
            Answer::Name(name) => string(name),
            Answer::Count(count) => Some(Attribute::Number(Type::I32, *count as u64)),
            Answer::Is(handle) => handle.as_attribute(),
        };
        let cases = |noun: &str, key: &'static str| match (&answers[..], question) {
            ([only], _) => (format!("check_{noun}"), vec![(key, value(only))]),
            (_, Question::Count(..)) => {
                let counts = answers
                    .iter()
                    .filter_map(|answer| if let Answer::Count(count) = answer { Some(*count as u64) } else { None });
                let ty = Shaped::new(Container::Vector, &[Size::Fixed(answers.len() as u64)], Type::I32).into();
                (format!("switch_{noun}"), vec![("caseValues", Some(Attribute::Dense(ty, counts.collect())))])
            }
            _ => (
                format!("switch_{noun}"),
                vec![("caseValues", Some(Attribute::Array(answers.iter().filter_map(value).collect())))],
            ),
        };
        let (positions, (name, attributes), results) = match question {
            &Question::Exists(position) | &Question::ForEach(position) => {
                (vec![position], ("is_not_null".to_owned(), Vec::new()), &[][..])
            }
            &Question::Equal(one, other) => (vec![one, other], ("are_equal".to_owned(), Vec::new()), &[][..]),
            &Question::Name(op) => (vec![op], cases("operation_name", "name"), &[][..]),
            &Question::Count(side, op) => (vec![op], cases(&format!("{}_count", noun(side)), "count"), &[][..]),
            &Question::AtLeast(side, op, least) => {
                let attributes =
                    vec![("count", value(&Answer::Count(least))), ("compareAtLeast", Some(Attribute::Unit))];
                (vec![op], (format!("check_{}_count", noun(side)), attributes), &[][..])
            }
            &Question::Is(position) => {
                let noun = constant_noun(matcher.vocabulary.positions.items[position].1);
                (vec![position], cases(noun, if noun == "attribute" { "constantValue" } else { noun }), &[][..])
            }
            Question::Native { name, arguments, results, is_negated } => {
                let attributes =
                    vec![("name", string(name)), ("isNegated", is_negated.then_some(Attribute::Number(Type::I1, 1)))];
                (arguments.clone(), ("apply_constraint".to_owned(), attributes), &results[..])
            }
        };

        let operands: Vec<Name> = positions.into_iter().map(|position| self.at(matcher, position)).collect();
        let blocks: Vec<usize> = test.next.iter().map(|_| self.new_block()).collect();
        let operation = self.push(&name, &operands, &attributes, results);
        operation.successors = if blocks.len() == 1 { vec![blocks[0], next] } else { [&[next], &blocks[..]].concat() };
        let outcomes = operation.results.clone();
        let mark = self.computed.len();
        for (place, (outcome, &kind)) in outcomes.into_iter().zip(results).enumerate() {
            matcher
                .vocabulary
                .positions
                .find(&(Position::Outcome(test.question, place), kind))
                .into_iter()
                .for_each(|position| self.set(position, outcome));
        }
        for (block, &node) in blocks.into_iter().zip(&test.next) {
            self.block = block;
            self.node(matcher, node, next);
        }
        self.forget(mark);
    }

    fn record(&mut self, matcher: &Matcher, place: usize, next: usize) {
        let (pattern, predicates) = &matcher.patterns[place];
        let matched = (0..pattern.variables.len())
            .filter(|&variable| pattern.is_matched(variable) && pattern.kind(variable) == Kind::OPERATION);
        let [inputs, ops] = [inputs(pattern), matched.collect()].map(|variables: Vec<Variable>| {
            variables
                .into_iter()
                .filter_map(|variable| predicates.places[variable])
                .map(|position| self.at(matcher, position))
                .collect::<Vec<_>>()
        });
        let root = if let Node::Operation { name: Some(name), .. } = &pattern.definition(predicates.root).node {
            string(name)
        } else {
            None
        };
        let attributes = [
            (
                "rewriter",
                Some(Attribute::verbatim(format!(
                    "@rewriters::{}",
                    text::print_attribute(&Attribute::Symbol(rewriter_name(matcher, place).into()))
                ))),
            ),
            ("benefit", Some(Attribute::Number(Type::I16, pattern.benefit))),
            ("rootKind", root),
            segments(&[inputs.len(), ops.len()]),
        ];
        self.push("record_match", &[inputs, ops].concat(), &attributes, &[]).successors = vec![next];
    }

    fn rewriter(&mut self, matcher: &Matcher, place: usize) -> Operation {
        let pattern = &matcher.patterns[place].0;
        let mut values: FxHashMap<Variable, Name> =
            inputs(pattern).into_iter().map(|input| (input, self.fresh(pattern.kind(input)))).collect();
        let arguments: Vec<Name> = inputs(pattern).iter().map(|input| values[input]).collect();
        let mut blocks = self.region(&arguments, "finalize", |this, _| {
            for place in pattern.rewrite..pattern.statements.len() {
                let results = this.statement(pattern, place, &values);
                values.extend(pattern.statements[place].results.iter().copied().zip(results));
            }
        });
        let last = blocks.remove(1);
        blocks[0].operations.extend(last.operations);
        function(&rewriter_name(matcher, place), blocks)
    }

    fn statement(&mut self, pattern: &Pattern, place: usize, values: &FxHashMap<Variable, Name>) -> Vec<Name> {
        let statement = &pattern.statements[place];
        let all = |variables: &[Variable]| {
            variables.iter().filter_map(|variable| values.get(variable).copied()).collect::<Vec<_>>()
        };
        let kinds: Vec<Kind> = statement.results.iter().map(|&result| pattern.kind(result)).collect();
        let operation = match &statement.node {
            Node::Any { value, .. } => return value.iter().map(|value| self.constant(value, kinds[0])).collect(),
            Node::Range(members) => self.push("create_range", &all(members), &[], &kinds),
            &Node::Result { of, index: place, is_group } => {
                self.push(if is_group { "get_results" } else { "get_result" }, &all(&[of]), &index(place), &kinds)
            }
            Node::Native { name, arguments, .. } => {
                self.push("apply_rewrite", &all(arguments), &[("name", string(name))], &kinds)
            }
            Node::Erase(op) => self.push("erase", &all(&[*op]), &[], &[]),
            Node::Replace { op, with } => {
                let mut operands = all(with);
                if with.iter().any(|&other| pattern.kind(other) == Kind::OPERATION) {
                    operands = vec![self.one("get_results", &operands, &[], Kind::VALUE.range())];
                }
                self.push("replace", &[all(&[*op]), operands].concat(), &[], &[])
            }
            Node::Operation { name, operands, attributes, types } => {
                let name = name.as_deref().unwrap_or_default();
                let (types, is_inferred) = match pattern.result_types(place, types) {
                    ResultTypes::Given(types) => (all(types), false),
                    ResultTypes::Replaced(op) => {
                        let results = self.one("get_results", &all(&[op]), &[], Kind::VALUE.range());
                        (vec![self.one("get_value_type", &[results], &[], Kind::TYPE.range())], false)
                    }
                    // MLIR infers nothing for a dialect that it has not loaded, so the plain cases are spelled out.
                    ResultTypes::Inferred => match (OpKind::from_name(name), &all(operands)[..], &attributes[..]) {
                        (Some(kind), &[first, ..], _)
                            if matches!(kind.form(), Form::Uniform(..) | Form::Inexact(_))
                                && first.ty == Kind::VALUE.ty() =>
                        {
                            (vec![self.one("get_value_type", &[first], &[], Kind::TYPE)], false)
                        }
                        (Some(OpKind::Constant), _, &[(_, value)]) => {
                            (vec![self.one("get_attribute_type", &all(&[value]), &[], Kind::TYPE)], false)
                        }
                        (kind, ..) => (
                            Vec::new(),
                            may_infer_types(name) && kind.is_some_and(|kind| kind.is_pure() || kind == OpKind::Load),
                        ),
                    },
                };
                let (names, attributes): (Vec<_>, Vec<Variable>) =
                    attributes.iter().map(|(name, value)| (Attribute::String(name.clone()), *value)).unzip();
                let parts = [all(operands), all(&attributes), types];
                let attributes = [
                    ("name", string(name)),
                    ("inputAttributeNames", Some(Attribute::Array(names.into()))),
                    ("inferredResultTypes", is_inferred.then_some(Attribute::Unit)),
                    segments(&[parts[0].len(), parts[1].len(), parts[2].len()]),
                ];
                self.push("create_operation", &parts.concat(), &attributes, &kinds)
            }
        };
        operation.results.clone()
    }
}

/// The variables of the match that the rewrite uses.
fn inputs(pattern: &Pattern) -> Vec<Variable> {
    let mut used: Vec<Variable> =
        pattern.statements[pattern.rewrite..].iter().flat_map(|statement| statement.node.uses()).collect();
    used.retain(|&variable| pattern.is_matched(variable));
    used.sort_unstable();
    used.dedup();
    used
}

fn rewriter_name(matcher: &Matcher, place: usize) -> String {
    matcher.patterns[place]
        .0
        .name
        .as_ref()
        .map_or_else(|| format!("pdl_generated_rewriter_{place}"), ToString::to_string)
}

fn function(name: &str, blocks: Vec<Block>) -> Operation {
    let parameters = blocks[0].arguments.iter().map(|(argument, _)| argument.ty).collect();
    let mut operation = Operation { name: "pdl_interp.func".to_owned(), regions: vec![blocks], ..Operation::default() };
    operation.attributes.set("sym_name", Attribute::String(name.into()));
    operation.attributes.set("function_type", Attribute::Type(Signature { parameters, results: Vec::new() }.into()));
    operation
}
