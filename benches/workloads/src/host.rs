//! What the host waits for: transfers, launches and the compilers.

use vulp::Device;
use vulp::mlir::{Compiled, Kernel, Module};
use vulp_kernels::saxpy;

use crate::{Amount, Benchmark, Result, Rig, Workload, check, check_equal, timed};

pub(crate) fn all() -> Vec<Benchmark> {
    vec![
        Benchmark::new("transfer.upload", |rig| transfer(rig, true)),
        Benchmark::new("transfer.download", |rig| transfer(rig, false)),
        // Few enough that the host never waits for room in the queue.
        Benchmark::new("launch.queue", |rig| launches(rig, 1000, false)),
        Benchmark::new("launch.wait", |rig| launches(rig, 100, true)),
        Benchmark::new("compile.spirv", to_spirv),
        Benchmark::new("compile.first_launch", first_launch),
    ]
}

fn transfer(rig: &Rig, is_upload: bool) -> Result<Workload> {
    let gpu = rig.gpu.clone();
    let x = rig.floats(1);
    let mut buffer = gpu.upload(&x)?;
    check_equal(&buffer.to_vec()?, x.iter().copied())?;
    Ok(Workload::on_host(Amount::Bytes(4 * x.len() as u64), move || match is_upload {
        true => timed(|| buffer.write(0, &x).and_then(|()| gpu.sync())),
        false => timed(|| buffer.to_vec()),
    }))
}

fn launches(rig: &Rig, count: u16, waits: bool) -> Result<Workload> {
    let gpu = rig.gpu.clone();
    let one = rig.gpu.upload(&[1.0_f32])?;
    let mut total = rig.gpu.zeros(1)?;
    let mut workload = Workload::on_host(Amount::Calls(count.into()), move || {
        total.write(0, &[0.0])?;
        let mut launch = || gpu.launch(1, saxpy(1.0, &one, &mut total));
        let time =
            timed(|| (0..count).try_for_each(|_| launch().and_then(|()| if waits { gpu.sync() } else { Ok(()) })))?;
        check_equal(&total.to_vec()?, [count.into()]).map(|()| time)
    });
    workload.time().map(|_| workload)
}

/// A kernel with three f64 functions. A new `constant` makes it one that no cache has, be it the driver's.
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
fn launch_new(gpu: &Device) -> Result<std::time::Duration> {
    let constant = fastrand::f64();
    let mut x = gpu.upload(&[1.0])?;
    let kernel = three_functions(constant)?;
    let time = timed(|| gpu.launch(1, kernel.call([(&mut x).into()])?).and_then(|()| gpu.sync()))?;
    let shifted = 1.0 + constant;
    let right = shifted.sin() * shifted.exp() + shifted.ln();
    check(&x.to_vec()?, [right], |got: f64, right| (got - right).abs() < 1e-5).map(|()| time)
}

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

fn to_spirv(rig: &Rig) -> Result<Workload> {
    first_launch(rig)?;
    let gpu = rig.gpu.clone();
    let kernels = [three_functions(0.5)?];
    Ok(Workload::on_host(Amount::Calls(1), move || timed(|| Compiled::for_device(&gpu, &kernels))))
}
