// With: no-int64
func.func @add(%a: i64, %b: i64, %i: index, %y: memref<?xi64>) attributes {vulp.kernel} {
  %sum = arith.addi %a, %b : i64
  memref.store %sum, %y[%i] : memref<?xi64>
  return
}
