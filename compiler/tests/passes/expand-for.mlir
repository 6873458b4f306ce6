// The counter becomes the first of the loop's state.
func.func @sum(%start: i32, %end: i32, %step: i32) -> i32 {
  %sum = scf.for %k = %start to %end step %step iter_args(%so_far = %start) -> i32 : i32 {
    %next = arith.addi %so_far, %k : i32
    scf.yield %next : i32
  }
  return %sum : i32
}
