// Both bindings may start early, and the second buffer has three windows of 1,024 bytes.
func.func @copy(%from: memref<?xf32>, %to: memref<?xf32>, %i: index) attributes {vulp.kernel} {
  %x = memref.load %from[%i] : memref<?xf32>
  memref.store %x, %to[%i] : memref<?xf32>
  return
}
