// --cse

func.func @fires_repeated(%x: f32, %y: f32) -> (f32, f32) {
  %a = arith.addf %x, %y : f32
  %b = arith.addf %y, %x : f32
  %c = math.sin %a : f32
  %d = math.sin %b : f32
  return %c, %d : f32, f32
}

func.func @stays_other_flags(%x: f32) -> (f32, f32) {
  %a = math.sin %x : f32
  %b = math.sin %x fastmath<afn> : f32
  return %a, %b : f32, f32
}

func.func @fires_two_loads(%m: memref<f32>) -> (f32, f32) {
  %a = memref.load %m[] : memref<f32>
  %b = memref.load %m[] : memref<f32>
  return %a, %b : f32, f32
}

func.func @stays_store_between(%m: memref<f32>, %n: memref<f32>, %x: f32) -> (f32, f32) {
  %a = memref.load %m[] : memref<f32>
  memref.store %x, %n[] : memref<f32>
  %b = memref.load %m[] : memref<f32>
  return %a, %b : f32, f32
}

func.func @stays_in_both_arms(%x: f32, %c: i1) -> (f32) {
  %a = scf.if %c -> f32 {
    %s = math.sin %x : f32
    scf.yield %s : f32
  } else {
    %s = math.sin %x : f32
    scf.yield %s : f32
  }
  return %a : f32
}

func.func @fires_equal_branches(%x: f32, %c: i1) -> (f32, f32) {
  %a = scf.if %c -> f32 {
    %s = math.sin %x : f32
    scf.yield %s : f32
  } else { scf.yield %x : f32 }
  %b = scf.if %c -> f32 {
    %s = math.sin %x : f32
    scf.yield %s : f32
  } else { scf.yield %x : f32 }
  return %a, %b : f32, f32
}

func.func @stays_unknown_op() -> (f32, f32) {
  %a = "other.op"() : () -> f32
  %b = "other.op"() : () -> f32
  return %a, %b : f32, f32
}
