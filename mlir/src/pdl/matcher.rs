//! One tree of questions for all the patterns. An answer is looked up, not compared with each pattern's, so the cost of
//! a match barely depends on how many patterns there are.

use rustc_hash::FxHashMap;
use vulp_ir::{Attribute, Error, Result};

use super::handle::{Handle, Item};
use super::pattern::Pattern;
use super::predicates::{Answer, Numbered, Position, PositionId, Predicates, Question, QuestionId, Side, Vocabulary};
use super::{Program, Rules, natives};

pub(super) struct Matcher {
    pub patterns: Vec<(Pattern, Predicates)>,
    pub vocabulary: Vocabulary,
    /// The first is the root.
    pub nodes: Vec<Node>,
}

#[derive(Default)]
pub(super) struct Node {
    /// The patterns that need nothing more.
    pub matches: Vec<usize>,
    pub tests: Vec<Test>,
    /// The tests that are always asked.
    always: Vec<usize>,
    /// Those that compare a position with a number by `equal`, under its key: only the ones that can hold are asked.
    by_number: FxHashMap<PositionId, FxHashMap<u64, Vec<usize>>>,
}

pub(super) struct Test {
    pub question: QuestionId,
    pub answers: Numbered<Answer>,
    /// The node that follows each answer.
    pub next: Vec<usize>,
}

impl Matcher {
    pub(super) fn new(patterns: Vec<Pattern>) -> Result<Self> {
        let mut this = Self { patterns: Vec::new(), vocabulary: Vocabulary::default(), nodes: vec![Node::default()] };
        let mut places = FxHashMap::<(usize, QuestionId), usize>::default();
        for pattern in patterns {
            let predicates = Predicates::of(&pattern, &mut this.vocabulary)?;
            let mut node = 0;
            for (question, answer) in &predicates.tests {
                let fresh = this.nodes.len();
                let tests = &mut this.nodes[node].tests;
                let place = *places.entry((node, *question)).or_insert_with(|| {
                    tests.push(Test { question: *question, answers: Numbered::default(), next: Vec::new() });
                    tests.len() - 1
                });
                let Test { answers, next, .. } = &mut tests[place];
                let answer = answers.number(answer.clone());
                next.resize(answers.items.len(), fresh);
                node = next[answer];
                this.nodes.resize_with(fresh.max(node + 1), Node::default);
            }
            this.nodes[node].matches.push(this.patterns.len());
            this.patterns.push((pattern, predicates));
        }
        for Node { tests, always, by_number, .. } in &mut this.nodes {
            for (place, test) in tests.iter().enumerate() {
                match compared_number(&this.vocabulary, test.question) {
                    Some((position, key)) => by_number.entry(position).or_default().entry(key).or_default().push(place),
                    None => always.push(place),
                }
            }
        }
        Ok(this)
    }
}

/// What a question compares with a number by `equal`, and that number's key.
fn compared_number(vocabulary: &Vocabulary, question: QuestionId) -> Option<(PositionId, u64)> {
    let Question::Native { name, arguments, is_negated: false, .. } = &vocabulary.questions.items[question] else {
        return None;
    };
    let ("equal", &[one, other]) = (&name[..], &arguments[..]) else { return None };
    [(one, other), (other, one)].into_iter().find_map(|(position, constant)| {
        match vocabulary.positions.items[constant].0 {
            Position::Constant(Handle(Item::Attribute(Attribute::Number(ty, bits)))) => {
                Some((position, natives::key((ty, bits))))
            }
            _ => None,
        }
    })
}

/// A pattern, and what each of its variables is.
pub(super) struct Match {
    pub pattern: usize,
    pub handles: Vec<Option<Handle>>,
}

/// The match at `op` with the highest benefit. Of two with the same, the later pattern wins, as in MLIR.
///
/// With `only`, no other pattern counts.
pub(super) fn best_match(rules: &Rules, program: &Program, op: usize, only: Option<usize>) -> Result<Option<Match>> {
    let mut search =
        Search { rules, matcher: &rules.matcher, program, op, only, bound: FxHashMap::default(), best: None };
    search.visit(0)?;
    Ok(search.best)
}

struct Search<'a> {
    rules: &'a Rules,
    matcher: &'a Matcher,
    program: &'a Program,
    op: usize,
    only: Option<usize>,
    /// The positions that a search or a constraint has set.
    bound: FxHashMap<PositionId, Handle>,
    best: Option<Match>,
}

impl Search<'_> {
    fn visit(&mut self, node: usize) -> Result<()> {
        let Matcher { patterns, vocabulary, nodes } = self.matcher;
        let only = self.only;
        for &pattern in nodes[node].matches.iter().filter(|&&pattern| only.is_none_or(|only| only == pattern)) {
            let rank = |pattern: usize| (patterns[pattern].0.benefit, pattern);
            if self.best.as_ref().is_none_or(|best| rank(pattern) > rank(best.pattern)) {
                let handles = patterns[pattern].1.places.iter().map(|place| self.at((*place)?)).collect();
                self.best = Some(Match { pattern, handles });
            }
        }
        let Node { tests, always, by_number, .. } = &nodes[node];
        let mut likely = Vec::new();
        for (&position, by_key) in by_number {
            if self.rules.constraints.contains_key("equal") {
                likely.extend(by_key.values().flatten());
            } else if let Some(number) = self.at(position).and_then(|handle| self.program.number(&handle)) {
                likely.extend(by_key.get(&natives::key(number)).into_iter().flatten());
            }
        }
        for test in always.iter().chain(likely).map(|&place| &tests[place]) {
            if let Question::ForEach(user) = vocabulary.questions.items[test.question] {
                let (Position::User(value, _), _) = vocabulary.positions.items[user] else {
                    unreachable!("it is a user")
                };
                for op in self.at(value).map(|value| self.program.users(&value)).unwrap_or_default() {
                    self.bound.insert(user, op);
                    self.visit(test.next[0])?;
                }
            } else if let Some(answer) = self.ask(test.question)?.and_then(|answer| test.answers.find(&answer)) {
                self.visit(test.next[answer])?;
            }
        }
        Ok(())
    }

    fn ask(&mut self, id: QuestionId) -> Result<Option<Answer>> {
        let program = self.program;
        let vocabulary = &self.matcher.vocabulary;
        let count = |side: Side, op| Some(program.side(side, &self.at(op)?).len());
        let yes_if = |holds: bool| holds.then_some(Answer::Yes);
        Ok(match vocabulary.questions.items[id] {
            Question::Exists(position) | Question::ForEach(position) => yes_if(self.at(position).is_some()),
            Question::Name(op) => self.at(op).and_then(|op| Some(Answer::Name(program.name(&op)?.to_owned()))),
            Question::Count(side, op) => count(side, op).map(Answer::Count),
            Question::AtLeast(side, op, least) => yes_if(count(side, op) >= Some(least)),
            Question::Is(position) => self.at(position).map(Answer::Is),
            Question::Equal(one, other) => yes_if(self.at(one) == self.at(other)),
            Question::Native { ref name, ref arguments, ref results, is_negated } => {
                let Some(arguments) = arguments.iter().map(|&argument| self.at(argument)).collect::<Option<Vec<_>>>()
                else {
                    return Ok(None);
                };
                let outcome = match self.rules.constraints.get(&name[..]) {
                    Some(constraint) => constraint(program, &arguments),
                    None => natives::call(name, program, &arguments),
                };
                let holds = outcome.is_some();
                // A pattern may ignore the results.
                let outcome = outcome.filter(|_| !results.is_empty()).unwrap_or_default();
                if holds
                    && (outcome.len() != results.len()
                        || outcome.iter().zip(results).any(|(handle, &kind)| !handle.is_a(kind)))
                {
                    let message =
                        format!("the constraint \"{name}\" does not give the results that its pattern declares");
                    return Err(Error::invalid(program.span(self.op), message));
                }
                for (index, &kind) in results.iter().enumerate() {
                    let position = vocabulary
                        .positions
                        .find(&(Position::Outcome(id, index), kind))
                        .expect("each result has a position");
                    self.bound.remove(&position);
                    self.bound.extend(outcome.get(index).map(|handle| (position, handle.clone())));
                }
                yes_if(holds != is_negated)
            }
        })
    }

    fn at(&self, id: PositionId) -> Option<Handle> {
        let program = self.program;
        let (position, kind) = &self.matcher.vocabulary.positions.items[id];
        match *position {
            Position::Root => Some(Handle(Item::Operation(self.op))),
            Position::One(side, op, index) => program.side(side, &self.at(op)?).get(index).map(Program::value),
            Position::Group(side, op, index) => program.group(side, &self.at(op)?, index, kind.is_range),
            Position::Definer(value) => program.defining_op(self.at(value)?.members().first()?),
            Position::Attribute(op, ref name) => program.attribute(&self.at(op)?, name),
            Position::TypeOf(typed) => program.type_of(&self.at(typed)?),
            Position::Constant(ref handle) => Some(handle.clone()),
            Position::User(..) | Position::Outcome(..) => self.bound.get(&id).cloned(),
        }
    }
}
