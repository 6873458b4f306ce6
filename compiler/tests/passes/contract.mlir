// Only the first sum allows it.
func.func @sums(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %product = arith.mulf %a, %b fastmath<contract> : f32
  %fused = arith.addf %product, %c fastmath<contract> : f32
  %plain = arith.addf %product, %c : f32
  return %fused, %plain : f32, f32
}
