//! Ready-made kernels for vulp.
