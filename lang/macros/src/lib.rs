//! vulp's kernel and device attributes.
