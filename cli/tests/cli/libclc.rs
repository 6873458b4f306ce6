//! Which math library is the default, where a libclc is found that cannot be used.
//!
//! The system has a libclc that can. A test hides libLLVM from it, or puts another beside a copy of the command.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::folder::Folder;
use crate::{assert_fails, output, program};

const NO_LLVM: &str = "libLLVM-absent.so";

/// `native` rounds sin(1) correctly, and libclc gives the f64 below that.
const NATIVE: &str = "0.8414709848078965\n";
const LIBCLC: &str = "0.8414709848078964\n";
const SINE: &str = "eval sin 1 --device interp";

/// A folder with the command and an empty cache.
struct Machine(Folder);

impl Machine {
    fn new() -> Self {
        let folder = Folder::new();
        fs::hard_link(env!("CARGO_BIN_EXE_vulp"), folder.path("vulp")).unwrap();
        Self(folder)
    }

    /// `llvm` is the only libLLVM that it has, unless that is empty.
    fn vulp(&self, text: &str, llvm: &str) -> Command {
        let mut command = program(self.0.path("vulp"), text.split(' '));
        command.current_dir(self.0.path(".")).env("VULP_CACHE_DIR", "cache").env("VULP_LLVM", llvm);
        command.env_remove("VULP_LIBCLC").env_remove("VULP_MATH");
        command
    }

    /// With the cache as it is, and then warm.
    #[track_caller]
    fn assert_sine(&self, llvm: &str, right: &str) {
        assert_eq!([(); 2].map(|()| output(&mut self.vulp(SINE, llvm))), [right; 2]);
    }

    fn devices(&self, llvm: &str) -> Value {
        serde_json::from_str(&output(&mut self.vulp("devices --json", llvm))).unwrap()
    }

    /// The files in the cache's own folder are imports of libclc.
    fn imports(&self) -> Vec<std::path::PathBuf> {
        let entries = fs::read_dir(self.0.path("cache")).unwrap().map(|entry| entry.unwrap().path());
        entries.filter(|path| path.is_file()).collect()
    }
}

#[test]
fn without_llvm_the_default_is_native_with_any_cache() {
    let machine = Machine::new();
    machine.assert_sine(NO_LLVM, NATIVE);
    machine.assert_sine("", LIBCLC);
    machine.assert_sine(NO_LLVM, NATIVE);
    assert_eq!(output(&mut machine.vulp("eval sin 1", NO_LLVM)), NATIVE);

    let listing = machine.devices(NO_LLVM);
    assert!(listing["libclc"].is_null());
    assert!(listing["unusable_libclc"][0]["reason"].as_str().unwrap().contains("no libLLVM was found"), "{listing}");
    let text = output(&mut machine.vulp("devices", NO_LLVM));
    assert!(text.contains("the math library is `native`") && text.contains("no libLLVM was found"), "{text}");

    let path = listing["unusable_libclc"][0]["path"].as_str().unwrap();
    for (variable, value) in [("VULP_LIBCLC", path), ("VULP_MATH", "libclc")] {
        assert_fails(machine.vulp(SINE, NO_LLVM).env(variable, value), 1, "no libLLVM was found");
        let devices = machine.vulp("devices", NO_LLVM).env(variable, value).output().unwrap();
        assert_eq!(devices.status.code(), Some(1));
        assert!(devices.stdout.starts_with(b"0: "));
        assert!(String::from_utf8_lossy(&devices.stderr).contains("no libLLVM was found"));
    }
}

#[test]
fn every_user_of_the_default_gets_native() {
    let machine = Machine::new();
    // With libclc, the last two would be forms that are not correctly rounded.
    let text = "func.func @f(%x: f32, %y: f64) -> (f64, f64, f32, f32) {
          %one = arith.constant 1.0 : f64
          %folded = math.sin %one : f64
          %exp = math.exp %y : f64
          %gamma = \"vulp.tgamma\"(%x) : (f32) -> f32
          %root = math.rsqrt %x : f32
          return %folded, %exp, %gamma, %root : f64, f64, f32, f32
        }";
    machine.0.write("in.mlir", text.as_bytes());
    machine.0.write("root.mlir", b"func.func @f(%x: f32) -> f32 { %y = math.rsqrt %x : f32 return %y : f32 }");
    let lines = [
        "compile in.mlir",
        "compile root.mlir",
        "compile root.mlir --emit wgsl",
        "compile in.mlir --emit bundle --target gpu",
        "opt in.mlir --canonicalize",
    ];
    for line in lines {
        let [default, native] = ["", " --math native"].map(|math| {
            output(&mut machine.vulp(&format!("{line} -o out{math}"), NO_LLVM));
            machine.0.read("out")
        });
        assert!(default == native, "{line}");
    }
    assert_eq!(output(&mut machine.vulp(&format!("{SINE} --math device"), NO_LLVM)), NATIVE);
    if cfg!(feature = "accuracy") {
        let line = "accuracy rsqrt tgamma --type f32 --samples 200 --json";
        let report: Value = serde_json::from_str(&output(&mut machine.vulp(line, NO_LLVM))).unwrap();
        for function in [0, 1].map(|index| &report["functions"][index]) {
            assert_eq!((&function["math"], &function["misrounded"]), (&"native".into(), &0.into()));
        }
    }
}

#[test]
fn one_that_lacks_a_function_or_is_damaged_gives_way_to_the_next() {
    let machine = Machine::new();
    machine.0.write("sine.ll", b"define double @_Z3sind(double %x) { ret double 7.0 }");
    machine.0.tool("llvm-as-22 sine.ll -o nvptx64--.bc");
    machine.0.write("clspv--.bc", &machine.0.read("nvptx64--.bc")[..200]);
    machine.0.write("libclc.bc", b"");
    machine.assert_sine("", LIBCLC);

    // An archive needs no libLLVM, if all of it is there.
    let archive = machine.imports().into_iter().map(|path| fs::read(path).unwrap()).max_by_key(Vec::len).unwrap();
    machine.0.write("libclc.vulp", &archive);
    machine.assert_sine(NO_LLVM, LIBCLC);
    machine.0.write("libclc.vulp", &archive[..archive.len() - 1]);
    machine.assert_sine(NO_LLVM, NATIVE);

    let listing = machine.devices("");
    let reasons = ["is damaged; copy it again", "the file does not define it", "refuses it", "neither LLVM bitcode"];
    for (index, reason) in reasons.into_iter().enumerate() {
        assert!(listing["unusable_libclc"][index]["reason"].as_str().unwrap().contains(reason), "{listing}");
    }
    assert!(listing["libclc"].as_str().unwrap().starts_with("/usr/"), "{listing}");

    // Asked for, it gives what it has, and nothing takes the place of the rest.
    assert_eq!(output(machine.vulp(SINE, "").env("VULP_LIBCLC", "nvptx64--.bc")), "7.0\n");
    let mut cosine = machine.vulp("eval cos 1 --device interp", "");
    assert_fails(cosine.env("VULP_LIBCLC", "nvptx64--.bc"), 1, "cannot take `_Z3cosd`");
}

#[test]
fn libllvm_is_loaded_only_for_a_math_function_with_a_cold_cache() {
    let machine = Machine::new();
    machine.0.write("clspv--.bc", b"BC\xC0\xDE and then nothing that LLVM can read");
    // glibc lists each library that it starts. The interpreter brings no driver, with a libLLVM of its own.
    let loads_llvm = |text| {
        let run = machine.vulp(text, "").env("LD_DEBUG", "libs").output().unwrap();
        assert!(run.status.success());
        String::from_utf8_lossy(&run.stderr).lines().any(|row| row.contains("calling init") && row.contains("libLLVM"))
    };
    assert_eq!(["eval sqrt 2 --device interp", SINE, SINE].map(loads_llvm), [false, true, false]);
}

mod needs_old_libclcs {
    use super::*;

    #[test]
    #[ignore = "needs VULP_TEST_OLD_LIBCLCS, a folder with the `nvptx64--.bc` of libclc 15 and 19 as 15.bc and 19.bc"]
    fn debians_older_libclcs_are_passed_over() {
        let folder = std::env::var_os("VULP_TEST_OLD_LIBCLCS").unwrap();
        let machine = Machine::new();
        for name in ["15.bc", "19.bc"] {
            let old = Path::new(&folder).join(name);
            fs::copy(&old, machine.0.path("nvptx64--.bc")).unwrap();
            machine.assert_sine("", LIBCLC);
            assert!(output(&mut machine.vulp("devices", "")).contains("passed over: cannot take `_Z3sind`"));
            // Debian 12's Mesa brings only this one, which reads none of them.
            machine.assert_sine("libLLVM-15.so.1", NATIVE);
            assert_fails(machine.vulp(SINE, "").env("VULP_LIBCLC", &old), 1, "cannot take `_Z3sind`");
        }
    }
}
