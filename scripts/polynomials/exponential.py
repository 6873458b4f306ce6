"""The tables and polynomials of the exponentials and logarithms in pairs of f32."""

from mpmath import mp

from .rust import Real, parts, rounded, split
from .series import Series
from .singles import minimax_function, table

ERROR = "relative"

EXP_STEPS = 128
# Half a step of ln 2 / 128, and what a rounded quotient adds.
EXP_INTERVAL = (-0.00273, 0.00273)

LOG_PIECES = 64
# How many pieces lie below the one around 1. So many of them end near √½.
LOG_PIECES_BELOW = 37
LOG_INTERVAL = (-0.0105, 0.0105)


def power_row(step: int) -> list[Real]:
    """T and d with 2^(step/128) = T·e^d, where T is an f32."""
    exact = mp.exp2(mp.mpf(step) / EXP_STEPS)
    power = rounded(exact, 24)
    return [power, mp.log(exact / power)]


def significand(pieces: Real) -> Real:
    """The f32 that is so many pieces from 1. A piece is a 64th of a binade."""
    return 1 + mp.mpf(pieces) / (LOG_PIECES if pieces >= 0 else 2 * LOG_PIECES)


def log_row(piece: int) -> list[Real]:
    """A piece's middle, the best short c for it, and −ln c in two parts."""
    middle = significand(piece)
    ends = [significand(piece - 0.5), significand(piece + 0.5)]
    gap = mp.ldexp(1, -24 if piece < 0 else -23)

    def reach(c: Real) -> Real:
        return max(abs(end * c - 1) for end in ends)

    def is_exact(c: Real) -> bool:
        """Whether (m − middle)·c and m·c − 1 fit in an f32, for every m of the piece."""
        last_bit = gap * next(bit for bit in (mp.ldexp(1, -k) for k in range(9)) if c % bit == 0)
        return bool(max(reach(c), c * (ends[1] - middle)) <= mp.ldexp(last_bit, 24))

    candidates = [mp.mpf(k) / 256 for k in range(128, 512)] if piece else [mp.one]
    c = min(filter(is_exact, candidates), key=reach)
    log = -mp.log(c)
    assert reach(c) <= LOG_INTERVAL[1]
    assert piece == 0 or reach(c) < 0.6 * abs(log)
    return [middle, c, rounded(log, 24), log - rounded(log, 24)]


def items() -> list[str]:
    """The constants."""
    exp = Series(
        "exp_tail", "e^r = 1 + r + r²·P(r)", "r", EXP_INTERVAL, lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2
    )
    expm1 = Series(
        "expm1_tail",
        "e^r − 1 = r + (r²/2)·(1 + r·P(r))",
        "r",
        EXP_INTERVAL,
        lambda r: (2 * (mp.expm1(r) - r) / r**2 - 1) / r,
        lambda r: r**2 / 2,
    )
    log = Series(
        "log_tail",
        "(ln(1 + r) − r + r²/2)/r³ = P(r)",
        "r",
        LOG_INTERVAL,
        lambda r: (mp.log1p(r) - r + r**2 / 2) / r**3,
        lambda r: 3,
    )
    pieces = range(-LOG_PIECES_BELOW, LOG_PIECES - LOG_PIECES_BELOW)
    return [
        # The first two stay exact when multiplied by an integer of up to 15 bits.
        parts("LN_2_PARTS", "ln 2", mp.log(2), "f32", [9, 9, 24]),
        split("LN_2", "ln 2", mp.log(2), "f32"),
        split("LN_10", "ln 10", mp.log(10), "f32"),
        split("LOG2_E", "1/ln 2", 1 / mp.log(2), "f32"),
        split("LOG10_E", "1/ln 10", 1 / mp.log(10), "f32"),
        minimax_function(exp, 1),
        minimax_function(expm1, 1),
        minimax_function(log, 3),
        table("POWERS", "Row j is T and d, with 2^(j/128) = T·e^d", map(power_row, range(EXP_STEPS))),
        f"/// The row of [`LOGS`] for the piece around 1.\npub(super) const ROW_OF_ONE: u32 = {LOG_PIECES_BELOW};",
        table(
            "LOGS",
            "For each 64th of a binade: its middle, a short c near the reciprocal of that, and −ln c in two parts",
            map(log_row, pieces),
        ),
    ]
