//! `vulp accuracy`.

mod page;
mod report;

use std::io::Write;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vulp::{Device, DeviceOptions, Math};
use vulp_accuracy::{Error, FloatType, Function, Inputs, Measurement, Subject, measure};

use self::report::Report;
pub(crate) use self::report::ulps;
use crate::{Failure, html, print_json};

/// Steps of the progress bar to a measurement.
const STEPS: u64 = 1000;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// C library names such as `sin` or `pow` [default: all]
    #[arg(value_name = "FUNCTION", value_parser = functions)]
    functions: Vec<Named>,

    /// f16, bf16, f32 or f64 [default: all]
    #[arg(long = "type", value_name = "T", value_parser = float_type)]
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

#[derive(Clone)]
struct Named(Vec<Function>);

fn functions(name: &str) -> Result<Named, String> {
    let known = || Function::all().map(Function::name).collect::<Vec<_>>().join(", ");
    Some(Named(Function::named(name)))
        .filter(|named| !named.0.is_empty())
        .ok_or_else(|| format!("expected one of {}", known()))
}

fn float_type(name: &str) -> Result<FloatType, &'static str> {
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

    /// What was asked for. What is only implied by a default, and cannot be measured, is left out.
    fn jobs(&self) -> Result<Vec<(Function, FloatType)>, Error> {
        let named: Vec<_> = self.functions.iter().flat_map(|named| named.0.iter().copied()).collect();
        let types = self.ty.as_ref().map_or(FloatType::ALL, std::slice::from_ref);
        let check = |function, ty| match ty {
            FloatType::F16 | FloatType::Bf16 if self.host => Err(Error::NotOnHost(ty)),
            _ => self.inputs().blocks(function, ty).map(|_| (function, ty)),
        };
        let mut jobs = Vec::new();
        let mut refusal = Ok(());
        for function in if named.is_empty() { Function::all().collect() } else { named.clone() } {
            let before = jobs.len();
            for &ty in types {
                check(function, ty).map_or_else(|error| refusal = Err(error), |job| jobs.push(job));
            }
            if jobs.len() == before && !named.is_empty() {
                refusal.clone()?;
            }
        }
        if jobs.is_empty() { refusal.map(|()| jobs) } else { Ok(jobs) }
    }

    fn devices(&self, options: DeviceOptions, is_math_chosen: bool) -> Result<Vec<Device>, vulp::Error> {
        if self.host {
            return Ok(Vec::new());
        }
        if self.html.is_none() || is_math_chosen {
            return Ok(vec![options.open()?]);
        }
        let libclc = options.clone().math(Math::Device).find_libclc()?.map(|_| Math::Libclc);
        [Math::Native]
            .into_iter()
            .chain(libclc)
            .chain([Math::Device])
            .map(|math| options.clone().math(math).open())
            .collect()
    }
}

pub(crate) fn run(
    options: DeviceOptions,
    is_math_chosen: bool,
    arguments: &Arguments,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let jobs = arguments.jobs()?;
    let devices = arguments.devices(options, is_math_chosen)?;
    arguments.html.as_deref().map(html::check_writable).transpose()?;

    let subjects: Vec<_> = devices.iter().map(Subject::Device).chain(arguments.host.then_some(Subject::Host)).collect();
    let style =
        ProgressStyle::with_template("{msg:<20} {wide_bar} {percent:>3}%  {eta} left").expect("the template is valid");
    let bar = ProgressBar::new((jobs.len() * subjects.len()) as u64 * STEPS);
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    let mut measurements = Vec::<Measurement>::new();
    for (&(function, ty), &subject) in jobs.iter().flat_map(|job| subjects.iter().map(move |subject| (job, subject))) {
        bar.set_message(format!("{} {ty}", function.name()));
        let start = measurements.len() as u64 * STEPS;
        let progress = |share: f64| bar.set_position(start + (share * STEPS as f64) as u64);
        measurements.push(measure(subject, function, ty, arguments.inputs(), progress)?);
    }
    drop(bar);

    let report = Report::new(devices.first(), &measurements);
    let saved = arguments
        .html
        .iter()
        .try_for_each(|path| html::save(path, "vulp accuracy", &page::render(&report, &measurements)));
    let printed = if arguments.json { print_json(&report, out) } else { report.print(out).map_err(Failure::from) };
    let printed = printed.and_then(|()| Ok(out.flush()?));
    let failed = measurements.iter().filter(|found| !found.is_within_limit());
    let failed: Vec<_> =
        failed.map(|found| format!("{} {} in {}", found.library, found.function.name(), found.ty)).collect();
    // A reader that has seen enough must not turn a failure into success.
    saved?;
    if failed.is_empty() { printed } else { Err(Failure::Work(format!("past the limit: {}", failed.join(", ")))) }
}
