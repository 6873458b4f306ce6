//! MLIR's rules for a pattern as a whole.

use vulp_ir::{Error, Result};

use super::{Node, Pattern, ResultTypes, Statement, Variable, may_infer_types};
use crate::text::{Base, Kind};

impl Pattern {
    pub(super) fn verify(&self) -> Result<()> {
        // The statements that use each variable.
        let mut users = vec![Vec::new(); self.variables.len()];
        for statement in &self.statements {
            for variable in statement.node.uses() {
                users[variable].push(statement);
            }
        }

        for (index, Statement { node, results, span }) in self.statements.iter().enumerate() {
            let is_in_match = index < self.rewrite_start;
            let problem = match node {
                Node::Any { value: None, .. } | Node::Operation { .. }
                    if is_in_match && !self.has_binding_use(results[0], &users) =>
                {
                    "nothing in the pattern uses this handle, so nothing can bind it"
                }
                _ if is_in_match => continue,
                Node::Any { value: None, .. } if self.kind(results[0]) == Kind::ATTRIBUTE => {
                    "an attribute in a rewrite needs a value"
                }
                Node::Operation { name: None, .. } => "an op that a rewrite creates needs a name",
                Node::Operation { name: Some(name), types, .. }
                    if !may_infer_types(name) && matches!(self.result_types(index, types), ResultTypes::Inferred) =>
                {
                    "the types of this op's results must be constant, matched, or those of an op that it replaces"
                }
                _ => continue,
            };
            return Err(Error::invalid(span, problem));
        }

        if self.matched_ops().is_empty() {
            return Err(Error::invalid(&self.span, "a pattern needs at least one `pdl.operation` to match"));
        }
        self.check_connected(&users)
    }

    /// Whether something uses `variable`. Taking a result of an op counts only if that result is used in turn.
    fn has_binding_use(&self, variable: Variable, users: &[Vec<&Statement>]) -> bool {
        let binds = |user: &&Statement| !matches!(user.node, Node::Result { .. }) || !users[user.results[0]].is_empty();
        Some(variable) == self.root || users[variable].iter().any(binds)
    }

    /// Checks that operands and results link all the matched ops and values that the rewrite uses.
    fn check_connected(&self, users: &[Vec<&Statement>]) -> Result<()> {
        let is_in_graph = |variable: Variable| {
            self.is_matched(variable)
                && matches!(self.kind(variable).base, Base::Value | Base::Operation)
                && !matches!(self.node(variable), Node::Native { .. })
        };
        let mut needed = self.rewrite_inputs();
        needed.extend(self.root);
        needed.retain(|&variable| is_in_graph(variable));
        needed.sort_unstable();

        let mut pending = Vec::from_iter(needed.first().copied());
        let mut is_reached = vec![false; self.variables.len()];
        while let Some(variable) = pending.pop() {
            if is_in_graph(variable) && !is_reached[variable] {
                is_reached[variable] = true;
                pending.extend(self.node(variable).uses());
                pending.extend(users[variable].iter().flat_map(|user| &user.results));
            }
        }

        let Some(&apart) = needed.iter().find(|&&variable| !is_reached[variable]) else { return Ok(()) };
        Err(Error::invalid(
            &self.definition(apart).span,
            "no operand or result connects this to the rest of the pattern",
        ))
    }
}
