memref.global "private" constant @digits : memref<3xf64> = dense<[3.0, 1.0, 4.0]>

// What MLIR leaves undefined has one result.
func.func @folds() -> (i32, i32, i32, i32, f32) {
  %zero = arith.constant 0 : i32
  %seven = arith.constant -7 : i32
  %count = arith.constant 33 : i32
  %huge = arith.constant 1.0e30 : f64
  %third = arith.constant 0.3333333333333333 : f64
  %a = arith.divsi %seven, %zero : i32
  %b = arith.remsi %seven, %count : i32
  %c = arith.shli %count, %count : i32
  %d = arith.fptosi %huge : f64 to i32
  %e = arith.truncf %third : f64 to f32
  return %a, %b, %c, %d, %e : i32, i32, i32, i32, f32
}

// Only the first two are `%x` for every `%x`.
func.func @float_identities(%x: f64) -> (f64, f64, f64, f64, f64, f64) {
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %a = arith.mulf %one, %x : f64
  %b = arith.subf %x, %zero : f64
  %c = arith.addf %x, %zero : f64
  %d = arith.mulf %x, %zero : f64
  %e = arith.subf %x, %x : f64
  %narrow = arith.truncf %x : f64 to f32
  %f = arith.extf %narrow : f32 to f64
  return %a, %b, %c, %d, %e, %f : f64, f64, f64, f64, f64, f64
}

// The first sum fits 32 bits. The second may not.
func.func @narrowing(%x: i32, %y: i32) -> (i1, i64) {
  %one = arith.constant 1 : i64
  %wide = arith.extui %x : i32 to i64
  %limit = arith.extui %y : i32 to i64
  %half = arith.shrui %wide, %one : i64
  %fits = arith.addi %half, %one : i64
  %below = arith.cmpi ugt, %limit, %fits : i64
  %wraps = arith.addi %wide, %one : i64
  return %below, %wraps : i1, i64
}

func.func @short_branch(%c: i1, %x: f64) -> f64 {
  %y = scf.if %c -> f64 {
    %z = arith.mulf %x, %x : f64
    scf.yield %z : f64
  } else {
    scf.yield %x : f64
  }
  return %y : f64
}

func.func @unrolled(%x: f64) -> f64 {
  %start = arith.constant 0 : index
  %end = arith.constant 3 : index
  %step = arith.constant 1 : index
  %digits = memref.get_global @digits : memref<3xf64>
  %y = scf.for %k = %start to %end step %step iter_args(%product = %x) -> f64 {
    %digit = memref.load %digits[%k] : memref<3xf64>
    %next = arith.mulf %product, %digit : f64
    scf.yield %next : f64
  }
  return %y : f64
}

func.func @counter_is_in_bounds(%out: memref<?xf64>, %x: f64) {
  %zero = arith.constant 0 : index
  %step = arith.constant 1 : index
  %length = memref.dim %out, %zero : memref<?xf64>
  scf.for %k = %zero to %length step %step {
    %inside = arith.cmpi ult, %k, %length : index
    cf.assert %inside, "index out of bounds"
    memref.store %x, %out[%k] : memref<?xf64>
  }
  return
}

func.func @optional_element(%in: memref<?xf64>, %k: i32, %has: i1) -> f64 {
  %none = arith.constant 0 : i32
  %some = arith.constant 1 : i32
  %zero = arith.constant 0.0 : f64
  %tag = arith.select %has, %some, %none : i32
  %position = arith.select %has, %k, %none : i32
  %is_some = arith.cmpi eq, %tag, %some : i32
  %copied = scf.if %is_some -> f64 {
    %index = arith.index_castui %position : i32 to index
    %element = memref.load %in[%index] : memref<?xf64>
    scf.yield %element : f64
  } else {
    scf.yield %zero : f64
  }
  %is_none = arith.cmpi ne, %tag, %some : i32
  %y = arith.select %is_none, %zero, %copied : f64
  return %y : f64
}
