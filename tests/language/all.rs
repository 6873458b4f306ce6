//! What the kernel language means. Nothing here depends on a driver's faults, so the interpreter and one driver will do.

mod basics;
mod closures;
#[allow(dead_code, reason = "the tests of devices use the rest")]
#[path = "../device/common.rs"]
mod common;
mod complex;
mod debugging;
mod enums;
mod everyday;
mod foreign;
mod iteration;
mod iterators;
mod map;
mod matching;
mod matrices;
mod names;
mod numbers;
mod options;
mod printing;
mod races;
mod reals;
mod references;
mod rules;
mod slices;
mod structs;
mod traits;
mod views;
