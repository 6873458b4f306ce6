//! The flags that name passes, which `opt`, `run` and `compile` share. They are spelled as `mlir-opt` spells them.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};
use vulp::mlir::Pass;

const PIPELINE: &str = "pass-pipeline";
/// The flag for a file of rewrite rules.
pub(crate) const PDL: &str = "pdl";

/// `mlir-opt` has two of the passes only under a prefix.
fn alias(pass: &str) -> Option<&'static str> {
    let aliases = ["test-math-algebraic-simplification", "test-math-polynomial-approximation"];
    aliases.into_iter().find(|alias| alias.strip_prefix("test-") == Some(pass))
}

/// Whether `text`, such as `cse` or `math-expand-ops=ops=tanh`, is one of `mlir-opt`'s flags without its dashes.
pub(crate) fn is_flag(text: &str) -> bool {
    let name = text.split('=').next().unwrap_or(text);
    name == PIPELINE || Pass::names().any(|pass| pass == name || alias(pass) == Some(name))
}

/// A flag for each pass. Their order counts, which clap's derived parsers do not keep.
pub(crate) struct Passes(pub Vec<Step>);

/// What one flag asks for.
pub(crate) enum Step {
    Pass(Pass),
    Rules(PathBuf),
}

impl Step {
    fn parse(flag: &str, value: &str) -> Result<Self, vulp::Error> {
        match flag {
            PDL => Ok(Self::Rules(value.into())),
            PIPELINE => value.parse().map(Self::Pass),
            _ => format!("{flag}={value}").parse().map(Self::Pass),
        }
    }
}

impl clap::Args for Passes {
    fn augment_args(command: Command) -> Command {
        let flag =
            |name| Arg::new(name).long(name).action(ArgAction::Append).help_heading("Passes, as mlir-opt spells them");
        let pass = |name| {
            flag(name)
                .aliases(alias(name))
                .value_name("OPTIONS")
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("")
        };
        command
            .args(Pass::names().map(pass))
            .arg(flag(PIPELINE).value_name("PIPELINE"))
            .arg(flag(PDL).value_name("RULES.mlir").help("Apply these PDL patterns until none matches"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for flag in Pass::names().chain([PIPELINE, PDL]) {
            let positions = matches.indices_of(flag).unwrap_or_default();
            let values = matches.get_many::<String>(flag).unwrap_or_default();
            given.extend(positions.zip(values).map(|(position, value)| (position, flag, value)));
        }
        given.sort();

        let steps: Result<_, _> = given.into_iter().map(|(_, flag, value)| Step::parse(flag, value)).collect();
        steps.map(Self).map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
