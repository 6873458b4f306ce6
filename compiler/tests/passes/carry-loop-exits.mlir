// With: software
func.func @follow(%start: i32, %links: memref<?xi32>) -> i32 {
  %last = scf.while (%at = %start) : (i32) -> i32 {
    %i = arith.index_castui %at : i32 to index
    %next = memref.load %links[%i] : memref<?xi32>
    %goes_on = arith.cmpi ne, %next, %at : i32
    scf.condition(%goes_on) %next : i32
  } do {
  ^bb0(%next: i32):
    scf.yield %next : i32
  }
  return %last : i32
}
