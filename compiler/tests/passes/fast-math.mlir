func.func @wave(%x: f32) -> f32 {
  %sine = math.sin %x : f32
  %y = arith.mulf %sine, %x : f32
  return %y : f32
}
