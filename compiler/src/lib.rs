//! vulp's IR, optimiser, interpreter and SPIR-V back end.
