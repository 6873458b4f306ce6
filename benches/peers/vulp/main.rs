//! vulp's side of the comparison with peers. With the argument `by-hand`, it is GLSL and bare Vulkan instead.

mod by_hand;
#[path = "../side.rs"]
mod side;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use bytemuck::{Pod, pod_collect_to_vec};
use side::{FACTOR, Job, LAUNCHES, Way, timed};
use vulp::prelude::*;
use vulp::{Element, Error, Operation};
use vulp_kernels::{copy, inclusive_scan, matmul, saxpy, softmax, sum};

/// `run` gets both inputs, and leaves its result in the second buffer or the third.
fn way<T: Element + Pod>(
    gpu: &Device,
    job: &Job,
    result: usize,
    mut run: impl FnMut(&Device, &mut [Buffer<T>; 3]) -> Duration + 'static,
) -> Vec<Way> {
    let [x, y] = job.inputs.each_ref().map(|bytes| gpu.upload(&pod_collect_to_vec::<_, T>(bytes)).unwrap());
    let out = gpu.zeros(x.len()).unwrap();
    let buffers = Rc::new(RefCell::new([x, y, out]));
    let gpu = gpu.clone();
    let results = buffers.clone();
    vec![Way {
        label: gpu.math().to_string(),
        run: Box::new(move || run(&gpu, &mut buffers.borrow_mut())),
        result: Box::new(move || pod_collect_to_vec(&results.borrow()[result].to_vec().unwrap())),
    }]
}

fn finished(gpu: &Device, work: impl FnOnce() -> Result<(), Error>) -> Duration {
    timed(|| work().and_then(|()| gpu.sync()).unwrap())
}

fn apply<T: Element + Pod>(gpu: &Device, job: &Job, operation: Operation) -> Vec<Way> {
    way::<T>(gpu, job, 2, move |gpu, [x, y, out]| {
        finished(gpu, || gpu.launch(out.len(), operation.call(&[&*x, &*y][..operation.arity()], out)?))
    })
}

#[kernel]
fn three_functions(x: &[f64], y: &mut [f64]) {
    let i = global_id();
    y[i] = x[i].sin() * x[i].exp() + x[i].ln();
}

/// It gets the length of a row too.
type Work = fn(&Device, &mut [Buffer<f32>; 3], usize) -> Result<(), Error>;

fn load(gpu: &Device, job: &Job) -> Vec<Way> {
    let side = job.side;
    let floats =
        |result, work: Work| way(gpu, job, result, move |gpu, buffers| finished(gpu, || work(gpu, buffers, side)));
    match job.name.split_once('.').unwrap_or((&job.name, "")) {
        ("copy", _) => floats(2, |gpu, [x, _, out], _| gpu.launch(x.len(), copy(x, out))),
        ("saxpy", _) => floats(1, |gpu, [x, y, _], _| gpu.launch(x.len(), saxpy(FACTOR, x, y))),
        ("sum", _) => floats(2, |gpu, [x, _, out], _| out.write(0, &[sum(gpu, x)?])),
        ("scan", _) => floats(2, |gpu, [x, _, out], _| inclusive_scan(gpu, x, out)),
        ("softmax", _) => floats(2, |gpu, [x, _, out], side| softmax(gpu, x, side, out)),
        ("matmul", _) => floats(2, |gpu, [x, y, out], side| matmul(gpu, x, y, [side; 3], out)),
        ("wait", _) => floats(1, |gpu, [x, y, _], _| {
            (0..LAUNCHES).try_for_each(|_| gpu.launch(1, saxpy(1.0, x, y)).and_then(|()| gpu.sync()))
        }),
        ("queue", _) => way::<f32>(gpu, job, 1, |gpu, [x, y, _]| {
            let time = timed(|| (0..LAUNCHES).for_each(|_| gpu.launch(1, saxpy(1.0, x, y)).unwrap()));
            gpu.sync().map(|()| time).unwrap()
        }),
        // Only the first run in a process counts.
        ("first", _) => way(gpu, job, 2, |gpu, [x, _, out]| finished(gpu, || gpu.launch(1, three_functions(x, out)))),
        (function, "f32") => apply::<f32>(gpu, job, function.parse().unwrap()),
        (function, _) => apply::<f64>(gpu, job, function.parse().unwrap()),
    }
}

fn main() {
    let gpu = Device::open().unwrap();
    let load = if std::env::args().any(|argument| argument == "by-hand") { by_hand::load } else { load };
    // numba-vulkan's probes are not timed either.
    gpu.probes().unwrap();
    side::serve(&gpu.info().name, |job| load(&gpu, job));
}
