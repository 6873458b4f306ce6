func.func @add(%x: f32, %i: index, %totals: memref<?xf32>) attributes {vulp.kernel} {
  %old = memref.atomic_rmw addf %x, %totals[%i] : (f32, memref<?xf32>) -> f32
  return
}
