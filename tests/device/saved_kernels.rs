//! `save_kernels` saves what a GPU would run, whichever device the program has.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use vulp::prelude::*;
use vulp::{DeviceOptions, ErrorKind};
use vulp_compiler::spirv;

use crate::common::options;

#[kernel]
fn widen(x: &[u32], y: &mut [f32]) {
    y[global_id()] = x[global_id()] as f32;
}

/// Each file's assembly, by its name.
fn saved_in(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        let words = bytemuck::pod_collect_to_vec(&fs::read(entry.path()).unwrap());
        files.insert(entry.file_name().into_string().unwrap(), spirv::disassemble(&words));
    }
    files
}

/// What a launch saves whose input has `len` elements.
fn saved_by(options: DeviceOptions, invocations: usize, len: usize) -> BTreeMap<String, String> {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("not yet made");
    let gpu = options.save_kernels(&folder).open().unwrap();
    let x = gpu.upload(&vec![7; len]).unwrap();
    let mut y = gpu.zeros(invocations).unwrap();
    gpu.launch(invocations, widen(&x, &mut y)).unwrap();
    assert_eq!(y.to_vec().ok(), (len >= invocations).then(|| vec![7.0; invocations]));
    saved_in(&folder)
}

mod language {
    use super::*;

    #[test]
    fn the_files_are_a_gpus_whatever_the_device() {
        let files = saved_by(options().device("interp"), 3, 3);
        assert_eq!(saved_by(options(), 1 << 16, 1 << 16), files);

        let [coarse, fine] = Vec::from_iter(files.keys()).try_into().unwrap();
        assert!(fine.starts_with("widen-u32.f32-"), "{fine}");
        assert_eq!(*coarse, fine.replace(".spv", "-x4.spv"));
        assert!(files[fine].contains("LocalSize 256 1 1"));
        assert!(files[coarse].contains("OpTypeVector"));
    }

    #[test]
    fn only_the_checks_that_the_launch_does_not_prove_are_left() {
        let can_fail = |assembly: &String| assembly.contains("OpAtomic");
        assert!(!saved_by(options(), 3, 3).values().any(can_fail));
        assert_eq!(Vec::from_iter(saved_by(options(), 3, 2).values().map(can_fail)), [true]);
    }

    #[test]
    fn a_folder_that_cannot_be_made_fails_the_launch() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let gpu = options().save_kernels(file.path()).open().unwrap();
        let error = gpu.launch(1, widen(&gpu.zeros(1).unwrap(), &mut gpu.zeros(1).unwrap())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().starts_with(&format!("cannot save a kernel as {}", file.path().display())));
    }
}
