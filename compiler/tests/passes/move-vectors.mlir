// With: vectors
// Two f64s at an even index fill a vector.
func.func @swap(%from: memref<?xf64>, %to: memref<?xf64>) attributes {vulp.kernel} {
  %one = arith.constant 1 : i32
  %id = "vulp.global_id"() : () -> i32
  %even = arith.shli %id, %one : i32
  %odd = arith.addi %even, %one : i32
  %i = arith.index_castui %even : i32 to index
  %j = arith.index_castui %odd : i32 to index
  %x = memref.load %from[%i] : memref<?xf64>
  %y = memref.load %from[%j] : memref<?xf64>
  memref.store %y, %to[%i] : memref<?xf64>
  memref.store %x, %to[%j] : memref<?xf64>
  return
}
