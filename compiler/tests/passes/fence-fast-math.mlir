// The product is hidden from the comparison and the exact sum, and that sum from the fast difference. `%x` is not.
func.func @both_ways(%x: f32) -> (i1, f32) {
  %product = arith.mulf %x, %x fastmath<fast> : f32
  %is_less = arith.cmpf olt, %product, %x : f32
  %sum = arith.addf %product, %x fastmath<contract> : f32
  %difference = arith.subf %sum, %product fastmath<fast> : f32
  return %is_less, %difference : i1, f32
}

// A driver would see through the select and the array.
func.func @indirect(%x: f32, %c: i1, %i: index) -> i32 {
  %array = memref.alloca() : memref<4xf32>
  %quotient = arith.divf %x, %x fastmath<fast> : f32
  %either = arith.select %c, %quotient, %x : f32
  memref.store %either, %array[%i] : memref<4xf32>
  %loaded = memref.load %array[%i] : memref<4xf32>
  %whole = arith.fptosi %loaded : f32 to i32
  return %whole : i32
}
