// Every op that has a custom form, with each of its optional parts.
#flags = #arith.fastmath<nnan, ninf>
#map = affine_map<(d0)[s0] -> (d0 + s0)>
!row = vector<4xf32>
module @outer attributes {gpu.container_module, "x.odd name" = [1, 2.5 : f32, "é\n\FF", unit, @a::@b, {x = i32}]} {
  memref.global "private" constant @table : memref<2xf32> = dense<[1.0, -0.0]> {alignment = 64}
  memref.global @blank : memref<2x2xi8> = uninitialized
  func.func private @declared(i32 {a.b}, memref<*xf32>, memref<?xf32, #map, 2>) -> (f32 {c.d = 1}, complex<f32>)
  gpu.module @device [#nvvm.target] attributes {note} {
    gpu.func @kernel(%m: memref<?x4xf32> {x.y}, %v: vector<2x4xf32>)
        workgroup(%w: memref<4xf32, #gpu.address_space<workgroup>> {llvm.align = 4}) private(%p: memref<1xf32, 5>)
        kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %i = gpu.thread_id x upper_bound 4
      %j = gpu.global_id z
      %0 = gpu.block_id y
      %1 = gpu.block_dim x
      %2 = gpu.grid_dim x {tag}
      %3 = gpu.lane_id upper_bound 32
      %4 = gpu.subgroup_id : index
      %5 = gpu.cluster_block_id y
      gpu.barrier
      %x = memref.load %m[%i, %j] {nontemporal = true} : memref<?x4xf32>
      memref.store %x, %w[%i] : memref<4xf32, #gpu.address_space<workgroup>>
      %6 = memref.atomic_rmw maxnumf %x, %m[%i, %j] : (f32, memref<?x4xf32>) -> f32
      %7 = memref.alloca(%i) {alignment = 8} : memref<?xi16>
      %8 = memref.alloca()[%i] : memref<4xf32, #map>
      %9 = memref.dim %m, %i : memref<?x4xf32>
      %e = vector.extract %v[%i, 1] : f32 from vector<2x4xf32>
      %row = vector.extract %v[1] : !row from vector<2x4xf32>
      %10 = vector.insert %e, %v[1, %i] : f32 into vector<2x4xf32>
      %11 = vector.reduction <add>, %row, %e fastmath<reassoc> : !row into f32
      %12 = vector.reduction <minimumf>, %row : !row into f32
      %13 = vector.broadcast %row : !row to vector<3x4xf32>
      %14 = vector.from_elements %e, %x : vector<2xf32>
      gpu.return
    }
  }
  func.func @numbers(%x: f32, %n: i32, %i: index, %t: tensor<?x2xbf16>, %s: vector<[4]xf8E4M3FN>) -> (tensor<?x2xbf16>, i1) {
    %0 = arith.constant dense<[[1, -2], [3, 255]]> : tensor<2x2xi8>
    %1 = arith.constant dense<"0x0000803F00000040"> : vector<2xf32>
    %2 = arith.constant dense<[true, false]> : vector<2xi1>
    %3 = arith.constant dense<> : tensor<0xf16>
    %4 = arith.constant 0x7FF0000000000001 : f64
    %5 = arith.constant 1.0e-45 : f32
    %6 = arith.constant 170141183460469231731687303715884105727 : i128
    %7 = arith.constant 0.1 : f80
    %8 = arith.constant 0.3 : f8E5M2FNUZ
    %9 = arith.addi %n, %n overflow<nsw, nuw> : i32
    %10 = arith.divsi %n, %n exact : i32
    %11 = arith.trunci %n overflow<nuw> : i32 to i3
    %12 = arith.truncf %x downward fastmath<fast> : f32 to f16
    %13 = arith.cmpf ueq, %x, %x fastmath<nnan,ninf> : f32
    %14 = "arith.mulf"(%x, %x) {fastmath = #flags} : (f32, f32) -> f32
    %15 = arith.cmpi "sle", %n, %n : i32
    %16:2 = arith.addui_extended %n, %n : i32, i1
    %low, %high = arith.mulsi_extended %n, %n : i32
    %17 = arith.select %2, %1, %1 : vector<2xi1>, vector<2xf32>
    %18 = arith.index_cast %n : i32 to index
    %19 = arith.scaling_extf %12, %12 : f16, f16 to f32
    %20 = math.clampf %x to [%x, %x] fastmath<nnan> : f32
    %21 = math.fpowi %x, %n : f32, i32
    %22:2 = math.sincos %t fastmath<afn> : tensor<?x2xbf16>
    %23 = math.isnan %s {fastmath = #arith.fastmath<nsz>} : vector<[4]xf8E4M3FN>
    %24 = index.constant -3
    %25 = index.bool.constant true
    %26 = index.sizeof
    %27 = index.ceildivs %i, %24 {tag}
    %28 = index.cmp ult(%i, %27)
    %29 = index.castu %i : index to i8
    %30 = memref.get_global @table : memref<2xf32>
    %31 = memref.get_global @blank : memref<2x2xi8>
    return {tag} %22#0, %16#1 : tensor<?x2xbf16>, i1
  }
  func.func nested @"control flow"(%c: i1, %i: index, %n: i8) {
    %0 = scf.if %c -> i8 { scf.yield %n : i8 } else { scf.yield {tag} %n : i8 } {tag}
    scf.if %c { } else { }
    scf.if %c { cf.assert %c, "a \"quoted\" reason" }
    %1 = scf.for unsigned %k = %n to %n step %n iter_args(%a = %i) -> (index) : i8 { scf.yield %a : index }
    scf.while : () -> () { scf.condition(%c) {tag} } do { scf.yield } attributes {tag}
    %2 = scf.while (%a = %n) : (i8) -> index { scf.condition(%c) %i : index } do { ^bb0(%b: index): scf.yield %n : i8 }
    scf.index_switch %i {tag} case -2 { scf.yield } case 7 { scf.yield } default { }
    %f = func.constant @jumps : (i1) -> i1
    %3 = func.call_indirect %f(%c) : (i1) -> i1
    %4 = call @jumps(%c) {no_inline} : (i1) -> i1
    %5 = "other.op"(%c) <{property = 1}> ({
    ^bb0(%a: !other.type<"x>", [1]>):
      "other.jump"(%0)[^bb1] : (i8) -> ()
    ^bb1(%b: i8):
      "other.yield"(%b) : (i8) -> ()
    }, {
      %early = "other.graph"(%late, %n) : (i8, i8) -> i8
      %late = arith.addi %early, %0 : i8
    }, {}) {set = affine_set<(d0) : (d0 >= 0)>, nested = #other.attribute<#map> : i32} : (i1) -> tuple<si8, none>
    return
  }
  func.func @caller(%c: i1, %i: index, %n: i8) {
    call @"control flow"(%c, %i, %n) {no_inline} : (i1, index, i8) -> ()
    return
  }
  func.func @jumps(%c: i1) -> i1 {
    "cf.br"(%c)[^next] : (i1) -> ()
  ^next(%d: i1):
    return %d : i1
  }
}

func.func @spelled_otherwise(%i: index, %plain: memref<4xf32, affine_map<(d0)->(d0)>>, %strided: memref<4xf32,strided<[1],offset:?>>) -> (ui8, index) {
  %byte = index.castu %i : index to ui8
  %signed = index.casts %i : index to si32
  %back = index.casts %signed : si32 to index
  %x = memref.load %plain[%i] : memref<4xf32>
  memref.store %x, %strided[%i] : memref<4xf32, strided<[1], offset: ?>>
  %bits = arith.bitcast %plain : memref<4xf32> to memref<4xi32>
  return %byte, %back : ui8, index
}
