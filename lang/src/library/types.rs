//! The standard library's structs and enums, with the fields, variants and derived traits that they have there.

use vulp_macros::library;

#[library(core::option::Option)]
#[derive(PartialEq, PartialOrd, Ord)]
enum Option<T> {
    None,
    Some(T),
}

#[library(core::result::Result)]
#[derive(PartialEq, PartialOrd, Ord)]
enum Result<T, E> {
    Ok(T),
    Err(E),
}

#[library(core::cmp::Ordering)]
#[derive(PartialEq, PartialOrd, Ord)]
enum Ordering {
    Less,
    Equal,
    Greater,
}

#[library(core::num::FpCategory)]
#[derive(PartialEq)]
enum FpCategory {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}

#[library(core::ops::Range)]
#[derive(PartialEq)]
struct Range<T> {
    start: T,
    end: T,
}

#[library(core::ops::RangeFrom)]
#[derive(PartialEq)]
struct RangeFrom<T> {
    start: T,
}

#[library(core::ops::RangeTo)]
#[derive(PartialEq)]
struct RangeTo<T> {
    end: T,
}

#[library(core::ops::RangeToInclusive)]
#[derive(PartialEq)]
struct RangeToInclusive<T> {
    end: T,
}

#[library(core::ops::RangeFull)]
#[derive(PartialEq)]
struct RangeFull;
