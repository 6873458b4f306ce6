//! The importer, on small functions that `llvm-as` assembles under libclc's names.

use std::fs;
use std::path::Path;
use std::process::Command;

use vulp_compiler::Target;
use vulp_ir::eval::{self, Argument};
use vulp_ir::{Function, OpKind, Type};
use vulp_libclc::{Libclc, locate};

fn assemble(folder: &Path, source: &str) -> std::path::PathBuf {
    let text = folder.join("source.ll");
    let bitcode = folder.join("clspv--.bc");
    fs::write(&text, source).unwrap();
    let status = Command::new("llvm-as-22").arg(&text).arg("-o").arg(&bitcode).status();
    assert!(status.expect("llvm-as-22, from the package llvm-22, is installed").success());
    bitcode
}

fn cos(libclc: &mut Libclc) -> Result<Function, String> {
    libclc.imported(OpKind::Cos, Type::F64, || ())
}

fn import(source: &str) -> Result<Function, String> {
    let folder = tempfile::tempdir().unwrap();
    cos(&mut Libclc::open(&assemble(folder.path(), source), None, 0)?)
}

fn call(function: &Function, x: f64) -> f64 {
    f64::from_bits(eval::call(function, &mut [Argument::Scalar(x.to_bits())]).unwrap()[0])
}

const DOUBLE: &str = "define double @_Z3cosd(double %x) { %y = fadd double %x, %x  ret double %y }";

#[test]
fn branches_that_cross_and_a_switch() {
    let function = import(
        "define double @_Z3cosd(double %x) {
           %n = fptosi double %x to i32
           switch i32 %n, label %other [ i32 0, label %first  i32 1, label %second  i32 2, label %last ]
         first:
           %a = fdiv double %x, 4.0
           %small = fcmp olt double %a, 0.125
           br i1 %small, label %second, label %last
         second:
           %b = phi double [ %x, %0 ], [ %a, %first ]
           %c = fdiv double %b, -2.0
           br label %last
         other:
           ret double 100.0
         last:
           %d = phi double [ 7.0, %0 ], [ %a, %first ], [ %c, %second ]
           %e = fadd double %d, 1.0
           ret double %e
         }",
    );
    let results = [0.25, 0.75, 1.5, 2.0, 1e30, f64::NEG_INFINITY].map(|x| call(function.as_ref().unwrap(), x));
    assert_eq!(results, [1.0 - 0.25 / 8.0, 1.1875, 0.25, 8.0, 100.0, 100.0]);
}

#[test]
fn a_table_is_read_at_any_byte_and_never_outside() {
    let function = import(
        r#"@bytes = addrspace(2) constant [11 x i8] c"\01\02\03\04\05\06\07\08\09\0A\0B"
         define double @_Z3cosd(double %x) {
           %n = fptosi double %x to i32
           %p = getelementptr i8, ptr addrspace(2) @bytes, i32 %n
           %word = load i32, ptr addrspace(2) %p, align 1
           %y = uitofp i32 %word to double
           ret double %y
         }"#,
    )
    .unwrap();
    for offset in 0..8_u8 {
        let right = u32::from_le_bytes([1, 2, 3, 4].map(|byte| byte + offset));
        assert_eq!(call(&function, offset.into()), f64::from(right));
    }
    assert!(call(&function, 1e30).is_finite() && call(&function, -5.0).is_finite());
}

#[test]
fn what_cannot_be_imported_is_named() {
    let helper = "declare double @__clc_magic(double)
                  define double @_Z3cosd(double %x) { %y = call double @__clc_magic(double %x)  ret double %y }";
    let looping = "define double @_Z3cosd(double %x) {
                     br label %again
                   again:
                     %y = phi double [ %x, %0 ], [ %z, %again ]
                     %z = fmul double %y, 0.5
                     %more = fcmp ogt double %z, 1.0
                     br i1 %more, label %again, label %done
                   done:
                     ret double %z
                   }";
    let cases = [
        (helper, "it calls `__clc_magic`, which neither the file nor vulp defines"),
        (looping, "it has a loop"),
        ("define void @other() { ret void }", "the file does not define it"),
    ];
    for (source, reason) in cases {
        let error = import(source).unwrap_err();
        assert!(error.starts_with("cannot take `_Z3cosd` from ") && error.ends_with(reason), "{error}");
    }
}

#[test]
fn cut_off_bitcode_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = assemble(folder.path(), DOUBLE);
    fs::write(&path, &fs::read(&path).unwrap()[..200]).unwrap();
    let error = cos(&mut Libclc::open(&path, None, 0).unwrap()).unwrap_err();
    assert!(error.contains("Either the file is damaged, or it is newer than that LLVM"), "{error}");
}

#[test]
fn the_archive_is_used_without_llvm_and_refused_if_newer() {
    let folder = tempfile::tempdir().unwrap();
    let cache = tempfile::tempdir().unwrap();
    let bitcode = assemble(folder.path(), DOUBLE);
    assert_eq!(locate(Some(folder.path())).unwrap(), std::slice::from_ref(&bitcode));
    cos(&mut Libclc::open(&bitcode, Some(cache.path()), 0).unwrap()).unwrap();

    let archive = fs::read_dir(cache.path()).unwrap().next().unwrap().unwrap().path();
    for mut libclc in [Libclc::open(&bitcode, Some(cache.path()), 0).unwrap(), Libclc::open(&archive, None, 1).unwrap()]
    {
        let function = libclc.routine(OpKind::Cos, Type::F64, &Target::FAULTLESS, || panic!("LLVM is loaded"));
        assert_eq!(call(&function.unwrap(), 4.0), 8.0);
    }

    let mut bytes = fs::read(&archive).unwrap();
    bytes[12] = 2;
    fs::write(&archive, bytes).unwrap();
    let error = Libclc::open(&archive, None, 0).err().unwrap();
    assert!(error.ends_with("it is in format 2, and this vulp reads format 1"), "{error}");
}
