// With: flushes
// A whole number is not subnormal, so the second root needs no guard.
func.func @roots(%x: f32) -> (f32, f32) {
  %guarded = math.sqrt %x : f32
  %whole = math.trunc %x : f32
  %plain = math.sqrt %whole : f32
  return %guarded, %plain : f32, f32
}

// The factors' test covers the product, and so the sum needs only a look at its other term.
func.func @saxpy(%a: f32, %x: f32, %y: f32) -> f32 {
  %product = arith.mulf %a, %x : f32
  %sum = arith.addf %product, %y : f32
  return %sum : f32
}

// Each constant absorbs a flushed product, so only x is looked at. The rare path is a loop.
func.func @polynomial(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32
  %0 = arith.mulf %x, %half : f32
  %1 = arith.addf %0, %one : f32
  %2 = arith.mulf %x, %1 : f32
  %3 = arith.addf %2, %one : f32
  return %3 : f32
}

// The first needs no watch by its range, and the second by its flag.
func.func @unwatched(%n: i32, %x: f32) -> (f32, f32) {
  %step = arith.constant 0.001 : f32
  %whole = arith.sitofp %n : i32 to f32
  %time = arith.mulf %whole, %step : f32
  %fast = arith.mulf %x, %x fastmath<fast> : f32
  return %time, %fast : f32, f32
}
