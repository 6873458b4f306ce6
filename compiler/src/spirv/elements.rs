//! Reaches an element of an array, a table or a buffer, in whichever way the kernel's [`Addressing`](vulp_ir::Addressing) says.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, MemoryAccess, Op as Core, StorageClass, Word};
use vulp_ir::{Element, Op, Type, Value};

use super::emitter::Emitter;
use super::layout::Source;
use super::module::ids;
use crate::lowering::window_of;

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub id: Word,
    /// A load or store through a device address must state it.
    alignment: Option<u32>,
}

impl Pointer {
    fn operands(self, value: Option<Word>) -> Vec<Operand> {
        let aligned = |bytes| [Operand::MemoryAccess(MemoryAccess::ALIGNED), Operand::LiteralBit32(bytes)];
        let ids = [self.id].into_iter().chain(value).map(Operand::IdRef);
        ids.chain(self.alignment.into_iter().flat_map(aligned)).collect()
    }
}

impl Emitter<'_> {
    pub(super) fn load(&mut self, op: &Op, memref: Value, index: Word, ty: Type) -> Word {
        let pointer = self.element(op, memref, index);
        if self.swapped.contains(&memref) && !self.kernel.is_private(memref) {
            return self.relaxed_atomic(Core::AtomicLoad, ty, pointer.id, self.scope_of(memref), &[]);
        }
        let ty = self.module.ty(ty);
        self.module.instruction(Core::Load, ty, pointer.operands(None))
    }

    pub(super) fn store(&mut self, op: &Op, memref: Value, index: Word, value: Word) {
        let pointer = self.element(op, memref, index);
        self.module.statement(Core::Store, pointer.operands(Some(value)));
    }

    /// A pointer to the element that `op` reaches.
    pub(super) fn element(&mut self, op: &Op, memref: Value, index: Word) -> Pointer {
        let addressing = self.kernel.addressing;
        let element = self.kernel.ty(memref).stored();
        let Some(number) = self.kernel.buffer_number(memref) else {
            return Pointer { id: self.constant_or_local_element(memref, index), alignment: None };
        };
        if addressing.is_addressed(number as usize) {
            return self.addressed_element(number, element, index);
        }
        let Some(window) = window_of(op).filter(|_| addressing.is_oversized(number as usize)) else {
            return self.bound_element(number, number, element, index);
        };
        let index_bits = addressing.window_bits - element.bytes().ilog2();
        let index = self.with_word(Core::BitwiseAnd, index, (1 << index_bits) - 1);
        self.bound_element(number, self.placement.window_binding(number, window), element, index)
    }

    pub(super) fn with_word(&mut self, op: Core, value: Word, word: u32) -> Word {
        let word = self.module.word(word);
        self.module.value(op, Type::I32, &[value, word])
    }

    fn constant_or_local_element(&mut self, memref: Value, index: Word) -> Word {
        let ty = self.kernel.ty(memref);
        if let Some(table) = self.kernel.table(memref) {
            let (class, variable, member) = self.table_member(table);
            let member = self.module.word(member);
            return self.module.access(class, ty.stored().ty(), &[variable, member, index]);
        }
        let class = if ty.is_shared() { StorageClass::Workgroup } else { StorageClass::Function };
        self.module.access(class, ty.stored().ty(), &[self.get(&[memref])[0], index])
    }

    fn bound_element(&mut self, buffer: u32, binding: u32, element: Element, index: Word) -> Pointer {
        let class = StorageClass::StorageBuffer;
        let variable = self.binding(binding, class, |this| {
            let array = this.array(element, None, class);
            this.buffer_block(buffer, array)
        });
        let member = self.module.word(0);
        Pointer { id: self.module.access(class, element.ty(), &[variable, member, index]), alignment: None }
    }

    /// The address is computed in words, which needs no 64-bit integers and leaves no offset for a driver to wrap.
    fn addressed_element(&mut self, buffer: u32, element: Element, index: Word) -> Pointer {
        let class = StorageClass::PhysicalStorageBuffer;
        let bytes = element.bytes() as u32;
        let [low, high] = [false, true].map(|high| self.fields[&(Source::Address { buffer, high }, Type::I32)]);
        let below = self.with_word(Core::ShiftLeftLogical, index, bytes.ilog2());
        let above = self.with_word(Core::ShiftRightLogical, index, 32 - bytes.ilog2());
        let [low, carry] = self.module.both_results(Core::IAddCarry, &[low, below]);
        let above = self.module.value(Core::IAdd, Type::I32, &[above, carry]);
        let high = self.module.value(Core::IAdd, Type::I32, &[high, above]);
        let pair = self.module.words(2);
        let address = self.module.instruction(Core::CompositeConstruct, pair, ids(&[low, high]));

        // Only a member can be marked as coherent.
        let block = self.addressed_blocks.get(&buffer).copied().unwrap_or_else(|| {
            let scalar = self.module.ty(element.ty());
            self.buffer_block(buffer, scalar)
        });
        self.addressed_blocks.insert(buffer, block);
        self.module.require(Capability::PhysicalStorageBufferAddresses);
        let pointer = self.module.pointer(class, block);
        let member = self.module.word(0);
        // The extension allows this cast from a vector, which the core has only from SPIR-V 1.5.
        let cell = self.module.instruction(Core::Bitcast, pointer, ids(&[address]));
        Pointer { id: self.module.access(class, element.ty(), &[cell, member]), alignment: Some(bytes) }
    }
}
