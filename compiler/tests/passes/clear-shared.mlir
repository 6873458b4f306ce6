func.func @tile(%x: i32, %i: index) attributes {vulp.kernel, vulp.group_size = 4 : i32} {
  %tile = memref.alloca() : memref<6xi32, #gpu.address_space<workgroup>>
  memref.store %x, %tile[%i] : memref<6xi32, #gpu.address_space<workgroup>>
  return
}
