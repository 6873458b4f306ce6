func.func @outer(%x: f32, %c: i1) -> f32 {
  %y = scf.if %c -> f32 {
    %z = func.call @fourth(%x) : (f32) -> f32
    scf.yield %z : f32
  } else {
    scf.yield %x : f32
  }
  return %y : f32
}

func.func @fourth(%x: f32) -> f32 {
  %y = call @square(%x) : (f32) -> f32
  %z = call @square(%y) : (f32) -> f32
  return %z : f32
}

func.func @square(%x: f32) -> f32 {
  %y = arith.mulf %x, %x : f32
  return %y : f32
}
