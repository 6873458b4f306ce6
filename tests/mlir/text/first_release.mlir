memref.global "private" constant @table0 : memref<3xf32> = dense<"0x0000803F000000800000803E">
func.func @every_form(%arg0: memref<?xf32>, %arg1: memref<?xf64>, %arg2: i64, %arg3: i1) attributes {vulp.kernel} {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant -7 : i64
  %3 = arith.constant 1 : i64
  %4 = arith.constant 0.1 : f32
  %5 = arith.constant 1.0e300 : f64
  %6 = arith.constant 0x7FF8000000000001 : f64
  %7 = arith.constant true
  %8 = "vulp.global_id"() : () -> i64
  %9 = arith.index_castui %8 : i64 to index
  %10 = memref.dim %arg0, %0 : memref<?xf32>
  %11 = arith.cmpi ult, %9, %10 : index
  cf.assert %11, "a \22quoted\22 line\0Aand \C3\A9"
  %12 = memref.get_global @table0 : memref<3xf32>
  %13 = scf.for %arg4 = %0 to %10 step %1 iter_args(%arg5 = %4) -> (f32) {
    %14 = memref.load %arg0[%arg4] : memref<?xf32>
    %15 = arith.andi %arg4, %1 : index
    %16 = memref.load %12[%15] : memref<3xf32>
    %17 = math.fma %14, %16, %arg5 : f32
    scf.yield %17 : f32
  }
  %18:2 = scf.while (%arg6 = %arg2, %arg7 = %13) : (i64, f32) -> (f32, i64) {
    %19 = arith.cmpi sgt, %arg6, %2 : i64
    scf.condition(%19) %arg7, %arg6 : f32, i64
  } do {
  ^bb0(%arg8: f32, %arg9: i64):
    %20 = arith.subi %arg9, %3 : i64
    %21:2 = func.call @"root and parity"(%arg8, %arg9) : (f32, i64) -> (f32, i1)
    scf.yield %20, %21#0 : i64, f32
  }
  %22 = arith.extf %18#0 : f32 to f64
  %23 = math.isnan %22 : f64
  %24 = scf.if %arg3 -> (f64) {
    %25 = arith.cmpf uge, %22, %5 : f64
    %26 = arith.select %25, %6, %22 : f64
    scf.yield %26 : f64
  } else {
    %27 = arith.sitofp %18#1 : i64 to f64
    scf.yield %27 : f64
  }
  %28 = arith.constant -0.10009765625 : bf16
  %29 = math.clampf %28 to [%28, %28] : bf16
  %30 = arith.xori %23, %7 : i1
  scf.if %30 {
    scf.for unsigned %arg10 = %8 to %arg2 step %3 : i64 {
      memref.store %24, %arg1[%9] : memref<?xf64>
      scf.yield
    }
    scf.yield
  }
  return
}
func.func @"root and parity"(%arg0: f32, %arg1: i64) -> (f32, i1) {
  %0 = math.sqrt %arg0 : f32
  %1 = math.exp %0 : f32
  %2 = arith.trunci %arg1 : i64 to i1
  return %1, %2 : f32, i1
}
