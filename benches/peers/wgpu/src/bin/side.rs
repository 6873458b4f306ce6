//! wgpu's side of the comparison. Its shaders have no bounds checks, and their workgroup memory is not cleared.

#[path = "../../../side.rs"]
mod side;

use std::rc::Rc;

use side::{FACTOR, Job, LAUNCHES, Way, timed};
use vulp_wgpu_peer::Gpu;
use wgpu::{BindGroup, Buffer, BufferUsages, ComputePipeline};

const WGSL: &str = concat!(
    include_str!("../../shaders/common.wgsl"),
    include_str!("../../shaders/elementwise.wgsl"),
    include_str!("../../shaders/sums.wgsl"),
    include_str!("../../shaders/softmax.wgsl"),
    include_str!("../../shaders/matmul.wgsl"),
);

/// A dispatch, and its number of workgroups.
type Step = (ComputePipeline, BindGroup, u32);

/// An entry point, the size of its workgroups, and the vec4s that each invocation takes.
type Setting = (&'static str, usize, usize);

fn settings(job: &str) -> Vec<Setting> {
    let sized =
        |entry, items: &[usize]| items.iter().flat_map(|&items| [(entry, 64, items), (entry, 256, items)]).collect();
    match job {
        "copy" => sized("copy", &[1]),
        "saxpy" => vec![("saxpy", 64, 1), ("saxpy", 256, 1), ("saxpy", 1024, 1), ("saxpy_floats", 256, 1)],
        "sin.f32" => sized("sines", &[1]),
        "sum" => sized("totals", &[8, 32]),
        "scan" => sized("scan", &[8, 32]),
        "softmax" => [8, 32, 64, 256].map(|size| ("softmax", size, 1)).into(),
        "matmul" => vec![("matmul_direct", 256, 1), ("matmul_tiled", 256, 1)],
        "queue" | "wait" => vec![("saxpy_floats", 1, 1)],
        _ => Vec::new(),
    }
}

fn steps(gpu: &Gpu, job: &Job, (entry, size, items): Setting) -> (Vec<Step>, Buffer) {
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(WGSL.into()) };
    // SAFETY: the shaders stay inside their buffers, and their loops end.
    let module = unsafe { gpu.device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked()) };
    let factor = if job.name == "saxpy" { FACTOR.into() } else { 1.0 };
    let constants = [("GROUP", size as f64), ("ITEMS", items as f64), ("SIDE", job.side as f64), ("FACTOR", factor)];
    let step = |entry, buffers: &[(u32, &Buffer)], groups: usize| {
        let pipeline = gpu.pipeline(&module, Some(entry), &constants, false);
        let bound = gpu.bind(&pipeline, 0, buffers.iter().copied());
        (pipeline, bound, groups as u32)
    };
    let upload = |bytes: &[u8]| gpu.upload(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let [x, y] = job.inputs.each_ref().map(|bytes| upload(bytes));
    let out = upload(&job.inputs[1]);
    let count = job.inputs[0].len() / 4;
    let blocks = count.div_ceil(4 * size * items);
    let [totals, starts] = [(); 2].map(|()| upload(&vec![0; 4 * blocks.next_multiple_of(4)]));
    let first_totals = || step("totals", &[(0, &x), (2, &totals)], blocks);
    let steps = match entry {
        "totals" => vec![first_totals(), step(entry, &[(0, &totals), (2, &out)], 1)],
        "scan" => vec![
            first_totals(),
            step(entry, &[(0, &totals), (1, &y), (2, &starts)], 1),
            step(entry, &[(0, &x), (1, &starts), (2, &out)], blocks),
        ],
        "softmax" => vec![step(entry, &[(0, &x), (2, &out)], count / job.side)],
        "matmul_direct" | "matmul_tiled" => vec![step(entry, &[(0, &x), (1, &y), (2, &out)], count / (64 * 64))],
        "saxpy_floats" => vec![step(entry, &[(0, &x), (2, &out)], count.div_ceil(size))],
        _ => vec![step(entry, &[(0, &x), (2, &out)], blocks)],
    };
    (steps, out)
}

/// All in one pass, with no state set twice.
fn submit(gpu: &Gpu, steps: &[Step], repeats: usize) {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    for (pipeline, bound, groups) in steps {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bound, &[]);
        (0..repeats).for_each(|_| pass.dispatch_workgroups(*groups, 1, 1));
    }
    drop(pass);
    gpu.queue.submit([encoder.finish()]);
}

fn way(gpu: &Rc<Gpu>, job: &Job, setting: Setting) -> Way {
    let (steps, out) = steps(gpu, job, setting);
    let name = job.name.clone();
    let [gpu, reader] = [gpu.clone(), gpu.clone()];
    let run = move || {
        let wait = || _ = gpu.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let launch_and_wait = |_| {
            submit(&gpu, &steps, 1);
            wait();
        };
        let time = match &name[..] {
            "queue" => timed(|| submit(&gpu, &steps, LAUNCHES)),
            name => timed(|| (0..if name == "wait" { LAUNCHES } else { 1 }).for_each(launch_and_wait)),
        };
        wait();
        time
    };
    let label = format!("{}, groups of {}, {} each", setting.0, setting.1, setting.2);
    Way { label, run: Box::new(run), result: Box::new(move || reader.read(&out).unwrap()) }
}

fn main() {
    let gpu = Rc::new(Gpu::open().unwrap());
    side::serve(&gpu.info.name, |job| settings(&job.name).into_iter().map(|setting| way(&gpu, job, setting)).collect());
}
