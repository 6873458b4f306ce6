// With: no-float64
func.func @double(%x: f64, %i: index, %y: memref<?xf64>) attributes {vulp.kernel} {
  %sum = arith.addf %x, %x : f64
  %negated = arith.negf %sum : f64
  memref.store %negated, %y[%i] : memref<?xf64>
  return
}
