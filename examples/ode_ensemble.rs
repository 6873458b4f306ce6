//! Integrates an ensemble of Van der Pol oscillators with adaptive steps, one in each invocation.
//!
//! The solver is written as it would be for the CPU, which runs it too: it is generic over the size of the state, takes
//! the right-hand side as a closure, and returns a `Result`.

use std::array;
use std::time::Instant;

use vulp::prelude::*;

const TOLERANCE: f64 = 1e-6;
const MAX_STEPS: u32 = 3000;

/// The method of Bogacki and Shampine, of order 3. Each row has a stage's time, and its weights of the earlier slopes.
const STAGES: [(f64, [f64; 4]); 3] =
    [(0.5, [0.5, 0.0, 0.0, 0.0]), (0.75, [0.0, 0.75, 0.0, 0.0]), (1.0, [2.0 / 9.0, 1.0 / 3.0, 4.0 / 9.0, 0.0])];

/// The weights of its difference from the embedded method of order 2.
const ERROR: [f64; 4] = [-5.0 / 72.0, 1.0 / 12.0, 1.0 / 9.0, -1.0 / 8.0];

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Solution<const N: usize> {
    state: [f64; N],
    steps: u32,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Failure {
    NotFinite,
    /// The steps ran out at this time, as they do where the problem is stiff.
    TooManySteps {
        time: f64,
    },
}

/// The sum of `slopes` with these `weights`.
#[device]
fn combine<const N: usize>(weights: [f64; 4], slopes: &[[f64; N]; 4]) -> [f64; N] {
    array::from_fn(|i| weights.iter().zip(slopes).map(|(weight, slope)| weight * slope[i]).sum())
}

/// The state after a step of `h`, and its error as a multiple of the tolerance.
#[device]
fn step<const N: usize>(
    rhs: &impl Fn(f64, &[f64; N]) -> [f64; N],
    t: f64,
    y: &[f64; N],
    h: f64,
) -> Result<([f64; N], f64), Failure> {
    let mut slopes = [rhs(t, y); 4];
    let mut next = *y;
    for (stage, &(time, weights)) in STAGES.iter().enumerate() {
        let slope = combine(weights, &slopes);
        next = array::from_fn(|i| y[i] + h * slope[i]);
        slopes[stage + 1] = rhs(t + time * h, &next);
    }
    if next.iter().any(|value| !value.is_finite()) {
        return Err(Failure::NotFinite);
    }

    let errors = combine(ERROR, &slopes);
    let scaled = errors.iter().zip(y).map(|(error, value)| (h * error).abs() / (TOLERANCE * (1.0 + value.abs())));
    Ok((next, scaled.fold(0.0, f64::max)))
}

/// Follows y′ = `rhs`(t, y) from t = 0 to `end`.
#[device]
fn integrate<const N: usize>(
    rhs: impl Fn(f64, &[f64; N]) -> [f64; N],
    mut state: [f64; N],
    end: f64,
) -> Result<Solution<N>, Failure> {
    let mut t = 0.0;
    let mut h = end / 1000.0;
    for steps in 0..MAX_STEPS {
        if t >= end {
            return Ok(Solution { state, steps });
        }
        h = h.min(end - t);
        let (next, error) = step(&rhs, t, &state, h)?;
        if error <= 1.0 {
            state = next;
            t += h;
        }
        // A square root is rounded alike everywhere, so the device and the CPU take the same steps.
        h *= (0.9 / error.sqrt().sqrt()).clamp(0.2, 4.0);
    }
    Err(Failure::TooManySteps { time: t })
}

#[device]
fn van_der_pol(damping: f64) -> Result<Solution<2>, Failure> {
    integrate(|_, &[x, v]| [v, damping * (1.0 - x * x) * v - x], [2.0, 0.0], 20.0)
}

#[kernel]
fn solve_each(dampings: &[f64], outcomes: &mut [Result<Solution<2>, Failure>]) {
    outcomes[global_id()] = van_der_pol(dampings[global_id()]);
}

fn run(members: usize) -> Result<(), vulp::Error> {
    let gpu = Device::open()?;
    let dampings: Vec<f64> = (0..members).map(|k| 200.0 * (k as f64 / members as f64).powi(4)).collect();
    let input = gpu.upload(&dampings)?;
    let mut output = gpu.zeros(members)?;

    // The first launch compiles the kernel, so it is not timed.
    gpu.launch(1, solve_each(&input, &mut output))?;
    gpu.sync()?;
    let start = Instant::now();
    gpu.launch(members, solve_each(&input, &mut output))?;
    let on_device = output.to_vec()?;
    let device_time = start.elapsed();

    let start = Instant::now();
    let on_cpu: Vec<_> = dampings.iter().copied().map(van_der_pol).collect();
    let cpu_time = start.elapsed();

    let solved = on_device.iter().filter(|outcome| outcome.is_ok()).count();
    println!("device:      {} ({})", gpu.info().name, gpu.info().driver);
    println!("oscillators: {members}, of which {} are too stiff", members - solved);
    println!("device time: {device_time:.1?}");
    println!("CPU time:    {cpu_time:.1?} on one thread");
    assert!(on_device == on_cpu, "the device and the CPU disagree");

    // Without damping, the solution is 2 cos t.
    let undamped = on_device[0].expect("it is not stiff");
    assert!((undamped.state[0] - 2.0 * 20.0_f64.cos()).abs() < 1e-3);
    Ok(())
}

fn main() -> Result<(), vulp::Error> {
    run(20_000)
}

#[test]
fn it_agrees_with_the_cpu() {
    run(24).unwrap();
}
