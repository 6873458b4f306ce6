//! Moves a cloud of bodies one step under their own gravity, and checks every body on the CPU.
//!
//! Each body pulls on every other. A workgroup loads a tile of them into its shared memory, and all its invocations
//! read them from there.

use std::error::Error;
use std::time::Instant;

use vulp::prelude::*;
use vulp::{Vector, group};
use vulp_kernels::random;

const SEED: u64 = 1;
/// How many invocations a workgroup has, and so how many bodies it loads at a time.
const TILE: usize = 128;
/// Added to each squared distance. It keeps close pairs finite, and makes a body's pull on itself zero.
const SOFTENING: f32 = 1e-3;
const TIME_STEP: f32 = 0.01;

type Vec3 = Vector<f32, 3>;

/// `#[device]` lets buffers hold it and kernels use it.
#[device]
#[derive(Clone, Copy, Default)]
struct Body {
    position: Vec3,
    mass: f32,
}

/// Body `i`, or past the end one that has no mass.
#[device]
fn body_at(bodies: &[Body], i: usize) -> Body {
    if i < bodies.len() { bodies[i] } else { Body::default() }
}

/// The acceleration that `other` gives to a body at `position`.
#[device]
fn pull(other: Body, position: Vec3) -> Vec3 {
    let offset = other.position - position;
    let squared = offset.length_squared() + SOFTENING;
    offset * (other.mass / (squared * squared.sqrt()))
}

/// Each invocation updates the velocity of one body.
#[kernel(group_size = TILE)]
fn kick(bodies: &[Body], velocities: &mut [Vec3]) {
    // Shared memory holds scalars, so the tile has an array for each of a body's.
    let x = group::shared::<f32>(TILE);
    let y = group::shared::<f32>(TILE);
    let z = group::shared::<f32>(TILE);
    let mass = group::shared::<f32>(TILE);

    let i = global_id();
    let slot = group::local_id();
    let position = body_at(bodies, i).position;
    let mut acceleration = Vec3::default();
    for first in (0..bodies.len()).step_by(TILE) {
        let body = body_at(bodies, first + slot);
        [x[slot], y[slot], z[slot]] = body.position.0;
        mass[slot] = body.mass;
        // The tile is whole once every invocation has got here.
        group::barrier();

        for j in 0..TILE {
            let other = Body { position: Vector([x[j], y[j], z[j]]), mass: mass[j] };
            acceleration += pull(other, position);
        }
        // No invocation may load the next tile while another still reads this one.
        group::barrier();
    }

    // The invocations past the last body were needed only to load tiles.
    if i < bodies.len() {
        velocities[i] += TIME_STEP * acceleration;
    }
}

/// Each invocation moves one body.
#[kernel]
fn drift(velocities: &[Vec3], bodies: &mut [Body]) {
    let i = global_id();
    bodies[i].position += TIME_STEP * velocities[i];
}

fn run(count: usize) -> Result<(), Box<dyn Error>> {
    // At rest, scattered through a unit cube.
    let mut initial = Vec::new();
    for i in 0..count as u64 {
        let position = Vector([0, 1, 2].map(|axis| random::uniform(SEED, 4 * i + axis)));
        initial.push(Body { position, mass: 1.0 / count as f32 });
    }

    let gpu = Device::open()?;
    let mut bodies = gpu.upload(&initial)?;
    let mut velocities = gpu.zeros(count)?;

    let start = Instant::now();
    // A kernel with barriers needs a whole number of workgroups.
    gpu.launch(count.next_multiple_of(TILE), kick(&bodies, &mut velocities))?;
    gpu.launch(count, drift(&velocities, &mut bodies))?;
    let bodies = bodies.to_vec()?;
    let velocities = velocities.to_vec()?;
    println!("{count} bodies on {} in {:.1?}, compiling included", gpu.info().name, start.elapsed());
    println!("the first body now moves at {:?}", velocities[0].0);

    // The CPU adds the pulls in the same order, so the two are equal to the last bit.
    for (i, body) in initial.iter().enumerate() {
        let mut acceleration = Vec3::default();
        for &other in &initial {
            acceleration += pull(other, body.position);
        }
        let velocity = TIME_STEP * acceleration;
        let on_cpu = [body.position + TIME_STEP * velocity, velocity];
        let on_device = [bodies[i].position, velocities[i]];
        if on_device != on_cpu {
            return Err(format!("body {i} has the position and velocity {on_device:?}, not {on_cpu:?}").into());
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
