// With: coarse
func.func @copy(%from: memref<?xf32>, %to: memref<?xf32>) attributes {vulp.kernel} {
  %id = "vulp.global_id"() : () -> i32
  %i = arith.index_castui %id : i32 to index
  %x = memref.load %from[%i] : memref<?xf32>
  memref.store %x, %to[%i] : memref<?xf32>
  return
}
