//! Moves a cloud of bodies one step under their own gravity, and checks every body on the CPU.
//!
//! Each body pulls on every other. A workgroup loads a tile of them into its shared memory, and all its invocations
//! read them from there.

use std::error::Error;
use std::time::Instant;

use vulp::group;
use vulp::prelude::*;
use vulp_kernels::random;

const SEED: u64 = 1;
const TILE: usize = 128;
/// Added to each squared distance. It keeps close pairs finite, and makes a body's pull on itself zero.
const SOFTENING: f32 = 1e-3;
const TIME_STEP: f32 = 0.01;

/// Body `i` of a slice that holds x, y, z and mass for each. Those past the end have no mass.
#[device]
fn body(bodies: &[f32], i: usize) -> [f32; 4] {
    if 4 * i < bodies.len() {
        [bodies[4 * i], bodies[4 * i + 1], bodies[4 * i + 2], bodies[4 * i + 3]]
    } else {
        [0.0; 4]
    }
}

/// `acceleration`, plus the pull of `other` on `own`.
#[device]
fn pulled(acceleration: [f32; 3], own: [f32; 4], other: [f32; 4]) -> [f32; 3] {
    let [dx, dy, dz] = [other[0] - own[0], other[1] - own[1], other[2] - own[2]];
    let squared = dx * dx + dy * dy + dz * dz + SOFTENING;
    let pull = other[3] / (squared * squared.sqrt());
    [acceleration[0] + pull * dx, acceleration[1] + pull * dy, acceleration[2] + pull * dz]
}

#[kernel(group_size = TILE)]
fn kick(bodies: &[f32], velocities: &mut [f32]) {
    let tile = group::shared::<f32>(4 * TILE);
    let i = global_id();
    let count = bodies.len() / 4;
    let own = body(bodies, i);
    let mut acceleration = [0.0; 3];
    for first in (0..count).step_by(TILE) {
        let loaded = body(bodies, first + group::local_id());
        for part in 0..4 {
            tile[4 * group::local_id() + part] = loaded[part];
        }
        group::barrier();
        for j in 0..TILE {
            acceleration = pulled(acceleration, own, body(tile, j));
        }
        group::barrier();
    }
    // The invocations past the last body were needed only to load tiles.
    if i < count {
        for axis in 0..3 {
            velocities[3 * i + axis] += TIME_STEP * acceleration[axis];
        }
    }
}

#[kernel]
fn drift(velocities: &[f32], bodies: &mut [f32]) {
    let i = global_id();
    for axis in 0..3 {
        bodies[4 * i + axis] += TIME_STEP * velocities[3 * i + axis];
    }
}

fn run(count: usize) -> Result<(), Box<dyn Error>> {
    // At rest, scattered through a unit cube.
    let part = |k: usize| if k % 4 == 3 { 1.0 / count as f32 } else { random::uniform(SEED, k as u64) };
    let initial: Vec<f32> = (0..4 * count).map(part).collect();

    let gpu = Device::open()?;
    let mut bodies = gpu.upload(&initial)?;
    let mut velocities = gpu.zeros(3 * count)?;
    let start = Instant::now();
    gpu.launch(count.next_multiple_of(TILE), kick(&bodies, &mut velocities))?;
    gpu.launch(count, drift(&velocities, &mut bodies))?;
    let bodies = bodies.to_vec()?;
    let velocities = velocities.to_vec()?;
    println!("{count} bodies on {} in {:.1?}, compiling included", gpu.info().name, start.elapsed());
    println!("the first body now moves at {:?}", &velocities[..3]);

    // The CPU adds the pulls in the same order, so the two are equal to the last bit.
    for i in 0..count {
        let own = body(&initial, i);
        let velocity = (0..count).fold([0.0; 3], |sum, j| pulled(sum, own, body(&initial, j))).map(|a| TIME_STEP * a);
        let position = [0, 1, 2].map(|axis| own[axis] + TIME_STEP * velocity[axis]);
        let moved_to = &bodies[4 * i..][..3];
        let moving_at = &velocities[3 * i..][..3];
        if moved_to != position || moving_at != velocity {
            return Err(
                format!("body {i} has {moved_to:?} and {moving_at:?}, not {position:?} and {velocity:?}").into()
            );
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    run(4000)
}

#[test]
fn it_agrees_with_the_cpu() {
    run(300).unwrap();
}
