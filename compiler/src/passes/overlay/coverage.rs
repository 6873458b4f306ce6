//! Finds whether some stores overwrite a whole array, by computing their indices for each invocation of a workgroup.

use rustc_hash::FxHashMap;
use vulp_ir::OpKind::*;
use vulp_ir::eval::evaluate;
use vulp_ir::{Function, Op, Value};

/// How deep the arithmetic of an index is followed.
const MAX_DEPTH: u32 = 32;

/// No device has larger workgroups. One that is larger is refused later.
const MAX_INVOCATIONS: u32 = 4096;

/// Whether each byte of `array` is set once every invocation has run the `stores`.
pub(super) fn fills(kernel: &Function, array: Value, stores: &[&Op]) -> bool {
    let width = |memref: Value| kernel.ty(memref).stored().bytes();
    let mut is_set = vec![false; kernel.ty(array).count().unwrap_or(0) as usize * width(array)];
    let mut stores = stores.to_vec();
    for local_id in 0..kernel.group_size.unwrap_or(0).min(MAX_INVOCATIONS) {
        let mut invocation = Invocation { kernel, local_id: local_id.into(), known: FxHashMap::default() };
        // An index that is unknown for one invocation is unknown for all.
        stores.retain(|store| {
            let Some(index) = invocation.value(store.operands[2], 0) else { return false };
            if let Some(bytes) = is_set.chunks_mut(width(store.operands[1])).nth(index as usize) {
                bytes.fill(true);
            }
            true
        });
    }
    !is_set.contains(&false)
}

/// One invocation, of any workgroup.
struct Invocation<'a> {
    kernel: &'a Function,
    local_id: u64,
    known: FxHashMap<Value, Option<u64>>,
}

impl Invocation<'_> {
    /// The bits of an integer, if they follow from constants and the invocation's place in its workgroup.
    fn value(&mut self, value: Value, depth: u32) -> Option<u64> {
        if let Some(&bits) = self.known.get(&value) {
            return bits;
        }
        let bits = self.compute(value, depth);
        self.known.insert(value, bits);
        bits
    }

    fn compute(&mut self, value: Value, depth: u32) -> Option<u64> {
        let kernel = self.kernel;
        let op = kernel.definition(value)?;
        if depth > MAX_DEPTH || !op.kind.is_pure() || !kernel.ty(value).is_integer() {
            return None;
        }
        match op.kind {
            Constant => return kernel.constant_bits(value),
            Dim => return kernel.ty(op.operands[0]).count(),
            _ => {}
        }
        if let Some(place) = self.place_in_group(op) {
            return Some(place);
        }
        let last_operand = *op.operands.last()?;
        let operands: Vec<u64> = op.operands.iter().map(|&x| self.value(x, depth + 1)).collect::<Option<_>>()?;
        evaluate(op.kind, &op.attr, &operands, kernel.ty(last_operand), kernel.ty(value))
    }

    /// What `op` gives, if that is the invocation's index or a coordinate within its workgroup.
    fn place_in_group(&self, op: &Op) -> Option<u64> {
        let kernel = self.kernel;
        if let Some(shape) = kernel.group_shape {
            let (LocalCoordinate, axis) = kernel.as_group_query(op)? else { return None };
            let stride: u32 = shape[..axis].iter().product();
            return Some(self.local_id / u64::from(stride) % u64::from(shape[axis]));
        }
        let &[id, constant] = &op.operands[..] else { return None };
        let size = u64::from(kernel.group_size?);
        let constant = kernel.constant_bits(constant)?;
        let is_remainder = match op.kind {
            RemUI => constant == size,
            AndI => size.is_power_of_two() && constant == size - 1,
            _ => false,
        };
        (is_remainder && kernel.is_global_id(id)).then_some(self.local_id)
    }
}
