//! Runs the rewrite of a pattern that has matched.

use super::matcher::Match;
use super::pattern::{Node, ResultTypes, Variable};
use super::program::Side;
use super::{Handle, Program, Rules, natives};

/// Runs the rewrite for a match at the op `root`, before which the new ops go. The error is the reason why it failed.
pub(super) fn run(rules: &Rules, program: &mut Program, root: usize, found: Match) -> Result<(), String> {
    let pattern = &rules.matcher.patterns[found.pattern];
    let mut handles = found.handles;
    program.insertion_point = root;

    for (index, statement) in pattern.statements.iter().enumerate().skip(pattern.rewrite_start) {
        let get = |variable: Variable| {
            handles[variable]
                .clone()
                .ok_or_else(|| format!("the handle at {} has no value", pattern.definition(variable).span))
        };
        let get_all = |variables: &[Variable]| variables.iter().copied().map(get).collect::<Result<Vec<_>, _>>();
        let results: Vec<Handle> = match &statement.node {
            Node::Any { value, .. } => Vec::from_iter(value.clone()),
            Node::Range(_) if !pattern.is_resolved(statement.results[0]) => continue,
            Node::Range(members) => vec![get_all(members)?.iter().flat_map(Handle::members).cloned().collect()],
            Node::Operation { name, operands, attributes, types } => {
                let types = match pattern.result_types(index, types) {
                    ResultTypes::Given(types) => get_all(types)?,
                    ResultTypes::Replaced(op) => {
                        // As one range, since no types at all would ask for them to be inferred.
                        let replaced = program.side(Side::Results, &get(op)?);
                        vec![replaced.iter().map(|result| Handle::of_type(result.ty)).collect()]
                    }
                    ResultTypes::Inferred => Vec::new(),
                };
                let mut entries = Vec::new();
                for (key, value) in attributes {
                    entries.push((&key[..], get(*value)?));
                }
                vec![program.create(name.as_deref().unwrap_or_default(), &get_all(operands)?, &entries, &types)?]
            }
            &Node::Result { of, index, is_group } => {
                let op = get(of)?;
                let result = match is_group {
                    true => program.group(Side::Results, &op, index, pattern.kind(statement.results[0])),
                    false => program.results(&op).into_iter().nth(index.unwrap_or(0)),
                };
                let Some(result) = result else {
                    return Err(format!(
                        "`{}` has no such result as {} asks for. If it is new, give the types of its results",
                        program.name(&op).unwrap_or_default(),
                        statement.span
                    ));
                };
                vec![result]
            }
            Node::Native { name, arguments, .. } => {
                let arguments = get_all(arguments)?;
                let results = match rules.rewrites.get(&name[..]) {
                    Some(rewrite) => rewrite(program, &arguments),
                    None => natives::call(name, program, &arguments)
                        .ok_or_else(|| "it has no result for these arguments".to_owned()),
                };
                let results = results.map_err(|reason| format!("\"{name}\" failed: {reason}"))?;
                if !natives::gives_declared(&results, &pattern.kinds(&statement.results)) {
                    return Err(format!("\"{name}\" does not give the results that {} declares", statement.span));
                }
                results
            }
            Node::Replace { op, with } => {
                let mut values = get_all(with)?;
                if let [other] = &values[..]
                    && other.as_op().is_some()
                {
                    values = program.results(other);
                }
                program.replace(&get(*op)?, &values)?;
                continue;
            }
            Node::Erase(op) => {
                program.erase(&get(*op)?)?;
                continue;
            }
        };
        for (&variable, handle) in statement.results.iter().zip(results) {
            handles[variable] = Some(handle);
        }
    }
    Ok(())
}
