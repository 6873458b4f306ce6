//! Programs that `spirv-val` would refuse, if they were emitted as they are written.

use vulp::mlir::Compiled;

use super::numbers::Ty::{Index, Int};
use super::{list, parse};
use crate::common::{both, options};

#[test]
fn what_spirv_cannot_hold_is_refused() {
    let refusal = |text: &str| Compiled::portable(&options(), &parse(text).kernels().unwrap()).unwrap_err().to_string();
    let named = |name: &str| format!("func.func @\"{name}\"(%x: i32) -> i32 {{ return %x : i32 }}");
    assert!(refusal(&named("a\\00b")).contains("cannot hold a zero byte"));
    assert!(refusal(&named(&"a".repeat(65_536))).contains("65535 bytes in a kernel's name"));

    let count = 16_383;
    let steps: String = (1..count).map(|k| format!("%s{k} = arith.xori %s{}, %x{k} : i32\n", k - 1)).collect();
    let parameters = list((1..count).map(|k| format!("%x{k}: i32")));
    let text = format!("func.func @f(%s0: i32, {parameters}) -> i32 {{ {steps} return %s{} : i32 }}", count - 1);
    assert!(refusal(&text).contains("16383 scalar parameters"));
}

#[test]
fn an_invocation_may_compare_and_exchange_in_its_own_array() {
    let module = parse(
        r#"func.func @main(%i: index, %expected: i32) -> i32 {
            %own = memref.alloca() : memref<4xi32>
            %five = arith.constant 5 : i32
            %seven = arith.constant 7 : i32
            memref.store %five, %own[%i] : memref<4xi32>
            %old = "vulp.compare_exchange"(%seven, %own, %i, %expected) : (i32, memref<4xi32>, index, i32) -> i32
            %new = memref.load %own[%i] : memref<4xi32>
            %product = arith.muli %old, %new : i32
            return %product : i32
        }"#,
    );
    for device in both() {
        let mut arguments = [Index(32).array(&[2], [1, 3]), Int(32).array(&[2], [5, 6])];
        let results = module.main_kernel().unwrap().run(&device, &mut arguments, None).unwrap();
        assert_eq!(results[0].bits(), [5 * 7, 5 * 5], "{device:?}");
    }
}
