"""Fits a polynomial to a function, and prints it as a device function."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from mpmath import mp

from .rust import Real, literal, power_of_two, precision, rounded

# The functions divide out a zero of order up to five, so they are sampled no nearer to it than TINY, and the working
# precision leaves room for the cancellation there.
mp.prec = 640
TINY = mp.ldexp(1, -100)
SAMPLES = 400
EXCHANGES = 30


def horner(coefficients: list[Real], x: Real) -> Real:
    """A polynomial's value. Coefficients run from the highest power down."""
    value = mp.zero
    for c in coefficients:
        value = value * x + c
    return value


def term(c: Real, kind: str) -> str:
    """A coefficient as Rust adds it to what comes before."""
    return f"{'-' if c < 0 else '+'} {literal(abs(c), kind)}"


@dataclass(frozen=True)
class Series:
    """A formula that holds a polynomial P."""

    name: str
    formula: str
    variable: str
    interval: tuple[float, float]
    ideal: Callable[[Real], Real]  # What P stands for.
    weight: Callable[[Real], Real]  # What the formula multiplies P by.

    def sample(self, x: Real) -> Real:
        """The ideal value of P, or its limit at zero."""
        return self.ideal(x if abs(x) > TINY else TINY)

    def nodes(self, count: int) -> list[Real]:
        """The interval's Chebyshev nodes."""
        start, end = self.interval
        return [(start + end + (end - start) * mp.cospi(mp.mpf(i + 0.5) / count)) / 2 for i in range(count)]

    def interpolant(self, degree: int) -> list[Real]:
        """The P that is exact at the Chebyshev nodes. It is within a bit or two of the best, for an even weight."""
        nodes = self.nodes(degree + 1)
        powers = mp.matrix([[x**k for k in range(degree, -1, -1)] for x in nodes])
        return list(mp.lu_solve(powers, [self.sample(x) for x in nodes]))

    def minimax(self, degree: int) -> list[Real]:
        """The P with the least weighted error on a fine grid, by Remez's exchange."""
        grid = [(x, self.sample(x), abs(self.weight(x))) for x in self.nodes(SAMPLES)]
        count = degree + 2
        peaks = [(2 * i + 1) * SAMPLES // (2 * count) for i in range(count)]
        for _ in range(EXCHANGES):
            # Makes the errors at the peaks equal in size and alternate in sign. That size is the last unknown.
            points = [grid[i] for i in peaks]
            rows = [[x**k for k in range(degree, -1, -1)] + [(-1) ** i / w] for i, (x, _, w) in enumerate(points)]
            coefficients = list(mp.lu_solve(mp.matrix(rows), [y for _, y, _ in points]))[:-1]

            errors = [(horner(coefficients, x) - y) * w for x, y, w in grid]
            runs = groupby(enumerate(errors), key=lambda entry: entry[1] > 0)
            found = [max(run, key=lambda entry: abs(entry[1]))[0] for _, run in runs]
            while len(found) > count:
                found.pop(0 if abs(errors[found[0]]) < abs(errors[found[-1]]) else -1)
            if found == peaks:
                return coefficients
            peaks = found
        raise ArithmeticError(f"the fit of {self.name} does not settle at degree {degree}")

    def function(self, name: str, kind: str, exact: list[Real], fused: bool) -> str:
        """P as a device function in Horner form."""
        coefficients = [rounded(c, precision(kind)) for c in exact]
        steps = [
            f"p.mul_add({self.variable}, {literal(c, kind)})" if fused else f"p * {self.variable} {term(c, kind)}"
            for c in coefficients[1:]
        ]
        body = [f"let mut p: {kind} = {literal(coefficients[0], kind)};", *(f"p = {step};" for step in steps[:-1])]
        return self.item(name, kind, coefficients, [*body, steps[-1]])

    def interleaved(self, exact: list[Real]) -> str:
        """P as an f64 device function that sums the odd and the even powers apart, which halves its latency.

        The constant term is added last, so the error is about that of Horner form. The degree must be at least 4.
        """
        coefficients = [rounded(c, precision("f64")) for c in exact]
        v, body = self.variable, []
        for index, c in enumerate(coefficients[:-1]):
            chain = "odd" if (len(coefficients) - index) % 2 == 0 else "even"
            if index >= 4:
                body.append(f"{chain} = {chain} * square {term(c, 'f64')};")
            elif index >= 2:
                binding = f"mut {chain}" if index + 2 < len(coefficients) - 1 else chain
                body.append(f"let {binding} = {literal(coefficients[index - 2], 'f64')} * square {term(c, 'f64')};")
        result = f"(even * square + odd * {v}) {term(coefficients[-1], 'f64')}"
        return self.item(self.name, "f64", coefficients, [f"let square = {v} * {v};", *body, result])

    def item(self, name: str, kind: str, coefficients: list[Real], body: list[str]) -> str:
        """A device function with these lines, and the error of these coefficients in its comment."""
        start, end = self.interval
        worst = max(
            abs((horner(coefficients, x) - self.sample(x)) * self.weight(x)) for x in mp.linspace(start, end, SAMPLES)
        )
        domain = f"{self.variable} in [{start}, {end}]".replace("-", "−")
        return "\n".join(
            [
                f"/// P in {self.formula}.",
                "///",
                f"/// Degree {len(coefficients) - 1}, {domain}, error {power_of_two(worst)}.",
                "#[device]",
                f"pub(super) fn {name}({self.variable}: {kind}) -> {kind} {{",
                *(f"    {line}" for line in body),
                "}",
            ]
        )
