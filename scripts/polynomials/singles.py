"""Constants, tables and polynomials in f32, for the `native` library's path in pairs."""

from collections.abc import Iterable, Sequence

from .rust import Real, literal, rounded
from .series import Series

ATTRIBUTES = "#[allow(clippy::approx_constant)]\n#[rustfmt::skip]"


def single(value: Real) -> str:
    """The literal for the f32 that is nearest a value."""
    return literal(rounded(value, 24), "f32")


def scalar(name: str, meaning: str, value: Real) -> str:
    """A constant that is the f32 nearest a value."""
    return f"/// {meaning}.\n#[allow(clippy::approx_constant)]\npub(super) const {name}: f32 = {single(value)};"


def table(name: str, meaning: str, rows: Iterable[Sequence[Real]]) -> str:
    """A constant array of rows, in which each value is rounded to f32."""
    entries = list(rows)
    lines = "".join(f"    [{', '.join(map(single, row))}],\n" for row in entries)
    ty = f"[[f32; {len(entries[0])}]; {len(entries)}]"
    return f"/// {meaning}.\n{ATTRIBUTES}\npub(super) const {name}: {ty} = [\n{lines}];"


def minimax_function(series: Series, degree: int) -> str:
    """The best P of a degree, at least 1, as a device function in Horner form with `multiply_add`."""
    coefficients = [rounded(c, 24) for c in series.minimax(degree)]
    steps = [f"multiply_add(p, {series.variable}, {single(c)})" for c in coefficients[1:]]
    steps[0] = steps[0].replace("(p,", f"({single(coefficients[0])},")
    return series.item(series.name, "f32", coefficients, [*(f"let p = {step};" for step in steps[:-1]), steps[-1]])
