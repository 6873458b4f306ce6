use std::fmt;
use std::sync::Arc;

use vulp_ir::{Container, FunctionId, Table, Type};
use vulp_mlir::entry::{BufferRole, Entry, Slot, Variant};

use super::argument::{Argument, Content};
use super::array::{Array, NumberType, count};
use super::launch::{Shapes, Shared};
use super::source::Source;
use crate::buffer::RawBuffer;
use crate::{Call, Device, Error, Result};

/// Past this many results, [`Kernel::run`] has them share buffers, since a device binds only so many.
const MAX_RESULT_BUFFERS: usize = 4;

/// A function of a [`Module`](super::Module), or a WGSL entry point, ready to launch on any device.
///
/// - A kernel (a `gpu.func`, or any function that asks for its place in a grid) runs over as many invocations as it is
///   launched with.
/// - A function with tensors runs once for each element, all its ops fused.
/// - Any other function runs once. Given arrays in place of scalars or vectors, it runs once for each element.
#[derive(Clone)]
pub struct Kernel {
    pub(super) shared: Arc<Shared>,
    pub(super) wide_index: bool,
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
    pub(super) fn new(module: &vulp_ir::Module, id: FunctionId, name: &str, source: &Source) -> Result<Self> {
        let entry = Entry::new(module, id).map_err(|error| source.error(error))?;
        Ok(Self::of_entry(entry, name, source))
    }

    pub(crate) fn of_entry(entry: Entry, name: &str, source: &Source) -> Self {
        Self { shared: Arc::new(Shared::new(name, entry, source)), wide_index: false, group: None }
    }

    /// Its name, without the `@`.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Parameter<'_>> {
        self.shared.entry.parameters.iter().map(Parameter)
    }

    /// How many results it has.
    pub fn result_count(&self) -> usize {
        self.shared.entry.results.len()
    }

    /// Whether it runs over a [`Grid`], and not as often as its arguments say.
    pub fn needs_grid(&self) -> bool {
        self.shared.entry.is_kernel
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
        let (name, group) = (&self.shared.label, size.map(u64::from));
        let problem = match self.shared.entry.group_size() {
            _ if !self.needs_grid() => "does not run over a grid".to_owned(),
            _ if group.contains(&0) => format!("cannot have workgroups of {group:?}"),
            Some(own) if own != group => format!("asks for workgroups of {own:?}, not {group:?}"),
            _ => return Ok(Self { group: Some(group), ..self }),
        };
        Err(Error::invalid(format!("`{name}` {problem}")))
    }

    /// An `index` is read back as signed, and so are sizes and loop bounds. So 2^31 needs 64 bits.
    fn fits_index(&self, value: i128) -> bool {
        if self.wide_index { i64::try_from(value).is_ok() } else { i32::try_from(value).is_ok() }
    }

    pub(super) fn variant(&self) -> Variant {
        let plain = self.shared.entry.plain_variant(self.wide_index);
        Variant { group: self.group.unwrap_or(plain.group), ..plain }
    }

    /// A call for [`Device::launch`] or [`Device::launch_groups`], with one argument for each parameter and then a
    /// `&mut Buffer` for each result.
    ///
    /// A memref, tensor or vector takes a buffer, which must be `&mut` if it is stored to. Integers may be signed or
    /// not. An `index` takes an integer of its width, or as a scalar any that fits. An 8-bit float is its bits in a `u8`.
    ///
    /// # Errors
    ///
    /// If an argument has the wrong type or shape.
    pub fn call<'a>(&self, arguments: impl IntoIterator<Item = Argument<'a>>) -> Result<Call<'a>> {
        let (arguments, entry): (Vec<_>, _) = (arguments.into_iter().collect(), &self.shared.entry);
        let (name, parameters, results) = (&self.shared.label, entry.parameters.len(), entry.results.len());
        if arguments.len() != parameters + results {
            let counts =
                format!("{parameters} arguments and {results} buffers for its results, not {} in all", arguments.len());
            return Err(Error::invalid(format!("`{name}` takes {counts}")));
        }
        let (mut shapes, mut scalars) = (Vec::new(), Vec::new());
        for (place, (argument, slot)) in arguments.iter().zip(entry.parameters.iter().chain(&entry.results)).enumerate()
        {
            let wrong = |needs: &str| {
                Error::invalid(format!("argument {place} of `{name}` is {argument:?}, but `{slot}` {needs}"))
            };
            let (ty, is_result) = (self.variant().scalar(slot.element), place >= parameters);
            // The narrowest Rust integer that holds the bits.
            let holder = Type::int(ty.bits().max(8).next_power_of_two());
            let is_own = argument.ty == ty || (argument.ty == holder && matches!(ty, Type::F8(_) | Type::Int(_)));
            if let Content::Buffer { raw, .. } = argument.content {
                raw.check_inside()?;
            }
            let (shape, bits) = match argument.content {
                Content::Scalar { .. } if is_result || slot.container.is_some() => {
                    return Err(wrong("needs a buffer here"));
                }
                Content::Scalar { bits, is_signed }
                    if slot.element == Type::Index && argument.ty.is_integer() && !is_own =>
                {
                    let value: i128 = if is_signed { argument.ty.signed(bits).into() } else { bits.into() };
                    if !self.fits_index(value) {
                        return Err(wrong("has 32 bits here, with its sign"));
                    }
                    (Vec::new(), value as u64 & ty.mask())
                }
                _ if !is_own => return Err(wrong(&format!("needs `{ty}`"))),
                Content::Scalar { bits, .. } => (Vec::new(), bits & ty.mask()),
                Content::Buffer { is_mutable: false, .. } if is_result || slot.is_written => {
                    return Err(wrong("is stored to, and needs `&mut`"));
                }
                Content::Buffer { raw, .. } if is_result => (vec![raw.len as u64], 0),
                Content::Buffer { raw, .. } => {
                    let shape = argument.shape.clone().or_else(|| implied_shape(slot, raw.len as u64));
                    let shape = shape.filter(|shape| {
                        count(shape) == raw.len as u64 && (slot.container.is_some() || !shape.is_empty())
                    });
                    (
                        shape.ok_or_else(|| {
                            wrong("needs a shape that has that many elements; give it with `with_shape`")
                        })?,
                        0,
                    )
                }
            };
            shapes.push(shape);
            scalars.push(bits);
        }

        let plan = Shapes::new(self, &shapes[..parameters], false)?;
        if let Some(place) = (0..results).find(|&place| count(&plan.results[place]) != shapes[parameters + place][0]) {
            let (shape, given) = (&plan.results[place], &arguments[parameters + place]);
            return Err(Error::invalid(format!(
                "result {place} of `{name}` has the shape {shape:?}, but is given {given:?}"
            )));
        }
        let buffers = arguments
            .iter()
            .filter_map(|argument| if let Content::Buffer { raw, .. } = argument.content { Some(raw) } else { None });
        Ok(plan.call(self, buffers, &scalars))
    }

    /// Runs it on arrays of the host's, and waits. It updates the arguments that are memrefs, and returns its results.
    ///
    /// There must be a `grid` just if it [needs one](Self::needs_grid).
    ///
    /// # Errors
    ///
    /// If an argument has the wrong type or shape, or as [`Device::launch`] and [`Device::sync`].
    pub fn run(&self, device: &Device, arguments: &mut [Array], grid: Option<Grid>) -> Result<Vec<Array>> {
        let (entry, name) = (&self.shared.entry, &self.shared.label);
        if arguments.len() != entry.parameters.len() {
            return Err(Error::invalid(format!(
                "`{name}` takes {} arguments, not {}",
                entry.parameters.len(),
                arguments.len()
            )));
        }
        if grid.is_some() != self.needs_grid() {
            let problem = if grid.is_some() {
                "runs as often as its arguments say, not over a grid"
            } else {
                "needs a number of threads or groups"
            };
            return Err(Error::invalid(format!("`{name}` {problem}")));
        }
        let variant = self.variant();
        for (place, (array, slot)) in arguments.iter().zip(&entry.parameters).enumerate() {
            let fits = |&bits: &u64| self.fits_index((bits as i64).into());
            let problem = match array.element.0 {
                ty if ty != slot.element => format!("holds `{ty}`, but must be a `{slot}`"),
                Type::Index if !array.bits.iter().all(fits) => "has an `index` that needs 64 bits".to_owned(),
                _ => continue,
            };
            return Err(Error::invalid(format!("argument {place} of `{name}` {problem}")));
        }

        let shapes: Vec<_> = arguments.iter().map(|array| array.shape.clone()).collect();
        let plan = Shapes::new(self, &shapes, entry.results.len() > MAX_RESULT_BUFFERS)?;
        let roles = entry.buffers(&plan.variant);
        let allocate = |&role: &BufferRole| match role {
            BufferRole::Parameter(place) => {
                let (ty, bits) = (variant.scalar(entry.parameters[place].element), &arguments[place].bits);
                let raw = RawBuffer::allocate(device, bits.len(), ty.stored().bytes())?;
                let stored = Table { element: ty.stored(), bits: bits.iter().map(|bits| bits & ty.mask()).collect() };
                raw.memory.write(0, &stored.bytes().collect::<Vec<_>>()).map(|()| raw)
            }
            BufferRole::Result(place) => RawBuffer::allocate(
                device,
                count(&plan.results[place]) as usize,
                variant.stored(&entry.results[place]).bytes(),
            ),
            BufferRole::Results(element) => {
                RawBuffer::allocate(device, plan.start(entry, entry.results.len(), element) as usize, element.bytes())
            }
        };
        let buffers: Vec<RawBuffer> = roles.iter().map(allocate).collect::<Result<_>>()?;
        let first = |(array, slot): (&Array, &Slot)| {
            array.bits.first().map_or(0, |bits| bits & variant.scalar(slot.element).mask())
        };
        let call = plan.call(self, &buffers, &arguments.iter().zip(&entry.parameters).map(first).collect::<Vec<_>>());
        match grid {
            Some(Grid::Groups(groups)) => device.launch_groups(groups, call),
            Some(Grid::Threads(threads)) => device.launch(threads, call),
            None => device.launch(plan.invocations as usize, call),
        }?;

        let read = |role: BufferRole, slot: &Slot, start: u64, shape: &[u64]| {
            let (ty, raw) =
                (variant.scalar(slot.element), &buffers[roles.iter().take_while(|&&other| other != role).count()]);
            let (size, element) = (ty.stored().bytes(), NumberType(slot.element));
            let mut bytes = vec![0; count(shape) as usize * size];
            raw.memory.read(start * size as u64, &mut bytes)?;
            let widened = |bits: u64| ty.signed(bits & ty.mask()) as u64 & slot.element.mask();
            Ok(Array {
                element,
                shape: shape.into(),
                bits: Table::from_bytes(ty.stored(), &bytes).bits.into_iter().map(widened).collect(),
            })
        };
        for (place, slot) in entry.parameters.iter().enumerate().filter(|(_, slot)| slot.is_written) {
            arguments[place] = read(BufferRole::Parameter(place), slot, 0, &shapes[place])?;
        }
        let result = |(place, slot): (usize, &Slot)| match variant.stored(slot) {
            element if plan.variant.packs_results => {
                read(BufferRole::Results(element), slot, plan.start(entry, place, element), &plan.results[place])
            }
            _ => read(BufferRole::Result(place), slot, 0, &plan.results[place]),
        };
        let results = entry.results.iter().enumerate().map(result).collect::<Result<_>>()?;
        // A kernel that writes nothing may still have failed.
        device.sync().map(|()| results)
    }
}

/// The shape that a buffer of `length` elements must have for `slot`, if only one will do.
fn implied_shape(slot: &Slot, length: u64) -> Option<Vec<u64>> {
    let fixed: Vec<u64> = slot.shape.iter().flatten().copied().collect();
    let rest = length.checked_div(count(&fixed)).unwrap_or(0);
    match (slot.container, slot.shape.len() - fixed.len()) {
        (Some(Container::Vector), _) if rest == 1 => Some(fixed),
        (None | Some(Container::Vector), _) => Some([&[rest], &fixed[..]].concat()),
        (_, 0 | 1) => Some(slot.shape.iter().map(|size| size.unwrap_or(rest)).collect()),
        _ => None,
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name()).finish_non_exhaustive()
    }
}
