//! `vulp check-rules`.

use std::io::Write;
use std::path::Path;

use vulp::DeviceOptions;
use vulp::pdl::{Outcome, Rules};

use crate::Failure;
use crate::mlir::read;

pub(crate) fn run(options: &DeviceOptions, file: &Path, out: &mut dyn Write) -> Result<(), Failure> {
    let checks = Rules::new(&read(file)?)?.check(options)?;
    checks.iter().try_for_each(|check| writeln!(out, "{check}"))?;
    out.flush()?;
    match checks.iter().filter(|check| !matches!(check.outcome, Outcome::Agrees { .. })).count() {
        0 => Ok(()),
        count => Err(Failure::Work(format!("{count} of {} patterns did not pass", checks.len()))),
    }
}
