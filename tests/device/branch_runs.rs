//! Loops with more branches in a row than SwiftShader's compiler can take without help.

use vulp::bundle::{Bundle, Target};
use vulp::prelude::*;

use crate::common::{gpu, options};

const TABLE: [u32; 5] = [2, 3, 5, 7, 11];

#[device]
fn stir(x: u32, factor: u32) -> u32 {
    let x = (x ^ x >> 15).wrapping_mul(factor);
    (x ^ x >> 13).wrapping_mul(factor).rotate_left(7)
}

/// Its arms are too long to be flattened, and take as many blocks as each other.
#[device]
fn step(x: u32) -> u32 {
    if x & 4 == 0 { stir(x, 0x85eb_ca6b) } else { stir(!x, 0xc2b2_ae35) }
}

#[device]
fn sixteen_steps(x: u32) -> u32 {
    let x = step(step(step(step(step(step(step(step(x))))))));
    step(step(step(step(step(step(step(step(x))))))))
}

/// Values of several types, a table and an inner loop lie among the branches.
#[device]
fn walk(mut x: u32, rounds: u32) -> u64 {
    let mut total = 0_u64;
    for round in 0..rounds {
        let is_odd = x & 1 == 1;
        let fraction = (x >> 8) as f32 / 3.0;
        let wide = u64::from(x) * u64::from(TABLE[x as usize % 5]);
        x = sixteen_steps(x);
        for _ in 0..round {
            x = sixteen_steps(x);
        }
        if round != 1 {
            x = sixteen_steps(x.wrapping_add(TABLE[x as usize % 5]));
        }
        x = sixteen_steps(x);
        total += wide + u64::from(x) + u64::from(if is_odd { fraction as u32 } else { 0 });
    }
    total
}

#[kernel]
fn walks(x: &[u32], rounds: u32, totals: &mut [u64]) {
    totals[global_id()] = walk(x[global_id()], rounds);
}

#[test]
fn a_loop_with_64_branches_runs() {
    let x = Vec::from_iter((0..100).map(|k| stir(k, 77_777)));
    let right = Vec::from_iter(x.iter().map(|&x| walk(x, 3)));
    let x = gpu().upload(&x).unwrap();
    let mut totals = gpu().zeros(x.len()).unwrap();
    gpu().launch(x.len(), walks(&x, 3, &mut totals)).unwrap();
    assert_eq!(totals.to_vec().unwrap(), right);

    // This is the code for SwiftShader, whichever driver runs it.
    totals.fill(.., 0).unwrap();
    let bundle = Bundle::compile(&options(), &[Target::Minimal], [walks(&x, 3, &mut totals).into()]).unwrap();
    let call = bundle.kernel("walks").unwrap().call([(&x).into(), 3_u32.into(), (&mut totals).into()]).unwrap();
    gpu().launch(x.len(), call).unwrap();
    assert_eq!(totals.to_vec().unwrap(), right);
}
