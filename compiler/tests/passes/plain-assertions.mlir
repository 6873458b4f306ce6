func.func @check(%holds: i1, %x: i32) {
  "vulp.report"(%holds, %x) {vulp.captions = "x:u"} : (i1, i32) -> ()
  cf.assert %holds, "unmet"
  return
}
