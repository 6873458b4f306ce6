"""The polynomials and split constants of the short f32 approximations."""

from mpmath import mp

from .rust import Real, literal, power_of_two, rounded
from .series import Series

ERROR = "relative"


def parts(name: str, meaning: str, value: Real, count: int) -> str:
    """A constant as a sum of f32s, each the nearest to what the earlier ones leave."""
    literals = []
    for _ in range(count):
        part = rounded(value, 24)
        literals.append(literal(part, "f32"))
        value -= part
    return (
        f"/// {meaning}, as a sum: error {power_of_two(abs(value))}.\n"
        "#[allow(clippy::approx_constant)]\n"
        f"pub(super) const {name}: ({', '.join(['f32'] * count)}) = ({', '.join(literals)});"
    )


def odd(name: str, function: Real, end: float) -> Series:
    """An odd function with slope 1 at zero, up to u = end."""

    def ratio(u: Real) -> Real:
        return function(mp.sqrt(u)) / mp.sqrt(u) if u else mp.one

    formula = f"{name} x = x + x·u·P(u), where u = x²"
    return Series(f"{name}_tail", formula, "u", (0, end), lambda u: (ratio(u) - 1) / u, lambda u: u / ratio(u))


def erf_ratio(u: Real) -> Real:
    """erf(x)/x, where u = x²."""
    return mp.erf(mp.sqrt(u)) / mp.sqrt(u) if u else 2 / mp.sqrt(mp.pi)


def erfc_factor(t: Real) -> Real:
    """(1 + 2x)·e^(x²)·erfc x, where t = x/(x + 2). It stays between 1 and 1.3."""
    x = 2 * t / (1 - t)
    return (1 + 2 * x) * mp.exp(x**2) * mp.erfc(x)


def items() -> list[str]:
    """The constants and functions."""
    exp = Series(
        "exp_tail",
        "e^r − 1 = r + r²·P(r)",
        "r",
        (-0.347, 0.347),
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / mp.expm1(r) if r else r,
    )
    log = Series(
        "log_tail",
        "ln(1 + f) = f + f²·P(f)",
        "f",
        (-0.293, 0.415),
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: f**2 / mp.log1p(f) if f else f,
    )
    # Past (π/4)², since a large argument's nearest multiple of π/2 is found only roughly.
    sin = odd("sin", mp.sin, 0.69)
    cos = Series(
        "cos_tail",
        "cos x = 1 + u·P(u), where u = x²",
        "u",
        sin.interval,
        lambda u: (mp.cos(mp.sqrt(u)) - 1) / u,
        lambda u: u / mp.cos(mp.sqrt(u)),
    )
    cbrt = Series("cbrt_estimate", "∛m = P(m)", "m", (1, 8), mp.cbrt, lambda m: 1 / mp.cbrt(m))
    erf_near = Series(
        "erf_near",
        "erf x = x + x·P(u), where u = x²",
        "u",
        (0, 1),
        lambda u: erf_ratio(u) - 1,
        lambda u: 1 / erf_ratio(u),
    )
    erf_far = Series(
        "erf_far",
        "erf(1 + t) = 1 − P(t)⁸",
        "t",
        (0, 3),
        lambda t: mp.root(mp.erfc(1 + t), 8),
        lambda t: 8 * mp.root(mp.erfc(1 + t), 8) ** 7 / mp.erf(1 + t),
    )
    erfc = Series(
        "erfc_tail",
        "erfc x = e^(−x²)·(1 + t·P(t))/(1 + 2x), where t = x/(x + 2)",
        "t",
        (0, 0.84),
        lambda t: (erfc_factor(t) - 1) / t,
        lambda t: t / erfc_factor(t),
    )

    degrees = [
        (exp, 4),
        (log, 7),
        (sin, 2),
        (cos, 3),
        (odd("asin", mp.asin, 0.25), 4),
        (odd("atan", mp.atan, 1), 7),
        (cbrt, 4),
        (erf_near, 6),
        (erf_far, 6),
        (erfc, 9),
    ]
    return [
        parts("LN_2_PARTS", "ln 2", mp.log(2), 2),
        parts("HALF_PI_PARTS", "π/2", mp.pi / 2, 3),
        *(series.function(series.name, "f32", series.minimax(degree), fused=True) for series, degree in degrees),
    ]
