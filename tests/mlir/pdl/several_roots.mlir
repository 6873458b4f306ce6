module @patterns {
  pdl.pattern @explicit_root : benefit(1) {
    %x = operand
    %type = type
    %sine = operation "t.sin"(%x : !pdl.value) -> (%type : !pdl.type)
    %cosine = operation "t.cos"(%x : !pdl.value) -> (%type : !pdl.type)
    rewrite %sine {
      %both = operation "t.sincos"(%x : !pdl.value) -> (%type, %type : !pdl.type, !pdl.type)
      %s = result 0 of %both
      %c = result 1 of %both
      replace %sine with (%s : !pdl.value)
      replace %cosine with (%c : !pdl.value)
    }
  }
  pdl.pattern @inferred_root : benefit(1) {
    %type = type
    %source = operation "t.source" -> (%type : !pdl.type)
    %value = result 0 of %source
    %lock = operation "t.lock"(%value : !pdl.value)
    %unlock = operation "t.unlock"(%value : !pdl.value)
    rewrite {
      erase %lock
      erase %unlock
    }
  }
  pdl.pattern @root_below_its_user : benefit(1) {
    %type = type
    %inner = operation "t.inner" -> (%type : !pdl.type)
    %value = result 0 of %inner
    %outer = operation "t.outer"(%value : !pdl.value)
    rewrite %inner {
      %new = operation "t.before_inner"
      erase %outer
    }
  }
}
module @ir {
  func.func @f(%x: f32, %y: f32) -> (f32, f32, f32) {
    %s = "t.sin"(%x) : (f32) -> f32
    %alone = "t.cos"(%y) : (f32) -> f32
    %c = "t.cos"(%x) : (f32) -> f32
    %0 = "t.source"() : () -> i1
    %1 = "t.source"() : () -> i1
    "t.lock"(%0) : (i1) -> ()
    "t.lock"(%1) : (i1) -> ()
    "t.unlock"(%1) : (i1) -> ()
    %2 = "t.inner"() : () -> i8
    "t.between"() : () -> ()
    "t.outer"(%2) : (i8) -> ()
    return %s, %c, %alone : f32, f32, f32
  }
}
