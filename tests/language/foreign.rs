//! Other crates' types, against those crates on the host.

use glam::{DMat3, DVec2, DVec3, DVec4, IVec2, IVec3, Mat4, Quat, UVec2, UVec3, Vec2, Vec3, Vec4};
use ndarray::{Array, s};
use num_complex::Complex;
use vulp::prelude::*;
use vulp::{Vector, View, ViewMut, global_id_2d};

use crate::common::{agrees_with_host, both};

/// Groups of `N` numbers: a few that are special, and then ones whose sums and products all round.
fn samples<const N: usize>() -> Vec<[f64; N]> {
    let special = [0.0, -0.0, 1.0, f64::NAN, -0.0, f64::INFINITY, 1e30, -2.0];
    let mut rng = fastrand::Rng::with_seed(N as u64);
    let mut groups = vec![[0.0; N], [-0.0; N]];
    groups.extend((0..special.len()).map(|first| std::array::from_fn(|k| special[(first + k) % special.len()])));
    groups.extend((0..8).map(|_| [(); N].map(|()| rng.f64() * 20.0 - 10.0)));
    groups
}

fn each<const N: usize, T>(make: impl Fn([f64; N]) -> T) -> Vec<T> {
    samples().into_iter().map(make).collect()
}

#[test]
fn glams_vectors_give_its_own_bits() {
    let vectors = || each(|fields| DVec3::from(fields).as_vec3());
    agrees_with_host!(vectors(), vectors(), |a: Vec3, b: Vec3| -> ([Vec3; 14], [f32; 8], IVec3, DVec2, bool) {
        let mut updated = a;
        updated += b;
        updated *= a.y;
        updated.z -= 1.0;
        let own: Vector<f32, 3> = a.into();
        let vectors = [
            a * b - a / b + 2.0 * -a,
            (a.x - b) / a.z + Vec3::X,
            updated,
            [a, b].iter().sum(),
            [a, b].into_iter().map(|own| own * a).sum::<Vec3>(),
            a.cross(b),
            a.min(b),
            a.max(b),
            a.normalize(),
            a.normalize_or_zero(),
            a.lerp(b, 0.3),
            a.abs() + b.floor(),
            Vec3::new(a.z, 1.0, b.x) + Vec3::splat(a.y) + Vec3::from_array(b.to_array()),
            Vec3::from(own * 2.0) + Vec3::from(<[f32; 3]>::from(b)),
        ];
        let Vec2 { x, y } = a.truncate();
        let scalars = [
            a.dot(b),
            a.length(),
            a.length_squared(),
            a.length_recip(),
            a.distance(b),
            a.distance_squared(b),
            a.element_sum(),
            Vec2::new(y, x).perp_dot(b.truncate()),
        ];
        (vectors, scalars, a.as_ivec3(), a.truncate().as_dvec2(), a == b)
    });

    let turn = Quat::from_xyzw(0.1, 0.2, 0.3, 0.4);
    let matrix = Mat4::from_cols_array(&samples::<16>()[12].map(|x| x as f32));
    let others = || each(|fields| (DVec4::from(fields), turn, matrix));
    let registers = each(|fields| DVec4::from(fields).as_vec4());
    agrees_with_host!(registers.clone(), others(), |a: Vec4,
                                                    b: (DVec4, Quat, Mat4)|
     -> ([Vec4; 3], DVec3, f64, bool) {
        const SHEAR: DMat3 = DMat3::from_cols_array(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]);
        let (wide, turn, matrix) = b;
        let mut updated = -a / wide.as_vec4() + Vec4::W;
        updated.y = turn.z * matrix.w_axis.x;
        let mixed = Vec4::new(a.w, a.z, a.y, turn.w) * a.truncate().extend(3.0);
        ([updated, mixed, matrix * a], SHEAR * wide.truncate(), wide.dot(a.as_dvec4()), a == wide.as_vec4())
    });

    let cells = [IVec3::new(1, -2, 3), IVec3::new(-7, 5, 9)];
    agrees_with_host!(cells, [UVec2::new(3, 8), UVec2::ONE], |a: IVec3, b: UVec2| -> (IVec3, UVec3, IVec2, i32) {
        let c = b.extend(2).as_ivec3();
        (a.cross(c) / c - a.min(c), (b * 3 + b.max(UVec2::splat(4))).extend(1), -a.truncate(), a.dot(c))
    });
}

#[test]
fn num_complex_gives_its_own_bits() {
    let numbers = || each(|[re, im]| Complex::new(re, im));
    agrees_with_host!(numbers(), numbers(), |z: Complex<f64>, w: Complex<f64>| -> ([[Complex<f64>; 4]; 8], [f64; 2]) {
        let x = w.re;
        let [mut a, mut b, mut c, mut d] = [z; 4];
        a += w;
        b -= x;
        c *= w;
        d /= w;
        let own: vulp::Complex<f64> = z.into();
        let numbers = [
            [z + w, z - w, z * w, z / w],
            [z + x, z - x, z * x, z / x],
            [x + z, x - z, x * z, x / z],
            [a, b, c, d],
            [[z, w].iter().sum(), [z, w].into_iter().sum(), z * 2.0, 0.5 * z],
            [-z, z.conj(), z.inv(), z.scale(x)],
            [z.unscale(x), Complex::i(), Complex::new(x, 2.0), Complex::from(x)],
            [own.conj().into(), Complex::ONE, Complex { im: x, ..z }, if z == w { z } else { -w }],
        ];
        (numbers, [z.norm_sqr(), z.l1_norm()])
    });
}

#[kernel]
fn gather(vectors: &[Vec3], sums: &mut [Vec3], numbers: &mut [Complex<f32>]) {
    let (vector, half) = (vectors[global_id()], global_id() / 500);
    sums[half] += vector;
    numbers[half] += Complex::new(vector.x, vector.y);
    numbers[half] -= vector.z;
}

#[test]
fn their_updates_become_atomic() -> Result<(), vulp::Error> {
    let vectors = Vec::from_iter((0..1000).map(|k| Vec3::new(1.0, k as f32, -2.0)));
    let right = [&vectors[..500], &vectors[500..]].map(|half| half.iter().sum::<Vec3>());
    for device in both() {
        let (mut sums, mut numbers) = (device.zeros(2)?, device.zeros(2)?);
        device.launch(1000, gather(&device.upload(&vectors)?, &mut sums, &mut numbers))?;
        assert_eq!(sums.to_vec()?, right);
        assert_eq!(numbers.to_vec()?, right.map(|sum| Complex::new(sum.x - sum.z, sum.y)));
    }
    Ok(())
}

#[kernel]
fn subtract(right: View<i32, 2>, mut left: ViewMut<i32, 2>) {
    let (x, y) = global_id_2d();
    left[[y, x]] -= right[[y, x]];
}

#[test]
fn ndarrays_of_any_layout_go_there_and_back() -> Result<(), vulp::Error> {
    let whole = Array::from_shape_fn([4, 6], |(y, x)| (10 * y + x) as i32);
    let (row, square) = (whole.row(1), whole.slice(s![.., ..4]).to_owned());
    let layouts = [square.view(), square.t(), whole.slice(s![..;-1, 1..5;-1]), row.broadcast([4, 6]).unwrap()];
    for device in both() {
        let right = device.upload_array(&square)?;
        for layout in layouts {
            let mut left = device.upload_array(&layout)?;
            assert_eq!(left.view().to_array()?, layout);
            device.launch_grid([4, 4], subtract(right.view().transpose(), left.view_mut().slice(1, ..4)?))?;
            assert_eq!(left.view().slice(1, ..4)?.to_array()?, &layout.slice(s![.., ..4]) - &square.t());
        }
        let empty = whole.slice(s![..0, ..]);
        assert_eq!(device.upload_array(&empty)?.view().to_array()?, empty);
        let huge = device.upload_array(&row.broadcast([1 << 40, 6]).unwrap());
        assert!(huge.unwrap_err().to_string().contains("too large for a view"));
    }
    Ok(())
}

/// Stands for a crate that knows nothing of vulp.
mod other {
    #[derive(Clone, Debug, PartialEq)]
    pub(super) struct Point<T>(pub T, pub T);

    #[derive(Clone, Debug, PartialEq)]
    pub(super) enum Shape {
        Nothing,
        Circle { centre: Point<f32>, radius: f32 },
    }
}

#[device(remote = other::Point)]
struct Point<T>(T, T);

#[device(remote = other::Shape)]
enum Shape {
    Circle { radius: f32, centre: Point<f32> },
    Nothing,
}

#[kernel]
fn shift(shapes: &mut [Shape], by: Point<f32>) {
    if let Shape::Circle { centre, .. } = &mut shapes[global_id()] {
        *centre = Point(centre.0 + by.0, centre.1 + by.1);
    }
}

#[test]
fn a_mirror_stands_for_a_remote_type() -> Result<(), vulp::Error> {
    let shapes = |x, y| [other::Shape::Circle { centre: other::Point(x, y), radius: 3.0 }, other::Shape::Nothing];
    for device in both() {
        let mut buffer = device.upload_as::<Shape>(&shapes(1.0, 2.0))?;
        device.launch(2, shift(&mut buffer, other::Point(10.0, 20.0).into()))?;
        assert_eq!(buffer.to_vec_as::<other::Shape>()?, shapes(11.0, 22.0));
    }
    Ok(())
}
