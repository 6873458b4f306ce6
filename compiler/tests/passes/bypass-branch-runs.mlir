// With: software
// The first twelve branches go inside one that is always taken.
func.func @branches(%n: i32, %c: i1) {
  %one = arith.constant 1 : i32
  scf.for %k = %one to %n step %one : i32 {
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
    scf.if %c {}
  }
  return
}
