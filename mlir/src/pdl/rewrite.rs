//! Runs the rewrite of a pattern that has matched.

use super::handle::{Handle, Item};
use super::pattern::{Node, Pattern, Variable};
use super::predicates::Side;
use super::{Program, Rules, natives};

/// Where the types of a new op's results come from.
pub(super) enum ResultTypes<'a> {
    Given(&'a [Variable]),
    /// The op that it will replace.
    Replaced(Variable),
    Inferred,
}

impl Pattern {
    /// For the op that statement `place` creates, with these `types`.
    pub(super) fn result_types<'a>(&self, place: usize, types: &'a [Variable]) -> ResultTypes<'a> {
        match self.replaced_by(place) {
            _ if !types.is_empty() && types.iter().all(|&ty| self.is_settled(ty)) => ResultTypes::Given(types),
            Some(op) => ResultTypes::Replaced(op),
            None => ResultTypes::Inferred,
        }
    }
}

/// `handles` has what the match found for each variable.
pub(super) fn run(
    rules: &Rules,
    pattern: &Pattern,
    program: &mut Program,
    mut handles: Vec<Option<Handle>>,
) -> Result<(), String> {
    for (place, statement) in pattern.statements.iter().enumerate().skip(pattern.rewrite) {
        let one = |variable: Variable| {
            handles[variable]
                .clone()
                .ok_or_else(|| format!("the handle at {} has no value", pattern.definition(variable).span))
        };
        let all =
            |variables: &[Variable]| variables.iter().map(|&variable| one(variable)).collect::<Result<Vec<_>, _>>();
        let results: Vec<Handle> = match &statement.node {
            Node::Any { value, .. } => value.iter().cloned().collect(),
            Node::Range(_) if !pattern.is_settled(statement.results[0]) => Vec::new(),
            Node::Range(members) => vec![all(members)?.iter().flat_map(Handle::members).cloned().collect()],
            Node::Operation { name, operands, attributes, types } => {
                let types = match pattern.result_types(place, types) {
                    ResultTypes::Given(types) => all(types)?,
                    ResultTypes::Replaced(op) => vec![
                        program
                            .side(Side::Results, &one(op)?)
                            .iter()
                            .map(|result| Handle(Item::Type(result.ty)))
                            .collect(),
                    ],
                    ResultTypes::Inferred => Vec::new(),
                };
                let attributes = attributes
                    .iter()
                    .map(|(name, value)| Ok((&name[..], one(*value)?)))
                    .collect::<Result<Vec<_>, String>>()?;
                vec![program.create(name.as_deref().unwrap_or_default(), &all(operands)?, &attributes, &types)?]
            }
            &Node::Result { of, index, is_group } => {
                let op = one(of)?;
                let is_range = pattern.kind(statement.results[0]).is_range;
                let result = match is_group {
                    true => program.group(Side::Results, &op, index, is_range),
                    false => program.results(&op).into_iter().nth(index.unwrap_or(0)),
                };
                vec![result.ok_or_else(|| {
                    format!(
                        "`{}` has no such result as {} asks for. If it is new, give the types of its results",
                        program.name(&op).unwrap_or_default(),
                        statement.span
                    )
                })?]
            }
            Node::Native { name, arguments, .. } => {
                let arguments = all(arguments)?;
                let results = match rules.rewrites.get(&name[..]) {
                    Some(rewrite) => rewrite(program, &arguments),
                    None => natives::call(name, program, &arguments)
                        .ok_or_else(|| "it has no result for these arguments".to_owned()),
                };
                let results = results.map_err(|reason| format!("\"{name}\" failed: {reason}"))?;
                let fits = |(handle, &variable): (&Handle, &Variable)| handle.is_a(pattern.kind(variable));
                if !statement.results.is_empty()
                    && (results.len() != statement.results.len() || !results.iter().zip(&statement.results).all(fits))
                {
                    return Err(format!("\"{name}\" does not give the results that {} declares", statement.span));
                }
                results
            }
            Node::Replace { op, with } => {
                let values = |handle: Handle| {
                    if let Item::Operation(_) = handle.0 {
                        program.results(&handle).into_iter().collect()
                    } else {
                        handle
                    }
                };
                let values: Vec<Handle> = all(with)?.into_iter().map(values).collect();
                program.replace(&one(*op)?, &values).map(|()| Vec::new())?
            }
            Node::Erase(op) => program.erase(&one(*op)?).map(|()| Vec::new())?,
        };
        statement.results.iter().zip(results).for_each(|(&variable, handle)| handles[variable] = Some(handle));
    }
    Ok(())
}
