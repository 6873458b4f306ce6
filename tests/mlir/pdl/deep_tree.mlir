module @patterns {
  pdl.pattern @four_levels : benefit(1) {
    %type = type : i32
    %x = operand : %type
    %y = operand
    %seven = attribute = 7 : i32
    %a = operation "t.a"(%x : !pdl.value) {"k" = %seven} -> (%type : !pdl.type)
    %av = result 0 of %a
    %b = operation "t.b"(%y, %av : !pdl.value, !pdl.value) -> (%type, %type : !pdl.type, !pdl.type)
    %bv = result 1 of %b
    %c = operation (%bv : !pdl.value) -> (%type : !pdl.type)
    %cv = result 0 of %c
    %root = operation "t.root"(%cv : !pdl.value) -> (%type : !pdl.type)
    rewrite %root {
      %new = operation "t.found"(%x, %y : !pdl.value, !pdl.value)
      replace %root with %new
    }
  }
}
module @ir {
  func.func @f(%x: i32, %y: f32, %c: i1) {
    %a = "t.a"(%x) {k = 7 : i32} : (i32) -> i32
    %other = "t.a"(%x) {k = 8 : i32} : (i32) -> i32
    %b:2 = "t.b"(%y, %a) : (f32, i32) -> (i32, i32)
    %wrong:2 = "t.b"(%y, %other) : (f32, i32) -> (i32, i32)
    %0 = "t.any"(%b#1) : (i32) -> i32
    %1 = "t.any"(%b#0) : (i32) -> i32
    %2 = "t.any"(%wrong#1) : (i32) -> i32
    %matches = "t.root"(%0) : (i32) -> i32
    %other_result = "t.root"(%1) : (i32) -> i32
    %other_attribute = "t.root"(%2) : (i32) -> i32
    %other_type = "t.root"(%0) : (i32) -> i64
    scf.if %c {
      "t.region"() ({
        %inside = "t.root"(%0) : (i32) -> i32
        "t.use"(%inside, %matches) : (i32, i32) -> ()
      }) : () -> ()
    }
    return
  }
}
