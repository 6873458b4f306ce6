// Every form of op.
memref.global "private" constant @table0 : memref<3xf32> = dense<[1.0, -0.0, 2.5e-1]>

func.func @every_form(%in: memref<?xf32>, %out: memref<?xf64>, %n: i64, %flag: i1) attributes {vulp.kernel} {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %minus = arith.constant -7 : i64
  %step = arith.constant 0x1 : i64
  %tenth = arith.constant 0.1 : f32
  %huge = arith.constant 1.0e+300 : f64
  %nan = arith.constant 0x7FF8000000000001 : f64
  %true = arith.constant true
  %id = "vulp.global_id"() : () -> i64
  %i = arith.index_castui %id : i64 to index
  %length = memref.dim %in, %zero : memref<?xf32>
  %inside = arith.cmpi ult, %i, %length : index
  cf.assert %inside, "a \"quoted\" line\0Aand é"
  %table = memref.get_global @table0 : memref<3xf32>
  %sum = scf.for %k = %zero to %length step %one iter_args(%total = %tenth) -> (f32) {
    %x = memref.load %in[%k] : memref<?xf32>
    %bit = arith.andi %k, %one : index
    %weight = memref.load %table[%bit] : memref<3xf32>
    %next = math.fma %x, %weight, %total : f32
    scf.yield %next : f32
  }
  %pair:2 = scf.while (%left = %n, %x = %sum) : (i64, f32) -> (f32, i64) {
    %more = arith.cmpi sgt, %left, %minus : i64
    scf.condition(%more) %x, %left : f32, i64
  } do {
  ^bb0(%x: f32, %left: i64):
    %less = arith.subi %left, %step : i64
    %root, %odd = func.call @"root and parity"(%x, %left) : (f32, i64) -> (f32, i1)
    scf.yield %less, %root : i64, f32
  }
  %wide = arith.extf %pair#0 : f32 to f64
  %bad = math.isnan %wide : f64
  %chosen = scf.if %flag -> f64 {
    %large = arith.cmpf uge, %wide, %huge : f64
    %value = arith.select %large, %nan, %wide : f64
    scf.yield %value : f64
  } else {
    %count = arith.sitofp %pair#1 : i64 to f64
    scf.yield %count : f64
  }
  %short = arith.constant -0.1 : bf16
  %clamped = math.clampf %short to [%short, %short] : bf16
  %good = arith.xori %bad, %true : i1
  scf.if %good {
    scf.for unsigned %k = %id to %n step %step : i64 {
      memref.store %chosen, %out[%i] : memref<?xf64>
    }
  }
  return
}

func.func @"root and parity"(%x: f32, %n: i64) -> (f32, i1) {
  %root = math.sqrt %x : f32
  %grown = math.exp %root : f32
  %odd = arith.trunci %n : i64 to i1
  return %grown, %odd : f32, i1
}
