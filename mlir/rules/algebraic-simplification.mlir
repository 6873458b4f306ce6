// Turns powers with small constant exponents into products and roots.
//
// A pattern with a tolerance changes values: by that many ulp where its operands and result are normal numbers, and
// perhaps in the sign of a zero or at an infinity.

!v = !pdl.value
!a = !pdl.attribute
!t = !pdl.type
!o = !pdl.operation

pdl.pattern @powf_1 : benefit(1) attributes {vulp.tolerance = 2} {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.powf"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = 1.0
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  rewrite %power {
    replace %power with (%x : !v)
  }
}

pdl.pattern @powf_2 : benefit(1) attributes {vulp.tolerance = 2} {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.powf"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = 2.0
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  rewrite %power {
    %flags = apply_native_rewrite "common_fastmath"(%power, %power : !o, !o) : !a
    %new = operation "arith.mulf"(%x, %x : !v, !v) {"fastmath" = %flags}
    replace %power with %new
  }
}

pdl.pattern @powf_3 : benefit(1) attributes {vulp.tolerance = 3} {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.powf"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = 3.0
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  rewrite %power {
    %flags = apply_native_rewrite "common_fastmath"(%power, %power : !o, !o) : !a
    %square_op = operation "arith.mulf"(%x, %x : !v, !v) {"fastmath" = %flags}
    %square = result 0 of %square_op
    %new = operation "arith.mulf"(%x, %square : !v, !v) {"fastmath" = %flags}
    replace %power with %new
  }
}

pdl.pattern @powf_minus_1 : benefit(1) attributes {vulp.tolerance = 2} {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.powf"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = -1.0
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  %unit = attribute = 1
  %typed = apply_native_constraint "cast"(%unit, %type : !a, !t) : !a
  rewrite %power {
    %flags = apply_native_rewrite "common_fastmath"(%power, %power : !o, !o) : !a
    %one_op = operation "arith.constant" {"value" = %typed}
    %one = result 0 of %one_op
    %new = operation "arith.divf"(%one, %x : !v, !v) {"fastmath" = %flags}
    replace %power with %new
  }
}

pdl.pattern @powf_half : benefit(1) attributes {vulp.tolerance = 2} {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.powf"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = 0.5
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  rewrite %power {
    %flags = apply_native_rewrite "common_fastmath"(%power, %power : !o, !o) : !a
    %new = operation "math.sqrt"(%x : !v) {"fastmath" = %flags}
    replace %power with %new
  }
}

pdl.pattern @powf_minus_half : benefit(1) attributes {vulp.tolerance = 3} {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.powf"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = -0.5
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  rewrite %power {
    %flags = apply_native_rewrite "common_fastmath"(%power, %power : !o, !o) : !a
    %new = operation "math.rsqrt"(%x : !v) {"fastmath" = %flags}
    replace %power with %new
  }
}

pdl.pattern @powf_three_quarters : benefit(1) attributes {vulp.tolerance = 3} {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.powf"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = 0.75
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  rewrite %power {
    %flags = apply_native_rewrite "common_fastmath"(%power, %power : !o, !o) : !a
    %root_op = operation "math.sqrt"(%x : !v) {"fastmath" = %flags}
    %root = result 0 of %root_op
    %fourth_root_op = operation "math.sqrt"(%root : !v) {"fastmath" = %flags}
    %fourth_root = result 0 of %fourth_root_op
    %new = operation "arith.mulf"(%root, %fourth_root : !v, !v) {"fastmath" = %flags}
    replace %power with %new
  }
}

pdl.pattern @fpowi_0 : benefit(1) {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.fpowi"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = 0
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  %unit = attribute = 1
  %one = apply_native_constraint "cast"(%unit, %type : !a, !t) : !a
  rewrite %power {
    %new = operation "arith.constant" {"value" = %one}
    replace %power with %new
  }
}

pdl.pattern @fpowi_1 : benefit(1) {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.fpowi"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = 1
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  rewrite %power {
    replace %power with (%x : !v)
  }
}

pdl.pattern @fpowi_up_to_8 : benefit(1) attributes {vulp.tolerance = 2} {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.fpowi"(%x, %n : !v, !v) -> (%type : !t)
  %low = attribute = 1
  %high = attribute = 9
  apply_native_constraint "less"(%low, %n : !a, !v)
  apply_native_constraint "less"(%n, %high : !v, !a)
  rewrite %power {
    %flags = apply_native_rewrite "common_fastmath"(%power, %power : !o, !o) : !a
    %one_less = apply_native_rewrite "sub"(%n, %low : !v, !a) : !a
    %fewer_op = operation "arith.constant" {"value" = %one_less}
    %fewer = result 0 of %fewer_op
    %rest_op = operation "math.fpowi"(%x, %fewer : !v, !v) {"fastmath" = %flags}
    %rest = result 0 of %rest_op
    %new = operation "arith.mulf"(%rest, %x : !v, !v) {"fastmath" = %flags}
    replace %power with %new
  }
}

pdl.pattern @fpowi_down_to_minus_8 : benefit(1) attributes {vulp.tolerance = 4} {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.fpowi"(%x, %n : !v, !v) -> (%type : !t)
  %low = attribute = -9
  %high = attribute = 0
  apply_native_constraint "less"(%low, %n : !a, !v)
  apply_native_constraint "less"(%n, %high : !v, !a)
  %negated = apply_native_constraint "neg"(%n : !v) : !a
  apply_native_constraint "less"(%high, %negated : !a, !a)
  %unit = attribute = 1
  %typed = apply_native_constraint "cast"(%unit, %type : !a, !t) : !a
  rewrite %power {
    %flags = apply_native_rewrite "common_fastmath"(%power, %power : !o, !o) : !a
    %one_op = operation "arith.constant" {"value" = %typed}
    %one = result 0 of %one_op
    %magnitude_op = operation "arith.constant" {"value" = %negated}
    %magnitude = result 0 of %magnitude_op
    %inverse_op = operation "math.fpowi"(%x, %magnitude : !v, !v) {"fastmath" = %flags}
    %inverse = result 0 of %inverse_op
    %new = operation "arith.divf"(%one, %inverse : !v, !v) {"fastmath" = %flags}
    replace %power with %new
  }
}

pdl.pattern @ipowi_0 : benefit(1) {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.ipowi"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = 0
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  %unit = attribute = 1
  %one = apply_native_constraint "cast"(%unit, %type : !a, !t) : !a
  rewrite %power {
    %new = operation "arith.constant" {"value" = %one}
    replace %power with %new
  }
}

pdl.pattern @ipowi_1 : benefit(1) {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.ipowi"(%x, %n : !v, !v) -> (%type : !t)
  %exponent = attribute = 1
  apply_native_constraint "equal"(%n, %exponent : !v, !a)
  rewrite %power {
    replace %power with (%x : !v)
  }
}

pdl.pattern @ipowi_up_to_8 : benefit(1) {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.ipowi"(%x, %n : !v, !v) -> (%type : !t)
  %low = attribute = 1
  %high = attribute = 9
  apply_native_constraint "less"(%low, %n : !a, !v)
  apply_native_constraint "less"(%n, %high : !v, !a)
  rewrite %power {
    %one_less = apply_native_rewrite "sub"(%n, %low : !v, !a) : !a
    %fewer_op = operation "arith.constant" {"value" = %one_less}
    %fewer = result 0 of %fewer_op
    %rest_op = operation "math.ipowi"(%x, %fewer : !v, !v)
    %rest = result 0 of %rest_op
    %new = operation "arith.muli"(%rest, %x : !v, !v)
    replace %power with %new
  }
}

// Not 1 / x^n, which may wrap round to 0 or 1. (1 / x) * x is 1 for ±1, and otherwise 0.
pdl.pattern @ipowi_down_to_minus_8 : benefit(1) {
  %type = type
  %x = operand
  %n = operand
  %power = operation "math.ipowi"(%x, %n : !v, !v) -> (%type : !t)
  %low = attribute = -9
  %high = attribute = 0
  apply_native_constraint "less"(%low, %n : !a, !v)
  apply_native_constraint "less"(%n, %high : !v, !a)
  %negated = apply_native_constraint "neg"(%n : !v) : !a
  apply_native_constraint "less"(%high, %negated : !a, !a)
  %unit = attribute = 1
  %typed = apply_native_constraint "cast"(%unit, %type : !a, !t) : !a
  rewrite %power {
    %one_op = operation "arith.constant" {"value" = %typed}
    %one = result 0 of %one_op
    %magnitude_op = operation "arith.constant" {"value" = %negated}
    %magnitude = result 0 of %magnitude_op
    %inverse_op = operation "math.ipowi"(%x, %magnitude : !v, !v)
    %inverse = result 0 of %inverse_op
    %quotient_op = operation "arith.divsi"(%one, %x : !v, !v)
    %quotient = result 0 of %quotient_op
    %is_unit_op = operation "arith.muli"(%quotient, %x : !v, !v)
    %is_unit = result 0 of %is_unit_op
    %new = operation "arith.muli"(%is_unit, %inverse : !v, !v)
    replace %power with %new
  }
}
