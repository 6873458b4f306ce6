//! Makes a function of MLIR text into a kernel: scalars, and flat buffers whose every access is checked.
//!
//! | In the text | In the kernel |
//! | --- | --- |
//! | `index` | An `i32` or an `i64` |
//! | A vector | One value for each element |
//! | A tensor | The element that belongs to the invocation |
//! | A memref | Which memory it is, and its dynamic sizes |
//! | A result | A buffer, after those of the parameters |
//! | A grid of workgroups | One line of invocations, with x varying fastest |

mod control;
mod families;
mod flatten;
mod grid;
mod interface;
mod lowered;
mod memory;
mod scalars;
mod shader;
mod vectors;

use std::fmt;

use vulp_ir::passes::inline;
use vulp_ir::{
    Attr, Container, Error, Form, Function, FunctionId, Module, Op, OpKind, Resource, Result, Size, Span, Type,
};

pub use self::interface::{BufferRole, Groups, ScalarRole, Variant};

/// A function that can be launched.
pub struct Entry {
    /// With its calls inlined.
    function: Function,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    /// Whether it runs over a grid that the caller chooses. If not, its arguments say how often it runs.
    pub is_kernel: bool,
    pub has_barrier: bool,
    pub has_tensors: bool,
    /// The size of its workgroups, if it is a shader's.
    pub shader_group: Option<[u64; 3]>,
}

/// A parameter or a result.
#[derive(Clone, Debug)]
pub struct Slot {
    pub ty: Type,
    /// `None` for a scalar.
    pub container: Option<Container>,
    pub element: Type,
    /// With the sizes of a memref's vectors last. `None` is a size that the argument decides.
    pub shape: Vec<Option<u64>>,
    /// Whether it is a memref that may be stored to.
    pub is_written: bool,
    pub resource: Option<Resource>,
    /// Tensors with the same number must have one shape.
    pub family: usize,
}

/// The most elements in a vector, since each becomes a value of its own.
const MAX_LANES: u64 = 1 << 16;

impl Slot {
    /// The error says why a kernel cannot hold a `ty`.
    fn of(ty: Type) -> Result<Self, String> {
        let mut shape = Vec::new();
        let mut element = ty;
        while let Some(shaped) = element.shaped() {
            let is_inner = element != ty;
            if shaped.shape.is_none() || (is_inner && !(ty.is_memref() && shaped.container == Container::Vector)) {
                return Err(format!("vulp cannot compile a `{ty}`"));
            }
            if shaped.container == Container::Vector && element.count().is_none_or(|count| count > MAX_LANES) {
                return Err(format!(
                    "a vector must have a fixed size of at most {MAX_LANES} elements, unlike `{element}`"
                ));
            }
            if !shaped.attributes.iter().all(|attribute| is_memory_space(attribute)) {
                return Err(format!("vulp compiles only the default layout and encoding, which `{ty}` does not have"));
            }
            shape.extend(
                shaped.sizes().iter().map(|size| if let Size::Fixed(size) = size { Some(*size) } else { None }),
            );
            element = shaped.element;
        }
        if shape.iter().flatten().fold(1, |count, &size| size.max(1).saturating_mul(count)) > i32::MAX as u64 {
            return Err(format!("`{ty}` has more than {} elements", i32::MAX));
        }
        if !element.is_computable() {
            return Err(format!("vulp cannot compute with `{element}`"));
        }
        let container = ty.shaped().map(|shaped| shaped.container);
        Ok(Self { ty, container, element, shape, is_written: false, resource: None, family: 0 })
    }

    /// How many elements of it one invocation has, unless it is a memref.
    fn lanes(&self) -> u64 {
        if self.container == Some(Container::Vector) { self.shape.iter().flatten().product() } else { 1 }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.resource {
            Some(resource) => f.write_str(&resource.declaration),
            None => self.ty.fmt(f),
        }
    }
}

fn is_memory_space(attribute: &str) -> bool {
    attribute.parse::<u64>().is_ok()
        || ["#gpu.address_space<", "#spirv.storage_class<"].iter().any(|space| attribute.starts_with(space))
}

/// The functions of a module that have bodies.
pub fn functions(module: &Module) -> impl Iterator<Item = FunctionId> {
    module.ids().filter(|&id| {
        let header = module.function(id).header.as_deref();
        header.is_some_and(|header| {
            !header.definer.is_module() && header.blocks.as_ref().is_none_or(|blocks| !blocks.is_empty())
        })
    })
}

/// The functions that are there to be launched: the kernels, or else the public ones, or else all.
pub fn candidates(module: &Module) -> Vec<FunctionId> {
    let rank = |&id: &FunctionId| {
        let Function { is_kernel, header, .. } = module.function(id);
        header.as_ref().map(|header| (*is_kernel || header.is_gpu_kernel(), header.is_public()))
    };
    let best = functions(module).map(|id| rank(&id)).max();
    functions(module).filter(|id| Some(rank(id)) == best).collect()
}

/// Those of `candidates` that no function calls.
pub fn uncalled(module: &Module, candidates: &[FunctionId]) -> Vec<FunctionId> {
    let mut is_called = vec![false; module.functions.len()];
    for op in module.functions.iter().flat_map(|function| function.walk(&function.body)) {
        if let (OpKind::Call, Attr::Callee(callee)) = (op.kind, &op.attr) {
            is_called[callee.index()] = true;
        }
    }
    candidates.iter().copied().filter(|id| !is_called[id.index()]).collect()
}

/// Refuses a function that has no one block for a body.
fn check_body(function: &Function, user: &Span) -> Result<()> {
    let Some(blocks) = function.header.as_ref().and_then(|header| header.blocks.as_ref()) else { return Ok(()) };
    Err(match blocks.first().and_then(|entry| entry.operations.last()) {
        Some(jump) => Error::invalid(
            &jump.span,
            format!(
                "vulp cannot compile `{}`. `mlir-opt --lift-cf-to-scf` turns jumps into loops and branches",
                jump.name
            ),
        ),
        None => Error::invalid(user, format!("`@{}` has no body", function.name)),
    })
}

impl Entry {
    pub fn new(module: &Module, id: FunctionId) -> Result<Self> {
        let span = module.function(id).span();
        check_body(module.function(id), &span)?;
        let function = inline(module, id)?;
        let ops = || function.walk(&function.body);
        for op in ops() {
            match op.attr {
                Attr::Callee(callee) => check_body(module.function(callee), &op.span)?,
                Attr::Foreign(_) => {
                    return Err(Error::invalid(&op.span, format!("vulp cannot compile `{}`", op.spelled(&function))));
                }
                _ => {}
            }
        }

        let signature = function.signature();
        let slots = |types: &[Type]| {
            types.iter().map(|&ty| Slot::of(ty).map_err(|why| Error::invalid(&span, why))).collect::<Result<Vec<_>>>()
        };
        let parameters = slots(&signature.parameters)?;
        let results = slots(&signature.results)?;
        let is_tensor = |ty: &Type| ty.as_a(Container::Tensor).is_some();
        let uses_grid = |op: &Op| matches!(op.kind.form(), Form::Axis | Form::Barrier) || op.kind == OpKind::GlobalId;
        let header = function.header.as_deref();
        let is_kernel =
            function.is_kernel || header.is_some_and(|header| header.is_gpu_kernel()) || ops().any(uses_grid);
        let has_tensors = signature.parameters.iter().any(is_tensor)
            || ops().any(|op| function.types(&op.results).iter().any(is_tensor));

        let mut entry =
            Self { function, parameters, results, is_kernel, has_barrier: false, has_tensors, shader_group: None };
        entry.find_families();
        let variant = entry.plain_variant(false);
        let kernel = entry.kernel(&variant)?;
        entry.has_barrier = kernel.contains(OpKind::Barrier);
        let buffers = kernel.body.arguments.iter().filter(|&&parameter| kernel.ty(parameter).is_memref());
        for (role, &buffer) in entry.buffers(&variant).into_iter().zip(buffers) {
            if let BufferRole::Parameter(place) = role {
                entry.parameters[place].is_written = kernel.may_write(buffer);
            }
        }

        let problem = if is_kernel && (has_tensors || !entry.results.is_empty()) {
            "runs over a grid, so it can have no results or tensors"
        } else if entry.results.iter().any(|result| result.ty.is_memref()) {
            "returns a memref, which cannot leave the device"
        } else if has_tensors && entry.parameters.iter().any(|parameter| parameter.is_written) {
            "runs once for each element of its tensors, so it cannot store to a memref"
        } else {
            return Ok(entry);
        };
        Err(Error::invalid(&span, format!("`@{}` {problem}", entry.name())))
    }

    pub fn name(&self) -> &str {
        &self.function.name
    }

    pub fn is_shader(&self) -> bool {
        self.shader_group.is_some()
    }

    /// The size of workgroup that its text asks for.
    pub fn group_size(&self) -> Option<[u64; 3]> {
        let lowered = self.function.group_size.map(|size| [size.into(), 1, 1]);
        self.shader_group.or(lowered).or_else(|| self.function.header.as_ref()?.group_size())
    }

    pub fn kernel(&self, variant: &Variant) -> Result<Function> {
        if self.is_shader() { shader::kernel(self, variant) } else { flatten::kernel(self, variant) }
    }
}
