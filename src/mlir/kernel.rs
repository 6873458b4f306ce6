//! A function of MLIR or WGSL, and the calls and definitions that are made of it.

use std::fmt;
use std::sync::Arc;

use vulp_ir::{Container, FunctionId};
use vulp_mlir::entry::{Entry, Slot, Variant};

use super::NumberType;
use super::instance::{Instance, Instances, Template};
use crate::kernel::{Record, Signature, product};
use crate::launch::{Content, Launchable, bind};
use crate::source::Source;
use crate::{Argument, Call, Compiled, Definition, Device, DeviceOptions, Error, Result};

/// A function of a [`Module`](super::Module), or a WGSL entry point, ready to launch on any device.
///
/// - A kernel (a `gpu.func`, or any function that asks for its position in a grid) runs over as many invocations as
///   it is launched with.
/// - A function with tensors runs once for each element, all its ops fused.
/// - Any other function runs once. Given arrays in place of scalars or vectors, it runs once for each element.
#[derive(Clone)]
pub struct Kernel {
    pub(super) template: Arc<Template>,
    instances: Arc<Instances>,
    pub(super) wide_index: bool,
    /// The size of workgroup that the user has chosen.
    group: Option<[u64; 3]>,
}

/// How many invocations a kernel runs with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grid {
    /// Exactly this many, along x.
    Threads(usize),
    /// This many workgroups along x, y and z.
    Groups([usize; 3]),
}

/// A parameter of a [`Kernel`]. It displays as its type, after its name if it is a WGSL binding.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a>(&'a Slot);

impl Parameter<'_> {
    /// The type of its elements, or its own if it is a scalar.
    pub fn element(&self) -> NumberType {
        NumberType(self.0.element)
    }

    /// Its size along each dimension, with `None` for a `?`.
    pub fn shape(&self) -> &[Option<u64>] {
        &self.0.shape
    }

    /// Whether it is a memref, whose contents the kernel may change.
    pub fn is_memref(&self) -> bool {
        self.0.ty.is_memref()
    }
}

impl fmt::Display for Parameter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Kernel {
    /// The function `id` of a module, under the name `name`.
    pub(super) fn new(module: &vulp_ir::Module, id: FunctionId, name: &str, source: &Source) -> Result<Self> {
        let entry = Entry::new(module, id).map_err(|error| source.error(error))?;
        Ok(Self::of_entry(entry, name, source, Vec::new()))
    }

    /// A kernel from either front end. `records` has the layout of each buffer, if it is a shader.
    pub(crate) fn of_entry(entry: Entry, name: &str, source: &Source, records: Vec<Option<Record>>) -> Self {
        let label = if entry.is_shader() { name.to_owned() } else { format!("@{name}") };
        let template = Template { name: name.to_owned(), label, entry, source: source.clone(), records };
        Self { template: Arc::new(template), instances: Arc::default(), wide_index: false, group: None }
    }

    /// Its name, without the `@`.
    pub fn name(&self) -> &str {
        &self.template.name
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Parameter<'_>> {
        self.template.entry.parameters.iter().map(Parameter)
    }

    /// How many results it has.
    pub fn result_count(&self) -> usize {
        self.template.entry.results.len()
    }

    /// Whether it runs over a [`Grid`], and not as often as its arguments say.
    pub fn needs_grid(&self) -> bool {
        self.template.entry.is_kernel
    }

    /// Whether `index` has 64 bits. It has 32 by default.
    #[must_use]
    pub fn use_64bit_index(self, on: bool) -> Self {
        Self { wide_index: on, ..self }
    }

    /// Sets the size of its workgroups along x, y and z. Without this or `known_block_size`, it is 64 × 1 × 1.
    ///
    /// # Errors
    ///
    /// If a size is 0, its text asks for another, or it needs no grid.
    pub fn with_group_size(self, size: [u32; 3]) -> Result<Self> {
        let group = size.map(u64::from);
        let problem = match self.template.entry.group_size() {
            _ if !self.needs_grid() => "does not run over a grid".to_owned(),
            _ if group.contains(&0) => format!("cannot have workgroups of {group:?}"),
            Some(own) if own != group => format!("asks for workgroups of {own:?}, not {group:?}"),
            _ => return Ok(Self { group: Some(group), ..self }),
        };
        Err(Error::invalid(format!("`{}` {problem}", self.template.label)))
    }

    /// Its variant for arguments of the parameters' own types.
    pub(super) fn variant(&self) -> Variant {
        let plain = self.template.entry.plain_variant(self.wide_index);
        Variant { group: self.group.unwrap_or(plain.group), ..plain }
    }

    /// A call for [`Device::launch`] or [`Device::launch_groups`], with one argument for each parameter and then a
    /// `&mut Buffer` for each result.
    ///
    /// A memref, tensor or vector takes a buffer, which must be `&mut` if it is stored to. Integers may be signed or
    /// not. An `index` takes an integer of its width, or as a scalar any that fits. An 8-bit float is its bits in a
    /// `u8`. A buffer of structs or arrays will do if it has each scalar where the kernel does.
    ///
    /// # Errors
    ///
    /// If an argument has the wrong type or shape.
    pub fn call<'a>(&self, arguments: impl IntoIterator<Item = Argument<'a>>) -> Result<Call<'a>> {
        let mut arguments = Vec::from_iter(arguments);
        let (instance, signature) = self.instance_for(self.variant(), &mut arguments)?;
        bind(instance.clone(), &self.template.label, signature.as_ref().unwrap_or(&instance.signature), &arguments)
    }

    /// The instance of `variant` that takes arrays where `arguments` have them for scalars or vectors. If those have
    /// several dimensions, it comes with a signature that has them too.
    pub(super) fn instance_for(
        &self,
        mut variant: Variant,
        arguments: &mut [Argument<'_>],
    ) -> Result<(Arc<Instance>, Option<Signature>)> {
        let entry = &self.template.entry;
        let mut rank = 0;
        for (number, argument) in arguments.iter_mut().enumerate() {
            match entry.parameters.get(number).filter(|slot| slot.resource.is_none()) {
                Some(slot) if entry.can_map(slot) => {
                    let own = outer_rank(argument, slot);
                    variant.mapped[number] = own > 0;
                    rank = rank.max(own);
                }
                Some(_) => {}
                // Of a shader's buffer and of a result, only the length counts.
                None => argument.shape = None,
            }
        }
        let signature = if rank > 1 { Some(self.template.signature(&variant, rank, None)?) } else { None };
        Ok((self.instances.get(&self.template, variant)?, signature))
    }

    fn definition(&self, variant: Variant) -> Definition {
        let instance = self.instances.get(&self.template, variant);
        Definition::new(self.name(), instance.and_then(|instance| instance.body(false)))
    }
}

/// How many dimensions `argument` has more than the scalar or vector `slot`.
fn outer_rank(argument: &Argument<'_>, slot: &Slot) -> usize {
    let Content::Buffer { raw, .. } = argument.content else { return 0 };
    let is_vector = slot.container == Some(Container::Vector);
    match &argument.shape {
        Some(shape) => shape.len().saturating_sub(slot.shape.len()),
        None if is_vector && raw.len as u64 == product(slot.shape.iter().flatten().copied()) => 0,
        None => 1,
    }
}

/// A function of scalars and vectors alone takes an array for each, and runs once for each element.
impl From<Kernel> for Definition {
    fn from(kernel: Kernel) -> Self {
        let entry = &kernel.template.entry;
        let mut variant = kernel.variant();
        let can_map_all = entry.parameters.iter().all(|slot| entry.can_map(slot));
        variant.mapped.fill(can_map_all);
        kernel.definition(variant)
    }
}

/// With these, each kernel takes the types that its text has, and no arrays in place of scalars.
impl Compiled {
    /// [`compile_for`](Self::compile_for), for kernels from MLIR or WGSL.
    ///
    /// # Errors
    ///
    /// As that does.
    pub fn for_device(device: &Device, kernels: &[Kernel]) -> Result<Self> {
        Self::compile_for(device, kernels.iter().map(|kernel| kernel.definition(kernel.variant())))
    }

    /// [`compile`](Self::compile), for kernels from MLIR or WGSL.
    ///
    /// # Errors
    ///
    /// As that does.
    pub fn portable(options: &DeviceOptions, kernels: &[Kernel]) -> Result<Self> {
        Self::compile(options, kernels.iter().map(|kernel| kernel.definition(kernel.variant())))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name()).finish_non_exhaustive()
    }
}
