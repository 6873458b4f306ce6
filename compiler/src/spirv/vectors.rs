//! Loads and stores a [run](super::runs) through a second variable on its buffer's binding, which holds vectors.

use rspirv::dr::Operand::{IdRef, LiteralBit32};
use rspirv::spirv::{Decoration, Op as Core, StorageClass, Word};
use vulp_ir::{Op, Result, Type, Value};

use super::emitter::Emitter;
use super::module::ids;
use super::runs::VECTOR_BYTES;

impl Emitter<'_> {
    /// Emits the whole run of `op` if it is the one to do so. Returns whether it is in one.
    pub(super) fn access_in_run(&mut self, op: &Op) -> Result<bool> {
        let Some((run, leads)) = self.runs.get(op) else { return Ok(false) };
        if !leads {
            return Ok(true);
        }
        let (ops, guard, &[.., memref, index]) = (run.ops.clone(), run.guard, &op.operands[..]) else { unreachable!() };
        let element = self.kernel.ty(memref).stored().ty();
        let (scalar, lanes) = (self.module.ty(element), ops.len() as u32);
        let vector = self.module.vector(scalar, lanes);

        if op.results.is_empty() {
            let values = self.get(&Vec::from_iter(ops.iter().map(|store| store.operands[0])));
            let value = self.module.instruction(Core::CompositeConstruct, vector, ids(&values));
            self.if_sound(|this| {
                let pointer = this.vector_pointer(memref, index, vector, lanes);
                this.module.statement(Core::Store, ids(&[pointer, value]));
            })?;
            return Ok(true);
        }
        let load = |this: &mut Self| {
            let pointer = this.vector_pointer(memref, index, vector, lanes);
            this.module.instruction(Core::Load, vector, ids(&[pointer]))
        };
        let loaded = match guard {
            None => load(self),
            // The buffer may be shorter than one vector, so the index cannot just be clamped.
            Some(guard) => {
                let ([inside, outside, merge], guard) = ([(); 3].map(|()| self.module.id()), self.get(&[guard])[0]);
                self.select_block(guard, inside, outside, merge);
                self.module.begin(inside);
                let loaded = load(self);
                self.jump(merge);
                self.module.begin(outside);
                self.jump(merge);
                self.module.begin(merge);
                let zeros = self.module.global(Core::ConstantNull, Some(vector), Vec::new());
                self.module.instruction(Core::Phi, vector, ids(&[loaded, inside, zeros, outside]))
            }
        };
        for (lane, load) in (0..).zip(ops) {
            let value =
                self.module.instruction(Core::CompositeExtract, scalar, vec![IdRef(loaded), LiteralBit32(lane)]);
            self.set(&load.results, &[value]);
        }
        Ok(true)
    }

    /// To the vector that holds the element at `index`.
    fn vector_pointer(&mut self, memref: Value, index: Value, vector: Word, lanes: u32) -> Word {
        let (class, number) =
            (StorageClass::StorageBuffer, self.placement.buffer_number(memref).expect("it is a buffer"));
        let variable = self.vector_bindings.get(&number).copied().unwrap_or_else(|| {
            let array = self.module.global(Core::TypeRuntimeArray, None, ids(&[vector]));
            self.module.decorate(array, Decoration::ArrayStride, Some(LiteralBit32(VECTOR_BYTES)));
            let block = self.buffer_block(number, array);
            self.bind(number, class, block)
        });
        self.vector_bindings.insert(number, variable);
        let ([member, shift], index) = ([0, lanes.ilog2()].map(|word| self.module.word(word)), self.get(&[index])[0]);
        let place = self.module.value(Core::ShiftRightLogical, Type::I32, &[index, shift]);
        let pointer = self.module.pointer(class, vector);
        self.module.instruction(Core::AccessChain, pointer, ids(&[variable, member, place]))
    }
}
