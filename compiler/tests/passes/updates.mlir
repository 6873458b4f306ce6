// The index into `%totals` leaves out the column. The one into `%own` has all of the id.
func.func @rows(%width: i32, %x: f32, %totals: memref<?xf32>, %own: memref<?xf32>) {
  %id = "vulp.global_id"() : () -> i32
  %row = arith.divui %id, %width : i32
  %r = arith.index_castui %row : i32 to index
  %total = memref.load %totals[%r] : memref<?xf32>
  %less = arith.subf %total, %x : f32
  memref.store %less, %totals[%r] : memref<?xf32>
  %i = arith.index_castui %id : i32 to index
  %old = memref.load %own[%i] : memref<?xf32>
  %new = arith.addf %old, %x : f32
  memref.store %new, %own[%i] : memref<?xf32>
  return
}
