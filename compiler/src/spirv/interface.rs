//! The variables through which a kernel meets the outside, as [`Layout`](super::Layout) describes them.

use std::sync::Arc;

use rspirv::dr::Operand::{self, LiteralBit32};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use vulp_ir::{Element, STATUS_WORDS, Table, Type, Value};

use super::emitter::Emitter;
use super::layout::{Source, stride};
use super::module::ids;

impl Emitter<'_> {
    pub(super) fn variable(&mut self, class: StorageClass, ty: Word) -> Word {
        let pointer = self.module.pointer(class, ty);
        self.module.global(Op::Variable, Some(pointer), vec![Operand::StorageClass(class)])
    }

    /// A block type with each member at its offset.
    fn block(&mut self, members: &[(Word, u32)], read_only: bool) -> Word {
        let block = self.module.global(Op::TypeStruct, None, members.iter().map(|m| Operand::IdRef(m.0)).collect());
        self.module.decorate(block, Decoration::Block, None);
        for (member, &(_, offset)) in (0..).zip(members) {
            self.module.decorate_member(block, member, Decoration::Offset, Some(offset));
            if read_only {
                self.module.decorate_member(block, member, Decoration::NonWritable, None);
            }
        }
        block
    }

    pub(super) fn array(&mut self, element: Element, length: Option<u32>, class: StorageClass) -> Word {
        let ty = self.module.ty(element.ty());
        let array = match length.map(|length| self.module.word(length)) {
            Some(length) => self.module.global(Op::TypeArray, None, ids(&[ty, length])),
            None => self.module.global(Op::TypeRuntimeArray, None, ids(&[ty])),
        };
        self.module.decorate(
            array,
            Decoration::ArrayStride,
            Some(LiteralBit32(stride(element, class == StorageClass::Uniform) as u32)),
        );
        array
    }

    /// The buffer at `binding`. It is declared on first use, so an unused f64 buffer needs no feature.
    pub(super) fn binding(&mut self, binding: u32, class: StorageClass, block: impl FnOnce(&mut Self) -> Word) -> Word {
        if let Some(&variable) = self.bindings.get(&binding) {
            return variable;
        }
        let block = block(self);
        let variable = self.bind(binding, class, block);
        self.bindings.insert(binding, variable);
        variable
    }

    pub(super) fn bind(&mut self, binding: u32, class: StorageClass, block: Word) -> Word {
        let variable = self.variable(class, block);
        self.module.decorate(variable, Decoration::DescriptorSet, Some(LiteralBit32(0)));
        self.module.decorate(variable, Decoration::Binding, Some(LiteralBit32(binding)));
        let is_shared = self.placement.buffers.get(binding as usize).is_some_and(|&buffer| self.has_two_views(buffer));
        self.module.decorate(variable, if is_shared { Decoration::Aliased } else { Decoration::Restrict }, None);
        variable
    }

    /// An entry point may have only one variable for each built-in.
    fn input(&mut self, built_in: BuiltIn, ty: Word) -> Word {
        if let Some(&(_, variable)) = self.inputs.iter().find(|input| input.0 == built_in) {
            return variable;
        }
        let variable = self.variable(StorageClass::Input, ty);
        self.module.decorate(variable, Decoration::BuiltIn, Some(Operand::BuiltIn(built_in)));
        self.inputs.push((built_in, variable));
        variable
    }

    pub(super) fn built_in(&mut self, built_in: BuiltIn) -> Word {
        let word = self.module.ty(Type::I32);
        let variable = self.input(built_in, word);
        self.module.value(Op::Load, Type::I32, &[variable])
    }

    pub(super) fn along_x(&mut self, built_in: BuiltIn) -> Word {
        let triple = self.module.words(3);
        let x = self.module.word(0);
        let variable = self.input(built_in, triple);
        let pointer = self.module.access(StorageClass::Input, Type::I32, &[variable, x]);
        self.module.value(Op::Load, Type::I32, &[pointer])
    }

    pub(super) fn load_fields(&mut self) {
        let fields: Vec<_> =
            self.placement.layout.fields.iter().copied().zip(self.placement.field_types.clone()).collect();
        let members: Vec<_> = fields.iter().map(|&(field, ty)| (self.module.ty(ty), field.offset)).collect();
        let in_buffer = self.placement.layout.fields_in_buffer;
        let block = self.block(&members, in_buffer);
        let (class, variable) = if in_buffer {
            (
                StorageClass::StorageBuffer,
                self.binding(self.placement.fields_binding(), StorageClass::StorageBuffer, |_| block),
            )
        } else {
            (StorageClass::PushConstant, self.variable(StorageClass::PushConstant, block))
        };

        for (member, (field, ty)) in (0..).zip(fields) {
            let member = self.module.word(member);
            let pointer = self.module.access(class, ty, &[variable, member]);
            let mut id = self.module.value(Op::Load, ty, &[pointer]);
            self.fields.insert((field.source, ty), id);
            if let Source::Scalar(k) = field.source {
                let parameter = self.placement.scalars[k as usize];
                if self.kernel.ty(parameter) == Type::I1 {
                    let zero = self.module.word(0);
                    id = self.module.value(Op::INotEqual, Type::I1, &[id, zero]);
                }
                self.set(&[parameter], &[id]);
            }
        }
    }

    pub(super) fn length(&mut self, memref: Value) -> Word {
        match (self.kernel.ty(memref).count(), self.kernel.buffer_number(memref)) {
            (None, Some(buffer)) => self.fields[&(Source::Length(buffer), Type::I32)],
            (length, _) => self.module.word(length.unwrap_or(0) as u32),
        }
    }

    /// A block for a buffer parameter, with `member` in it.
    pub(super) fn buffer_block(&mut self, buffer: u32, member: Word) -> Word {
        let writes = self.placement.layout.writes[buffer as usize];
        let block = self.block(&[(member, 0)], !writes);
        // Or a barrier would not show one invocation's stores to another.
        if writes && self.placement.has_barrier {
            self.module.decorate_member(block, 0, Decoration::Coherent, None);
        }
        block
    }

    /// The variable that holds `table`, and which member of it the table is.
    pub(super) fn table_member(&mut self, table: &Table) -> (StorageClass, Word, u32) {
        let member = self.placement.tables.iter().take_while(|(other, _)| **other != *table).count();
        let is_uniform = self.placement.layout.tables_are_uniform;
        let class = if is_uniform { StorageClass::Uniform } else { StorageClass::StorageBuffer };
        let variable = self.binding(self.placement.tables_binding(), class, |this| {
            let tables = this.placement.tables.clone();
            let member = |(table, offset): (Arc<Table>, u32)| {
                (this.array(table.element, Some(table.bits.len() as u32), class), offset)
            };
            let members: Vec<_> = tables.into_iter().map(member).collect();
            this.block(&members, !is_uniform)
        });
        (class, variable, member as u32)
    }

    /// A pointer to a word of the status, in which a dispatch reports its failure.
    pub(super) fn status_word(&mut self, place: u32) -> Word {
        let word = self.module.ty(Type::I32);
        let member = self.module.word(place);
        let words = if self.target.options.explains_failures { STATUS_WORDS as u32 } else { 1 };
        let variable = self.binding(self.placement.status_binding(), StorageClass::StorageBuffer, |this| {
            this.block(&(0..words).map(|place| (word, 4 * place)).collect::<Vec<_>>(), false)
        });
        self.module.access(StorageClass::StorageBuffer, Type::I32, &[variable, member])
    }
}
