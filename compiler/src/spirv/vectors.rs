//! Loads and stores vectors, through a second variable on their buffer's binding.

use rspirv::dr::Operand::{IdRef, LiteralBit32};
use rspirv::spirv::{Decoration, Op as Core, StorageClass, Word};
use vulp_ir::{Error, Form, Op, OpKind, Result, VECTOR_BYTES, Value};

use super::emitter::Emitter;
use super::module::ids;

impl Emitter<'_> {
    pub(super) fn load_vector(&mut self, op: &Op, index: Word) -> Result<Vec<Word>> {
        let (vector, pointer) = self.vector_at(op, index)?;
        let whole = self.module.instruction(Core::Load, vector, ids(&[pointer]));
        let scalar = self.module.ty(self.kernel.ty(op.results[0]));
        let extract =
            |lane| self.module.instruction(Core::CompositeExtract, scalar, vec![IdRef(whole), LiteralBit32(lane)]);
        Ok((0..op.results.len() as u32).map(extract).collect())
    }

    pub(super) fn store_vector(&mut self, op: &Op, index: Word, lanes: &[Word]) -> Result<()> {
        let (vector, pointer) = self.vector_at(op, index)?;
        let whole = self.module.instruction(Core::CompositeConstruct, vector, ids(lanes));
        self.module.statement(Core::Store, ids(&[pointer, whole]));
        Ok(())
    }

    /// Whether `buffer` is reached both through vectors and through scalars.
    pub(super) fn has_two_views(&self, buffer: Value) -> bool {
        let reaches = |op: &&Op| op.kind != OpKind::Dim && op.operands.contains(&buffer);
        let has_view = |as_vectors| {
            let mut accesses = self.kernel.walk(&self.kernel.body).filter(reaches);
            accesses.any(|op| (op.kind.form() == Form::VectorAccess) == as_vectors)
        };
        has_view(true) && has_view(false)
    }

    /// The type of the vector that holds the element at `index`, and a pointer to it.
    fn vector_at(&mut self, op: &Op, index: Word) -> Result<(Word, Word)> {
        let class = StorageClass::StorageBuffer;
        let memref = op.operands[0];
        let number = self.kernel.buffer_number(memref);
        let number = number.ok_or_else(|| Error::invalid(&op.span, "only a buffer can be reached as vectors"))?;
        let element = self.kernel.ty(memref).stored();
        let lanes = VECTOR_BYTES / element.bytes() as u32;
        let scalar = self.module.ty(element.ty());
        let vector = self.module.vector(scalar, lanes);

        let variable = self.vector_bindings.get(&number).copied().unwrap_or_else(|| {
            let array = self.module.global(Core::TypeRuntimeArray, None, ids(&[vector]));
            self.module.decorate(array, Decoration::ArrayStride, Some(LiteralBit32(VECTOR_BYTES)));
            let block = self.buffer_block(number, array);
            self.bind(number, class, block)
        });
        self.vector_bindings.insert(number, variable);
        let member = self.module.word(0);
        let place = self.with_word(Core::ShiftRightLogical, index, lanes.ilog2());
        let pointer = self.module.pointer(class, vector);
        Ok((vector, self.module.instruction(Core::AccessChain, pointer, ids(&[variable, member, place]))))
    }
}
