//! `vulp bench`.

mod page;
mod report;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vulp::{DeviceOptions, Math};
use vulp_bench::{Benchmark, Error, Rig};

use self::report::{Report, Row};
use crate::{Failure, html, print_json};

/// Enough for a GPU's clock to rise.
const WARM_UP: Duration = Duration::from_millis(50);
const MEASURE: Duration = Duration::from_millis(150);
const MIN_RUNS: usize = 7;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Words of the names to run, such as `memory` or `sin.f64` [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Print the names, and run nothing
    #[arg(long, conflicts_with_all = ["json", "html"])]
    list: bool,

    /// The length of the buffers [default: 2^25 on a GPU, and 2^20 on a CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(16..=1 << 28))]
    elements: Option<u32>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Also write a page with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn is_named(benchmark: &Benchmark, name: &str) -> bool {
    name.split('.').all(|word| benchmark.name.split('.').any(|own| own == word))
}

impl Arguments {
    /// A math function that is not asked for by its library is left out if `takes` refuses that library.
    fn chosen(&self, takes: impl Fn(Math) -> bool) -> Result<Vec<Benchmark>, Failure> {
        let mut all = Benchmark::all();
        if let Some(name) = self.names.iter().find(|name| !all.iter().any(|benchmark| is_named(benchmark, name))) {
            return Err(Failure::Usage(format!("no benchmark is named `{name}`. `vulp bench --list` has the names")));
        }
        all.retain(|benchmark| {
            let library = benchmark.name.rsplit('.').next().unwrap_or_default();
            let is_taken = library.parse().map_or(true, &takes);
            let asks = |name: &String| is_named(benchmark, name) && (is_taken || name.contains(library));
            if self.names.is_empty() { is_taken } else { self.names.iter().any(asks) }
        });
        Ok(all)
    }
}

fn measure(benchmark: &Benchmark, rig: &Rig) -> Result<Row, Error> {
    let mut workload = benchmark.prepare(rig)?;
    let mut run_for = |duration, least| {
        let start = Instant::now();
        let mut times = Vec::new();
        while times.len() < least || start.elapsed() < duration {
            times.push(workload.time()?);
        }
        Ok::<_, Error>(times)
    };
    let times = run_for(WARM_UP, 1).and_then(|_| run_for(MEASURE, MIN_RUNS))?;
    Ok(Row::new(&benchmark.name, &workload, times))
}

pub(crate) fn run(
    options: DeviceOptions,
    math: Option<Math>,
    arguments: &Arguments,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let has_libclc = math.is_none() && options.clone().math(Math::Device).find_libclc()?.is_some();
    let chosen =
        arguments.chosen(|library| math.map_or(has_libclc || library != Math::Libclc, |own| own == library))?;
    if arguments.list {
        return Ok(chosen.iter().try_for_each(|benchmark| writeln!(out, "{}", benchmark.name))?);
    }
    let rig = Rig::new(options, arguments.elements.map(|count| count as usize));
    let rig = rig.map_err(|error| Failure::Work(error.to_string()))?;
    arguments.html.as_deref().map(html::check_writable).transpose()?;

    let style = ProgressStyle::with_template("{msg:<28} {wide_bar} {pos}/{len}").expect("the template is valid");
    let bar = ProgressBar::new(chosen.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    let mut rows = Vec::new();
    let mut failures = Vec::new();
    for benchmark in bar.wrap_iter(chosen.iter()) {
        bar.set_message(benchmark.name.clone());
        match measure(benchmark, &rig) {
            Ok(row) => rows.push(row),
            Err(error) => failures.push(format!("{}: {error}", benchmark.name)),
        }
    }

    let report = Report::new(&rig, rows);
    let saved = arguments.html.iter().try_for_each(|path| html::save(path, "vulp bench", &page::render(&report)));
    let printed = if arguments.json { print_json(&report, out) } else { report.print(out).map_err(Failure::from) };
    let printed = printed.and_then(|()| Ok(out.flush()?));
    // A reader that has seen enough must not turn a failure into success.
    saved?;
    if failures.is_empty() { printed } else { Err(Failure::Work(format!("not timed:\n{}", failures.join("\n")))) }
}
