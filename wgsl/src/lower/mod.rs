//! Builds the kernel for an entry point.
//!
//! | In WGSL | In the kernel |
//! | --- | --- |
//! | A vector, matrix, array or struct | One value for each scalar |
//! | A small variable | One [`Flow`] variable for each scalar |
//! | Any other variable, or a buffer | A flat array |
//! | A pointer | A [`Place`], which exists only while the kernel is built |
//! | A call | The callee's body |

mod bits;
mod builtins;
mod call;
mod expression;
mod geometry;
mod memory;
mod operators;
mod place;
mod statement;
mod subgroups;
mod variables;

use std::rc::Rc;
use std::sync::Arc;

use naga::valid::ModuleInfo;
use naga::{BuiltIn, Expression, GlobalVariable, Handle, LocalVariable, Module, TypeInner};
use rustc_hash::FxHashMap;
use vulp_ir::{Attr, Flow, MAX_OPS, OpKind, Type, Value};

use self::call::Frame;
use self::place::Place;
use crate::shape::{Shape, Shapes};
use crate::{Binding, Error, Result, Shader};

/// The scalars that stand for one value.
type Lanes = Rc<[Value]>;

/// The most scalars in a value, since each takes ops of its own.
const MAX_LANES: u64 = 1 << 14;

/// The most expressions and scalars that are gone through. Many cost no op, as when a value is only passed on.
const MAX_WORK: u64 = 8 * MAX_OPS as u64;

/// What an expression stands for.
#[derive(Clone)]
enum Item {
    Value(Lanes),
    Pointer(Place),
    /// A large value that is kept in an array, so that it can be indexed. It is read when it is used.
    Kept(Place),
}

struct Lowering<'a> {
    b: Flow,
    shader: &'a Shader,
    module: &'a Module,
    info: &'a ModuleInfo,
    shapes: Shapes<'a>,
    group: [u64; 3],
    constants: FxHashMap<Handle<Expression>, Lanes>,
    globals: FxHashMap<Handle<GlobalVariable>, Place>,
    /// The local variables that are arrays. No function recurses, so all its calls share them.
    local_arrays: FxHashMap<*const LocalVariable, Place>,
    private_bytes: u64,
    /// Of the function that is being inlined.
    frame: Frame<'a>,
    calls: usize,
    work: u64,
}

/// `module` is `shader`'s, with no overrides left.
pub(crate) fn entry(
    shader: &Shader,
    module: &Module,
    info: &ModuleInfo,
    name: &str,
    bindings: &[Binding],
) -> Result<vulp_ir::Shader> {
    let index = module.entry_points.iter().take_while(|entry| entry.name != name).count();
    let entry = &module.entry_points[index];
    let uses = info.get_entry_point(index);
    let group = entry.workgroup_size.map(u64::from);
    let mut this = Lowering {
        b: Flow::new(name, true),
        shader,
        module,
        info,
        shapes: Shapes::new(module),
        group,
        constants: FxHashMap::default(),
        globals: FxHashMap::default(),
        local_arrays: FxHashMap::default(),
        private_bytes: 0,
        frame: Frame::new(&entry.function, uses),
        calls: 0,
        work: 0,
    };
    let Ok(group_size) = u32::try_from(group.into_iter().fold(1, u64::saturating_mul)) else {
        return Err(shader.map.error(naga::Span::UNDEFINED, format!("`{name}` cannot have workgroups of {group:?}")));
    };
    this.declare_buffers(bindings)?;
    (0..3).for_each(|_| _ = this.b.parameter(Type::I32));
    this.declare_globals()?;
    this.declare_local_arrays()?;
    let argument =
        |argument: &naga::FunctionArgument| Ok(Item::Value(this.input(argument.ty, argument.binding.as_ref())?.into()));
    let arguments = entry.function.arguments.iter().map(argument).collect::<Result<_>>()?;
    this.body(arguments)?;

    let mut kernel = this.b.finish(&[])?;
    kernel.group_size = Some(group_size);
    Ok(vulp_ir::Shader { kernel, resources: bindings.iter().map(Binding::resource).collect(), group_size: group })
}

impl Lowering<'_> {
    fn locate(&mut self, span: naga::Span) {
        if let Some(bytes) = self.shader.map.bytes(span) {
            self.b.span = self.shader.map.location(bytes.start);
        }
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::at(&self.b.span, message)
    }

    fn spend(&mut self, work: u64) -> Result<()> {
        self.work += work;
        Ok(self.b.check_limits_with(if self.work > MAX_WORK { MAX_OPS + 1 } else { 0 })?)
    }

    fn shape(&mut self, ty: Handle<naga::Type>) -> Result<Arc<Shape>> {
        self.shapes.of(ty).map_err(|why| self.error(why))
    }

    /// Accounts for a value with this many scalars, before they are made.
    fn admit(&mut self, lanes: u64) -> Result<()> {
        if lanes > MAX_LANES {
            return Err(self.error(format!(
                "a value can have at most {MAX_LANES} scalars, not {lanes}. Use its elements one by one"
            )));
        }
        self.spend(lanes)
    }

    fn lane_types(&mut self, shape: &Shape) -> Result<Vec<Type>> {
        self.admit(shape.size.lanes)?;
        Ok((0..shape.size.lanes).map(|lane| shape.scalar(lane).1.ty()).collect())
    }

    fn word(&mut self, bits: u64) -> Value {
        self.b.constant(Type::I32, bits)
    }

    fn barrier(&mut self) {
        self.b.push(OpKind::Barrier, &[], Attr::None, &[], Vec::new());
    }

    fn along_axes(&mut self, kind: OpKind) -> Vec<Value> {
        (0..3).map(|axis| self.b.single(kind, &[], Attr::Axis(axis), Type::I32)).collect()
    }

    fn local_index(&mut self) -> Value {
        let id = self.b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
        let index = self.b.with_constant(OpKind::RemUI, id, self.group.iter().product());
        self.b.resize(index, Type::I32, false)
    }

    /// A parameter of the entry point, or a member of one.
    fn input(&mut self, ty: Handle<naga::Type>, binding: Option<&naga::Binding>) -> Result<Vec<Value>> {
        let Some(built_in) = binding.and_then(naga::Binding::to_built_in) else {
            let TypeInner::Struct { members, .. } = &self.module.types[ty].inner else {
                return Err(self.error("a compute shader's parameters must be built-in values"));
            };
            let members = members.iter().map(|member| self.input(member.ty, member.binding.as_ref()));
            return Ok(members.collect::<Result<Vec<_>>>()?.concat());
        };
        Ok(match built_in {
            BuiltIn::GlobalInvocationId => self.along_axes(OpKind::GpuGlobalId),
            BuiltIn::LocalInvocationId => self.along_axes(OpKind::ThreadId),
            BuiltIn::WorkGroupId => self.along_axes(OpKind::BlockId),
            BuiltIn::WorkGroupSize => self.along_axes(OpKind::BlockDim),
            BuiltIn::NumWorkGroups => self.along_axes(OpKind::GridDim),
            BuiltIn::LocalInvocationIndex => vec![self.local_index()],
            _ => vec![self.subgroup_input(built_in)?],
        })
    }

    /// Runs `inside` only if `condition` holds. What it gives is otherwise zeros.
    fn only_if(
        &mut self,
        condition: Value,
        inside: impl FnOnce(&mut Self) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        if self.b.constant_bits(condition) == Some(1) {
            return inside(self);
        }
        self.b.open();
        let values = inside(self)?;
        let variables: Vec<_> = self.b.types(&values).into_iter().map(|ty| (self.b.variable(ty), ty)).collect();
        variables.iter().zip(values).for_each(|(&(variable, _), value)| self.b.write(variable, value));
        self.b.open();
        for &(variable, ty) in &variables {
            let zero = self.b.constant(ty, 0);
            self.b.write(variable, zero);
        }
        self.b.close_if(condition);
        Ok(variables.into_iter().map(|(variable, _)| self.b.read(variable)).collect())
    }
}
