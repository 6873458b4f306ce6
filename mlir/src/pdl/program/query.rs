//! What the matcher and native functions can ask of a [`Program`].

use vulp_ir::{Attribute, Flags, Name, OpKind, Type};

use super::{Program, Side, ValueInfo};
use crate::generic::{OPERAND_SEGMENTS, find_attribute};
use crate::pdl::handle::{Handle, Item};
use crate::text::{Kind, flag_sets_of};

impl Program {
    /// The name of an op, such as `arith.addf`.
    pub fn name(&self, op: &Handle) -> Option<&str> {
        self.operation(op).map(|operation| &operation.name[..])
    }

    /// The operands of an op.
    pub fn operands(&self, op: &Handle) -> Vec<Handle> {
        self.side(Side::Operands, op).iter().map(Handle::of_value).collect()
    }

    /// The results of an op.
    pub fn results(&self, op: &Handle) -> Vec<Handle> {
        self.side(Side::Results, op).iter().map(Handle::of_value).collect()
    }

    /// An op's attribute or property. One that can have flags and has none has `#arith.fastmath<none>` or the like.
    pub fn attribute(&self, op: &Handle, name: &str) -> Option<Handle> {
        let operation = self.operation(op)?;
        let attribute = match find_attribute(operation, name) {
            Some(written) => written.clone(),
            None => flag_sets_of(&operation.name).find(|set| set.attribute == name)?.encode(Flags::NONE),
        };
        Some(Handle::of_attribute(attribute))
    }

    /// The type of a value or an attribute, or the types of a range of values.
    pub fn type_of(&self, typed: &Handle) -> Option<Handle> {
        let ty = match &typed.0 {
            &Item::Value(value) => self.values.get(value)?.ty,
            Item::Attribute(attribute) => attribute.ty()?,
            Item::Range(members) => return members.iter().map(|member| self.type_of(member)).collect(),
            Item::Operation(_) | Item::Type(_) => return None,
        };
        Some(Handle::of_type(ty))
    }

    /// The op that gives a value, unless it is an argument.
    pub fn defining_op(&self, value: &Handle) -> Option<Handle> {
        self.info(value)?.definer.map(Handle::of_op)
    }

    /// How often a value is used, or all the results of an op are.
    pub fn use_count(&self, used: &Handle) -> usize {
        self.value_infos(used).map(|info| info.uses).sum()
    }

    /// The number that a float attribute or constant holds. The elements of a vector or tensor must be all alike.
    pub fn float(&self, constant: &Handle) -> Option<f64> {
        let (ty, bits) = self.number(constant)?;
        ty.is_float().then(|| ty.float(bits))
    }

    /// The same for an integer, read as signed.
    pub fn integer(&self, constant: &Handle) -> Option<i64> {
        let (ty, bits) = self.number(constant)?;
        (!ty.is_float()).then(|| ty.signed(bits))
    }

    /// The operands or the results of `op`.
    pub(crate) fn side(&self, side: Side, op: &Handle) -> &[Name] {
        let Some(operation) = self.operation(op) else { return &[] };
        if side == Side::Operands { &operation.operands } else { &operation.results }
    }

    /// An operand or result group, as a handle of this `kind`. As in MLIR, group `index` is that operand segment of an
    /// op that has segments. Of any other op, it is all from `index` on.
    pub(crate) fn group(&self, side: Side, op: &Handle, index: Option<usize>, kind: Kind) -> Option<Handle> {
        let all = self.side(side, op);
        let members = match (index, find_attribute(self.operation(op)?, OPERAND_SEGMENTS)) {
            (Some(index), Some(Attribute::DenseArray(Type::I32, sizes))) if side == Side::Operands => {
                let start: u64 = sizes.get(..index)?.iter().sum();
                let size = *sizes.get(index)?;
                all.get(start as usize..)?.get(..size as usize)?
            }
            _ => all.get(index.unwrap_or(0)..)?,
        };
        match members {
            _ if kind.is_range => Some(members.iter().map(Handle::of_value).collect()),
            [only] => Some(Handle::of_value(only)),
            _ => None,
        }
    }

    /// The ops that use a value, or any of a range, or any result of an op.
    pub(crate) fn users(&self, used: &Handle) -> Vec<usize> {
        let mut users: Vec<usize> = self.value_infos(used).flat_map(|info| &info.users).copied().collect();
        users.sort_unstable();
        users.dedup();
        users.retain(|&user| !self.is_erased(user));
        users
    }

    /// The records of a value, of the values of a range, or of the results of an op.
    fn value_infos(&self, handle: &Handle) -> impl Iterator<Item = &ValueInfo> {
        let of_results = self.side(Side::Results, handle).iter().map(|result| &self.values[result.id as usize]);
        handle.members().iter().filter_map(|member| self.info(member)).chain(of_results)
    }

    /// An attribute itself, or the `value` of the constant that gives a value.
    pub(crate) fn constant<'a>(&'a self, constant: &'a Handle) -> Option<&'a Attribute> {
        if let Item::Attribute(attribute) = &constant.0 {
            return Some(attribute);
        }
        let operation = &self.nodes[self.info(constant)?.definer?].operation;
        if OpKind::from_name(&operation.name)? == OpKind::Constant { operation.attributes.get("value") } else { None }
    }

    /// The type and the bits of a constant whose elements are all alike.
    pub(crate) fn number(&self, constant: &Handle) -> Option<(Type, u64)> {
        match self.constant(constant)? {
            &Attribute::Number(ty, bits) => Some((ty, bits)),
            Attribute::Dense(ty, bits) if bits.len() == 1 => Some((*ty, bits[0])),
            _ => None,
        }
    }
}
