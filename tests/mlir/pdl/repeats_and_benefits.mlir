module @patterns {
  pdl.pattern @any : benefit(1) {
    %x = operand
    %y = operand
    %root = operation "t.pair"(%x, %y : !pdl.value, !pdl.value)
    rewrite %root {
      %new = operation "t.any"
      erase %root
    }
  }
  pdl.pattern @same_value : benefit(3) {
    %x = operand
    %root = operation "t.pair"(%x, %x : !pdl.value, !pdl.value)
    rewrite %root {
      %new = operation "t.same_value"
      erase %root
    }
  }
  pdl.pattern @same_type : benefit(2) {
    %type = type
    %x = operand : %type
    %y = operand : %type
    %root = operation "t.pair"(%x, %y : !pdl.value, !pdl.value)
    rewrite %root {
      %new = operation "t.same_type"
      erase %root
    }
  }
  pdl.pattern @same_attribute : benefit(4) {
    %type = type : i8
    %a = attribute : %type
    %xs = operands
    %root = operation (%xs : !pdl.range<value>) {"left" = %a, "right" = %a}
    rewrite %root {
      %new = operation "t.same_attribute" {"both" = %a}
      erase %root
    }
  }
  pdl.pattern @inferred_types : benefit(1) {
    %x = operand
    %root = operation "t.compare"(%x : !pdl.value)
    rewrite %root {
      %less = attribute = 4
      %square = operation "arith.mulf"(%x, %x : !pdl.value, !pdl.value)
      %s = result 0 of %square
      %compare = operation "arith.cmpf"(%s, %x : !pdl.value, !pdl.value) {"predicate" = %less}
      %c = result 0 of %compare
      %use = operation "t.use"(%c : !pdl.value)
      erase %root
    }
  }
  pdl.pattern @terminator : benefit(1) {
    %type = type
    %x = operand
    %wrap = operation "t.wrap"(%x : !pdl.value) -> (%type : !pdl.type)
    %wrapped = result 0 of %wrap
    %root = operation "func.return"(%wrapped : !pdl.value)
    rewrite %root {
      %new = operation "func.return"(%x : !pdl.value)
      erase %root
    }
  }
}
module @ir {
  func.func @f(%x: i32, %y: i32, %z: f32) -> f32 {
    "t.pair"(%x, %x) : (i32, i32) -> ()
    "t.pair"(%x, %y) : (i32, i32) -> ()
    "t.pair"(%x, %z) : (i32, f32) -> ()
    "t.pair"(%x, %x) {left = 1 : i8, right = 1 : i8} : (i32, i32) -> ()
    "t.pair"(%x, %y) {left = 1 : i8, right = 2 : i8} : (i32, i32) -> ()
    "t.other"() {left = 1, right = 1} : () -> ()
    %n = arith.negf %z : f32
    "t.compare"(%n) : (f32) -> ()
    %w = "t.wrap"(%n) : (f32) -> f32
    return %w : f32
  }
}
