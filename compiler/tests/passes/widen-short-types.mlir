func.func @sum(%a: i8, %b: i8, %i: index, %y: memref<?xi32>) attributes {vulp.kernel} {
  %sum = arith.addi %a, %b : i8
  %wide = arith.extsi %sum : i8 to i32
  memref.store %wide, %y[%i] : memref<?xi32>
  return
}

// The quotient keeps the flags that spare it a repair.
func.func @fast(%a: f16, %b: f16) -> f32 {
  %quotient = arith.divf %a, %b fastmath<fast> : f16
  %wide = arith.extf %quotient : f16 to f32
  return %wide : f32
}
