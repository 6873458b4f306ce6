//! The variables through which a kernel meets the outside, as [`Layout`](super::Layout) describes them.

use rspirv::dr::Operand::{self, LiteralBit32};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use vulp_ir::{OpKind, Table, Type, Value};

use super::emitter::Emitter;
use super::layout::{Source, stride};
use super::module::ids;

impl Emitter<'_> {
    /// Declares a global variable.
    pub(super) fn variable(&mut self, class: StorageClass, ty: Word) -> Word {
        let pointer = self.module.pointer(class, ty);
        self.module.global(Op::Variable, Some(pointer), vec![Operand::StorageClass(class)])
    }

    /// A block type, from each member's type and offset.
    fn block(&mut self, members: &[(Word, u32)], read_only: bool) -> Word {
        let types = members.iter().map(|&(ty, _)| Operand::IdRef(ty)).collect();
        let block = self.module.global(Op::TypeStruct, None, types);
        self.module.decorate(block, Decoration::Block, None);
        for (member, &(_, offset)) in (0..).zip(members) {
            self.module.decorate_member(block, member, Decoration::Offset, Some(offset));
            if read_only {
                self.module.decorate_member(block, member, Decoration::NonWritable, None);
            }
        }
        block
    }

    /// The type of an array in a buffer. Without a `length`, it fills the buffer.
    pub(super) fn array(&mut self, element: Word, length: Option<u32>, stride: usize) -> Word {
        let array = match length {
            Some(length) => {
                let length = self.module.word(length);
                self.module.global(Op::TypeArray, None, ids(&[element, length]))
            }
            None => self.module.global(Op::TypeRuntimeArray, None, ids(&[element])),
        };
        self.module.decorate(array, Decoration::ArrayStride, Some(LiteralBit32(stride as u32)));
        array
    }

    /// The variable at `binding`, which is declared on first use.
    pub(super) fn binding(&mut self, binding: u32, class: StorageClass, block: impl FnOnce(&mut Self) -> Word) -> Word {
        if let Some(&variable) = self.bindings.get(&binding) {
            return variable;
        }
        let block = block(self);
        let variable = self.declare_binding(binding, class, block);
        self.bindings.insert(binding, variable);
        variable
    }

    /// Declares a variable on `binding`. A buffer may have several, which alias.
    pub(super) fn declare_binding(&mut self, binding: u32, class: StorageClass, block: Word) -> Word {
        let variable = self.variable(class, block);
        self.module.decorate(variable, Decoration::DescriptorSet, Some(LiteralBit32(0)));
        self.module.decorate(variable, Decoration::Binding, Some(LiteralBit32(binding)));

        let buffer = self.resources.buffers.get(binding as usize);
        let is_aliased = buffer.is_some_and(|&buffer| self.has_two_views(buffer));
        self.module.decorate(variable, if is_aliased { Decoration::Aliased } else { Decoration::Restrict }, None);
        variable
    }

    /// The variable for a built-in. An entry point may have only one for each.
    fn input(&mut self, built_in: BuiltIn, ty: Word) -> Word {
        if let Some(&(_, variable)) = self.inputs.iter().find(|&&(known, _)| known == built_in) {
            return variable;
        }
        let variable = self.variable(StorageClass::Input, ty);
        self.module.decorate(variable, Decoration::BuiltIn, Some(Operand::BuiltIn(built_in)));
        self.inputs.push((built_in, variable));
        variable
    }

    /// Loads a built-in that is one word.
    pub(super) fn built_in(&mut self, built_in: BuiltIn) -> Word {
        let word = self.module.ty(Type::I32);
        let variable = self.input(built_in, word);
        self.module.value(Op::Load, Type::I32, &[variable])
    }

    /// Loads one of a built-in's three words.
    pub(super) fn along(&mut self, built_in: BuiltIn, axis: usize) -> Word {
        let triple = self.module.words(3);
        let axis = self.module.word(axis as u32);
        let variable = self.input(built_in, triple);
        let pointer = self.module.access(StorageClass::Input, Type::I32, &[variable, axis]);
        self.module.value(Op::Load, Type::I32, &[pointer])
    }

    /// Declares the block of fields and loads each one. That gives the scalar parameters their ids.
    pub(super) fn load_fields(&mut self) {
        let fields = self.resources.layout.fields.clone();
        if fields.is_empty() {
            return;
        }
        let types = self.resources.field_types.clone();
        let members = Vec::from_iter(fields.iter().zip(&types).map(|(field, &ty)| (self.module.ty(ty), field.offset)));
        let in_buffer = self.resources.layout.fields_in_buffer;
        let block = self.block(&members, in_buffer);
        let class = if in_buffer { StorageClass::StorageBuffer } else { StorageClass::PushConstant };
        let variable = if in_buffer {
            self.declare_binding(self.resources.fields_binding(), class, block)
        } else {
            self.variable(class, block)
        };

        for (member, (field, ty)) in (0..).zip(fields.iter().zip(types)) {
            let member = self.module.word(member);
            let pointer = self.module.access(class, ty, &[variable, member]);
            let mut id = self.module.value(Op::Load, ty, &[pointer]);
            self.fields.insert((field.source, ty), id);

            let Source::Scalar(number) = field.source else { continue };
            let parameter = self.resources.scalars[number as usize];
            // A `bool` is passed as a word.
            if self.kernel.ty(parameter) == Type::I1 {
                let zero = self.module.word(0);
                id = self.module.value(Op::INotEqual, Type::I1, &[id, zero]);
            }
            self.set(&[parameter], &[id]);
        }
    }

    /// The length of a memref: a constant if its type has one, or else a field.
    pub(super) fn length(&mut self, memref: Value) -> Word {
        match (self.kernel.ty(memref).count(), self.kernel.buffer_number(memref)) {
            (None, Some(buffer)) => self.field(Source::Length(buffer)),
            (length, _) => self.module.word(length.unwrap_or(0) as u32),
        }
    }

    /// How many bytes of its binding come before a buffer. That is 0 unless a field says otherwise.
    pub(super) fn binding_offset(&mut self, memref: Value) -> Word {
        if let Some(buffer) = self.kernel.buffer_number(memref)
            && let Some(&offset) = self.fields.get(&(Source::BindingOffset(buffer), Type::I32))
        {
            return offset;
        }
        self.module.word(0)
    }

    /// A block for a buffer parameter, with `member` in it.
    pub(super) fn buffer_block(&mut self, buffer: u32, member: Word) -> Word {
        let writes = self.resources.layout.writes[buffer as usize];
        let block = self.block(&[(member, 0)], !writes);
        // Without this, a barrier would not show one invocation's stores to another.
        if writes && self.resources.has_barrier {
            self.module.decorate_member(block, 0, Decoration::Coherent, None);
        }
        block
    }

    /// A pointer to an element of `table`. All of a kernel's tables are members of one block.
    pub(super) fn table_element(&mut self, table: &Table, index: Word) -> Word {
        let is_uniform = self.resources.layout.tables_are_uniform;
        let class = if is_uniform { StorageClass::Uniform } else { StorageClass::StorageBuffer };
        let variable = self.binding(self.resources.tables_binding(), class, |this| {
            let mut members = Vec::new();
            for (table, offset) in this.resources.tables.clone() {
                let element = this.module.ty(table.element.ty());
                let array = this.array(element, Some(table.bits.len() as u32), stride(table.element, is_uniform));
                members.push((array, offset));
            }
            this.block(&members, !is_uniform)
        });

        let member = self.resources.tables.iter().take_while(|(other, _)| **other != *table).count();
        let member = self.module.word(member as u32);
        self.module.access(class, table.element.ty(), &[variable, member, index])
    }

    /// A pointer to a word of the status, in which a dispatch reports its failure.
    pub(super) fn status_word(&mut self, index: u32) -> Word {
        let class = StorageClass::StorageBuffer;
        let word = self.module.ty(Type::I32);
        let member = self.module.word(index);
        let variable = self.binding(self.resources.status_binding(), class, |this| {
            let reports = this.kernel.all_ops().filter(|op| op.kind == OpKind::Fail);
            let longest = reports.map(|op| op.operands.len() as u32).fold(1, u32::max);
            // The invocation's position takes a word too.
            let count = if this.target.options.explains_failures { longest + 1 } else { 1 };
            let members = Vec::from_iter((0..count).map(|index| (word, 4 * index)));
            this.block(&members, false)
        });
        self.module.access(class, Type::I32, &[variable, member])
    }
}
