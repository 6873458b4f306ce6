//! Gives each variable its place and its first value.

use std::sync::Arc;

use naga::valid::GlobalUse;
use naga::{AddressSpace, GlobalVariable, Handle, Statement, StorageAccess};
use vulp_ir::{Attr, IntPredicate, OpKind, Type, Value};

use super::Lowering;
use super::memory::{Memory, Unit, element};
use super::place::{Place, SMALL_ARRAY};
use super::statement::walk;
use crate::binding::is_buffer;
use crate::shape::Shape;
use crate::{Binding, Result};

/// The most that an invocation's own arrays may take. Drivers keep them in registers, and spill slowly.
const MAX_PRIVATE_BYTES: u64 = 64 << 10;

/// A struct of more scalars than this is kept in an array, even if it holds none.
const SMALL_STRUCT: u64 = 256;

fn is_small(shape: &Shape) -> bool {
    shape.size.lanes <= if shape.has_array { SMALL_ARRAY } else { SMALL_STRUCT }
}

impl<'a> Lowering<'a> {
    /// The globals that the entry point uses.
    fn used_globals(&self) -> impl Iterator<Item = (Handle<GlobalVariable>, &'a GlobalVariable)> + use<'a> {
        let uses = self.frame.info;
        self.module.global_variables.iter().filter(move |&(handle, _)| !uses[handle].is_empty())
    }

    pub(super) fn declare_buffers(&mut self, bindings: &[Binding]) -> Result<()> {
        for Binding { name, shape, .. } in bindings {
            let used =
                self.used_globals().find(|(_, variable)| is_buffer(variable) && variable.name.as_ref() == Some(name));
            let Some((handle, variable)) = used else {
                self.b.parameter(Type::buffer(shape.element().stored()));
                continue;
            };
            self.locate(self.module.global_variables.get_span(handle));
            let ty = Type::buffer(element(shape).map_err(|why| self.error(why))?);
            let is_contended =
                matches!(variable.space, AddressSpace::Storage { access } if access != StorageAccess::LOAD);
            let memory = Memory { array: self.b.parameter(ty), unit: Unit::of_buffer(shape), is_contended };
            self.globals.insert(handle, Place::of_memory(&mut self.b, shape.clone(), memory));
        }
        Ok(())
    }

    pub(super) fn declare_globals(&mut self) -> Result<()> {
        // naga does not follow a write through a parameter.
        let parameters = self.module.functions.iter().flat_map(|(_, function)| &function.arguments);
        let mut spaces = parameters.map(|parameter| self.module.types[parameter.ty].inner.pointer_space());
        let passes_pointers = spaces.any(|space| space == Some(AddressSpace::Private));
        let mut has_shared = false;

        for (handle, variable) in self.used_globals().filter(|(_, variable)| !is_buffer(variable)) {
            self.locate(self.module.global_variables.get_span(handle));
            let shape = self.shape(variable.ty)?;
            let is_constant = !passes_pointers && !self.frame.info[handle].contains(GlobalUse::WRITE);
            let place = match (variable.space, variable.init) {
                (AddressSpace::WorkGroup, _) => {
                    has_shared = true;
                    self.shared(shape)?
                }
                (AddressSpace::Private, Some(init)) if is_constant && !is_small(&shape) => {
                    let values = self.constant(init)?;
                    self.keep(shape, &values)?
                }
                (AddressSpace::Private, init) => {
                    let place = self.private(shape)?;
                    match init {
                        Some(init) => self.constant(init).and_then(|values| self.store(&place, &values))?,
                        None => self.clear(&place)?,
                    }
                    place
                }
                _ => return Err(self.error("a compute shader cannot have a variable in this address space")),
            };
            self.globals.insert(handle, place);
        }
        if has_shared {
            self.barrier();
        }
        Ok(())
    }

    /// Each array is made at the top of the kernel, so that every call of its function can reach it.
    pub(super) fn declare_local_arrays(&mut self) -> Result<()> {
        let mut pending = vec![self.frame.function];
        let mut is_reached = vec![false; self.module.functions.len()];
        while let Some(function) = pending.pop() {
            for statement in walk(&function.body, |_| true) {
                if let Statement::Call { function, .. } = *statement
                    && !std::mem::replace(&mut is_reached[function.index()], true)
                {
                    pending.push(&self.module.functions[function]);
                }
            }
            for (handle, variable) in function.local_variables.iter() {
                self.locate(function.local_variables.get_span(handle));
                let shape = self.shape(variable.ty)?;
                if !is_small(&shape) {
                    let place = self.private(shape)?;
                    self.local_arrays.insert(variable, place);
                }
            }
        }
        Ok(())
    }

    /// The place for a variable of the invocation's own, which has no value yet.
    pub(super) fn private(&mut self, shape: Arc<Shape>) -> Result<Place> {
        if is_small(&shape) {
            let variables = self.lane_types(&shape)?.into_iter().map(|ty| self.b.variable(ty)).collect();
            return Ok(Place::of_variables(&mut self.b, shape, variables));
        }
        self.private_array(shape)
    }

    fn private_array(&mut self, shape: Arc<Shape>) -> Result<Place> {
        self.private_bytes += 4 * shape.size.words;
        if self.private_bytes > MAX_PRIVATE_BYTES {
            return Err(self.error(format!("an invocation's own arrays can take at most {MAX_PRIVATE_BYTES} bytes")));
        }
        let memory = self.allocate(&shape, false)?;
        Ok(Place::of_memory(&mut self.b, shape, memory))
    }

    fn allocate(&mut self, shape: &Shape, is_shared: bool) -> Result<Memory> {
        let unit = Unit::packed(shape);
        let element = element(shape).map_err(|why| self.error(why))?;
        let ty = Type::array(element, unit.count(shape.size), is_shared);
        Ok(Memory { array: self.b.single(OpKind::Alloca, &[], Attr::None, ty), unit, is_contended: is_shared })
    }

    /// Puts a value in an array: a table if it is constant, which is much faster than an invocation's own.
    pub(super) fn keep(&mut self, shape: Arc<Shape>, values: &[Value]) -> Result<Place> {
        if !self.are_constant(values) {
            let place = self.private_array(shape)?;
            return self.store(&place, values).map(|()| place);
        }
        self.spend(values.len() as u64)?;
        let table = Memory::table(&mut self.b, &shape, values);
        Ok(Place::of_memory(&mut self.b, shape, table))
    }

    pub(super) fn are_constant(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.b.constant_bits(value).is_some())
    }

    /// A workgroup's variable, which its invocations clear together.
    fn shared(&mut self, shape: Arc<Shape>) -> Result<Place> {
        let length = Unit::packed(&shape).count(shape.size);
        let size = self.group.iter().product();
        if length > i32::MAX as u64 {
            return Err(self.error(format!("a workgroup's memory cannot have {length} elements")));
        }
        let memory = self.allocate(&shape, true)?;
        let own = self.local_index();
        let [first, rounds] = [0, length.div_ceil(size)].map(|bound| self.word(bound));
        let element = self.b.ty(memory.array);
        let zero = self.b.constant(element.stored().ty(), 0);
        let round = self.b.open_for(Type::I32);
        let start = self.b.with_constant(OpKind::MulI, round, size);
        let position = self.b.apply(OpKind::AddI, &[start, own]);
        let exists = self.b.cmpi_constant(IntPredicate::Ult, position, length);
        self.only_if(exists, |this| {
            this.b.store(zero, memory.array, position);
            Ok(Vec::new())
        })?;
        self.b.close_for(round, first, rounds, false);
        Ok(Place::of_memory(&mut self.b, shape, memory))
    }
}
