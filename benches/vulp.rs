//! Copy, six f64 functions, the modes of f64, the cost of a launch and the time to compile.

mod workloads;

use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use vulp::__private::{buffer_parameter, trace_kernel};
use vulp::Float64;
use vulp::prelude::*;
use vulp_compiler::ir::{Function, OpKind, Type};
use vulp_compiler::{LaunchShape, MathLibrary, Routine, Target};
use vulp_kernels::copy;
use vulp_libclc::Libclc;
use workloads::{ELEMENTS, FUNCTIONS, Workload};

fn open() -> Device {
    let gpu = Device::open().unwrap();
    println!("on {} ({})", gpu.info().name, gpu.info().driver);
    gpu
}

fn elementwise(c: &mut Criterion) {
    let gpu = open();
    let mut group = c.benchmark_group("f64");
    group.throughput(Throughput::Elements(ELEMENTS as u64));

    let values: Vec<f64> = (0..ELEMENTS).map(|k| k as f64).collect();
    let (from, mut to) = (gpu.upload(&values).unwrap(), gpu.zeros(ELEMENTS).unwrap());
    gpu.launch(ELEMENTS, copy(&from, &mut to)).unwrap();
    assert!(to.to_vec().unwrap() == values);
    group.bench_function("copy", |b| {
        b.iter(|| gpu.launch(ELEMENTS, copy(&from, &mut to)).and_then(|()| gpu.sync()).unwrap())
    });

    for function in &FUNCTIONS {
        let mut workload = Workload::new(&gpu, function).unwrap();
        group.bench_function(function.name, |b| b.iter(|| workload.run().unwrap()));
    }
}

/// Each of an element's trips is a product and a sum.
const TRIPS: u64 = 50;

#[kernel]
fn chain(factor: f64, x: &mut [f64]) {
    let mut y = x[global_id()];
    for _ in 0..TRIPS {
        y = y * factor + 0.1;
    }
    x[global_id()] = y;
}

fn float64_modes(c: &mut Criterion) {
    const LENGTH: usize = 1 << 14;

    let mut group = c.benchmark_group("float64");
    group.throughput(Throughput::Elements(2 * TRIPS * LENGTH as u64));
    for mode in [Float64::Emulated, Float64::DoubleFloat, Float64::F32] {
        let gpu = Device::options().float64(mode).open().unwrap();
        let mut x = gpu.upload(&[1.0; LENGTH]).unwrap();
        gpu.launch(LENGTH, chain(0.3, &mut x)).unwrap();
        assert!(x.to_vec().unwrap().iter().all(|x| (x - 0.1 / 0.7).abs() < 1e-7));
        group.bench_function(mode.to_string(), |b| {
            b.iter(|| gpu.launch(LENGTH, chain(0.3, &mut x)).and_then(|()| gpu.sync()).unwrap())
        });
    }
}

fn launch(c: &mut Criterion) {
    /// Few enough that the host never waits for room in the queue.
    const BURST: u64 = 1000;

    let gpu = open();
    let (from, mut to) = (gpu.upload(&[1.0_f32]).unwrap(), gpu.zeros(1).unwrap());
    let mut launch = || gpu.launch(1, copy(&from, &mut to)).unwrap();
    launch();
    let mut group = c.benchmark_group("launch");
    group.bench_function("and wait", |b| b.iter(|| (launch(), gpu.sync().unwrap())));
    group.throughput(Throughput::Elements(BURST)).bench_function("queue 1000", |b| {
        let mut burst = || {
            gpu.sync().unwrap();
            let start = Instant::now();
            (0..BURST).for_each(|_| launch());
            start.elapsed()
        };
        b.iter_custom(|bursts| (0..bursts).map(|_| burst()).sum())
    });
}

#[device]
fn three_functions(x: &[f64], y: &mut [f64]) {
    let i = global_id();
    y[i] = x[i].sin() * x[i].exp() + x[i].ln();
}

#[kernel]
fn first_launch(x: &[f64], y: &mut [f64]) {
    three_functions(x, y);
}

/// The three routines, loaded beforehand.
struct Preloaded([(OpKind, std::sync::Arc<Function>); 3]);

impl MathLibrary for Preloaded {
    fn routine(&self, wanted: Routine, _: Type, _: &Target) -> Result<std::sync::Arc<Function>, String> {
        self.0
            .iter()
            .find(|(known, _)| Routine::Op(*known) == wanted)
            .map(|(_, routine)| routine.clone())
            .ok_or_else(|| format!("{wanted:?}"))
    }
}

fn compile(c: &mut Criterion) {
    let cache = tempfile::tempdir().unwrap();
    let open = || Device::options().cache_dir(cache.path()).open().unwrap();
    let time_first_launch = || {
        let gpu = open();
        let (x, mut y) = (gpu.upload(&[1.0]).unwrap(), gpu.zeros(1).unwrap());
        let start = Instant::now();
        gpu.launch(1, first_launch(&x, &mut y)).and_then(|()| gpu.sync()).unwrap();
        start.elapsed()
    };
    // Runs the probes and imports libclc, which happens once on a machine.
    time_first_launch();

    let path = Device::options().find_libclc().unwrap().expect("libclc is installed");
    let (mut libclc, target) = (Libclc::open(&path, None, 0).unwrap(), Target::FAULTLESS);
    let routines = [OpKind::Sin, OpKind::Exp, OpKind::Log]
        .map(|op| (op, libclc.routine(op, Type::F64, &target, || ()).unwrap().into()));
    let kernel = trace_kernel("three", || _ = three_functions::trace(buffer_parameter(), buffer_parameter())).unwrap();
    let (library, shape) = (Preloaded(routines), LaunchShape::new(1, [1, 1]));

    let mut group = c.benchmark_group("compile");
    group.bench_function("IR to SPIR-V", |b| {
        b.iter(|| vulp_compiler::compile(&kernel, shape, &target, &library).unwrap())
    });
    group.sample_size(10).bench_function("first launch", |b| {
        let cold = |_| {
            std::fs::remove_dir_all(cache.path().join("kernels")).unwrap();
            time_first_launch()
        };
        b.iter_custom(|launches| (0..launches).map(cold).sum())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(30).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(2));
    targets = elementwise, float64_modes, launch, compile
}
criterion_main!(benches);
