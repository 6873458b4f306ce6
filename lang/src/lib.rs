//! vulp's kernel language: typed values that build IR.
