"""Polynomials of the `native` library whose coefficients are selected, so that several cases share one evaluation.

A GPU runs each branch that any lane takes, and an f64 step costs it as much as sixteen selects. A table in memory would
be slow on a CPU.
"""

import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import count, pairwise

from mpmath import mp

from .rust import Real, literal, power_of_two, rounded
from .series import SAMPLES, TINY, Series, horner

Function = Callable[[Real], Real]
Chooser = Callable[[list[str]], list[str]]

# Where the pieces meet. From the last on, erf x rounds to 1, and erfc x to 0.
ERF_BOUNDS = [0, 0.59375, 1.1875, 1.8125, 5.9375]
ERFC_BOUNDS = [0, 0.34375, 1.0, 2.375, 6, 28]


def interleaved(variable: str, coefficients: list[str]) -> list[str]:
    """The lines that sum odd and even powers apart, for Rust expressions that run from the highest power down."""
    lines = [f"let square = {variable} * {variable};"]
    for index, c in enumerate(coefficients[:-1]):
        chain = "odd" if (len(coefficients) - index) % 2 == 0 else "even"
        lines.append(f"let mut {chain}: f64 = {c};" if index < 2 else f"{chain} = {chain} * square + {c};")
    return [f"    {line}" for line in [*lines, f"(even * square + odd * {variable}) + {coefficients[-1]}"]]


def error(series: Series, coefficients: list[Real]) -> Real:
    """The largest weighted error, once the coefficients are rounded."""
    held = [rounded(c, 53) for c in coefficients]
    points = mp.linspace(*series.interval, SAMPLES // 4)
    return max(abs((horner(held, v) - series.sample(v)) * series.weight(v)) for v in points)


def circular_tail(interval: tuple[float, float]) -> str:
    """The series of the sine or of the cosine."""

    def sin(u: Real) -> Real:
        return mp.sinc(mp.sqrt(u))

    def cos(u: Real) -> Real:
        return mp.cos(mp.sqrt(u))

    both = [
        Series("cos", "", "u", interval, lambda u: (cos(u) - 1 + u / 2) / u**2, lambda u: u**2 / cos(u)),
        Series("sin", "", "u", interval, lambda u: (sin(u) - 1) / u, lambda u: u / sin(u)),
    ]
    fits = [series.minimax(6) for series in both]
    chosen = [
        f"if is_cosine {{ {literal(c, 'f64')} }} else {{ {literal(s, 'f64')} }}" for c, s in zip(*fits, strict=True)
    ]
    worst = max(map(error, both, fits))
    return "\n".join(
        [
            "/// P in cos x = 1 − u/2 + u²·P(u), or in sin x = x + x³·P(u), where u = x².",
            "///",
            f"/// Degree 6, u in [{interval[0]}, {interval[1]}], error {power_of_two(worst)}.",
            "#[device]",
            "pub(super) fn circular_tail(u: f64, is_cosine: bool) -> f64 {",
            *interleaved("u", chosen),
            "}",
        ]
    )


@dataclass(frozen=True)
class Piece:
    """f(centre + t) = value + slope·t + t·P(v), from `start` on."""

    start: float
    centre: Real
    value: Real
    slope: Real
    series: Series


def odd_piece_of_erf(end: float) -> Piece:
    """The series in v = t². Its value is t, which the caller supplies."""

    def ratio(v: Real) -> Real:
        return mp.erf(mp.sqrt(v)) / mp.sqrt(v)

    series = Series("erf", "", "v", (0, end**2), lambda v: ratio(v) - 1.125, lambda v: 1 / ratio(v) if v else v)
    return Piece(0, 0, 0, 0.125, series)


def centred_piece(start: float, f: Function, ends: tuple[Real, Real], round_slope: Function) -> Piece:
    """A series in v = t, about a short centre at which f has 52 bits to within 2^−62 (Gal's method)."""
    middle = rounded(mp.mpf(sum(ends)) / 2, 12)
    step = mp.ldexp(1, mp.frexp(middle)[1] - 21)
    candidates = (middle + k * step for k in count())
    with mp.workprec(100):
        centre = next(c for c in candidates if abs((value := f(c)) - rounded(value, 52)) < mp.ldexp(1, -62))
    value = f(centre)
    slope = round_slope((f(centre + TINY) - value) / TINY)

    interval = (float(min(ends) - centre), float(max(ends) - centre))
    series = Series("", "", "v", interval, lambda t: (f(centre + t) - value) / t - slope, lambda t: t / value)
    return Piece(start, centre, rounded(value, 52), slope, series)


def root_piece_of_erf(start: float, end: float) -> Piece:
    """A series for the eighth root of erfc. Its error counts most at the start, so its centre is near there."""

    def root(x: Real) -> Real:
        return mp.root(mp.erfc(x), 8)

    piece = centred_piece(start, root, (start, start + 0.5), nearest_power_of_two)
    interval = (float(start - piece.centre), float(end - piece.centre))
    series = replace(piece.series, interval=interval, weight=lambda t: 8 * root(piece.centre + t) ** 7 * t)
    return replace(piece, series=series)


def nearest_power_of_two(x: Real) -> Real:
    """x to one bit, with its sign."""
    return rounded(x, 1)


def high_word(x: float) -> str:
    """The upper half of an f64's bits."""
    return f"0x{struct.pack('>d', x)[:4].hex()}"


def by_selects(starts: list[str]) -> list[str]:
    """The lines that choose among `values`, for pieces that start at these high words."""
    choices = [f"if word >= {start} {{ values.{k} }} else {{ value }}" for k, start in enumerate(starts)]
    return ["let value = values.0;", *(f"let value = {choice};" for choice in choices[1:-1]), choices[-1]]


def by_masks(starts: list[str]) -> list[str]:
    """The same with masks, which take a GPU a few more instructions."""
    return [
        "// With selects, lavapipe picks every coefficient before it uses one, and spills them all.",
        "let mut bits = values.0.to_bits();",
        *(
            f"bits ^= mask_from(word, {starts[k]}) & (values.{k - 1}.to_bits() ^ values.{k}.to_bits());"
            for k in range(1, len(starts))
        ),
        "f64::from_bits(bits)",
    ]


def piecewise(name: str, formula: str, pieces: list[Piece], fits: list[list[Real]], choose: Chooser) -> list[str]:
    """The functions that select a piece by the high word of x, and evaluate its fit."""
    degree = max(map(len, fits)) - 1
    fits = [[mp.zero] * (degree + 1 - len(fit)) + fit for fit in fits]
    worst = max(error(piece.series, fit) for piece, fit in zip(pieces, fits, strict=True))
    pick = f"by_{name}_piece"

    def chosen(values: Iterable[Real]) -> str:
        return f"{pick}(word, ({', '.join(literal(value, 'f64') for value in values)}))"

    picker = [
        f"/// The value for the piece of `{name}_tail` that holds the x with this high word.",
        "///",
        f"/// The pieces start at {', '.join(str(piece.start) for piece in pieces)}.",
        "#[device]",
        f"fn {pick}(word: u32, values: ({', '.join('f64' for _ in pieces)})) -> f64 {{",
        *(f"    {line}" for line in choose([high_word(piece.start) for piece in pieces])),
        "}",
    ]
    leading = [
        f"/// The centre, value and slope for `{name}_tail`.",
        "#[device]",
        "#[rustfmt::skip]",
        f"pub(super) fn {name}_piece(word: u32) -> (f64, f64, f64) {{",
        f"    let centre = {chosen(piece.centre for piece in pieces)};",
        f"    let value = {chosen(piece.value for piece in pieces)};",
        f"    let slope = {chosen(piece.slope for piece in pieces)};",
        "    (centre, value, slope)",
        "}",
    ]
    tail = [
        f"/// P in {formula}.",
        "///",
        f"/// Degree {degree}, error {power_of_two(worst)}.",
        "#[device]",
        "#[rustfmt::skip]",
        f"pub(super) fn {name}_tail(v: f64, word: u32) -> f64 {{",
        *interleaved("v", [chosen(column) for column in zip(*fits, strict=True)]),
        "}",
    ]
    return ["\n".join(lines) for lines in (picker, leading, tail)]


def erf_pieces() -> list[str]:
    """erf, with slopes that are powers of two."""
    odd = odd_piece_of_erf(ERF_BOUNDS[1])
    middle = [centred_piece(ends[0], mp.erf, ends, nearest_power_of_two) for ends in pairwise(ERF_BOUNDS[1:-1])]
    later = [*middle, root_piece_of_erf(*ERF_BOUNDS[-2:])]
    fits = [odd.series.minimax(9), *(piece.series.minimax(13) for piece in later)]
    formula = (
        "erf(centre + t) = value + slope·t + t·P(v), where v = t. In the first piece, v = t² and the value is t.\n"
        "/// In the last, that sum is the eighth root of erfc instead"
    )
    return [
        f"/// Where the first piece of `erf_tail` ends.\npub(super) const ERF_ODD_BELOW: f64 = {ERF_BOUNDS[1]};",
        f"/// Where its last piece starts.\npub(super) const ERF_ROOT_FROM: f64 = {ERF_BOUNDS[-2]};",
        *piecewise("erf", formula, [odd, *later], fits, by_masks),
    ]


def erfc_pieces() -> list[str]:
    """(x + 1)·e^(x²)·erfc x as a function of 1/(x + 1), with slopes that are multiples of 2^−21."""

    def factor(w: Real) -> Real:
        x = 1 / w - 1
        return mp.exp(x**2) * mp.erfc(x) / w

    def round_slope(slope: Real) -> Real:
        return mp.ldexp(mp.nint(mp.ldexp(slope, 21)), -21)

    pieces = [centred_piece(a, factor, (1 / (a + 1), 1 / (b + 1)), round_slope) for a, b in pairwise(ERFC_BOUNDS)]
    formula = "erfc x = e^(−x²)·w·(value + slope·v + v·P(v)), where w = 1/(x + 1) = centre + v"
    return piecewise("erfc", formula, pieces, [piece.series.interpolant(13) for piece in pieces], by_selects)
