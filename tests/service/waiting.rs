//! Futures, threads and several devices.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use vulp::prelude::*;
use vulp::{ErrorKind, Recording};

use crate::{affine, affine_on_host, alone, both, counting, details, gather, gpu};

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// It polls again only when it is woken.
pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn handles_cross_threads_and_panics() {
    fn check<T: Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    check::<(Device, Buffer<f32>, Recording)>();
}

#[test]
fn a_future_gives_what_sync_would_wherever_it_is_polled() {
    let _alone = alone();
    for device in both() {
        block_on(device.sync_async()).unwrap();
        let from = device.upload(&counting(100_000)).unwrap();
        let mut to = device.zeros(100_000).unwrap();
        device.launch(100_000, affine(&from, 1, &mut to)).unwrap();
        let sound = device.sync_async();
        assert_eq!(thread::spawn(|| block_on(sound)).join().unwrap(), Ok(()));
        assert_eq!(to.to_vec().unwrap(), affine_on_host(&counting(100_000), 1));

        device.launch(3, gather(&from.slice(..2), &from, &mut to)).unwrap();
        let failed = device.sync_async();
        let outcome = thread::spawn(|| block_on(failed)).join().unwrap();
        assert_eq!(details(outcome), "invocation 2, index 2, length 2: index out of bounds");
        assert_eq!(device.sync(), Ok(()));
    }
}

#[test]
fn many_threads_share_two_devices_and_hear_only_their_own_failures() {
    let _alone = alone();
    let devices = [gpu(), gpu()];
    let work = |number: u32| {
        let device = &devices[number as usize % 2];
        let len = 50 + 3000 * (number as usize % 3);
        let mut right = counting(len);
        let mut values = device.upload(&right).unwrap();
        let mut scratch = device.zeros(len).unwrap();
        let step = device.record(|recorder| recorder.launch(len, affine(&scratch, number, &mut values))).unwrap();
        for round in 0..40 {
            device.launch(len, affine(&values, round, &mut scratch)).and(step.replay()).unwrap();
            right = affine_on_host(&affine_on_host(&right, round), number);
            if round % 8 == number {
                let places = device.upload(&[10_000 + number]).unwrap();
                let mut lost = device.zeros(1).unwrap();
                device.launch(1, gather(&values, &places, &mut lost)).unwrap();
                assert!(details(lost.to_vec()).contains(&format!("index {}, length {len}", 10_000 + number)));
                assert_eq!(values.to_vec().unwrap(), right);
            }
        }
        assert_eq!(values.to_vec().unwrap(), right);
    };
    thread::scope(|scope| (0..8).for_each(|number| _ = scope.spawn(move || work(number))));
}

#[test]
fn a_slice_or_a_recording_on_the_wrong_device_is_an_error() {
    let _alone = alone();
    let [own, other] = [gpu(), gpu()];
    let foreign = other.upload(&[1, 2]).unwrap();
    let mut to = own.zeros(1).unwrap();
    let refusals = [
        own.launch(1, affine(&foreign.slice(1..), 0, &mut to)),
        own.record(|recorder| recorder.launch(1, affine(&foreign, 0, &mut to))).map(drop),
    ];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().kind()), [ErrorKind::InvalidArgument; 2]);
}
