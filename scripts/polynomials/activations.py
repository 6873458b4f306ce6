"""The polynomials and split constants of the sigmoid and both forms of GELU."""

from mpmath import mp

from .rust import Real, split
from .series import Series

ERROR = "absolute"


def mills(end: int) -> Series:
    """What is left of the normal distribution's tail, up to `end`, once the Gaussian and 1/(a + 1) are taken out."""

    def ideal(t: Real) -> Real:
        a = 4 * (1 + t) / (1 - t)
        return (a + 1) * mp.exp(a**2 / 2) * mp.erfc(a / mp.sqrt(2)) - 1

    formula = "2Φ(−a) = e^(−a²/2)·(1 + P(t))/(a + 1), where t = (a − 4)/(a + 4)"
    return Series("mills_tail", formula, "t", (-1, (end - 4) / (end + 4)), ideal, lambda _: 1)


def items() -> list[str]:
    """The constants and functions."""
    # A little past ±(ln 2)/2, because the multiple of ln 2 is chosen from a rounded product.
    exp = Series(
        "exp_tail", "e^r = 1 + r + r²·P(r)", "r", (-0.3467, 0.3467), lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2
    )
    linear = mp.sqrt(8 / mp.pi)

    def of_type(kind: str, ln_2_bits: int, exp_degree: int, mills_end: int, mills_degree: int) -> list[str]:
        suffix, tail = kind.upper(), mills(mills_end)
        return [
            split(f"LN_2_{suffix}", "ln 2", mp.log(2), kind, high_bits=ln_2_bits),
            split(f"LINEAR_{suffix}", "√(8/π)", linear, kind),
            split(f"CUBIC_{suffix}", "0.044715·√(8/π)", linear * mp.mpf("0.044715"), kind),
            exp.function(f"exp_tail_{kind}", kind, exp.interpolant(exp_degree), fused=False),
            tail.function(f"mills_tail_{kind}", kind, tail.interpolant(mills_degree), fused=False),
        ]

    # The high part of ln 2 stays exact when multiplied by an exponent of up to 9 bits in f32, and 13 in f64.
    return [*of_type("f32", 24 - 9, 5, 16, 10), *of_type("f64", 53 - 13, 10, 46, 24)]
