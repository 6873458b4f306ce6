use std::fmt::Debug;

use vulp::{Device, Element, ErrorKind};
use vulp_kernels::copy;

use crate::common::{apply, gpu, interpreter, options};

fn devices() -> [Device; 3] {
    [gpu().clone(), options().force_staging(true).open().unwrap(), interpreter()]
}

fn check_type<T: Element + Debug + Default + PartialEq>(device: &Device, [a, b]: [T; 2]) {
    let zero = T::default();
    let mut first = device.zeros::<T>(5).unwrap();
    let mut second = device.zeros::<T>(5).unwrap();
    first.write(1, &[a, b]).unwrap();
    first.fill(4.., a).unwrap();
    device.launch(5, copy(&first, &mut second)).unwrap();
    first.fill(.., b).unwrap();
    first.copy_from(2, &second, 0..=1).unwrap();
    assert_eq!(second.to_vec().unwrap(), [zero, a, b, zero, a]);
    assert_eq!(first.read(1..4).unwrap(), [b, zero, a]);
}

#[test]
fn every_element_type_is_written_filled_copied_and_read_in_order() {
    for device in devices() {
        check_type(&device, [1.5_f32, -2.0]);
        check_type(&device, [1e300, -0.1]);
        check_type(&device, [i32::MIN, 3]);
        check_type(&device, [u32::MAX, 3]);
        check_type(&device, [i64::MIN, -3]);
        check_type(&device, [u64::MAX, 3]);
        check_type(&device, [usize::MAX, 3]);
        check_type(&device, [isize::MIN, -3]);
        check_type(&device, [i8::MIN, -3]);
        check_type(&device, [u16::MAX, 3]);
        check_type(&device, [half::f16::MIN, half::f16::PI]);
        check_type(&device, [true, false]);
    }
}

#[test]
fn a_kernels_tables_arrive_before_it_runs() {
    for device in devices() {
        assert_eq!(apply::<f64, f64>(&device, "exp2", &[vec![0.5]]), [std::f64::consts::SQRT_2]);
    }
}

#[test]
fn a_buffer_may_be_empty() {
    for device in devices() {
        let from = device.upload::<f64>(&[]).unwrap();
        let mut to = device.zeros(0).unwrap();
        device.launch(0, copy(&from, &mut to)).unwrap();
        to.fill(.., 1.0).and(to.write(0, &[])).and(to.copy_from(0, &from, ..)).unwrap();
        assert!(to.is_empty() && to.to_vec().unwrap().is_empty());
    }
}

#[test]
fn reused_memory_is_zeroed_again() {
    for device in devices() {
        drop(device.upload(&[u32::MAX; 4096]).unwrap());
        device.sync().unwrap();
        assert_eq!(device.zeros::<u32>(4096).unwrap().to_vec().unwrap(), [0; 4096]);
    }
}

#[test]
fn a_range_outside_a_buffer_is_refused_and_changes_nothing() {
    for device in devices() {
        let mut buffer = device.upload(&[1, 2, 3]).unwrap();
        let other = device.upload(&[9; 5]).unwrap();
        let error = buffer.write(2, &[7, 7]).unwrap_err();
        assert_eq!(error.to_string(), "the range 2..4 is not inside a buffer of 3 elements");
        let start = 2;
        let end = 1;
        let refusals = [
            buffer.write(usize::MAX, &[7]),
            buffer.fill(..=usize::MAX, 7),
            buffer.fill(start..end, 7),
            buffer.copy_from(0, &other, ..),
            buffer.copy_from(0, &other, 4..6),
            buffer.read(4..).map(drop),
        ];
        assert_eq!(refusals.map(|refusal| refusal.unwrap_err().kind()), [ErrorKind::InvalidArgument; 6]);
        assert_eq!(buffer.to_vec().unwrap(), [1, 2, 3]);
        assert_eq!(device.zeros::<f64>(usize::MAX).unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn a_buffer_belongs_to_its_device() {
    let [first, second, third] = devices();
    let mut own = first.zeros(1).unwrap();
    for foreign in [second, third].map(|device| device.upload(&[1.0]).unwrap()) {
        assert_eq!(first.launch(1, copy(&foreign, &mut own)).unwrap_err().kind(), ErrorKind::InvalidArgument);
        assert_eq!(own.copy_from(0, &foreign, ..).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn a_buffer_outlives_its_inputs_and_its_device_handle() {
    let device = options().open().unwrap();
    let mut to = device.zeros(1000).unwrap();
    device.launch(1000, copy(&device.upload(&[5_u64; 1000]).unwrap(), &mut to)).unwrap();
    drop(device);
    assert_eq!(to.to_vec().unwrap(), [5; 1000]);
}
