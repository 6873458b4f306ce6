//! MLIR's rules for a pattern as a whole.

use vulp_ir::{Error, Form, OpKind, Result};

use super::pattern::{Node, Pattern, Statement, Variable};
use crate::text::{Base, Kind};

/// Whether MLIR infers the types of the results of `name`, or might, since vulp does not know the op.
pub(super) fn may_infer_types(name: &str) -> bool {
    use Form::*;
    let is_open = |kind: OpKind| {
        matches!(kind.form(), Convert(_) | Carry | Broadcast | FromElements | Reduction | Alloca | GetGlobal)
    };
    OpKind::from_name(name).is_none_or(|kind| !is_open(kind))
}

impl Pattern {
    pub(super) fn verify(&self) -> Result<()> {
        let mut users = vec![Vec::new(); self.variables.len()];
        for (place, statement) in self.statements.iter().enumerate() {
            statement.node.uses().into_iter().for_each(|variable| users[variable].push(place));
        }
        // The rewrite as a whole uses its root.
        let is_rewritten = |variable: Variable| {
            Some(variable) == self.root || users[variable].iter().any(|&user| user >= self.rewrite)
        };
        // Taking a result of an op is no use of it, unless that result has one.
        let is_bound = |variable: Variable| {
            let is_used = |variable: Variable| Some(variable) == self.root || !users[variable].is_empty();
            let binds = |&user: &usize| {
                !matches!(self.statements[user].node, Node::Result { .. }) || is_used(self.statements[user].results[0])
            };
            Some(variable) == self.root || users[variable].iter().any(binds)
        };

        for (place, statement) in self.statements.iter().enumerate() {
            let Statement { node, results, span } = statement;
            let problem = match node {
                Node::Any { value: None, .. } | Node::Operation { .. }
                    if place < self.rewrite && !is_bound(results[0]) =>
                {
                    "nothing in the pattern uses this handle, so nothing can bind it"
                }
                _ if place < self.rewrite => continue,
                Node::Any { value: None, .. } if self.kind(results[0]) == Kind::ATTRIBUTE => {
                    "an attribute in a rewrite needs a value"
                }
                Node::Operation { name: None, .. } => "an op that a rewrite creates needs a name",
                Node::Operation { name: Some(name), types, .. }
                    if !may_infer_types(name)
                        && self.replaced_by(place).is_none()
                        && (types.is_empty() || !types.iter().all(|&ty| self.is_settled(ty))) =>
                {
                    "the types of this op's results must be constant, matched, or those of an op that it replaces"
                }
                _ => continue,
            };
            return Err(Error::invalid(span, problem));
        }

        let matching = &self.statements[..self.rewrite];
        if !matching.iter().any(|statement| matches!(statement.node, Node::Operation { .. })) {
            return Err(Error::invalid(&self.span, "a pattern needs at least one `pdl.operation` to match"));
        }
        let is_in_graph = |variable: Variable| {
            self.is_matched(variable)
                && matches!(self.kind(variable).base, Base::Value | Base::Operation)
                && !matches!(self.definition(variable).node, Node::Native { .. })
        };
        let mut needed = (0..self.variables.len()).filter(|&variable| is_in_graph(variable) && is_rewritten(variable));
        let mut pending: Vec<_> = needed.next().into_iter().collect();
        let mut reached = vec![false; self.variables.len()];
        while let Some(variable) = pending.pop() {
            if is_in_graph(variable) && !std::mem::replace(&mut reached[variable], true) {
                pending.extend(self.definition(variable).node.uses());
                pending.extend(users[variable].iter().flat_map(|&user| &self.statements[user].results));
            }
        }
        match needed.find(|&variable| !reached[variable]) {
            Some(apart) => Err(Error::invalid(
                &self.definition(apart).span,
                "no operand or result connects this to the rest of the pattern",
            )),
            None => Ok(()),
        }
    }

    /// The earlier op that the one which statement `place` creates will replace.
    pub(super) fn replaced_by(&self, place: usize) -> Option<Variable> {
        self.statements[place..].iter().find_map(|statement| match &statement.node {
            Node::Replace { op, with } if *with == self.statements[place].results && self.variables[*op].1 < place => {
                Some(*op)
            }
            _ => None,
        })
    }

    /// Whether a type has a value when the rewrite runs. One that the rewrite declares without a value has none.
    pub(super) fn is_settled(&self, ty: Variable) -> bool {
        match &self.definition(ty).node {
            Node::Any { value: None, .. } => self.is_matched(ty),
            Node::Range(members) => members.iter().all(|&member| self.is_settled(member)),
            _ => true,
        }
    }
}
