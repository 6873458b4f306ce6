//! `vulp probe`.

use std::io::Write;

use vulp::{DeviceOptions, ProbeStatus};

use crate::{Failure, print_json};

pub(crate) fn run(options: DeviceOptions, json: bool, out: &mut impl Write) -> Result<(), Failure> {
    let device = options.open()?;
    let report = device.probes()?;
    if json {
        return print_json(report, out);
    }

    writeln!(out, "{}, {}\n", report.device.name, report.device.driver)?;
    writeln!(out, "{:<15}{:<13}workaround", "probe", "driver")?;
    for verdict in &report.probes {
        let workaround = match (&verdict.workaround, verdict.repaired) {
            (Some(name), true) => format!("{name}, which repairs it"),
            (Some(name), false) => format!("{name}, which does NOT repair it"),
            (None, _) if verdict.status == ProbeStatus::Wrong => "none that this device can run".to_owned(),
            (None, _) => "-".to_owned(),
        };
        writeln!(out, "{:<15}{:<13}{workaround}", verdict.name, format!("{:?}", verdict.status).to_lowercase())?;
    }
    let in_use = device.workarounds()?.join(", ");
    Ok(writeln!(out, "\nworkarounds in use: {}", if in_use.is_empty() { "none" } else { &in_use })?)
}
