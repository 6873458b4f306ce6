// `%second` takes over from `%first`, after a barrier, and is cleared then. `%kept` is alive beside both.
func.func @turns(%x: i32, %i: index, %out: memref<?xi32>) attributes {vulp.kernel, vulp.group_size = 128 : i32} {
  %zero = arith.constant 0 : i32
  %first = memref.alloca() : memref<256xi32, #gpu.address_space<workgroup>>
  %second = memref.alloca() : memref<128xi32, #gpu.address_space<workgroup>>
  %kept = memref.alloca() : memref<128xi32, #gpu.address_space<workgroup>>
  memref.store %zero, %second[%i] : memref<128xi32, #gpu.address_space<workgroup>>
  memref.store %x, %kept[%i] : memref<128xi32, #gpu.address_space<workgroup>>
  memref.store %x, %first[%i] : memref<256xi32, #gpu.address_space<workgroup>>
  gpu.barrier
  %a = memref.load %first[%i] : memref<256xi32, #gpu.address_space<workgroup>>
  %b = memref.load %second[%i] : memref<128xi32, #gpu.address_space<workgroup>>
  %c = memref.load %kept[%i] : memref<128xi32, #gpu.address_space<workgroup>>
  %ab = arith.addi %a, %b : i32
  %abc = arith.addi %ab, %c : i32
  memref.store %abc, %out[%i] : memref<?xi32>
  return
}

// The device has no room for both, so they share as words.
func.func @types(%x: f64, %y: f32, %i: index) attributes {vulp.kernel, vulp.group_size = 128 : i32} {
  %wide = memref.alloca() : memref<4096xf64, #gpu.address_space<workgroup>>
  %narrow = memref.alloca() : memref<8192xf32, #gpu.address_space<workgroup>>
  memref.store %x, %wide[%i] : memref<4096xf64, #gpu.address_space<workgroup>>
  gpu.barrier
  memref.store %y, %narrow[%i] : memref<8192xf32, #gpu.address_space<workgroup>>
  return
}

// The check may keep an invocation from its part of filling `%second`. So that is cleared, after a marked barrier.
func.func @fails(%x: i32, %holds: i1, %out: memref<?xi32>) attributes {vulp.kernel, vulp.group_size = 128 : i32} {
  %zero = arith.constant 0 : i32
  %size = arith.constant 128 : i64
  %id = "vulp.global_id"() : () -> i64
  %own = arith.remui %id, %size : i64
  %i = arith.index_castui %own : i64 to index
  %first = memref.alloca() : memref<128xi32, #gpu.address_space<workgroup>>
  %second = memref.alloca() : memref<128xi32, #gpu.address_space<workgroup>>
  memref.store %zero, %second[%i] : memref<128xi32, #gpu.address_space<workgroup>>
  memref.store %x, %first[%i] : memref<128xi32, #gpu.address_space<workgroup>>
  gpu.barrier
  cf.assert %holds, "fails"
  memref.store %x, %second[%i] : memref<128xi32, #gpu.address_space<workgroup>>
  gpu.barrier
  %a = memref.load %second[%i] : memref<128xi32, #gpu.address_space<workgroup>>
  memref.store %a, %out[%i] : memref<?xi32>
  return
}
