//! The workloads of `vulp bench`, under criterion.

use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use vulp_bench::{Benchmark, Rig};

fn all(criterion: &mut Criterion) {
    let rig = Rig::new(vulp::Device::options(), None).unwrap();
    println!("on {} ({})", rig.gpu.info().name, rig.gpu.info().driver);
    for benchmark in Benchmark::all() {
        let (group, rest) = benchmark.name.split_once('.').unwrap();
        let mut prepared = None;
        criterion.benchmark_group(group).sampling_mode(SamplingMode::Flat).bench_function(rest, |bencher| {
            // It is prepared only now, so that one which is filtered out costs nothing.
            let workload = prepared.get_or_insert_with(|| benchmark.prepare(&rig).unwrap());
            bencher.iter_custom(|runs| (0..runs).map(|_| workload.time().unwrap()).sum())
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = all
}
criterion_main!(benches);
