// Fuses a product with the sum that takes it, where both allow that by `contract`.

pdl.pattern @product_on_the_left : benefit(2) {
  %type = type
  %a = operand
  %b = operand
  %c = operand
  %multiply = operation "arith.mulf"(%a, %b : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  %product = result 0 of %multiply
  %add = operation "arith.addf"(%product, %c : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  %contract = attribute = #arith.fastmath<contract>
  %flags = apply_native_constraint "common_fastmath"(%add, %multiply : !pdl.operation, !pdl.operation) : !pdl.attribute
  apply_native_constraint "has_fastmath"(%flags, %contract : !pdl.attribute, !pdl.attribute)
  rewrite %add {
    %fused = operation "math.fma"(%a, %b, %c : !pdl.value, !pdl.value, !pdl.value) {"fastmath" = %flags}
    replace %add with %fused
  }
}

pdl.pattern @product_on_the_right : benefit(1) {
  %type = type
  %a = operand
  %b = operand
  %c = operand
  %multiply = operation "arith.mulf"(%a, %b : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  %product = result 0 of %multiply
  %add = operation "arith.addf"(%c, %product : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  %contract = attribute = #arith.fastmath<contract>
  %flags = apply_native_constraint "common_fastmath"(%add, %multiply : !pdl.operation, !pdl.operation) : !pdl.attribute
  apply_native_constraint "has_fastmath"(%flags, %contract : !pdl.attribute, !pdl.attribute)
  rewrite %add {
    %fused = operation "math.fma"(%a, %b, %c : !pdl.value, !pdl.value, !pdl.value) {"fastmath" = %flags}
    replace %add with %fused
  }
}
