//! `record` takes whatever its thread queues on its device.

use std::panic::{AssertUnwindSafe, catch_unwind};

use vulp::mlir::Module;
use vulp::pointwise::Expr;
use vulp::prelude::*;
use vulp::{Error, ErrorKind, Operation, map};

use crate::waiting::block_on;
use crate::{affine, affine_on_host, alone, both, counting, devices, elsewhere, gpu, options};

#[kernel]
fn count_up(counts: &mut [u32]) {
    counts[global_id()] += 1;
}

#[test]
fn transfers_are_recorded_in_order_with_launches() -> Result<(), Error> {
    let _alone = alone();
    for device in devices() {
        let mut x = device.upload(&counting(6))?;
        let mut y = device.zeros(6)?;
        let mut wide = device.zeros(1500)?;
        let mut triples = device.zeros(7)?;
        let step = device.record(|recorder| {
            y.copy_from(0, &x, ..)?;
            y.fill(..2, 10)?;
            device.launch(6, count_up(&mut y))?;
            y.write(1, &[20, 30])?;
            recorder.launch(6, affine(&y, 0, &mut x))?;
            wide.fill(1.., 0x1_0000_0002_u64)?;
            triples.fill(1.., [1_u32, 2, 3])
        })?;
        assert_eq!([x.to_vec()?, y.to_vec()?], [counting(6), vec![0; 6]]);
        assert_eq!((wide.to_vec()?, triples.to_vec()?), (vec![0; 1500], vec![[0; 3]; 7]));

        let mut right = counting(6);
        for _ in 0..3 {
            wide.fill(.., 9)?;
            triples.fill(.., [9; 3])?;
            step.replay()?;
            right = affine_on_host(&[11, 20, 30, right[3] + 1, right[4] + 1, right[5] + 1], 0);
            assert_eq!(x.to_vec()?, right);
            assert_eq!(wide.to_vec()?, [vec![9], vec![0x1_0000_0002; 1499]].concat());
            assert_eq!(triples.to_vec()?, [vec![[9; 3]], vec![[1, 2, 3]; 6]].concat());
        }
    }
    Ok(())
}

#[test]
fn upload_and_zeros_happen_once_and_scratch_at_each_replay() -> Result<(), Error> {
    let _alone = alone();
    for device in devices() {
        let mut out = device.zeros(3)?;
        let step = device.record(|_| {
            for (place, mut counter) in
                [device.upload(&[10])?, device.zeros(1)?, device.scratch(1)?].into_iter().enumerate()
            {
                device.launch(1, count_up(&mut counter))?;
                out.copy_from(place, &counter, ..)?;
            }
            Ok(())
        })?;
        (0..3).try_for_each(|_| step.replay())?;
        assert_eq!(out.to_vec()?, [13, 3, 1]);
    }
    Ok(())
}

#[test]
fn maps_operations_expressions_and_kernels_from_text_are_recorded() -> Result<(), Error> {
    #[device]
    fn double(x: i32) -> i32 {
        2 * x
    }

    let _alone = alone();
    let text = "func.func @square(%x: i32) -> i32 {\n %y = arith.muli %x, %x : i32\n return %y : i32\n}";
    let square = Module::parse(text, "square.mlir")?.main_kernel()?;
    for device in devices() {
        let mut x = device.upload(&[1, 2])?;
        let [mut squares, mut sums] = [device.zeros::<i32>(2)?, device.zeros::<i32>(2)?];
        let mut doubles = device.zeros(0)?;
        // The map's result may be given this memory.
        drop(device.upload(&[-1, -1])?);
        let step = device.record(|_| {
            doubles = map!(double(&x))?;
            device.launch(2, square.call([(&doubles).into(), (&mut squares).into()])?)?;
            device.launch(2, "arith.addi".parse::<Operation>()?.call(&[&squares, &x], &mut sums)?)?;
            device.launch(2, (Expr::output::<i32>() + &x).call(&mut sums)?)
        })?;
        assert_eq!([doubles.to_vec()?, squares.to_vec()?, sums.to_vec()?], [[0; 2]; 3]);
        x.write(0, &[3, 5])?;
        step.replay()?;
        assert_eq!(sums.to_vec()?, [42, 110]);
    }
    Ok(())
}

#[test]
fn a_replay_is_recorded_and_recordings_nest() -> Result<(), Error> {
    let _alone = alone();
    for device in devices() {
        let mut counts = device.zeros(2)?;
        let outer = device.record(|recorder| {
            let inner = device.record(|_| {
                recorder.launch(2, count_up(&mut counts))?;
                device.launch(1, count_up(&mut counts))
            })?;
            // More than a command buffer takes.
            (0..300).try_for_each(|_| inner.replay())
        })?;
        assert_eq!(counts.to_vec()?, [0, 0]);
        outer.replay()?;
        elsewhere(|| outer.replay())?;
        assert_eq!(counts.to_vec()?, [602, 2]);
    }
    Ok(())
}

#[test]
fn other_threads_and_other_devices_run_as_ever() -> Result<(), Error> {
    let _alone = alone();
    for (device, other) in both().into_iter().zip(both()) {
        let [mut own, mut lent, mut foreign] = [device.zeros(1)?, device.zeros(1)?, other.zeros(1)?];
        let step = device.record(|recorder| {
            device.clone().launch(1, count_up(&mut own))?;
            elsewhere(|| {
                recorder.launch(1, count_up(&mut own))?;
                device.launch(1, count_up(&mut lent))?;
                assert_eq!([lent.to_vec()?, own.to_vec()?], [[1], [0]]);
                device.sync()
            })?;
            other.launch(1, count_up(&mut foreign))?;
            assert_eq!(foreign.to_vec()?, [1]);
            // The inner recording is another device's, so this launch is still the outer one's.
            other.record(|_| device.launch(1, count_up(&mut own)))?.replay()
        })?;
        step.replay()?;
        assert_eq!([own.to_vec()?, lent.to_vec()?, foreign.to_vec()?], [[3], [1], [1]]);
    }
    Ok(())
}

#[test]
fn what_cannot_be_recorded_is_an_error_even_if_it_is_ignored() {
    #[kernel]
    fn greet() {
        println!("hello");
    }

    type Work = fn(&Device, &mut Buffer<u32>) -> Result<(), Error>;
    let refused: [(Work, &str); 9] = [
        (|_, buffer| buffer.to_vec().map(drop), "reading a buffer cannot be recorded"),
        (|device, buffer| vulp_kernels::sum(device, buffer).map(drop), "reading a buffer cannot be recorded"),
        (|device, _| device.sync(), "`sync` cannot be recorded"),
        (|device, _| block_on(device.sync_async()), "`sync` cannot be recorded"),
        (|device, _| device.time(|| Ok(())).map(drop), "`time` cannot be recorded"),
        (|device, _| device.launch(1, greet()), "kernel `greet` prints, so it cannot be recorded"),
        (|device, buffer| device.launch_groups([1; 3], count_up(buffer)), "kernel `count_up` is not from text"),
        (|_, buffer| buffer.fill(..2, 1), "the range 0..2 is not inside"),
        (|_, buffer| buffer.write(1, &[1]), "the range 1..2 is not inside"),
    ];
    let _alone = alone();
    for device in both() {
        let mut buffer = device.zeros(1).unwrap();
        for (work, start) in refused {
            let mut inside = Ok(());
            let outcome = device.record(|_| {
                inside = work(&device, &mut buffer);
                Ok(())
            });
            let error = outcome.unwrap_err();
            assert!(error.to_string().starts_with(start) && error.kind() == ErrorKind::InvalidArgument, "{error}");
            assert_eq!(inside, Err(error));
        }
        assert_eq!(buffer.to_vec().unwrap(), [0]);
    }
}

#[test]
#[expect(unsafe_code, reason = "it tests an unsafe call")]
fn an_applications_own_submission_cannot_be_recorded() {
    let _alone = alone();
    let device = gpu();
    // SAFETY: there is nothing to submit.
    let outcome = device.record(|_| unsafe { device.submit(&[], Default::default()) });
    assert!(outcome.unwrap_err().to_string().starts_with("`submit` cannot be recorded"));
}

#[test]
fn an_error_or_a_panic_ends_the_recording_and_runs_none_of_it() {
    let _alone = alone();
    for device in both() {
        let mut counts = device.zeros(1).unwrap();
        let own = Error::new(ErrorKind::Unsupported, "given up");
        assert_eq!(device.record(|_| counts.fill(.., 10).and(Err(own.clone()))).unwrap_err(), own);
        let panicking = || {
            device.record(|_| {
                counts.fill(.., 20)?;
                panic!("given up")
            })
        };
        assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
        device.launch(1, count_up(&mut counts)).unwrap();
        assert_eq!(counts.to_vec().unwrap(), [1]);
    }
}

#[test]
fn probes_tables_and_trials_run_at_once_and_leave_the_buffers_as_they_were() -> Result<(), Error> {
    #[kernel]
    fn look_up(places: &mut [u32]) {
        places[global_id()] = [3, 5, 7, 11, 13, 17, 19, 23][places[global_id()] as usize];
    }

    let _alone = alone();
    for options in [options().force_staging(true), options().device("interp")] {
        let folder = tempfile::tempdir().unwrap();
        let device = options.cache_dir(folder.path()).open()?;
        let mut values = device.upload(&counting(4))?;
        let mut trials = 0;
        let step = device.record(|_| {
            device.launch(4, look_up(&mut values))?;
            device.tune("cold", &[1, 2], |count| {
                trials += 1;
                let mut spare = device.scratch(4)?;
                values.slice_mut(1..3).write(0, &[50, 60])?;
                device.launch(count, count_up(&mut values))?;
                spare.copy_from(0, &values, ..)?;
                assert_eq!(spare.read(2..)?, [60, 3]);
                Ok(())
            })?;
            device.launch(4, count_up(&mut values))
        })?;
        assert!(trials >= 2);
        assert_eq!(values.to_vec()?, counting(4));
        step.replay()?;
        assert_eq!(values.to_vec()?, [4, 6, 8, 12]);
    }
    Ok(())
}
