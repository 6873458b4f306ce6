// --math-uplift-to-fma

func.func @fires_left(%a: f32, %b: f32, %c: f32) -> (f32) {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %s = arith.addf %p, %c fastmath<contract> : f32
  return %s : f32
}

func.func @fires_right_with_common_flags(%a: f32, %b: f32, %c: f32) -> (f32) {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %s = arith.addf %c, %p fastmath<nnan,contract> : f32
  return %s : f32
}

func.func @fires_product_used_twice(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %s = arith.addf %p, %c fastmath<contract> : f32
  return %s, %p : f32, f32
}

func.func @fires_on_vectors(%a: vector<2xf16>, %b: vector<2xf16>, %c: vector<2xf16>) -> (vector<2xf16>) {
  %p = arith.mulf %a, %b fastmath<contract> : vector<2xf16>
  %s = arith.addf %p, %c fastmath<contract> : vector<2xf16>
  return %s : vector<2xf16>
}

func.func @stays_strict_product(%a: f32, %b: f32, %c: f32) -> (f32) {
  %p = arith.mulf %a, %b  : f32
  %s = arith.addf %p, %c fastmath<contract> : f32
  return %s : f32
}

func.func @stays_strict_sum(%a: f32, %b: f32, %c: f32) -> (f32) {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %s = arith.addf %p, %c fastmath<nnan> : f32
  return %s : f32
}
