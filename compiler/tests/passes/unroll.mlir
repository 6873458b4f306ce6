// A loop whose counter picks among values, as the index of a local array does.
func.func @sum(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %sum = scf.for %k = %zero to %two step %one iter_args(%so_far = %zero) -> i32 : i32 {
    %is_first = arith.cmpi eq, %k, %zero : i32
    %item = arith.select %is_first, %x, %y : i32
    %next = arith.addi %so_far, %item : i32
    scf.yield %next : i32
  }
  return %sum : i32
}
