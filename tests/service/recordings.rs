//! Launches that are recorded once and replayed.

use vulp::prelude::*;
use vulp::{Error, global_id_2d};

use crate::{affine, affine_on_host, alone, both, counting, details, devices, gather};

#[test]
fn a_replay_runs_in_order_on_what_its_buffers_hold_by_then() -> Result<(), Error> {
    let _alone = alone();
    // The longer one is more than a command buffer takes.
    for (device, pairs) in devices().flat_map(|device| [(device.clone(), 2), (device, 150)]) {
        let mut right = counting(20);
        let mut x = device.upload(&counting(20))?;
        let mut y = device.zeros(20)?;
        let reversed = device.upload(&Vec::from_iter((0..20).rev()))?;
        let recording = device.record(|recorder| {
            (0..pairs).try_for_each(|pair| {
                recorder.launch(20, affine(&x, pair, &mut y))?;
                recorder.launch(20, gather(&y, &reversed, &mut x))
            })
        })?;
        drop(reversed);
        assert_eq!(x.to_vec()?, right);
        for round in 0..6 {
            recording.replay()?;
            for pair in 0..pairs {
                right = affine_on_host(&right, pair).into_iter().rev().collect();
            }
            match round {
                1 => {
                    x.write(3, &[77])?;
                    right[3] = 77;
                }
                2 => {
                    device.launch(20, affine(&x, 9, &mut y))?;
                    x.copy_from(0, &y, ..)?;
                    right = affine_on_host(&right, 9);
                }
                3 => assert_eq!(x.to_vec()?, right),
                _ => {}
            }
        }
        drop(recording);
        assert_eq!(x.to_vec()?, right);
    }
    Ok(())
}

#[test]
fn each_replay_fails_or_succeeds_for_itself() -> Result<(), Error> {
    let _alone = alone();
    for device in devices() {
        let from = device.upload(&[5, 6])?;
        let mut places = device.upload(&[1, 0])?;
        let mut to = device.zeros(2)?;
        let mut spare = device.zeros(2)?;
        let recording = device.record(|recorder| {
            recorder.launch(2, gather(&from, &device.zeros(2)?, &mut spare))?;
            recorder.launch(2, gather(&from, &places, &mut to))
        })?;
        for place in [0, 9, 1] {
            places.fill(1.., place)?;
            recording.replay()?;
        }
        assert_eq!(details(to.to_vec()), "invocation 1, index 9, length 2: index out of bounds");
        // More than the status slots of one submission.
        (0..200).try_for_each(|_| recording.replay())?;
        assert_eq!(to.to_vec()?, [6, 6]);
    }
    Ok(())
}

#[test]
fn grids_slices_and_long_arguments_are_recorded() -> Result<(), Error> {
    #[kernel]
    fn by_column(steps: [u32; 70], table: &mut [u32]) {
        let (x, y) = global_id_2d();
        table[global_id()] += steps[x] * y as u32;
    }

    let _alone = alone();
    let steps = std::array::from_fn(|x| x as u32 + 1);
    for device in devices() {
        let mut table = device.zeros(141)?;
        let mut part = table.slice_mut(1..);
        let recording = device.record(|recorder| recorder.launch_grid([70, 2], by_column(steps, &mut part)))?;
        recording.replay().and(recording.replay()).and(device.record(|_| Ok(()))?.replay())?;
        assert_eq!(table.to_vec()?, [&[0; 71][..], &steps.map(|step| 2 * step)].concat());
    }
    Ok(())
}

#[test]
fn an_ignored_error_still_spoils_the_recording() {
    let _alone = alone();
    for device in both() {
        let from = device.zeros(1).unwrap();
        let mut to = device.zeros(1).unwrap();
        let outcome = device.record(|recorder| {
            _ = recorder.launch_groups([1; 3], affine(&from, 0, &mut to));
            Ok(())
        });
        assert!(outcome.unwrap_err().to_string().contains("is not from text"));
    }
}
