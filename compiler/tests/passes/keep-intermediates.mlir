// The integer is converted again, through a `select`. The first root meets `absf` after a product, and the second is only stored.
func.func @steps(%n: i64, %x: f64, %c: i1, %i: index, %y: memref<?xf64>) -> (f32, f64) {
  %wide = arith.sitofp %n : i64 to f64
  %either = arith.select %c, %wide, %x : f64
  %narrow = arith.truncf %either : f64 to f32
  %root = math.sqrt %x : f64
  %product = arith.mulf %root, %x : f64
  %size = math.absf %product : f64
  %stored = math.sqrt %size : f64
  memref.store %stored, %y[%i] : memref<?xf64>
  return %narrow, %size : f32, f64
}

// This one is not.
func.func @scaled(%n: i32, %x: f32) -> f32 {
  %float = arith.sitofp %n : i32 to f32
  %product = arith.mulf %float, %x : f32
  return %product : f32
}

// The driver would see through the array.
func.func @kept(%n: i64, %i: index) {
  %array = memref.alloca() : memref<4xf64>
  %wide = arith.sitofp %n : i64 to f64
  memref.store %wide, %array[%i] : memref<4xf64>
  return
}

// A fast root is not hidden.
func.func @fast(%x: f32) -> f32 {
  %root = math.sqrt %x fastmath<fast> : f32
  %quotient = arith.divf %x, %root fastmath<fast> : f32
  return %quotient : f32
}
