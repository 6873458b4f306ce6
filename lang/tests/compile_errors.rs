//! Rust that kernels cannot run is refused at the user's own line. `TRYBUILD=overwrite` updates the expected text.

#[test]
fn unsupported_rust_is_a_compile_error() {
    trybuild::TestCases::new().compile_fail("tests/compile_errors/*.rs");
}
