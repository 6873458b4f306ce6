//! Vulkan calls that fail, by injection.

use std::time::Duration;

use vulp::prelude::*;
use vulp::vulkan::ash::vk;
use vulp::{Error, ErrorKind};
use vulp_runtime::{Injection, Options};

use crate::{affine, affine_on_host, alone, counting, gather, gpu, options};

fn inject(device: &Device, call: &'static str, result: vk::Result) {
    device.__context().unwrap().inject(Some(Injection { call: Some(call), after: 0, result }));
}

/// Queues two kernels, too small to start until someone waits, and gives what the second writes.
fn queue_two(device: &Device) -> Buffer<u32> {
    let [from, mut middle, mut to] = [(); 3].map(|()| device.upload(&[0, 1, 2]).unwrap());
    device.launch(3, gather(&from, &from, &mut middle)).unwrap();
    device.launch(3, affine(&middle, 1, &mut to)).unwrap();
    to
}

#[track_caller]
fn assert_names_both<T: std::fmt::Debug>(outcome: Result<T, Error>, kind: ErrorKind, cause: &str) {
    let error = outcome.unwrap_err();
    let text = error.to_string();
    assert!(text.contains(cause) && text.ends_with(". Kernels in flight: `gather`, `affine`"), "{text}");
    assert_eq!(error.kind(), kind);
}

#[test]
fn running_out_of_memory_names_the_kernels_and_loses_nothing() {
    let _alone = alone();
    let device = gpu();
    let from = device.upload(&[0, 1, 2]).unwrap();
    let mut middle = device.zeros(3).unwrap();
    let mut to = device.zeros(3).unwrap();
    device.launch(3, gather(&from, &from, &mut middle)).and(device.launch(3, affine(&middle, 1, &mut to))).unwrap();
    inject(&device, "vkAllocateMemory", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    assert_names_both(device.zeros::<u32>(1000), ErrorKind::OutOfMemory, "cannot allocate 4000 bytes");
    assert!(!device.is_lost());
    assert_eq!((to.to_vec().unwrap(), device.zeros::<u32>(1000).unwrap().len()), (vec![1, 4, 7], 1000));
}

#[test]
fn a_wait_that_times_out_names_the_kernels_and_can_be_repeated() {
    let _alone = alone();
    let device = gpu();
    let to = queue_two(&device);
    inject(&device, "vkWaitForFences", vk::Result::TIMEOUT);
    assert_names_both(device.sync_timeout(Duration::from_millis(1500)), ErrorKind::TimedOut, "within 1.5s");
    device.sync_timeout(Duration::from_secs(600)).unwrap();
    assert_eq!(to.to_vec().unwrap(), [1, 4, 7]);
    device.sync_timeout(Duration::ZERO).unwrap();
}

#[test]
fn a_lost_device_names_the_kernels_in_every_later_call() {
    let _alone = alone();
    for (call, is_async) in [("vkQueueSubmit", false), ("vkWaitForFences", false), ("vkWaitForFences", true)] {
        let device = gpu();
        let other = device.upload(&[1; 3]).unwrap();
        let mut to = queue_two(&device);
        inject(&device, call, vk::Result::ERROR_DEVICE_LOST);
        let first = if is_async { crate::waiting::block_on(device.sync_async()) } else { device.sync() };
        let later = [
            to.to_vec().map(drop),
            other.to_vec().map(drop),
            device.launch(3, affine(&other, 0, &mut to)),
            device.upload(&[1]).map(drop),
            device.sync(),
        ];
        for outcome in [first].into_iter().chain(later) {
            assert_names_both(outcome, ErrorKind::Driver, &format!("{call} failed: the device was lost"));
        }
        assert!(device.is_lost());
    }
    assert_eq!(queue_two(&gpu()).to_vec().unwrap(), [1, 4, 7]);
}

/// Makes nearly every kind of Vulkan call, and checks its results.
fn workload(device: &Device) -> Result<(), Error> {
    let values = counting(9);
    let from = device.upload(&values)?;
    let mut middle = device.zeros(9)?;
    let mut to = device.zeros(9)?;
    device.time(|| device.launch(9, gather(&from, &from, &mut middle)))?;
    let step = device.record(|recorder| {
        to.write(1, &[7])?;
        recorder.launch(9, gather(&middle, &from, &mut to))
    })?;
    step.replay()?;
    device.launch(9, affine(&to, 2, &mut middle))?;
    assert_eq!(middle.to_vec()?, affine_on_host(&values, 2));
    Ok(())
}

#[test]
fn whichever_call_runs_out_of_memory_the_result_is_right_or_an_error() {
    let _alone = alone();
    let switches = Options { force_descriptor_pools: true, ..Options::default() };
    // Opening a validated device takes most of the time, so only some rounds do.
    let open = |validate| options().validate(validate).force_staging(true).__switches(switches).open().unwrap();
    open(true).probes().unwrap();
    for after in 0.. {
        let device = open(after % 8 == 0);
        let context = device.__context().unwrap();
        context.inject(Some(Injection { call: None, after, result: vk::Result::ERROR_OUT_OF_DEVICE_MEMORY }));
        let outcome = workload(&device);
        if context.inject(None).is_some() {
            return assert!(outcome.is_ok() && after > 50, "{outcome:?} after {after}");
        }
        assert!(outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::OutOfMemory), "{outcome:?}");
        // Work that was lost is never passed over.
        assert_eq!(workload(&device), if device.is_lost() { outcome } else { Ok(()) }, "after {after}");
    }
}

#[test]
fn anything_may_be_dropped_with_work_in_flight() {
    let _alone = alone();
    for last in 0..4 {
        let device = gpu();
        let from = device.zeros(1 << 20).unwrap();
        let mut to = device.zeros(1 << 20).unwrap();
        let recording = device.record(|recorder| recorder.launch(1 << 20, gather(&from, &from, &mut to))).unwrap();
        (0..3).try_for_each(|_| recording.replay()).unwrap();
        device.launch(1 << 20, affine(&from, 7, &mut to)).unwrap();
        let pending = device.sync_async();
        match last {
            0 => drop((from, to, recording, pending, device)),
            1 => drop((device, from, to, pending, recording)),
            2 => {
                drop((device, from, to, recording));
                crate::waiting::block_on(pending).unwrap();
            }
            _ => {
                drop((device, from, recording, pending));
                assert_eq!(to.to_vec().unwrap(), [7; 1 << 20]);
            }
        }
    }
}
