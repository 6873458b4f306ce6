//! What the host waits for: transfers, launches and the compilers.

use std::time::Duration;

use vulp::mlir::{Compiled, Kernel, Module};
use vulp::{Buffer, Device};
use vulp_kernels::saxpy;

use crate::{Amount, Benchmark, Result, Rig, Workload, check, is_equal, timed};

pub(crate) fn all() -> Vec<Benchmark> {
    vec![
        Benchmark::new("transfer.upload", |rig| transfer(rig, upload)),
        Benchmark::new("transfer.download", |rig| transfer(rig, |_, _, buffer| buffer.to_vec().map(drop))),
        // Few enough that the host never waits for room in the queue.
        Benchmark::new("launch.queue", |rig| launches(rig, 1000, |_| Ok(()))),
        Benchmark::new("launch.wait", |rig| launches(rig, 100, Device::sync)),
        Benchmark::new("compile.spirv", to_spirv),
        Benchmark::new("compile.first_launch", first_launch),
    ]
}

/// Moves data between the host and a buffer.
type Transfer = fn(&Device, &[f32], &mut Buffer<f32>) -> Result<(), vulp::Error>;

fn transfer(rig: &Rig, copy: Transfer) -> Result<Workload> {
    let gpu = rig.gpu.clone();
    let x = rig.floats(1);
    let mut buffer = gpu.upload(&x)?;
    check(&buffer.to_vec()?, x.iter().copied(), is_equal)?;
    Ok(Workload::on_host(Amount::Bytes(4 * x.len() as u64), move || timed(|| copy(&gpu, &x, &mut buffer))))
}

fn upload(gpu: &Device, x: &[f32], buffer: &mut Buffer<f32>) -> Result<(), vulp::Error> {
    buffer.write(0, x)?;
    gpu.sync()
}

/// Times `count` launches of one invocation, each followed by `after_each`.
fn launches(rig: &Rig, count: u16, after_each: fn(&Device) -> Result<(), vulp::Error>) -> Result<Workload> {
    let gpu = rig.gpu.clone();
    let one = gpu.upload(&[1.0_f32])?;
    let mut total = gpu.zeros(1)?;
    let mut workload = Workload::on_host(Amount::Calls(count.into()), move || {
        total.write(0, &[0.0])?;
        let time = timed(|| {
            for _ in 0..count {
                gpu.launch(1, saxpy(1.0, &one, &mut total))?;
                after_each(&gpu)?;
            }
            Ok(())
        })?;
        check(&total.to_vec()?, [count.into()], is_equal)?;
        Ok(time)
    });
    // The first run compiles the kernel.
    workload.time()?;
    Ok(workload)
}

/// A kernel with three f64 functions. A new `constant` makes it one that no cache has, not even the driver's.
fn three_functions(constant: f64) -> Result<Kernel> {
    let text = format!(
        "func.func @three(%x: memref<?xf64>) {{
            %i = gpu.global_id x
            %value = memref.load %x[%i] : memref<?xf64>
            %constant = arith.constant {constant:.17e} : f64
            %shifted = arith.addf %value, %constant : f64
            %sin = math.sin %shifted : f64
            %exp = math.exp %shifted : f64
            %log = math.log %shifted : f64
            %product = arith.mulf %sin, %exp : f64
            %sum = arith.addf %product, %log : f64
            memref.store %sum, %x[%i] : memref<?xf64>
            return
        }}"
    );
    Ok(Module::parse(&text, "three.mlir")?.main_kernel()?)
}

/// Launches a kernel that is new to `gpu`, and checks its result.
fn launch_new(gpu: &Device) -> Result<Duration> {
    let constant = fastrand::f64();
    let mut x = gpu.upload(&[1.0])?;
    let kernel = three_functions(constant)?;
    let time = timed(|| {
        gpu.launch(1, kernel.call([(&mut x).into()])?)?;
        gpu.sync()
    })?;

    let shifted = 1.0 + constant;
    let expected = shifted.sin() * shifted.exp() + shifted.ln();
    check(&x.to_vec()?, [expected], |got: f64, expected| (got - expected).abs() < 1e-5)?;
    Ok(time)
}

/// Times a new kernel from its IR to its result, the driver's compiler included.
fn first_launch(rig: &Rig) -> Result<Workload> {
    let cache = tempfile::tempdir()?;
    let gpu = rig.options.clone().cache_dir(cache.path()).open()?;
    // This runs the probes and imports the library, which happens once on a machine.
    launch_new(&gpu)?;
    Ok(Workload::on_host(Amount::Calls(1), move || {
        let _kept_until_the_end = &cache;
        launch_new(&gpu)
    }))
}

/// Times vulp's compiler alone.
fn to_spirv(rig: &Rig) -> Result<Workload> {
    // This checks that the kernel computes what it should.
    first_launch(rig)?;
    let gpu = rig.gpu.clone();
    let kernels = [three_functions(0.5)?];
    Ok(Workload::on_host(Amount::Calls(1), move || timed(|| Compiled::for_device(&gpu, &kernels))))
}
