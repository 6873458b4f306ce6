// The second piece of state feeds only itself, and the branch only a check.
func.func @state(%n: index, %x: f32, %c: i1) -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %unused = math.sin %x : f32
  %r:2 = scf.for %k = %zero to %n step %one iter_args(%live = %x, %dead = %unused) -> (f32, f32) {
    %a = arith.mulf %live, %x : f32
    %b = arith.addf %dead, %a : f32
    scf.yield %a, %b : f32, f32
  }
  %y = scf.if %c -> f32 {
    %nan = math.isnan %x : f32
    cf.assert %nan, "kept"
    scf.yield %r#1 : f32
  } else {
    scf.yield %x : f32
  }
  return %r#0 : f32
}
