"""Numbers as Rust's floats hold them and as its source spells them."""

import struct
from typing import Any

from mpmath import mp

Real = Any  # mpmath has no type stubs.


def rounded(value: Real, bits: int) -> Real:
    """The nearest number with that many significant bits."""
    with mp.workprec(bits):
        return +value


def precision(kind: str) -> int:
    """The significant bits of a Rust float type."""
    return {"f32": 24, "f64": 53}[kind]


def literal(value: Real, kind: str) -> str:
    """The shortest Rust literal for a value that the type holds exactly."""
    number = float(value)
    if kind == "f32":
        candidates = (float(f"{number:.{digits}g}") for digits in range(1, 10))
        number = next(short for short in candidates if struct.pack("f", short) == struct.pack("f", number))
    return repr(number).replace("e-0", "e-")


def pair_literal(value: Real, kind: str) -> str:
    """The Rust for the `Pair` that is nearest a value."""
    high = rounded(value, precision(kind))
    low = rounded(value - high, precision(kind))
    return f"pair({literal(high, kind)}, {literal(low, kind)})"


def power_of_two(error: Real) -> str:
    """An error as a power of two, rounded up."""
    return f"2^{float(mp.ceil(10 * mp.log(error, 2))) / 10:.1f}".replace("-", "−")


def split(name: str, meaning: str, value: Real, kind: str, high_bits: int | None = None) -> str:
    """A constant as a `Pair`, whose high part may be cut to `high_bits`."""
    bits = high_bits or precision(kind)
    high = rounded(value, bits)
    low = rounded(value - high, precision(kind))
    return (
        f"/// {meaning}, as {bits} bits and the rest: error {power_of_two(abs(value - high - low))}.\n"
        f"pub(super) const {name}: Pair<{kind}> = pair({literal(high, kind)}, {literal(low, kind)});"
    )


def parts(name: str, meaning: str, value: Real, kind: str, widths: list[int]) -> str:
    """A constant as the sum of floats with these numbers of bits."""
    terms = []
    for bits in widths:
        terms.append(rounded(value, bits))
        value -= terms[-1]
    return (
        f"/// {meaning}, in parts of {', '.join(map(str, widths))} bits: error {power_of_two(abs(value))}.\n"
        "#[allow(clippy::approx_constant)]\n#[rustfmt::skip]\n"
        f"pub(super) const {name}: ({', '.join(kind for _ in terms)}) =\n"
        f"    ({', '.join(literal(term, kind) for term in terms)});"
    )
