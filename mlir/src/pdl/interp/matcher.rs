//! Writes the decision tree as the function `@matcher`. Each question ends a block, and its answers are successors.

use vulp_ir::{Attribute, Block, Container, Name, Operation, Shaped, Size, Type};

use super::{Attributes, EXIT_BLOCK, Writer, constant_noun, function, i32_attribute};
use crate::generic::{OPERAND_SEGMENTS, segment_sizes, string};
use crate::pdl::matcher::Switch;
use crate::pdl::pattern::{Node, Variable};
use crate::pdl::predicates::{Answer, Position, PositionId, Question};
use crate::pdl::program::Side;
use crate::text::{self, Kind};

fn noun(side: Side) -> &'static str {
    if side == Side::Operands { "operand" } else { "result" }
}

fn answer_attribute(answer: &Answer) -> Option<Attribute> {
    match answer {
        Answer::True => None,
        Answer::OperationName(name) => Some(string(name)),
        &Answer::Count(count) => Some(i32_attribute(count)),
        Answer::Constant(handle) => handle.as_attribute(),
    }
}

/// The `caseValues` of a switch: a vector of counts, or an array of anything else.
fn case_values(answers: &[Answer]) -> Attribute {
    let count = |answer: &Answer| if let Answer::Count(count) = answer { Some(*count as u64) } else { None };
    match answers.iter().map(count).collect() {
        Some(counts) => {
            let ty = Shaped::new(Container::Vector, &[Size::Fixed(answers.len() as u64)], Type::I32);
            Attribute::Dense(ty.into(), counts)
        }
        None => Attribute::Array(answers.iter().filter_map(answer_attribute).collect()),
    }
}

impl Writer<'_> {
    pub(super) fn matcher(&mut self) -> Operation {
        let position = self.matcher.uniquer.id_of(Position::Root, Kind::OPERATION);
        function("matcher", self.subtree_region(position, 0, "finalize"))
    }

    /// A region that runs the tree from `node` on. Its argument is the op at `position`.
    fn subtree_region(&mut self, position: PositionId, node: usize, terminator: &str) -> Vec<Block> {
        let op = self.new_value(Kind::OPERATION);
        let mark = self.computed.len();
        self.remember(position, op);
        let blocks = self.region(&[op], terminator, &mut |this| this.node(node, EXIT_BLOCK));
        self.forget_since(mark);
        blocks
    }

    fn remember(&mut self, position: PositionId, value: Name) {
        self.values[position] = Some(value);
        self.computed.push(position);
    }

    /// Forgets the positions that were computed since there were `mark` of them.
    fn forget_since(&mut self, mark: usize) {
        for position in self.computed.drain(mark..) {
            self.values[position] = None;
        }
    }

    /// The value at a position. If it is not known yet, the ops that compute it are appended.
    fn value_at(&mut self, id: PositionId) -> Name {
        if let Some(value) = self.values[id] {
            return value;
        }
        let uniquer = &self.matcher.uniquer;
        let kind = uniquer.kind(id);
        let mut get = |what: &str, of: PositionId, attributes: Attributes<'_>| {
            let of = self.value_at(of);
            self.get(what, &[of], attributes, kind)
        };
        let value = match *uniquer.position(id) {
            Position::Single(side, op, index) => get(noun(side), op, &[("index", Some(i32_attribute(index)))]),
            Position::Group(side, op, index) => {
                get(&format!("{}s", noun(side)), op, &[("index", index.map(i32_attribute))])
            }
            Position::DefiningOp(value) => get("defining_op", value, &[]),
            Position::Attribute(op, ref name) => get("attribute", op, &[("name", Some(string(name)))]),
            Position::TypeOf(of) if uniquer.kind(of) == Kind::ATTRIBUTE => get("attribute_type", of, &[]),
            Position::TypeOf(of) => get("value_type", of, &[]),
            Position::Literal(ref handle) => self.constant(handle, kind),
            Position::Root | Position::User(..) | Position::ConstraintResult(..) => {
                unreachable!("it is set before it is asked about")
            }
        };
        self.remember(id, value);
        value
    }

    /// Writes a node of the tree, starting in the current block. Whatever it finds, it ends at the block `done`.
    fn node(&mut self, index: usize, done: usize) {
        let node = &self.matcher.nodes[index];
        let steps = node.matches.len() + node.switches.len();
        let mark = self.computed.len();
        for step in 0..steps {
            let next = if step + 1 == steps { done } else { self.new_block() };
            match node.matches.get(step) {
                Some(&pattern) => self.record_match(pattern, next),
                None => self.switch(&node.switches[step - node.matches.len()], next),
            }
            self.block = next;
        }
        self.forget_since(mark);
    }

    /// Writes a question and the nodes below it. Every path through them ends at the block `next`.
    fn switch(&mut self, switch: &Switch, next: usize) {
        let uniquer = &self.matcher.uniquer;
        let answers = &switch.answers.items;
        let mut result_kinds = &[][..];
        match *uniquer.question(switch.question) {
            Question::ForEachUser { value, user } => return self.for_each_user(value, user, switch.children[0], next),
            Question::IsNotNull(position) => self.ask("is_not_null", &[position], &[], &[]),
            Question::EqualTo(one, other) => self.ask("are_equal", &[one, other], &[], &[]),
            Question::OperationName(op) => self.ask_which("operation_name", op, "name", answers),
            Question::Count(side, op) => self.ask_which(&format!("{}_count", noun(side)), op, "count", answers),
            Question::CountAtLeast(side, op, least) => {
                let attributes = [("count", Some(i32_attribute(least))), ("compareAtLeast", Some(Attribute::Unit))];
                self.ask(&format!("check_{}_count", noun(side)), &[op], &attributes, &[])
            }
            Question::Constant(position) => {
                let noun = constant_noun(uniquer.kind(position));
                let key = if noun == "attribute" { "constantValue" } else { noun };
                self.ask_which(noun, position, key, answers)
            }
            Question::Constraint { ref name, ref arguments, ref results, is_negated } => {
                result_kinds = results;
                let negation = is_negated.then_some(Attribute::Number(Type::I1, 1));
                self.ask(
                    "apply_constraint",
                    arguments,
                    &[("name", Some(string(name))), ("isNegated", negation)],
                    results,
                )
            }
        }

        // A check's first successor is the one for success, but a switch's is its default.
        let blocks: Vec<usize> = switch.children.iter().map(|_| self.new_block()).collect();
        self.last_op().successors =
            if blocks.len() == 1 { vec![blocks[0], next] } else { [&[next], &blocks[..]].concat() };

        let mark = self.computed.len();
        for (index, &kind) in result_kinds.iter().enumerate() {
            let result = self.last_op().results[index];
            self.remember(uniquer.id_of(Position::ConstraintResult(switch.question, index), kind), result);
        }
        for (block, &child) in blocks.into_iter().zip(&switch.children) {
            self.block = block;
            self.node(child, next);
        }
        self.forget_since(mark);
    }

    /// Appends the op `name` on the values at `positions`. The caller gives it its successors.
    fn ask(&mut self, name: &str, positions: &[PositionId], attributes: Attributes<'_>, results: &[Kind]) {
        let operands: Vec<Name> = positions.iter().map(|&position| self.value_at(position)).collect();
        self.push(name, &operands, attributes, results);
    }

    /// Appends `check_{noun}` for one answer, which goes in the attribute `key`, or `switch_{noun}` for several.
    fn ask_which(&mut self, noun: &str, position: PositionId, key: &str, answers: &[Answer]) {
        match answers {
            [only] => self.ask(&format!("check_{noun}"), &[position], &[(key, answer_attribute(only))], &[]),
            _ => self.ask(&format!("switch_{noun}"), &[position], &[("caseValues", Some(case_values(answers)))], &[]),
        }
    }

    /// Writes a loop that runs `node` with each user of `value` at the position `user`, and then goes to `next`.
    fn for_each_user(&mut self, value: PositionId, user: PositionId, node: usize, next: usize) {
        let value = self.value_at(value);
        let users = self.get("users", &[value], &[], Kind::OPERATION.range());
        let body = self.subtree_region(user, node, "continue");
        let operation = self.push("foreach", &[users], &[], &[]);
        operation.regions.push(body);
        operation.successors.push(next);
    }

    /// Writes the op which says that pattern `index` has matched, and then goes to `next`.
    fn record_match(&mut self, index: usize, next: usize) {
        let pattern = &self.matcher.patterns[index];
        let traversal = &self.matcher.traversals[index];
        let positions = |variables: Vec<Variable>| -> Vec<_> {
            variables.into_iter().filter_map(|variable| traversal.positions[variable]).collect()
        };
        let inputs = positions(super::rewriter::parameters(pattern));
        let ops = positions(pattern.matched_ops());

        let rewriter = text::print_attribute(&Attribute::Symbol(self.rewriter_name(index).into()));
        let root_kind = match pattern.node(traversal.root) {
            Node::Operation { name, .. } => name.as_deref().map(string),
            _ => None,
        };
        let attributes = [
            ("rewriter", Some(Attribute::verbatim(format!("@rewriters::{rewriter}")))),
            ("benefit", Some(Attribute::Number(Type::I16, pattern.benefit))),
            ("rootKind", root_kind),
            (OPERAND_SEGMENTS, Some(segment_sizes(&[inputs.len(), ops.len()]))),
        ];
        self.ask("record_match", &[inputs, ops].concat(), &attributes, &[]);
        self.last_op().successors.push(next);
    }
}
