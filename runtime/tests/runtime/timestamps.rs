use vulp_runtime::Error;

use crate::{bytes, in_every_mode, kernels, upload};

#[test]
fn intervals_add_up_across_batches() {
    let nothing = kernels::nothing();
    in_every_mode(|gpu| {
        let nothing = nothing.on(&gpu);
        let mut stamps = Vec::new();
        for _ in 0..300 {
            stamps.push(gpu.timestamp().unwrap());
            gpu.dispatch(&nothing, &[], &[], 1).unwrap();
        }
        let nanoseconds = |from: usize, to: usize| gpu.elapsed(&stamps[from], &stamps[to]).unwrap().as_nanos();
        assert_eq!(nanoseconds(0, 0), 0);
        // Each interval is rounded.
        assert!(nanoseconds(0, 299).abs_diff(nanoseconds(0, 100) + nanoseconds(100, 299)) <= 1);
        assert!(matches!(gpu.elapsed(&stamps[1], &stamps[0]), Err(Error::InvalidArgument(_))));
    });
}

#[test]
fn elapsed_reports_kernel_failures() {
    let failing = kernels::failing();
    in_every_mode(|gpu| {
        let from = gpu.timestamp().unwrap();
        gpu.dispatch(&failing.on(&gpu), &[&upload(&gpu, &[0]), &upload(&gpu, &[0])], &bytes(&[1]), 1).unwrap();
        let to = gpu.timestamp().unwrap();
        assert_eq!(gpu.elapsed(&from, &to), Err(Error::KernelFailed("first fault".into())));
        assert!(gpu.elapsed(&from, &to).is_ok());
    });
}
