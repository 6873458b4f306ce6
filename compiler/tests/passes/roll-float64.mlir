// With: no-float64
// 49 is the fewest that are worth a loop.
func.func @powers(%x0: f64) -> f64 {
  %x1 = arith.addf %x0, %x0 : f64
  %x2 = arith.mulf %x1, %x0 : f64
  %x3 = arith.addf %x2, %x0 : f64
  %x4 = arith.mulf %x3, %x0 : f64
  %x5 = arith.addf %x4, %x0 : f64
  %x6 = arith.mulf %x5, %x0 : f64
  %x7 = arith.addf %x6, %x0 : f64
  %x8 = arith.mulf %x7, %x0 : f64
  %x9 = arith.addf %x8, %x0 : f64
  %x10 = arith.mulf %x9, %x0 : f64
  %x11 = arith.addf %x10, %x0 : f64
  %x12 = arith.mulf %x11, %x0 : f64
  %x13 = arith.addf %x12, %x0 : f64
  %x14 = arith.mulf %x13, %x0 : f64
  %x15 = arith.addf %x14, %x0 : f64
  %x16 = arith.mulf %x15, %x0 : f64
  %x17 = arith.addf %x16, %x0 : f64
  %x18 = arith.mulf %x17, %x0 : f64
  %x19 = arith.addf %x18, %x0 : f64
  %x20 = arith.mulf %x19, %x0 : f64
  %x21 = arith.addf %x20, %x0 : f64
  %x22 = arith.mulf %x21, %x0 : f64
  %x23 = arith.addf %x22, %x0 : f64
  %x24 = arith.mulf %x23, %x0 : f64
  %x25 = arith.addf %x24, %x0 : f64
  %x26 = arith.mulf %x25, %x0 : f64
  %x27 = arith.addf %x26, %x0 : f64
  %x28 = arith.mulf %x27, %x0 : f64
  %x29 = arith.addf %x28, %x0 : f64
  %x30 = arith.mulf %x29, %x0 : f64
  %x31 = arith.addf %x30, %x0 : f64
  %x32 = arith.mulf %x31, %x0 : f64
  %x33 = arith.addf %x32, %x0 : f64
  %x34 = arith.mulf %x33, %x0 : f64
  %x35 = arith.addf %x34, %x0 : f64
  %x36 = arith.mulf %x35, %x0 : f64
  %x37 = arith.addf %x36, %x0 : f64
  %x38 = arith.mulf %x37, %x0 : f64
  %x39 = arith.addf %x38, %x0 : f64
  %x40 = arith.mulf %x39, %x0 : f64
  %x41 = arith.addf %x40, %x0 : f64
  %x42 = arith.mulf %x41, %x0 : f64
  %x43 = arith.addf %x42, %x0 : f64
  %x44 = arith.mulf %x43, %x0 : f64
  %x45 = arith.addf %x44, %x0 : f64
  %x46 = arith.mulf %x45, %x0 : f64
  %x47 = arith.addf %x46, %x0 : f64
  %x48 = arith.mulf %x47, %x0 : f64
  %x49 = arith.addf %x48, %x0 : f64
  return %x49 : f64
}
