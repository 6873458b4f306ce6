use vulp::prelude::*;

#[derive(Clone, Copy)]
struct Particle {
    x: f64,
    v: f64,
}

struct Meters(f64);

enum Shape {
    Circle(f64),
    Dot,
}

const ORIGIN: Particle = Particle { x: 0.0, v: 0.0 };

#[kernel]
fn in_a_buffer(particles: &mut [Particle], time: f64) {
    let i = global_id();
    particles[i].x += particles[i].v * time;
}

#[kernel]
fn in_a_tuple(pair: (Particle, f64), y: &mut [f64]) {
    y[0] = pair.0.x * pair.1;
}

#[device]
fn in_a_signature(a: &Particle, b: Particle) -> Particle {
    if a.x < b.x { *a } else { b }
}

#[device]
impl Particle {
    fn energy(&self) -> f64 {
        self.v * self.v
    }

    fn stop(&mut self) {
        self.v = 0.0;
    }
}

#[device]
fn as_a_literal(x: f64) -> f64 {
    let particle = Particle { x, v: 1.0 };
    particle.x * particle.v
}

#[device]
fn as_a_constant(x: f64) -> f64 {
    x - ORIGIN.x
}

#[device]
fn as_a_call(x: f64) -> f64 {
    Meters(x).0
}

#[device]
fn as_a_variant(radius: f64) -> f64 {
    let shape = Shape::Circle(radius);
    match shape {
        Shape::Circle(radius) => radius,
        Shape::Dot => 0.0,
    }
}

trait Potential {
    fn at(&self, r: f64) -> f64;
}

#[device]
fn as_a_bound<P: Potential>(potential: &P, r: f64) -> f64 {
    potential.at(r) * 2.0
}

fn main() {}
