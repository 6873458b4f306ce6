//! Turns a pattern into questions about places that are reached from its root. Patterns that ask the same question get
//! the same number for it.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{Error, Result};

use super::handle::Handle;
use super::pattern::{Node, Pattern, Variable};
use crate::text::{Base, Kind};

pub(super) type PositionId = usize;
pub(super) type QuestionId = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Operands,
    Results,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Position {
    Root,
    One(Side, PositionId, usize),
    /// Without an index, all of them.
    Group(Side, PositionId, Option<usize>),
    Definer(PositionId),
    Attribute(PositionId, Arc<str>),
    TypeOf(PositionId),
    /// Each user of a value in turn. The number tells two searches among the same users apart.
    User(PositionId, usize),
    Constant(Handle),
    /// A result of a native constraint.
    Outcome(QuestionId, usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Question {
    Exists(PositionId),
    Name(PositionId),
    Count(Side, PositionId),
    AtLeast(Side, PositionId, usize),
    /// Which type, types or attribute it is.
    Is(PositionId),
    Equal(PositionId, PositionId),
    /// Asks all that follows of each [`Position::User`].
    ForEach(PositionId),
    Native {
        name: Arc<str>,
        arguments: Vec<PositionId>,
        results: Vec<Kind>,
        is_negated: bool,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Answer {
    Yes,
    Name(String),
    Count(usize),
    Is(Handle),
}

/// Numbers distinct items in the order in which they come.
pub(super) struct Numbered<T> {
    pub items: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    pub(super) fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }

    pub(super) fn find(&self, item: &T) -> Option<usize> {
        self.numbers.get(item).copied()
    }
}

#[derive(Default)]
pub(super) struct Vocabulary {
    pub positions: Numbered<(Position, Kind)>,
    pub questions: Numbered<Question>,
}

/// What a pattern asks, in order, and where it finds each of its variables.
pub(super) struct Predicates {
    pub tests: Vec<(QuestionId, Answer)>,
    pub places: Vec<Option<PositionId>>,
    pub root: Variable,
    /// How many ops below its root it looks.
    pub depth: usize,
}

impl Predicates {
    pub(super) fn of(pattern: &Pattern, vocabulary: &mut Vocabulary) -> Result<Self> {
        let operations: Vec<Variable> = (0..pattern.variables.len())
            .filter(|&variable| pattern.is_matched(variable) && pattern.kind(variable) == Kind::OPERATION)
            .collect();
        // A root is an op whose results no other takes. The best needs the fewest searches among users.
        let mut is_taken = vec![false; pattern.variables.len()];
        for operand in operations.iter().flat_map(|&op| pattern.definition(op).node.uses()) {
            if let Node::Result { of, .. } = pattern.definition(operand).node {
                is_taken[of] = true;
            }
        }
        let roots: Vec<Variable> = operations.iter().copied().filter(|&op| !is_taken[op]).collect();
        let searches = |&root: &Variable| {
            Walk::from(root, pattern, &operations, &mut Vocabulary::default()).map_or(usize::MAX, |walk| walk.searches)
        };
        let best = || {
            if roots.len() > MAX_ROOTS_COMPARED || roots.len() == 1 {
                roots[0]
            } else {
                roots.iter().copied().min_by_key(searches).unwrap_or(roots[0])
            }
        };
        let root = pattern.root.unwrap_or_else(best);

        let mut walk = Walk::from(root, pattern, &operations, vocabulary)?;
        walk.tests.sort_by_key(|test| test.0);
        walk.add_the_rest()?;
        let tests = walk.tests.into_iter().map(|(_, question, answer)| (question, answer)).collect();
        Ok(Self { tests, places: walk.places, root, depth: walk.deepest })
    }
}

const MAX_ROOTS_COMPARED: usize = 16;

/// Tests are made search by search. In each, the shape comes before the equalities, and from the top down, so that
/// patterns share as many as they can and the ones that tell them apart come early.
type Order = (usize, bool, usize);

struct Walk<'a> {
    pattern: &'a Pattern,
    vocabulary: &'a mut Vocabulary,
    places: Vec<Option<PositionId>>,
    tests: Vec<(Order, QuestionId, Answer)>,
    searches: usize,
    depth: usize,
    deepest: usize,
}

impl<'a> Walk<'a> {
    fn from(
        root: Variable,
        pattern: &'a Pattern,
        operations: &[Variable],
        vocabulary: &'a mut Vocabulary,
    ) -> Result<Self> {
        let places = vec![None; pattern.variables.len()];
        let mut this = Self { pattern, vocabulary, places, tests: Vec::new(), searches: 0, depth: 0, deepest: 0 };
        let position = this.position(Position::Root, Kind::OPERATION);
        this.visit(root, position);
        while let Some(&first) = operations.iter().find(|&&op| this.places[op].is_none()) {
            let unplaced = operations.iter().copied().filter(|&op| this.places[op].is_none());
            let mut links = unplaced
                .flat_map(|op| pattern.definition(op).node.uses().into_iter().map(move |operand| (op, operand)));
            let Some((op, operand)) = links.find(|&(_, operand)| this.is_reached(operand)) else {
                return Err(Error::invalid(
                    &pattern.definition(first).span,
                    "no operand or result connects this op to the pattern's root",
                ));
            };
            let value = this.place_of(operand)?;
            this.searches += 1;
            let user = this.position(Position::User(value, this.searches), Kind::OPERATION);
            this.ask(Question::ForEach(user), Answer::Yes);
            this.visit(op, user);
        }
        Ok(this)
    }

    /// Whether it is a value that has been found, or a result of an op that has.
    fn is_reached(&self, variable: Variable) -> bool {
        match self.pattern.definition(variable).node {
            Node::Result { of, .. } => self.places[of].is_some(),
            _ => self.pattern.kind(variable).base == Base::Value && self.places[variable].is_some(),
        }
    }

    fn position(&mut self, position: Position, kind: Kind) -> PositionId {
        self.vocabulary.positions.number((position, kind))
    }

    fn ask(&mut self, question: Question, answer: Answer) {
        let order = (self.searches, matches!(question, Question::Equal(..)), self.depth);
        self.tests.push((order, self.vocabulary.questions.number(question), answer));
    }

    fn equate(&mut self, one: PositionId, other: PositionId) {
        if one != other {
            self.ask(Question::Equal(one.min(other), one.max(other)), Answer::Yes);
        }
    }

    /// Says that `variable` is what is at `position`.
    fn visit(&mut self, variable: Variable, position: PositionId) {
        let node = &self.pattern.definition(variable).node;
        let kind = self.pattern.kind(variable);
        if !matches!(node, Node::Operation { .. }) && kind.base != Base::Type {
            self.ask(Question::Exists(position), Answer::Yes);
        }
        match (node, self.places[variable]) {
            (Node::Any { value: Some(value), .. }, _) => {
                return self.ask(Question::Is(position), Answer::Is(value.clone()));
            }
            (_, Some(earlier)) => return self.equate(earlier, position),
            _ => self.places[variable] = Some(position),
        }
        match node {
            &Node::Any { ty: Some(ty), .. } => {
                let place = self.position(Position::TypeOf(position), self.pattern.kind(ty));
                if kind == Kind::ATTRIBUTE {
                    self.ask(Question::Exists(place), Answer::Yes);
                }
                self.visit(ty, place);
            }
            &Node::Result { of, .. } => {
                let definer = self.position(Position::Definer(position), Kind::OPERATION);
                self.depth += 1;
                self.deepest = self.deepest.max(self.depth);
                self.ask(Question::Exists(definer), Answer::Yes);
                self.visit(of, definer);
                let result = self.result(variable, definer);
                self.equate(result, position);
                self.depth -= 1;
            }
            Node::Operation { name, operands, attributes, types } => {
                name.iter().for_each(|name| self.ask(Question::Name(position), Answer::Name(name.to_string())));
                let sides = [(Side::Operands, operands), (Side::Results, types)]
                    .map(|(side, list)| self.side(side, position, list));
                for (name, attribute) in attributes {
                    let place = self.position(Position::Attribute(position, name.clone()), Kind::ATTRIBUTE);
                    self.visit(*attribute, place);
                }
                for (&ty, &result) in types.iter().zip(&sides[1]) {
                    self.ask(Question::Exists(result), Answer::Yes);
                    let place = self.position(Position::TypeOf(result), self.pattern.kind(ty));
                    self.visit(ty, place);
                }
                operands.iter().zip(&sides[0]).for_each(|(&operand, &place)| self.visit(operand, place));
            }
            _ => {}
        }
    }

    /// Checks how many operands or results `op` has, and returns where each of `list` is among them.
    fn side(&mut self, side: Side, op: PositionId, list: &[Variable]) -> Vec<PositionId> {
        let ranges: Vec<bool> = list.iter().map(|&variable| self.pattern.kind(variable).is_range).collect();
        match ranges.iter().filter(|&&is_range| !is_range).count() {
            singles if singles == list.len() => self.ask(Question::Count(side, op), Answer::Count(singles)),
            0 => {}
            singles => self.ask(Question::AtLeast(side, op, singles), Answer::Yes),
        }
        let place = |index: usize| {
            let position = match ranges[..=index].contains(&true) {
                true => Position::Group(side, op, Some(index).filter(|_| list.len() > 1)),
                false => Position::One(side, op, index),
            };
            self.position(position, Kind { is_range: ranges[index], ..Kind::VALUE })
        };
        (0..list.len()).map(place).collect()
    }

    /// Where a `pdl.result` or `pdl.results` is, if its op is at `op`.
    fn result(&mut self, variable: Variable, op: PositionId) -> PositionId {
        let position = match self.pattern.definition(variable).node {
            Node::Result { index: Some(index), is_group: false, .. } => Position::One(Side::Results, op, index),
            Node::Result { index, .. } => Position::Group(Side::Results, op, index),
            _ => unreachable!("it is a result"),
        };
        self.position(position, self.pattern.kind(variable))
    }

    /// Where `variable` is, finding a place for a constant or a result that has none yet.
    fn place_of(&mut self, variable: Variable) -> Result<PositionId> {
        let statement = self.pattern.definition(variable);
        let position = match (self.places[variable], &statement.node) {
            (Some(position), _) => position,
            (_, Node::Any { value: Some(value), .. }) => {
                self.position(Position::Constant(value.clone()), self.pattern.kind(variable))
            }
            (_, &Node::Result { of, .. }) => {
                let op = self.place_of(of)?;
                let result = self.result(variable, op);
                // After the equalities, and so after all that shows that the op exists.
                self.tests.push((
                    (self.searches, true, usize::MAX),
                    self.vocabulary.questions.number(Question::Exists(result)),
                    Answer::Yes,
                ));
                result
            }
            _ => {
                return Err(Error::invalid(
                    &statement.span,
                    "no op that the pattern matches has this, so it has no value",
                ));
            }
        };
        Ok(*self.places[variable].insert(position))
    }

    /// The results that no op takes, the constraints in their order, and places for all that the rewrite uses.
    fn add_the_rest(&mut self) -> Result<()> {
        let pattern = self.pattern;
        for (place, statement) in pattern.statements.iter().enumerate() {
            match &statement.node {
                node if place >= pattern.rewrite => node
                    .uses()
                    .into_iter()
                    .filter(|&used| pattern.is_matched(used))
                    .try_for_each(|used| self.place_of(used).map(drop))?,
                Node::Result { .. } => _ = self.place_of(statement.results[0])?,
                Node::Native { name, arguments, is_negated } => {
                    let arguments = arguments.iter().map(|&argument| self.place_of(argument)).collect::<Result<_>>()?;
                    let results: Vec<Kind> = statement.results.iter().map(|&result| pattern.kind(result)).collect();
                    self.ask(
                        Question::Native { name: name.clone(), arguments, results, is_negated: *is_negated },
                        Answer::Yes,
                    );
                    let question = self.tests[self.tests.len() - 1].1;
                    for (index, &result) in statement.results.iter().enumerate() {
                        let outcome = self.position(Position::Outcome(question, index), pattern.kind(result));
                        let matched = *self.places[result].get_or_insert(outcome);
                        self.equate(matched, outcome);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
