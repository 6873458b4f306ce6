//! How a rewrite changes a [`Program`]. Each change leaves an [`Event`] for the driver.

use vulp_ir::{Attribute, Dictionary, MAX_OPS, Name, Operation, Type};

use super::{Event, Program, Side};
use crate::generic::{new_op, types_of};
use crate::pdl::Handle;
use crate::text::inferred_results;

impl Program {
    /// Puts a new op before the pattern's root. Without `types`, those of its results are inferred where they can be.
    ///
    /// # Errors
    ///
    /// If a handle is of the wrong kind, or the program has grown too large.
    pub fn create(
        &mut self,
        name: &str,
        operands: &[Handle],
        attributes: &[(&str, Handle)],
        types: &[Handle],
    ) -> Result<Handle, String> {
        if self.nodes.len() - self.original_count >= MAX_OPS {
            return Err(format!("the rules have created {MAX_OPS} ops"));
        }
        let wrong = |what: &str| format!("`{name}` is given something other than {what}");
        let operands = self.names(operands).ok_or_else(|| wrong("values for its operands"))?;

        let mut entries = Vec::new();
        for &(key, ref value) in attributes {
            entries.push((key.into(), value.as_attribute().ok_or_else(|| wrong("attributes"))?));
        }
        let attributes = Dictionary::new(entries).map_err(|key| format!("`{key}` is given twice"))?;

        let types: Vec<Type> = if types.is_empty() {
            let value_type = attributes.get("value").and_then(Attribute::ty);
            inferred_results(name, &types_of(&operands), value_type).unwrap_or_default()
        } else {
            let given: Option<_> = types.iter().flat_map(Handle::members).map(Handle::as_type).collect();
            given.ok_or_else(|| wrong("types for its results"))?
        };
        let results = (self.values.len() as u32..).zip(types).map(|(id, ty)| Name { id, ty }).collect();

        let root = self.insertion_point;
        let operation = Operation { operands, results, attributes, span: self.span(root).clone(), ..new_op(name) };
        let op = self.add(operation, self.parent(root));
        self.nodes[root].before.push(op);
        self.events.push(Event::Created(op));
        Ok(Handle::of_op(op))
    }

    /// Puts `values` in the place of the results of `op`, and erases it.
    ///
    /// # Errors
    ///
    /// If there is not one value for each result, or as [`erase`](Self::erase).
    pub fn replace(&mut self, op: &Handle, values: &[Handle]) -> Result<(), String> {
        let old = self.side(Side::Results, op).to_vec();
        let new = self.names(values).ok_or("an op can be replaced only with values")?;
        if old.len() != new.len() {
            let name = self.name(op).unwrap_or_default();
            return Err(format!("`{name}` has {} results, but is replaced with {} values", old.len(), new.len()));
        }

        for (old, new) in old.into_iter().zip(new) {
            if old != new {
                self.replace_uses(old, new);
            }
        }
        self.erase(op)
    }

    /// Erases an op. Nothing may use its results once the rewrite has ended.
    ///
    /// # Errors
    ///
    /// If it is not an op, is the outermost module, or has been erased already.
    pub fn erase(&mut self, op: &Handle) -> Result<(), String> {
        let can_erase = |&id: &usize| self.nodes.get(id).is_some_and(|node| !node.is_erased && node.parent.is_some());
        let Some(root) = op.as_op().filter(can_erase) else {
            return Err("only an op that is in the program can be replaced or erased, and only once".to_owned());
        };
        self.events.push(Event::Erased(root));

        // The ops inside it go too, new ones included. Those that were put before the op itself stay.
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            let node = &mut self.nodes[id];
            pending.extend(node.blocks.iter().flatten());
            if id != root {
                pending.extend(&node.before);
            }
            if !node.is_erased {
                node.is_erased = true;
                for operand in &node.operation.operands {
                    self.values[operand.id as usize].uses -= 1;
                }
            }
        }
        Ok(())
    }

    /// Makes each use of `old` a use of `new`.
    fn replace_uses(&mut self, old: Name, new: Name) {
        let old_info = &mut self.values[old.id as usize];
        let uses = std::mem::take(&mut old_info.uses);
        let users = std::mem::take(&mut old_info.users);

        let new_info = &mut self.values[new.id as usize];
        new_info.uses += uses;
        new_info.inherited += uses;
        for user in users {
            let node = &mut self.nodes[user];
            if node.is_erased {
                continue;
            }
            for operand in &mut node.operation.operands {
                if *operand == old {
                    *operand = new;
                }
            }
            new_info.users.push(user);
            self.events.push(Event::Changed(user));
        }
    }

    /// The values of these handles, with ranges flattened. `None` if one is not a value.
    fn names(&self, values: &[Handle]) -> Option<Vec<Name>> {
        let name = |value: &Handle| Some(Name { id: value.as_value()? as u32, ty: self.info(value)?.ty });
        values.iter().flat_map(Handle::members).map(name).collect()
    }
}
