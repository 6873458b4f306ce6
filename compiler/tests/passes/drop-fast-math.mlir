// With: strict
func.func @loose(%a: f32, %b: f32) -> f32 {
  %sum = arith.addf %a, %b fastmath<fast> : f32
  %y = "vulp.muladd"(%sum, %a, %b) : (f32, f32, f32) -> f32
  return %y : f32
}
