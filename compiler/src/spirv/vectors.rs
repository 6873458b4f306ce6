//! Loads and stores vectors, through a second variable on their buffer's binding.

use rspirv::spirv::{Op as Core, StorageClass, Word};
use vulp_ir::{Error, Form, Op, OpKind, Result, VECTOR_BYTES, Value};

use super::emitter::Emitter;
use super::module::ids;

impl Emitter<'_> {
    /// Loads the vector that holds the element at `index`, and returns its lanes.
    pub(super) fn load_vector(&mut self, op: &Op, index: Word) -> Result<Vec<Word>> {
        let (vector, pointer) = self.vector_at(op, index)?;
        let whole = self.module.instruction(Core::Load, vector, ids(&[pointer]));
        let ty = self.kernel.ty(op.results[0]);
        Ok((0..op.results.len() as u32).map(|lane| self.module.extract(ty, whole, lane)).collect())
    }

    pub(super) fn store_vector(&mut self, op: &Op, index: Word, lanes: &[Word]) -> Result<()> {
        let (vector, pointer) = self.vector_at(op, index)?;
        let whole = self.module.instruction(Core::CompositeConstruct, vector, ids(lanes));
        self.module.statement(Core::Store, ids(&[pointer, whole]));
        Ok(())
    }

    /// Whether `buffer` is accessed both as vectors and as scalars.
    pub(super) fn has_two_views(&self, buffer: Value) -> bool {
        let is_access = |op: &&Op| op.kind != OpKind::Dim && op.operands.contains(&buffer);
        let accesses = || self.kernel.all_ops().filter(is_access);
        let is_vector = |op: &Op| op.kind.form() == Form::VectorAccess;
        accesses().any(is_vector) && !accesses().all(is_vector)
    }

    /// The type of the vector that holds the element at `index`, and a pointer to it.
    fn vector_at(&mut self, op: &Op, index: Word) -> Result<(Word, Word)> {
        let class = StorageClass::StorageBuffer;
        let memref = op.operands[0];
        let Some(buffer) = self.kernel.buffer_number(memref) else {
            return Err(Error::invalid(&op.span, "only a buffer can be reached as vectors"));
        };
        let element = self.kernel.ty(memref).stored();
        let lanes = VECTOR_BYTES / element.bytes() as u32;
        let scalar = self.module.ty(element.ty());
        let vector = self.module.vector(scalar, lanes);

        let variable = self.vector_bindings.get(&buffer).copied().unwrap_or_else(|| {
            let array = self.array(vector, None, VECTOR_BYTES as usize);
            let block = self.buffer_block(buffer, array);
            self.declare_binding(buffer, class, block)
        });
        self.vector_bindings.insert(buffer, variable);

        let member = self.module.word(0);
        let vector_index = self.module.with_word(Core::ShiftRightLogical, index, lanes.ilog2());
        let pointer_type = self.module.pointer(class, vector);
        let pointer = self.module.instruction(Core::AccessChain, pointer_type, ids(&[variable, member, vector_index]));
        Ok((vector, pointer))
    }
}
