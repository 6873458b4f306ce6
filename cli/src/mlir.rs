//! The arguments that `opt`, `run` and `compile` share.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command};
use vulp::DeviceOptions;
use vulp::mlir::{Module, Pass};
use vulp::pdl::Rules;

use crate::Failure;

const PIPELINE: &str = "pass-pipeline";
const PDL: &str = "pdl";

/// `mlir-opt` has these two passes only under a prefix.
fn test_name(name: &str) -> Option<&'static str> {
    ["test-math-algebraic-simplification", "test-math-polynomial-approximation"]
        .into_iter()
        .find(|alias| alias[5..] == *name)
}

/// Lets clap take `-cse` for `--cse`, as `mlir-opt` does, and `-inf` among `run`'s arguments for a value.
pub(crate) fn respelled(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut is_in_run = false;
    let respell = |argument: OsString| {
        is_in_run |= argument == "run";
        let Some(rest) = argument.to_str().and_then(|text| text.strip_prefix('-')) else { return argument };
        let name = rest.split('=').next().unwrap_or(rest);
        if name == PIPELINE || Pass::names().any(|pass| pass == name || test_name(pass) == Some(name)) {
            format!("--{rest}").into()
        } else if is_in_run && rest.split(',').all(|item| item.trim().parse::<f64>().is_ok()) {
            format!(" -{rest}").into()
        } else {
            argument
        }
    };
    arguments.map(respell).collect()
}

/// A flag for each pass. Their order counts, which clap's derived parsers do not keep.
struct Passes(Vec<Step>);

enum Step {
    Pass(Pass),
    Rules(PathBuf),
}

impl clap::Args for Passes {
    fn augment_args(command: Command) -> Command {
        let flag =
            |name| Arg::new(name).long(name).action(ArgAction::Append).help_heading("Passes, as mlir-opt spells them");
        let pass = |name| {
            flag(name)
                .aliases(test_name(name))
                .value_name("OPTIONS")
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("")
        };
        let rules = flag(PDL).value_name("RULES.mlir").help("Apply these PDL patterns until none matches");
        command.args(Pass::names().map(pass)).arg(flag(PIPELINE).value_name("PIPELINE")).arg(rules)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for name in Pass::names().chain([PIPELINE, PDL]) {
            let values = matches.get_many::<String>(name).into_iter().flatten();
            given.extend(
                matches.indices_of(name).into_iter().flatten().zip(values).map(|(place, value)| (place, name, value)),
            );
        }
        given.sort();
        let step = |(_, name, value): (usize, &str, &String)| match name {
            PDL => Ok(Step::Rules(value.into())),
            PIPELINE => value.parse().map(Step::Pass),
            _ => format!("{name}={value}").parse().map(Step::Pass),
        };
        given
            .into_iter()
            .map(step)
            .collect::<Result<_, _>>()
            .map(Self)
            .map_err(|error| clap::Error::raw(clap::error::ErrorKind::InvalidValue, error))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|passes| *self = passes)
    }
}

#[derive(clap::Args)]
pub(crate) struct Input {
    /// MLIR text, or `-` for standard input. `run` and `compile` take a .wgsl file too
    #[arg(value_name = "FILE")]
    pub file: PathBuf,

    #[command(flatten)]
    passes: Passes,

    /// List on standard error which pattern of --pdl fired where
    #[arg(long, requires = PDL)]
    pdl_trace: bool,
}

impl Input {
    /// The files of `--pdl`.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &Path> {
        self.passes.0.iter().filter_map(|step| if let Step::Rules(path) = step { Some(path.as_path()) } else { None })
    }

    pub(crate) fn is_wgsl(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl"))
    }

    /// A shader is no module for passes to run on, so its rules go to `options`, and meet it as a kernel.
    pub(crate) fn with_shader_rules(&self, options: DeviceOptions) -> Result<DeviceOptions, Failure> {
        match &self.passes.0[..] {
            _ if !self.is_wgsl() => Ok(options),
            [] => Ok(options),
            [Step::Rules(path)] => Ok(options.rules(self.open_rules(path)?)),
            _ => Err(Failure::Usage("passes are for MLIR. WGSL takes none, and one --pdl at most".to_owned())),
        }
    }

    fn open_rules(&self, path: &Path) -> Result<Rules, vulp::Error> {
        let rules = Rules::open(path)?;
        Ok(if self.pdl_trace { rules.on_firing(|firing| eprintln!("{firing}")) } else { rules })
    }

    /// The module, after the passes.
    pub(crate) fn load(&self, options: &DeviceOptions) -> Result<Module, Failure> {
        if self.is_wgsl() {
            return Err(Failure::Usage(
                "this command reads MLIR. `vulp compile --emit mlir` shows what WGSL becomes".to_owned(),
            ));
        }
        let pass = |step: &Step| match step {
            Step::Pass(pass) => Ok(pass.clone()),
            Step::Rules(path) => self.open_rules(path).map(Pass::from),
        };
        let module = read(&self.file)?;
        let passes = self.passes.0.iter().map(pass).collect::<Result<Vec<_>, _>>()?;
        Ok(if passes.is_empty() { module } else { module.optimized(&passes, options)? })
    }
}

/// `-` is standard input.
pub(crate) fn read(file: &Path) -> Result<Module, vulp::Error> {
    if file == Path::new("-") { Module::read(io::stdin().lock(), "<stdin>") } else { Module::open(file) }
}

/// Up to three counts. The rest are 1.
pub(crate) fn triple<T: std::str::FromStr + From<u8>>(text: &str) -> Result<[T; 3], String> {
    let parts = text.split(',').map(|part| part.trim().parse().ok());
    let counts: Option<Vec<T>> = parts.chain((text.split(',').count()..3).map(|_| Some(1.into()))).collect();
    counts
        .and_then(|counts| counts.try_into().ok())
        .ok_or_else(|| "expected one to three whole numbers, such as 8,8".to_owned())
}

/// Writes to the file `path`, or without one to `out`.
pub(crate) fn emit(bytes: &[u8], path: Option<&Path>, out: &mut dyn Write) -> Result<(), Failure> {
    match path.filter(|&path| path != Path::new("-")) {
        Some(path) => std::fs::write(path, bytes)
            .map_err(|error| Failure::Work(format!("cannot write {}: {error}", path.display()))),
        None => Ok(out.write_all(bytes)?),
    }
}
