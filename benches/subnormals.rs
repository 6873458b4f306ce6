//! What keeping subnormals costs in f32, on a driver that flushes them.
//!
//! `MESA_SHADER_CACHE_DISABLE=true cargo bench --bench subnormals` prints a table. Each kernel is timed as it is, with the
//! flag `afn` on its arithmetic, which only lets that flush, and under fast-math.

use std::fmt::Write;
use std::time::{Duration, Instant};

use vulp::mlir::{Kernel, Module};
use vulp::{Buffer, Device};

const TURNS: usize = 21;
const FIRST_LAUNCH_TURNS: usize = 5;
const STEPS: usize = 32;
/// The side of the block of sums that a loop carries.
const BLOCK: usize = 4;

/// Stands for each op's flags, in a kernel's text.
const FLAGS: &str = "FLAGS";

/// The ops of a kernel that has `%x`, `%y` and a scalar `%a`, and gives `%result`.
fn body(name: &str) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    let mut op = |result: &str, kind: &str, left: &str, right: &str| {
        writeln!(text, "%{result} = arith.{kind} %{left}, %{right} {FLAGS} : f32")
    };
    match name {
        "saxpy" => {
            op("product", "mulf", "a", "x")?;
            op("result", "addf", "product", "y")?;
        }
        "polynomial" | "recurrence" => {
            let mut last = "x".to_owned();
            for k in 0..STEPS {
                let term = if name == "polynomial" { format!("constant{k}") } else { "y".to_owned() };
                op(&format!("product{k}"), "mulf", &last, "x")?;
                last = format!("sum{k}");
                op(&last, "addf", &format!("product{k}"), &term)?;
            }
            op("result", "mulf", &last, "a")?;
        }
        _ => return outer_products(),
    }
    let constants = (0..STEPS).map(|k| format!("%constant{k} = arith.constant {:.9} : f32\n", 1.5 / (k + 7) as f32));
    Ok(String::from_iter(constants) + &text)
}

/// The inner loop of a product of matrices, whose factors come from a buffer.
fn outer_products() -> Result<String, std::fmt::Error> {
    let sums = BLOCK * BLOCK;
    let list = |item: &dyn Fn(usize) -> String| Vec::from_iter((0..sums).map(item)).join(", ");
    let types = list(&|_| "f32".to_owned());

    let mut text = String::new();
    for k in 0..2 * BLOCK {
        writeln!(text, "%index{k} = arith.constant {k} : index")?;
    }
    writeln!(
        text,
        "%stride = arith.constant {} : index\n%end = arith.constant {} : index",
        2 * BLOCK,
        2 * BLOCK * STEPS
    )?;
    let state = list(&|k| format!("%old{k} = %x"));
    writeln!(text, "%sums:{sums} = scf.for %first = %index0 to %end step %stride iter_args({state}) -> ({types}) {{")?;
    for k in 0..2 * BLOCK {
        writeln!(
            text,
            "%at{k} = arith.addi %first, %index{k} : index\n%factor{k} = memref.load %ys[%at{k}] : memref<?xf32>"
        )?;
    }
    for k in 0..sums {
        writeln!(text, "%product{k} = arith.mulf %factor{}, %factor{} {FLAGS} : f32", k / BLOCK, BLOCK + k % BLOCK)?;
        writeln!(text, "%new{k} = arith.addf %old{k}, %product{k} {FLAGS} : f32")?;
    }
    writeln!(text, "scf.yield {} : {types}\n}}", list(&|k| format!("%new{k}")))?;
    writeln!(text, "%total0 = arith.mulf %sums#0, %a {FLAGS} : f32")?;
    for k in 1..sums {
        writeln!(text, "%total{k} = arith.addf %total{}, %sums#{k} {FLAGS} : f32", k - 1)?;
    }
    writeln!(text, "%result = arith.addf %total{}, %y {FLAGS} : f32", sums - 1)?;
    Ok(text)
}

fn kernel(name: &str, flags: &str) -> Kernel {
    let text = format!(
        "func.func @kernel(%a: f32, %xs: memref<?xf32>, %ys: memref<?xf32>, %results: memref<?xf32>) {{
            %id = gpu.global_id x
            %x = memref.load %xs[%id] : memref<?xf32>
            %y = memref.load %ys[%id] : memref<?xf32>
            {}
            memref.store %result, %results[%id] : memref<?xf32>
            return
        }}",
        body(name).unwrap().replace(FLAGS, flags)
    );
    Module::parse(&text, name).unwrap().main_kernel().unwrap()
}

/// Seeded numbers up to `scale`, of which a quarter are zeros.
fn numbers(gpu: &Device, count: usize, scale: f32) -> Result<Buffer<f32>, vulp::Error> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    gpu.upload(&Vec::from_iter((0..count).map(|_| if random.u8(..4) == 0 { 0.0 } else { scale * random.f32() })))
}

fn time(
    gpu: &Device,
    kernel: &Kernel,
    inputs: &Buffer<f32>,
    results: &mut Buffer<f32>,
) -> Result<Duration, vulp::Error> {
    let clock = Instant::now();
    gpu.launch(inputs.len(), kernel.call([0.75_f32.into(), inputs.into(), inputs.into(), results.into()])?)?;
    gpu.sync()?;
    Ok(clock.elapsed())
}

/// The time of a first launch on a new device, which has its probes' verdicts and no kernel cached.
fn first_launch(kernel: &Kernel) -> Result<Duration, vulp::Error> {
    let cache = tempfile::tempdir().unwrap();
    let gpu = Device::options().cache_dir(cache.path()).open()?;
    gpu.workarounds()?;
    time(&gpu, kernel, &numbers(&gpu, 1024, 1.0)?, &mut gpu.zeros(1024)?)
}

fn main() -> Result<(), vulp::Error> {
    let cache = tempfile::tempdir().unwrap();
    let gpu = Device::options().cache_dir(cache.path()).open()?;
    println!("{}, with the workarounds {:?}", gpu.info().name, gpu.workarounds()?);
    println!("Each time is over that of the form which flushes.\n");
    println!("| Kernel | Kept | `fast_math` | First launch | On subnormals |\n| --- | --- | --- | --- | --- |");

    for (name, count) in [("saxpy", 1 << 23), ("polynomial", 1 << 21), ("recurrence", 1 << 21), ("matmul", 1 << 17)] {
        let [flushing, keeping, fast] = ["fastmath<afn>", "", "fastmath<fast>"].map(|flags| kernel(name, flags));
        let ordinary = numbers(&gpu, count, 1.0)?;
        let tiny = numbers(&gpu, count, 1e-39)?;
        let mut results = gpu.zeros(count)?;

        // Each is compiled, and the buffers' pages are touched, before anything is timed.
        time(&gpu, &fast, &ordinary, &mut results)?;
        time(&gpu, &flushing, &ordinary, &mut results)?;
        let right = results.to_vec()?;
        time(&gpu, &keeping, &ordinary, &mut results)?;
        let is_near = |(got, right): (f32, f32)| got == right || right.abs() < 1e-30;
        assert!(results.to_vec()?.into_iter().zip(right).all(is_near), "the two forms of {name} differ");

        let trials = [(&flushing, &ordinary), (&keeping, &ordinary), (&fast, &ordinary), (&keeping, &tiny)];
        let mut least = [Duration::MAX; 4];
        for _ in 0..TURNS {
            for ((kernel, inputs), least) in trials.iter().zip(&mut least) {
                *least = time(&gpu, kernel, inputs, &mut results)?.min(*least);
            }
        }
        let [_, kept, fast, rare] = least.map(|time| time.div_duration_f64(least[0]));

        let mut first_flushing = Duration::MAX;
        let mut first_keeping = Duration::MAX;
        for _ in 0..FIRST_LAUNCH_TURNS {
            first_flushing = first_launch(&flushing)?.min(first_flushing);
            first_keeping = first_launch(&keeping)?.min(first_keeping);
        }
        let first = first_keeping.div_duration_f64(first_flushing);
        println!("| {name} | {kept:.2} | {fast:.2} | {first:.2} | {rare:.0} |");
    }
    Ok(())
}
