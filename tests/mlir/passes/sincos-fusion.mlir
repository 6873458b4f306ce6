// --math-sincos-fusion

func.func @fires_either_order(%x: f32) -> (f32, f32) {
  %c = math.cos %x fastmath<nnan> : f32
  %n = arith.negf %c : f32
  %s = math.sin %x fastmath<nnan> : f32
  return %n, %s : f32, f32
}

func.func @stays_other_operand(%x: f32, %y: f32) -> (f32, f32) {
  %s = math.sin %x : f32
  %c = math.cos %y : f32
  return %s, %c : f32, f32
}

func.func @stays_other_flags(%x: f32) -> (f32, f32) {
  %s = math.sin %x fastmath<afn> : f32
  %c = math.cos %x : f32
  return %s, %c : f32, f32
}
