//! SPIR-V for another program to launch.

use std::fmt;

use serde::Serialize;
use vulp_compiler::spirv::{self, EntryPoint, Fault, Source};
use vulp_compiler::{LaunchShape, Target, lower, passes};
use vulp_ir::{Function, Type};
use vulp_mlir::entry::{BufferRole, ScalarRole};
use vulp_mlir::text;

use super::Kernel;
use crate::library::Library;
use crate::{Device, DeviceOptions, Error, ErrorKind, Result};

/// A SPIR-V module with an entry point for each of some [`Kernel`]s, under its name.
#[derive(Clone)]
pub struct Compiled {
    words: Vec<u32>,
    lowered: Vec<Function>,
    layout: Layout,
}

#[derive(Clone, Serialize)]
struct Layout {
    version: u32,
    kernels: Vec<KernelLayout>,
}

#[derive(Clone, Serialize)]
struct KernelLayout {
    name: String,
    group_size: u32,
    bindings: Vec<Binding>,
    fields: Vec<Field>,
    /// The message for each status code, from 1 up.
    failures: Vec<String>,
}

#[derive(Clone, Serialize)]
#[serde(tag = "holds", rename_all = "snake_case")]
enum Binding {
    Parameter { number: usize, element: String, written: bool },
    Result { number: usize, element: String },
    Tables { uniform: bool, bytes: Vec<u8> },
    Fields,
    Status,
}

#[derive(Clone, Serialize)]
struct Field {
    offset: u32,
    bytes: u32,
    #[serde(flatten)]
    holds: Scalar,
}

#[derive(Clone, Serialize)]
#[serde(tag = "holds", rename_all = "snake_case")]
enum Scalar {
    FirstInvocation,
    Invocations,
    Zero,
    Length { binding: u32 },
    Parameter { number: usize },
    Size { parameter: usize, dimension: usize },
    Groups { axis: usize },
}

impl Compiled {
    /// Compiles for one device: its features, its limits and the workarounds that its probes call for.
    ///
    /// # Errors
    ///
    /// If the device lacks something that a kernel needs, or the math library does.
    pub fn for_device(device: &Device, kernels: &[Kernel]) -> Result<Self> {
        // The layout promises a status of one word.
        Self::new(kernels, &device.target()?.with(|own| own.options.explains_failures = false), device.library())
    }

    /// Compiles with no device. The result has the workaround of every probe, but for those that `options` turn
    /// off. It has 64-bit types only if a kernel needs them.
    ///
    /// # Errors
    ///
    /// If the options are wrong, or the math library lacks something that a kernel needs.
    pub fn portable(options: &DeviceOptions, kernels: &[Kernel]) -> Result<Self> {
        let options = options.clone().with_environment()?;
        let library = options.library()?;
        let cautious = vulp_probes::with_every_workaround(Target::FAULTLESS);
        let attempt = |(int64, float64)| {
            Self::new(
                kernels,
                &options.overrule(cautious.with(|own| {
                    own.features.int64 = int64;
                    own.features.float64 = float64;
                })),
                &library,
            )
        };
        let lacks_a_type =
            |outcome: &Result<Self>| outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported);
        let narrow = [(false, false), (true, false)].into_iter().map(attempt).find(|outcome| !lacks_a_type(outcome));
        narrow.unwrap_or_else(|| attempt((true, true)))
    }

    fn new(kernels: &[Kernel], target: &Target, library: &Library) -> Result<Self> {
        let Some(first) = kernels.first() else { return Err(Error::invalid("a module needs at least one kernel")) };
        let mut names: Vec<_> = kernels.iter().map(Kernel::name).collect();
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::invalid(format!("two kernels are named `{}`", pair[0])));
        }
        let lower = |kernel: &Kernel| {
            let shape = LaunchShape { wide: kernel.wide_index, covered: 0, coarse: false };
            let function = passes::plain_assertions(&kernel.shared.prepare(&kernel.variant())?.function);
            let function = function.and_then(|function| lower(&function, shape, target, library));
            let mut function = function.map_err(|error| kernel.shared.source.error(error))?;
            kernel.name().clone_into(&mut function.name);
            Ok(function)
        };
        let lowered: Vec<Function> = kernels.iter().map(lower).collect::<Result<_>>()?;
        let named: Vec<_> = lowered.iter().map(|function| (&function.name[..], function)).collect();
        let (words, entries) = spirv::emit(&named, target).map_err(|error| first.shared.source.error(error))?;
        let layout = Layout { version: 1, kernels: kernels.iter().zip(entries).map(describe).collect() };
        Ok(Self { words, lowered, layout })
    }

    /// The module.
    pub fn spirv(&self) -> &[u32] {
        &self.words
    }

    /// The module as text that `spirv-as` reads.
    pub fn assembly(&self) -> String {
        spirv::disassemble(&self.words)
    }

    /// The MLIR that the module was made from, op for op.
    pub fn mlir(&self) -> String {
        text::print(&self.lowered.iter().cloned().collect())
    }

    /// What to bind and pass to each entry point. As JSON, it is what `vulp compile --layout` saves.
    pub fn layout(&self) -> impl Serialize {
        &self.layout
    }
}

fn describe((kernel, (layout, failures)): (&Kernel, EntryPoint)) -> KernelLayout {
    let (entry, variant) = (&kernel.shared.entry, kernel.variant());
    let element = |ty: Type| variant.scalar(ty).to_string();
    let buffer = |(role, written)| match role {
        BufferRole::Parameter(number) => {
            Binding::Parameter { number, element: element(entry.parameters[number].element), written }
        }
        BufferRole::Result(number) => Binding::Result { number, element: element(entry.results[number].element) },
        BufferRole::Results(_) => unreachable!("this variant does not pack its results"),
    };
    let mut bindings: Vec<_> = entry.buffers(&variant).into_iter().zip(layout.writes).map(buffer).collect();
    bindings.extend(
        (!layout.tables.is_empty())
            .then_some(Binding::Tables { uniform: layout.tables_are_uniform, bytes: layout.tables }),
    );
    bindings.extend(layout.fields_in_buffer.then_some(Binding::Fields));
    bindings.extend((!failures.is_empty()).then_some(Binding::Status));

    let roles = entry.scalars(&variant);
    let holds = |source| match source {
        Source::FirstId => Scalar::FirstInvocation,
        Source::Count => Scalar::Invocations,
        Source::Zero => Scalar::Zero,
        Source::Length(binding) => Scalar::Length { binding },
        Source::Lead(_) | Source::Address { .. } => unreachable!("each buffer of such a module is one binding"),
        Source::Scalar(place) => match roles[place as usize] {
            ScalarRole::Parameter(number) => Scalar::Parameter { number },
            ScalarRole::Size(parameter, dimension) => Scalar::Size { parameter, dimension },
            ScalarRole::Groups(axis) => Scalar::Groups { axis },
            ScalarRole::Start(_) | ScalarRole::Length(_) => unreachable!("this variant does not pack its results"),
        },
    };
    let fields = layout.fields.iter().map(|field| Field {
        offset: field.offset,
        bytes: field.bytes,
        holds: holds(field.source),
    });
    KernelLayout {
        name: kernel.name().to_owned(),
        group_size: layout.group_size,
        bindings,
        fields: fields.collect(),
        failures: failures.iter().map(Fault::summary).collect(),
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled").field("words", &self.words.len()).finish_non_exhaustive()
    }
}
