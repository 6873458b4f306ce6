// With: software
// A comparison may see its zero.
func.func @zeros(%x: f32) -> (f32, i1) {
  %zero = arith.constant 0.0 : f32
  %product = arith.mulf %x, %zero : f32
  %is_positive = arith.cmpf ogt, %x, %zero : f32
  return %product, %is_positive : f32, i1
}
