func.func @derived(%a: i32, %b: i32, %x: f32, %y: f32) -> (i32, f32) {
  %quotient = arith.ceildivui %a, %b : i32
  %least = arith.minimumf %x, %y : f32
  return %quotient, %least : i32, f32
}
