//! `vulp bench`: chooses among the workloads of `vulp_bench`, and times each.

mod page;
mod report;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use vulp::Math;
use vulp_bench::{Benchmark, Error, Rig, Workload};

use self::report::{Report, Row};
use crate::{DeviceFlags, Failure, Result, output, presentation};

/// Enough for a GPU's clock to rise.
const WARM_UP: Duration = Duration::from_millis(50);
/// A workload is timed for this long, and at least [`MIN_RUNS`] times.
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

/// Whether each word of `name` is in the benchmark's name.
fn is_named(benchmark: &Benchmark, name: &str) -> bool {
    name.split('.').all(|word| benchmark.name.split('.').any(|own| own == word))
}

/// The benchmarks that `names` ask for, or all if there are none.
///
/// A math function is left out if its library is not the one of `--math`, or is a libclc that is not there. A name that
/// spells out the library overrules that.
fn choose(flags: &DeviceFlags, names: &[String]) -> Result<Vec<Benchmark>> {
    let has_libclc = flags.math.is_none() && flags.finds_libclc()?;
    let is_wanted = |library: Math| match flags.math {
        Some(chosen) => library == chosen,
        None => library != Math::Libclc || has_libclc,
    };

    let mut all = Benchmark::all();
    if let Some(name) = names.iter().find(|name| !all.iter().any(|benchmark| is_named(benchmark, name))) {
        return Err(Failure::Usage(format!("no benchmark is named `{name}`. `vulp bench --list` has the names")));
    }
    all.retain(|benchmark| {
        // For a math function, this is its library.
        let last_word = benchmark.name.rsplit('.').next().unwrap_or_default();
        let is_default = last_word.parse().ok().is_none_or(is_wanted);
        let asks = |name: &String| is_named(benchmark, name) && (is_default || name.contains(last_word));
        if names.is_empty() { is_default } else { names.iter().any(asks) }
    });
    Ok(all)
}

/// The time of each run, until both `duration` and `min_runs` are reached.
fn run_for(workload: &mut Workload, duration: Duration, min_runs: usize) -> Result<Vec<Duration>, Error> {
    let start = Instant::now();
    let mut times = Vec::new();
    while times.len() < min_runs || start.elapsed() < duration {
        times.push(workload.time()?);
    }
    Ok(times)
}

fn measure(benchmark: &Benchmark, rig: &Rig) -> Result<Row, Error> {
    let mut workload = benchmark.prepare(rig)?;
    run_for(&mut workload, WARM_UP, 1)?;
    let times = run_for(&mut workload, MEASURE, MIN_RUNS)?;
    Ok(Row::new(&benchmark.name, &workload, times))
}

pub(crate) fn run(flags: &DeviceFlags, arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let chosen = choose(flags, &arguments.names)?;
    if arguments.list {
        for benchmark in chosen {
            writeln!(out, "{}", benchmark.name)?;
        }
        return Ok(());
    }

    let elements = arguments.elements.map(|count| count as usize);
    let rig = Rig::new(flags.options(), elements).map_err(|error| Failure::Work(error.to_string()))?;
    let html = arguments.html.as_deref();
    presentation::check_writable(html)?;

    let bar = presentation::progress_bar(chosen.len(), "{msg:<28} {wide_bar} {pos}/{len}");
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
    let saved = presentation::save_page(html, "vulp bench", || page::render(&report));
    let printed = output::print_report(&report, arguments.json, out);
    saved?;
    if failures.is_empty() { printed } else { Err(Failure::Work(format!("not timed:\n{}", failures.join("\n")))) }
}
