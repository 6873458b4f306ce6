//! Walks a lowered kernel, and emits the instructions of each op.

use rspirv::spirv::{self, BuiltIn, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::{Error, Form, Function, Op, OpKind, Region, Result, Type, Value};

use super::layout::{Placement, Source};
use super::limits::check_name;
use super::module::Module;
use super::{EntryPoint, Fault, check_limits, instructions};
use crate::Target;

pub(super) struct Emitter<'a> {
    pub kernel: &'a Function,
    pub target: &'a Target,
    pub module: &'a mut Module,
    pub placement: Placement,
    pub swapped: FxHashSet<Value>,
    pub inputs: Vec<(BuiltIn, Word)>,
    /// The id of each value.
    values: Vec<Word>,
    pub fields: FxHashMap<(Source, Type), Word>,
    /// The variable of each binding that has been used.
    pub bindings: FxHashMap<u32, Word>,
    /// The same, for the buffers that are reached as vectors.
    pub vector_bindings: FxHashMap<u32, Word>,
    /// The block that holds an element of each buffer that is reached by its address.
    pub addressed_blocks: FxHashMap<u32, Word>,
    /// The invocation's place in its dispatch.
    pub position: Word,
    pub faults: Vec<Fault>,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(module: &'a mut Module, kernel: &'a Function, target: &'a Target) -> Self {
        Self {
            kernel,
            target,
            module,
            placement: Placement::of(kernel, target),
            swapped: kernel.swapped_memrefs(),
            inputs: Vec::new(),
            values: vec![0; kernel.value_count()],
            fields: FxHashMap::default(),
            bindings: FxHashMap::default(),
            vector_bindings: FxHashMap::default(),
            addressed_blocks: FxHashMap::default(),
            position: 0,
            faults: Vec::new(),
        }
    }

    pub(super) fn run(mut self, name: &str) -> Result<EntryPoint> {
        check_name(name).map_err(|why| Error::invalid(&self.kernel.span(), why))?;
        self.check_types()?;
        check_limits(self.kernel, self.target)?;
        let entry = self.module.id();
        self.module.begin(entry);
        self.position = self.along_x(BuiltIn::GlobalInvocationId);
        self.load_fields();
        let body = |this: &mut Self| this.ops(&this.kernel.body);
        // A kernel with barriers is launched in whole workgroups.
        if self.placement.has_barrier {
            body(&mut self)?;
        } else {
            let count = self.fields[&(Source::Count, Type::I32)];
            let inside = self.module.value(spirv::Op::ULessThan, Type::I1, &[self.position, count]);
            self.only_if(inside, body)?;
        }
        self.module.statement(spirv::Op::Return, Vec::new());
        let inputs: Vec<_> = self.inputs.iter().map(|input| input.1).collect();
        self.module.end_function(name, &inputs, self.placement.layout.group_size);
        Ok((self.placement.layout, self.faults))
    }

    fn check_types(&self) -> Result<()> {
        let kernel = self.kernel;
        let features = [
            (
                Type::F64,
                self.target.features.float64,
                "f64 (shaderFloat64), which `native` math functions use even for f32",
            ),
            (Type::I64, self.target.features.int64, "64-bit integers (shaderInt64)"),
        ];
        for (ty, _, feature) in features.into_iter().filter(|(_, present, _)| !present && !self.target.options.emulates)
        {
            let needs = |op: &&Op| op.operands.iter().chain(&op.results).any(|&value| kernel.ty(value) == ty);
            let mut users = kernel.walk(&kernel.body).filter(needs);
            if let Some(first) = users.next() {
                // A constant is shared, so its place says little.
                let user = [first].into_iter().chain(users).find(|op| op.kind != OpKind::Constant).unwrap_or(first);
                let message = format!(
                    "the device has no {feature}. Choose the f64 mode `emulated`, or another device from `vulp devices`"
                );
                return Err(Error::unsupported(&user.span, message));
            }
        }
        Ok(())
    }

    pub(super) fn get(&self, values: &[Value]) -> Vec<Word> {
        values.iter().map(|value| self.values[value.index()]).collect()
    }

    pub(super) fn set(&mut self, values: &[Value], ids: &[Word]) {
        values.iter().zip(ids).for_each(|(value, &id)| self.values[value.index()] = id);
    }

    /// Emits a region's ops, and returns what it yields.
    pub(super) fn ops(&mut self, region: &Region) -> Result<Vec<Word>> {
        for op in self.kernel.ops_in(region) {
            let operands = self.get(&op.operands);
            let mut results = Vec::new();
            match op.kind {
                OpKind::If => results = self.branch(op, operands[0])?,
                OpKind::While => results = self.repeat(op, &operands)?,
                OpKind::LoadVector => results = self.load_vector(op, operands[1])?,
                OpKind::StoreVector => self.store_vector(op, operands[1], &operands[2..])?,
                OpKind::Store => self.store(op, op.operands[1], operands[2], operands[0]),
                OpKind::Barrier => self.barrier(),
                OpKind::Fail => self.fail(operands[0], &operands[1..]),
                OpKind::GetGlobal => {}
                _ => results.push(self.value(op, &operands)?),
            }
            self.set(&op.results, &results);
        }
        Ok(self.get(&region.yields))
    }

    fn value(&mut self, op: &Op, operands: &[Word]) -> Result<Word> {
        let no_instruction = || Error::invalid(&op.span, format!("`{}` has no SPIR-V instruction", op.kind.name()));
        let ty = self.kernel.ty(*op.results.first().ok_or_else(no_instruction)?);
        Ok(match op.kind {
            OpKind::GlobalId if self.module.is_in_words(ty) => {
                self.module.add_word(self.fields[&(Source::FirstId, ty)], self.position)
            }
            OpKind::GlobalId => {
                let position = instructions::resize(self.module, self.position, Type::I32, ty);
                self.module.value(spirv::Op::IAdd, ty, &[self.fields[&(Source::FirstId, ty)], position])
            }
            OpKind::GroupId if ty == Type::I32 => self.group_id(),
            OpKind::OpaqueZero => {
                instructions::resize(self.module, self.fields[&(Source::Zero, Type::I32)], Type::I32, ty)
            }
            OpKind::Dim => self.length(op.operands[0]),
            OpKind::BindingOffset => {
                let offset =
                    self.kernel.buffer_number(op.operands[0]).map(|buffer| (Source::BindingOffset(buffer), Type::I32));
                offset.and_then(|field| self.fields.get(&field).copied()).unwrap_or_else(|| self.module.word(0))
            }
            OpKind::Load => self.load(op, op.operands[0], operands[1], ty),
            OpKind::AtomicRmw | OpKind::CompareExchange => self.atomic(op, operands)?,
            OpKind::Alloca => self.allocate(op.results[0]),
            OpKind::FailureCode => self.failure_code(op),
            kind if kind.form() == Form::Subgroup => self.on_subgroup(op, operands, ty).ok_or_else(no_instruction)?,
            _ => {
                let from = op.operands.last().map_or(ty, |&operand| self.kernel.ty(operand));
                instructions::emit(self.module, op, operands, from, ty).ok_or_else(no_instruction)?
            }
        })
    }

    /// A dispatch starts at a whole workgroup.
    fn group_id(&mut self) -> Word {
        let size = self.placement.layout.group_size;
        let (divide, by) =
            if size.is_power_of_two() { (spirv::Op::ShiftRightLogical, size.ilog2()) } else { (spirv::Op::UDiv, size) };
        let by = self.module.word(by);
        let first = self.module.value(divide, Type::I32, &[self.fields[&(Source::FirstId, Type::I32)], by]);
        let place = self.along_x(BuiltIn::WorkgroupId);
        self.module.value(spirv::Op::IAdd, Type::I32, &[first, place])
    }
}
