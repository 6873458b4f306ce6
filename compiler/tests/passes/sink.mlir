// `%shared` is needed either way. The last select only guards a special value, so it stays.
func.func @long_arms(%x: f64, %c: i1, %d: i1) -> f64 {
  %shared = arith.mulf %x, %x : f64
  %slow = math.tan %shared : f64
  %quick = arith.divf %shared, %x : f64
  %y = arith.select %c, %slow, %quick : f64
  %z = arith.select %d, %x, %y : f64
  return %z : f64
}
