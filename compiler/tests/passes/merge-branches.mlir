func.func @twice(%c: i1, %x: f32) -> (f32, f32) {
  %a = scf.if %c -> f32 {
    %square = arith.mulf %x, %x : f32
    scf.yield %square : f32
  } else {
    scf.yield %x : f32
  }
  %b = scf.if %c -> f32 {
    %double = arith.addf %x, %x : f32
    scf.yield %double : f32
  } else {
    scf.yield %x : f32
  }
  return %a, %b : f32, f32
}
