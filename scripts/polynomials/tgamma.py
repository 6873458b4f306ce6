"""The polynomials and split constants of the gamma function."""

from mpmath import mp

from .rust import Real, split
from .series import Series

ERROR = "absolute"


def polynomial(series: Series, suffix: str, kind: str, degree: int) -> str:
    """P in plain arithmetic, since the device may lack an FMA."""
    return series.function(f"{series.name}_{suffix}", kind, series.interpolant(degree), fused=False)


def stirling(start: int) -> Series:
    """What Stirling's formula leaves of ln Γ(y), from y = start on."""

    def ideal(u: Real) -> Real:
        y = 1 / mp.sqrt(u)
        return y * (mp.loggamma(y) - (y - 0.5) * mp.log(y) + y - mp.log(2 * mp.pi) / 2)

    formula = "ln Γ(y) = (y − ½)(ln y − 1) + `STIRLING_OFFSET` + P(u)/y, where u = 1/y²"
    return Series("stirling_tail", formula, "u", (0, 1 / start**2), ideal, mp.sqrt)


def items() -> list[str]:
    """The constants and functions."""
    rgamma_1 = +mp.euler
    rgamma_2 = mp.euler**2 / 2 - mp.pi**2 / 12
    sinc_2 = -(mp.pi**2) / 6
    log_3 = mp.mpf(2) / 3

    rgamma = Series(
        "rgamma_tail",
        "1/Γ(1 + f) = 1 + `RGAMMA_1`·f + `RGAMMA_2`·f² + f³·P(f)",
        "f",
        (-0.5, 0.5),
        lambda f: (mp.rgamma(1 + f) - 1 - rgamma_1 * f - rgamma_2 * f**2) / f**3,
        lambda f: f**3,
    )
    sinc = Series(
        "sinc_tail",
        "sin(πf)/(πf) = 1 + `SINC_2`·u + u²·P(u), where u = f²",
        "u",
        (0, 0.25),
        lambda u: (mp.sincpi(mp.sqrt(u)) - 1 - sinc_2 * u) / u**2,
        lambda u: u**2,
    )
    # For a significand between √½ and √2, u is at most (3 − 2√2)².
    log = Series(
        "log_tail",
        "ln((1 + s)/(1 − s)) = 2s + `LOG_3`·s³ + s⁵·P(u), where u = s²",
        "u",
        (0, 0.02944),
        lambda u: (2 * mp.atanh(mp.sqrt(u)) / mp.sqrt(u) - 2 - log_3 * u) / u**2,
        lambda u: u**2.5,
    )
    # A little past ±(ln 2)/2, because the multiple of ln 2 is chosen from a rounded product.
    exp = Series(
        "exp_tail", "e^r = 1 + r + r²·P(r)", "r", (-0.3466, 0.3466), lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2
    )

    return [
        # The high part stays exact when multiplied by an exponent of up to 11 bits.
        split("LN_2", "ln 2", mp.log(2), "f64", high_bits=53 - 11),
        split("STIRLING_OFFSET", "ln √(2π) − ½", (mp.log(2 * mp.pi) - 1) / 2, "f64"),
        split("LOG_3", "2/3", log_3, "f64"),
        split("SINC_2", "−π²/6", sinc_2, "f64"),
        split("RGAMMA_1", "Euler's γ", rgamma_1, "f64"),
        split("RGAMMA_2", "γ²/2 − π²/12", rgamma_2, "f64"),
        split("RGAMMA_1_F32", "Euler's γ", rgamma_1, "f32"),
        split("RGAMMA_2_F32", "γ²/2 − π²/12", rgamma_2, "f32"),
        polynomial(rgamma, "f64", "f64", 14),
        polynomial(rgamma, "f32", "f32", 6),
        polynomial(stirling(8), "f64", "f64", 6),
        polynomial(stirling(4), "short", "f64", 3),
        polynomial(sinc, "f64", "f64", 6),
        polynomial(sinc, "short", "f64", 3),
        polynomial(log, "f64", "f64", 7),
        polynomial(log, "short", "f64", 3),
        polynomial(exp, "f64", "f64", 10),
        polynomial(exp, "short", "f64", 5),
    ]
