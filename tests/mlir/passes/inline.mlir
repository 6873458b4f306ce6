// --inline

func.func private @dropped(%x: f32) -> (f32) {
  %a = arith.mulf %x, %x : f32
  return %a : f32
}

func.func private @stays_declared(f32) -> f32

func.func private @stays_wanted(%x: f32) -> (f32) {
  %a = math.exp %x : f32
  return %a : f32
}

func.func @fires_and_folds(%x: f32) -> (f32, f32) {
  %3 = arith.constant 3.0 : f32
  %a = call @dropped(%x) : (f32) -> f32
  %b = call @dropped(%3) : (f32) -> f32
  return %a, %b : f32, f32
}

func.func @stays_no_body(%x: f32) -> (f32) {
  %a = call @stays_declared(%x) : (f32) -> f32
  return %a : f32
}

func.func @stays_no_inline(%x: f32) -> (f32) {
  %a = call @stays_wanted(%x) {no_inline} : (f32) -> f32
  return %a : f32
}
