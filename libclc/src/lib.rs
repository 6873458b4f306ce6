//! Imports libclc's bitcode as a math library for vulp.
