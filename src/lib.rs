//! vulp.
