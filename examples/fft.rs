//! Takes the Fourier transforms of a batch of short signals, one in each invocation.
//!
//! The transform is the in-place one of Cooley and Tukey, written on a slice as it would be for the CPU, which runs it
//! too.

use std::f32::consts::TAU;
use std::time::Instant;

use vulp::Complex;
use vulp::prelude::*;

/// Replaces `signal` with its transform. Its length is a power of two from 2 up, and `twiddles` has half as many roots
/// of unity.
#[device]
fn fft<T: Float>(signal: &mut [Complex<T>], twiddles: &[Complex<T>]) {
    let n = signal.len();
    assert!(n.is_power_of_two(), "a signal of {n} samples has no transform here");
    for i in 0..n {
        let j = i.reverse_bits() >> (usize::BITS - n.ilog2());
        if i < j {
            signal.swap(i, j);
        }
    }

    for half in (0..n.ilog2()).map(|stage| 1 << stage) {
        for block in signal.chunks_exact_mut(2 * half) {
            let (evens, odds) = block.split_at_mut(half);
            let roots = twiddles.iter().step_by(n / (2 * half));
            for ((even, odd), &root) in evens.iter_mut().zip(odds).zip(roots) {
                let turned = *odd * root;
                (*even, *odd) = (*even + turned, *even - turned);
            }
        }
    }
}

#[kernel]
fn transform_each(signals: &mut [Complex<f32>], twiddles: &[Complex<f32>]) {
    let n = 2 * twiddles.len();
    fft(&mut signals[global_id() * n..][..n], twiddles);
}

fn run(count: usize, n: usize) -> Result<(), vulp::Error> {
    let gpu = Device::open()?;
    let turn = |k: usize| Complex::from_polar(1.0, TAU * (k % n) as f32 / n as f32);
    let twiddles: Vec<_> = (0..n / 2).map(|k| turn(k).conj()).collect();
    // Signal k is a pure tone of the frequency k, so its transform is one spike.
    let mut signals: Vec<_> = (0..count).flat_map(|k| (0..n).map(move |t| turn(k * t))).collect();
    let roots = gpu.upload(&twiddles)?;
    let mut batch = gpu.upload(&signals)?;

    // The first launch compiles the kernel, so it is not timed.
    gpu.launch(count, transform_each(&mut batch, &roots))?;
    batch.write(0, &signals)?;
    gpu.sync()?;
    let start = Instant::now();
    gpu.launch(count, transform_each(&mut batch, &roots))?;
    gpu.sync()?;
    let device_time = start.elapsed();

    let start = Instant::now();
    signals.chunks_exact_mut(n).for_each(|signal| fft(signal, &twiddles));
    let cpu_time = start.elapsed();

    let spectra = batch.to_vec()?;
    let spike = |index: usize| if index % n == index / n % n { n as f32 } else { 0.0 };
    let errors = spectra.iter().enumerate().map(|(index, &value)| (value - spike(index)).abs());
    let largest = errors.max_by(f32::total_cmp).unwrap_or_default() / n as f32;
    println!("device:        {} ({})", gpu.info().name, gpu.info().driver);
    println!("signals:       {count} of {n} samples");
    println!("largest error: {largest:.1e} of a spike");
    println!("device time:   {device_time:.1?}");
    println!("CPU time:      {cpu_time:.1?} on one thread");
    assert!(largest < 1e-6, "a transform is wrong");
    assert!(spectra == signals, "the device and the CPU disagree");
    Ok(())
}

fn main() -> Result<(), vulp::Error> {
    run(20_000, 256)
}

#[test]
fn it_finds_each_tone() {
    run(70, 32).unwrap();
}
