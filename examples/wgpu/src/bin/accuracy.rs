//! Measures exported math functions under wgpu, against the host's C library in f64.

use vulp_wgpu_example::{Gpu, Result, export};

const SAMPLES: usize = 20_000;

/// MLIR's name, the reference, and the range of magnitudes.
type Function = (&'static str, fn(f64) -> f64, f64, f64);

const FUNCTIONS: [Function; 5] = [
    ("sin", f64::sin, 1.0e-3, 1.0e6),
    ("exp", f64::exp, 1.0e-3, 80.0),
    ("log", f64::ln, 0.25, 4.0),
    ("asin", f64::asin, 1.0e-3, 1.0),
    ("tanh", f64::tanh, 1.0e-3, 100.0),
];

const WAYS: [(&str, &[&str]); 6] = [
    ("f32", &["--math", "native"]),
    ("f32", &["--math", "libclc"]),
    ("f32", &["--math", "device"]),
    ("f64", &["--math", "native"]),
    ("f64", &["--math", "native", "--float64", "hardware"]),
    ("f64", &["--math", "libclc", "--float64", "hardware"]),
];

/// The largest error in ulp, which is infinite if a result is NaN.
fn measure(gpu: &Gpu, (name, reference, low, high): Function, ty: &str, flags: &[&str]) -> Result<f64> {
    let text = format!("func.func @f(%x: {ty}) -> {ty} {{ %y = math.{name} %x : {ty}\n return %y : {ty} }}");
    let is_single = ty == "f32";
    let spread = (0..SAMPLES).map(|k| low * (high / low).powf(k as f64 / SAMPLES as f64));
    let inputs = Vec::from_iter(spread.map(|x| if is_single { f64::from(x as f32) } else { x }));
    let stored = |&x: &f64| if is_single { (x as f32).to_le_bytes().to_vec() } else { x.to_le_bytes().to_vec() };
    let bytes = Vec::from_iter(inputs.iter().flat_map(stored));
    let mut arguments = [bytes.clone(), bytes];
    gpu.launch(&export(&text, flags)?, SAMPLES, &mut arguments)?;

    let (results, epsilon): (Vec<f64>, f64) = match is_single {
        true => (
            arguments[1].as_chunks().0.iter().map(|&own| f32::from_le_bytes(own).into()).collect(),
            f32::EPSILON.into(),
        ),
        false => (arguments[1].as_chunks().0.iter().map(|&own| f64::from_le_bytes(own)).collect(), f64::EPSILON),
    };
    let error = |(&x, got): (&f64, f64)| match reference(x) {
        right if got == right => 0.0,
        _ if got.is_nan() => f64::INFINITY,
        right => (got - right).abs() / (epsilon * right.abs().log2().floor().exp2()),
    };
    Ok(inputs.iter().zip(results).map(error).fold(0.0, f64::max))
}

fn main() -> Result<()> {
    let gpu = Gpu::open()?;
    println!("{}, {}: the largest error in ulp, of {SAMPLES} inputs", gpu.info.name, gpu.info.driver_info);
    for (ty, flags) in WAYS.into_iter().filter(|(_, flags)| gpu.has_float64 || !flags.contains(&"hardware")) {
        print!("{ty} {:34}", flags.join(" "));
        for function in FUNCTIONS {
            print!(" {} {:<10.2}", function.0, measure(&gpu, function, ty, flags)?);
        }
        println!();
    }
    Ok(())
}
