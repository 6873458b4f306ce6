func.func @f(%n: i32) {
  %y = math.sin %n : i32
  return
}
// -----
func.func @f(%x: f32, %y: f64) {
  %z = arith.addf %x, %y : f32
  return
}
// -----
func.func @f(%x: f32) {
  %y = arith.extf %x : f32 to f32
  return
}
// -----
func.func @f(%x: f32) {
  %y = tosa.add %x, %x : f32
  return
}
// -----
func.func @f(%x: f32, %c: i1) -> f32 {
  scf.if %c {
    %y = arith.negf %x : f32
  }
  return %y : f32
}
// -----
func.func @f(%x: f32) {
  %x = arith.negf %x : f32
  return
}
// -----
func.func @f(%x: f32) -> f64 {
  return %x : f32
}
// -----
func.func @f(%x: f32, %c: i1) {
  %y = scf.if %c -> f32 {
    scf.yield %x : f32
  }
  return
}
// -----
func.func @f() {
  %x = arith.constant 4294967296 : i32
  return
}
// -----
func.func @f(%x: f80) {
  return
}
// -----
func.func @f(%c: i1) {
  cf.assert %c, "open
}
// -----
func.func @f() {
// -----
memref.global "private" constant @t : memref<2xi32> = dense<[1, 2, 3]>
// -----
func.func @f() {
  call @g() : () -> ()
  return
}
func.func @g() {
  call @f() : () -> ()
  return
}
// -----
func.func @f(%y: memref<?xf32>, %x: f32, %i: index) attributes {vulp.kernel} {
  %s = math.sin %x : f32
  memref.store %s, %y[%i] : memref<?xf32>
  return
}
// -----
func.func @f(%y: memref<?xf64>, %i: index) attributes {vulp.kernel} {
  %x = arith.constant 1.0 : f64
  memref.store %x, %y[%i] : memref<?xf64>
  return
}
// -----
func.func @f(%y: memref<?xi64>, %n: i64, %i: index) attributes {vulp.kernel} {
  memref.store %n, %y[%i] : memref<?xi64>
  return
}
