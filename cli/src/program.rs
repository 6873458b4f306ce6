//! The file that `run` and `compile` take, in either language, and the choice of its kernels.

use vulp::mlir::{self, Kernel};
use vulp::{DeviceOptions, wgsl};

use crate::Failure;
use crate::mlir::{Input, triple};

pub(crate) enum Program {
    Mlir(mlir::Module),
    Wgsl(wgsl::Module),
}

/// Which function to launch, and how it is built.
#[derive(clap::Args)]
pub(crate) struct Choice {
    /// The function, kernel or entry point, where the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// Give `index` 64 bits instead of 32
    #[arg(long = "use-64bit-index")]
    pub wide_index: bool,

    /// The size of a workgroup, where the kernel names none [default: 64]
    #[arg(long, value_name = "X[,Y,Z]", value_parser = triple::<u32>)]
    group_size: Option<[u32; 3]>,

    /// Give a WGSL `override` a value, by its name or id
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = setting)]
    overrides: Vec<(String, f64)>,
}

fn setting(text: &str) -> Result<(String, f64), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or_default();
    let value = value.parse().ok().or(value.parse::<bool>().ok().map(f64::from));
    Ok((name.to_owned(), value.ok_or("expected a name and a number, `true` or `false`, such as size=64")?))
}

impl Choice {
    pub(crate) fn load(&self, input: &Input, options: &DeviceOptions) -> Result<Program, Failure> {
        match input.is_wgsl() {
            true => {
                let set = |module: wgsl::Module, (name, value): &(String, f64)| module.with_override(name, *value);
                Ok(Program::Wgsl(self.overrides.iter().try_fold(wgsl::Module::open(&input.file)?, set)?))
            }
            false if self.overrides.is_empty() => input.load(options).map(Program::Mlir),
            false => Err(Failure::Usage("--override is for WGSL, not MLIR".to_owned())),
        }
    }

    /// The one that is named, or else the main one.
    pub(crate) fn kernel(&self, program: &Program) -> Result<Kernel, Failure> {
        self.apply(match (program, &self.kernel) {
            (Program::Mlir(module), Some(name)) => module.kernel(name),
            (Program::Wgsl(module), Some(name)) => module.kernel(name),
            (Program::Mlir(module), None) => module.main_kernel(),
            (Program::Wgsl(module), None) => module.main_kernel(),
        }?)
    }

    /// The one that is named, or else all.
    pub(crate) fn kernels(&self, program: &Program) -> Result<Vec<Kernel>, Failure> {
        let all = match program {
            _ if self.kernel.is_some() => return Ok(vec![self.kernel(program)?]),
            Program::Mlir(module) => module.kernels(),
            Program::Wgsl(module) => module.kernels(),
        };
        all?.into_iter().map(|kernel| self.apply(kernel)).collect()
    }

    fn apply(&self, kernel: Kernel) -> Result<Kernel, Failure> {
        Ok(self.group_size.into_iter().try_fold(kernel.use_64bit_index(self.wide_index), Kernel::with_group_size)?)
    }
}
