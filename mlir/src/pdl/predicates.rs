//! The predicates that a match is made of, in the terms of MLIR's own PDL matcher.
//!
//! A *position* is a path from the root op to something in the program, such as "the op that defines operand 0". A
//! *question* asks about positions, such as "what is that op's name?". A *predicate* is a question with the *answer*
//! that a pattern needs. Equal positions and equal questions have equal ids, which lets patterns share them.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Handle;
use super::program::Side;
use crate::text::Kind;

pub(super) type PositionId = usize;
pub(super) type QuestionId = usize;

/// One step of a path. Its [`PositionId`] is where the step starts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Position {
    Root,
    /// The operand or result with this index.
    Single(Side, PositionId, usize),
    /// The operand or result group with this index. Without one, all the operands or results.
    Group(Side, PositionId, Option<usize>),
    DefiningOp(PositionId),
    Attribute(PositionId, Arc<str>),
    TypeOf(PositionId),
    /// Each user of a value in turn. The number tells two searches among the same users apart.
    User(PositionId, usize),
    /// A type, types or an attribute that the pattern spells out.
    Literal(Handle),
    /// The result with this index of a native constraint.
    ConstraintResult(QuestionId, usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Question {
    IsNotNull(PositionId),
    OperationName(PositionId),
    /// How many operands or results an op has.
    Count(Side, PositionId),
    CountAtLeast(Side, PositionId, usize),
    /// Which type, types or attribute is there.
    Constant(PositionId),
    EqualTo(PositionId, PositionId),
    /// Asks all that follows once for each user of `value`, which is then at `user`.
    ForEachUser {
        value: PositionId,
        user: PositionId,
    },
    /// Whether a native constraint holds.
    Constraint {
        name: Arc<str>,
        arguments: Vec<PositionId>,
        results: Vec<Kind>,
        is_negated: bool,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Answer {
    True,
    OperationName(String),
    Count(usize),
    Constant(Handle),
}

/// Numbers distinct items in the order in which they come.
pub(super) struct Interner<T> {
    pub items: Vec<T>,
    ids: FxHashMap<T, usize>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ids: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub(super) fn intern(&mut self, item: T) -> usize {
        *self.ids.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }

    pub(super) fn find(&self, item: &T) -> Option<usize> {
        self.ids.get(item).copied()
    }
}

/// The positions and questions of all the patterns of one matcher.
#[derive(Default)]
pub(super) struct Uniquer {
    /// Each with the kind of handle that is found there.
    pub positions: Interner<(Position, Kind)>,
    pub questions: Interner<Question>,
}

impl Uniquer {
    pub(super) fn position(&self, id: PositionId) -> &Position {
        &self.positions.items[id].0
    }

    pub(super) fn kind(&self, id: PositionId) -> Kind {
        self.positions.items[id].1
    }

    pub(super) fn question(&self, id: QuestionId) -> &Question {
        &self.questions.items[id]
    }

    /// The id of a position that some pattern is known to have.
    pub(super) fn id_of(&self, position: Position, kind: Kind) -> PositionId {
        self.positions.find(&(position, kind)).expect("a pattern has this position")
    }
}
