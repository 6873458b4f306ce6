//! vulp's side of a comparison with a peer.
//!
//! `VULP_MATH` chooses the library. It prints the device, its driver and the elements in a launch. Then, for each function named on a line of standard input,
//! it launches that once, waits, and prints the seconds taken.

#[path = "../workloads.rs"]
mod workloads;

use std::error::Error;
use std::time::Instant;

use workloads::{ELEMENTS, FUNCTIONS, Workload};

fn main() -> Result<(), Box<dyn Error>> {
    let gpu = vulp::Device::options().open()?;
    let mut workloads =
        FUNCTIONS.iter().map(|function| Workload::new(&gpu, function)).collect::<Result<Vec<_>, _>>()?;
    println!("{}\n{}\n{ELEMENTS}", gpu.info().name, gpu.info().driver);
    for name in std::io::stdin().lines() {
        let name = name?;
        let place =
            FUNCTIONS.iter().position(|function| function.name == name).ok_or(format!("no function `{name}`"))?;
        let start = Instant::now();
        workloads[place].run()?;
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}
