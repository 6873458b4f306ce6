func.func @sum(%a: i8, %b: i8, %i: index, %y: memref<?xi32>) attributes {vulp.kernel} {
  %sum = arith.addi %a, %b : i8
  %wide = arith.extsi %sum : i8 to i32
  memref.store %wide, %y[%i] : memref<?xi32>
  return
}
