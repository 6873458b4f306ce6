// With: no-int64-atomics
// The low word's carry goes into the high word.
func.func @add(%x: i64, %i: index, %totals: memref<?xi64>) attributes {vulp.kernel} {
  %old = memref.atomic_rmw addi %x, %totals[%i] : (i64, memref<?xi64>) -> i64
  return
}
