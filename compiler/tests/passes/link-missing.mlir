// With: soft-fma
func.func @remainder(%a: f32, %b: f32) -> f32 {
  %r = arith.remf %a, %b : f32
  return %r : f32
}

// A fast `fma` may round twice, but a fast remainder is still exact.
func.func @fast(%a: f32, %b: f32) -> f32 {
  %sum = math.fma %a, %b, %b fastmath<fast> : f32
  %r = arith.remf %sum, %b fastmath<fast> : f32
  return %r : f32
}
