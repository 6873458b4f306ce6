// Stand-ins for the math library's routines, each short enough to spot in a pass's output. A name has the routine, and
// the type that it is asked for.

// It needs linking itself.
func.func @Op.Exp.f32(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %y = "vulp.muladd"(%x, %x, %one) : (f32, f32, f32) -> f32
  return %y : f32
}

func.func @Op.RemF.f32(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %y : f32
  return %r : f32
}

func.func @Op.Sqrt.f32(%x: f32) -> f32 {
  %r = arith.mulf %x, %x : f32
  return %r : f32
}

func.func @Subnormal.Sqrt.f32(%x: f32) -> f32 {
  %r = arith.addf %x, %x : f32
  return %r : f32
}

func.func @Subnormal.AddF.f32(%x: f32, %y: f32) -> f32 {
  %0 = arith.maxnumf %x, %y : f32
  return %0 : f32
}

func.func @Subnormal.MulF.f32(%x: f32, %y: f32) -> f32 {
  %0 = arith.minnumf %x, %y : f32
  return %0 : f32
}

func.func @Soft.AddF.f64(%x: i64, %y: i64) -> i64 {
  %r = arith.addi %x, %y : i64
  return %r : i64
}

func.func @Soft.ExtF.f64(%x: i32) -> i64 {
  %r = arith.extui %x : i32 to i64
  return %r : i64
}

func.func @Soft.TruncF.f64(%x: i64) -> i32 {
  %r = arith.trunci %x : i64 to i32
  return %r : i32
}

func.func @Op.ExtF.f16(%x: i32) -> f32 {
  %r = arith.bitcast %x : i32 to f32
  return %r : f32
}

func.func @Op.TruncF.f16(%x: f32) -> i32 {
  %r = arith.bitcast %x : f32 to i32
  return %r : i32
}

func.func @Op.DivF.f32(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %y : f32
  return %r : f32
}
