"""The polynomials, split constants and table of the `native` library."""

from dataclasses import replace

from mpmath import mp

from .piecewise import Function, circular_tail, erf_pieces, erfc_pieces
from .rust import Real, literal, pair_literal, parts, rounded, split
from .series import TINY, Series

ERROR = "relative"


def pair(name: str, meaning: str, value: Real, high_bits: int | None = None) -> str:
    """A constant as the sum of two f64s. The first may well be one of the standard library's constants."""
    return split(name, meaning, value, "f64", high_bits).replace("\n", "\n#[allow(clippy::approx_constant)]\n")


def tail(
    name: str,
    formula: str,
    variable: str,
    interval: tuple[float, float],
    function: Function,
    leading: list[Real],
    degree: int,
) -> str:
    """P in function(v) = leading[0] + leading[1]·v + … + vⁿ·P(v). Its error is relative to the function."""
    order = len(leading)

    def ideal(v: Real) -> Real:
        return (function(v) - sum(c * v**k for k, c in enumerate(leading))) / v**order

    series = Series(name, formula, variable, interval, ideal, lambda v: v**order / function(v) if v else v)
    # A weight that vanishes inside the interval defeats Remez's exchange, and there the interpolant does well.
    fit = series.interpolant if interval[0] < 0 else series.minimax
    return series.interleaved(fit(degree))


def over_root(function: Function) -> Function:
    """An odd function divided by its argument x, as a function of u = x²."""
    return lambda u: function(mp.sqrt(u)) / mp.sqrt(u)


def constant(name: str, meaning: str, value: Real) -> str:
    """A constant that an f64 holds."""
    return f"/// {meaning}.\npub(super) const {name}: f64 = {literal(value, 'f64')};"


def quarter_powers() -> str:
    """2^(j/4) cut to a high word, and the logarithm of what that leaves out."""
    powers = [rounded(mp.root(2**j, 4), 21) for j in range(4)]
    rests = [j * mp.log(2) / 4 - mp.log(power) if j else 0 for j, power in enumerate(powers)]
    rows = (
        f"    ({literal(power, 'f64')}, {literal(rest, 'f64')})," for power, rest in zip(powers, rests, strict=True)
    )
    return "\n".join(
        [
            "/// Entry j is (p, d) with 2^(j/4) = p·e^d, where p has 21 bits.",
            "#[allow(clippy::approx_constant)]",
            "pub(super) const QUARTER_POWERS: [(f64, f64); 4] = [",
            *rows,
            "];",
        ]
    )


def exponentials() -> list[str]:
    """For `exp` and its kin."""
    # A little past ±(ln 2)/8, because the multiple of (ln 2)/4 is chosen from a short product.
    interval = (-0.0868, 0.0868)

    exp = Series(
        "exp_tail",
        "e^r = 1 + r + r²·P(r)",
        "r",
        interval,
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / mp.exp(r),
    )
    # Remez's exchange needs a weight that does not vanish, so near zero it is given that of 0.02.
    floored = replace(exp, weight=lambda r: exp.weight(r if abs(r) > 0.02 else mp.mpf(0.02)))
    return [
        # Both parts stay exact when multiplied by an exponent of up to 11 bits, or by four times one.
        parts("LN_2_PARTS", "ln 2", mp.log(2), "f64", [40, 40]),
        constant("SHORT_LOG2_E", "1/ln 2, to 27 bits", rounded(1 / mp.log(2), 27)),
        pair("LN_10", "ln 10", mp.log(10)),
        quarter_powers(),
        exp.interleaved(floored.minimax(6)),
        tail("expm1_tail", "e^r − 1 = r + r²·P(r)", "r", interval, mp.expm1, [0, 1], 7),
    ]


def quarter_bounds() -> str:
    """Where the nearest power of 2^(1/4) changes."""
    bounds = ", ".join(literal(rounded(mp.root(2, 8) ** (2 * j - 1), 21), "f64") for j in range(4))
    return (
        "/// 2^((2j − 1)/8), from which on entry j of `QUARTER_POWERS` is the nearest.\n"
        f"pub(super) const QUARTER_BOUNDS: (f64, f64, f64, f64) =\n    ({bounds});"
    )


def logarithms() -> list[str]:
    """For `log` and its kin."""
    # For a significand between √½ and √2, u is at most (3 − 2√2)².
    interval = (0, 0.02944)
    ratio = over_root(lambda s: 2 * mp.atanh(s))
    formula = "ln((1 + s)/(1 − s)) = 2s + s³·P(u), where u = s²"
    precise = "atanh s = s + s³/3 + s⁵·P(u), where u = s²"
    return [
        pair("LOG2_E", "1/ln 2", 1 / mp.log(2), high_bits=27),
        pair("LOG10_E", "1/ln 10", 1 / mp.log(10), high_bits=27),
        quarter_bounds(),
        tail("log_tail", formula, "u", interval, ratio, [2], 6),
        tail("log_precise_tail", precise, "u", (0, 0.00188), over_root(mp.atanh), [1, mp.mpf(1) / 3], 4),
    ]


def turn_bits() -> str:
    """The bits of 1/2π, as far as the largest f64 needs them."""
    with mp.workprec(1400):
        words = [int(mp.ldexp(1 / (2 * mp.pi), 32 * i)) % 2**64 for i in range(38)]
    return "\n".join(
        [
            "/// Entry i is the low 64 bits of ⌊2^(32i)/2π⌋, so any 32 bits in a row lie within one entry.",
            f"pub(super) const TURN_BITS: [u64; {len(words)}] = [",
            *(f"    0x{word:016x}," for word in words),
            "];",
        ]
    )


def angle(name: str, meaning: str, value: Real) -> str:
    """A constant whose high part is a multiple of 2^−50, so that such parts add up exactly."""
    return pair(name, meaning, value, high_bits=50 + mp.frexp(value)[1])


def circular() -> list[str]:
    """For `sin`, `cos`, `tan` and their inverses."""
    interval = (0, 0.617)
    sin, sixth = over_root(mp.sin), mp.mpf(1) / 6
    precise = "sin x = x + `SIN_3`·x³ + x⁵·P(u), where u = x²"
    cos = "cos x = 1 − u/2 + u²·P(u), where u = x²"
    return [
        pair("HALF_PI", "π/2", mp.pi / 2),
        # All but the last stay exact when multiplied by a 20-bit integer.
        parts("HALF_PI_PARTS", "π/2", mp.pi / 2, "f64", [33, 33, 33, 53]),
        turn_bits(),
        angle("RIGHT_ANGLE", "π/2", mp.pi / 2),
        angle("ATAN_QUARTER", "atan ¼", mp.atan(0.25)),
        angle("ATAN_HALF", "atan ½", mp.atan(0.5)),
        angle("ATAN_ONE", "π/4", mp.pi / 4),
        pair("SIN_3", "−1/6", -sixth),
        circular_tail(interval),
        tail("sin_precise_tail", precise, "u", interval, sin, [1, -sixth], 5),
        tail("cos_tail", cos, "u", interval, lambda u: mp.cos(mp.sqrt(u)), [1, -0.5], 5),
        tail("atan_tail", "atan x = x + x³·P(u), where u = x²", "u", (0, 0.0264), over_root(mp.atan), [1], 6),
        tail("asin_tail", "asin x = x + x³·P(u), where u = x²", "u", (0, 0.25), over_root(mp.asin), [1], 12),
    ]


def error_functions() -> list[str]:
    """For `erf` and `erfc`, and the more precise erf that `erfinv` needs."""
    slope = 2 / mp.sqrt(mp.pi)
    near = "erf x = `ERF_1`·x + `ERF_3`·x³ + x⁵·P(u), where u = x²"
    return [
        pair("ERF_1", "2/√π", slope),
        pair("ERF_3", "−2/(3√π)", -slope / 3),
        tail("erf_near_tail", near, "u", (0, 0.563), over_root(mp.erf), [slope, -slope / 3], 9),
        *erf_pieces(),
        *erfc_pieces(),
    ]


def inverse_error_functions() -> list[str]:
    """First estimates for `erfinv` and its kin, which a step of Newton's method completes."""

    def central(u: Real) -> Real:
        with mp.workprec(100):
            return mp.erfinv(mp.sqrt(u)) / mp.sqrt(u)

    def outer(t: Real) -> Real:
        with mp.workprec(100):
            return t**2 * mp.findroot(lambda x: mp.log(mp.erfc(x)) + t**-4, t**-2)

    def slope(u: Real) -> Real:
        return mp.sqrt(mp.pi) / 2 * mp.exp(u)

    def estimate(
        name: str, formula: str, variable: str, interval: tuple[float, float], f: Function, degree: int
    ) -> str:
        series = Series(name, formula, variable, interval, f, lambda v: 1 / f(v or TINY))
        return series.interleaved(series.interpolant(degree))

    return [
        pair("SQRT_2", "√2", mp.sqrt(2)),
        estimate("erfinv_estimate", "erfinv y = y·P(u), where u = y²", "u", (0, 0.506), central, 11),
        estimate("erfinv_slope", "1/erf′ x = P(u), where u = x²", "u", (0, 0.563), slope, 6),
        estimate("erfcinv_estimate", "erfcinv q = P(t)/t², where t⁴ = −1/ln q", "t", (0.19, 0.95), outer, 13),
    ]


def pair_table(name: str, meaning: str, values: list[Real]) -> str:
    """Constants as the sums of two f64s."""
    rows = (f"    {pair_literal(value, 'f64')}," for value in values)
    return "\n".join([f"/// {meaning}.", f"pub(super) const {name}: [Pair<f64>; {len(values)}] = [", *rows, "];"])


def tie_breakers() -> list[str]:
    """Taylor series to 106 bits, which tell which way a tie of f32 `pow` or `atan2` goes."""
    return [
        pair("LN_2_FULL", "ln 2", mp.log(2)),
        pair_table("LOG_SERIES", "Entry k is 2/(2k + 1)", [mp.mpf(2) / (2 * k + 1) for k in range(21)]),
        pair_table("INVERSE_FACTORIALS", "Entry n is 1/n!", [1 / mp.factorial(n) for n in range(44)]),
    ]


def gamma_functions() -> list[str]:
    """For `lgamma` and `tgamma`."""

    def stirling(u: Real) -> Real:
        y = 1 / mp.sqrt(u)
        return y * (mp.loggamma(y) - (y - 0.5) * mp.log(y) + y - mp.log(2 * mp.pi) / 2)

    leading = [0, 1 - mp.euler, (mp.zeta(2) - 1) / 2, (1 - mp.zeta(3)) / 3]
    sinc_leading = [1, -(mp.pi**2) / 6, mp.pi**4 / 120]
    near = "ln Γ(2 + f) = `LGAMMA_1`·f + `LGAMMA_2`·f² + `LGAMMA_3`·f³ + f⁴·P(f)"
    far = "Γ(y) = e^((y − ½)(ln y − 1) + `STIRLING_OFFSET` + P(u)/y), where u = 1/y²"
    sinc = "sin(πf)/(πf) = 1 + `SINC_2`·u + `SINC_4`·u² + u³·P(u), where u = f²"
    series = Series("stirling_tail", far, "u", (0, 1 / 64), stirling, mp.sqrt)
    return [
        pair("LGAMMA_1", "1 − γ", leading[1]),
        pair("LGAMMA_2", "(ζ(2) − 1)/2", leading[2]),
        pair("LGAMMA_3", "(1 − ζ(3))/3", leading[3]),
        pair("STIRLING_OFFSET", "ln √(2π) − ½", (mp.log(2 * mp.pi) - 1) / 2),
        pair("SINC_2", "−π²/6", sinc_leading[1]),
        pair("SINC_4", "π⁴/120", sinc_leading[2]),
        tail("lgamma_tail", near, "f", (-0.5, 0.5), lambda f: mp.loggamma(2 + f), leading, 17),
        series.interleaved(series.interpolant(6)),
        tail("sinc_tail", sinc, "u", (0, 0.25), lambda u: mp.sincpi(mp.sqrt(u)), sinc_leading, 6),
    ]


def items() -> list[str]:
    """The constants and functions."""
    cbrt = Series("inverse_cbrt_estimate", "1/∛m = P(m)", "m", (1, 8), lambda m: 1 / mp.cbrt(m), mp.cbrt)
    return [
        *exponentials(),
        *logarithms(),
        *circular(),
        cbrt.function(cbrt.name, "f32", cbrt.minimax(4), fused=False),
        *error_functions(),
        *inverse_error_functions(),
        *gamma_functions(),
        *tie_breakers(),
    ]
