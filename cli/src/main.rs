//! The `vulp` command: arguments in, text out. The work is the library's.

#[cfg(feature = "accuracy")]
mod accuracy;
#[cfg(feature = "accuracy")]
mod bench;
mod bindings;
mod check_rules;
mod compile;
mod devices;
mod eval;
mod failure;
#[cfg(feature = "accuracy")]
mod html;
mod long_double;
mod mlir;
mod npy;
mod number;
mod opt;
mod output;
mod probe;
mod program;
mod run;
mod value;
mod values;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use vulp::{Device, DeviceOptions, Float64, Math};

use crate::failure::Failure;

/// GPU compute kernels on any Vulkan device, with math that you can trust.
#[derive(Parser)]
#[command(name = "vulp", version)]
struct Cli {
    /// An index from `vulp devices`, a part of a name, or `interp` for the interpreter [env: VULP_DEVICE]
    #[arg(long, global = true)]
    device: Option<String>,

    /// The math library: libclc, native or device [env: VULP_MATH]
    #[arg(long, global = true)]
    math: Option<Math>,

    /// How to compute with f64: hardware, emulated, double-float or f32 [env: VULP_FLOAT64]
    #[arg(long, global = true, value_name = "MODE")]
    float64: Option<Float64>,

    /// Make all arithmetic IEEE-exact, subnormals included, in software where it must be [env: VULP_STRICT]
    #[arg(long, global = true)]
    strict: bool,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices, their features, and which libclc is in use
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what the driver computes wrongly, and the workarounds
    Probe(probe::Arguments),
    /// Apply one operation to arrays on the device
    Eval(eval::Arguments),
    /// Measure the math functions' error in ulp, against MPFR and CORE-MATH
    #[cfg(feature = "accuracy")]
    Accuracy(accuracy::Arguments),
    /// Time memory, arithmetic, math functions, ready-made kernels, transfers, launches and compiling
    #[cfg(feature = "accuracy")]
    Bench(bench::Arguments),
    /// Run a kernel or function of an MLIR or WGSL file
    Run(run::Arguments),
    /// Run passes on an MLIR file, in the order given, and print it
    Opt(opt::Arguments),
    /// Compile a file to SPIR-V, a bundle, WGSL, MSL or HLSL, without a device unless --device names one
    Compile(compile::Arguments),
    /// Run both sides of each PDL pattern in the interpreter, and show where they differ
    CheckRules {
        #[arg(value_name = "RULES.mlir")]
        file: PathBuf,
    },
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    fn options(&self) -> DeviceOptions {
        let options = self.device.iter().fold(Device::options(), DeviceOptions::device);
        let options = self.float64.into_iter().fold(options, DeviceOptions::float64);
        let options = if self.strict { options.strict(true) } else { options };
        self.math.into_iter().fold(options, DeviceOptions::math)
    }

    fn run(self, out: &mut impl Write) -> Result<(), Failure> {
        let options = self.options();
        match self.command {
            Command::Devices { json } => devices::run(&options, json, out),
            Command::Probe(arguments) => probe::run(options, &arguments, out),
            Command::Eval(arguments) => eval::run(options, &arguments, out),
            #[cfg(feature = "accuracy")]
            Command::Accuracy(arguments) => accuracy::run(options, self.math.is_some(), &arguments, out),
            #[cfg(feature = "accuracy")]
            Command::Bench(arguments) => bench::run(options, self.math, &arguments, out),
            Command::Run(arguments) => run::run(options, &arguments, out),
            Command::CheckRules { file } => check_rules::run(&options, &file, out),
            Command::Opt(arguments) => opt::run(&options, &arguments, out),
            Command::Compile(arguments) => compile::run(options, self.device.is_some(), &arguments, out),
            Command::Completions { shell } => {
                // Given `out`, it would panic once the reader has gone.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "vulp", &mut script);
                Ok(out.write_all(&script)?)
            }
        }?;
        Ok(out.flush()?)
    }
}

fn print_json(value: &impl serde::Serialize, out: &mut impl Write) -> Result<(), Failure> {
    serde_json::to_writer_pretty(&mut *out, value).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

fn main() -> ExitCode {
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("warn"))
        .format(|out, record| writeln!(out, "{}: {}", record.level().as_str().to_lowercase(), record.args()))
        .init();
    Cli::parse_from(mlir::respelled(std::env::args_os()))
        .run(&mut BufWriter::new(io::stdout().lock()))
        .map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
