// --test-math-algebraic-simplification

func.func @fires_powf(%x: f32) -> (f32, f32, f32, f32, f32, f32, f32) {
  %c0 = arith.constant 1.0 : f32
  %p0 = math.powf %x, %c0 : f32
  %c1 = arith.constant 2.0 : f32
  %p1 = math.powf %x, %c1 : f32
  %c2 = arith.constant 3.0 : f32
  %p2 = math.powf %x, %c2 : f32
  %c3 = arith.constant -1.0 : f32
  %p3 = math.powf %x, %c3 : f32
  %c4 = arith.constant 0.5 : f32
  %p4 = math.powf %x, %c4 : f32
  %c5 = arith.constant -0.5 : f32
  %p5 = math.powf %x, %c5 : f32
  %c6 = arith.constant 0.75 : f32
  %p6 = math.powf %x, %c6 : f32
  return %p0, %p1, %p2, %p3, %p4, %p5, %p6 : f32, f32, f32, f32, f32, f32, f32
}

func.func @fires_powf_on_vectors(%x: vector<2xf64>) -> (vector<2xf64>, vector<2xf64>) {
  %c0 = arith.constant dense<2.0> : vector<2xf64>
  %p0 = math.powf %x, %c0 : vector<2xf64>
  %c1 = arith.constant dense<-1.0> : vector<2xf64>
  %p1 = math.powf %x, %c1 : vector<2xf64>
  return %p0, %p1 : vector<2xf64>, vector<2xf64>
}

func.func @stays_powf(%x: f32) -> (f32, f32, f32) {
  %c0 = arith.constant 0.0 : f32
  %p0 = math.powf %x, %c0 : f32
  %c1 = arith.constant 4.0 : f32
  %p1 = math.powf %x, %c1 : f32
  %c2 = arith.constant -2.0 : f32
  %p2 = math.powf %x, %c2 : f32
  return %p0, %p1, %p2 : f32, f32, f32
}

func.func @fires_fpowi(%x: f32) -> (f32, f32, f32, f32, f32) {
  %c0 = arith.constant 0 : i32
  %p0 = math.fpowi %x, %c0 : f32, i32
  %c1 = arith.constant 1 : i32
  %p1 = math.fpowi %x, %c1 : f32, i32
  %c2 = arith.constant 8 : i32
  %p2 = math.fpowi %x, %c2 : f32, i32
  %c3 = arith.constant -1 : i32
  %p3 = math.fpowi %x, %c3 : f32, i32
  %c4 = arith.constant -8 : i32
  %p4 = math.fpowi %x, %c4 : f32, i32
  return %p0, %p1, %p2, %p3, %p4 : f32, f32, f32, f32, f32
}

func.func @fires_ipowi(%x: i64) -> (i64, i64, i64) {
  %c0 = arith.constant 0 : i64
  %p0 = math.ipowi %x, %c0 : i64
  %c1 = arith.constant 1 : i64
  %p1 = math.ipowi %x, %c1 : i64
  %c2 = arith.constant 5 : i64
  %p2 = math.ipowi %x, %c2 : i64
  return %p0, %p1, %p2 : i64, i64, i64
}

func.func @stays_large(%x: f32) -> (f32, f32) {
  %c0 = arith.constant 9 : i32
  %p0 = math.fpowi %x, %c0 : f32, i32
  %c1 = arith.constant -9 : i32
  %p1 = math.fpowi %x, %c1 : f32, i32
  return %p0, %p1 : f32, f32
}

func.func @stays_unknown(%x: i32, %n: i32) -> (i32) {
  %a = math.ipowi %x, %n : i32
  return %a : i32
}
