//! MLIR text, its passes and PDL, judged by `mlir-opt`. No test here needs a driver.

mod approximations;
mod common;
mod corpus;
mod folding;
mod limits;
mod natives;
mod passes;
mod patterns;
mod text;
