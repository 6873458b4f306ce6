// An arm sees what is above it, but not its sibling.
func.func @scopes(%x: f32, %y: f32, %c: i1) -> (f32, f32) {
  %a = arith.addf %x, %y : f32
  %b = scf.if %c -> f32 {
    %again = arith.addf %y, %x : f32
    %d = arith.subf %again, %x : f32
    scf.yield %d : f32
  } else {
    %d = arith.subf %a, %x : f32
    scf.yield %d : f32
  }
  %d = arith.subf %a, %x : f32
  return %b, %d : f32, f32
}

// Only loads from a buffer that is never written are shared.
func.func @loads(%in: memref<?xf32>, %out: memref<?xf32>, %i: index) attributes {vulp.kernel} {
  %a = memref.load %in[%i] : memref<?xf32>
  %b = memref.load %out[%i] : memref<?xf32>
  memref.store %a, %out[%i] : memref<?xf32>
  %c = memref.load %in[%i] : memref<?xf32>
  %d = memref.load %out[%i] : memref<?xf32>
  %e = math.fma %b, %c, %d : f32
  memref.store %e, %out[%i] : memref<?xf32>
  return
}

// A fast op never stands in for an exact one.
func.func @flags(%x: f32, %y: f32) -> (f32, f32) {
  %fast = arith.divf %x, %y fastmath<fast> : f32
  %exact = arith.divf %x, %y : f32
  return %fast, %exact : f32, f32
}
