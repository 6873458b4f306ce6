// The second conversion and the `absf` get hidden operands, even through a `select`. The product needs none.
func.func @steps(%n: i64, %x: f64, %c: i1) -> (f32, f64, f64) {
  %wide = arith.sitofp %n : i64 to f64
  %either = arith.select %c, %wide, %x : f64
  %narrow = arith.truncf %either : f64 to f32
  %root = math.sqrt %x : f64
  %size = math.absf %root : f64
  %product = arith.mulf %root, %wide : f64
  return %narrow, %size, %product : f32, f64, f64
}
