func.func @undefined(%x: f32, %a: i32, %b: i32) -> (i32, i32) {
  %whole = arith.fptoui %x : f32 to i32
  %shifted = arith.shli %a, %b : i32
  return %whole, %shifted : i32, i32
}

// Only in f32 does a fast rounding go unrepaired.
func.func @fast(%x: f32, %y: f64) -> (f32, f64) {
  %single = math.trunc %x fastmath<fast> : f32
  %double = math.trunc %y fastmath<fast> : f64
  return %single, %double : f32, f64
}

// A fast f64 quotient becomes an exact one.
func.func @wide(%x: f64, %y: f64) -> f64 {
  %quotient = arith.divf %x, %y fastmath<fast> : f64
  return %quotient : f64
}
