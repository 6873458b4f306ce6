//! `vulp compile`: turns a file's kernels into SPIR-V, a bundle or another shading language.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use vulp::bundle::{Bundle, Target};
use vulp::export::{Language, Shader};
use vulp::mlir::{Compiled, Kernel};

use crate::output::{check_distinct, print_json, write_bytes};
use crate::program::{Input, KernelFlags};
use crate::{DeviceFlags, Failure, Result};

const SAME_FILE: &str = "-o and --layout name the same file";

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
    /// The shading language, if it is one.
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
    kernel_flags: KernelFlags,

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
    /// Why the flags do not go together, if they do not.
    fn conflict(&self, flags: &DeviceFlags) -> Option<&'static str> {
        let has_device = flags.device.is_some();
        let is_on_screen = self.output.is_none() && io::stdout().is_terminal();
        Some(match self.emit {
            Format::Spv if is_on_screen => "SPIR-V is binary. Save it with -o, or read it with --emit spvasm",
            Format::Bundle if is_on_screen => "a bundle is binary. Save it with -o",
            Format::Bundle if self.layout.is_some() => "a bundle holds its own layout, so it takes no --layout",
            Format::Bundle if has_device => "a bundle is not for one device. Choose its variants with --target",
            format if format != Format::Bundle && !self.targets.is_empty() => "--target goes with --emit bundle",
            format if format.language().is_some() && has_device => {
                "WGSL, MSL and HLSL are for any device, and take no --device"
            }
            _ if self.output.is_some() && self.output == self.layout => SAME_FILE,
            _ => return None,
        })
    }
}

pub(crate) fn run(flags: &DeviceFlags, arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let Arguments { input, output, layout, .. } = arguments;
    if let Some(conflict) = arguments.conflict(flags) {
        return Err(Failure::Usage(conflict.to_owned()));
    }
    for path in output.iter().chain(layout) {
        check_distinct(path, input.files())?;
    }

    let mut layout_json = Vec::new();
    let code = compile(flags, arguments, &mut layout_json)?;
    write_bytes(&code, output.as_deref(), out)?;

    let Some(layout) = layout else { return Ok(()) };
    // Only once the output exists can another path to it be recognised.
    check_distinct(layout, output).map_err(|_| Failure::Usage(SAME_FILE.to_owned()))?;
    write_bytes(&layout_json, Some(layout), out)
}

/// Returns what `--emit` asks for, and writes its layout to `layout_json`.
fn compile(flags: &DeviceFlags, arguments: &Arguments, layout_json: &mut Vec<u8>) -> Result<Vec<u8>> {
    let Arguments { input, kernel_flags, emit, targets, .. } = arguments;
    let options = input.with_shader_rules(flags.options())?;
    let program = kernel_flags.load(input, &options)?;

    if let Some(language) = emit.language() {
        let shader = Shader::new(&options, language, kernel_flags.kernel(&program)?)?;
        print_json(&shader.layout(), layout_json)?;
        return Ok(shader.text().into());
    }

    let kernels = kernel_flags.kernels(&program)?;
    if *emit == Format::Bundle {
        let targets = if targets.is_empty() { Target::ALL } else { targets };
        let bundle = Bundle::compile(&options, targets, kernels.into_iter().map(Kernel::into))?;
        return Ok(bundle.as_bytes().into());
    }

    let compiled = match flags.device {
        Some(_) => Compiled::for_device(&options.open()?, &kernels)?,
        None => Compiled::portable(&options, &kernels)?,
    };
    print_json(&compiled.layout(), layout_json)?;
    Ok(match emit {
        Format::Spvasm => compiled.assembly().into_bytes(),
        Format::Mlir => compiled.mlir().into_bytes(),
        _ => compiled.spirv().iter().flat_map(|word| word.to_le_bytes()).collect(),
    })
}
