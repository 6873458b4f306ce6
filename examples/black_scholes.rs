//! Prices a million European options by the Black–Scholes formula, and checks each price on the CPU.
//!
//! The formula is a `#[device]` function, which the kernel and the host both call.

use std::error::Error;
use std::time::Instant;

use vulp::math::normcdf;
use vulp::prelude::*;

/// Today's price of the stock.
const SPOT: f64 = 42.0;
/// The yearly rate of interest.
const RATE: f64 = 0.1;
const VOLATILITY: f64 = 0.2;

/// The prices of the call and the put.
#[device]
fn prices(spot: f64, strike: f64, years: f64) -> (f64, f64) {
    let spread = VOLATILITY * years.sqrt();
    let d1 = ((spot / strike).ln() + RATE * years) / spread + 0.5 * spread;
    let d2 = d1 - spread;
    let discounted = strike * (-RATE * years).exp();

    let call = spot * normcdf(d1) - discounted * normcdf(d2);
    // Far out of the money, `1 - normcdf(d)` would cancel, and `normcdf(-d)` does not.
    let put = discounted * normcdf(-d2) - spot * normcdf(-d1);
    (call, put)
}

/// Each invocation prices one option.
#[kernel]
fn price_all(spot: f64, strikes: &[f64], years: &[f64], calls: &mut [f64], puts: &mut [f64]) {
    let i = global_id();
    (calls[i], puts[i]) = prices(spot, strikes[i], years[i]);
}

/// Prices `side` strikes at each of `side` expiries.
fn run(side: usize) -> Result<(), Box<dyn Error>> {
    let count = side * side;
    let strikes: Vec<f64> = (0..count).map(|k| 20.0 + 40.0 * (k % side) as f64 / side as f64).collect();
    let years: Vec<f64> = (0..count).map(|k| 0.5 + 2.0 * (k / side) as f64 / side as f64).collect();

    let gpu = Device::open()?;
    let gpu_strikes = gpu.upload(&strikes)?;
    let gpu_years = gpu.upload(&years)?;
    let mut calls = gpu.zeros(count)?;
    let mut puts = gpu.zeros(count)?;

    let start = Instant::now();
    gpu.launch(count, price_all(SPOT, &gpu_strikes, &gpu_years, &mut calls, &mut puts))?;
    // The launch is only queued. Reading a buffer waits for it.
    let calls = calls.to_vec()?;
    let puts = puts.to_vec()?;
    println!("{count} options on {} in {:.1?}, compiling included", gpu.info().name, start.elapsed());

    for k in 0..count {
        let (call, put) = prices(SPOT, strikes[k], years[k]);
        // The host's `ln` and `exp` may differ from the device's in the last bits.
        let agrees = (calls[k] - call).abs() < 1e-12 && (puts[k] - put).abs() < 1e-12;
        if !agrees {
            return Err(format!("option {k} is {} and {}, but {call} and {put} on the CPU", calls[k], puts[k]).into());
        }
    }

    let k = side / 2;
    println!("strike {} in {} years: call {:.2}, put {:.2}", strikes[k], years[k], calls[k], puts[k]);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    run(1000)
}

#[test]
fn it_agrees_with_the_cpu() {
    run(30).unwrap();
}
