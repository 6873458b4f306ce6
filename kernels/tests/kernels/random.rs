use vulp::prelude::*;
use vulp_kernels::random::{fill_normal, fill_uniform, normal, philox, uniform};

use crate::{GPU, assert_all, cases};

const SEED: u64 = 0x0123_4567_89ab_cdef;

/// The known answers that Random123 publishes.
#[test]
fn philox_is_the_published_generator() {
    assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(philox([u32::MAX; 4], [u32::MAX; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    assert_eq!(
        philox([0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344], [0xa409_3822, 0x299f_31d0]),
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
    );
}

#[test]
fn devices_draw_what_the_host_draws() {
    for (gpu, len) in cases() {
        let mut x = gpu.zeros::<f32>(len).unwrap();
        gpu.launch(len, fill_uniform(SEED, &mut x)).unwrap();
        assert_all(&x.to_vec().unwrap(), (0..len as u64).map(|i| uniform(SEED, i)));
    }
    let mut x = GPU.zeros::<f64>(1021).unwrap();
    GPU.launch(x.len(), fill_normal(SEED, &mut x)).unwrap();
    assert_all(&x.to_vec().unwrap(), (0..1021).map(|i| normal(SEED, i)));
}

/// Each moment is within five of its standard errors.
#[test]
fn the_moments_are_the_distributions() {
    const COUNT: u64 = 200_000;
    let is_near = |draw: &dyn Fn(u64) -> f64, mean: f64, variance: f64| {
        ((0..COUNT).map(draw).sum::<f64>() / COUNT as f64 - mean).abs() < 5.0 * (variance / COUNT as f64).sqrt()
    };
    assert!(is_near(&|i| uniform(SEED, i), 0.5, 1.0 / 12.0));
    assert!(is_near(&|i| uniform::<f32>(SEED, i).powi(2).into(), 1.0 / 3.0, 4.0 / 45.0));
    assert!(is_near(&|i| normal::<f32>(SEED, i).into(), 0.0, 1.0));
    assert!(is_near(&|i| normal::<f64>(SEED, i).powi(2), 1.0, 2.0));
    assert!(is_near(&|i| normal::<f64>(SEED, i).powi(4), 3.0, 96.0));
}

#[test]
fn a_fast_kernel_gets_the_hosts_numbers() {
    #[kernel(fast_math)]
    fn draw(out: &mut [f32]) {
        out[global_id()] = normal(SEED, global_id() as u64);
    }

    let mut out = GPU.zeros(1000).unwrap();
    GPU.launch(1000, draw(&mut out)).unwrap();
    let on_the_host = Vec::from_iter((0..1000).map(|index| normal::<f32>(SEED, index)));
    assert_eq!(out.to_vec().unwrap(), on_the_host);
}
