//! One decision tree for all the patterns, and the search of it for the best match at an op.
//!
//! A path from the tree's root is a list of predicates, and patterns that start alike share the start of their paths.
//! An answer is looked up, not compared with each pattern's, so the cost of a match barely depends on how many patterns
//! there are.

use rustc_hash::FxHashMap;
use vulp_ir::{Attribute, Error, Result};

use super::handle::{Handle, Item};
use super::pattern::Pattern;
use super::predicates::{Answer, Interner, Position, PositionId, Question, QuestionId, Uniquer};
use super::traversal::{Predicate, Traversal};
use super::{Program, Rules, natives};

#[derive(Default)]
pub(super) struct Matcher {
    pub patterns: Vec<Pattern>,
    /// One for each pattern.
    pub traversals: Vec<Traversal>,
    pub uniquer: Uniquer,
    /// The tree. The first node is its root.
    pub nodes: Vec<Node>,
}

#[derive(Default)]
pub(super) struct Node {
    /// The patterns whose predicates all hold once this node is reached.
    pub matches: Vec<usize>,
    /// The questions that other patterns ask next.
    pub switches: Vec<Switch>,
    /// The indices of the switches that are always tried.
    always: Vec<usize>,
    /// Those of the switches that compare a position with a number by `equal`, under the position and the number's
    /// [key](natives::key). Only the ones that can hold are tried.
    by_number: FxHashMap<PositionId, FxHashMap<u64, Vec<usize>>>,
}

/// A question, and the node that follows each answer that some pattern accepts.
#[derive(Default)]
pub(super) struct Switch {
    pub question: QuestionId,
    pub answers: Interner<Answer>,
    pub children: Vec<usize>,
}

impl Matcher {
    pub(super) fn new(patterns: Vec<Pattern>) -> Result<Self> {
        let mut this = Self { nodes: vec![Node::default()], ..Self::default() };
        // The index of the switch that each node has for each question.
        let mut switch_indices = FxHashMap::default();
        for pattern in patterns {
            let traversal = Traversal::of(&pattern, &mut this.uniquer)?;
            let mut node = 0;
            for predicate in &traversal.predicates {
                let question = predicate.question;
                let switch = *switch_indices.entry((node, question)).or_insert_with(|| this.add_switch(node, question));
                node = this.child(node, switch, predicate);
            }
            this.nodes[node].matches.push(this.patterns.len());
            this.patterns.push(pattern);
            this.traversals.push(traversal);
        }
        Ok(this)
    }

    /// Gives `node` a switch on `question`, and returns its index there.
    fn add_switch(&mut self, node: usize, question: QuestionId) -> usize {
        let Node { switches, always, by_number, .. } = &mut self.nodes[node];
        let index = switches.len();
        switches.push(Switch { question, ..Switch::default() });
        match compared_number(&self.uniquer, question) {
            Some((position, key)) => by_number.entry(position).or_default().entry(key).or_default().push(index),
            None => always.push(index),
        }
        index
    }

    /// The node that follows a switch of `node` when `predicate` holds. It is added if there is none yet.
    fn child(&mut self, node: usize, switch: usize, predicate: &Predicate) -> usize {
        let new_node = self.nodes.len();
        let Switch { answers, children, .. } = &mut self.nodes[node].switches[switch];
        let case = answers.intern(predicate.answer.clone());
        if let Some(&child) = children.get(case) {
            return child;
        }
        children.push(new_node);
        self.nodes.push(Node::default());
        new_node
    }
}

/// The position that a question compares with a number by `equal`, and that number's key.
fn compared_number(uniquer: &Uniquer, question: QuestionId) -> Option<(PositionId, u64)> {
    let Question::Constraint { name, arguments, is_negated: false, .. } = uniquer.question(question) else {
        return None;
    };
    let ("equal", &[one, other]) = (&name[..], &arguments[..]) else { return None };
    for (position, literal) in [(one, other), (other, one)] {
        if let Position::Literal(Handle(Item::Attribute(Attribute::Number(ty, bits)))) = *uniquer.position(literal) {
            return Some((position, natives::key((ty, bits))));
        }
    }
    None
}

/// The index of a pattern that matches, and what each of its variables is.
pub(super) struct Match {
    pub pattern: usize,
    pub handles: Vec<Option<Handle>>,
}

/// The match at `op` with the highest benefit. Of two with the same, the later pattern wins, as in MLIR.
///
/// With `only`, no other pattern counts.
pub(super) fn best_match(rules: &Rules, program: &Program, op: usize, only: Option<usize>) -> Result<Option<Match>> {
    let mut search = Search { rules, program, op, only, bound: FxHashMap::default(), best: None };
    search.visit(0)?;
    Ok(search.best)
}

/// A depth-first search of the tree, down every path whose predicates hold at `op`.
struct Search<'a> {
    rules: &'a Rules,
    program: &'a Program,
    op: usize,
    only: Option<usize>,
    /// What is at the positions that cannot be computed from the root: users, and the results of constraints.
    bound: FxHashMap<PositionId, Handle>,
    best: Option<Match>,
}

impl Search<'_> {
    fn visit(&mut self, node: usize) -> Result<()> {
        let Matcher { patterns, traversals, uniquer, nodes } = &*self.rules.matcher;
        let Node { matches, switches, always, by_number } = &nodes[node];
        let rank = |pattern: usize| (patterns[pattern].benefit, pattern);
        for &pattern in matches {
            let counts = self.only.is_none_or(|only| only == pattern);
            if counts && self.best.as_ref().is_none_or(|best| rank(pattern) > rank(best.pattern)) {
                let handles = traversals[pattern].positions.iter().map(|&position| self.at(position?)).collect();
                self.best = Some(Match { pattern, handles });
            }
        }

        let mut candidates = Vec::new();
        for (&position, by_key) in by_number {
            // The user's own `equal` may mean anything.
            if self.rules.constraints.contains_key("equal") {
                candidates.extend(by_key.values().flatten());
            } else if let Some(number) = self.at(position).and_then(|handle| self.program.number(&handle)) {
                candidates.extend(by_key.get(&natives::key(number)).into_iter().flatten());
            }
        }

        for &index in always.iter().chain(candidates) {
            let Switch { question, answers, children } = &switches[index];
            if let Question::ForEachUser { value, user } = *uniquer.question(*question) {
                let Some(value) = self.at(value) else { continue };
                for op in self.program.users(&value) {
                    self.bound.insert(user, Handle::of_op(op));
                    self.visit(children[0])?;
                }
            } else if let Some(case) = self.ask(*question)?.and_then(|answer| answers.find(&answer)) {
                self.visit(children[case])?;
            }
        }
        Ok(())
    }

    /// The program's answer to a question. `None` stands for false too, which no pattern accepts.
    fn ask(&mut self, id: QuestionId) -> Result<Option<Answer>> {
        let program = self.program;
        let uniquer = &self.rules.matcher.uniquer;
        let count = |side, op| Some(program.side(side, &self.at(op)?).len());
        let holds = match *uniquer.question(id) {
            Question::OperationName(op) => {
                return Ok(self.at(op).and_then(|op| Some(Answer::OperationName(program.name(&op)?.to_owned()))));
            }
            Question::Count(side, op) => return Ok(count(side, op).map(Answer::Count)),
            Question::Constant(position) => return Ok(self.at(position).map(Answer::Constant)),
            Question::IsNotNull(position) | Question::ForEachUser { user: position, .. } => self.at(position).is_some(),
            Question::CountAtLeast(side, op, least) => count(side, op) >= Some(least),
            Question::EqualTo(one, other) => self.at(one) == self.at(other),
            Question::Constraint { ref name, ref arguments, ref results, is_negated } => {
                let arguments: Option<Vec<_>> = arguments.iter().map(|&argument| self.at(argument)).collect();
                let Some(arguments) = arguments else { return Ok(None) };
                let outcome = match self.rules.constraints.get(&name[..]) {
                    Some(constraint) => constraint(program, &arguments),
                    None => natives::call(name, program, &arguments),
                };
                if outcome.as_ref().is_some_and(|handles| !natives::gives_declared(handles, results)) {
                    let message =
                        format!("the constraint \"{name}\" does not give the results that its pattern declares");
                    return Err(Error::invalid(program.span(self.op), message));
                }

                for (index, &kind) in results.iter().enumerate() {
                    let position = uniquer.id_of(Position::ConstraintResult(id, index), kind);
                    match &outcome {
                        Some(handles) => self.bound.insert(position, handles[index].clone()),
                        None => self.bound.remove(&position),
                    };
                }
                outcome.is_some() != is_negated
            }
        };
        Ok(holds.then_some(Answer::True))
    }

    /// What the program has at a position, if anything.
    fn at(&self, id: PositionId) -> Option<Handle> {
        let program = self.program;
        let uniquer = &self.rules.matcher.uniquer;
        match *uniquer.position(id) {
            Position::Root => Some(Handle::of_op(self.op)),
            Position::Single(side, op, index) => program.side(side, &self.at(op)?).get(index).map(Handle::of_value),
            Position::Group(side, op, index) => program.group(side, &self.at(op)?, index, uniquer.kind(id)),
            Position::DefiningOp(value) => program.defining_op(self.at(value)?.members().first()?),
            Position::Attribute(op, ref name) => program.attribute(&self.at(op)?, name),
            Position::TypeOf(typed) => program.type_of(&self.at(typed)?),
            Position::Literal(ref handle) => Some(handle.clone()),
            Position::User(..) | Position::ConstraintResult(..) => self.bound.get(&id).cloned(),
        }
    }
}
