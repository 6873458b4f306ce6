//! `vulp compile`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use vulp::DeviceOptions;
use vulp::bundle::{Bundle, Target};
use vulp::export::{Language, Shader};
use vulp::mlir::{Compiled, Kernel};

use crate::mlir::{Input, emit};
use crate::output::check_distinct;
use crate::program::Choice;
use crate::{Failure, print_json};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A SPIR-V module
    Spv,
    /// The same as text
    Spvasm,
    /// The MLIR that it is made from, op for op
    Mlir,
    /// Variants for several kinds of device, which vulp::bundle launches
    Bundle,
    /// One kernel in WebGPU's shading language
    Wgsl,
    /// One kernel in Metal's
    Msl,
    /// One kernel in Direct3D's
    Hlsl,
}

impl Format {
    fn language(self) -> Option<Language> {
        match self {
            Self::Wgsl => Some(Language::Wgsl),
            Self::Msl => Some(Language::Msl),
            Self::Hlsl => Some(Language::Hlsl),
            Self::Spv | Self::Spvasm | Self::Mlir | Self::Bundle => None,
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,

    #[command(flatten)]
    choice: Choice,

    /// What to make
    #[arg(long, default_value = "spv")]
    emit: Format,

    /// Where to save it [default: standard output]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,

    /// Also save what to bind and pass to each entry point
    #[arg(long, value_name = "OUT.json")]
    layout: Option<PathBuf>,

    /// The kinds of device that a bundle is for, such as gpu,minimal [default: all]
    #[arg(long = "target", value_name = "NAME,…", value_delimiter = ',')]
    targets: Vec<Target>,
}

impl Arguments {
    fn conflict(&self, for_device: bool) -> Option<&'static str> {
        let is_bundle = self.emit == Format::Bundle;
        let is_on_screen = self.output.is_none() && io::stdout().is_terminal();
        let conflicts = [
            (
                self.emit == Format::Spv && is_on_screen,
                "SPIR-V is binary. Save it with -o, or read it with --emit spvasm",
            ),
            (is_bundle && is_on_screen, "a bundle is binary. Save it with -o"),
            (is_bundle && self.layout.is_some(), "a bundle holds its own layout, so it takes no --layout"),
            (is_bundle && for_device, "a bundle is not for one device. Choose its variants with --target"),
            (!is_bundle && !self.targets.is_empty(), "--target goes with --emit bundle"),
            (
                self.emit.language().is_some() && for_device,
                "WGSL, MSL and HLSL are for any device, and take no --device",
            ),
            (self.output.is_some() && self.output == self.layout, "-o and --layout name the same file"),
        ];
        conflicts.into_iter().find_map(|(holds, message)| holds.then_some(message))
    }
}

pub(crate) fn run(
    options: DeviceOptions,
    for_device: bool,
    arguments: &Arguments,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let Arguments { input, choice, output, layout, .. } = arguments;
    if let Some(conflict) = arguments.conflict(for_device) {
        return Err(Failure::Usage(conflict.to_owned()));
    }
    output
        .iter()
        .chain(layout)
        .try_for_each(|output| check_distinct(output, input.rules().chain([input.file.as_path()])))?;

    let options = input.with_shader_rules(options)?;
    let program = choice.load(input, &options)?;
    let kernels = match arguments.emit.language() {
        Some(_) => vec![choice.kernel(&program)?],
        None => choice.kernels(&program)?,
    };
    let mut json = Vec::new();
    emit(&compile(options, for_device, arguments, kernels, &mut json)?, output.as_deref(), out)?;
    let Some(layout) = layout else { return Ok(()) };
    // Only once the output exists can another path to it be recognised.
    check_distinct(layout, output.as_deref().into_iter())
        .map_err(|_| Failure::Usage("-o and --layout name the same file".to_owned()))?;
    emit(&json, Some(layout), out)
}

/// Returns what `--emit` asks for, and writes its layout to `json`.
fn compile(
    options: DeviceOptions,
    for_device: bool,
    arguments: &Arguments,
    mut kernels: Vec<Kernel>,
    json: &mut Vec<u8>,
) -> Result<Vec<u8>, Failure> {
    if let Some(language) = arguments.emit.language() {
        let shader = Shader::new(&options, language, kernels.remove(0))?;
        return print_json(&shader.layout(), json).map(|()| shader.text().into());
    }
    if arguments.emit == Format::Bundle {
        let targets = if arguments.targets.is_empty() { Target::ALL } else { &arguments.targets };
        return Ok(Bundle::compile(&options, targets, kernels.into_iter().map(Kernel::into))?.as_bytes().into());
    }
    let compiled = if for_device {
        Compiled::for_device(&options.open()?, &kernels)
    } else {
        Compiled::portable(&options, &kernels)
    }?;
    print_json(&compiled.layout(), json)?;
    Ok(match arguments.emit {
        Format::Spvasm => compiled.assembly().into_bytes(),
        Format::Mlir => compiled.mlir().into_bytes(),
        _ => compiled.spirv().iter().flat_map(|word| word.to_le_bytes()).collect(),
    })
}
