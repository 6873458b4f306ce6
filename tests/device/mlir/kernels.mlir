module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @ids(%out: memref<?x?x?x15xindex>) kernel {
      %tx = gpu.thread_id x
      %ty = gpu.thread_id y
      %tz = gpu.thread_id z
      %bx = gpu.block_id x
      %by = gpu.block_id y
      %bz = gpu.block_id z
      %dx = gpu.block_dim x
      %dy = gpu.block_dim y
      %dz = gpu.block_dim z
      %gx = gpu.grid_dim x
      %gy = gpu.grid_dim y
      %gz = gpu.grid_dim z
      %x = gpu.global_id x
      %y = gpu.global_id y
      %z = gpu.global_id z
      %all = vector.from_elements %tx, %ty, %tz, %bx, %by, %bz, %dx, %dy, %dz, %gx, %gy, %gz, %x, %y, %z
          : vector<15xindex>
      %c0 = index.constant 0
      %c1 = index.constant 1
      %c15 = index.constant 15
      scf.for %k = %c0 to %c15 step %c1 {
        %one = vector.extract %all[%k] : index from vector<15xindex>
        memref.store %one, %out[%z, %y, %x, %k] : memref<?x?x?x15xindex>
      }
      gpu.return
    }

    // Each element becomes the sum of those up to it in its workgroup.
    gpu.func @scan(%data: memref<?xi32>) workgroup(%tile: memref<48xi32, #gpu.address_space<workgroup>>) kernel
        attributes {known_block_size = array<i32: 48, 1, 1>} {
      %c1 = index.constant 1
      %size = gpu.block_dim x
      %t = gpu.thread_id x
      %i = gpu.global_id x
      %first = memref.load %data[%i] : memref<?xi32>
      %last, %sum = scf.while (%reach = %c1, %own = %first) : (index, i32) -> (index, i32) {
        %goes_on = index.cmp ult(%reach, %size)
        scf.condition(%goes_on) %reach, %own : index, i32
      } do {
      ^bb0(%reach: index, %own: i32):
        memref.store %own, %tile[%t] : memref<48xi32, #gpu.address_space<workgroup>>
        gpu.barrier
        %has_partner = index.cmp uge(%t, %reach)
        %next = scf.if %has_partner -> i32 {
          %partner = index.sub %t, %reach
          %other = memref.load %tile[%partner] : memref<48xi32, #gpu.address_space<workgroup>>
          %both = arith.addi %own, %other : i32
          scf.yield %both : i32
        } else {
          scf.yield %own : i32
        }
        gpu.barrier
        %further = index.shl %reach, %c1
        scf.yield %further, %next : index, i32
      }
      memref.store %sum, %data[%i] : memref<?xi32>
      gpu.return
    }

    gpu.func @transpose(%from: memref<?x?xf16>, %to: memref<?x?xf16>)
        workgroup(%tile: memref<4x4xf16, #gpu.address_space<workgroup>>) kernel
        attributes {known_block_size = array<i32: 4, 4, 1>} {
      %tx = gpu.thread_id x
      %ty = gpu.thread_id y
      %x = gpu.global_id x
      %y = gpu.global_id y
      %in = memref.load %from[%y, %x] : memref<?x?xf16>
      memref.store %in, %tile[%ty, %tx] : memref<4x4xf16, #gpu.address_space<workgroup>>
      gpu.barrier
      %out = memref.load %tile[%tx, %ty] : memref<4x4xf16, #gpu.address_space<workgroup>>
      %left = index.sub %x, %tx
      %top = index.sub %y, %ty
      %row = index.add %left, %ty
      %column = index.add %top, %tx
      memref.store %out, %to[%row, %column] : memref<?x?xf16>
      gpu.return
    }

    // Sorts each row by counting, in arrays of the invocation's own.
    gpu.func @sort_rows(%data: memref<?x?xi8>) private(%next: memref<index, #gpu.address_space<private>>) kernel {
      %c0 = index.constant 0
      %c1 = index.constant 1
      %c16 = index.constant 16
      %row = gpu.global_id x
      %length = memref.dim %data, %c1 : memref<?x?xi8>
      %counts = memref.alloca(%c16) : memref<?xindex>
      scf.for %k = %c0 to %length step %c1 {
        %byte = memref.load %data[%row, %k] : memref<?x?xi8>
        %key = index.castu %byte : i8 to index
        %before = memref.atomic_rmw addi %c1, %counts[%key] : (index, memref<?xindex>) -> index
      }
      %keys = memref.dim %counts, %c0 : memref<?xindex>
      scf.for %key = %c0 to %keys step %c1 {
        %count = memref.load %counts[%key] : memref<?xindex>
        %byte = index.castu %key : index to i8
        scf.for %k = %c0 to %count step %c1 {
          // It starts from zero in each round.
          %fresh = memref.alloca() : memref<index>
          %zero = memref.atomic_rmw assign %c16, %fresh[] : (index, memref<index>) -> index
          %step = index.add %zero, %c1
          %place = memref.atomic_rmw addi %step, %next[] : (index, memref<index, #gpu.address_space<private>>) -> index
          memref.store %byte, %data[%row, %place] : memref<?x?xi8>
        }
      }
      gpu.return
    }

    // to[k, i, j] = from[i, j, k]
    gpu.func @rotate_axes(%from: memref<?x3x?xvector<2xi64>>, %to: memref<?x?x3xvector<2xi64>>) kernel {
      %c0 = index.constant 0
      %c1 = index.constant 1
      %c2 = index.constant 2
      %i = gpu.global_id x
      %rows = memref.dim %from, %c1 : memref<?x3x?xvector<2xi64>>
      %columns = memref.dim %from, %c2 : memref<?x3x?xvector<2xi64>>
      scf.for %j = %c0 to %rows step %c1 {
        scf.for %k = %c0 to %columns step %c1 {
          %pair = memref.load %from[%i, %j, %k] : memref<?x3x?xvector<2xi64>>
          memref.store %pair, %to[%k, %i, %j] : memref<?x?x3xvector<2xi64>>
        }
      }
      gpu.return
    }

    func.func private @length(%data: memref<?xi32>) -> i32 {
      %c0 = index.constant 0
      %length = memref.dim %data, %c0 : memref<?xi32>
      %narrow = index.castu %length : index to i32
      return %narrow : i32
    }

    // Copies back and forth, and adds the length of the source each time. Odd invocations start from the second.
    gpu.func @ping_pong(%first: memref<?xi32>, %second: memref<?xi32>, %rounds: index) kernel {
      %c0 = index.constant 0
      %c1 = index.constant 1
      %i = gpu.global_id x
      %is_odd = index.castu %i : index to i1
      %start = arith.select %is_odd, %second, %first : memref<?xi32>
      %other = scf.if %is_odd -> memref<?xi32> {
        scf.yield %first : memref<?xi32>
      } else {
        scf.yield %second : memref<?xi32>
      }
      %ends:2 = scf.for %round = %c0 to %rounds step %c1 iter_args(%from = %start, %to = %other)
          -> (memref<?xi32>, memref<?xi32>) {
        %old = memref.load %from[%i] : memref<?xi32>
        %added = func.call @length(%from) : (memref<?xi32>) -> i32
        %new = arith.addi %old, %added : i32
        memref.store %new, %to[%i] : memref<?xi32>
        scf.yield %to, %from : memref<?xi32>, memref<?xi32>
      }
      %zero = arith.constant 0 : i32
      memref.store %zero, %ends#1[%i] : memref<?xi32>
      gpu.return
    }

    // Does the access that `%what` names, and then stores what it read.
    gpu.func @access(%what: index, %i: index, %j: index, %data: memref<2x3xi32>, %out: memref<i32>) kernel {
      %mark = arith.constant 100 : i32
      %read = scf.index_switch %what -> i32
      case 0 {
        %x = memref.load %data[%i, %j] : memref<2x3xi32>
        scf.yield %x : i32
      }
      case 1 {
        memref.store %mark, %data[%i, %j] : memref<2x3xi32>
        scf.yield %mark : i32
      }
      case 2 {
        %x = memref.atomic_rmw addi %mark, %data[%i, %j] : (i32, memref<2x3xi32>) -> i32
        scf.yield %x : i32
      }
      case 3 {
        %x = memref.atomic_rmw muli %mark, %data[%i, %j] : (i32, memref<2x3xi32>) -> i32
        scf.yield %x : i32
      }
      default {
        %own = memref.alloca() : memref<2x3xi32>
        memref.store %mark, %own[%i, %j] : memref<2x3xi32>
        scf.yield %mark : i32
      }
      memref.store %read, %out[] : memref<i32>
      gpu.return
    }
  }

  memref.global "private" constant @primes : memref<4xi32> = dense<[2, 3, 5, 7]>

  func.func @prime(%i: index) -> i32 {
    %table = memref.get_global @primes : memref<4xi32>
    %x = memref.load %table[%i] : memref<4xi32>
    return %x : i32
  }

  func.func @checked_size(%data: memref<?x5xf32>, %axis: index, %step: index) -> index {
    %c0 = index.constant 0
    %size = memref.dim %data, %axis : memref<?x5xf32>
    %is_full = index.cmp ne(%size, %c0)
    cf.assert %is_full, "there are no rows"
    %last = scf.for %k = %c0 to %size step %step iter_args(%before = %c0) -> index {
      scf.yield %k : index
    }
    return %last : index
  }

  // The library's estimates, in three types. Each term is about n, so n becomes 3n.
  func.func @estimated(%numbers: memref<?xi32>) {
    %id = "vulp.global_id"() : () -> i32
    %i = index.castu %id : i32 to index
    %n = memref.load %numbers[%i] : memref<?xi32>
    %square = arith.muli %n, %n : i32
    %half = arith.sitofp %square : i32 to f16
    %single = arith.sitofp %square : i32 to f32
    %double = arith.sitofp %square : i32 to f64
    %half_root = "vulp.sqrt_estimate"(%half) : (f16) -> f16
    %first = arith.extf %half_root : f16 to f32
    %inverse = "vulp.rsqrt_estimate"(%single) : (f32) -> f32
    %second = arith.mulf %single, %inverse : f32
    %double_root = "vulp.sqrt_estimate"(%double) : (f64) -> f64
    %quotient = "vulp.div_estimate"(%double, %double_root) : (f64, f64) -> f64
    %third = arith.truncf %quotient : f64 to f32
    %part = arith.addf %first, %second : f32
    %sum = arith.addf %part, %third : f32
    %whole = math.roundeven %sum : f32
    %new = arith.fptosi %whole : f32 to i32
    memref.store %new, %numbers[%i] : memref<?xi32>
    return
  }

  // The ops that vulp's own lowering makes. Where a flag is 1, it becomes 2i + 3.
  func.func @lowered(%flags: memref<?xi32>) {
    %id = "vulp.global_id"() : () -> i32
    %zero = "vulp.opaque_zero"() : () -> i32
    "vulp.returned"() : () -> ()
    %i = index.castu %id : i32 to index
    %x = arith.sitofp %id : i32 to f32
    %two = arith.constant 2.0 : f32
    %three = arith.constant 3.0 : f32
    %product = arith.mulf %x, %three : f32
    %negated = arith.negf %product : f32
    %none_lost = "vulp.product_error"(%x, %three, %negated) : (f32, f32, f32) -> f32
    %same = arith.addf %x, %none_lost : f32
    %y = "vulp.muladd"(%same, %two, %three) : (f32, f32, f32) -> f32
    %new = arith.fptosi %y : f32 to i32
    %one = arith.constant 1 : i32
    %group = "vulp.group_id"() : () -> i32
    %code = "vulp.failure_code"() {msg = "a workgroup's id is past its invocations'"} : () -> i32
    %is_past = arith.cmpi ugt, %group, %id : i32
    scf.if %is_past {
      "vulp.fail"(%code) : (i32) -> ()
    }
    %offset = "vulp.binding_offset"(%flags) : (memref<?xi32>) -> i32
    %own = memref.alloca() : memref<4xi32>
    %third = index.constant 2
    "vulp.store_vector"(%own, %third, %id, %offset, %id, %one) : (memref<4xi32>, index, i32, i32, i32, i32) -> ()
    %lanes:4 = "vulp.load_vector"(%own, %third) : (memref<4xi32>, index) -> (i32, i32, i32, i32)
    %still_zero = arith.ori %zero, %lanes#1 : i32
    %wide = "vulp.from_words"(%still_zero, %lanes#3) : (i32, i32) -> i64
    %low = "vulp.low_word"(%wide) : (i64) -> i32
    %high = "vulp.high_word"(%wide) : (i64) -> i32
    %carry = "vulp.mul_high"(%id, %high) : (i32, i32) -> i32
    %none = arith.addi %low, %carry : i32
    %nought = arith.bitcast %none : i32 to f32
    %least = "vulp.nextafter"(%nought, %two) : (f32, f32) -> f32
    %expected = arith.bitcast %least : f32 to i32
    %old = "vulp.compare_exchange"(%new, %flags, %i, %expected) : (i32, memref<?xi32>, index, i32) -> i32
    return
  }

  // The ops that a lowered kernel reaches short elements with. It halves each byte of the words.
  func.func @halve_bytes(%words: memref<?xi32>) {
    %i = gpu.global_id x
    %bytes = "vulp.view"(%words) : (memref<?xi32>) -> memref<?xi8>
    %byte = memref.load %bytes[%i] : memref<?xi8>
    %word = "vulp.to_word"(%byte) : (i8) -> i32
    %one = arith.constant 1 : i32
    %half = arith.shrui %word, %one : i32
    %new = "vulp.from_word"(%half) : (i32) -> i8
    memref.store %new, %bytes[%i] : memref<?xi8>
    return
  }

  // The ops that a lowered kernel asks about its grid with. Each point gets its own number.
  func.func @points(%out: memref<?xi64>) attributes {vulp.group_shape = array<i64: 3, 2, 1>} {
    %x = "vulp.coordinate"() {dimension = #gpu<dim x>} : () -> i64
    %width = "vulp.grid_side"() {dimension = #gpu<dim x>} : () -> i64
    %group = "vulp.group_coordinate"() {dimension = #gpu<dim y>} : () -> i64
    %local = "vulp.local_coordinate"() {dimension = #gpu<dim y>} : () -> i64
    %id = "vulp.global_id"() : () -> i64
    %top = arith.addi %group, %group : i64
    %y = arith.addi %top, %local : i64
    %row = arith.muli %y, %width : i64
    %point = arith.addi %row, %x : i64
    %i = index.castu %point : i64 to index
    memref.store %id, %out[%i] : memref<?xi64>
    return
  }

  // Whatever a subgroup's size, each lane stores its own place in the workgroup.
  func.func @lanes(%places: memref<?xi32>) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %true = arith.constant true
    %size = "vulp.subgroup_size"() : () -> i32
    %lane = "vulp.lane_id"() : () -> i32
    %id = "vulp.subgroup_id"() : () -> i32
    %count = "vulp.subgroup_count"() : () -> i32
    %active = "vulp.subgroup_reduce"(%one) {kind = #vector.kind<add>} : (i32) -> i32
    %before = "vulp.subgroup_scan"(%one) {kind = #vector.kind<add>} : (i32) -> i32
    %votes = "vulp.subgroup_ballot"(%true, %zero) : (i1, i32) -> i32
    %first_vote = arith.andi %votes, %one : i32
    %own = "vulp.subgroup_shuffle"(%before, %lane) : (i32, i32) -> i32
    %width = arith.minui %size, %active : i32
    %bounded = arith.remui %id, %count : i32
    %start = arith.muli %bounded, %width : i32
    %sum = arith.addi %start, %own : i32
    %place = arith.muli %sum, %first_vote : i32
    %i = gpu.global_id x
    memref.store %place, %places[%i] : memref<?xi32>
    return
  }
}
