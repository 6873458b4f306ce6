//! vulp's own math functions and software arithmetic.
