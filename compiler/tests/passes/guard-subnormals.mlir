// With: flushes
// The device gives no subnormal from a product, so the second root needs no guard.
func.func @roots(%x: f32) -> (f32, f32) {
  %guarded = math.sqrt %x : f32
  %square = arith.mulf %x, %x : f32
  %plain = math.sqrt %square : f32
  return %guarded, %plain : f32, f32
}
