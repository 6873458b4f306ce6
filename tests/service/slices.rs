//! Parts of buffers, as arguments and in transfers.

use vulp_kernels::copy;

use crate::{affine, affine_on_host, alone, both, counting, details, gather, options};

#[test]
fn a_slice_may_start_at_any_element() {
    let _alone = alone();
    for device in both() {
        let values = counting(200);
        let from = device.upload(&values).unwrap();
        let wide = Vec::from_iter((0..200).map(|k| k * 0x1_0000_0001_u64));
        let wide_from = device.upload(&wide).unwrap();
        // Past the largest alignment that Vulkan allows, which is 256 bytes.
        for start in 0..70 {
            let source = start..start + 9;
            let target = 130 - start..139 - start;
            let mut to = device.zeros(150).unwrap();
            let mut right = vec![0; 150];
            let part = from.slice(source.clone());
            let mut other = to.slice_mut(target.clone());
            device.launch(9, affine(&part, 1, &mut other)).unwrap();
            right[target.clone()].copy_from_slice(&affine_on_host(&values[source.clone()], 1));
            assert_eq!(to.to_vec().unwrap(), right, "from {start}");

            let mut to = device.zeros(150).unwrap();
            let mut right = vec![0; 150];
            let part = wide_from.slice(source.clone());
            let mut other = to.slice_mut(target.clone());
            device.launch(9, copy(&part, &mut other)).unwrap();
            right[target].copy_from_slice(&wide[source]);
            assert_eq!(to.to_vec().unwrap(), right, "from {start}");
        }
    }
}

#[test]
fn a_kernel_cannot_reach_past_a_slice() {
    let _alone = alone();
    for device in both() {
        let from = device.upload(&counting(10)).unwrap();
        let mut to = device.upload(&[99; 6]).unwrap();
        let places = device.upload(&[2, 3]).unwrap();
        let part = from.slice(5..8);
        let mut target = to.slice_mut(1..3);
        device.launch(2, gather(&part, &places, &mut target)).unwrap();
        assert_eq!(details(to.to_vec()), "invocation 1, index 3, length 3: index out of bounds");
        device.launch(2, affine(&from, 0, &mut to.slice_mut(3..4))).unwrap();
        assert_eq!(details(device.sync()), "invocation 1, index 1, length 1: index out of bounds");
        device.launch(1, gather(&from.slice(10..), &places, &mut to)).unwrap();
        assert_eq!(details(device.sync()), "invocation 0, index 2, length 0: index out of bounds");
        assert_eq!(to.to_vec().unwrap(), [99, 7, 99, 0, 99, 99]);
    }
}

#[test]
fn every_use_of_a_slice_outside_its_buffer_is_an_error() {
    let _alone = alone();
    for device in both() {
        let mut buffer = device.upload(&counting(10)).unwrap();
        let mut other = device.zeros(10).unwrap();
        let refusals = [
            device.launch(0, affine(&buffer.slice(4..11), 0, &mut other)),
            device.launch(1, affine(&other, 0, &mut buffer.slice_mut(4..11).split_at_mut(0).1)),
            buffer.slice(4..11).to_vec().map(drop),
            buffer.slice(4..11).handle().map(drop),
            buffer.slice_mut(4..11).fill(.., 1),
            buffer.slice_mut(4..11).write(0, &[]),
            buffer.slice_mut(4..11).copy_from(0, &other, ..0),
            other.copy_from(0, &buffer.slice(4..11), ..),
        ];
        let right = "the range 4..11 is not inside a buffer of 10 elements";
        assert_eq!(refusals.map(|refusal| refusal.unwrap_err().to_string()), [right; 8]);
    }
}

#[test]
fn slices_nest_split_and_take_transfers() -> Result<(), vulp::Error> {
    let _alone = alone();
    for device in both().into_iter().chain([options().force_staging(true).open()?]) {
        let mut buffer = device.upload(&counting(12))?;
        let mut inner = buffer.slice_mut(1..11);
        let (mut left, mut right) = inner.split_at_mut(5);
        device.launch(3, affine(&left, 100, &mut right))?;
        left.fill(..2, 50)?;
        left.write(4, &[60])?;
        right.copy_from(3, &left, 3..)?;
        assert_eq!(right.slice(1..).read(1..3)?, [109, 4]);
        assert_eq!(buffer.to_vec()?, [0, 50, 50, 3, 4, 60, 103, 106, 109, 4, 60, 11]);
    }
    Ok(())
}

#[test]
fn a_slice_that_escapes_its_borrow_cannot_alias() {
    let _alone = alone();
    for device in both() {
        let mut whole = device.upload(&counting(8)).unwrap();
        let mut escaped = device.zeros(0).unwrap();
        std::mem::swap(&mut *whole.slice_mut(2..), &mut escaped);
        let error = device.launch(4, affine(&whole, 0, &mut escaped)).unwrap_err();
        assert_eq!(error.to_string(), "kernel `affine` writes buffer 1, which overlaps buffer 0");
    }
}
