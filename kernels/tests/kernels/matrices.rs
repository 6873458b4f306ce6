use vulp::{Device, Number};
use vulp_kernels::{matmul, transpose};

use crate::{GPU, INTERPRETER, assert_all, seeded};

#[test]
fn transposes() {
    let on_driver = [[0, 5], [5, 0], [1, 1], [1, 257], [1021, 3], [31, 67], [4099, 4111]].map(|shape| (&*GPU, shape));
    for (gpu, [rows, columns]) in on_driver.into_iter().chain([(&*INTERPRETER, [37, 17])]) {
        let x = Vec::from_iter(0..(rows * columns) as u32);
        let mut y = gpu.zeros(rows * columns).unwrap();
        transpose(gpu, &gpu.upload(&x).unwrap(), [rows, columns], &mut y).unwrap();
        assert_all(&y.to_vec().unwrap(), (0..columns).flat_map(|j| (0..rows).map(move |i| (i * columns + j) as u32)));
    }
}

fn check_product<T: Number>(gpu: &Device, [m, k, n]: [usize; 3], draw: fn(&mut fastrand::Rng) -> T) {
    let a = seeded(m * k, draw);
    let b = seeded(k * n + 1, draw).split_off(1);
    let mut c = gpu.upload(&vec![seeded(1, draw)[0]; m * n]).unwrap();
    matmul(gpu, &gpu.upload(&a).unwrap(), &gpu.upload(&b).unwrap(), [m, k, n], &mut c).unwrap();
    let run = |i: usize, j: usize, start: usize| {
        (start..k.min(start + 1024)).fold(T::default(), |sum, t| sum + a[i * k + t] * b[t * n + j])
    };
    let element = |i, j| (0..k).step_by(1024).fold(T::default(), |sum, start| sum + run(i, j, start));
    assert_all(&c.to_vec().unwrap(), (0..m).flat_map(|i| (0..n).map(move |j| element(i, j))));
}

#[test]
fn products_have_the_bits_of_their_order_whichever_tile_is_chosen() {
    for shape in
        [[0, 3, 2], [2, 0, 3], [3, 2, 0], [1, 1, 1], [37, 2053, 5], [131, 13, 257], [131, 1036, 264], [4099, 2, 4111]]
    {
        check_product(&GPU, shape, |rng| rng.f32() - 0.5);
    }
    check_product(&GPU, [33, 17, 67], |rng| rng.i32(-1000..1000));
    check_product(&INTERPRETER, [5, 11, 37], |rng| rng.f64() - 0.5);
}
