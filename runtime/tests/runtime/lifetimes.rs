use vulp_runtime::{Adapter, Buffer, Context, Error, Options, Pipeline, Timestamp};

use crate::kernels::{self, affine_on_host};
use crate::{adapter, bytes, download, in_every_mode, upload};

#[test]
fn everything_can_cross_threads() {
    fn check<T: Send + Sync>() {}
    check::<(Adapter, Context, Buffer, Pipeline, Timestamp, Error)>();
}

#[test]
fn arguments_may_be_dropped_in_flight() {
    let affine = kernels::affine();
    in_every_mode(|gpu| {
        for length in [4, 20_000] {
            let input: Vec<_> = (0..length).collect();
            let y = gpu.allocate(4 * u64::from(length)).unwrap();
            gpu.dispatch(&affine.on(&gpu), &[&upload(&gpu, &input), &y], &bytes(&[1]), length).unwrap();
            gpu.timestamp().unwrap();
            // May take over the input's memory, which the launch has yet to read.
            let next = upload(&gpu, &vec![9; input.len()]);
            assert_eq!(download(&gpu, &y), affine_on_host(&input, 1));
            assert_eq!(download(&gpu, &next), vec![9; input.len()]);
        }
    });
}

#[test]
fn the_context_may_go_first_with_work_in_flight() {
    let affine = kernels::affine();
    in_every_mode(|gpu| {
        let affine = affine.on(&gpu);
        let x = upload(&gpu, &[1; 20_000]);
        let y = gpu.allocate(80_000).unwrap();
        for groups in [20_000, 1] {
            gpu.dispatch(&affine, &[&x, &y], &bytes(&[1]), groups).unwrap();
        }
        let _timestamp = gpu.timestamp().unwrap();
        drop(gpu);
    });
}

#[test]
fn reclaiming_dropped_buffers_keeps_their_work() {
    in_every_mode(|gpu| {
        let total = upload(&gpu, &[0; 40]);
        // Far more than is allowed to linger; half repeat a size, and half do not.
        for round in 0..40 {
            let scratch = gpu.allocate((16 << 20) + 4 * u64::from(round % 2 * round)).unwrap();
            gpu.fill(&scratch, 0, 4, &bytes(&[round])).unwrap();
            gpu.copy(&scratch, 0, &total, 4 * u64::from(round), 4).unwrap();
        }
        assert_eq!(download(&gpu, &total), Vec::from_iter(0..40));
    });
}

#[test]
fn devices_may_open_and_close_while_another_works() {
    let gpu = adapter().open(Options::default()).unwrap();
    let nothing = kernels::nothing();
    let nothing = nothing.on(&gpu);
    std::thread::scope(|scope| {
        let opener = scope.spawn(|| [(); 6].map(|()| adapter().open(Options::default()).unwrap()).map(drop));
        while !opener.is_finished() {
            gpu.dispatch(&nothing, &[], &[], 1).unwrap();
        }
    });
    gpu.sync().unwrap();
}
