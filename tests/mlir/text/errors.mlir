func.func @f(%n: i32) -> i32 {
  %y = math.sin %n : i32
  return %y : i32
}
// -----
func.func @f(%x: f32, %y: f64) {
	/* a tab, and C's kind of comment */
}
// -----
func.func @f(%x: f32) {
  %y = "é.op"(%z) : (f32) -> f32
  return
}
// -----
func.func @f(%x: f32) {
  %y = arith.constant 1 : f32
  return
}
// -----
func.func @f(%x: f32) {
  %y = arith.addf %x, %x fastmath<quick> : f32
  return
}
// -----
func.func @f(%v: vector<4xf32>) {
  %y = vector.extract %v[4] : f32 from vector<4xf32>
  return
}
// -----
func.func @f(%x: f32) {
  %y = tosa.abs %x : (f32) -> f32
  return
}
// -----
func.func @f(%x: f32) -> f32 {
  %y = "tosa.abs"(%x) : (f32) -> f32
  return %y : f32
}
// -----
func.func @f() {
  call @g() : () -> ()
  return
}
func.func private @g() {
  call @f() : () -> ()
  return
}
// -----
func.func private @g(f32) -> f32
func.func @f(%x: f32) -> f32 {
  %y = call @g(%x) : (f32) -> f32
  return %y : f32
}
// -----
func.func @f(%n: index) {
  %m = memref.alloca(%n) : memref<?xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32, strided<[2]>>) {
  return
}
// -----
func.func @f(%x: f32) loc(#missing)
