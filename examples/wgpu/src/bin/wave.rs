//! An f64 `exp` and `sin` in WGSL, which has no f64.

use vulp_wgpu_example::{Gpu, Result, export};

const KERNEL: &str = "
    func.func @damped_wave(%t: f64) -> f64 {
      %decay = arith.constant -0.25 : f64
      %exponent = arith.mulf %decay, %t : f64
      %envelope = math.exp %exponent : f64
      %sine = math.sin %t : f64
      %y = arith.mulf %envelope, %sine : f64
      return %y : f64
    }";

fn main() -> Result<()> {
    let gpu = Gpu::open()?;
    let kernel = export(KERNEL, &[])?;
    let times = [0.0, 0.5, 3.0, 1.0e3_f64];
    let mut arguments = [times.map(f64::to_le_bytes).concat(), vec![0; 8 * times.len()]];
    gpu.launch(&kernel, times.len(), &mut arguments)?;

    println!("{} lines of WGSL, on {}", kernel.wgsl.lines().count(), gpu.info.name);
    for (t, &bytes) in times.into_iter().zip(arguments[1].as_chunks().0) {
        let got = f64::from_le_bytes(bytes);
        let on_the_host = (-0.25 * t).exp() * t.sin();
        println!("t = {t:6}: {got:e}, and {on_the_host:e} on the host");
        assert!((got - on_the_host).abs() <= 4.0 * f64::EPSILON * on_the_host.abs());
    }
    Ok(())
}
