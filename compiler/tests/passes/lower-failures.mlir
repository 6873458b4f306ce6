// With: explains
// The status joins the loop's state and ends the loop, and the store waits for it. The host knows the length itself.
func.func @last_link(%links: memref<?xi32>, %last: memref<?xi32>) attributes {vulp.kernel} {
  %first = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %size = memref.dim %links, %first : memref<?xi32>
  %length = arith.index_castui %size : index to i32
  %end:2 = scf.while (%at = %zero) : (i32) -> (i32, i32) {
    %inside = arith.cmpi ult, %at, %length : i32
    "vulp.report"(%inside, %at, %length) {vulp.captions = "index:u length:u"} : (i1, i32, i32) -> ()
    cf.assert %inside, "index out of bounds"
    %safe = arith.select %inside, %at, %zero : i32
    %i = arith.index_castui %safe : i32 to index
    %next = memref.load %links[%i] : memref<?xi32>
    %goes_on = arith.cmpi ne, %next, %zero : i32
    scf.condition(%goes_on) %at, %next : i32, i32
  } do {
  ^bb0(%at: i32, %next: i32):
    scf.yield %next : i32
  }
  memref.store %end#0, %last[%first] : memref<?xi32>
  return
}
