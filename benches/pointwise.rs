//! One cheap pointwise operator against a chain of eight, GELU, and the host's cost of a warm launch.

use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use vulp::pointwise::Expr;
use vulp::{Buffer, Device};

const ELEMENTS: usize = 1 << 24;
const ROUNDS: usize = 41;

type Formula = fn(&Buffer<f32>) -> Expr<'_>;

fn one(x: &Buffer<f32>) -> Expr<'_> {
    Expr::from(x) * 1.5
}

fn eight(x: &Buffer<f32>) -> Expr<'_> {
    (-((Expr::from(x) * 1.5 + 0.25).relu() - 2.0).abs() * x).clamp_min(-3.0)
}

fn eight_on_the_host(x: f32) -> f32 {
    (-((x * 1.5 + 0.25).max(0.0) - 2.0).abs() * x).max(-3.0)
}

fn pointwise(c: &mut Criterion) {
    let gpu = Device::open().unwrap();
    println!("on {} ({})", gpu.info().name, gpu.info().driver);
    let values: Vec<f32> = (0..ELEMENTS).map(|k| (k % 1009) as f32 / 100.0 - 5.0).collect();
    let (x, mut y) = (gpu.upload(&values).unwrap(), gpu.zeros::<f32>(ELEMENTS).unwrap());
    gpu.launch(ELEMENTS, eight(&x).call(&mut y).unwrap()).unwrap();
    assert!(y.to_vec().unwrap().into_iter().eq(values.into_iter().map(eight_on_the_host)));

    let mut time = |formula: Formula| -> Duration {
        let start = Instant::now();
        gpu.launch(ELEMENTS, formula(&x).call(&mut y).unwrap()).and_then(|()| gpu.sync()).unwrap();
        start.elapsed()
    };
    // In turns, so that a change in the machine's load falls on both.
    let mut ratios: Vec<_> = (0..ROUNDS).map(|_| time(eight).div_duration_f64(time(one))).collect();
    ratios.sort_by(f64::total_cmp);
    let [lower, median, upper] = [1, 2, 3].map(|quarters| ratios[ROUNDS * quarters / 4]);
    println!("eight operators take {median:.2} times as long as one (quartiles {lower:.2} and {upper:.2})");

    let mut group = c.benchmark_group("pointwise");
    group.throughput(Throughput::Elements(ELEMENTS as u64)).sample_size(10);
    let formulas: [(&str, Formula); 4] = [
        ("one", one),
        ("eight", eight),
        ("gelu", |x| Expr::from(x).gelu()),
        ("gelu.tanh", |x| Expr::from(x).gelu_tanh()),
    ];
    for (name, formula) in formulas {
        group.bench_function(name, |b| b.iter(|| time(formula)));
    }
    group.finish();
    c.bench_function("pointwise/call of eight", |b| b.iter(|| drop(eight(&x).call(&mut y).unwrap())));
}

criterion_group!(benches, pointwise);
criterion_main!(benches);
