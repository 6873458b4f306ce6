"""The tables and polynomials of the circular functions in pairs of f32."""

from mpmath import mp

from .rust import Real, parts, power_of_two, rounded, split
from .series import Series, horner
from .singles import minimax_function, scalar, table

ERROR = "relative"

# The steps in half a turn, and in a slope of 1.
STEPS = 64
# Half a step, and a quarter more for the rounding of a large angle's number of steps.
LARGEST_REST = 0.037
# It has few bits, so that its multiples are exact, and the last of 32 pieces reaches past ½.
ARCSINE_STEP = 33 / 2048
ARCSINE_PIECES = 32


def two_parts(value: Real) -> list[Real]:
    """The nearest f32, and the rest."""
    high = rounded(value, 24)
    return [high, value - high]


def sine_polynomials() -> list[str]:
    """The sine's and the cosine's series, past their first terms."""
    interval = (0, round(LARGEST_REST**2, 5))
    sine = Series(
        "sine_tail", "sin r = r + r³·P(r²)", "u", interval, lambda u: (mp.sinc(mp.sqrt(u)) - 1) / u, lambda u: u
    )
    cosine = Series(
        "cosine_tail",
        "cos r = 1 − r²/2 + r⁴·P(r²)",
        "u",
        interval,
        lambda u: (mp.cos(mp.sqrt(u)) - 1 + u / 2) / u**2,
        lambda u: u**2,
    )
    return [minimax_function(sine, 1), minimax_function(cosine, 1)]


def arctangent_polynomial() -> str:
    """The arctangent's series, past its first term."""
    series = Series(
        "arctangent_tail",
        "atan t = t + t³·P(t²)",
        "u",
        (0, 0.000062),
        lambda u: (mp.atan(mp.sqrt(u)) / mp.sqrt(u) - 1) / u,
        lambda u: u,
    )
    return minimax_function(series, 1)


def arcsine_piece(center: Real) -> tuple[list[Real], Real]:
    """A row of the arcsine's table, and its error before the coefficients are rounded."""
    value = mp.asin(center)
    slope = 1 / mp.sqrt(1 - center**2)

    def tail(h: Real) -> Real:
        return (mp.asin(center + h) - value - slope * h) / h**2

    series = Series("", "", "", (-ARCSINE_STEP / 2, ARCSINE_STEP / 2), tail, tail)
    coefficients = [mp.chop(c, 1e-30) for c in series.interpolant(3)]
    worst = max(abs((horner(coefficients, h) - tail(h)) * h**2 / mp.asin(center + h)) for h in series.nodes(40))
    return [*two_parts(value), *two_parts(slope), *reversed(coefficients)], worst


def arcsines() -> str:
    """The arcsine around each multiple of its step."""
    pieces = [arcsine_piece(k * mp.mpf(ARCSINE_STEP)) for k in range(ARCSINE_PIECES)]
    meaning = (
        "Row k is asin(k·[`ARCSINE_STEP`] + h) = a + b·h + h²·P(h): a and b in two parts each, and P from its\n"
        f"/// constant term up. Before P is rounded, the error is {power_of_two(max(error for _, error in pieces))}"
    )
    return table("ARCSINES", meaning, (row for row, _ in pieces))


def items() -> list[str]:
    """The constants."""
    steps = [mp.mpf(k) / STEPS for k in range(STEPS + 1)]
    return [
        split("HALF_PI", "π/2", mp.pi / 2, "f32").replace("\npub", "\n#[allow(clippy::approx_constant)]\npub"),
        parts("STEP", f"π/{STEPS}", mp.pi / STEPS, "f32", [24, 24, 24]),
        scalar("STEPS_PER_RADIAN", f"{STEPS}/π", STEPS / mp.pi),
        *sine_polynomials(),
        table(
            "SINES",
            f"Row k is the sine and the cosine of k·π/{STEPS}, in two parts each",
            ([*two_parts(mp.sinpi(x)), *two_parts(mp.cospi(x))] for x in steps[:-1]),
        ),
        arctangent_polynomial(),
        table("ARCTANGENTS", f"Row k is atan(k/{STEPS}), in two parts", (two_parts(mp.atan(x)) for x in steps)),
        scalar("ARCSINE_STEP", "The width of a piece of the arcsine. Its multiples are exact", ARCSINE_STEP),
        arcsines(),
    ]
