// With: software
func.func @sources(%c: i1, %n: i32, %x: f32) -> (f32, f32) {
  %two = arith.constant 2.0 : f32
  %converted = arith.sitofp %n : i32 to f32
  %picked = arith.select %c, %two, %x : f32
  return %converted, %picked : f32, f32
}

// A fast root is not hidden.
func.func @fast(%x: f32) -> f32 {
  %root = math.sqrt %x fastmath<fast> : f32
  %quotient = arith.divf %x, %root fastmath<fast> : f32
  return %quotient : f32
}
