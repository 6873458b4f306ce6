//! Other projects' shaders, in the folder that `VULP_CORPUS` names.

use std::path::PathBuf;

use vulp::wgsl::{Compiled, Module};

use crate::options;

fn folder() -> PathBuf {
    PathBuf::from(std::env::var_os("VULP_CORPUS").expect("VULP_CORPUS names the corpus")).join("wgsl")
}

#[test]
#[ignore = "needs VULP_CORPUS"]
fn every_shader_compiles_to_valid_spirv() {
    let paths: Vec<_> = folder().read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let compiled = Compiled::portable(&options(), &Module::open(&path).unwrap().kernels().unwrap()).unwrap();
        vulp_compiler::spirv::validate(compiled.spirv()).unwrap_or_else(|why| panic!("{}: {why}", path.display()));
    }
}
