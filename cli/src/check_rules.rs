//! `vulp check-rules`: looks for a counterexample to each PDL pattern of a file.

use std::io::Write;
use std::path::Path;

use vulp::pdl::{Outcome, Rules};

use crate::program::read_mlir;
use crate::{DeviceFlags, Failure, Result};

pub(crate) fn run(flags: &DeviceFlags, file: &Path, out: &mut dyn Write) -> Result<()> {
    let checks = Rules::new(&read_mlir(file)?)?.check(&flags.options())?;
    for check in &checks {
        writeln!(out, "{check}")?;
    }
    out.flush()?;

    let failed = checks.iter().filter(|check| !matches!(check.outcome, Outcome::Agrees { .. })).count();
    if failed > 0 {
        return Err(Failure::Work(format!("{failed} of {} patterns did not pass", checks.len())));
    }
    Ok(())
}
