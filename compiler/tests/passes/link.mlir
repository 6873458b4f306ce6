// With: soft-fma
func.func @unfused(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}

// What replaces a fast op is fast, unless it is the library's.
func.func @fast(%x: f32) -> f32 {
  %root = math.rsqrt %x fastmath<fast> : f32
  %sum = "vulp.muladd"(%root, %x, %x) {fastmath = #arith.fastmath<fast>} : (f32, f32, f32) -> f32
  %y = math.exp %sum fastmath<reassoc,nnan,ninf,nsz,arcp,contract> : f32
  return %y : f32
}
