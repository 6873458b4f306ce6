//! `vulp compile`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use vulp::DeviceOptions;
use vulp::mlir::Compiled;

use crate::mlir::{Input, check_distinct, emit};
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
}

pub(crate) fn run(
    options: DeviceOptions,
    for_device: bool,
    arguments: &Arguments,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let Arguments { input, choice, output, layout, .. } = arguments;
    if arguments.emit == Format::Spv && output.is_none() && io::stdout().is_terminal() {
        return Err(Failure::Usage("SPIR-V is binary. Save it with -o, or read it with --emit spvasm".to_owned()));
    }
    output
        .iter()
        .chain(layout)
        .try_for_each(|output| check_distinct(output, input.rules().chain([input.file.as_path()])))?;
    if output.is_some() && output == layout {
        return Err(Failure::Usage("-o and --layout name the same file".to_owned()));
    }

    let kernels = choice.kernels(&choice.load(input, &options)?)?;
    let compiled = if for_device {
        Compiled::for_device(&options.open()?, &kernels)
    } else {
        Compiled::portable(&options, &kernels)
    }?;

    let bytes = match arguments.emit {
        Format::Spv => compiled.spirv().iter().flat_map(|word| word.to_le_bytes()).collect(),
        Format::Spvasm => compiled.assembly().into_bytes(),
        Format::Mlir => compiled.mlir().into_bytes(),
    };
    emit(&bytes, output.as_deref(), out)?;
    let Some(path) = layout else { return Ok(()) };
    let mut json = Vec::new();
    print_json(&compiled.layout(), &mut json).and_then(|()| emit(&json, Some(path), out))
}
