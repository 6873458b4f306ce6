//! The program that patterns rewrite: MLIR's generic form, with the users of each value.

use std::sync::Arc;

use vulp_ir::{Attribute, Block, Dictionary, MAX_OPS, Name, OpKind, Operation, Span, Type};

use super::handle::{Handle, Item};
use super::predicates::Side;
use crate::text::{FLAG_SETS, SEGMENTS, inferred_results};

/// The program that a native constraint reads and a native rewrite changes, through [`Handle`]s.
///
/// A method that is given the wrong kind of handle finds nothing.
pub struct Program {
    nodes: Vec<Node>,
    values: Vec<ValueInfo>,
    top: Vec<usize>,
    /// How many ops there were at first.
    pub(super) original: usize,
    /// New ops go before this one.
    root: usize,
    /// What has happened since the driver last looked.
    pub(super) events: Vec<Event>,
}

#[derive(Clone, Copy)]
pub(super) enum Event {
    Created(usize),
    /// One of its operands has been replaced.
    Changed(usize),
    Erased(usize),
}

struct Node {
    /// Its blocks have no ops in them.
    operation: Operation,
    /// The ops of each block of its regions, in order.
    blocks: Vec<Vec<usize>>,
    parent: Option<usize>,
    /// The ops that have been put before it.
    before: Vec<usize>,
    is_erased: bool,
}

#[derive(Clone)]
struct ValueInfo {
    ty: Type,
    definer: Option<usize>,
    uses: usize,
    /// How many it has taken over from values that it replaced.
    inherited: usize,
    /// Some may have been erased.
    users: Vec<usize>,
}

impl Program {
    /// The name of an op, such as `arith.addf`.
    pub fn name(&self, op: &Handle) -> Option<&str> {
        self.operation(op).map(|operation| &operation.name[..])
    }

    /// The operands of an op.
    pub fn operands(&self, op: &Handle) -> Vec<Handle> {
        self.side(Side::Operands, op).iter().map(Self::value).collect()
    }

    /// The results of an op.
    pub fn results(&self, op: &Handle) -> Vec<Handle> {
        self.side(Side::Results, op).iter().map(Self::value).collect()
    }

    /// An op's attribute or property. One that can have flags and has none has `#arith.fastmath<none>` or the like.
    pub fn attribute(&self, op: &Handle, name: &str) -> Option<Handle> {
        let operation = self.operation(op)?;
        let none = || {
            let kind = OpKind::from_name(&operation.name).filter(|kind| kind.name() == operation.name)?;
            FLAG_SETS
                .iter()
                .find(|set| set.attribute == name && kind.flags().has(set.all))
                .map(|set| set.encode(Default::default()))
        };
        let written = operation.attributes.get(name).or(operation.properties.get(name));
        written.cloned().or_else(none).map(|attribute| Handle(Item::Attribute(attribute)))
    }

    /// The type of a value or an attribute, or the types of a range of values.
    pub fn type_of(&self, typed: &Handle) -> Option<Handle> {
        let ty = match &typed.0 {
            &Item::Value(value) => self.values.get(value)?.ty,
            Item::Attribute(attribute) => attribute.ty()?,
            Item::Range(members) => return members.iter().map(|member| self.type_of(member)).collect(),
            Item::Operation(_) | Item::Type(_) => return None,
        };
        Some(Handle(Item::Type(ty)))
    }

    /// The op that gives a value, unless it is an argument.
    pub fn defining_op(&self, value: &Handle) -> Option<Handle> {
        self.info(value)?.definer.map(|op| Handle(Item::Operation(op)))
    }

    /// How often a value is used, or all the results of an op are.
    pub fn use_count(&self, used: &Handle) -> usize {
        let of_results = self.side(Side::Results, used).iter().map(|result| self.values[result.id as usize].uses);
        used.members().iter().filter_map(|member| self.info(member)).map(|info| info.uses).chain(of_results).sum()
    }

    /// The number that a float attribute or constant holds. The elements of a vector or tensor must be all alike.
    pub fn float(&self, constant: &Handle) -> Option<f64> {
        self.number(constant).filter(|number| number.0.is_float()).map(|(ty, bits)| ty.float(bits))
    }

    /// The same for an integer, read as signed.
    pub fn integer(&self, constant: &Handle) -> Option<i64> {
        self.number(constant).filter(|number| !number.0.is_float()).map(|(ty, bits)| ty.signed(bits))
    }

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
        if self.nodes.len() - self.original >= MAX_OPS {
            return Err(format!("the rules have created {MAX_OPS} ops"));
        }
        let wrong = |what: &str| format!("`{name}` is given something other than {what}");
        let operands = self.names(operands).ok_or_else(|| wrong("values for its operands"))?;
        let entries: Option<_> =
            attributes.iter().map(|(name, value)| Some((Arc::from(*name), value.as_attribute()?))).collect();
        let attributes = Dictionary::new(entries.ok_or_else(|| wrong("attributes"))?)
            .map_err(|name| format!("`{name}` is given twice"))?;
        let types: Option<Vec<Type>> = match types {
            [] => {
                let operands: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
                Some(
                    inferred_results(name, &operands, attributes.get("value").and_then(Attribute::ty))
                        .unwrap_or_default(),
                )
            }
            _ => types.iter().flat_map(Handle::members).map(Handle::as_type).collect(),
        };
        let types = types.ok_or_else(|| wrong("types for its results"))?;
        let results = (self.values.len() as u32..).zip(types).map(|(id, ty)| Name { id, ty }).collect();

        let span = self.span(self.root).clone();
        let parent = self.nodes[self.root].parent;
        let op = self.add(
            Operation { name: name.to_owned(), operands, results, attributes, span, ..Operation::default() },
            parent,
        );
        self.nodes[self.root].before.push(op);
        self.events.push(Event::Created(op));
        Ok(Handle(Item::Operation(op)))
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
            return Err(format!(
                "`{}` has {} results, but is replaced with {} values",
                self.name(op).unwrap_or_default(),
                old.len(),
                new.len()
            ));
        }
        for (old, new) in old.into_iter().zip(new).filter(|(old, new)| old != new) {
            let moved = std::mem::take(&mut self.values[old.id as usize].uses);
            self.values[new.id as usize].uses += moved;
            self.values[new.id as usize].inherited += moved;
            for user in std::mem::take(&mut self.values[old.id as usize].users) {
                if !self.nodes[user].is_erased {
                    self.nodes[user]
                        .operation
                        .operands
                        .iter_mut()
                        .filter(|operand| **operand == old)
                        .for_each(|operand| *operand = new);
                    self.values[new.id as usize].users.push(user);
                    self.events.push(Event::Changed(user));
                }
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
        let id = match op.0 {
            Item::Operation(id) if self.nodes.get(id).is_some_and(|node| !node.is_erased && node.parent.is_some()) => {
                id
            }
            _ => return Err("only an op that is in the program can be replaced or erased, and only once".to_owned()),
        };
        self.events.push(Event::Erased(id));
        let mut pending = vec![(id, false)];
        while let Some((id, is_inside)) = pending.pop() {
            let node = &mut self.nodes[id];
            let inner = node.blocks.iter().flatten().chain(node.before.iter().filter(|_| is_inside));
            pending.extend(inner.map(|&inner| (inner, true)));
            if !std::mem::replace(&mut node.is_erased, true) {
                node.operation.operands.iter().for_each(|operand| self.values[operand.id as usize].uses -= 1);
            }
        }
        Ok(())
    }
}

impl Program {
    /// Its ops are numbered as they end, so that one comes after those that it holds.
    pub(super) fn new(operations: Vec<Operation>) -> Self {
        let mut this =
            Self { nodes: Vec::new(), values: Vec::new(), top: Vec::new(), original: 0, root: 0, events: Vec::new() };
        this.top = operations.into_iter().map(|operation| this.add(operation, None)).collect();
        this.original = this.nodes.len();
        this
    }

    fn add(&mut self, mut operation: Operation, parent: Option<usize>) -> usize {
        let mut blocks: Vec<Vec<usize>> = Vec::new();
        for block in operation.regions.iter_mut().flatten() {
            block.arguments.iter().for_each(|(argument, _)| _ = self.declare(argument));
            blocks.push(std::mem::take(&mut block.operations).into_iter().map(|inner| self.add(inner, None)).collect());
        }
        let id = self.nodes.len();
        blocks.iter().flatten().for_each(|&inner| self.nodes[inner].parent = Some(id));
        operation.results.iter().for_each(|result| self.declare(result).definer = Some(id));
        for operand in &operation.operands {
            let info = self.declare(operand);
            info.uses += 1;
            info.users.push(id);
        }
        self.nodes.push(Node { operation, blocks, parent, before: Vec::new(), is_erased: false });
        id
    }

    fn declare(&mut self, name: &Name) -> &mut ValueInfo {
        let blank = ValueInfo { ty: name.ty, definer: None, uses: 0, inherited: 0, users: Vec::new() };
        self.values.resize(self.values.len().max(name.id as usize + 1), blank);
        self.values[name.id as usize].ty = name.ty;
        &mut self.values[name.id as usize]
    }

    pub(super) fn finish(mut self) -> Vec<Operation> {
        let top = std::mem::take(&mut self.top);
        self.take(top)
    }

    fn take(&mut self, mut pending: Vec<usize>) -> Vec<Operation> {
        let mut operations = Vec::new();
        // Last first, since what was put before an op must be taken after it.
        while let Some(id) = pending.pop() {
            let node = &mut self.nodes[id];
            pending.append(&mut node.before);
            if !node.is_erased {
                let mut operation = std::mem::take(&mut node.operation);
                let blocks = std::mem::take(&mut node.blocks);
                let own = operation.regions.iter_mut().flatten();
                own.zip(blocks).for_each(|(block, ops): (&mut Block, _)| block.operations = self.take(ops));
                operations.push(operation);
            }
        }
        operations.reverse();
        operations
    }

    pub(super) fn op_count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn insert_before(&mut self, root: usize) {
        self.root = root;
    }

    pub(super) fn span(&self, op: usize) -> &Span {
        &self.nodes[op].operation.span
    }

    pub(super) fn parent(&self, op: usize) -> Option<usize> {
        self.nodes[op].parent
    }

    pub(super) fn inherited_uses(&self, op: usize) -> usize {
        self.nodes[op].operation.results.iter().map(|result| self.values[result.id as usize].inherited).sum()
    }

    pub(super) fn is_erased(&self, op: usize) -> bool {
        self.nodes[op].is_erased
    }

    fn operation(&self, op: &Handle) -> Option<&Operation> {
        if let Item::Operation(id) = op.0 { self.nodes.get(id).map(|node| &node.operation) } else { None }
    }

    fn info(&self, value: &Handle) -> Option<&ValueInfo> {
        if let Item::Value(id) = value.0 { self.values.get(id) } else { None }
    }

    fn names(&self, values: &[Handle]) -> Option<Vec<Name>> {
        let name = |value: &Handle| {
            if let Item::Value(id) = value.0 { Some(Name { id: id as u32, ty: self.values.get(id)?.ty }) } else { None }
        };
        values.iter().flat_map(Handle::members).map(name).collect()
    }

    pub(super) fn value(name: &Name) -> Handle {
        Handle(Item::Value(name.id as usize))
    }

    pub(super) fn side(&self, side: Side, op: &Handle) -> &[Name] {
        self.operation(op)
            .map_or(&[], |operation| if side == Side::Operands { &operation.operands } else { &operation.results })
    }

    /// As in MLIR, group `index` is that segment of an op that has them, and of any other op, all from `index` on.
    pub(super) fn group(&self, side: Side, op: &Handle, index: Option<usize>, is_range: bool) -> Option<Handle> {
        let all = self.side(side, op);
        let operation = self.operation(op)?;
        let members = match (index, operation.attributes.get(SEGMENTS).or(operation.properties.get(SEGMENTS))) {
            (Some(index), Some(Attribute::DenseArray(Type::I32, sizes))) if side == Side::Operands => {
                all.get(sizes.get(..index)?.iter().sum::<u64>() as usize..)?.get(..*sizes.get(index)? as usize)?
            }
            _ => all.get(index.unwrap_or(0)..)?,
        };
        if is_range {
            Some(members.iter().map(Self::value).collect())
        } else {
            (members.len() == 1).then(|| Self::value(&members[0]))
        }
    }

    /// The ops that use a value, or any of a range, or any result of an op.
    pub(super) fn users(&self, used: &Handle) -> Vec<Handle> {
        let values = [used.members(), &self.results(used)].concat();
        let mut users: Vec<usize> =
            values.iter().filter_map(|value| self.info(value)).flat_map(|info| &info.users).copied().collect();
        users.sort_unstable();
        users.dedup();
        users.into_iter().filter(|&user| !self.is_erased(user)).map(|user| Handle(Item::Operation(user))).collect()
    }

    /// An attribute itself, or the `value` of the constant that gives a value.
    pub(super) fn constant<'a>(&'a self, constant: &'a Handle) -> Option<&'a Attribute> {
        if let Item::Attribute(attribute) = &constant.0 {
            return Some(attribute);
        }
        let operation = &self.nodes[self.info(constant)?.definer?].operation;
        operation.attributes.get("value").filter(|_| OpKind::from_name(&operation.name) == Some(OpKind::Constant))
    }

    /// The type and the bits of a constant whose elements are all alike.
    pub(super) fn number(&self, constant: &Handle) -> Option<(Type, u64)> {
        match self.constant(constant)? {
            &Attribute::Number(ty, bits) => Some((ty, bits)),
            Attribute::Dense(ty, bits) if bits.len() == 1 => Some((*ty, bits[0])),
            _ => None,
        }
    }
}
