// With: no-float64
func.func @only_what_is_emulated(%x: f32, %y: f64) -> (f32, f64) {
  %kept = "vulp.rsqrt_estimate"(%x) : (f32) -> f32
  %inverse = "vulp.rsqrt_estimate"(%y) : (f64) -> f64
  %root = "vulp.sqrt_estimate"(%y) : (f64) -> f64
  %quotient = "vulp.div_estimate"(%inverse, %root) : (f64, f64) -> f64
  return %kept, %quotient : f32, f64
}
