// --math-expand-ops=ops=sinh,cosh,tan,acosh,fma,exp2,powf,rsqrt

func.func @fires_sinh(%x: f32) -> (f32) {
  %a = math.sinh %x : f32
  return %a : f32
}

func.func @fires_cosh(%x: f32) -> (f32) {
  %a = math.cosh %x : f32
  return %a : f32
}

func.func @fires_tan(%x: f32) -> (f32) {
  %a = math.tan %x : f32
  return %a : f32
}

func.func @fires_exp2(%x: f32) -> (f32) {
  %a = math.exp2 %x : f32
  return %a : f32
}

func.func @fires_rsqrt(%x: f32) -> (f32) {
  %a = math.rsqrt %x : f32
  return %a : f32
}

func.func @fires_powf(%x: f64, %y: f64) -> (f64) {
  %a = math.powf %x, %y : f64
  return %a : f64
}

func.func @fires_constant_powers(%x: f32) -> (f32, f32, f32, f32, f32, f32, f32, f32) {
  %c0 = arith.constant 0.0 : f32
  %p0 = math.powf %x, %c0 : f32
  %c1 = arith.constant 1.0 : f32
  %p1 = math.powf %x, %c1 : f32
  %c2 = arith.constant -1.0 : f32
  %p2 = math.powf %x, %c2 : f32
  %c3 = arith.constant 0.5 : f32
  %p3 = math.powf %x, %c3 : f32
  %c4 = arith.constant -0.5 : f32
  %p4 = math.powf %x, %c4 : f32
  %c5 = arith.constant 2.0 : f32
  %p5 = math.powf %x, %c5 : f32
  %c6 = arith.constant -2.0 : f32
  %p6 = math.powf %x, %c6 : f32
  %c7 = arith.constant 3.0 : f32
  %p7 = math.powf %x, %c7 : f32
  return %p0, %p1, %p2, %p3, %p4, %p5, %p6, %p7 : f32, f32, f32, f32, f32, f32, f32, f32
}

func.func @fires_fma(%x: tensor<?xf32>) -> (tensor<?xf32>) {
  %a = math.fma %x, %x, %x : tensor<?xf32>
  return %a : tensor<?xf32>
}

func.func @stays_not_chosen(%x: f32) -> (f32, f32) {
  %a = math.tanh %x : f32
  %b = math.sin %x : f32
  return %a, %b : f32, f32
}

func.func @stays_dynamic_tensor(%x: tensor<?xf32>) -> (tensor<?xf32>) {
  %a = math.rsqrt %x : tensor<?xf32>
  return %a : tensor<?xf32>
}
