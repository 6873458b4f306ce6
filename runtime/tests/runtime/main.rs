//! The runtime on the driver that the environment selects, under the validation layer.

mod arguments;
mod failures;
mod kernels;
mod launches;
mod lifetimes;
mod timestamps;
mod transfers;

use vulp_runtime::{Adapter, Buffer, Context, Options, adapters};

fn adapter() -> Adapter {
    adapters(true).unwrap_or_else(|error| panic!("{error}")).remove(0)
}

/// Runs `test` with direct and staged transfers, and with pushed and pooled descriptors.
fn in_every_mode(test: impl Fn(Context)) {
    let adapter = adapter();
    // Hears of the validation errors that the test left, those of closing its context included.
    let witness = adapter.open(Options::default()).unwrap();
    for (force_staging, force_descriptor_pools) in [(false, false), (true, false), (false, true), (true, true)] {
        let options = Options { force_staging, force_descriptor_pools, ..Options::default() };
        println!("{options:?}");
        test(adapter.open(options).unwrap());
        witness.sync().unwrap();
    }
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

fn upload(gpu: &Context, words: &[u32]) -> Buffer {
    let buffer = gpu.allocate(4 * words.len() as u64).unwrap();
    gpu.write(&buffer, 0, &bytes(words)).unwrap();
    buffer
}

fn download_bytes(gpu: &Context, buffer: &Buffer) -> Vec<u8> {
    let mut out = vec![0; buffer.bytes() as usize];
    gpu.read(buffer, 0, &mut out).unwrap();
    out
}

fn download(gpu: &Context, buffer: &Buffer) -> Vec<u32> {
    download_bytes(gpu, buffer).as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)).collect()
}
