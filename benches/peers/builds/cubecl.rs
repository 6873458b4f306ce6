//! The README's program under CubeCL, in f32.

use cubecl::prelude::*;

#[cube(launch)]
fn damped_wave(t: &mut [f32]) {
    t[ABSOLUTE_POS] = (-0.25f32 * t[ABSOLUTE_POS]).exp() * t[ABSOLUTE_POS].sin();
}

fn main() {
    let client = cubecl::Device::vulkan(Default::default()).unwrap().client();
    let t = client.create_from_slice(f32::as_bytes(&[0.0, 0.5, 1.0e3]));
    // SAFETY: that is its length.
    let argument = unsafe { BufferArg::from_raw_parts(t.clone(), 3) };
    damped_wave::launch(&client, CubeCount::new_1d(3), CubeDim::new_1d(1), argument);
    println!("{:?}", f32::from_bytes(&client.read_one_unchecked(t)));
}
