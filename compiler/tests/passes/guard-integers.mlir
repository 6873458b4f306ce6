func.func @undefined(%x: f32, %a: i32, %b: i32) -> (i32, i32) {
  %whole = arith.fptoui %x : f32 to i32
  %remainder = arith.remsi %a, %b : i32
  return %whole, %remainder : i32, i32
}
