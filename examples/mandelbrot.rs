//! Draws a part of the Mandelbrot set that is 10^−11 wide, where an f32 could not tell one side from the other.
//!
//! It writes `mandelbrot.png`, or the file that its argument names, and checks every pixel on the CPU.

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use vulp::prelude::*;
use vulp::{global_id_2d, grid_size, math};

/// A point at which three branches meet, however far one zooms in.
const CENTRE: (f64, f64) = (-0.101_096_363_845_62, 0.956_286_510_809_14);
/// The width of the picture in the complex plane.
const SPAN: f64 = 1e-11;
const MAX_STEPS: u32 = 1000;

/// After how many steps a pixel's orbit escapes, with a fraction that smooths the bands. It is 0 if it never does.
#[device]
fn escape_time((column, row): (usize, usize), (width, height): (usize, usize)) -> f32 {
    let pixel = SPAN / width as f64;
    let re = CENTRE.0 + (column as f64 - 0.5 * width as f64) * pixel;
    let im = CENTRE.1 - (row as f64 - 0.5 * height as f64) * pixel;

    // The orbit of z → z² + c, where z = x + iy and c = re + i·im.
    let mut x = re;
    let mut y = im;
    let mut steps = 0;
    while x * x + y * y < 256.0 && steps < MAX_STEPS {
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        steps += 1;
    }

    // Unlike `f32::log2`, `vulp::math` gives the same bits on the host and on every device.
    if steps < MAX_STEPS { steps as f32 + 4.0 - math::log2(math::log2((x * x + y * y) as f32)) } else { 0.0 }
}

/// Each invocation computes one pixel. In a grid, `global_id()` counts the pixels row after row.
#[kernel]
fn draw(times: &mut [f32]) {
    let (width, height, _) = grid_size();
    times[global_id()] = escape_time(global_id_2d(), (width, height));
}

/// Black inside the set. Outside it, red, green and blue are waves that are out of phase.
fn colour(time: f32) -> [u8; 3] {
    if time == 0.0 {
        return [0; 3];
    }
    [0.0, 0.6, 1.2].map(|phase| (127.5 + 127.5 * (0.2 * time + phase).cos()) as u8)
}

/// Draws the picture, and writes it to `file` as a PNG.
fn run(width: usize, height: usize, file: impl Write) -> Result<(), Box<dyn Error>> {
    let gpu = Device::open()?;
    let mut times = gpu.zeros(width * height)?;

    let start = Instant::now();
    gpu.launch_grid([width, height], draw(&mut times))?;
    let times = times.to_vec()?;
    println!("{width} × {height} pixels on {} in {:.1?}, compiling included", gpu.info().name, start.elapsed());

    // The orbits are chaotic, so one operation that was rounded differently would show.
    for (i, &time) in times.iter().enumerate() {
        let on_cpu = escape_time((i % width, i / width), (width, height));
        if time != on_cpu {
            return Err(format!("pixel {i} escapes at {time}, but at {on_cpu} on the CPU").into());
        }
    }

    let pixels: Vec<u8> = times.into_iter().flat_map(colour).collect();
    let mut encoder = png::Encoder::new(file, width.try_into()?, height.try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    Ok(writer.finish()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "mandelbrot.png".to_owned());
    let file = File::create(&path).map_err(|error| format!("cannot write {path}: {error}"))?;
    run(800, 600, BufWriter::new(file))?;
    println!("wrote {path}");
    Ok(())
}

#[test]
fn it_agrees_with_the_cpu_and_has_detail() {
    let mut file = std::io::Cursor::new(Vec::new());
    run(40, 30, &mut file).unwrap();

    file.set_position(0);
    let mut pixels = [0; 40 * 30 * 3];
    png::Decoder::new(file).read_info().unwrap().next_frame(&mut pixels).unwrap();
    let colours: std::collections::HashSet<_> = pixels.chunks(3).collect();
    assert!(colours.len() > 100);
}
