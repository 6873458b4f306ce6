func.func @undefined(%x: f32, %a: i32, %b: i32) -> (i32, i32) {
  %whole = arith.fptoui %x : f32 to i32
  %shifted = arith.shli %a, %b : i32
  return %whole, %shifted : i32, i32
}
