//! The same algorithms as the WGSL in `../wgpu/shaders/`.

use cubecl::prelude::*;

type Four = Vector<f32, Const<4>>;

#[cube(launch_unchecked)]
pub(crate) fn saxpy<N: Size>(a: f32, x: &[Vector<f32, N>], y: &mut [Vector<f32, N>]) {
    if ABSOLUTE_POS < y.len() {
        y[ABSOLUTE_POS] += Vector::new(a) * x[ABSOLUTE_POS];
    }
}

#[cube]
fn across(v: Four) -> f32 {
    (v.extract(0usize) + v.extract(1usize)) + (v.extract(2usize) + v.extract(3usize))
}

/// The sum of the planes before `end`.
#[cube]
fn sum_before(value: f32, end: u32) -> f32 {
    let mut parts = Shared::<[f32]>::new_slice(64usize);
    let part = plane_sum(value);
    if UNIT_POS_PLANE == 0 {
        parts[PLANE_POS as usize] = part;
    }
    sync_cube();
    let mut total = 0.0f32;
    for k in 0..end {
        total += parts[k as usize];
    }
    total
}

#[cube(launch_unchecked)]
pub(crate) fn totals(x: &[Four], out: &mut [f32], #[comptime] items: usize) {
    let mut sums = Four::new(0.0f32);
    #[unroll]
    for k in 0..items {
        let i = (CUBE_POS * items + k) * CUBE_DIM as usize + UNIT_POS as usize;
        if i < x.len() {
            sums += x[i];
        }
    }
    let total = sum_before(across(sums), select(UNIT_POS == 0, CUBE_DIM / PLANE_DIM, 0));
    if UNIT_POS == 0 {
        out[CUBE_POS] = total;
    }
}

#[cube(launch_unchecked)]
pub(crate) fn scan(x: &[Four], starts: &[f32], out: &mut [Four], #[comptime] items: usize) {
    let first = ABSOLUTE_POS * items;
    let end = (first + items).min(x.len());
    let mut own = 0.0f32;
    for i in first..end {
        own += across(x[i]);
    }
    let mut so_far = sum_before(own, PLANE_POS) + plane_exclusive_sum(own);
    if CUBE_POS > 0 {
        so_far += starts[CUBE_POS - 1];
    }
    for i in first..end {
        let mut v = x[i];
        #[unroll]
        for k in 1..4usize {
            v.insert(k, v.extract(k) + v.extract(comptime![k - 1]));
        }
        out[i] = Four::new(so_far) + v;
        so_far += v.extract(3usize);
    }
}

/// A cube for each row, which has `row` vectors.
#[cube(launch_unchecked)]
pub(crate) fn softmax(x: &[Four], out: &mut [Four], #[comptime] row: usize) {
    let first = CUBE_POS * row + UNIT_POS as usize;
    let end = (CUBE_POS + 1) * row;
    let step = CUBE_DIM as usize;
    let planes = CUBE_DIM.div_ceil(PLANE_DIM);
    let mut tops = Four::new(-3.0e38f32);
    for i in range_stepped(first, end, step) {
        tops = tops.max(x[i]);
    }
    let mut top =
        plane_max(tops.extract(0usize).max(tops.extract(1usize)).max(tops.extract(2usize).max(tops.extract(3usize))));
    let mut parts = Shared::<[f32]>::new_slice(64usize);
    if UNIT_POS_PLANE == 0 {
        parts[PLANE_POS as usize] = top;
    }
    sync_cube();
    for k in 0..planes {
        top = top.max(parts[k as usize]);
    }
    sync_cube();
    let mut sums = Four::new(0.0f32);
    for i in range_stepped(first, end, step) {
        sums += (x[i] - Four::new(top)).exp();
    }
    let scale = 1.0f32 / sum_before(across(sums), planes);
    for i in range_stepped(first, end, step) {
        out[i] = (x[i] - Four::new(top)).exp() * Four::new(scale);
    }
}
