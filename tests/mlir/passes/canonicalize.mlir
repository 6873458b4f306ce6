// --canonicalize

func.func @fires_neutral_and_absorbing(%x: index) -> (index, index, index, index) {
  %0 = index.constant 0
  %1 = index.constant 1
  %a = index.add %0, %x
  %b = index.sub %x, %0
  %c = index.mul %x, %1
  %d = index.mul %0, %x
  return %a, %b, %c, %d : index, index, index, index
}

func.func @fires_two_constants_in_a_row(%x: index) -> (index, index, index, index, index, index, index, index, index) {
  %3 = index.constant 3
  %6 = index.constant 6
  %add0 = index.add %x, %3
  %add = index.add %add0, %6
  %mul0 = index.mul %x, %3
  %mul = index.mul %mul0, %6
  %and0 = index.and %x, %3
  %and = index.and %and0, %6
  %or0 = index.or %x, %3
  %or = index.or %or0, %6
  %xor0 = index.xor %x, %3
  %xor = index.xor %xor0, %6
  %maxs0 = index.maxs %x, %3
  %maxs = index.maxs %maxs0, %6
  %maxu0 = index.maxu %x, %3
  %maxu = index.maxu %maxu0, %6
  %mins0 = index.mins %x, %3
  %mins = index.mins %mins0, %6
  %minu0 = index.minu %x, %3
  %minu = index.minu %minu0, %6
  return %add, %mul, %and, %or, %xor, %maxs, %maxu, %mins, %minu : index, index, index, index, index, index, index, index, index
}

func.func @fires_comparison_with_itself(%x: index) -> (i1, i1) {
  %a = index.cmp sle(%x, %x)
  %b = index.cmp ult(%x, %x)
  return %a, %b : i1, i1
}

func.func @fires_comparison_of_a_bound(%x: index) -> (i1, i1, i1) {
  %1 = index.constant 1
  %9 = index.constant 9
  %low = index.mins %x, %1
  %high = index.maxu %x, %9
  %a = index.cmp slt(%low, %9)
  %b = index.cmp ult(%high, %1)
  %c = index.cmp ugt(%high, %1)
  return %a, %b, %c : i1, i1, i1
}

func.func @fires_difference_against_zero(%x: index, %y: index) -> (i1) {
  %0 = index.constant 0
  %d = index.sub %x, %y
  %a = index.cmp eq(%d, %0)
  return %a : i1
}

func.func @unsound_order_of_a_difference(%x: index, %y: index) -> (i1) {
  %0 = index.constant 0
  %d = index.sub %x, %y
  %a = index.cmp slt(%d, %0)
  return %a : i1
}

func.func @stays_where_the_widths_disagree() -> (index, i1, index) {
  %big = index.constant 4294967298
  %3 = index.constant 3
  %a = index.divu %big, %3
  %b = index.cmp ult(%big, %3)
  %c = index.sizeof
  return %a, %b, %c : index, i1, index
}

func.func @stays_undefined() -> (index) {
  %0 = index.constant 0
  %40 = index.constant 40
  %a = index.divs %40, %0
  %b = index.shl %0, %40
  return %a : index
}

func.func @fires_arith_identities(%x: i32, %y: i32, %f: f32, %c: i1) -> (i32, i32, i32, f32) {
  %true = arith.constant true
  %one = arith.constant 1.0 : f32
  %s = arith.addi %x, %y : i32
  %a = arith.subi %s, %y : i32
  %b = arith.xori %x, %x : i32
  %m = arith.mulf %one, %f : f32
  %n = arith.xori %c, %true : i1
  %d = arith.select %n, %x, %y : i32
  return %a, %b, %d, %m : i32, i32, i32, f32
}

func.func @stays_adding_zero(%f: f32) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %a = arith.addf %f, %zero : f32
  %b = arith.mulf %f, %zero : f32
  return %a, %b : f32, f32
}

func.func @fires_on_vectors(%x: f32) -> (vector<2xf32>, f32, f32) {
  %a = arith.constant dense<[1.5, -2.5]> : vector<2xf32>
  %b = math.round %a : vector<2xf32>
  %c = vector.extract %b[1] : f32 from vector<2xf32>
  %v = vector.broadcast %x : f32 to vector<2xf32>
  %d = vector.extract %v[0] : f32 from vector<2xf32>
  return %b, %c, %d : vector<2xf32>, f32, f32
}

func.func @fires_known_branches(%x: f32, %m: memref<2x?xf32>) -> (f32, index) {
  %true = arith.constant true
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %a = scf.if %true -> f32 { scf.yield %x : f32 } else {
    %n = arith.negf %x : f32
    scf.yield %n : f32
  }
  %b = scf.for %i = %0 to %1 step %1 iter_args(%s = %a) -> f32 {
    %e = math.exp %s : f32
    scf.yield %e : f32
  }
  %c = memref.dim %m, %0 : memref<2x?xf32>
  return %b, %c : f32, index
}

func.func @stays_guarded_division(%x: i32, %y: i32, %c: i1) -> (i32) {
  %a = scf.if %c -> i32 {
    %q = arith.divsi %x, %y : i32
    scf.yield %q : i32
  } else { scf.yield %x : i32 }
  return %a : i32
}
