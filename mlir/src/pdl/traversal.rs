//! Turns a pattern into predicates, by walking it from its root.
//!
//! The walk goes down from each op to the ops that define its operands. An op that cannot be reached that way is
//! searched for among the users of a value that can, and the walk goes on from there.

use vulp_ir::{Error, Result};

use super::pattern::{Node, Pattern, Variable};
use super::predicates::{Answer, Position, PositionId, Question, QuestionId, Uniquer};
use super::program::Side;
use crate::text::{Base, Kind};

/// With more candidates for the root than this, the first is taken, since each comparison walks the whole pattern.
const MAX_ROOTS_COMPARED: usize = 16;

/// What a pattern asks, and where it finds its variables.
#[derive(Default)]
pub(super) struct Traversal {
    /// In the order in which they are tested.
    pub predicates: Vec<Predicate>,
    /// The position of each variable that has one.
    pub positions: Vec<Option<PositionId>>,
    pub root: Variable,
    /// How many ops below its root it looks.
    pub depth: usize,
}

pub(super) struct Predicate {
    pub question: QuestionId,
    pub answer: Answer,
    order: Order,
}

/// The key by which predicates are sorted: the search among users, whether it is an equality, and the depth.
///
/// So in each search the shape comes before the equalities, and from the top down. Patterns then share as many
/// predicates as they can, and the ones that tell them apart come early.
type Order = (usize, bool, usize);

impl Traversal {
    pub(super) fn of(pattern: &Pattern, uniquer: &mut Uniquer) -> Result<Self> {
        let root = pattern.root.unwrap_or_else(|| best_root(pattern));
        let mut walk = Walk::from_root(root, pattern, uniquer)?;
        walk.found.predicates.sort_by_key(|predicate| predicate.order);
        walk.add_remaining()?;
        Ok(walk.found)
    }
}

/// Of the ops whose results no other takes, the one that needs the fewest searches among users.
fn best_root(pattern: &Pattern) -> Variable {
    let mut roots = pattern.matched_ops();
    let mut is_used = vec![false; pattern.variables.len()];
    for operand in roots.iter().flat_map(|&op| pattern.node(op).uses()) {
        if let Node::Result { of, .. } = *pattern.node(operand) {
            is_used[of] = true;
        }
    }
    roots.retain(|&op| !is_used[op]);
    if roots.len() == 1 || roots.len() > MAX_ROOTS_COMPARED {
        return roots[0];
    }

    let searches = |&root: &Variable| {
        Walk::from_root(root, pattern, &mut Uniquer::default()).map_or(usize::MAX, |walk| walk.searches)
    };
    roots.into_iter().min_by_key(searches).expect("no op takes the results of the last")
}

struct Walk<'a> {
    pattern: &'a Pattern,
    uniquer: &'a mut Uniquer,
    found: Traversal,
    /// How many searches among users have begun.
    searches: usize,
    /// How many ops the walk has gone down through, to where it is now.
    depth: usize,
}

impl<'a> Walk<'a> {
    /// Walks until every matched op has a position.
    fn from_root(root: Variable, pattern: &'a Pattern, uniquer: &'a mut Uniquer) -> Result<Self> {
        let found = Traversal { positions: vec![None; pattern.variables.len()], root, ..Traversal::default() };
        let mut this = Self { pattern, uniquer, found, searches: 0, depth: 0 };
        let position = this.intern(Position::Root, Kind::OPERATION);
        this.visit(root, position);

        let mut missing = pattern.matched_ops();
        loop {
            missing.retain(|&op| this.found.positions[op].is_none());
            let Some(&first) = missing.first() else { return Ok(this) };
            let Some((op, operand)) = missing.iter().find_map(|&op| Some((op, this.reached_operand(op)?))) else {
                let message = "no operand or result connects this op to the pattern's root";
                return Err(Error::invalid(&pattern.definition(first).span, message));
            };

            let value = this.position_of(operand)?;
            this.searches += 1;
            let user = this.intern(Position::User(value, this.searches), Kind::OPERATION);
            this.require(Question::ForEachUser { value, user });
            this.visit(op, user);
        }
    }

    /// The first operand of `op` that has been found, or is a result of an op that has.
    fn reached_operand(&self, op: Variable) -> Option<Variable> {
        self.pattern.node(op).uses().into_iter().find(|&operand| match *self.pattern.node(operand) {
            Node::Result { of, .. } => self.found.positions[of].is_some(),
            _ => self.pattern.kind(operand).base == Base::Value && self.found.positions[operand].is_some(),
        })
    }

    fn intern(&mut self, position: Position, kind: Kind) -> PositionId {
        self.uniquer.positions.intern((position, kind))
    }

    /// Adds a predicate.
    fn ask(&mut self, question: Question, answer: Answer) -> &mut Predicate {
        let order = (self.searches, matches!(question, Question::EqualTo(..)), self.depth);
        let question = self.uniquer.questions.intern(question);
        self.found.predicates.push(Predicate { question, answer, order });
        self.found.predicates.last_mut().expect("it was just pushed")
    }

    /// Adds a predicate whose question must be true.
    fn require(&mut self, question: Question) -> &mut Predicate {
        self.ask(question, Answer::True)
    }

    fn require_equal(&mut self, one: PositionId, other: PositionId) {
        if one != other {
            self.require(Question::EqualTo(one.min(other), one.max(other)));
        }
    }

    /// Adds the predicates by which what is at `position` matches `variable`.
    fn visit(&mut self, variable: Variable, position: PositionId) {
        let node = self.pattern.node(variable);
        let kind = self.pattern.kind(variable);
        if !matches!(node, Node::Operation { .. }) && kind.base != Base::Type {
            self.require(Question::IsNotNull(position));
        }
        if let Node::Any { value: Some(value), .. } = node {
            self.ask(Question::Constant(position), Answer::Constant(value.clone()));
            return;
        }
        if let Some(earlier) = self.found.positions[variable] {
            return self.require_equal(earlier, position);
        }
        self.found.positions[variable] = Some(position);

        match node {
            &Node::Any { ty: Some(ty), .. } => {
                let type_position = self.intern(Position::TypeOf(position), self.pattern.kind(ty));
                // Not every attribute has a type.
                if kind == Kind::ATTRIBUTE {
                    self.require(Question::IsNotNull(type_position));
                }
                self.visit(ty, type_position);
            }
            &Node::Result { of, .. } => {
                let op = self.intern(Position::DefiningOp(position), Kind::OPERATION);
                self.depth += 1;
                self.found.depth = self.found.depth.max(self.depth);
                self.require(Question::IsNotNull(op));
                self.visit(of, op);
                let result = self.result_position(variable, op);
                self.require_equal(result, position);
                self.depth -= 1;
            }
            Node::Operation { name, operands, attributes, types } => {
                if let Some(name) = name {
                    self.ask(Question::OperationName(position), Answer::OperationName(name.to_string()));
                }
                let operand_positions = self.side_positions(Side::Operands, position, operands);
                let result_positions = self.side_positions(Side::Results, position, types);

                for (name, attribute) in attributes {
                    let attribute_position = self.intern(Position::Attribute(position, name.clone()), Kind::ATTRIBUTE);
                    self.visit(*attribute, attribute_position);
                }
                for (&ty, result) in types.iter().zip(result_positions) {
                    self.require(Question::IsNotNull(result));
                    let type_position = self.intern(Position::TypeOf(result), self.pattern.kind(ty));
                    self.visit(ty, type_position);
                }
                for (&operand, position) in operands.iter().zip(operand_positions) {
                    self.visit(operand, position);
                }
            }
            _ => {}
        }
    }

    /// Checks how many operands or results `op` has, and returns the position among them of each of `variables`.
    fn side_positions(&mut self, side: Side, op: PositionId, variables: &[Variable]) -> Vec<PositionId> {
        let kinds = self.pattern.kinds(variables);
        let singles = kinds.iter().filter(|kind| !kind.is_range).count();
        if singles == kinds.len() {
            self.ask(Question::Count(side, op), Answer::Count(singles));
        } else if singles > 0 {
            self.require(Question::CountAtLeast(side, op, singles));
        }

        let mut positions = Vec::new();
        // From the first range on, an index counts groups.
        let mut is_group = false;
        for (index, kind) in kinds.iter().enumerate() {
            is_group |= kind.is_range;
            let position = match is_group {
                true => Position::Group(side, op, (kinds.len() > 1).then_some(index)),
                false => Position::Single(side, op, index),
            };
            positions.push(self.intern(position, Kind { base: Base::Value, ..*kind }));
        }
        positions
    }

    /// The position of a `pdl.result` or `pdl.results`, if its op is at `op`.
    fn result_position(&mut self, variable: Variable, op: PositionId) -> PositionId {
        let position = match *self.pattern.node(variable) {
            Node::Result { index: Some(index), is_group: false, .. } => Position::Single(Side::Results, op, index),
            Node::Result { index, .. } => Position::Group(Side::Results, op, index),
            _ => unreachable!("it is a result"),
        };
        self.intern(position, self.pattern.kind(variable))
    }

    /// The position of `variable`. A constant or a result that the walk did not meet gets one now.
    fn position_of(&mut self, variable: Variable) -> Result<PositionId> {
        if let Some(position) = self.found.positions[variable] {
            return Ok(position);
        }
        let statement = self.pattern.definition(variable);
        let position = match &statement.node {
            Node::Any { value: Some(value), .. } => {
                self.intern(Position::Literal(value.clone()), self.pattern.kind(variable))
            }
            &Node::Result { of, .. } => {
                let op = self.position_of(of)?;
                let result = self.result_position(variable, op);
                // After the equalities, and so after all that shows that the op exists.
                self.require(Question::IsNotNull(result)).order = (self.searches, true, usize::MAX);
                result
            }
            _ => {
                return Err(Error::invalid(
                    &statement.span,
                    "no op that the pattern matches has this, so it has no value",
                ));
            }
        };
        self.found.positions[variable] = Some(position);
        Ok(position)
    }

    /// Adds the results that no op takes, the constraints in their order, and positions for all that the rewrite uses.
    fn add_remaining(&mut self) -> Result<()> {
        let pattern = self.pattern;
        for statement in &pattern.statements[..pattern.rewrite_start] {
            match &statement.node {
                Node::Result { .. } => _ = self.position_of(statement.results[0])?,
                &Node::Native { ref name, ref arguments, is_negated } => {
                    let arguments =
                        arguments.iter().map(|&argument| self.position_of(argument)).collect::<Result<_>>()?;
                    let results = pattern.kinds(&statement.results);
                    let constraint = Question::Constraint { name: name.clone(), arguments, results, is_negated };
                    let question = self.require(constraint).question;

                    // A result that an op takes has a position already, and must equal what is there.
                    for (index, &result) in statement.results.iter().enumerate() {
                        let computed = self.intern(Position::ConstraintResult(question, index), pattern.kind(result));
                        let matched = *self.found.positions[result].get_or_insert(computed);
                        self.require_equal(matched, computed);
                    }
                }
                _ => {}
            }
        }
        for input in pattern.rewrite_inputs() {
            self.position_of(input)?;
        }
        Ok(())
    }
}
