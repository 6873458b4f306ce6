func.func @signs(%x: f32, %y: f32) -> (i1, f32) {
  %is_nan = arith.cmpf une, %x, %x : f32
  %signed = math.copysign %x, %y : f32
  return %is_nan, %signed : i1, f32
}

func.func @fast(%x: f32, %y: f32) -> f32 {
  %least = arith.minnumf %x, %y fastmath<fast> : f32
  return %least : f32
}
