// The condition is an argument, so only the marker goes.
func.func @uniform(%skip: i1) {
  scf.if %skip {
    "vulp.returned"() : () -> ()
  } else {
    gpu.barrier
  }
  return
}

// The arm that returns goes first. Then the workgroup votes on the other.
func.func @early_return(%n: i32, %y: memref<?xi32>) {
  %id = "vulp.global_id"() : () -> i32
  %inside = arith.cmpi ult, %id, %n : i32
  scf.if %inside {
    gpu.barrier
    %i = index.castu %id : i32 to index
    memref.store %n, %y[%i] : memref<?xi32>
  } else {
    "vulp.returned"() : () -> ()
  }
  return
}
