func.func @id() -> i64 {
  %id = "vulp.global_id"() : () -> i64
  return %id : i64
}
