"""The piecewise polynomials of the error and gamma functions, for the `native` library's path in pairs of f32."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

from mpmath import mp

from .rust import Real, power_of_two, rounded, split
from .series import horner
from .singles import ATTRIBUTES, single

ERROR = "relative"

DEGREE = 7
# The lowest terms, whose coefficients are pairs.
PAIRS = 4
# The error of an interpolant peaks at its ends and between its nodes, so it is measured at twice as many points.
CHECKS = 2 * (DEGREE + 1)
# Bits to work with. The fits are to 45 at best, and no function below loses more than 25.
WORKING_BITS = 100


@cache
def nodes() -> list[Real]:
    """Chebyshev's nodes in [−1, 1]."""
    return [mp.cospi(mp.mpf(k + 0.5) / (DEGREE + 1)) for k in range(DEGREE + 1)]


def interpolant(points: list[Real], values: list[Real]) -> list[Real]:
    """The polynomial through the points, from the constant term up, by Newton's divided differences."""
    differences = list(values)
    for order in range(1, len(points)):
        for k in range(len(points) - 1, order - 1, -1):
            differences[k] = (differences[k] - differences[k - 1]) / (points[k] - points[k - order])
    result = [differences[-1]]
    for point, difference in zip(points[-2::-1], differences[-2::-1], strict=True):
        result = [lower - point * same for lower, same in zip([difference, *result], [*result, 0], strict=True)]
    return result


def row(coefficients: list[Real], radius: Real) -> list[Real]:
    """A piece's f32s: a high and a low part for each of the lowest terms, and then the other terms.

    A high part is a multiple of the ulp of anything that Horner's rule adds to it. So `fast_two_sum` is exact, even
    where the coefficient is the smaller of the two.
    """
    floats = []
    for k, c in enumerate(coefficients[:PAIRS]):
        addend = radius * horner([abs(each) for each in coefficients[:k:-1]], radius)
        ulp = mp.ldexp(1, mp.frexp(max(abs(c), 2 * addend))[1] - 24)
        high = mp.nint(c / ulp) * ulp
        floats += [high, rounded(c - high, 24)]
    return floats + [rounded(c, 24) for c in coefficients[PAIRS:]]


@dataclass(frozen=True)
class Pieces:
    """A function of x, in pieces centred where x + `offset` is a float with `bits` bits of fraction."""

    name: str
    meaning: str
    function: Callable[[Real], Real]
    interval: tuple[float, float]
    offset: int
    bits: int
    is_error_absolute: bool = False

    def spacing(self, key: float) -> float:
        """From a centre to the next."""
        return math.ldexp(1, math.frexp(key)[1] - 1 - self.bits)

    def pieces(self) -> list[tuple[float, float, float]]:
        """The centre of each piece, and the x at which it starts and ends. The first centre starts the interval."""
        start, end = self.interval
        centre = start
        result = []
        while start < end:
            spacing = self.spacing(centre + self.offset)
            result.append((centre, start, min(centre + spacing / 2, end)))
            start = centre + spacing / 2
            centre += spacing
        return result

    def fit(self, centre: float, start: float, end: float) -> tuple[list[Real], Real, Real]:
        """A piece's row, its error, and the size of the terms that are not pairs."""

        def between(unit: Real) -> Real:
            return (start + end + (end - start) * unit) / 2 - centre

        points = [between(node) for node in nodes()]
        coefficients = interpolant(points, [self.function(centre + t) for t in points])
        floats = row(coefficients, max(centre - start, end - centre))

        stored = [floats[2 * k] + floats[2 * k + 1] for k in range(PAIRS)] + floats[2 * PAIRS :]
        error = tail = mp.zero
        for k in range(CHECKS + 1):
            # The ends are moved in a little, since some of the functions divide zero by zero there.
            t = between(mp.mpf(math.cos(math.pi * k / CHECKS) * (1 - 2**-16) + 2**-18))
            value = self.function(centre + t)
            size = 1 if self.is_error_absolute else abs(value)
            error = max(error, abs(horner(stored[::-1], t) - value) / size)
            tail = max(tail, abs(horner(stored[: PAIRS - 1 : -1], t)) * t**PAIRS / size)
        return floats, error, tail

    def item(self) -> str:
        """The constant."""
        rows, errors, tails = zip(*(self.fit(*piece) for piece in self.pieces()), strict=True)
        start, end = self.interval
        kind = "absolute error" if self.is_error_absolute else "error"
        accuracy = f"{kind} {power_of_two(max(errors))}, tail {power_of_two(max(tails))}"
        return "\n".join(
            [
                f"/// {self.meaning} on [{start}, {end}]: {accuracy}.".replace("-", "−"),
                ATTRIBUTES,
                f"pub(super) const {self.name}: Pieces<{len(rows)}> = Pieces {{",
                f"    offset: {single(self.offset)},",
                f"    bits: {self.bits},",
                f"    start: {single(start)},",
                "    rows: [",
                *(f"        [{', '.join(map(single, floats))}]," for floats in rows),
                "    ],",
                "};",
            ]
        )


def erfcinv(q: Real) -> Real:
    """The x with erfc x = q. One step of Newton's method doubles the bits of Python's own estimate."""
    x = mp.mpf(-NormalDist().inv_cdf(float(q) / 2) / math.sqrt(2))
    return x + (mp.erfc(x) - q) * mp.exp(x * x) * mp.sqrt(mp.pi) / 2


def scaled_erfc(x: Real) -> Real:
    """e^(x²)·erfc x."""
    return mp.exp(x * x) * mp.erfc(x)


TABLES = [
    Pieces("ERF", "(erf x)/x", lambda x: mp.erf(x) / x, (0, 4), 4, 5),
    Pieces("ERFC", "e^(x²)·erfc x", scaled_erfc, (0, 9.2), 2, 4),
    Pieces("NORMCDF", "e^(x²/2)·Φ(−x)", lambda x: scaled_erfc(x / mp.sqrt(2)) / 2, (0, 13), 2, 4),
    Pieces("ERFCINV", "(erfcinv x)/(1 − x)", lambda x: erfcinv(x) / (1 - x), (2**-10, 1), 0, 3),
    Pieces("ERFCINV_TAIL", "erfcinv e^−x", lambda x: erfcinv(mp.exp(-x)), (6.5, 88), 0, 3),
    Pieces("LGAMMA", "ln Γ(1 + x)/(x·(x − 1))", lambda x: mp.loggamma(1 + x) / (x * (x - 1)), (-0.5, 128), 1, 3),
    Pieces("TGAMMA", "ln Γ(1 + x)", lambda x: mp.loggamma(1 + x), (0, 35.1), 1, 4, is_error_absolute=True),
    Pieces("SINC", "(sin πx)/(πx)", mp.sincpi, (0, 0.5), 1, 4),
]


def items() -> list[str]:
    """The constants."""
    with mp.workprec(WORKING_BITS):
        return [
            "use super::pieces::Pieces;",
            split("ERF_SLOPE", "2/√π", 2 / mp.sqrt(mp.pi), "f32"),
            split("ERFINV_SLOPE", "√π/2", mp.sqrt(mp.pi) / 2, "f32"),
            split("SQRT_2", "√2", mp.sqrt(2), "f32"),
            split("STIRLING_OFFSET", "(ln 2π − 1)/2", (mp.log(2 * mp.pi) - 1) / 2, "f32"),
            *(pieces.item() for pieces in TABLES),
        ]
