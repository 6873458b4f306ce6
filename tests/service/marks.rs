//! A failure marks the buffers that its launch wrote, and those computed from them, until it is reported.

use std::collections::BTreeSet;

use vulp::prelude::*;
use vulp::{Error, map};
use vulp_kernels::{argmax, copy, max, sum};

use crate::{affine, alone, counting, details, devices, elsewhere, gather};

/// Stores 5 to element 0 of `to`, and fails at element 1 with `index`.
fn fail(device: &Device, index: u32, to: &mut Buffer<u32>) {
    device.launch(2, gather(&device.upload(&[5]).unwrap(), &device.upload(&[0, index]).unwrap(), to)).unwrap();
}

fn failed(device: &Device, index: u32) -> Buffer<u32> {
    let mut to = device.zeros(2).unwrap();
    fail(device, index, &mut to);
    to
}

fn message(index: u32) -> String {
    format!("invocation 1, index {index}, length 1: index out of bounds")
}

fn on_each_device(test: impl Fn(&Device) -> Result<(), Error>) {
    let _alone = alone();
    for device in devices() {
        println!("on {device:?}");
        test(&device).unwrap();
        assert_eq!(device.sync(), Ok(()));
    }
}

#[kernel]
fn require(holds: bool) {
    assert!(holds, "unmet");
}

/// It loads from `to`, so it never replaces that.
#[kernel]
fn add(from: &[u32], to: &mut [u32]) {
    to[global_id()] = to[global_id()].wrapping_add(from[global_id()]);
}

#[test]
fn each_buffer_reports_its_own_failure_once_and_a_good_one_none() {
    on_each_device(|device| {
        let buffers = [7, 8, 9].map(|index| failed(device, index));
        let mut good = device.zeros(1)?;
        device.launch(1, affine(&device.upload(&[2])?, 0, &mut good))?;
        assert_eq!(good.to_vec()?, [6]);
        for place in [1, 2, 0] {
            assert_eq!(details(buffers[place].read(1..)), message(7 + place as u32));
            assert_eq!(buffers[place].to_vec()?, [5, 0]);
        }
        Ok(())
    });
}

#[test]
fn both_outputs_of_a_launch_are_marked_and_its_input_is_not() {
    #[kernel]
    fn quotients(x: &[u32], small: &mut [u32], large: &mut [u32]) {
        small[global_id()] = 6 / x[global_id()];
        large[global_id()] = 60 / x[global_id()];
    }

    on_each_device(|device| {
        let x = device.upload(&[2, 0])?;
        let [mut small, mut large] = [device.zeros(2)?, device.zeros(2)?];
        device.launch(2, quotients(&x, &mut small, &mut large))?;
        assert_eq!(x.to_vec()?, [2, 0]);
        assert!(details(small.to_vec()).ends_with("divide by zero"));
        assert!(details(large.to_vec()).ends_with("divide by zero"));
        assert_eq!([small.to_vec()?, large.to_vec()?], [[3, 0], [30, 0]]);
        Ok(())
    });
}

#[test]
fn a_mark_follows_launches_copies_slices_and_replays_to_any_thread() {
    #[device]
    fn next(x: u32) -> u32 {
        x + 1
    }

    on_each_device(|device| {
        let mut bad = device.zeros(2)?;
        let mut earlier = device.zeros(2)?;
        let mut copied = device.zeros(5)?;
        let mut replayed = device.zeros(5)?;
        let step = device.record(|_| replayed.copy_from(0, &copied, ..))?;
        device.launch(2, affine(&bad, 4, &mut earlier))?;
        elsewhere(|| fail(device, 7, &mut bad));
        let mapped = map!(next(&bad.slice(..1)))?;
        copied.slice_mut(2..).copy_from(1, &mapped, ..)?;
        drop(mapped);
        step.replay()?;
        assert_eq!(earlier.to_vec()?, [4, 4]);
        for buffer in [&bad, &replayed, &copied] {
            assert_eq!(elsewhere(|| details(buffer.slice(..1).to_vec())), message(7));
        }
        assert_eq!(replayed.to_vec()?, [0, 0, 0, 6, 0]);
        Ok(())
    });
}

#[test]
fn reading_a_buffer_does_not_lift_its_mark_for_launches_that_are_queued_already() {
    on_each_device(|device| {
        let bad = failed(device, 7);
        // The failed launch finishes here, and the next has not started when `bad` is read.
        device.zeros::<u32>(1)?.to_vec()?;
        let mut derived = device.zeros(2)?;
        device.launch(2, affine(&bad, 0, &mut derived))?;
        assert_eq!(details(bad.to_vec()), message(7));
        let mut later = device.zeros(2)?;
        device.launch(2, affine(&bad, 0, &mut later))?;
        assert_eq!(later.to_vec()?, [15, 0]);
        assert_eq!(details(derived.to_vec()), message(7));
        Ok(())
    });
}

#[test]
fn a_reduction_of_a_marked_buffer_fails_until_that_buffer_has_reported() {
    on_each_device(|device| {
        let bad = failed(device, 7);
        for _ in 0..2 {
            assert_eq!(details(sum(device, &bad)), message(7));
            assert_eq!(details(elsewhere(|| max(device, &bad))), message(7));
        }
        assert_eq!(details(bad.to_vec()), message(7));
        assert_eq!((sum(device, &bad)?, argmax(device, &bad)?), (5, Some(0)));
        Ok(())
    });
}

#[test]
fn a_sync_reports_every_failure_and_lifts_every_mark() {
    on_each_device(|device| {
        let [first, second] = [7, 8].map(|index| failed(device, index));
        let mut derived = device.zeros(2)?;
        device.launch(2, affine(&second, 0, &mut derived))?;
        assert_eq!(details(device.sync()), format!("{} (and 1 more failed launch)", message(7)));
        assert_eq!([first.to_vec()?, elsewhere(|| derived.to_vec())?], [[5, 0], [15, 0]]);
        Ok(())
    });
}

#[test]
fn another_threads_sync_does_not_hide_a_failure_from_the_thread_that_made_it() {
    on_each_device(|device| {
        let bad = failed(device, 7);
        elsewhere(|| {
            assert_eq!(details(device.sync()), message(7));
            assert_eq!(bad.to_vec().unwrap(), [5, 0]);
        });
        assert_eq!(details(bad.to_vec()), message(7));
        Ok(())
    });
}

#[test]
fn one_sync_clears_the_way_on_any_thread_even_after_a_read_has_reported() {
    on_each_device(|device| {
        let bad = failed(device, 7);
        assert_eq!(details(sum(device, &bad)), message(7));
        let recover = || {
            assert_eq!(details(device.sync()), message(7));
            assert_eq!(sum(device, &bad), Ok(5));
            device.sync()
        };
        elsewhere(recover)?;
        elsewhere(recover)?;
        recover()
    });
}

#[test]
fn a_sync_reports_again_a_failure_that_goes_on_spreading_from_a_buffer_that_is_out_of_reach() {
    on_each_device(|device| {
        let mut places = device.upload(&[0, 7])?;
        let mut out = device.zeros(2)?;
        let step = device.record(|_| {
            let mut state = device.zeros(3)?;
            device.launch(2, gather(&device.upload(&[5])?, &places, &mut state))?;
            out.copy_from(0, &state, ..2)
        })?;
        for _ in 0..2 {
            step.replay()?;
            assert_eq!(details(out.to_vec()), message(7));
            places.fill(.., 0)?;
        }
        assert_eq!(details(device.sync()), message(7));
        step.replay()?;
        assert_eq!(out.to_vec()?, [5, 5]);
        Ok(())
    });
}

#[test]
fn a_transfer_over_a_whole_buffer_lifts_its_mark_and_leaves_the_failure_to_sync() {
    type Transfer = fn(&mut Buffer<u32>, &Buffer<u32>) -> Result<(), Error>;
    let whole: [Transfer; 5] = [
        |to, _| to.write(0, &[1, 1]),
        |to, _| to.fill(.., 1),
        |to, ones| to.copy_from(0, ones, ..),
        |to, _| to.slice_mut(..).fill(.., 1),
        |to, _| to.as_chunks_mut::<2>().fill(.., [1, 1]),
    ];
    let partial: [Transfer; 4] = [
        |to, _| to.write(0, &[1]),
        |to, _| to.slice_mut(1..).fill(.., 1),
        |to, ones| to.copy_from(1, ones, 1..),
        |to, _| to.slice_mut(1..).discard(),
    ];
    on_each_device(|device| {
        let ones = device.upload(&[1, 1])?;
        for [has_finished, is_recorded] in [[false, false], [true, false], [false, true]] {
            let after = |transfer: Transfer| {
                let mut bad = failed(device, 7);
                if has_finished {
                    device.zeros::<u32>(1)?.to_vec()?;
                }
                if is_recorded {
                    device.record(|_| transfer(&mut bad, &ones))?.replay()?;
                } else {
                    transfer(&mut bad, &ones)?;
                }
                bad.to_vec()
            };
            for transfer in whole {
                assert_eq!(after(transfer)?, [1, 1]);
                assert_eq!(details(device.sync()), message(7));
            }
            for transfer in partial {
                assert_eq!(details(after(transfer)), message(7));
            }
        }

        let mut long = device.zeros::<[u32; 3]>(5)?;
        device.launch(6, copy_triples(&device.zeros(6)?, &mut long))?;
        long.fill(.., [1, 2, 3])?;
        assert_eq!(long.to_vec()?, [[1, 2, 3]; 5]);
        assert!(details(device.sync()).starts_with("invocation 5"));

        let mut bad = failed(device, 7);
        bad.copy_from(0, &failed(device, 8), ..)?;
        assert_eq!(details(bad.to_vec()), message(8));
        assert_eq!(details(device.sync()), message(7));
        Ok(())
    });
}

#[kernel]
fn copy_triples(from: &[[u32; 3]], to: &mut [[u32; 3]]) {
    to[global_id()] = from[global_id()];
}

#[test]
fn a_launch_that_replaces_a_whole_buffer_lifts_its_mark() {
    #[kernel]
    fn guarded(to: &mut [u32]) {
        if global_id() < to.len() {
            to[global_id()] = 1;
        }
    }

    #[kernel]
    fn evens(to: &mut [u32]) {
        if global_id().is_multiple_of(2) {
            to[global_id()] = 1;
        }
    }

    #[kernel]
    fn firsts(to: &mut [[u32; 3]]) {
        to[global_id()][0] = 1;
    }

    #[kernel]
    fn backwards(to: &mut [u32]) {
        to[to.len() - 1 - global_id()] = 1;
    }

    #[kernel]
    fn in_either_arm(from: &[u32], count: u32, to: &mut [u32]) {
        let i = global_id();
        if i >= count as usize || i >= from.len() {
            return;
        }
        if from[i] > 1 {
            to[i] = 0;
            to[0] = 0;
        } else {
            to[i] = 1;
        }
    }

    type Launch = fn(&Device, &Buffer<u32>, &mut Buffer<u32>) -> Result<(), Error>;
    let replacing: [Launch; 5] = [
        |device, ones, to| device.launch(64, in_either_arm(ones, 6, to)),
        |device, ones, to| device.launch(6, copy(ones, to)),
        |device, _, to| device.launch(64, guarded(to)),
        |device, ones, to| device.launch(2, copy_triples(&ones.as_chunks(), &mut to.as_chunks_mut())),
        |device, _, to| to.discard().and_then(|()| device.launch(6, backwards(to))),
    ];
    let keeping: [Launch; 8] = [
        |device, ones, to| device.launch(64, in_either_arm(ones, 5, to)),
        |device, ones, to| device.launch(64, in_either_arm(&ones.slice(1..), 6, to)),
        |device, ones, to| device.launch(5, copy(ones, to)),
        |device, ones, to| device.launch(5, copy(ones, &mut to.slice_mut(1..))),
        |device, ones, to| device.launch(6, add(ones, to)),
        |device, _, to| device.launch(6, evens(to)),
        |device, _, to| device.launch(2, firsts(&mut to.as_chunks_mut())),
        |device, ones, to| device.launch(1, copy_triples(&ones.as_chunks(), &mut to.as_chunks_mut())),
    ];
    on_each_device(|device| {
        let ones = device.upload(&[1; 6])?;
        let after = |launch: Launch| {
            let mut between = device.zeros(6)?;
            fail(device, 7, &mut between);
            assert_eq!(details(sum(device, &between)), message(7));
            launch(device, &ones, &mut between)?;
            between.to_vec()
        };
        for launch in replacing {
            assert_eq!(after(launch)?, [1; 6]);
        }
        for launch in keeping {
            assert_eq!(details(after(launch)), message(7));
        }

        // It is coarsened on a driver, and leaves a few invocations over.
        let len = if device.__context().is_some() { 70_001 } else { 9 };
        let mut long = device.zeros(len)?;
        fail(device, 7, &mut long);
        assert_eq!(details(sum(device, &long)), message(7));
        device.launch(len, copy(&device.upload(&counting(len))?, &mut long))?;
        assert_eq!(long.to_vec()?, counting(len));
        Ok(())
    });
}

#[test]
fn a_failure_that_marks_no_buffer_comes_from_the_next_read_of_its_thread() {
    on_each_device(|device| {
        let any_read = || device.zeros::<u32>(2)?.to_vec();
        device.launch(1, require(false))?;
        assert_eq!(elsewhere(any_read)?, [0, 0]);
        assert_eq!(details(any_read()), "invocation 0: unmet");

        let earlier = device.upload(&[1])?;
        device.sync()?;
        device.launch(1, require(false))?;
        assert_eq!(details(earlier.to_vec()), "invocation 0: unmet");

        drop(failed(device, 7));
        // The new buffer may take over the memory of the dropped one.
        assert_eq!(elsewhere(any_read)?, [0, 0]);
        assert_eq!(details(any_read()), message(7));

        let mut replaced = failed(device, 8);
        device.launch(2, affine(&device.zeros(2)?, 1, &mut replaced))?;
        assert_eq!(details(replaced.to_vec()), message(8));
        assert_eq!(replaced.to_vec()?, [1, 1]);

        elsewhere(|| device.launch(1, require(false)))?;
        assert_eq!(any_read()?, [0, 0]);
        assert_eq!(details(device.sync()), "invocation 0: unmet");
        Ok(())
    });
}

#[test]
fn each_replay_resets_the_mark_of_a_scratch_buffer() {
    on_each_device(|device| {
        let mut x = failed(device, 7);
        let mut out = device.zeros(2)?;
        let step = device.record(|_| {
            let mut total = device.scratch(2)?;
            device.launch(2, add(&x, &mut total))?;
            device.launch(2, copy(&total, &mut out))
        })?;
        step.replay()?;
        assert_eq!(details(out.to_vec()), message(7));
        x.write(0, &[3, 4])?;
        step.replay()?;
        assert_eq!(out.to_vec()?, [3, 4]);
        Ok(())
    });
}

#[test]
fn trials_that_launch_through_the_recorder_are_not_recorded() {
    let cache = tempfile::tempdir().unwrap();
    let device = crate::options().cache_dir(cache.path()).open().unwrap();
    let ones = device.upload(&[1]).unwrap();
    let mut count = device.zeros(1).unwrap();
    let nothing =
        device.record(|recorder| device.tune("add", &[1, 2], |_| recorder.launch(1, add(&ones, &mut count))).map(drop));
    nothing.unwrap().replay().unwrap();
    assert_eq!(count.to_vec().unwrap(), [0]);
}

#[test]
fn tuning_reports_the_failures_of_its_own_trials_only() {
    let _alone = alone();
    let folder = tempfile::tempdir().unwrap();
    for options in [crate::options(), crate::options().device("interp")] {
        let device = options.cache_dir(folder.path()).open().unwrap();
        let bad = failed(&device, 7);
        assert_eq!(device.tune("sound", &[true], |holds| device.launch(1, require(holds))), Ok(true));
        let unsound = device.tune("unsound", &[false], |holds| device.launch(1, require(holds)));
        assert_eq!(details(unsound), "invocation 0: unmet");
        assert_eq!(details(bad.to_vec()), message(7));
    }
}

/// Follows which failures each buffer's contents depend on, beside random work that is waited for only at random.
#[test]
fn a_buffer_is_an_error_to_read_exactly_while_it_depends_on_a_failure() {
    const BUFFERS: usize = 6;

    on_each_device(|device| {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut buffers = Vec::from_iter((0..BUFFERS).map(|_| device.zeros::<u32>(3).unwrap()));
        let mut causes = vec![BTreeSet::new(); BUFFERS];
        let mut unreported = BTreeSet::new();
        for step in 1..1500 {
            let target = rng.usize(..BUFFERS);
            let source = (target + rng.usize(1..BUFFERS)) % BUFFERS;
            let [to, from] = buffers.get_disjoint_mut([target, source]).unwrap();
            let inherited = causes[source].clone();
            match rng.u32(..9) {
                0 => {
                    fail(device, step, to);
                    causes[target].insert(step);
                    unreported.insert(step);
                }
                1 | 2 => {
                    device.launch(3, add(from, to))?;
                    causes[target].extend(inherited);
                }
                3 => {
                    device.record(|_| to.copy_from(1, from, 1..))?.replay()?;
                    causes[target].extend(inherited);
                }
                4 => {
                    to.copy_from(0, from, ..)?;
                    causes[target] = inherited;
                }
                5 => {
                    to.write(0, &[1, 2, 3])?;
                    causes[target].clear();
                }
                _ => {
                    // Another thread hears of nothing but this buffer.
                    let outcome = elsewhere(|| to.to_vec());
                    assert_eq!(outcome.is_err(), !causes[target].is_empty(), "at step {step}");
                    let reported = std::mem::take(&mut causes[target]);
                    if outcome.is_err() {
                        let text = details(outcome);
                        assert!(reported.iter().any(|&cause| text.starts_with(&message(cause))), "{text}");
                    }
                    unreported.retain(|cause| !reported.contains(cause));
                }
            }
        }
        buffers.clear();
        let count = format!("(and {} more failed launches)", unreported.len() - 1);
        assert!(details(device.sync()).ends_with(&count));
        Ok(())
    });
}
