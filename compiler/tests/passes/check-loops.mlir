// With: software
// The last condition leaves the loop as a number, and must be 0.
func.func @double(%start: i32, %end: i32) -> i32 {
  %last = scf.while (%x = %start) : (i32) -> i32 {
    %goes_on = arith.cmpi ult, %x, %end : i32
    scf.condition(%goes_on) %x : i32
  } do {
  ^bb0(%x: i32):
    %twice = arith.addi %x, %x : i32
    scf.yield %twice : i32
  }
  return %last : i32
}
