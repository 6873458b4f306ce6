// With: single
func.func @triple(%x: f64, %i: index, %y: memref<?xf64>) attributes {vulp.kernel} {
  %three = arith.constant 3.0 : f64
  %product = arith.mulf %x, %three : f64
  memref.store %product, %y[%i] : memref<?xf64>
  return
}
