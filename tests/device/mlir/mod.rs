//! MLIR text, through `vulp::mlir`.

mod any_bits;
mod atomics;
mod batch;
mod calls;
mod cases;
mod generator;
mod kernels;
mod numbers;
mod ops;
mod random;
mod reported;
mod runner;

mod validity;

use vulp::mlir::Module;

use crate::common::options;

#[track_caller]
fn parse(text: &str) -> Module {
    Module::parse(text, "test.mlir").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn optimized(module: &Module, passes: &str) -> Module {
    module.optimized(&[passes.parse().unwrap()], &options()).unwrap_or_else(|error| panic!("{passes}: {error}"))
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
