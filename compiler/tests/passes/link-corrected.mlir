// With: wide-sqrt
// Only the root is wrong on this device.
func.func @ratio(%a: f32, %b: f32) -> f32 {
  %root = math.sqrt %a : f32
  %r = arith.divf %root, %b : f32
  return %r : f32
}

// `afn` settles for the device's root, and no other flag does.
func.func @rough(%a: f32) -> (f32, f32) {
  %rough = math.sqrt %a fastmath<afn> : f32
  %exact = math.sqrt %a fastmath<reassoc,nnan,ninf,nsz,arcp,contract> : f32
  return %rough, %exact : f32, f32
}
