//! Walks a lowered kernel, and emits the instructions of each op.

use rspirv::spirv::{BuiltIn, Op as Core, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::{Element, Error, Form, Function, Op, OpKind, Region, Result, Type, Value};

use super::layout::{Resources, Source};
use super::limits::{check_name, check_types};
use super::module::Module;
use super::{EntryPoint, Fault, check_limits, instructions};
use crate::Target;

/// Emits one kernel as an entry point of a module. The files beside this one give it a method for each kind of op.
pub(super) struct Emitter<'a> {
    pub kernel: &'a Function,
    pub target: &'a Target,
    pub module: &'a mut Module,
    pub resources: Resources,
    /// The memrefs that are compared and swapped.
    pub swapped: FxHashSet<Value>,
    /// The variable of each built-in that has been used.
    pub inputs: Vec<(BuiltIn, Word)>,
    /// The id of each value.
    values: Vec<Word>,
    /// The id of each field's value.
    pub fields: FxHashMap<(Source, Type), Word>,
    /// The variable of the tables and of the status, by binding, once it has been used.
    pub bindings: FxHashMap<u32, Word>,
    /// The variables of the buffers, by binding and by the type of what is accessed. A buffer may have several.
    pub buffer_variables: FxHashMap<(u32, Word), Word>,
    /// The block that holds one element of a buffer that is passed by its address.
    pub addressed_blocks: FxHashMap<(u32, Element), Word>,
    /// What each status code so far means.
    pub faults: Vec<Fault>,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(module: &'a mut Module, kernel: &'a Function, target: &'a Target) -> Self {
        Self {
            kernel,
            target,
            module,
            resources: Resources::of(kernel, target),
            swapped: kernel.swapped_memrefs(),
            inputs: Vec::new(),
            values: vec![0; kernel.value_count()],
            fields: FxHashMap::default(),
            bindings: FxHashMap::default(),
            buffer_variables: FxHashMap::default(),
            addressed_blocks: FxHashMap::default(),
            faults: Vec::new(),
        }
    }

    /// Emits the kernel under `name`.
    pub(super) fn run(mut self, name: &str) -> Result<EntryPoint> {
        let kernel = self.kernel;
        check_name(name).map_err(|why| Error::invalid(&kernel.span(), why))?;
        check_types(kernel, self.target)?;
        check_limits(kernel, self.target)?;

        let entry = self.module.id();
        self.module.begin(entry);
        self.load_fields();

        match self.is_wanted() {
            Some(is_wanted) => self.only_if(is_wanted, |this| this.ops(&kernel.body))?,
            None => self.ops(&kernel.body)?,
        }
        self.module.statement(Core::Return, Vec::new());

        let inputs = Vec::from_iter(self.inputs.iter().map(|&(_, variable)| variable));
        self.module.end_function(name, &inputs, self.local_size());
        Ok((self.resources.layout, self.faults))
    }

    /// The id of a value that has been emitted.
    pub(super) fn id(&self, value: Value) -> Word {
        self.values[value.index()]
    }

    /// Gives `values` their ids.
    pub(super) fn set(&mut self, values: &[Value], ids: &[Word]) {
        for (value, &id) in values.iter().zip(ids) {
            self.values[value.index()] = id;
        }
    }

    /// The id of a field that is one word.
    pub(super) fn field(&self, source: Source) -> Word {
        self.fields[&(source, Type::I32)]
    }

    /// Emits a region's ops.
    pub(super) fn ops(&mut self, region: &Region) -> Result<()> {
        // These two are used again for each op, which saves two allocations.
        let mut operands = Vec::new();
        let mut results = Vec::new();
        for op in self.kernel.ops_in(region) {
            operands.clear();
            operands.extend(op.operands.iter().map(|&operand| self.id(operand)));
            results.clear();
            match op.kind {
                OpKind::If => results = self.branch(op, operands[0])?,
                OpKind::While => results = self.while_loop(op, &operands)?,
                OpKind::LoadVector => results = self.load_vector(op, operands[1])?,
                OpKind::StoreVector => self.store_vector(op, operands[1], &operands[2..])?,
                OpKind::Store => self.store(op, op.operands[1], operands[2], operands[0]),
                OpKind::Barrier => self.barrier(),
                OpKind::Fail => self.fail(operands[0], &operands[1..]),
                OpKind::GetGlobal | OpKind::View => {}
                _ => results.push(self.value(op, &operands)?),
            }
            self.set(&op.results, &results);
        }
        Ok(())
    }

    /// Emits an op that has one result.
    fn value(&mut self, op: &Op, operands: &[Word]) -> Result<Word> {
        let no_instruction = || Error::invalid(&op.span, format!("`{}` has no SPIR-V instruction", op.kind.name()));
        let &result = op.results.first().ok_or_else(no_instruction)?;
        let ty = self.kernel.ty(result);
        Ok(match op.kind {
            OpKind::OpaqueZero => self.module.resize(self.field(Source::Zero), Type::I32, ty),
            OpKind::TruncI if ty == Type::I32 && self.resources.is_passed_as_word(op.operands[0]) => operands[0],
            OpKind::Dim => self.length(op.operands[0]),
            OpKind::BindingOffset => self.binding_offset(op.operands[0]),
            OpKind::Load => self.load(op, op.operands[0], operands[1], ty),
            OpKind::AtomicRmw | OpKind::CompareExchange => self.atomic(op, operands)?,
            OpKind::Alloca => self.allocate(result),
            OpKind::FailureCode => self.failure_code(op),
            kind if matches!(kind.form(), Form::Query | Form::GridQuery) => {
                self.on_grid(op, ty).ok_or_else(no_instruction)?
            }
            kind if kind.form() == Form::Subgroup => self.on_subgroup(op, operands, ty).ok_or_else(no_instruction)?,
            _ => {
                let from = op.operands.last().map_or(ty, |&operand| self.kernel.ty(operand));
                instructions::emit(self.module, op, operands, from, ty).ok_or_else(no_instruction)?
            }
        })
    }
}
