//! Reaches an element of an array, a table or a buffer, in whichever way the kernel's [`Reach`](vulp_ir::Reach) says.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, MemoryAccess, Op as Core, SelectionControl, StorageClass, Word};
use vulp_ir::{Element, Type, Value};

use super::emitter::Emitter;
use super::layout::Source;
use super::module::ids;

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
    pub(super) fn load(&mut self, memref: Value, index: Word, ty: Type) -> Word {
        let (is_atomic, id) = (self.swapped.contains(&memref) && !self.is_private(memref), self.module.ty(ty));
        let load = |this: &mut Self, at: Pointer| match is_atomic {
            true => Some(this.relaxed_atomic(Core::AtomicLoad, ty, at.id, this.scope_of(memref), &[])),
            false => Some(this.module.instruction(Core::Load, id, at.operands(None))),
        };
        self.at_element(memref, index, load).expect("a load has a result")
    }

    pub(super) fn store(&mut self, memref: Value, index: Word, value: Word) {
        self.at_element(memref, index, |this, at| {
            this.module.statement(Core::Store, at.operands(Some(value)));
            None
        });
    }

    /// Runs `act` on the element. Its result, if it has one, is of the element's type.
    pub(super) fn at_element(
        &mut self,
        memref: Value,
        mut index: Word,
        act: impl Fn(&mut Self, Pointer) -> Option<Word>,
    ) -> Option<Word> {
        let (ty, reach) = (self.kernel.ty(memref), self.kernel.reach);
        let Some(number) = self.placement.buffer_number(memref) else {
            let id = self.constant_or_local_element(memref, index);
            return act(self, Pointer { id, alignment: None });
        };
        let (element, size_bits) = (ty.stored(), ty.stored().bytes().ilog2());
        if reach.is_addressed(number as usize) {
            let pointer = self.addressed_element(number, element, index);
            return act(self, pointer);
        }
        if reach.shifted {
            let lead =
                self.with_word(Core::ShiftRightLogical, self.fields[&(Source::Lead(number), Type::I32)], size_bits);
            index = self.module.value(Core::IAdd, Type::I32, &[index, lead]);
        }
        if !reach.is_far(number as usize) {
            let pointer = self.bound_element(number, number, element, index);
            return act(self, pointer);
        }

        // Choosing among bindings by a computed index would need a feature, so each window has a case.
        let bits = reach.window_bits - size_bits;
        let window = self.with_word(Core::ShiftRightLogical, index, bits);
        let index = self.with_word(Core::BitwiseAnd, index, (1 << bits) - 1);
        let (cases, merge): (Vec<_>, _) = ((0..reach.windows).map(|_| self.module.id()).collect(), self.module.id());
        let control = Operand::SelectionControl(SelectionControl::NONE);
        self.module.statement(Core::SelectionMerge, vec![Operand::IdRef(merge), control]);
        let later =
            (1..).zip(&cases[1..]).flat_map(|(case, &label)| [Operand::LiteralBit32(case), Operand::IdRef(label)]);
        self.module.statement(Core::Switch, ids(&[window, cases[0]]).into_iter().chain(later).collect());
        let mut incoming = Vec::new();
        for (window, label) in (0..).zip(cases) {
            self.module.begin(label);
            let pointer = self.bound_element(number, self.placement.window_binding(number, window), element, index);
            incoming.extend(act(self, pointer).into_iter().flat_map(|value| [value, label]));
            self.jump(merge);
        }
        self.module.begin(merge);
        (!incoming.is_empty()).then(|| self.module.value(Core::Phi, element.ty(), &incoming))
    }

    fn with_word(&mut self, op: Core, value: Word, word: u32) -> Word {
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
        let (class, bytes) = (StorageClass::PhysicalStorageBuffer, element.bytes() as u32);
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
        let (pointer, member) = (self.module.pointer(class, block), self.module.word(0));
        // The extension allows this cast from a vector, which the core has only from SPIR-V 1.5.
        let cell = self.module.instruction(Core::Bitcast, pointer, ids(&[address]));
        Pointer { id: self.module.access(class, element.ty(), &[cell, member]), alignment: Some(bytes) }
    }
}
