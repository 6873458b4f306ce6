//! `vulp accuracy`: measures each math function in each type, and fails if one is past its limit of error.

mod page;
mod report;

use std::io::Write;
use std::path::PathBuf;

use vulp::{Device, Math};
use vulp_accuracy::{Error, FloatType, Function, Inputs, Measurement, Subject, measure};

use self::report::Report;
use crate::{DeviceFlags, Failure, Result, output, presentation};

/// How many steps of the progress bar one measurement takes.
const STEPS: usize = 1000;

/// The functions that one name stands for. Clap would take a `Vec<Vec<_>>` that is spelled out for groups of values.
type Functions = Vec<Function>;

/// One thing to measure.
type Job = (Function, FloatType);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// C library names such as `sin` or `pow` [default: all]
    #[arg(value_name = "FUNCTION", value_parser = parse_functions)]
    functions: Vec<Functions>,

    /// f16, bf16, f32 or f64 [default: all]
    #[arg(long = "type", value_name = "T", value_parser = parse_type)]
    ty: Option<FloatType>,

    /// How many seeded inputs to try, besides special values and hard cases
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    samples: usize,

    /// Try every input, wherever there are at most 2^32
    #[arg(long, conflicts_with = "samples")]
    exhaustive: bool,

    /// Measure `vulp::math` on the CPU, and no device
    #[arg(long, conflicts_with_all = ["device", "math", "float64"])]
    host: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Also write a page that plots error against input, for every library unless --math names one
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn parse_functions(name: &str) -> Result<Functions, String> {
    let functions = Function::named(name);
    if functions.is_empty() {
        let known: Vec<_> = Function::all().map(Function::name).collect();
        return Err(format!("expected one of {}", known.join(", ")));
    }
    Ok(functions)
}

fn parse_type(name: &str) -> Result<FloatType, &'static str> {
    FloatType::ALL.iter().copied().find(|ty| ty.to_string() == name).ok_or("expected `f16`, `bf16`, `f32` or `f64`")
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if let Error::Device(error) = error { error.into() } else { Self::Usage(error.to_string()) }
    }
}

impl Arguments {
    fn inputs(&self) -> Inputs {
        if self.exhaustive { Inputs::Exhaustive } else { Inputs::Samples(self.samples) }
    }

    /// What was asked for. A function that is named must be measurable in some type.
    fn jobs(&self) -> Result<Vec<Job>, Error> {
        if self.functions.is_empty() {
            return self.measurable(Function::all());
        }
        let mut jobs = Vec::new();
        for function in self.functions.concat() {
            jobs.extend(self.measurable([function])?);
        }
        Ok(jobs)
    }

    /// Each of `functions` in each type, but for those that cannot be measured. If that leaves none, the last one's reason.
    fn measurable(&self, functions: impl IntoIterator<Item = Function>) -> Result<Vec<Job>, Error> {
        let types = self.ty.as_ref().map_or(FloatType::ALL, std::slice::from_ref);
        let mut jobs = Vec::new();
        let mut refusal = None;
        for function in functions {
            for &ty in types {
                if self.host && matches!(ty, FloatType::F16 | FloatType::Bf16) {
                    refusal = Some(Error::NotOnHost(ty));
                } else if let Err(error) = self.inputs().blocks(function, ty) {
                    refusal = Some(error);
                } else {
                    jobs.push((function, ty));
                }
            }
        }
        match refusal {
            Some(error) if jobs.is_empty() => Err(error),
            _ => Ok(jobs),
        }
    }

    /// The device, opened once for each library that is to be measured.
    fn devices(&self, flags: &DeviceFlags) -> Result<Vec<Device>, vulp::Error> {
        if self.host {
            return Ok(Vec::new());
        }
        if self.html.is_none() || flags.math.is_some() {
            return Ok(vec![flags.options().open()?]);
        }
        let libraries: &[Math] = if flags.finds_libclc()? {
            &[Math::Native, Math::Libclc, Math::Device]
        } else {
            &[Math::Native, Math::Device]
        };
        libraries.iter().map(|&math| flags.options().math(math).open()).collect()
    }
}

/// Measures each job on each subject, behind a progress bar.
fn measure_all(jobs: &[Job], subjects: &[Subject<'_>], inputs: Inputs) -> Result<Vec<Measurement>> {
    let template = "{msg:<20} {wide_bar} {percent:>3}%  {eta} left";
    let bar = presentation::progress_bar(jobs.len() * subjects.len() * STEPS, template);
    let mut measurements = Vec::new();
    for &(function, ty) in jobs {
        bar.set_message(format!("{} {ty}", function.name()));
        for &subject in subjects {
            let done = measurements.len() as f64;
            let progress = |share: f64| bar.set_position(((done + share) * STEPS as f64) as u64);
            measurements.push(measure(subject, function, ty, inputs, progress)?);
        }
    }
    Ok(measurements)
}

pub(crate) fn run(flags: &DeviceFlags, arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let jobs = arguments.jobs()?;
    let devices = arguments.devices(flags)?;
    let html = arguments.html.as_deref();
    presentation::check_writable(html)?;

    let subjects = if arguments.host { vec![Subject::Host] } else { devices.iter().map(Subject::Device).collect() };
    let measurements = measure_all(&jobs, &subjects, arguments.inputs())?;

    let report = Report::new(devices.first(), &measurements);
    let saved = presentation::save_page(html, "vulp accuracy", || page::render(&report));
    let printed = output::print_report(&report, arguments.json, out);
    saved?;

    let failed = report.functions.iter().filter(|row| !row.within_limit);
    let failed: Vec<_> = failed.map(|row| format!("{} {} in {}", row.math, row.name, row.ty)).collect();
    if failed.is_empty() { printed } else { Err(Failure::Work(format!("past the limit: {}", failed.join(", ")))) }
}
