// With: in-bounds
// The first two buffers have an element for every invocation, and the third may not.
func.func @checks(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>) -> (i1, i1) {
  %first = arith.constant 0 : index
  %id = "vulp.global_id"() : () -> i32
  %a_size = memref.dim %a, %first : memref<?xf32>
  %a_length = arith.index_castui %a_size : index to i32
  %in_a = arith.cmpi ult, %id, %a_length : i32
  %c_size = memref.dim %c, %first : memref<?xf32>
  %c_length = arith.index_castui %c_size : index to i32
  %in_c = arith.cmpi ult, %id, %c_length : i32
  return %in_a, %in_c : i1, i1
}
