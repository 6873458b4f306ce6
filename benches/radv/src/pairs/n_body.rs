//! Each body's velocity after a step in which every other pulls on it.

use bytemuck::cast_slice;
use vulp::Vector;
use vulp::prelude::*;

use super::{Pair, seeded};
use crate::Result;
use crate::shader::{Dispatch, Shader};

pub(super) const PAIR: Pair = Pair { name: "n_body", glsl: include_str!("n_body.comp"), in_vulp, in_glsl, in_rust };

const BODIES: usize = 70;
const TIME_STEP: f32 = 0.01;
/// Added to each squared distance, so that a body's pull on itself is zero.
const SOFTENING: f32 = 0.01;

type Vec3 = Vector<f32, 3>;

#[device]
#[derive(Clone, Copy)]
struct Body {
    position: Vec3,
    mass: f32,
}

#[kernel(fast_math)]
fn n_body(bodies: &[Body], velocities: &[Vec3], time_step: f32, next: &mut [Vec3]) {
    let i = global_id();
    let position = bodies[i].position;
    let mut acceleration = Vec3::default();
    for other in bodies {
        let offset = other.position - position;
        let inverse = 1.0 / (offset.length_squared() + SOFTENING).sqrt();
        acceleration += offset * (other.mass * inverse * inverse * inverse);
    }
    next[i] = velocities[i] + time_step * acceleration;
}

/// Each one's x, y, z and mass.
fn bodies() -> Vec<[f32; 4]> {
    cast_slice(&seeded(4 * BODIES)).to_vec()
}

fn velocities() -> Vec<[f32; 3]> {
    cast_slice(&seeded(3 * BODIES)).to_vec()
}

fn in_vulp(gpu: &Device) -> Result<Vec<f32>> {
    let bodies = bodies().into_iter().map(|[x, y, z, mass]| Body { position: Vector([x, y, z]), mass });
    let bodies = gpu.upload(&Vec::from_iter(bodies))?;
    let velocities = gpu.upload(&Vec::from_iter(velocities().into_iter().map(Vector)))?;
    let mut next = gpu.zeros(BODIES)?;
    gpu.launch(BODIES, n_body(&bodies, &velocities, TIME_STEP, &mut next))?;
    Ok(next.to_vec()?.into_iter().flat_map(|velocity| velocity.0).collect())
}

fn in_glsl(shader: &Shader) -> Result<Vec<f32>> {
    let bodies = bodies();
    let velocities = velocities();
    let dispatch = Dispatch {
        groups: [BODIES.div_ceil(256), 1, 1],
        constants: &[BODIES as u32, TIME_STEP.to_bits()],
        inputs: &[cast_slice(&bodies), cast_slice(&velocities)],
    };
    shader.run(dispatch, 3 * BODIES)
}

fn in_rust() -> Vec<f32> {
    let bodies = bodies();
    let mut next = velocities();
    for (body, velocity) in bodies.iter().zip(&mut next) {
        for &[x, y, z, mass] in &bodies {
            let offset = [x - body[0], y - body[1], z - body[2]];
            let squared = SOFTENING + offset.iter().map(|part| part * part).sum::<f32>();
            for axis in 0..3 {
                velocity[axis] += TIME_STEP * mass * offset[axis] / squared.powf(1.5);
            }
        }
    }
    next.into_flattened()
}
