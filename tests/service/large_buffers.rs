//! Buffers that are too large for one binding.

use vulp::ErrorKind;
use vulp::mlir::Module;
use vulp::prelude::*;
use vulp_kernels::copy;
use vulp_runtime::Options;

use crate::{affine, affine_on_host, alone, counting, details, gather, gpu, options};

/// Devices that bind 4,000 bytes at most: one reaches further by addresses, and one by several bindings.
fn cramped() -> [Device; 2] {
    [false, true].map(|no_addresses| {
        let switches = Options { max_binding_bytes: Some(4000), no_addresses, ..Options::default() };
        let device = options().__switches(switches).open().unwrap();
        assert_eq!(device.__context().unwrap().info().addresses, !no_addresses);
        device
    })
}

#[test]
fn every_element_is_reached_from_any_start() {
    let _alone = alone();
    for device in cramped() {
        let values = counting(3100);
        let len = 3000;
        let from = device.upload(&values).unwrap();
        for (start, target, len) in [(0, 0, len), (3, 65, len), (99, 1, 1001), (1, 0, 1000), (2099, 7, 1000)] {
            let mut to = device.zeros(3100).unwrap();
            let mut right = vec![0; 3100];
            let part = from.slice(start..start + len);
            device.launch(len, affine(&part, 5, &mut to.slice_mut(target..))).unwrap();
            right[target..][..len].copy_from_slice(&affine_on_host(&values[start..][..len], 5));
            assert_eq!(to.to_vec().unwrap(), right, "{start} {target} {len}");
        }

        let wide = Vec::from_iter((0..1500).map(|k| k * 0x1_0000_0003_u64));
        let wide_from = device.upload(&wide).unwrap();
        let mut to = device.zeros(1499).unwrap();
        device.launch(1499, copy(&wide_from.slice(1..), &mut to)).unwrap();
        assert_eq!(to.to_vec().unwrap(), wide[1..]);

        let places = device.upload(&[3099, 512, 511, 3100]).unwrap();
        let mut to = device.zeros(4).unwrap();
        device.launch(4, gather(&from, &places, &mut to)).unwrap();
        assert_eq!(details(device.sync()), "invocation 3, index 3100, length 3100: index out of bounds");
        assert_eq!(to.to_vec().unwrap(), [3099, 512, 511, 0]);
    }
}

#[test]
fn atomics_barriers_and_tables_work_on_them() {
    let text = "module attributes {gpu.container_module} { gpu.module @kernels {
      memref.global \"private\" constant @weights : memref<2xi32> = dense<[1, 10]>
      gpu.func @tally(%data: memref<?xi32>, %totals: memref<?xi32>) kernel
          attributes {known_block_size = array<i32: 2, 1, 1>} {
        %one = index.constant 1
        %t = gpu.thread_id x
        %i = gpu.global_id x
        %weights = memref.get_global @weights : memref<2xi32>
        %weight = memref.load %weights[%t] : memref<2xi32>
        %own = memref.load %data[%i] : memref<?xi32>
        %weighted = arith.muli %own, %weight : i32
        memref.store %weighted, %data[%i] : memref<?xi32>
        gpu.barrier
        %partner = index.xor %i, %one
        %other = memref.load %data[%partner] : memref<?xi32>
        %pair = index.or %i, %one
        %old = memref.atomic_rmw addi %other, %totals[%pair] : (i32, memref<?xi32>) -> i32
        gpu.return
      }
    } }";
    let _alone = alone();
    let kernel = Module::parse(text, "tally.mlir").unwrap().main_kernel().unwrap();
    for device in cramped() {
        let mut data = device.upload(&counting(1200)).unwrap();
        let mut totals = device.zeros::<u32>(1200).unwrap();
        device.launch(1200, kernel.call([(&mut data).into(), (&mut totals).into()]).unwrap()).unwrap();
        let right = Vec::from_iter((0..1200).map(|i| if i % 2 == 1 { i - 1 + 10 * i } else { 0 }));
        assert_eq!(totals.to_vec().unwrap(), right);
    }
}

#[test]
fn too_many_windows_are_an_error() {
    let _alone = alone();
    let [_, device] = cramped();
    let from = device.zeros(3_000_000).unwrap();
    let mut to = device.zeros(1).unwrap();
    let error = device.launch(1, affine(&from, 0, &mut to)).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unsupported && error.to_string().contains("5860 bindings of 2048 bytes"),
        "{error}"
    );
}

/// It is past what Mesa binds. `VULP_TEST_SAMPLES` over a million makes it as large as the device allows.
#[test]
fn a_buffer_of_hundreds_of_megabytes_is_one_argument() {
    #[kernel]
    fn spread(places: &[u32], to: &mut [u32]) {
        to[places[global_id()] as usize] = global_id() as u32 + 1;
    }

    let _alone = alone();
    for no_addresses in [false, true] {
        let device = options().__switches(Options { no_addresses, ..Options::default() }).open().unwrap();
        let is_full =
            std::env::var("VULP_TEST_SAMPLES").is_ok_and(|samples| samples.parse::<u64>().unwrap() >= 1_000_000);
        let len = if is_full { device.info().max_buffer_bytes.min(8 << 30) / 4 - 1024 } else { 70_000_000 } as u32;
        let spots = [0, (1 << 25) - 1, 1 << 25, len / 2, len - 1];
        let mut large = device.zeros(len as usize).unwrap();
        let places = device.upload(&spots).unwrap();
        let mut back = device.zeros(5).unwrap();
        device
            .launch(5, spread(&places, &mut large))
            .and(device.launch(5, gather(&large, &places, &mut back)))
            .unwrap();
        assert_eq!(back.to_vec().unwrap(), [1, 2, 3, 4, 5]);
        assert_eq!(spots.map(|spot| large.read(spot as usize..=spot as usize).unwrap()[0]), [1, 2, 3, 4, 5]);
    }
}

#[test]
fn past_what_the_device_holds_the_error_has_both_sizes() {
    let _alone = alone();
    let device = gpu();
    let limit = device.info().max_buffer_bytes;
    for len in [limit / 8 + 1, 1 << 40] {
        let text = device.zeros::<u64>(len as usize).unwrap_err().to_string();
        assert!(text.contains(&format!("{} bytes", 8 * len)) && text.contains(&format!("allows {limit}")), "{text}");
    }
}
