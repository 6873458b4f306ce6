//! The kernels that the criterion benchmarks and the comparison with peers both time.

use std::ops::Range;

use vulp::prelude::*;
use vulp::{Call, Error};

/// Elements in each launch.
pub(crate) const ELEMENTS: usize = 1 << 20;

/// One f64 function, with the uniform ranges of its inputs.
pub(crate) struct Function {
    pub name: &'static str,
    ranges: [Range<f64>; 2],
    on_host: fn(f64, f64) -> f64,
    kernel: for<'a> fn(&'a Buffer<f64>, &'a Buffer<f64>, &'a mut Buffer<f64>) -> Call<'a>,
}

macro_rules! function {
    ($name:literal, $ranges:expr, |$x:ident, $y:ident| $body:expr) => {{
        #[device]
        fn apply($x: f64, $y: f64) -> f64 {
            $body
        }

        #[kernel]
        fn map(x: &[f64], y: &[f64], out: &mut [f64]) {
            let i = global_id();
            out[i] = apply(x[i], y[i]);
        }

        Function { name: $name, ranges: $ranges, on_host: apply, kernel: map }
    }};
}

pub(crate) const FUNCTIONS: [Function; 6] = [
    function!("sin", [-100.0..100.0, 0.0..0.0], |x, _y| x.sin()),
    function!("exp", [-80.0..80.0, 0.0..0.0], |x, _y| x.exp()),
    function!("log", [0.001..1000.0, 0.0..0.0], |x, _y| x.ln()),
    function!("tanh", [-4.0..4.0, 0.0..0.0], |x, _y| x.tanh()),
    function!("erf", [-4.0..4.0, 0.0..0.0], |x, _y| erf(x)),
    function!("pow", [0.01..50.0, -10.0..10.0], |x, y| x.powf(y)),
];

/// A function with its inputs on the device, compiled and checked.
pub(crate) struct Workload<'a> {
    gpu: &'a Device,
    function: &'a Function,
    inputs: [Buffer<f64>; 2],
    output: Buffer<f64>,
}

impl<'a> Workload<'a> {
    pub(crate) fn new(gpu: &'a Device, function: &'a Function) -> Result<Self, Error> {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut uniform = |range: &Range<f64>| range.start + rng.f64() * (range.end - range.start);
        let [x, y] = function.ranges.each_ref().map(|range| (0..ELEMENTS).map(|_| uniform(range)).collect::<Vec<_>>());
        let mut workload =
            Self { gpu, function, inputs: [gpu.upload(&x)?, gpu.upload(&y)?], output: gpu.zeros(ELEMENTS)? };

        workload.run()?;
        for ((x, y), got) in x.into_iter().zip(y).zip(workload.output.to_vec()?) {
            let right = (function.on_host)(x, y);
            assert!((got - right).abs() <= 1e-14 * right.abs(), "{}({x}, {y}) gave {got}, not {right}", function.name);
        }
        Ok(workload)
    }

    /// Launches it and waits.
    pub(crate) fn run(&mut self) -> Result<(), Error> {
        self.gpu.launch(ELEMENTS, (self.function.kernel)(&self.inputs[0], &self.inputs[1], &mut self.output))?;
        self.gpu.sync()
    }
}
