func.func @shuffle(%x: f64, %lane: i32) -> f64 {
  %y = "vulp.subgroup_shuffle"(%x, %lane) : (f64, i32) -> f64
  return %y : f64
}
