//! What invocations do together: arrays, barriers and atomics.

use rspirv::dr::Operand;
use rspirv::spirv::{self, Capability, MemorySemantics, Scope, StorageClass, Word};
use vulp_ir::{Attr, Error, Form, Function, Op, OpKind, Result, Type, Value};

use super::emitter::Emitter;
use super::module::ids;
use crate::Target;

/// A running count of the arrays in a workgroup's memory.
#[derive(Default)]
struct SharedArrays {
    element_bytes: u64,
    /// How many have 8-byte elements.
    wide: u64,
    /// How many do not end on a multiple of 8 bytes.
    odd: u64,
}

impl SharedArrays {
    /// Counts the array that `op` allocates, if it is one.
    fn add(&mut self, kernel: &Function, op: &Op) {
        let ty = op.results.first().map(|&result| kernel.ty(result));
        if let Some(ty) = ty.filter(|&ty| op.kind == OpKind::Alloca && ty.is_shared()) {
            let bytes = ty.count().unwrap_or(0) * ty.stored().bytes() as u64;
            self.element_bytes += bytes;
            self.wide += u64::from(ty.stored().bytes() == 8);
            self.odd += u64::from(!bytes.is_multiple_of(8));
        }
    }

    /// Padding counts too, and the driver may lay the arrays out in any order.
    fn bytes(&self) -> u64 {
        self.element_bytes + 4 * self.wide.min(self.odd)
    }
}

/// The bytes of workgroup memory that `kernel` takes, padding included, as [`check_limits`] counts them.
pub fn shared_bytes(kernel: &Function) -> u64 {
    let mut arrays = SharedArrays::default();
    for op in kernel.walk(&kernel.body) {
        arrays.add(kernel, op);
    }
    arrays.bytes()
}

/// Refuses a kernel whose workgroups ask for more than `target` has.
pub fn check_limits(kernel: &Function, target: &Target) -> Result<()> {
    let mut arrays = SharedArrays::default();
    for op in kernel.walk(&kernel.body) {
        let ty = op.results.first().map(|&result| kernel.ty(result));
        arrays.add(kernel, op);
        let shared = arrays.bytes();
        let problem = if shared > target.limits.max_shared_bytes.into() {
            format!(
                "a workgroup's memory takes {shared} bytes, but the device allows {}",
                target.limits.max_shared_bytes
            )
        } else if matches!(op.kind, OpKind::AtomicRmw | OpKind::CompareExchange)
            && ty == Some(Type::I64)
            && !target.features.int64_atomics
        {
            "the device has no 64-bit atomics (shaderBufferInt64Atomics and shaderSharedInt64Atomics)".to_owned()
        } else if op.kind.form() == Form::Subgroup && !target.features.subgroups {
            "the device lacks arithmetic, ballots or shuffles in a subgroup".to_owned()
        } else {
            continue;
        };
        return Err(Error::unsupported(&op.span, problem));
    }
    match kernel.group_size.filter(|&size| size > target.limits.max_group_size) {
        Some(size) => {
            let message =
                format!("a workgroup has {size} invocations, but the device allows {}", target.limits.max_group_size);
            Err(Error::unsupported(&kernel.span(), message))
        }
        None => Ok(()),
    }
}

impl Emitter<'_> {
    /// The variable for a `memref.alloca`.
    pub(super) fn allocate(&mut self, memref: Value) -> Word {
        let ty = self.kernel.ty(memref);
        let parts = [self.module.ty(ty.stored().ty()), self.module.word(ty.count().unwrap_or(1) as u32)];
        // It gets no stride, since Vulkan forbids an explicit layout in these storage classes.
        let array = self.module.global(spirv::Op::TypeArray, None, ids(&parts));
        if ty.is_shared() { self.variable(StorageClass::Workgroup, array) } else { self.module.local(array) }
    }

    pub(super) fn barrier(&mut self) {
        let order =
            MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::UNIFORM_MEMORY;
        let group = Operand::IdScope(self.module.word(Scope::Workgroup as u32));
        let order = self.module.word(order.bits());
        self.module.statement(spirv::Op::ControlBarrier, vec![group.clone(), group, Operand::IdMemorySemantics(order)]);
    }

    /// Which invocations can reach `memref`.
    pub(super) fn scope_of(&self, memref: Value) -> Scope {
        if self.kernel.ty(memref).is_shared() { Scope::Workgroup } else { Scope::Device }
    }

    pub(super) fn relaxed_atomic(
        &mut self,
        op: spirv::Op,
        ty: Type,
        pointer: Word,
        scope: Scope,
        values: &[Word],
    ) -> Word {
        let scope = self.module.word(scope as u32);
        let relaxed = Operand::IdMemorySemantics(self.module.word(0));
        // An exchange has one order for when it succeeds and one for when it fails.
        let orders = vec![relaxed; values.len().max(1)];
        // naga lets an atomic take no value straight out of a loop. A copy costs nothing.
        let values = Vec::from_iter(values.iter().map(|&value| self.module.value(spirv::Op::CopyObject, ty, &[value])));
        let ty = self.module.ty(ty);
        let place = vec![Operand::IdRef(pointer), Operand::IdScope(scope)];
        self.module.instruction(op, ty, [place, orders, ids(&values)].concat())
    }

    pub(super) fn atomic(&mut self, op: &Op, operands: &[Word]) -> Result<Word> {
        use OpKind::*;
        let instruction = match op.attr {
            Attr::None => spirv::Op::AtomicCompareExchange,
            Attr::Combine(None) => spirv::Op::AtomicExchange,
            Attr::Combine(Some(AddI)) => spirv::Op::AtomicIAdd,
            Attr::Combine(Some(AddF)) => {
                self.module.require(Capability::AtomicFloat32AddEXT);
                spirv::Op::AtomicFAddEXT
            }
            Attr::Combine(Some(AndI)) => spirv::Op::AtomicAnd,
            Attr::Combine(Some(OrI)) => spirv::Op::AtomicOr,
            Attr::Combine(Some(XorI)) => spirv::Op::AtomicXor,
            Attr::Combine(Some(MinSI)) => spirv::Op::AtomicSMin,
            Attr::Combine(Some(MaxSI)) => spirv::Op::AtomicSMax,
            Attr::Combine(Some(MinUI)) => spirv::Op::AtomicUMin,
            Attr::Combine(Some(MaxUI)) => spirv::Op::AtomicUMax,
            _ => return Err(Error::invalid(&op.span, "this atomic has no SPIR-V instruction")),
        };
        let memref = op.operands[1];
        let ty = self.kernel.ty(op.results[0]);
        // No atomic instruction may reach an invocation's own array, and none is needed.
        if op.kind == CompareExchange && self.kernel.is_private(memref) {
            let old = self.load(op, memref, operands[2], ty);
            let is_expected = self.module.value(spirv::Op::IEqual, Type::I1, &[old, operands[3]]);
            let new = self.module.value(spirv::Op::Select, ty, &[is_expected, operands[0], old]);
            self.store(op, memref, operands[2], new);
            return Ok(old);
        }
        if ty == Type::I64 {
            self.module.require(Capability::Int64Atomics);
        }
        let values = [&operands[..1], &operands[3..]].concat();
        let pointer = self.element(op, memref, operands[2]);
        Ok(self.relaxed_atomic(instruction, ty, pointer.id, self.scope_of(memref), &values))
    }
}
