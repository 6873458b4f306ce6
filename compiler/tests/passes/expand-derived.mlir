func.func @derived(%a: i32, %b: i32, %x: f32, %y: f32) -> (i32, f32) {
  %quotient = arith.ceildivui %a, %b : i32
  %least = arith.minimumf %x, %y : f32
  return %quotient, %least : i32, f32
}

func.func @fast(%x: f32, %low: f32, %high: f32) -> (f32, f32, f32) {
  %least = arith.minimumf %x, %low fastmath<fast> : f32
  %most = arith.maximumf %x, %low fastmath<fast> : f32
  %clamped = math.clampf %x to [%low, %high] fastmath<fast> : f32
  return %least, %most, %clamped : f32, f32, f32
}
