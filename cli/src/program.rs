//! The file that `opt`, `run` and `compile` take, in MLIR or WGSL, and the choice of its kernels.

use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use vulp::mlir::{self, Kernel};
use vulp::pdl::Rules;
use vulp::{DeviceOptions, wgsl};

use crate::passes::{PDL, Passes, Step};
use crate::{Failure, Result};

/// The file, and the passes to run on it.
#[derive(clap::Args)]
pub(crate) struct Input {
    /// MLIR text, or `-` for standard input. `run` and `compile` take a .wgsl file too
    #[arg(value_name = "FILE")]
    file: PathBuf,

    #[command(flatten)]
    passes: Passes,

    /// List on standard error which pattern of --pdl fired where
    #[arg(long, requires = PDL)]
    pdl_trace: bool,
}

impl Input {
    /// The files of `--pdl`.
    pub(crate) fn rule_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.passes.0.iter().filter_map(|step| match step {
            Step::Rules(path) => Some(path),
            Step::Pass(_) => None,
        })
    }

    /// Every file that it reads.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.rule_files().chain([&self.file])
    }

    fn is_wgsl(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl"))
    }

    /// Passes run on MLIR modules, and a shader is none. So its rules go in `options`, which apply them to each kernel.
    pub(crate) fn with_shader_rules(&self, options: DeviceOptions) -> Result<DeviceOptions> {
        match &self.passes.0[..] {
            _ if !self.is_wgsl() => Ok(options),
            [] => Ok(options),
            [Step::Rules(path)] => Ok(options.rules(self.open_rules(path)?)),
            _ => Err(Failure::Usage("passes are for MLIR. WGSL takes none, and one --pdl at most".to_owned())),
        }
    }

    fn open_rules(&self, path: &Path) -> Result<Rules> {
        let rules = Rules::open(path)?;
        Ok(if self.pdl_trace { rules.on_firing(|firing| eprintln!("{firing}")) } else { rules })
    }

    /// The MLIR module, after the passes.
    pub(crate) fn module(&self, options: &DeviceOptions) -> Result<mlir::Module> {
        if self.is_wgsl() {
            return Err(Failure::Usage(
                "this command reads MLIR. `vulp compile --emit mlir` shows what WGSL becomes".to_owned(),
            ));
        }
        let module = read_mlir(&self.file)?;

        let mut passes = Vec::new();
        for step in &self.passes.0 {
            passes.push(match step {
                Step::Pass(pass) => pass.clone(),
                Step::Rules(path) => self.open_rules(path)?.into(),
            });
        }
        Ok(if passes.is_empty() { module } else { module.optimized(&passes, options)? })
    }
}

/// Reads a file, or for `-` standard input.
pub(crate) fn read_mlir(file: &Path) -> Result<mlir::Module, vulp::Error> {
    if file == Path::new("-") { mlir::Module::read(io::stdin().lock(), "<stdin>") } else { mlir::Module::open(file) }
}

/// A file that has been read.
pub(crate) enum Program {
    Mlir(mlir::Module),
    Wgsl(wgsl::Module),
}

/// Which function to launch, and how it is built.
#[derive(clap::Args)]
pub(crate) struct KernelFlags {
    /// The function, kernel or entry point, where the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// Give `index` 64 bits instead of 32
    #[arg(long = "use-64bit-index")]
    pub wide_index: bool,

    /// The size of a workgroup, where the kernel names none [default: 64]
    #[arg(long, value_name = "X[,Y,Z]", value_parser = parse_xyz::<u32>)]
    group_size: Option<[u32; 3]>,

    /// Give a WGSL `override` a value, by its name or id
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = parse_override)]
    overrides: Vec<(String, f64)>,
}

/// Parses up to three counts. The rest are 1.
pub(crate) fn parse_xyz<T: FromStr>(text: &str) -> Result<[T; 3], &'static str> {
    let mut parts: Vec<_> = text.split(',').collect();
    parts.resize(parts.len().max(3), "1");
    let counts: Option<Vec<T>> = parts.iter().map(|part| part.trim().parse().ok()).collect();
    counts.and_then(|counts| counts.try_into().ok()).ok_or("expected one to three whole numbers, such as 8,8")
}

fn parse_override(text: &str) -> Result<(String, f64), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or_default();
    let value = match value {
        "false" => 0.0,
        "true" => 1.0,
        _ => value.parse().or(Err("expected a name and a number, `true` or `false`, such as size=64"))?,
    };
    Ok((name.to_owned(), value))
}

impl KernelFlags {
    /// Reads the file, and applies the passes or the overrides.
    pub(crate) fn load(&self, input: &Input, options: &DeviceOptions) -> Result<Program> {
        if input.is_wgsl() {
            let mut module = wgsl::Module::open(&input.file)?;
            for (name, value) in &self.overrides {
                module = module.with_override(name, *value)?;
            }
            Ok(Program::Wgsl(module))
        } else if self.overrides.is_empty() {
            input.module(options).map(Program::Mlir)
        } else {
            Err(Failure::Usage("--override is for WGSL, not MLIR".to_owned()))
        }
    }

    /// The kernel that is named, or else the main one.
    pub(crate) fn kernel(&self, program: &Program) -> Result<Kernel> {
        let kernel = match (program, &self.kernel) {
            (Program::Mlir(module), Some(name)) => module.kernel(name),
            (Program::Wgsl(module), Some(name)) => module.kernel(name),
            (Program::Mlir(module), None) => module.main_kernel(),
            (Program::Wgsl(module), None) => module.main_kernel(),
        };
        self.configure(kernel?)
    }

    /// The kernel that is named, or else all.
    pub(crate) fn kernels(&self, program: &Program) -> Result<Vec<Kernel>> {
        let all = match program {
            _ if self.kernel.is_some() => return Ok(vec![self.kernel(program)?]),
            Program::Mlir(module) => module.kernels()?,
            Program::Wgsl(module) => module.kernels()?,
        };
        all.into_iter().map(|kernel| self.configure(kernel)).collect()
    }

    fn configure(&self, kernel: Kernel) -> Result<Kernel> {
        let kernel = kernel.use_64bit_index(self.wide_index);
        match self.group_size {
            Some(size) => Ok(kernel.with_group_size(size)?),
            None => Ok(kernel),
        }
    }
}
