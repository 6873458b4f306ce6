// --math-extend-to-supported-types=extra-types=bf16 target-type=f64

func.func @fires_f16(%x: f16) -> (f16) {
  %a = math.sin %x fastmath<afn> : f16
  return %a : f16
}

func.func @fires_8_bits_in_a_tensor(%x: tensor<?xf8E4M3FN>, %y: tensor<?xf8E4M3FN>) -> (tensor<?xf8E4M3FN>) {
  %a = math.atan2 %x, %y : tensor<?xf8E4M3FN>
  return %a : tensor<?xf8E4M3FN>
}

func.func @fires_other_results(%x: f16, %y: f16, %n: i8) -> (i1, f16) {
  %a = math.isnan %x : f16
  %b = math.fpowi %y, %n : f16, i8
  return %a, %b : i1, f16
}

func.func @stays_supported(%x: bf16, %y: f32) -> (bf16, f32) {
  %a = math.sin %x : bf16
  %b = math.sin %y : f32
  return %a, %b : bf16, f32
}

func.func @stays_fma_and_arith(%x: f16) -> (f16, f16) {
  %a = math.fma %x, %x, %x : f16
  %b = arith.addf %x, %x : f16
  return %a, %b : f16, f16
}
