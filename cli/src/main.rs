//! The `vulp` command: arguments in, text out. The work is the library's.
//!
//! Each subcommand has a module of its name, with its flags and a function `run`. The other modules are what they share.

// The condition is the one under which `Cargo.toml` brings in MPFR.
#[cfg_attr(
    not(any(feature = "system-mpfr", all(feature = "accuracy", not(any(windows, target_os = "macos"))))),
    path = "accuracy/absent.rs"
)]
mod accuracy;
mod bench;
mod check;
mod check_rules;
mod compile;
mod devices;
mod eval;
mod failure;
mod npy;
mod number;
mod opt;
mod output;
mod passes;
mod presentation;
mod probe;
mod program;
mod run;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{panic, thread};

use clap::{CommandFactory, Parser, Subcommand};
use vulp::{Device, DeviceOptions, Float64, Math};

use crate::failure::{Failure, Result};

/// GPU compute kernels on any Vulkan device, with math that you can trust.
#[derive(Parser)]
#[command(name = "vulp", version)]
struct Cli {
    #[command(flatten)]
    device_flags: DeviceFlags,

    #[command(subcommand)]
    command: Command,
}

/// The flags that may follow any subcommand.
#[derive(clap::Args)]
struct DeviceFlags {
    /// An index from `vulp devices`, a part of a name, `gpu` to insist on a GPU, or `interp` for the interpreter [env: VULP_DEVICE]
    #[arg(long, global = true)]
    device: Option<String>,

    /// The math library: libclc, native or device [env: VULP_MATH]
    #[arg(long, global = true)]
    math: Option<Math>,

    /// How to compute with f64: hardware, emulated, double-float or f32 [env: VULP_FLOAT64]
    #[arg(long, global = true, value_name = "MODE")]
    float64: Option<Float64>,

    /// Ignore fast-math, and give the interpreter's bits, in software where it must be [env: VULP_STRICT]
    #[arg(long, global = true)]
    strict: bool,
}

impl DeviceFlags {
    /// What no flag sets is left to the environment.
    fn options(&self) -> DeviceOptions {
        let mut options = Device::options();
        if let Some(device) = &self.device {
            options = options.device(device);
        }
        if let Some(math) = self.math {
            options = options.math(math);
        }
        if let Some(mode) = self.float64 {
            options = options.float64(mode);
        }
        if self.strict { options.strict(true) } else { options }
    }

    /// Whether a libclc can be used, whichever library is chosen.
    fn finds_libclc(&self) -> Result<bool, vulp::Error> {
        // `native` would not look for one, and `libclc` would fail without one.
        Ok(self.options().math(Math::Device).find_libclc()?.is_some())
    }
}

#[derive(Subcommand)]
enum Command {
    /// List the devices, their features, and which libclc is in use
    Devices(devices::Arguments),
    /// Show what the driver computes wrongly, and the workarounds
    Probe(probe::Arguments),
    /// Test whether vulp is right on a device, in under two minutes
    Check(check::Arguments),
    /// Apply one operation to arrays on the device
    Eval(eval::Arguments),
    /// Measure the math functions' error in ulp, against MPFR and CORE-MATH
    Accuracy(accuracy::Arguments),
    /// Time memory, arithmetic, math functions, ready-made kernels, transfers, launches and compiling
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

impl Command {
    fn run(&self, flags: &DeviceFlags, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Devices(arguments) => devices::run(flags, arguments, out)?,
            Self::Probe(arguments) => probe::run(flags, arguments, out)?,
            Self::Check(arguments) => check::run(flags, arguments, out)?,
            Self::Eval(arguments) => eval::run(flags, arguments, out)?,
            Self::Accuracy(arguments) => accuracy::run(flags, arguments, out)?,
            Self::Bench(arguments) => bench::run(flags, arguments, out)?,
            Self::Run(arguments) => run::run(flags, arguments, out)?,
            Self::Opt(arguments) => opt::run(flags, arguments, out)?,
            Self::Compile(arguments) => compile::run(flags, arguments, out)?,
            Self::CheckRules { file } => check_rules::run(flags, file, out)?,
            Self::Completions { shell } => {
                // Given `out`, it would panic once the reader has gone.
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "vulp", &mut script);
                out.write_all(&script)?;
            }
        }
        Ok(out.flush()?)
    }
}

/// The command line, respelled so that clap takes `-cse` for `--cse`, as `mlir-opt` does, and takes `-inf` among `run`'s
/// arguments for a value.
fn command_line() -> Vec<OsString> {
    let is_list = |text: &str| text.split(',').all(|item| item.trim().parse::<f64>().is_ok());
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let mut is_in_run = false;
    for argument in &mut arguments {
        is_in_run |= argument == "run";
        match argument.to_str().and_then(|text| text.strip_prefix('-')) {
            Some(rest) if passes::is_flag(rest) => *argument = format!("--{rest}").into(),
            // The space hides the sign from clap, and `run` trims it.
            Some(rest) if is_in_run && is_list(rest) => *argument = format!(" -{rest}").into(),
            _ => {}
        }
    }
    arguments
}

/// As much as a main thread has on Linux. Passes and drivers recurse, and on Windows it has an eighth of that.
const STACK_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    match thread::Builder::new().name("vulp".to_owned()).stack_size(STACK_BYTES).spawn(run_command) {
        Ok(worker) => worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
        Err(error) => Failure::Work(format!("cannot start a thread: {error}")).report(),
    }
}

fn run_command() -> ExitCode {
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("warn"))
        .format(|out, record| writeln!(out, "{}: {}", record.level().as_str().to_lowercase(), record.args()))
        .init();

    let cli = Cli::parse_from(command_line());
    let mut out = BufWriter::new(io::stdout().lock());
    match cli.command.run(&cli.device_flags, &mut out) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
