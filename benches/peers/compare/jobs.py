"""The jobs that every side is given, each with its inputs, its right result and its targets."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

# As in ../side.rs.
LAUNCHES = 200
FACTOR = 1.5

Array = Any


@dataclass(frozen=True)
class Job:
    name: str
    count: int
    # From both inputs in a wider type, the first of the results.
    right: Callable[[Array, Array], Array]
    ranges: tuple[tuple[float, float], tuple[float, float]] = ((0, 1), (0, 1))
    dtype: str = "float32"
    side: int = 4

    def inputs(self) -> list[Array]:
        random = np.random.default_rng(1)
        return [random.uniform(low, high, self.count).astype(self.dtype) for low, high in self.ranges]

    def reference(self, inputs: list[Array]) -> Array:
        wider = np.float64 if self.dtype == "float32" else np.longdouble
        return np.ravel(self.right(*(array.astype(wider) for array in inputs)))

    def error(self, got: Array, right: Array) -> float:
        """The largest error in ulp."""
        return float(np.max(np.abs(got[: len(right)] - right) / np.spacing(np.abs(right).astype(self.dtype))))


def softmax(rows: Array) -> Array:
    return np.exp(rows) / np.exp(rows).sum(axis=1, keepdims=True)


def erf(x: Array) -> Array:
    """From a series of positive terms, since NumPy has none in long double."""
    term, total = x.copy(), x.copy()
    for k in range(1, 100):
        term *= 2 * x * x / (2 * k + 1)
        total += term
    return total * np.exp(-x * x) / np.sqrt(np.arctan(x.dtype.type(1)))


def all_jobs(elements: int) -> list[Job]:
    def function(name: str, right: Callable[[Array, Array], Array], low: float, high: float) -> Job:
        checked = 1 << 16
        return Job(
            name, elements // 4, lambda x, y: right(x[:checked], y[:checked]), ((low, high), (-10, 10)), "float64"
        )

    side = math.isqrt(elements) // 4
    return [
        function("sin.f64", lambda x, _: np.sin(x), -100, 100),
        function("exp.f64", lambda x, _: np.exp(x), -80, 80),
        function("log.f64", lambda x, _: np.log(x), 0.001, 1000),
        function("tanh.f64", lambda x, _: np.tanh(x), -4, 4),
        function("erf.f64", lambda x, _: erf(x), -4, 4),
        function("pow.f64", np.power, 0.01, 50),
        Job("sin.f32", elements, lambda x, _: np.sin(x), ((-100, 100), (0, 1))),
        Job("copy", elements, lambda x, _: x),
        Job("saxpy", elements, lambda x, y: y + FACTOR * x),
        Job("sum", elements, lambda x, _: x.sum()),
        Job("scan", elements, lambda x, _: x.cumsum()),
        Job("softmax", elements, lambda x, _: softmax(x.reshape(-1, 1024)), ((-4, 4), (0, 1)), side=1024),
        Job("matmul", side * side, lambda a, b: a.reshape(side, side) @ b.reshape(side, side), side=side),
        Job("queue", 1, lambda x, y: y + LAUNCHES * x, ((1, 1), (0, 0))),
        Job("wait", 1, lambda x, y: y + LAUNCHES * x, ((1, 1), (0, 0))),
        Job("first", 1, lambda x, _: np.sin(x) * np.exp(x) + np.log(x), ((1, 2), (0, 1)), "float64"),
    ]
