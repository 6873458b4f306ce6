"""The polynomials and split constants of the `native` library's path in pairs of f32."""

from collections.abc import Callable

from mpmath import mp

from .rust import Real, pair_literal, power_of_two, rounded
from .series import SAMPLES, Series, horner

ERROR = "relative"


def fitted(interval: tuple[float, float], function: Callable[[Real], Real], degree: int) -> tuple[str, Real]:
    """A polynomial's coefficients as pairs, from the constant term up, and its error."""
    series = Series("", "", "", interval, function, function)
    exact = series.interpolant(degree)
    sums = [rounded(c, 24) + rounded(c - rounded(c, 24), 24) for c in exact]
    worst = max(abs(horner(sums, x) / series.sample(x) - 1) for x in mp.linspace(*interval, SAMPLES // 4))
    rows = (f"    {pair_literal(c, 'f32')}," for c in reversed(exact))
    return "\n".join(["[", *rows, "]"]), worst


def constant(name: str, meaning: str, ty: str, value: str, error: Real) -> str:
    """A constant that holds coefficients."""
    return (
        f"/// {meaning}: error {power_of_two(error)}.\n"
        f"#[allow(clippy::approx_constant)]\npub(super) const {name}: {ty} = {value};"
    )


def erf_pieces(count: int, degree: int) -> str:
    """(erf x)/x around each multiple of ½."""

    def piece(center: Real) -> tuple[str, Real]:
        return fitted((-0.25, 0.25), lambda t: mp.erf(center + t) / (center + t), degree)

    pieces = [piece(mp.mpf(k) / 2) for k in range(count)]
    value = "[\n" + "".join("    " + text.replace("\n", "\n    ") + ",\n" for text, _ in pieces) + "]"
    meaning = "Entry k is P in erf x = x·P(x − k/2), within ¼ of k/2"
    return constant("ERF", meaning, f"[[Pair<f32>; {degree + 1}]; {count}]", value, max(e for _, e in pieces))


def items() -> list[str]:
    """The constants."""
    return [
        erf_pieces(9, 10),
    ]
