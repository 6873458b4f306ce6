//! CubeCL's side of the comparison, through its own SPIR-V compiler. Kernels are launched unchecked, and come from CubeK
//! where that has them.

mod kernels;
#[allow(dead_code, reason = "launches are compared with wgpu alone")]
#[path = "../../side.rs"]
mod side;

use cubecl::prelude::*;
use cubecl::server::Handle;
use cubek::matmul::definition::MatmulElems;
use cubek::matmul::strategy::Strategy;
use cubek::matmul::{multi_level, tiled};
use cubek::std::InputBinding;
use side::{FACTOR, Job, Way, timed};

/// `run` gets the two inputs and the output, which starts as a copy of the second. It says whether it could launch.
fn way(
    client: &Client,
    job: &Job,
    label: String,
    run: impl Fn(&Client, &[Handle; 3]) -> bool + 'static,
) -> Option<Way> {
    let upload = || [0, 1, 1].map(|input| client.create_from_slice(&job.inputs[input]));
    let finish = move |client: &Client, buffers: &_| run(client, buffers) && pollster::block_on(client.sync()).is_ok();
    finish(client, &upload()).then(|| {
        let (buffers, client, reader) = (upload(), client.clone(), client.clone());
        let out = buffers[2].clone();
        Way {
            label,
            run: Box::new(move || timed(|| assert!(finish(&client, &buffers)))),
            result: Box::new(move || reader.read_one_unchecked(out.clone()).to_vec()),
        }
    })
}

fn floats(handle: &Handle) -> BufferArg {
    // SAFETY: that is its length.
    unsafe { BufferArg::from_raw_parts(handle.clone(), handle.size_in_used() as usize / 4) }
}

fn matrix(handle: &Handle, rows: usize, columns: usize) -> TensorBinding {
    // SAFETY: callers give a shape that it holds.
    unsafe { TensorBinding::from_raw_parts(handle.clone(), [columns, 1].into(), [rows, columns].into()) }
}

/// One of the kernels written here, with `size` units in a cube and `items` vectors or floats for each.
fn launch(client: &Client, name: &str, side: usize, (size, items): (usize, usize), [x, y, out]: &[Handle; 3]) {
    let count = x.size_in_used() as usize / 4;
    let dim = CubeDim::new_1d(size as u32);
    let cubes = |count: usize| CubeCount::new_1d(count as u32);
    let blocks = count.div_ceil(4 * size * items);
    // SAFETY: the kernels stay inside their buffers.
    unsafe {
        let totals = || {
            let totals = client.empty(4 * blocks);
            kernels::totals::launch_unchecked(client, cubes(blocks), dim, floats(x), floats(&totals), items);
            totals
        };
        match name {
            "saxpy" => kernels::saxpy::launch_unchecked(
                client,
                cubes(count / size / items),
                dim,
                items,
                FACTOR,
                floats(x),
                floats(out),
            ),
            "sum" => kernels::totals::launch_unchecked(client, cubes(1), dim, floats(&totals()), floats(out), items),
            "scan" => {
                let starts = client.empty(4 * blocks);
                kernels::scan::launch_unchecked(
                    client,
                    cubes(1),
                    dim,
                    floats(&totals()),
                    floats(y),
                    floats(&starts),
                    items,
                );
                kernels::scan::launch_unchecked(
                    client,
                    cubes(blocks),
                    dim,
                    floats(x),
                    floats(&starts),
                    floats(out),
                    items,
                );
            }
            _ => kernels::softmax::launch_unchecked(client, cubes(count / side), dim, floats(x), floats(out), side / 4),
        }
    }
}

fn load(client: &Client, job: &Job) -> Vec<Way> {
    let side = job.side;
    let count = job.inputs[0].len() / 4;
    let ty = f32::elem_type_native();
    let own = |settings: &[(usize, usize)]| {
        let each = |&setting: &(usize, usize)| {
            let name = job.name.clone();
            way(client, job, format!("cubes of {}, {} each", setting.0, setting.1), move |client, buffers| {
                launch(client, &name, side, setting, buffers);
                true
            })
        };
        Vec::from_iter(settings.iter().filter_map(each))
    };
    let library_sum = |cubes| {
        way(client, job, format!("shared_sum, {cubes} cubes"), move |client, [x, _, out]| {
            client.write(out, cubecl::bytes::Bytes::from_bytes_vec(vec![0; 4]));
            cubek::reduce::shared_sum(client, matrix(x, 1, count), matrix(out, 1, 1), cubes, ty).is_ok()
        })
    };
    let library_matmul = |strategy: Strategy| {
        way(client, job, strategy.to_string(), move |client, buffers| {
            let [a, b, c] = buffers.each_ref().map(|handle| matrix(handle, side, side));
            let [a, b] = [a, b].map(|input| InputBinding::Normal(input, ty));
            let types = &mut MatmulElems::from_single_dtype(ty);
            cubek::matmul::launch::launch_ref(&strategy, client, a, b, c, types).is_ok()
        })
    };
    let blocks = [(64, 8), (64, 32), (256, 8), (256, 32)];
    match &job.name[..] {
        "saxpy" => own(&[(256, 1), (64, 4), (256, 4), (1024, 4)]),
        "sum" => own(&blocks).into_iter().chain([16, 256].into_iter().filter_map(library_sum)).collect(),
        "scan" => own(&blocks),
        "softmax" => own(&[(8, 1), (32, 1), (64, 1), (256, 1)]),
        "matmul" => {
            let strategies = [
                Strategy::Auto,
                multi_level::Strategy::SimpleUnit(Default::default()).into(),
                multi_level::Strategy::DoubleUnit(Default::default()).into(),
                tiled::Strategy::CpuGemm(Default::default()).into(),
            ];
            strategies.into_iter().filter_map(library_matmul).collect()
        }
        _ => Vec::new(),
    }
}

fn main() {
    let client = cubecl::Device::vulkan(Default::default()).unwrap().client();
    side::serve(&client.properties().identity.name, |job| load(&client, job));
}
