// --int-range-optimizations

func.func @fires_comparison(%x: index) -> (i1) {
  %8 = index.constant 8
  %3 = index.constant 3
  %30 = index.constant 30
  %r = index.remu %x, %8
  %m = index.mul %r, %3
  %a = index.cmp ult(%m, %30)
  return %a : i1
}

func.func @fires_signed_range(%x: i8) -> (i1) {
  %w = arith.extsi %x : i8 to i32
  %s = arith.muli %w, %w : i32
  %limit = arith.constant 20000 : i32
  %a = arith.cmpi sgt, %s, %limit : i32
  return %a : i1
}

func.func @fires_needless_remainder(%x: i8) -> (i32) {
  %w = arith.extui %x : i8 to i32
  %m = arith.constant 256 : i32
  %a = arith.remsi %w, %m : i32
  return %a : i32
}

func.func @fires_loop_counter(%m: memref<i1>) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %8 = arith.constant 8 : index
  scf.for %i = %0 to %8 step %1 {
    %a = arith.cmpi slt, %i, %8 : index
    memref.store %a, %m[] : memref<i1>
  }
  return
}

func.func @stays_may_wrap(%x: i32) -> (i1) {
  %0 = arith.constant 0 : i32
  %p = arith.maxsi %x, %0 : i32
  %s = arith.addi %p, %p : i32
  %a = arith.cmpi sge, %s, %0 : i32
  return %a : i1
}

func.func @unsound_wraps_in_32_bits(%x: i32) -> (i1) {
  %0 = arith.constant 0 : index
  %i = arith.index_castui %x : i32 to index
  %a = arith.cmpi sge, %i, %0 : index
  return %a : i1
}
