module @patterns {
  pdl.pattern @rotate : benefit(1) {
    %first = operand
    %rest = operands
    %types = types
    %root = operation "t.rotate"(%first, %rest : !pdl.value, !pdl.range<value>) -> (%types : !pdl.range<type>)
    rewrite %root {
      %all = range %rest, %first : !pdl.range<value>, !pdl.value
      %extra = types : [i1, f16]
      %longer = range %types, %extra : !pdl.range<type>, !pdl.range<type>
      %marker = operation "t.marker" -> (%longer : !pdl.range<type>)
      %new = operation "t.rotated"(%all : !pdl.range<value>) -> (%types : !pdl.range<type>)
      %results = results of %new
      replace %root with (%results : !pdl.range<value>)
    }
  }
  pdl.pattern @forward : benefit(1) {
    %types = types
    %inputs = operands : %types
    %root = operation "t.forward"(%inputs : !pdl.range<value>) -> (%types : !pdl.range<type>)
    rewrite %root {
      replace %root with (%inputs : !pdl.range<value>)
    }
  }
  pdl.pattern @tail_of_results : benefit(1) {
    %head = type
    %types = types : [i32, f32]
    %source = operation "t.source" -> (%head, %types : !pdl.type, !pdl.range<type>)
    %tail = results 1 of %source -> !pdl.range<value>
    %root = operation "t.sink"(%tail : !pdl.range<value>)
    rewrite %root {
      %new = operation "t.sunk"(%tail : !pdl.range<value>)
      erase %root
    }
  }
}
module @ir {
  func.func @f(%x: i32, %y: f32) {
    %0:2 = "t.rotate"(%x, %y, %y) : (i32, f32, f32) -> (i8, i16)
    "t.rotate"(%x) : (i32) -> ()
    "t.rotate"() : () -> ()
    %1:2 = "t.forward"(%x, %y) : (i32, f32) -> (i32, f32)
    "t.use"(%0#1, %1#0, %1#1) : (i16, i32, f32) -> ()
    %3:3 = "t.source"() : () -> (i1, i32, f32)
    "t.sink"(%3#1, %3#2) : (i32, f32) -> ()
    "t.sink"(%3#1) : (i32) -> ()
    return
  }
}
